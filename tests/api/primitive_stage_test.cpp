// Tessellation and geometry shaders, and transform feedback.
#include "harness.hpp"

namespace api {
namespace {

constexpr const char* kNumberedVertices =
    "layout(location = 0) out int number; void main() { number = gl_VertexIndex; }";

// Patches of both sizes: several to a vector, and one over several vectors. Each reads across a barrier.
TEST(PrimitiveStages, TessellatedQuadsCoverTheirHalvesOnce) {
  for (const uint32_t outputs : {3, 20}) {
    Gpu gpu;
    VkShaderModule control =
        gpu.shader(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, "layout(vertices = " + std::to_string(outputs) + R"() out;
      layout(location = 0) in int number[];
      layout(location = 0) out int copies[];
      layout(location = 1) patch out int last;
      void main() {
        copies[gl_InvocationID] = number[1] * 100 + gl_InvocationID;
        barrier();
        if (gl_InvocationID != 0) return;
        last = copies[copies.length() - 1];
        gl_TessLevelOuter = float[](1, 2.5, 7, 12);
        gl_TessLevelInner = float[](3, 5.5);
      })");
    VkShaderModule evaluation = gpu.shader(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, R"(
      layout(quads, fractional_odd_spacing) in;
      layout(location = 1) patch in int last;
      layout(location = 0) flat out int value;
      void main() {
        value = last;
        gl_Position = vec4(gl_TessCoord.x - 1 + gl_PrimitiveID, gl_TessCoord.y * 2 - 1, 0, 1);
      })");
    const auto pixels = gpu.draw<float>(
        {.vertex = kNumberedVertices,
         .fragment = "layout(location = 0) flat in int value; layout(location = 0) out vec4 sum; void main() { sum = "
                     "vec4(value); }",
         .vertexCount = 4,
         .target = {.format = VK_FORMAT_R32_SFLOAT, .width = 32, .height = 32},
         .pipeline = {
             .topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, .blend = Blend::Additive, .edit = [&](GraphicsState& state) {
               state.addStage(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, control);
               state.addStage(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, evaluation);
               state.tessellation.patchControlPoints = 2;
             }}});
    EXPECT_EQ((std::vector{pixels.count(float(99 + outputs)), pixels.count(float(299 + outputs))}),
              (std::vector<size_t>{512, 512}));
  }
}

// Point n becomes a strip of n vertices. The buffer has room for all but the last of the lines.
TEST(PrimitiveStages, FeedbackHoldsWholeEmittedPrimitivesInOrder) {
  VkPhysicalDeviceTransformFeedbackFeaturesEXT features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, .transformFeedback = VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME}, .features = &features});
  VkShaderModule geometry = gpu.shader(VK_SHADER_STAGE_GEOMETRY_BIT, R"(
    layout(points) in;
    layout(line_strip, max_vertices = 40) out;
    layout(location = 0) in int number[];
    layout(location = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 4) out int captured;
    void main() {
      for (int i = 0; i < number[0] % 40; ++i) {
        captured = number[0] * 100 + i;
        EmitVertex();
      }
    })");
  constexpr int32_t kPoints = 320;
  std::vector<int32_t> expected;
  for (int32_t point = 0; point < kPoints; ++point) {
    for (int32_t i = 1; i < point % 40; ++i) expected.insert(expected.end(), {point * 100 + i - 1, point * 100 + i});
  }
  expected.pop_back();
  expected.back() = 0;
  const Buffer buffer = makeBuffer(gpu, expected.size() * 4, VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT);
  gpu.draw({.vertex = kNumberedVertices,
            .pipeline = {.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
                         .edit =
                             [&](GraphicsState& state) {
                               state.addStage(VK_SHADER_STAGE_GEOMETRY_BIT, geometry);
                               state.raster.rasterizerDiscardEnable = VK_TRUE;
                             }},
            .record = [&](Commands& commands) {
              const VkDeviceSize offset = 0;
              KIT_FUNCTION(gpu, vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &buffer.handle, &offset, nullptr);
              KIT_FUNCTION(gpu, vkCmdBeginTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
              vkCmdDraw(commands, kPoints, 1, 0, 0);
              KIT_FUNCTION(gpu, vkCmdEndTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
            }});
  EXPECT_EQ(buffer.read<int32_t>(), expected);
}

// Each patch becomes 8,192 triangles with 120 varyings, which is more than the heap between geometry and tiles holds.
TEST(PrimitiveStages, SideEffectsHappenOnceWhenTheHeapFills) {
  Gpu gpu;
  constexpr uint32_t kPatches = 12;
  const Buffer counts = makeBuffer(gpu, kPatches * sizeof(uint32_t));
  const auto addStages = [&](GraphicsState& state) {
    state.tessellation.patchControlPoints = 1;
    state.addStage(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, gpu.shader(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, R"(
      layout(vertices = 1) out;
      layout(binding = 0) buffer B { uint counts[]; };
      void main() {
        atomicAdd(counts[gl_PrimitiveID], 1);
        gl_TessLevelOuter = float[](64, 64, 64, 64);
        gl_TessLevelInner = float[](64, 64);
      })"));
    state.addStage(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                   gpu.shader(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, R"(
      layout(quads) in;
      layout(location = 0) out vec4 many[30];
      void main() {
        gl_Position = vec4(gl_TessCoord.xy * 2 - 1, 0, 1);
        for (int i = 0; i < 30; ++i) many[i] = gl_TessCoord.xyxy * i;
      })"));
  };
  gpu.draw({.vertex = "void main() {}",
            .fragment = R"(
              layout(location = 0) in vec4 many[30];
              layout(location = 0) out vec4 color;
              void main() { color = vec4(0); for (int i = 0; i < 30; ++i) color += many[i]; })",
            .bindings = {storage(counts)},
            .vertexCount = kPatches,
            .target = {.width = 128, .height = 128},
            .pipeline = {.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, .edit = addStages}});
  EXPECT_EQ(counts.read<uint32_t>(), std::vector<uint32_t>(kPatches, 1));
}

TEST(PrimitiveStages, ALayerThatIsNotThereStandsForTheFirst) {
  Gpu gpu;
  const auto pixels =
      gpu.draw<int32_t>({.vertex = R"(
    #extension GL_ARB_shader_viewport_layer_array : require
    void main() {
      gl_Position = vec4(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2, 0, 0.5) * 2 - vec4(1, 1, 0, 0);
      gl_Layer = 1000;
    })",
                         .fragment = "layout(location = 0) out int layer; void main() { layer = gl_Layer; }",
                         .target = {VK_FORMAT_R32_SINT, 4, 4}});
  EXPECT_EQ(pixels.count(1000), 16);
}

TEST(RasterizationStream, WithoutAGeometryShaderAllPrimitivesAreInStreamZero) {
  VkPhysicalDeviceTransformFeedbackFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, nullptr, VK_TRUE, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME}, .features = &features});
  for (const uint32_t stream : {0, 1}) {
    const VkPipelineRasterizationStateStreamCreateInfoEXT chosen{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, nullptr, 0, stream};
    const auto pixels = gpu.draw({.fragment = "layout(location = 0) out vec4 colour; void main() { colour = vec4(1); }",
                                  .pipeline = {.edit = [&](GraphicsState& state) { state.raster.pNext = &chosen; }}});
    EXPECT_EQ(pixels.count(0), stream == 0 ? 0 : pixels.texels.size());
  }
}

}  // namespace
}  // namespace api
