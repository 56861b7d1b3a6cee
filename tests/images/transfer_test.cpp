#include "rasterizer/transfer/transfer.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "lab.hpp"
#include "rasterizer/transfer/surface_ops.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

constexpr VkImageSubresourceLayers kFirstLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

Device& device() { return *devices().back(); }

VkImageBlit blitOf(VkOffset3D sourceEnd, VkOffset3D targetEnd) {
  return {.srcSubresource = kFirstLayer,
          .srcOffsets = {{}, sourceEnd},
          .dstSubresource = kFirstLayer,
          .dstOffsets = {{}, targetEnd}};
}

TEST(Transfer, BufferCopiesAndFillsKeepToTheirRange) {
  for (const size_t words : {1, 13, 1024, 1'000'003}) {
    std::vector<uint32_t> filled(words + 2);
    std::vector<uint32_t> copy(words + 2);
    fillBuffer(device(), reinterpret_cast<std::byte*>(&filled[1]), 4 * words, 0x01020304);
    copyBuffer(device(), reinterpret_cast<std::byte*>(&filled[1]), reinterpret_cast<std::byte*>(&copy[1]), 4 * words);
    std::vector<uint32_t> expected(words + 2, 0x01020304);
    expected.front() = expected.back() = 0;
    EXPECT_TRUE(filled == expected);
    EXPECT_TRUE(copy == expected);
  }
}

TEST(Transfer, CopiesTurnBlocksIntoTexelsAndSlicesIntoLayers) {
  const TestImage source({VK_IMAGE_TYPE_3D, VK_FORMAT_BC1_RGB_UNORM_BLOCK, {14, 9, 3}}, 1);
  const TestImage target({.format = VK_FORMAT_R32G32_UINT, .extent = {5, 5, 1}, .layers = 3}, 2);
  copyImage(&device(), source, target,
            {.srcSubresource = kFirstLayer,
             .srcOffset = {4, 4, 1},
             .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 2},
             .dstOffset = {2, 0, 0},
             .extent = {10, 5, 2}});
  std::array<Words, 12> buffer{};
  copyImageToBuffer(&device(), target, reinterpret_cast<std::byte*>(buffer.data()),
                    {.bufferRowLength = 4,
                     .bufferImageHeight = 3,
                     .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 2},
                     .imageOffset = {2, 0, 0},
                     .imageExtent = {3, 2, 1}});
  EXPECT_EQ(buffer[0][0], source.packed(0, 1, 1, 1)[0]);
  EXPECT_EQ(buffer[9], source.packed(0, 3, 2, 2));
  EXPECT_EQ(buffer[10], Words{});
}

TEST(Transfer, ClearsWriteEverySampleOfTheirRangeAlone) {
  for (const VkFormat format : {VK_FORMAT_R8G8B8_UINT, VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R16G16B16A16_UINT}) {
    const TestImage image({.format = format, .extent = {700, 3, 1}, .layers = 2, .samples = 2});
    const Words untouched = image.packed(0, 699, 2, 0, 1);
    clearImage(device(), image, {.color = {.uint32 = {1, 2, 3, 1}}},
               {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1, VK_REMAINING_ARRAY_LAYERS});
    for (uint32_t x = 0; x < 700; ++x) {
      ASSERT_EQ(decodeOnHost(formatOf(format), image.packed(0, x, x % 3, 1, x % 2)), (Words{1, 2, 3, 1}));
    }
    EXPECT_EQ(image.packed(0, 699, 2, 0, 1), untouched);
  }
}

TEST(Transfer, BlitsMirrorAndConvert) {
  const TestImage source({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {19, 3, 1}});
  for (const auto& device : devices()) {
    const TestImage target({.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = {38, 3, 1}});
    VkImageBlit region = blitOf({19, 3, 1}, {0, 3, 1});
    region.dstOffsets[0].x = 38;
    blitImage(*device, source, target, region, VK_FILTER_NEAREST);
    for (uint32_t x = 0; x < 38; ++x) ASSERT_EQ(target.color(0, x, x % 3), source.color(0, 18 - x / 2, x % 3));
    blitImage(*device, source, target, blitOf({19, 3, 1}, {19, 3, 1}), VK_FILTER_LINEAR);
    for (uint32_t x = 0; x < 19; ++x) ASSERT_EQ(target.color(0, x, x % 3), source.color(0, x, x % 3));
  }
}

TEST(Transfer, HalvingGivesTheSameBitsAsAnyBlit) {
  Settings settings = device().settings();
  settings.set(Debug::NoFastPaths);
  Device general(settings);
  for (const VkFormat format : {VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R8_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT}) {
    const TestImage source({.format = format, .extent = {70, 6, 1}}, 2);
    const TestImage expected({.format = format, .extent = {36, 4, 1}});
    blitImage(general, source, expected, blitOf({70, 6, 1}, {35, 3, 1}), VK_FILTER_LINEAR);
    const double sum =
        source.color(0, 68, 4)[0] + source.color(0, 69, 4)[0] + source.color(0, 68, 5)[0] + source.color(0, 69, 5)[0];
    EXPECT_NEAR(expected.color(0, 34, 2)[0], sum / 4, 0.005);
    for (const auto& device : devices()) {
      const TestImage target(expected.shape());
      blitImage(*device, source, target, blitOf({70, 6, 1}, {35, 3, 1}), VK_FILTER_LINEAR);
      EXPECT_TRUE(target.contents() == expected.contents()) << "format " << format;
    }
  }
}

TEST(Transfer, ResolvesAverageInLinearLight) {
  const TestImage source({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {21, 1, 1}, .samples = 4});
  for (uint32_t sample = 0; sample < 4; ++sample)
    std::memset(source.level().at(20, 0, 0, sample), sample < 2 ? 0 : 0xff, 4);
  clearRect(source.level(), 0, {{19, 0}, {1, 1}}, {0x12345678});
  for (const auto& device : devices()) {
    const TestImage target({.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {21, 1, 1}});
    resolveImage(*device, source, target,
                 {.srcSubresource = kFirstLayer, .dstSubresource = kFirstLayer, .extent = {21, 1, 1}});
    EXPECT_EQ(target.packed(0, 19, 0)[0], 0x12345678U);
    EXPECT_NEAR(target.color(0, 20, 0)[0], 0.5, 0.004);
    EXPECT_NEAR(target.color(0, 20, 0)[3], 0.5, 0.004);
  }
}

TEST(Transfer, StencilResolvesToItsLargestSample) {
  const FloatMode mode;
  const TestImage source({.format = VK_FORMAT_S8_UINT, .extent = {20, 2, 1}, .samples = 8});
  const TestImage target({.format = VK_FORMAT_S8_UINT, .extent = {20, 2, 1}});
  Resolver(device(), VK_FORMAT_S8_UINT, 8, VK_RESOLVE_MODE_MAX_BIT)
      .run(source.level(), 0, {{}, {20, 2}}, target.level(), 0, {});
  for (uint32_t x = 0; x < 20; ++x) {
    uint32_t largest = 0;
    for (uint32_t sample = 0; sample < 8; ++sample) largest = std::max(largest, source.packed(0, x, 1, 0, sample)[0]);
    EXPECT_EQ(target.packed(0, x, 1)[0], largest);
  }
}

}  // namespace
}  // namespace pumice::rast
