// How a tile lies in a thread's memory while it is drawn.
//
// Each word of each sample of each attachment has a plane of 32-bit values, in the attachment's own encoding. A plane
// is rows of 4x4 blocks, a block is 2x2 quads, and a quad is 2x2 pixels, so a vector of fragments is one plain load.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rasterizer/formats/texel.hpp"
#include "rasterizer/geometry/triangle.hpp"

namespace pumice::rast {

inline constexpr int32_t kBlockSide = 4;
inline constexpr uint32_t kBlockPixels = 16;
inline constexpr uint32_t kBlocksPerRow = kTileWidth / kBlockSide;
inline constexpr uint32_t kTilePixels = kTileWidth * kTileHeight;
inline constexpr uint32_t kTileBlocks = kTilePixels / kBlockPixels;
/// Padded, so that the planes of one pixel fall in different cache sets.
inline constexpr uint32_t kPlaneBytes = kTilePixels * 4 + 192;

/// Attachments are numbered: the colours, then these.
inline constexpr uint32_t kDepthAttachment = kMaxColorAttachments;
inline constexpr uint32_t kStencilAttachment = kDepthAttachment + 1;
inline constexpr uint32_t kAttachmentCount = kStencilAttachment + 1;
using AttachmentMask = uint32_t;
inline constexpr AttachmentMask kColorAttachments = (1 << kMaxColorAttachments) - 1;

/// A pixel's place in a plane, and back. These serve C++ and kernels alike. From the lowest up, its bits are bit 0 of x
/// and of y, bit 1 of x and of y, the rest of x, and the rest of y. So the pixel (6, 1) is 0b1'01'10, or 22.
template <typename Int>
constexpr Int pixelIndex(Int x, Int y) {
  return (y >> 2) * (kBlocksPerRow * kBlockPixels) + (x >> 2) * kBlockPixels + (y & 2) * 4 + (x & 2) * 2 + (y & 1) * 2 +
         (x & 1);
}
template <typename Int>
constexpr Int pixelX(Int index) {
  return (index & 1) | (index >> 1 & 2) | (index >> 2 & (kTileWidth - kBlockSide));
}
template <typename Int>
constexpr Int pixelY(Int index) {
  return (index >> 1 & 1) | (index >> 2 & 2) | index / (kBlocksPerRow * kBlockPixels) * kBlockSide;
}

/// Which planes the attachments have: depth, stencil, then the colours, each sample by sample.
struct PlaneLayout {
  std::array<uint8_t, kMaxColorAttachments> colorFormats{};  ///< formatIndex, zero if unused.
  uint8_t samples = 1;

  uint32_t wordsOfAttachment(uint32_t attachment) const {
    return attachment < kDepthAttachment ? wordsOf(allFormats()[colorFormats[attachment]]) : 1;
  }
  uint32_t firstPlane(uint32_t attachment) const {
    return attachment >= kDepthAttachment ? (attachment - kDepthAttachment) * samples : planesBeforeColor(attachment);
  }
  uint32_t planeCount() const { return planesBeforeColor(kMaxColorAttachments); }

 private:
  uint32_t planesBeforeColor(uint32_t color) const {
    uint32_t words = 2;
    for (uint32_t i = 0; i < color; ++i) words += wordsOfAttachment(i);
    return words * samples;
  }
};

/// The fragments of one triangle in one block: what the coverage kernel writes and the fragment kernel reads.
template <typename Mask>
struct Stamp {
  uint32_t triangle;  ///< An offset in the geometry heap.
  uint16_t pixel;     ///< The index of the first pixel to shade. It starts a block, or once packed a quad.
  Mask mask;          ///< Sixteen bits for each sample, one for each pixel of the block.
};
__extension__ using Mask128 = unsigned __int128;

/// The Stamp that serves a number of samples.
struct StampLayout {
  uint32_t bytes;
  uint32_t maskOffset;
  static constexpr uint32_t kPixelOffset = 4;

  template <typename Mask>
  static constexpr StampLayout with() {
    return {sizeof(Stamp<Mask>), offsetof(Stamp<Mask>, mask)};
  }
  static constexpr StampLayout of(uint32_t samples) {
    return samples == 1 ? with<uint16_t>() : samples <= 4 ? with<uint64_t>() : with<Mask128>();
  }
};

}  // namespace pumice::rast
