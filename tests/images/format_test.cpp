#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <limits>

#include "lab.hpp"
#include "rasterizer/formats/texel.hpp"

namespace pumice::rast {
namespace {

Words floats(float r, float g = 0, float b = 0, float a = 1) { return std::bit_cast<Words>(std::array{r, g, b, a}); }
uint32_t firstWord(VkFormat format, const Words& channels) { return encodeOnHost(formatOf(format), channels)[0]; }
double srgbToLinear(double x) { return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4); }

TEST(Formats, ChannelsLieWhereVulkanPutsThem) {
  EXPECT_EQ(firstWord(VK_FORMAT_R8G8B8A8_UNORM, floats(1, 0, 0.5F, 0)), 0x008000ffU);
  EXPECT_EQ(firstWord(VK_FORMAT_B8G8R8A8_UNORM, floats(1, 0, 0.5F, 0)), 0x00ff0080U);
  EXPECT_EQ(firstWord(VK_FORMAT_R5G6B5_UNORM_PACK16, floats(1, 0, 0)), 0xf800U);
  EXPECT_EQ(firstWord(VK_FORMAT_A1R5G5B5_UNORM_PACK16, floats(0, 0, 1)), 0x801fU);
  EXPECT_EQ(firstWord(VK_FORMAT_A2B10G10R10_UINT_PACK32, {1, 2, 3, 9}), 0xc0300801U);
  EXPECT_EQ(firstWord(VK_FORMAT_R8G8_SNORM, floats(-2, 1)), 0x7f81U);
  EXPECT_EQ(firstWord(VK_FORMAT_R10X6G10X6_UNORM_2PACK16, floats(0, 1)), 0xffc00000U);
  EXPECT_EQ(firstWord(VK_FORMAT_X8_D24_UNORM_PACK32, floats(1)), 0x00ffffffU);
  EXPECT_EQ(firstWord(VK_FORMAT_R16G16_SFLOAT, floats(1, -2)), 0xc0003c00U);
  EXPECT_EQ(firstWord(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, floats(1, 0.5F, 0)), 0x80010100U);
}

TEST(Formats, UnsignedFloatsKeepTheirClass) {
  constexpr VkFormat kFormat = VK_FORMAT_B10G11R11_UFLOAT_PACK32;
  EXPECT_EQ(firstWord(kFormat, floats(1)), 0x3c0U);
  EXPECT_EQ(firstWord(kFormat, floats(-1)), 0U);
  EXPECT_EQ(firstWord(kFormat, floats(1e9F)), 0x7bfU);
  EXPECT_EQ(firstWord(kFormat, floats(std::numeric_limits<float>::infinity())), 0x7c0U);
  EXPECT_EQ(firstWord(kFormat, floats(std::numeric_limits<float>::quiet_NaN())), 0x7e0U);
}

const Format& anyFormat(bool (*wanted)(const Format&)) {
  std::vector<VkFormat> ids;
  for (const Format& format : allFormats()) {
    if (format.encoding == Encoding::Plain && format.bytes <= 16 && wanted(format)) ids.push_back(format.id);
  }
  return formatOf(*rc::gen::elementOf(ids));
}

TEST(Formats, EncodingUndoesDecoding) {
  EXPECT_TRUE(rc::check([] {
    const Format& format = anyFormat([](const Format& f) { return !f.isFloat(); });
    Words packed{};
    for (uint32_t i = 0; i < wordsOf(format); ++i) packed[i] = *rc::gen::resize(100, rc::gen::arbitrary<uint32_t>());
    if (format.bytes % 4 != 0) packed[format.bytes / 4] &= (1U << format.bytes % 4 * 8) - 1;
    const Words decoded = decodeOnHost(format, packed);
    RC_ASSERT(decodeOnHost(format, encodeOnHost(format, decoded)) == decoded);
  }));
}

TEST(Formats, NormalisedValuesGoToTheNearestCode) {
  EXPECT_TRUE(rc::check([] {
    const Format& format = anyFormat([](const Format& f) { return f.numeric == Numeric::Unorm && f.isColor(); });
    const float value = float(*rc::gen::resize(100, rc::gen::inRange(-20000, 120000))) / 100000;
    const Color stored = asColor(decodeOnHost(format, encodeOnHost(format, floats(value, value, value, value))));
    for (size_t c = 0; c < 4; ++c) {
      if (format.channels[c].bits == 0) continue;
      const double step = 1 / (std::exp2(format.channels[c].bits) - 1);
      RC_ASSERT(std::abs(stored[c] - std::clamp(value, 0.0F, 1.0F)) <= 0.51 * step);
    }
  }));
}

TEST(Formats, TheLargestCodeIsExactlyOne) {
  for (uint32_t bits = 1; bits <= 24; ++bits) {
    EXPECT_EQ(decodeUnorm((1U << bits) - 1, bits).constant(), floats(1)[0]) << bits << " bits";
  }
  EXPECT_EQ(decodeSrgb(255).constant(), floats(1)[0]);
}

TEST(Formats, SrgbFollowsItsCurve) {
  for (uint32_t code = 0; code < 256; ++code) {
    const double exact = srgbToLinear(code / 255.0);
    EXPECT_NEAR(asColor(decodeOnHost(formatOf(VK_FORMAT_R8_SRGB), {code}))[0], exact, exact * 0.00012);
    for (const double away : {-0.41, 0.41}) {
      EXPECT_EQ(encodeSrgb(srgbToLinear((code + away) / 255)).constant(), code);
    }
  }
}

TEST(Formats, OffersWhatVulkanRequires) {
  const auto offers = [](VkFormat format, VkFormatFeatureFlags2 wanted) {
    return (featuresOf(format).optimal & wanted) == wanted;
  };
  EXPECT_TRUE(offers(VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT));
  EXPECT_TRUE(offers(VK_FORMAT_R32_UINT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT));
  EXPECT_TRUE(offers(VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT));
  EXPECT_FALSE(offers(VK_FORMAT_R8_UINT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT));
  EXPECT_FALSE(offers(VK_FORMAT_BC7_UNORM_BLOCK, VK_FORMAT_FEATURE_2_BLIT_DST_BIT));
  EXPECT_FALSE(offers(VK_FORMAT_A2B10G10R10_SINT_PACK32, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT));
  EXPECT_NE(featuresOf(VK_FORMAT_R8G8B8A8_SRGB).buffer & VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT, 0U);
  EXPECT_EQ(featuresOf(VK_FORMAT_PVRTC1_2BPP_UNORM_BLOCK_IMG).optimal, 0U);
}

TEST(Layout, SubresourcesFollowEachOtherWithinTheImage) {
  const Image image({VK_IMAGE_TYPE_2D, VK_FORMAT_D32_SFLOAT_S8_UINT, {256, 37, 1}, 9, 3});
  uint64_t end = 0;
  for (const VkImageAspectFlags aspect : {VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
    for (uint32_t index = 0; index < 9 * 3; ++index) {
      const VkSubresourceLayout layout = image.subresourceLayout({aspect, index / 3, index % 3});
      EXPECT_GE(layout.offset, end);
      EXPECT_NE(layout.rowPitch % 512, 0U);
      end = layout.offset + layout.size;
    }
  }
  EXPECT_LE(end, image.bytes());
}

TEST(Layout, AHugeImageReportsItsWholeSize) {
  const Image image({VK_IMAGE_TYPE_2D, VK_FORMAT_R32G32B32A32_SFLOAT, {16384, 16384, 1}, 1, 2048, 8});
  EXPECT_GE(image.bytes(), uint64_t{1} << 46);
}

}  // namespace
}  // namespace pumice::rast
