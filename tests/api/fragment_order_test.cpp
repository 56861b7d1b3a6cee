// What lets a fragment build on those before it: advanced blending, critical sections and ordered input attachments.
#include "harness.hpp"
#include "kit/ordered_pass.hpp"

namespace api {
namespace {

constexpr ImageInfo kWords{.format = VK_FORMAT_R32_UINT, .width = 70, .height = 37};
constexpr uint32_t kTriangles = 40;

// Each triangle covers the target.
constexpr const char* kLayers = R"(
  layout(location = 0) flat out uint id;
  void main() {
    id = gl_VertexIndex / 3;
    vec2 corner = vec2(gl_VertexIndex % 3 == 1, gl_VertexIndex % 3 == 2);
    gl_Position = vec4(corner * 4 - 1, 0, 1);
  })";

// No other order gives the same number.
uint32_t inOrder(uint32_t count) {
  uint32_t word = 0;
  for (uint32_t id = 0; id < count; ++id) word = word * 3 + id + 1;
  return word;
}

TEST(Interlock, FragmentsThatShareAPixelButNoSampleTakeTurns) {
  VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT, nullptr, VK_TRUE, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME}, .features = &features});
  const Buffer word = makeBuffer(gpu, 4);
  // Each triangle covers one of the four standard samples of the only pixel.
  gpu.draw({.vertex = R"(
              layout(location = 0) flat out uint id;
              const vec2 kSamples[] = {{6, 2}, {14, 6}, {2, 10}, {10, 14}};
              void main() {
                id = gl_VertexIndex / 3;
                vec2 corner = vec2(gl_VertexIndex % 3 == 1, gl_VertexIndex % 3 == 2);
                gl_Position = vec4((kSamples[id % 4] + corner * 3 - 1) / 8 - 1, 0, 1);
              })",
            .fragment = R"(
              #extension GL_ARB_fragment_shader_interlock : require
              layout(pixel_interlock_ordered) in;
              layout(location = 0) flat in uint id;
              layout(location = 0) out vec4 color;
              layout(binding = 0) coherent buffer Word { uint word; };
              void main() {
                beginInvocationInterlockARB();
                word = word * 3 + id + 1;
                endInvocationInterlockARB();
                color = vec4(1);
              })",
            .bindings = {storage(word)},
            .vertexCount = 3 * kTriangles,
            .target = {.samples = VK_SAMPLE_COUNT_4_BIT}});
  EXPECT_EQ(word.as<uint32_t>()[0], inOrder(kTriangles));
}

TEST(OrderedReads, AnInputAttachmentShowsEarlierDrawsAndTriangles) {
  VkPhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_FEATURES_EXT, nullptr, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXTENSION_NAME}, .features = &features});
  ImageInfo info = kWords;
  info.usage =
      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  const Image target = makeImage(gpu, info);
  const OrderedPass pass(gpu, target);
  const Set set = makeSet(
      gpu, {{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {}, {{VK_NULL_HANDLE, target.view, VK_IMAGE_LAYOUT_GENERAL}}}});
  const Pipeline pipeline = makePipeline(gpu, {.vertex = gpu.shader(VK_SHADER_STAGE_VERTEX_BIT, kLayers),
                                               .fragment = gpu.shader(VK_SHADER_STAGE_FRAGMENT_BIT, R"(
              layout(location = 0) flat in uint id;
              layout(location = 0) out uint word;
              layout(input_attachment_index = 0, binding = 0) uniform usubpassInput below;
              void main() { word = subpassLoad(below).x * 3 + id + 1; })"),
                                               .sets = {set},
                                               .colors = {target.format},
                                               .edit = [&](GraphicsState& state) { pass.describe(state); }});
  run(gpu, [&](Commands& commands) {
    pass.begin(commands);
    commands.bind(pipeline, {set});
    for (uint32_t first = 0; first < kTriangles; first += 10) vkCmdDraw(commands, 3 * 10, 1, 3 * first, 0);
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(readImage<uint32_t>(gpu, target), std::vector(size_t{kWords.width} * kWords.height, inOrder(kTriangles)));
}

struct BlendCase {
  VkBlendOp op;
  VkBlendOverlapEXT overlap;
  std::array<float, 4> expected;
};

TEST(AdvancedBlend, GivesWhatTheEquationsSay) {
  VkPhysicalDeviceBlendOperationAdvancedFeaturesEXT features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BLEND_OPERATION_ADVANCED_FEATURES_EXT, nullptr, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_BLEND_OPERATION_ADVANCED_EXTENSION_NAME}, .features = &features});
  // The source is (1, 0.5, 0) over three quarters of the pixel, and the destination a grey of 0.5 over half.
  for (const BlendCase& test :
       {BlendCase{VK_BLEND_OP_MULTIPLY_EXT, VK_BLEND_OVERLAP_UNCORRELATED_EXT, {0.625, 0.34375, 0.0625, 0.875}},
        BlendCase{VK_BLEND_OP_MULTIPLY_EXT, VK_BLEND_OVERLAP_CONJOINT_EXT, {0.5, 0.25, 0, 0.75}},
        BlendCase{VK_BLEND_OP_XOR_EXT, VK_BLEND_OVERLAP_DISJOINT_EXT, {0.625, 0.375, 0.125, 0.75}},
        BlendCase{VK_BLEND_OP_HSL_LUMINOSITY_EXT, VK_BLEND_OVERLAP_CONJOINT_EXT, {0.5475, 0.4225, 0.2975, 0.75}},
        BlendCase{VK_BLEND_OP_PLUS_CLAMPED_EXT, VK_BLEND_OVERLAP_UNCORRELATED_EXT, {1, 0.625, 0.25, 1}}}) {
    const VkPipelineColorBlendAdvancedStateCreateInfoEXT mode{
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT, nullptr, VK_FALSE, VK_TRUE,
        test.overlap};
    const auto edit = [&](GraphicsState& state) {
      state.attachments[0].colorBlendOp = state.attachments[0].alphaBlendOp = test.op;
      state.blend.pNext = &mode;
    };
    const auto pixels =
        gpu.draw<std::array<float, 4>>({.fragment = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 "
                                                    "color; void main() { color = vec4(1, 0.5, 0, 0.75); }",
                                        .target = {.format = VK_FORMAT_R32G32B32A32_SFLOAT},
                                        .clear = {{0.25, 0.25, 0.25, 0.5}},
                                        .pipeline = {.blend = Blend::Alpha, .edit = edit}});
    for (size_t i = 0; i < 4; ++i)
      EXPECT_NEAR(pixels.at(0, 0)[i], test.expected[i], 1e-6) << test.op << ", channel " << i;
  }
}

}  // namespace
}  // namespace api
