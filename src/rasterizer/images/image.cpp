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

bool fillsPage(const Surface& surface, const Format& format, VkImageType type) {
  const VkExtent3D page = pageExtent(format, type);
  return surface.width >= page.width && surface.height >= page.height && surface.layers >= page.depth;
}

}  // namespace

VkExtent3D pageExtent(const Format& format, VkImageType type) {
  const PageShape page = PageShape::of(format.bytes, type == VK_IMAGE_TYPE_3D);
  return {page.width(format.bytes) * format.blockWidth, page.height() * format.blockHeight, page.depth()};
}

Image::Image(const ImageShape& shape) : shape_(shape) {
  assert(shape.levels <= kMaxLevels && std::max(shape.extent.width, shape.extent.height) <= kMaxImageSideCube);
  uint64_t end = shape.padding;
  for (uint32_t plane = 0; plane < formatOf(shape.format).planeCount; ++plane) {
    uint64_t& bytes = bytes_[shape.disjoint ? plane : 0];
    if (shape.disjoint) end = shape.padding;
    for (uint32_t level = 0; level < shape.levels; ++level) {
      const Surface surface = planeSurface(plane, level);
      offsets_[plane][level] = end;
      end = alignUp(end + surface.bytes(), kImageAlignment);
      bytes = std::max(bytes, alignUp(end + uint64_t{kSlackRows} * surface.rowPitch + shape.padding, kImageAlignment));
    }
    // The slack rows of a paged image lie in the addresses after it, which need no memory.
    if (shape.paged) bytes = end = alignUp(end, kPageBytes);
  }
}

MipTail Image::mipTail(uint32_t plane) const {
  uint32_t level = 0;
  while (level < shape_.levels && planeSurface(plane, level).page.isPaged()) ++level;
  const uint64_t end = plane + 1 < formatOf(shape_.format).planeCount ? offsets_[plane + 1][0] : bytes();
  const uint64_t offset = level < shape_.levels ? offsets_[plane][level] : end;
  return {level, offset, end - offset};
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
  const uint32_t columns = divideRoundingUp(surface.width, format.blockWidth);
  const uint32_t rows = divideRoundingUp(surface.height, format.blockHeight);
  if (shape_.paged && !shape_.allTail && fillsPage(surface, format, shape_.type)) {
    surface.page = PageShape::of(format.bytes, shape_.type == VK_IMAGE_TYPE_3D);
    surface.rowPitch = surface.page.rowBytes();
    surface.pagedPitch = divideRoundingUp(columns, surface.page.width(format.bytes)) * surface.rowPitch;
    surface.samplePitch = uint64_t{surface.pagedPitch} * alignUp(rows, surface.page.height());
  } else {
    surface.rowPitch = paddedPitch(columns * format.bytes);
    surface.samplePitch = uint64_t{surface.rowPitch} * rows;
  }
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
  assert(firstLayer % surface.page.depth() == 0);
  surface.data = memory_[shape_.disjoint ? plane : 0] + offsets_[plane][level] + firstLayer * surface.layerPitch;
  surface.residency = residency_;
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
