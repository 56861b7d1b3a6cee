// Conservative rasterization tests a square around each pixel's centre, in place of its samples. Half the square's side
// is the reach. A convex shape touches the square if the centre lies within its edges, each moved outwards by the most
// that its function changes within the reach, and within its bounding box, grown likewise (Hasselgren, Akenine-Moller
// and Ohlsson). The shape holds the whole square if the centre lies within the edges moved inwards: a negative reach.
#pragma once

#include <cmath>
#include <cstdint>

#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {

/// Corners are rounded to sub-pixel steps, so overestimation must reach so many further to miss nothing.
inline constexpr int32_t kOverestimationSteps = 1;

/// In sub-pixel steps. Zero if rasterization is not conservative.
inline int32_t conservativeReachOf(const RasterState& raster) {
  if (raster.conservativeMode == VK_CONSERVATIVE_RASTERIZATION_MODE_UNDERESTIMATE_EXT) return -kSubPixels / 2;
  if (raster.conservativeMode != VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT) return 0;
  const float extra =
      raster.extraOverestimation > 0 ? std::min(raster.extraOverestimation, kMaxExtraOverestimation) : 0;
  return kSubPixels / 2 + kOverestimationSteps + static_cast<int32_t>(std::lrint(extra * kSubPixels));
}

/// How far the square sticks out of its pixel.
inline int32_t overhangOf(int32_t reach) { return std::max(reach - kSubPixels / 2, 0); }

}  // namespace pumice::rast
