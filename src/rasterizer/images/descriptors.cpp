#include "rasterizer/images/descriptors.hpp"

#include <algorithm>
#include <bit>

#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

template <typename Struct>
const Struct* findInChain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Struct*>(link);
}

uint32_t packSwizzle(const VkComponentMapping& mapping) {
  uint32_t packed = 0;
  uint32_t channel = 0;
  for (const uint32_t swizzle : {mapping.r, mapping.g, mapping.b, mapping.a}) {
    if (swizzle != VK_COMPONENT_SWIZZLE_R + channel) packed |= swizzle << (3 * channel);
    ++channel;
  }
  return packed;
}

void addConversion(ImageKey& key, const VkSamplerYcbcrConversionCreateInfo& conversion) {
  key.swizzle = packSwizzle(conversion.components);
  key.ycbcr = 1;
  key.ycbcrModel = conversion.ycbcrModel;
  key.narrowRange = conversion.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW ? 1 : 0;
  key.midpointX = conversion.xChromaOffset == VK_CHROMA_LOCATION_MIDPOINT ? 1 : 0;
  key.midpointY = conversion.yChromaOffset == VK_CHROMA_LOCATION_MIDPOINT ? 1 : 0;
}

void setEntry(ImageDescriptor& descriptor, uint32_t index, const Surface& surface) {
  descriptor.offsets[index] = static_cast<uint32_t>(surface.data - descriptor.data);
  descriptor.rowPitches[index] = surface.rowPitch;
}

std::array<uint32_t, 4> borderOf(const VkSamplerCreateInfo& info) {
  constexpr auto kOne = std::bit_cast<uint32_t>(1.0F);
  switch (info.borderColor) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return {0, 0, 0, kOne};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return {0, 0, 0, 1};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return {kOne, kOne, kOne, kOne};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return {1, 1, 1, 1};
    case VK_BORDER_COLOR_FLOAT_CUSTOM_EXT:
    case VK_BORDER_COLOR_INT_CUSTOM_EXT: break;
    default: return {};
  }
  const auto* custom = findInChain<VkSamplerCustomBorderColorCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
  return custom != nullptr ? std::to_array(custom->customBorderColor.uint32) : std::array<uint32_t, 4>{};
}

/// Whether the clamps leave only minification, or only magnification, so that one filter never applies.
void dropUnusedFilter(SamplerKey& key, const VkSamplerCreateInfo& info) {
  if (info.maxLod <= 0) key.minLinear = key.magLinear;
  if (info.minLod > 0) key.magLinear = key.minLinear;
}

}  // namespace

std::span<const std::byte> ImageDescriptor::memory() const {
  if (levels == 0) return {};
  const uint32_t last = std::min(levels, kMaxLevels) - 1;
  return {data, offsets[last] + size_t{rowPitches[last]} * std::max(height >> last, 1U) * layers * samples};
}

ImageDescriptor describeSurface(const Surface& surface) {
  ImageDescriptor descriptor{{}, 1, surface.data, surface.width, surface.height, surface.layers, surface.samples};
  descriptor.key.format = formatIndex(surface.format);
  setEntry(descriptor, 0, surface);
  return descriptor;
}

ImageDescriptor describeImageView(const Image& image, const VkImageViewCreateInfo& view,
                                  const VkSamplerYcbcrConversionCreateInfo* conversion) {
  const VkImageSubresourceRange& range = view.subresourceRange;
  ImageDescriptor descriptor = describeSurface(image.surface(view, range.aspectMask));
  descriptor.key.swizzle = packSwizzle(view.components);
  if (conversion != nullptr) addConversion(descriptor.key, *conversion);

  if (const Format& format = formatOf(view.format); format.isYcbcr()) {
    descriptor.key.format = formatIndex(view.format);
    for (uint32_t plane = 1; plane < format.planeCount; ++plane) {
      setEntry(descriptor, plane, image.surface(VK_IMAGE_ASPECT_PLANE_0_BIT << plane, 0, range.baseArrayLayer));
    }
    return descriptor;
  }
  descriptor.levels = std::min(range.levelCount, image.shape().levels - range.baseMipLevel);
  descriptor.key.mipmapped = descriptor.levels > 1 ? 1 : 0;
  for (uint32_t level = 1; level < descriptor.levels; ++level) {
    setEntry(descriptor, level, image.surface(range.aspectMask, range.baseMipLevel + level, range.baseArrayLayer));
  }
  return descriptor;
}

ImageDescriptor describeTexelBuffer(std::byte* data, uint64_t bytes, VkFormat format) {
  const uint64_t texels = bytes / std::max<uint32_t>(formatOf(format).bytes, 1);
  return describeSurface(
      {data, format, static_cast<uint32_t>(std::min<uint64_t>(texels, kMaxTexelBufferElements)), 1, 1});
}

SamplerDescriptor describeSampler(const VkSamplerCreateInfo& info) {
  const FloatMode mode;
  SamplerDescriptor sampler;
  sampler.lodBias = info.mipLodBias;
  sampler.minLod = info.minLod;
  sampler.maxLod = info.maxLod;
  sampler.maxAnisotropy = info.anisotropyEnable != VK_FALSE ? std::clamp(info.maxAnisotropy, 1.0F, kMaxAnisotropy) : 1;
  sampler.border = borderOf(info);

  SamplerKey& key = sampler.key;
  key.magLinear = info.magFilter == VK_FILTER_LINEAR ? 1 : 0;
  key.minLinear = info.minFilter == VK_FILTER_LINEAR ? 1 : 0;
  dropUnusedFilter(key, info);
  key.mipLinear = info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? 1 : 0;
  key.baseLevelOnly = info.maxLod <= (key.mipLinear != 0 ? 0 : 0.5F) ? 1 : 0;
  key.raisesLod = info.mipLodBias > 0 || info.minLod > 0 ? 1 : 0;
  key.addressU = info.addressModeU;
  key.addressV = info.addressModeV;
  key.addressW = info.addressModeW;
  key.compareOp = info.compareEnable != VK_FALSE ? info.compareOp : 0;
  key.anisotropic = sampler.maxAnisotropy > 1 && (key.minLinear | key.magLinear) != 0 ? 1 : 0;
  key.unnormalized = info.unnormalizedCoordinates != VK_FALSE ? 1 : 0;
  key.nonSeamless = (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) != 0 ? 1 : 0;
  const auto* reduction =
      findInChain<VkSamplerReductionModeCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
  if (reduction != nullptr) key.reduction = reduction->reductionMode;
  return sampler;
}

}  // namespace pumice::rast
