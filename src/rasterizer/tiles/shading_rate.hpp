// Chooses how many pixels each fragment of a stamp stands for, from the rates of the draw, the primitive and an
// attachment. A texel of that is larger than a block, so a stamp has one rate.
#pragma once

#include <cstdint>
#include <optional>

#include "rasterizer/state/pass_description.hpp"
#include "rasterizer/tiles/tile_layout.hpp"

namespace pumice::rast {

/// A rate has these bits, which are also those by which the pixels of one fragment differ in a pixelIndex.
enum RateBit : uint32_t { kTwoWide = 1, kTwoHigh = 2 };
/// A stamp for the coarse kernel has its rate above its pixel.
inline constexpr uint32_t kStampRateShift = 12;
static_assert(kTilePixels == 1 << kStampRateShift);

class ShadingRates {
 public:
  /// `primitiveOffset` is that of the primitive's rate in a vertex's record, if a shader writes one.
  ShadingRates(const ShadingRateState& state, std::optional<uint32_t> primitiveOffset,
               const RateAttachment& attachment);

  bool mayBeCoarse() const;
  /// Of a triangle in the geometry heap, at a pixel of the attachments.
  uint32_t rateAt(const std::byte* heap, uint32_t triangle, uint32_t x, uint32_t y, uint32_t layer) const;

 private:
  /// The logarithms of a fragment's width and height.
  struct Size {
    uint32_t x;
    uint32_t y;
  };

  /// The other two are given as shaders and attachments encode them.
  uint32_t combine(uint32_t ofPrimitive, uint32_t ofAttachment) const;

  Size ofDraw_;
  std::array<VkFragmentShadingRateCombinerOpKHR, 2> combiners_;
  std::optional<uint32_t> primitiveOffset_;
  const RateAttachment* attachment_;  ///< Null if there is none.
};

/// Of the pixels of a block, the first of each fragment that has any. With kTwoWide, 0b0010'1100 gives 0b0001'0100.
constexpr uint32_t fragmentsOf(uint32_t pixels, uint32_t rate) {
  if ((rate & kTwoWide) != 0) pixels = (pixels | pixels >> 1) & 0x5555;
  if ((rate & kTwoHigh) != 0) pixels = (pixels | pixels >> 2) & 0x3333;
  return pixels;
}

}  // namespace pumice::rast
