#include "rasterizer/images/image.hpp"

#include <algorithm>

#include "util/bits.hpp"

namespace pumice::rast {
namespace {

/// Rows that lie a multiple of a large power of two apart would compete for a few sets of the cache. So a row
/// of 1,024 bytes gets a pitch of 1,088.
uint32_t paddedPitch(uint32_t rowBytes) {
  constexpr uint32_t kConflictStride = 512;
  constexpr uint32_t kSmallAlignment = 16;
  const uint32_t pitch = alignUp(rowBytes, rowBytes < kImageAlignment ? kSmallAlignment : kImageAlignment);
  return pitch % kConflictStride == 0 ? pitch + kImageAlignment : pitch;
}

}  // namespace

Image::Image(const ImageShape& shape) : shape_(shape) {
  assert(shape.levels <= kMaxLevels && std::max(shape.extent.width, shape.extent.height) <= kMaxImageSide);
  uint64_t end = 0;
  for (uint32_t plane = 0; plane < formatOf(shape.format).planeCount; ++plane) {
    for (uint32_t level = 0; level < shape.levels; ++level) {
      const Surface surface = planeSurface(plane, level);
      offsets_[plane][level] = end;
      end = alignUp(end + surface.bytes(), kImageAlignment);
      bytes_ = std::max(bytes_, alignUp(end + uint64_t{kSlackRows} * surface.rowPitch, kImageAlignment));
    }
  }
}

Surface Image::planeSurface(uint32_t plane, uint32_t level) const {
  const Format& whole = formatOf(shape_.format);
  const Format& format = whole.plane(plane);
  Surface surface;
  surface.format = format.id;
  surface.width = std::max(shape_.extent.width >> (level + (plane == 0 ? 0 : whole.chromaShiftX)), 1U);
  surface.height = std::max(shape_.extent.height >> (level + (plane == 0 ? 0 : whole.chromaShiftY)), 1U);
  surface.layers = std::max(shape_.extent.depth >> level, 1U) * shape_.layers;
  surface.samples = shape_.samples;
  surface.blockBytes = format.bytes;
  surface.rowPitch = paddedPitch(divideRoundingUp(surface.width, format.blockWidth) * format.bytes);
  surface.samplePitch = uint64_t{surface.rowPitch} * divideRoundingUp(surface.height, format.blockHeight);
  surface.layerPitch = surface.samplePitch * surface.samples;
  return surface;
}

VkSubresourceLayout Image::subresourceLayout(const VkImageSubresource& subresource) const {
  const uint32_t plane = formatOf(shape_.format).planeOf(subresource.aspectMask);
  const Surface surface = planeSurface(plane, subresource.mipLevel);
  return {
      .offset = offsets_[plane][subresource.mipLevel] + subresource.arrayLayer * surface.layerPitch,
      .size = surface.bytes() / shape_.layers,
      .rowPitch = surface.rowPitch,
      .arrayPitch = surface.layerPitch,
      .depthPitch = surface.layerPitch,
  };
}

Surface Image::surface(VkImageAspectFlags aspect, uint32_t level, uint32_t firstLayer) const {
  const uint32_t plane = formatOf(shape_.format).planeOf(aspect);
  Surface surface = planeSurface(plane, level);
  assert(level < shape_.levels && firstLayer < surface.layers);
  surface.data = memory_ + offsets_[plane][level] + firstLayer * surface.layerPitch;
  surface.layers -= firstLayer;
  return surface;
}

Surface Image::surface(const ViewShape& view, VkImageAspectFlags aspect) const {
  const VkImageSubresourceRange& range = view.range;
  Surface result = surface(aspect, range.baseMipLevel, range.baseArrayLayer);
  if (view.type != VK_IMAGE_VIEW_TYPE_3D) result.layers = std::min(result.layers, range.layerCount);

  const Format& stored = formatOf(result.format);
  const Format& viewed = formatOf(view.format).aspect(aspect);
  result.format = viewed.id;
  if (viewed.blockWidth != stored.blockWidth) {
    result.width = divideRoundingUp(result.width, stored.blockWidth) * viewed.blockWidth;
    result.height = divideRoundingUp(result.height, stored.blockHeight) * viewed.blockHeight;
  }
  return result;
}

}  // namespace pumice::rast
