// Coarse shading: one invocation serves several pixels, which keep their own coverage and depth.
#include "harness.hpp"

namespace api {
namespace {

constexpr ImageInfo kTarget{.format = VK_FORMAT_R32G32B32A32_SFLOAT, .width = 83, .height = 70};
constexpr VkFragmentShadingRateCombinerOpKHR kKeep = VK_FRAGMENT_SHADING_RATE_COMBINER_OP_KEEP_KHR;
constexpr VkFragmentShadingRateCombinerOpKHR kMax = VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MAX_KHR;

using Texel = std::array<float, 4>;

class ShadingRate : public testing::Test {
 protected:
  Draw describe(const std::string& statements) {
    return {.vertex = R"(
              #extension GL_EXT_fragment_shading_rate : require
              void main() {
                gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
                gl_PrimitiveShadingRateEXT = gl_ShadingRateFlag2VerticalPixelsEXT;
              })",
            .fragment = R"(
              #extension GL_EXT_fragment_shading_rate : require
              layout(location = 0) out vec4 color;
              layout(binding = 0) buffer Count { uint count; };
              void main() {
                color = vec4(gl_FragCoord.xy, dFdx(gl_FragCoord.x) + 10 * dFdy(gl_FragCoord.y), gl_ShadingRateEXT);)" +
                        statements + "}",
            .bindings = {storage(count)},
            .target = kTarget,
            .pipeline = {.edit = [this](GraphicsState& state) {
              state.rendering.pNext = &rate;
              state.pipeline.flags = VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
            }}};
  }

  // What that shader gives a pixel whose fragment has this size.
  static Texel expected(uint32_t x, uint32_t y, VkExtent2D size) {
    const auto centre = [](uint32_t pixel, uint32_t side) { return float(pixel - pixel % side) + float(side) / 2; };
    return {centre(x, size.width), centre(y, size.height), float(size.width + 10 * size.height),
            float((size.width - 1) * 4 + size.height - 1)};
  }

  static void expectSizes(const Pixels<Texel>& pixels, const std::function<VkExtent2D(uint32_t, uint32_t)>& sizeAt) {
    for (uint32_t y = 0; y < kTarget.height; ++y) {
      for (uint32_t x = 0; x < kTarget.width; ++x)
        ASSERT_EQ(pixels.at(x, y), expected(x, y, sizeAt(x, y))) << x << ", " << y;
    }
  }

  VkPhysicalDeviceFragmentShadingRateFeaturesKHR features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR, nullptr, VK_TRUE, VK_TRUE, VK_TRUE};
  Gpu gpu{{.extensions = {VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME}, .features = &features}};
  Buffer count = makeBuffer(gpu, 4);
  VkPipelineFragmentShadingRateStateCreateInfoKHR rate{
      VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, nullptr, {2, 2}, {kKeep, kKeep}};
};

TEST_F(ShadingRate, EachFragmentIsShadedOnce) {
  for (const VkExtent2D size : {VkExtent2D{1, 1}, {2, 1}, {1, 2}, {2, 2}}) {
    rate.fragmentSize = size;
    count.as<uint32_t>()[0] = 0;
    expectSizes(gpu.draw<Texel>(describe("atomicAdd(count, 1);")), [&](uint32_t, uint32_t) { return size; });
    EXPECT_EQ(count.as<uint32_t>()[0], (kTarget.width + size.width - 1) / size.width * (kTarget.height / size.height));
  }
}

TEST_F(ShadingRate, ThePrimitiveAndTheAttachmentHaveTheirSay) {
  const Image rates = makeImage(
      gpu, {.format = VK_FORMAT_R8_UINT,
            .width = 3,
            .height = 3,
            .usage = VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  writeImage(gpu, rates, std::vector<uint8_t>{0, 4, 0, 8, 0, 4, 0, 4, 0});
  const VkRenderingFragmentShadingRateAttachmentInfoKHR attachment{
      VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR,
      nullptr,
      rates.view,
      VK_IMAGE_LAYOUT_GENERAL,
      {32, 32}};
  Draw draw = describe("");
  draw.passExtensions = &attachment;
  for (const uint32_t height : {1, 2}) {
    rate = {rate.sType, nullptr, {1, 1}, {height == 2 ? kMax : kKeep, kMax}};
    expectSizes(gpu.draw<Texel>(draw), [&](uint32_t x, uint32_t y) {
      return VkExtent2D{1 + (x / 32 + y / 32) % 2, height};
    });
  }
}

TEST_F(ShadingRate, SampleMasksSpanTheFragmentsPixels) {
  // Bit 3 is the first pixel, and bit 0 the last. The last column of fragments has only its left half.
  const auto pixels = gpu.draw<Texel>(describe("color.x = gl_SampleMaskIn[0]; gl_SampleMask[0] = 9;"));
  EXPECT_EQ(pixels.at(0, 0)[0], 15);
  EXPECT_EQ(pixels.at(1, 1)[0], 15);
  EXPECT_EQ(pixels.at(1, 0), Texel{});
  EXPECT_EQ(pixels.at(0, 1), Texel{});
  EXPECT_EQ(pixels.at(kTarget.width - 1, 0)[0], 10);
}

}  // namespace
}  // namespace api
