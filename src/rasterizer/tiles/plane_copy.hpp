// Moves pixels between the rows of an image and the planes of a tile.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {

/// One sample of one attachment, in an image and in a tile.
struct PlaneCopy {
  std::byte* image;  ///< The texel at the tile's corner.
  size_t rowPitch;
  uint32_t texelBytes;
  std::byte* planes;  ///< One for each word of a texel.
  PixelBox box;       ///< Within the tile.
};

void loadPlanes(const PlaneCopy& copy);
void storePlanes(const PlaneCopy& copy);
void fillPlane(std::byte* plane, const PixelBox& box, uint32_t value);

}  // namespace pumice::rast
