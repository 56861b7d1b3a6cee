// The level of detail, and from it the levels, the filter and the anisotropic taps of a sample.
#pragma once

#include <optional>

#include "rasterizer/sampling/operation.hpp"

namespace pumice::rast {

struct LevelChoice {
  ir::U32 level;
  ir::U32 nextLevelWeight;  ///< In its low kMipmapBits. The other bits are to be ignored.
  ir::Bool linear;
  ir::U32 taps = 1;
  Vector tapSpan;  ///< The taps spread over this much of the coordinates.
  /// In place of the level and the weight: both in one number, for Filter::blendLevels.
  std::optional<ir::U32> steps;
};

LevelChoice chooseLevels(const Operation& operation);

}  // namespace pumice::rast
