// Mesh and task shaders. Most tests give each pixel of the target to one primitive, and check them all.
#include "harness.hpp"

namespace api {
namespace {

constexpr uint32_t kSide = 64;

// Gives `corner`, of a triangle that covers only the centre of one pixel.
constexpr const char* kPrelude = R"(
  #extension GL_EXT_mesh_shader : require
  #extension GL_EXT_multiview : require
  vec4 corner(uint pixel, uint which) {
    vec2 at = vec2(pixel % 64, pixel / 64) + vec2(which & 1, which >> 1) * 1.25;
    return vec4(at / 32 - 1, 0, 1);
  })";

constexpr const char* kShowFlatValue = R"(
  layout(location = 0) flat in uint value;
  layout(location = 0) out uint color;
  void main() { color = value; })";

struct MeshDraw {
  std::string task;
  std::string mesh;
  std::string fragment = kShowFlatValue;
  VkExtent3D groups{1, 1, 1};
  uint32_t layers = 1;
  uint32_t viewMask = 0;
  std::function<void(GraphicsState&)> edit;
  std::function<void(Commands&)> record;  // Replaces vkCmdDrawMeshTasksEXT.
};

class Meshes : public testing::Test {
 protected:
  std::vector<uint32_t> draw(const MeshDraw& given) {
    const Image target = makeImage(gpu, {.format = VK_FORMAT_R32_UINT,
                                         .width = kSide,
                                         .height = kSide,
                                         .layers = given.layers,
                                         .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
    const auto edit = [&](GraphicsState& state) {
      const auto add = [&](VkShaderStageFlagBits stage, const std::string& source) {
        if (!source.empty()) state.addStage(stage, gpu.shader(stage, kPrelude + source));
      };
      add(VK_SHADER_STAGE_TASK_BIT_EXT, given.task);
      add(VK_SHADER_STAGE_MESH_BIT_EXT, given.mesh);
      add(VK_SHADER_STAGE_FRAGMENT_BIT, given.fragment);
      state.pipeline.pVertexInputState = nullptr;
      state.pipeline.pInputAssemblyState = nullptr;
      state.rendering.viewMask = given.viewMask;
      if (given.edit) given.edit(state);
    };
    const Pipeline pipeline = makePipeline(gpu, {.colors = {target.format}, .edit = edit});
    run(gpu, [&](Commands& commands) {
      commands.beginPass(
          {.colors = {{&target}}, .edit = [&](VkRenderingInfo& info) { info.viewMask = given.viewMask; }});
      commands.bind(pipeline);
      if (given.record) {
        given.record(commands);
      } else {
        drawMeshTasks(commands, given.groups);
      }
      commands.endPass();
    });
    return readImage<uint32_t>(gpu, target);
  }

  void drawMeshTasks(Commands& commands, VkExtent3D groups) {
    KIT_FUNCTION(gpu, vkCmdDrawMeshTasksEXT)(commands, groups.width, groups.height, groups.depth);
  }

  static void expectPixels(const std::vector<uint32_t>& pixels, const std::function<uint32_t(uint32_t)>& expected) {
    ASSERT_GE(pixels.size(), kSide * kSide);
    for (uint32_t pixel = 0; pixel < pixels.size(); ++pixel) ASSERT_EQ(pixels[pixel], expected(pixel)) << pixel;
  }

  VkPhysicalDeviceMeshShaderFeaturesEXT features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                                 nullptr,
                                                 VK_TRUE,
                                                 VK_TRUE,
                                                 VK_TRUE,
                                                 VK_FALSE,
                                                 VK_TRUE};
  Gpu gpu{{.extensions = {VK_EXT_MESH_SHADER_EXTENSION_NAME}, .features = &features}};
};

// A shader of 32 triangles, of which invocation `i` makes one at `pixel`, with `value`.
std::string triangleEach(const std::string& declarations, const std::string& statements) {
  return declarations + R"(
    layout(local_size_x = 8, local_size_y = 4) in;
    layout(triangles, max_vertices = 96, max_primitives = 32) out;
    layout(location = 0) flat out uint values[];
    void main() {
      uint i = gl_LocalInvocationIndex, pixel, value;
      SetMeshOutputsEXT(96, 32);)" +
         statements + R"(
      for (uint k = 0; k < 3; ++k) {
        gl_MeshVerticesEXT[3 * i + k].gl_Position = corner(pixel, k);
        values[3 * i + k] = value;
      }
      gl_PrimitiveTriangleIndicesEXT[i] = 3 * i + uvec3(0, 1, 2);
    })";
}

TEST_F(Meshes, WorkgroupsHaveTheirIdsAndSharedMemory) {
  const std::string mesh = triangleEach("shared uint passed[32];", R"(
    uvec3 id = gl_WorkGroupID, count = gl_NumWorkGroups;
    pixel = ((id.z * count.y + id.y) * count.x + id.x) * 32 + i;
    passed[gl_LocalInvocationID.y * 8 + gl_LocalInvocationID.x] = pixel;
    barrier();
    value = passed[31 - i];)");
  expectPixels(draw({.mesh = mesh, .groups = {8, 4, 4}}), [](uint32_t pixel) { return pixel ^ 31; });
}

// The payloads are large enough to take several batches, and to fill the memory that holds them.
TEST_F(Meshes, TasksLaunchTheirMeshesInOrder) {
  constexpr uint32_t kTasks = 1000;
  const std::string payload = "struct Payload { uint task; uint words[3000]; }; taskPayloadSharedEXT Payload payload;";
  const std::string task = payload + R"(
    layout(local_size_x = 32) in;
    void main() {
      payload.task = gl_WorkGroupID.x;
      payload.words[2960 + gl_LocalInvocationIndex] = gl_GlobalInvocationID.x;
      EmitMeshTasksEXT(gl_WorkGroupID.x % 3, 2, 1);
    })";
  const std::string mesh = triangleEach(payload, R"(
    pixel = (payload.task * 7 + gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) % 128 * 32 + i;
    value = payload.words[2960 + i];)");
  std::array<uint32_t, 128> lastTask{};
  for (uint32_t id = 0; id < kTasks; ++id) {
    for (uint32_t group = 0; group < id % 3 * 2; ++group) lastTask.at((id * 7 + group) % 128) = id;
  }
  expectPixels(draw({.task = task, .mesh = mesh, .groups = {kTasks, 1, 1}}),
               [&](uint32_t pixel) { return lastTask.at(pixel / 32) * 32 + pixel % 32; });
}

// Every primitive has the same three vertices, which cover the target.
constexpr const char* kSharedTriangle = R"(
  perprimitiveEXT out gl_MeshPerPrimitiveEXT {
    int gl_PrimitiveID;
    int gl_Layer;
    int gl_ViewportIndex;
    bool gl_CullPrimitiveEXT;
  } gl_MeshPrimitivesEXT[];
  void emit(uint count) {
    SetMeshOutputsEXT(3, count);
    for (uint k = 0; k < 3; ++k) gl_MeshVerticesEXT[k].gl_Position = vec4(k == 1 ? 3 : -1, k == 2 ? 3 : -1, 0, 1);
    for (uint i = 0; i < count; ++i) gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2);
  })";
constexpr const char* kShowPrimitiveValue = R"(
  layout(location = 0) perprimitiveEXT flat in uint value;
  layout(location = 0) out uint color;
  void main() { color = value + gl_PrimitiveID; })";

TEST_F(Meshes, PrimitivesThatShareVerticesHaveTheirOwnOutputs) {
  const std::string mesh =
      std::string("layout(triangles, max_vertices = 3, max_primitives = 40) out;") + kSharedTriangle + R"(
    layout(location = 0) perprimitiveEXT flat out uint values[];
    void main() {
      emit(37);
      for (int i = 0; i < 37; ++i) {
        values[i] = 1000 * i;
        gl_MeshPrimitivesEXT[i].gl_PrimitiveID = i;
        gl_MeshPrimitivesEXT[i].gl_Layer = i % 3;
        gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i % 6 == 0 || i == 35;
      }
    })";
  constexpr std::array kLastInLayer{33U, 34U, 32U};
  expectPixels(draw({.mesh = mesh, .fragment = kShowPrimitiveValue, .layers = 3}),
               [&](uint32_t pixel) { return 1001 * kLastInLayer.at(pixel / kSide / kSide); });
}

TEST_F(Meshes, EachPrimitiveChoosesItsViewport) {
  const std::string mesh =
      std::string("layout(triangles, max_vertices = 3, max_primitives = 2) out;") + kSharedTriangle + R"(
    layout(location = 0) perprimitiveEXT flat out uint values[];
    void main() {
      emit(2);
      for (int i = 0; i < 2; ++i) {
        values[i] = 5 + i;
        gl_MeshPrimitivesEXT[i].gl_PrimitiveID = 0;
        gl_MeshPrimitivesEXT[i].gl_ViewportIndex = i;
      }
    })";
  const auto edit = [](GraphicsState& state) { state.viewport.viewportCount = state.viewport.scissorCount = 2; };
  const auto record = [&](Commands& commands) {
    const std::array<VkViewport, 2> viewports{{{0, 0, 16, kSide, 0, 1}, {40, 0, 24, kSide, 0, 1}}};
    const std::array<VkRect2D, 2> scissors{{{{}, {kSide, kSide}}, {{}, {kSide, kSide}}}};
    vkCmdSetViewport(commands, 0, 2, viewports.data());
    vkCmdSetScissor(commands, 0, 2, scissors.data());
    drawMeshTasks(commands, {1, 1, 1});
  };
  expectPixels(draw({.mesh = mesh, .fragment = kShowPrimitiveValue, .edit = edit, .record = record}),
               [](uint32_t pixel) { return pixel % kSide < 16   ? 5
                                           : pixel % kSide < 40 ? 0
                                                                : 6; });
}

TEST_F(Meshes, PointsAndLinesAreDrawn) {
  const std::string points = R"(
    layout(local_size_x = 64) in;
    layout(points, max_vertices = 64, max_primitives = 64) out;
    layout(location = 0) flat out uint values[];
    void main() {
      uint i = gl_LocalInvocationIndex;
      SetMeshOutputsEXT(64, 50);
      gl_MeshVerticesEXT[i].gl_Position = corner(gl_GlobalInvocationID.x, 0) + vec4(1, 1, 0, 0) / 64;
      gl_MeshVerticesEXT[i].gl_PointSize = 1;
      values[i] = gl_GlobalInvocationID.x;
      if (i < 50) gl_PrimitivePointIndicesEXT[i] = 63 - i;
    })";
  expectPixels(draw({.mesh = points, .groups = {kSide, 1, 1}}),
               [](uint32_t pixel) { return pixel % kSide < 14 ? 0 : pixel; });

  const std::string lines = R"(
    layout(lines, max_vertices = 2, max_primitives = 1) out;
    layout(location = 0) flat out uint values[];
    void main() {
      SetMeshOutputsEXT(2, 1);
      for (uint k = 0; k < 2; ++k) {
        gl_MeshVerticesEXT[k].gl_Position = vec4(2.0 * k - 1, (gl_WorkGroupID.x + 0.5) / 32 - 1, 0, 1);
        values[k] = gl_WorkGroupID.x * k;
      }
      gl_PrimitiveLineIndicesEXT[0] = uvec2(1, 0);
    })";
  expectPixels(draw({.mesh = lines, .groups = {kSide, 1, 1}}), [](uint32_t pixel) { return pixel / kSide; });
}

TEST_F(Meshes, EachViewRunsTheShader) {
  const std::string mesh = triangleEach("", "pixel = gl_WorkGroupID.x * 32 + i; value = pixel + 4096 * gl_ViewIndex;");
  expectPixels(draw({.mesh = mesh, .groups = {128, 1, 1}, .layers = 2, .viewMask = 3}),
               [](uint32_t pixel) { return pixel; });
}

TEST_F(Meshes, IndirectDrawsAreCounted) {
  const auto makePool = [&](VkQueryType type, VkQueryPipelineStatisticFlags statistics) {
    VkQueryPool pool =
        gpu.create(vkCreateQueryPool, vkDestroyQueryPool,
                   VkQueryPoolCreateInfo{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, 1, statistics});
    run(gpu, [&](Commands& commands) { vkCmdResetQueryPool(commands, pool, 0, 1); });
    return pool;
  };
  const std::array pools{
      makePool(VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT, 0),
      makePool(VK_QUERY_TYPE_PIPELINE_STATISTICS, VK_QUERY_PIPELINE_STATISTIC_TASK_SHADER_INVOCATIONS_BIT_EXT |
                                                      VK_QUERY_PIPELINE_STATISTIC_MESH_SHADER_INVOCATIONS_BIT_EXT)};
  const Buffer draws = makeBuffer(gpu, std::vector<uint32_t>{1, 2, 1, 0, 5, 5, 3, 1, 1});
  const auto record = [&](Commands& commands) {
    for (VkQueryPool pool : pools) vkCmdBeginQuery(commands, pool, 0, 0);
    KIT_FUNCTION(gpu, vkCmdDrawMeshTasksIndirectEXT)(commands, draws.handle, 0, 3, 12);
    for (VkQueryPool pool : pools) vkCmdEndQuery(commands, pool, 0);
  };
  expectPixels(draw({.task = "layout(local_size_x = 3) in; void main() { EmitMeshTasksEXT(gl_DrawID + 1, 1, 1); }",
                     .mesh = triangleEach("", "pixel = gl_WorkGroupID.x * 32 + i; value = gl_NumWorkGroups.x;"),
                     .record = record}),
               [](uint32_t pixel) { return pixel < 96 ? 3 : 0; });

  std::array<uint32_t, 3> counts{};
  for (size_t i = 0; i < pools.size(); ++i)
    check(vkGetQueryPoolResults(gpu, pools.at(i), 0, 1, 8, &counts.at(i), 8, VK_QUERY_RESULT_WAIT_BIT), "the results");
  EXPECT_EQ(counts, (std::array<uint32_t, 3>{11 * 32, 5 * 3, 11 * 32}));
}

TEST_F(Meshes, WildCountsAndIndicesAreHarmless) {
  const std::string wild = R"(
    layout(local_size_x = 32) in;
    layout(triangles, max_vertices = 8, max_primitives = 8) out;
    layout(location = 0) flat out uint values[];
    void main() {
      uint noise = (gl_GlobalInvocationID.x + 1) * 2654435761u;
      SetMeshOutputsEXT(noise, noise >> 7);
      values[noise >> noise % 32] = noise;
      gl_PrimitiveTriangleIndicesEXT[noise >> noise % 31] = uvec3(noise, ~noise, noise >> 9);
    })";
  expectPixels(draw({.mesh = wild, .groups = {500, 1, 1}}), [](uint32_t) { return 0; });
}

}  // namespace
}  // namespace api
