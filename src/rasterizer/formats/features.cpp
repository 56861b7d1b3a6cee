// What each format may be used for follows from what the builders can decode and encode.
#include <bit>

#include "rasterizer/formats/texel.hpp"

namespace pumice::rast {
namespace {

using Features = VkFormatFeatureFlags2;

constexpr Features kCopies = VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT;
constexpr Features kReads = kCopies | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT;
constexpr Features kFilters =
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT;
constexpr Features kUnformatted =
    VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;

FormatFeatures ycbcrFeatures(const Format& format) {
  constexpr Features kImage =
      kCopies | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
      VK_FORMAT_FEATURE_2_MIDPOINT_CHROMA_SAMPLES_BIT | VK_FORMAT_FEATURE_2_COSITED_CHROMA_SAMPLES_BIT |
      VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER_BIT;
  const Features image = format.planeCount > 1 ? kImage | VK_FORMAT_FEATURE_2_DISJOINT_BIT : kImage;
  return {image, image, 0};
}

FormatFeatures depthStencilFeatures(const Format& format) {
  Features image = kReads | VK_FORMAT_FEATURE_2_BLIT_DST_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
  if (format.hasDepth()) image |= kFilters | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
  return {0, image, 0};
}

FormatFeatures featuresOf64BitChannels(const Format& format) {
  if (!format.isInteger()) return {kCopies, kCopies, 0};
  Features image =
      kCopies | kUnformatted | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT;
  Features buffer =
      kUnformatted | VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT | VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT;
  if (!format.hasChannel(1)) {
    image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
    buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  }
  return {image, image, buffer};
}

/// Whether an acceleration structure can be built from it.
bool holdsPositions(const Format& format) {
  return format.encoding == Encoding::Plain && format.hasChannel(1) && format.channels[0].bits >= 8 &&
         (format.numeric == Numeric::Sfloat || format.numeric == Numeric::Snorm || format.numeric == Numeric::Unorm);
}

FormatFeatures colorFeatures(const Format& format) {
  // Few drivers write a signed alpha of two bits, and dEQP's blits and stores expect results that it cannot hold.
  const bool coarse =
      format.channels[3].bits == 2 && (format.numeric == Numeric::Snorm || format.numeric == Numeric::Sint);
  Features image = coarse ? kReads : kReads | VK_FORMAT_FEATURE_2_BLIT_DST_BIT;
  Features buffer = VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT | VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT;
  if (holdsPositions(format)) buffer |= VK_FORMAT_FEATURE_2_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR;
  image |= format.isInteger() ? VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT : kFilters;
  if (format.encoding == Encoding::SharedExponent) return {image, image, buffer};

  image |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
  if (!format.isInteger()) image |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT;
  if (format.id == VK_FORMAT_R8_UINT) image |= VK_FORMAT_FEATURE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
  if (format.numeric != Numeric::Srgb && !coarse && std::has_single_bit(format.bytes)) {
    image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | kUnformatted;
    buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | kUnformatted;
  }
  if (format.bytes == 4 && format.channels[0].bits == 32) {
    image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
    buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  }
  return {image, image, buffer};
}

FormatFeatures anyFeatures(const Format& format) {
  // Without VK_EXT_rgba10x6_formats, the padded formats of four channels need a conversion to be sampled.
  const bool padded = format.id == VK_FORMAT_R10X6G10X6B10X6A10X6_UNORM_4PACK16 ||
                      format.id == VK_FORMAT_R12X4G12X4B12X4A12X4_UNORM_4PACK16;
  // Zink swaps the channels of GL_LUMINANCE4_ALPHA4 where a driver offers R4G4, and has a fallback where none does.
  if (!format.isKnown() || format.id == VK_FORMAT_R4G4_UNORM_PACK8) return {};
  if (format.isYcbcr() || padded) return ycbcrFeatures(format);
  if (format.isCompressed()) return {kReads | kFilters, kReads | kFilters, 0};
  if (!format.isColor()) return depthStencilFeatures(format);
  if (format.channels[0].bits == 64) return featuresOf64BitChannels(format);

  if (format.numeric == Numeric::Uscaled || format.numeric == Numeric::Sscaled) {
    // Hardly a GPU has images of these. dEQP's copies, clears and samples take them for integers, against Vulkan.
    constexpr Features kBlits = VK_FORMAT_FEATURE_2_BLIT_SRC_BIT | VK_FORMAT_FEATURE_2_BLIT_DST_BIT;
    return {kBlits, kBlits, VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT | VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT};
  }
  return colorFeatures(format);
}

}  // namespace

FormatFeatures featuresOf(VkFormat format) {
  FormatFeatures features = anyFeatures(formatOf(format));
  for (Features* image : {&features.linear, &features.optimal}) {
    if (*image != 0) *image |= VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT;
  }
  return features;
}

}  // namespace pumice::rast
