#include "rasterizer/images/descriptors.hpp"

#include <algorithm>
#include <cassert>

#include "rasterizer/images/decoded_copy.hpp"
#include "util/bits.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

/// Three bits a channel, with zero for one that stays in place, so that equal mappings give equal keys. Swapping red
/// and blue gives octal 0305: VK_COMPONENT_SWIZZLE_B is 5, and _R is 3.
uint32_t packSwizzle(const VkComponentMapping& mapping) {
  uint32_t packed = 0;
  uint32_t channel = 0;
  for (const uint32_t swizzle : {mapping.r, mapping.g, mapping.b, mapping.a}) {
    if (swizzle != VK_COMPONENT_SWIZZLE_R + channel) packed |= swizzle << (3 * channel);
    ++channel;
  }
  return packed;
}

void addConversion(ImageKey& key, const YcbcrConversion& conversion) {
  key.swizzle = packSwizzle(conversion.components);
  key.ycbcr = 1;
  key.ycbcrModel = conversion.model;
  key.narrowRange = conversion.narrowRange ? 1 : 0;
  key.midpointX = conversion.midpointX ? 1 : 0;
  key.midpointY = conversion.midpointY ? 1 : 0;
}

/// 32-bit offsets are exact if all that a kernel may read lies within so many bytes of the view's first texel. The rest
/// of 4 GiB is room for the neighbouring loads that share an offset.
constexpr uint64_t kMaxNarrowBytes = 0xfff00000;

/// Gives the high word of the offset, which it does not store.
uint32_t setLowEntry(ImageDescriptor& descriptor, uint32_t index, const Surface& surface) {
  const uint64_t offset = reinterpret_cast<uintptr_t>(surface.data) - reinterpret_cast<uintptr_t>(descriptor.data);
  const uint32_t pitch = surface.wholeRowPitch();
  assert(pitch <= lowBits(kRowPitchBits) && (pitch & kPageHeightMask) == 0);
  descriptor.offsets[index] = static_cast<uint32_t>(offset);
  descriptor.rowPitches[index] = pitch | surface.page.heightShift;
  if (offset > kMaxNarrowBytes || offset + surface.bytes() + uint64_t{kSlackRows} * pitch > kMaxNarrowBytes)
    descriptor.key.wideOffsets = 1;
  return offset >> 32;
}

void setEntry(ImageDescriptor& descriptor, uint32_t level, const Surface& surface) {
  const uint32_t high = setLowEntry(descriptor, level, surface);
  assert(high >> (kImageOffsetBits - 32) == 0);
  descriptor.rowPitches[level] |= high << kRowPitchBits;
}

/// Where the clamps leave only magnification, or only minification, the other filter never applies. The key then names
/// one filter twice, and the kernel need not choose.
void dropUnusedFilter(SamplerKey& key, const SamplerState& state) {
  if (state.maxLod <= 0) key.minLinear = key.magLinear;
  if (state.minLod > 0) key.magLinear = key.minLinear;
}

}  // namespace

std::span<const std::byte> ImageDescriptor::memory() const {
  if (levels == 0) return {};
  const uint32_t last = std::min<uint32_t>(levels, kMaxLevels) - 1;
  const uint32_t rows = alignUp(std::max(height >> last, 1U), 1U << (rowPitches[last] & kPageHeightMask));
  return {data, offsetOf(last) + uint64_t{rowPitchOf(last)} * rows *
                                     alignUp(firstSlice + layers, 1U << pageDepthShift % 32) * samples};
}

ImageDescriptor describeSurface(const Surface& surface) {
  ImageDescriptor descriptor{
      {}, 1, static_cast<uint16_t>(surface.samples), surface.data, surface.width, surface.height, surface.layers};
  descriptor.key.format = formatIndex(surface.format);
  setEntry(descriptor, 0, surface);
  if (surface.residency.pages != nullptr) {
    descriptor.key.sparse = 1;
    descriptor.residency = surface.residency.entryOf(surface.data);
    descriptor.pageDepthShift = surface.page.depthShift;
  }
  return descriptor;
}

ImageDescriptor describeImageView(const Image& image, const ViewShape& view,
                                  const std::optional<YcbcrConversion>& conversion) {
  const VkImageSubresourceRange& range = view.range;
  ImageDescriptor descriptor = describeSurface(image.surface(view, range.aspectMask));
  descriptor.key.swizzle = packSwizzle(view.components);
  if (conversion) addConversion(descriptor.key, *conversion);

  if (const Format& format = formatOf(view.format); format.isYcbcr()) {
    descriptor.key.format = formatIndex(view.format);
    for (uint32_t plane = 1; plane < format.planeCount; ++plane) {
      const Surface surface = image.surface(VK_IMAGE_ASPECT_PLANE_0_BIT << plane, 0, range.baseArrayLayer);
      descriptor.offsets[kMaxPlanes + plane] = setLowEntry(descriptor, plane, surface);
    }
    return descriptor;
  }
  // Another format would decode the same bits differently.
  if (image.decodedCopy() != nullptr && view.format == image.shape().format) {
    descriptor.key.hasDecodedCopy = 1;
    descriptor.decodedCopy = image.decodedCopy();
    descriptor.decodedData = image.decodedCopy()->texelsOf(descriptor.data);
  }
  descriptor.levels = std::min(range.levelCount, image.shape().levels - range.baseMipLevel);
  descriptor.key.mipmapped = descriptor.levels > 1 ? 1 : 0;
  if (const auto base = static_cast<float>(range.baseMipLevel); descriptor.levels > 1 && view.minLod > base) {
    const FloatMode mode;
    descriptor.key.hasMinLod = 1;
    descriptor.minLod = std::min(view.minLod - base, static_cast<float>(descriptor.levels - 1));
  }
  for (uint32_t level = 1; level < descriptor.levels; ++level) {
    setEntry(descriptor, level, image.surface(range.aspectMask, range.baseMipLevel + level, range.baseArrayLayer));
  }
  return descriptor;
}

ImageDescriptor sliceView(ImageDescriptor view, uint32_t first, uint32_t count) {
  assert(first < view.layers);
  view.layers = std::min(count, view.layers - first);
  if (view.key.sparse != 0) {
    view.firstSlice = first;
  } else {
    view.data += uint64_t{view.rowPitches[0]} * view.height * first;
  }
  return view;
}

ImageDescriptor describeTexelBuffer(std::byte* data, uint64_t bytes, VkFormat format, const Residency& residency) {
  const uint64_t texels = bytes / std::max<uint32_t>(formatOf(format).bytes, 1);
  assert(texels <= kMaxTexelBufferElements);
  return describeSurface({.data = data,
                          .format = format,
                          .width = static_cast<uint32_t>(texels),
                          .height = 1,
                          .layers = 1,
                          .layerPitch = bytes,
                          .residency = residency});
}

SamplerDescriptor describeSampler(const SamplerState& state) {
  const FloatMode mode;
  assert(state.maxAnisotropy >= 1 && state.maxAnisotropy <= kMaxAnisotropy);
  SamplerKey key;
  key.magLinear = state.magFilter == VK_FILTER_LINEAR ? 1 : 0;
  key.minLinear = state.minFilter == VK_FILTER_LINEAR ? 1 : 0;
  dropUnusedFilter(key, state);
  key.mipLinear = state.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? 1 : 0;
  // The nearest level is the base up to a level of detail of one half; a blend of two levels only up to zero.
  key.baseLevelOnly = state.maxLod <= (key.mipLinear != 0 ? 0 : 0.5F) ? 1 : 0;
  key.raisesLod = state.lodBias > 0 || state.minLod > 0 ? 1 : 0;
  key.addressU = state.addressModes[0];
  key.addressV = state.addressModes[1];
  key.addressW = state.addressModes[2];
  key.compareOp = state.compareOp;
  key.reduction = state.reduction;
  key.anisotropic = state.maxAnisotropy > 1 && (key.minLinear | key.magLinear) != 0 ? 1 : 0;
  key.unnormalized = state.unnormalized ? 1 : 0;
  key.nonSeamless = state.nonSeamless ? 1 : 0;
  return {key, state.lodBias, state.minLod, state.maxLod, state.maxAnisotropy, kUntracked, state.border};
}

}  // namespace pumice::rast
