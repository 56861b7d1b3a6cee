// Sparse resources are bound to memory a page at a time. A page is what Vulkan calls a sparse block: 64 KiB.
//
// A page of an image is a box of texels with Vulkan's standard shape, such as 128x128 of four bytes, and is row-major
// within. Pages follow each other along x, then y, then z or the layers. Levels that are smaller than a page make up
// the mip tail, and are laid out as in any other image.
//
// Vulkan has no shape for texels of 3, 6, 12, 24 or 32 bytes. The last continues its series. The others take that of
// the next larger size, and leave the last quarter of each row of a page unused, so that no texel straddles two pages.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace pumice::rast {

inline constexpr uint32_t kPageShift = 16;
inline constexpr uint32_t kPageBytes = 1 << kPageShift;

/// Which pages of a resource have memory. The others can be read and written too, but cost memory once written.
struct Residency {
  const std::byte* start = nullptr;  ///< Of the resource, which is aligned to a page.
  const uint8_t* pages = nullptr;    ///< One for a page that is resident. Null if all are. It is padded for kernels.

  const uint8_t* entryOf(const std::byte* address) const { return pages + ((address - start) >> kPageShift); }
  bool holds(const std::byte* address) const { return pages == nullptr || *entryOf(address) != 0; }
};

/// A page's sides as powers of two, in blocks. All zero stands for a level that is not paged.
struct PageShape {
  uint8_t heightShift = 0;
  uint8_t depthShift = 0;

  static constexpr PageShape of(uint32_t blockBytes, bool is3d) {
    constexpr PageShape kFlat[] = {{8, 0}, {7, 0}, {7, 0}, {6, 0}, {6, 0}, {5, 0}};
    constexpr PageShape kVolume[] = {{5, 5}, {5, 5}, {5, 4}, {4, 4}, {4, 4}, {4, 3}};
    return (is3d ? kVolume : kFlat)[std::bit_width(blockBytes - 1)];
  }

  static constexpr bool isStandard(uint32_t blockBytes) { return std::has_single_bit(blockBytes) && blockBytes <= 16; }

  bool isPaged() const { return heightShift != 0; }
  uint32_t rowBytes() const { return kPageBytes >> (heightShift + depthShift); }
  uint32_t width(uint32_t blockBytes) const { return rowBytes() >> std::bit_width(blockBytes - 1); }
  uint32_t height() const { return 1U << heightShift; }
  uint32_t depth() const { return 1U << depthShift; }

  /// Where block `x` of row `y` of slice `z` lies. The pitches are those of a row-major level of whole pages.
  uint64_t offsetOf(uint32_t x, uint32_t y, uint32_t z, uint32_t blockBytes, uint32_t rowPitch,
                    uint64_t slicePitch) const {
    const uint32_t inX = x & (width(blockBytes) - 1);
    const uint32_t inY = y & (height() - 1);
    const uint32_t inZ = z & (depth() - 1);
    const uint64_t page = (z - inZ) * slicePitch + (uint64_t{y - inY} * rowPitch << depthShift) +
                          (uint64_t{x - inX} * std::bit_ceil(blockBytes) << (heightShift + depthShift));
    return page + size_t{inZ << heightShift | inY} * rowBytes() + size_t{inX} * blockBytes;
  }
};

}  // namespace pumice::rast
