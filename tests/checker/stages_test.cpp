// The checker in the stages of draws and of ray pipelines.
#include "checked.hpp"
#include "kit/ray_pipelines.hpp"

namespace api {
namespace {

constexpr const char* kCover = "vec4(vec2(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2) * 2 - 1, 0, 1)";

using Stages = std::vector<std::pair<VkShaderStageFlagBits, std::string>>;

// Into a target of 15 x 15, so that quads have helpers. Binding 0 is a buffer of 15 words.
void draw(Checked& checked, const Stages& stages, GraphicsInfo info, const std::function<void(Commands&)>& record) {
  Gpu& gpu = checked.gpu();
  const Image target = makeImage(gpu, {info.colors[0], 15, 15});
  info.sets = {makeSet(gpu, {storage(makeBuffer(gpu, 60))})};
  info.edit = [&](GraphicsState& state) {
    for (const auto& [stage, glsl] : stages) state.addStage(stage, checked.shader(stage, glsl));
  };
  const Pipeline pipeline = makePipeline(gpu, info);
  run(gpu, [&](Commands& commands) {
    commands.beginPass({.colors = {{&target}}});
    commands.bind(pipeline, info.sets);
    record(commands);
    commands.endPass();
  });
}

void drawTriangle(Commands& commands) { vkCmdDraw(commands, 3, 1, 0, 0); }

void cover(Checked& checked, const std::string& fragment, VkFormat format = VK_FORMAT_R8G8B8A8_UNORM) {
  draw(checked,
       {{VK_SHADER_STAGE_VERTEX_BIT, std::string("void main() { gl_Position = ") + kCover + "; }"},
        {VK_SHADER_STAGE_FRAGMENT_BIT, fragment}},
       {.colors = {format}}, drawTriangle);
}

TEST(Stages, HelpersAndDiscardedFragmentsHaveNoFindings) {
  Checked checked;
  cover(checked, R"(
  layout(binding = 0) readonly buffer B { float words[]; };
  layout(location = 0) out vec4 color;
  void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec4 sum;
    if (at.y != 3) sum = vec4(dFdx(words[at.x]));
    if (at == ivec2(4, 5)) sum += words[at.y * 3]; // out-of-bounds
    color = sum;
    if (at.y == 3) discard;
  })");
  EXPECT_TRUE(contains(checked.finishAsMarked(), "the fragment at (4, 5) reads words[15]"));
}

TEST(Stages, OnlyTheComponentsThatAnAttachmentTakesMustBeWritten) {
  for (const VkFormat format : {VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8A8_UNORM}) {
    Checked checked;
    cover(checked,
          std::string(R"(
    layout(location = 0) out vec4 color;
    void main() {
      vec4 partial;
      partial.rg = vec2(1);
      color = partial;)") +
              (format == VK_FORMAT_R8G8_UNORM ? "\n}" : " // uninitialized\n}"),
          format);
    checked.finishAsMarked();
  }
}

TEST(Stages, AVertexBufferEndsUnlessRobust) {
  for (const bool robust : {false, true}) {
    Checked checked("all", {.robust = robust});
    const Buffer positions = makeBuffer(checked.gpu(), 5 * 16);
    const Buffer weights = makeBuffer(checked.gpu(), 6 * 4);
    draw(checked, {{VK_SHADER_STAGE_VERTEX_BIT, std::string(R"(
         layout(location = 0) in float weight;
         layout(location = 1) in vec4 position;
         void main() {
           gl_Position = vec4(weight);
           gl_Position += position;)") + (robust ? "\n}" : " // out-of-bounds\n}")}},
         {.streams = {{4, {{VK_FORMAT_R32_SFLOAT, 0}}}, {16, {{VK_FORMAT_R32G32B32A32_SFLOAT, 0}}}}},
         [&](Commands& commands) {
           commands.bindVertices(weights, 0);
           commands.bindVertices(positions, 1);
           vkCmdDraw(commands, 6, 1, 0, 0);
         });
    EXPECT_EQ(static_cast<bool>(contains(checked.finishAsMarked(),
                                         "vertex 5 of instance 0 reads position (location 1) from element 5 of its "
                                         "vertex buffer, but its size is 5")),
              !robust);
  }
}

TEST(Stages, AVertexThatNoIndexNamesIsNotShaded) {
  Checked checked;
  const Buffer indices = makeBuffer(checked.gpu(), std::vector<uint32_t>{0, 1, 3, 3, 1, 4});
  draw(checked, {{VK_SHADER_STAGE_VERTEX_BIT, R"(layout(binding = 0) readonly buffer B { float words[]; };
                  void main() { gl_Position = vec4(words[gl_VertexIndex == 2 ? 99 : 0]); })"}},
       {}, [&](Commands& commands) {
         vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
         vkCmdDrawIndexed(commands, 6, 2, 0, 0, 0);
       });
  checked.finishAsMarked();
}

TEST(Stages, TessellationAndGeometryAreChecked) {
  Checked checked;
  draw(checked,
       {{VK_SHADER_STAGE_VERTEX_BIT, R"(void main() {
           float w;
           gl_Position = vec4(gl_VertexIndex, 0, 0, w); // uninitialized
         })"},
        {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, R"(layout(vertices = 3) out;
         void main() {
           gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
           gl_TessLevelOuter[gl_InvocationID] = 1;
           gl_TessLevelInner[gl_InvocationID] = 1; // out-of-bounds
         })"},
        {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, R"(layout(triangles) in;
         layout(binding = 0) readonly buffer B { float words[]; };
         void main() { gl_Position = vec4(words[int(gl_TessCoord.x * 20)]); } // out-of-bounds)"},
        {VK_SHADER_STAGE_GEOMETRY_BIT, R"(layout(triangles, invocations = 4) in; layout(points, max_vertices = 1) out;
         void main() { gl_Position = gl_in[gl_InvocationID].gl_Position; EmitVertex(); } // out-of-bounds)"}},
       {.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST}, drawTriangle);
  const std::string output = checked.finishAsMarked();
  EXPECT_TRUE(contains(output, "invocation 2 of patch 0 writes gl_TessLevelInner[2]"));
  EXPECT_TRUE(contains(output, "invocation 3 of primitive 0 reads gl_in[3]"));
}

TEST(Stages, TaskAndMeshShadersHaveWorkgroups) {
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, nullptr,
                                               VK_TRUE, VK_TRUE};
  Checked checked("all", {{VK_EXT_MESH_SHADER_EXTENSION_NAME}, &meshes});
  draw(checked,
       {{VK_SHADER_STAGE_TASK_BIT_EXT, R"(#extension GL_EXT_mesh_shader : require
         layout(local_size_x = 32) in;
         shared uint count;
         void main() {
           count = 2; // race
           if (gl_LocalInvocationIndex < 20) barrier(); // barrier
           EmitMeshTasksEXT(2, 1, 1);
         })"},
        {VK_SHADER_STAGE_MESH_BIT_EXT, R"(#extension GL_EXT_mesh_shader : require
         layout(local_size_x = 32) in;
         layout(triangles, max_vertices = 31, max_primitives = 1) out;
         shared float heights[32];
         void main() {
           uint id = gl_LocalInvocationIndex;
           SetMeshOutputsEXT(31, 0);
           if (id != 0) heights[id] = id;
           barrier();
           if (heights[31 - id] > 40) return; // uninitialized
           gl_MeshVerticesEXT[id].gl_Position = vec4(0); // out-of-bounds
         })"}},
       {}, [&](Commands& commands) {
         KIT_FUNCTION(checked.gpu(), vkCmdDrawMeshTasksEXT)
         (commands, 3, 1, 1);
       });
  checked.finishAsMarked();
}

TEST(Stages, RayPipelinesAreChecked) {
  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, nullptr, VK_TRUE};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &structures, VK_TRUE};
  Checked checked("all", {{VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                           VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME},
                          &rays});
  Gpu& gpu = checked.gpu();
  const RayPipelineInfo info{
      .generation = checked.shader(VK_SHADER_STAGE_RAYGEN_BIT_KHR, R"(#extension GL_EXT_ray_tracing : require
                               layout(location = 0) callableDataEXT uint data;
                               layout(binding = 0) buffer B { uint words[]; };
                               void main() {
                                 executeCallableEXT(0, 0);
                                 words[gl_LaunchIDEXT.x] = data; // out-of-bounds
                               })"),
      .callables = {checked.shader(VK_SHADER_STAGE_CALLABLE_BIT_KHR, R"(#extension GL_EXT_ray_tracing : require
                               layout(location = 0) callableDataInEXT uint data;
                               void main() { uint never; if (never > 1) data = 1; } // uninitialized)")},
      .sets = {makeSet(gpu, {storage(makeBuffer(gpu, 80))})}};
  const Pipeline pipeline = makePipeline(gpu, info);
  const ShaderTables tables = makeTables(gpu, pipeline, info);
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline, info.sets);
    tables.trace(gpu, commands, {21, 1, 1});
  });
  EXPECT_TRUE(contains(checked.finishAsMarked(), "launch id (20, 0, 0) writes words[20]"));
}

TEST(Stages, EachVertexAndFragmentPrintsOnce) {
  Checked checked("printf");
  draw(checked,
       {{VK_SHADER_STAGE_VERTEX_BIT,
         std::string(R"(void main() { debugPrintfEXT("vertex"); gl_Position = )") + kCover + "; }"},
        {VK_SHADER_STAGE_FRAGMENT_BIT, R"(void main() { debugPrintfEXT("fragment %f", dFdx(gl_FragCoord.x)); })"}},
       {}, drawTriangle);
  std::istringstream output(checked.finish());
  std::map<std::string, int> counts;
  for (std::string line; std::getline(output, line);) ++counts[line];
  EXPECT_EQ(counts,
            (std::map<std::string, int>{{"pumice: printf: vertex", 3}, {"pumice: printf: fragment 1.000000", 225}}));
}

}  // namespace
}  // namespace api
