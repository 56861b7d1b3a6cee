// Four lanes that shade a quad of coarse fragments, and then write the two or four quads of pixels that those cover.
// Each such part is tested and blended as any quad is, with outputs taken from the lanes that shaded them.
//
// Lanes, parts and the pixels of a fragment are all numbered as the pixels of a quad are: x in bit 0, and y in bit 1.
// Along an axis whose bit is in the rate, a fragment has two pixels and belongs to a part; along the other, to a lane.
#pragma once

#include "compiler/ir/values.hpp"
#include "rasterizer/tiles/shading_rate.hpp"

namespace pumice::rast {

struct CoarseQuad {
  static constexpr uint32_t kParts = 4;

  ir::Builder& b;
  ir::U32 rate;  ///< RateBit

  ir::U32 lane() const { return laneId(b) & 3; }
  ir::I32 extraWidth() const { return ir::I32(rate & kTwoWide); }
  ir::I32 extraHeight() const { return ir::I32(rate >> 1); }
  /// As SPIR-V's ShadingRateKHR gives it.
  ir::U32 code() const { return (rate & kTwoWide) << 2 | rate >> 1; }

  /// Whether there is a part, or a pixel in a fragment, with that number.
  ir::Bool has(uint32_t number) const { return (~rate & number) == 0; }
  /// From the quad's first pixel to a part's.
  ir::U32 toPart(uint32_t part) const { return (rate & part) * 4; }
  /// From the quad's first pixel to one of the pixels of this lane's fragment.
  ir::U32 toPixel(uint32_t pixel) const { return (lane() & rate) * 4 | (lane() & ~rate) | (rate & pixel); }
  /// Sample masks number a fragment's pixels backwards.
  ir::U32 placeInMask(ir::U32 pixel) const { return (~pixel & rate) >> (~rate & kTwoWide); }

  /// For each pixel of a part, the value of the fragment that covers it.
  ir::U32 spread(ir::U32 value, uint32_t part) const { return shuffle(value, (laneId(b) & ~rate) | (rate & part)); }
  /// A condition on the pixels of a part, as bits that `toPixel` numbers.
  ir::U32 gather(ir::Bool condition, uint32_t part) const {
    return (ballot(b, condition) >> (laneId(b) & ~3U) & 15) << 4 * part;
  }
};

}  // namespace pumice::rast
