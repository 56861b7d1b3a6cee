// How an image lies in memory. Planes follow each other, then levels, then layers or depth slices, then samples. Each
// of the last is a slice: rows with a padded pitch. The layout follows from the block size, not the format.
// An image with sparse residency is cut into pages instead: see paging.hpp.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>

#include "rasterizer/formats/format.hpp"
#include "rasterizer/images/paging.hpp"

namespace pumice::rast {

inline constexpr uint32_t kMaxImageSide = 16384;
inline constexpr uint32_t kMaxImageSideCube = 32768;
inline constexpr uint32_t kMaxImageDepth = 4096;
inline constexpr uint32_t kMaxImageLayers = 2048;
inline constexpr uint32_t kMaxLevels = 16;
inline constexpr VkSampleCountFlags kSampleCounts = 1 | 2 | 4 | 8;
/// A descriptor has so many bits for the offset of a level. Creating a larger image must fail.
inline constexpr uint32_t kImageOffsetBits = 44;
/// The other bits hold its row pitch. Only the largest cubes of 32-byte texels exceed those, and take 192 GiB.
inline uint64_t maxImageBytes(const Format& format) {
  return uint64_t{1} << (format.bytes > 24 ? 37 : kImageOffsetBits);
}
inline constexpr uint32_t kImageAlignment = 64;
/// So many rows past the last of any slice may be read, and ignored.
inline constexpr uint32_t kSlackRows = 7;

class DecodedCopy;

struct ImageShape {
  VkImageType type = VK_IMAGE_TYPE_2D;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkExtent3D extent{1, 1, 1};
  uint32_t levels = 1;
  uint32_t layers = 1;
  uint32_t samples = 1;
  bool paged = false;     ///< For sparse residency. It has one sample.
  bool allTail = false;   ///< If paged, every level is in the mip tail, and so stays row-major.
  bool disjoint = false;  ///< Each plane has memory of its own.
  uint32_t padding = 0;   ///< Bytes to leave free at either end of its memory.
};

/// The part of an image that a view shows, and as what. The counts of its range may be VK_REMAINING_*.
struct ViewShape {
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkComponentMapping components{};
  VkImageSubresourceRange range{};
  float minLod = 0;  ///< Counted from the image's first level. No finer one is read.
};

/// One level of one plane: what is rendered to, copied and cleared.
struct Surface {
  std::byte* data = nullptr;
  VkFormat format = VK_FORMAT_UNDEFINED;  ///< Never planar.
  uint32_t width = 0;                     ///< In texels.
  uint32_t height = 0;
  uint32_t layers = 0;  ///< Array layers, or depth slices.
  uint32_t samples = 1;
  uint32_t blockBytes = 0;
  uint32_t rowPitch = 0;     ///< If it is paged, within a page.
  uint64_t samplePitch = 0;  ///< The pitch of whole rows times the number of rows.
  uint64_t layerPitch = 0;   ///< The sample pitch times the number of samples.
  uint32_t pagedPitch = 0;   ///< If it is paged, the bytes of a whole row, in all of its pages.
  PageShape page;
  Residency residency;

  uint32_t wholeRowPitch() const { return page.isPaged() ? pagedPitch : rowPitch; }
  uint64_t bytes() const { return ((layers + page.depth() - 1) & -page.depth()) * layerPitch; }
  std::span<const std::byte> memory() const { return {data, bytes()}; }

  /// `x` and `y` count blocks.
  std::byte* at(uint32_t x, uint32_t y, uint32_t layer = 0, uint32_t sample = 0) const {
    assert(layer < layers && sample < samples);
    if (page.isPaged()) return data + page.offsetOf(x, y, layer, blockBytes, pagedPitch, layerPitch);
    return data + layer * layerPitch + sample * samplePitch + size_t{y} * rowPitch + size_t{x} * blockBytes;
  }
};

/// The levels of one plane of a paged image that are smaller than a page, in all layers. It may be empty.
struct MipTail {
  uint32_t firstLevel;
  uint64_t offset;
  uint64_t bytes;
};

/// The texels that one page holds, of a format that is not planar.
VkExtent3D pageExtent(const Format& format, VkImageType type);

/// An image's layout, and its memory once bound. Linear and optimal tiling are the same.
class Image {
 public:
  Image() = default;
  /// The shape is within the limits above.
  explicit Image(const ImageShape& shape);

  const ImageShape& shape() const { return shape_; }
  /// Only a disjoint image has memory for other planes than the first.
  uint64_t bytes(uint32_t plane = 0) const { return bytes_[plane]; }
  void bind(std::byte* memory, uint32_t plane = 0) { memory_[plane] = memory; }
  std::byte* memory() const { return memory_[0]; }
  void setResidency(const Residency& residency) { residency_ = residency; }
  MipTail mipTail(uint32_t plane) const;
  /// Null for most images. Whatever writes one that has a copy must tell it.
  DecodedCopy* decodedCopy() const { return decodedCopy_; }
  void setDecodedCopy(DecodedCopy* copy) { decodedCopy_ = copy; }

  VkSubresourceLayout subresourceLayout(const VkImageSubresource& subresource) const;
  /// The level's layers, or depth slices, from `firstLayer` on.
  Surface surface(VkImageAspectFlags aspect, uint32_t level, uint32_t firstLayer = 0) const;
  /// One aspect of a view's first level, in the view's format, as an attachment.
  Surface surface(const ViewShape& view, VkImageAspectFlags aspect) const;
  /// The sizes and pitches alone, so the image need not be bound.
  Surface planeSurface(uint32_t plane, uint32_t level) const;

 private:
  ImageShape shape_;
  std::array<std::byte*, kMaxPlanes> memory_{};
  Residency residency_;
  DecodedCopy* decodedCopy_ = nullptr;
  std::array<uint64_t, kMaxPlanes> bytes_{};
  std::array<std::array<uint64_t, kMaxLevels>, kMaxPlanes> offsets_{};
};

}  // namespace pumice::rast
