// How an image lies in memory. Planes follow each other, then levels, then layers or depth slices, then samples. Each
// of the last is a slice: rows with a padded pitch. The layout follows from the block size, not the format.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>

#include "rasterizer/formats/format.hpp"

namespace pumice::rast {

inline constexpr uint32_t kMaxImageSide = 16384;
inline constexpr uint32_t kMaxImageSide3d = 4096;
inline constexpr uint32_t kMaxImageLayers = 2048;
inline constexpr uint32_t kMaxLevels = 15;
inline constexpr VkSampleCountFlags kSampleCounts = 1 | 2 | 4 | 8;
/// A descriptor has so many bits for the offset of a level. Creating a larger image must fail.
inline constexpr uint32_t kImageOffsetBits = 44;
inline constexpr uint64_t kMaxImageBytes = uint64_t{1} << kImageOffsetBits;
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
};

/// The part of an image that a view shows, and as what. The counts of its range may be VK_REMAINING_*.
struct ViewShape {
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkComponentMapping components{};
  VkImageSubresourceRange range{};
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
  uint32_t rowPitch = 0;
  uint64_t samplePitch = 0;  ///< The row pitch times the number of rows.
  uint64_t layerPitch = 0;   ///< The sample pitch times the number of samples.

  uint64_t bytes() const { return layers * layerPitch; }
  std::span<const std::byte> memory() const { return {data, bytes()}; }

  /// `x` and `y` count blocks.
  std::byte* at(uint32_t x, uint32_t y, uint32_t layer = 0, uint32_t sample = 0) const {
    assert(layer < layers && sample < samples);
    return data + layer * layerPitch + sample * samplePitch + size_t{y} * rowPitch + size_t{x} * blockBytes;
  }
};

/// An image's layout, and its memory once bound. Linear and optimal tiling are the same.
class Image {
 public:
  Image() = default;
  /// The shape is within the limits above.
  explicit Image(const ImageShape& shape);

  const ImageShape& shape() const { return shape_; }
  uint64_t bytes() const { return bytes_; }
  void bind(std::byte* memory) { memory_ = memory; }
  std::byte* memory() const { return memory_; }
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
  std::byte* memory_ = nullptr;
  DecodedCopy* decodedCopy_ = nullptr;
  uint64_t bytes_ = 0;
  std::array<std::array<uint64_t, kMaxLevels>, kMaxPlanes> offsets_{};
};

}  // namespace pumice::rast
