// Turns the state that an application sets into the constants that kernels and setup read.
#pragma once

#include <cstdint>

#include "rasterizer/geometry/draw_constants.hpp"
#include "rasterizer/state/graphics_state.hpp"
#include "util/arena.hpp"

namespace pumice::rast {

/// What the constants depend on besides the state.
struct DrawContext {
  PixelBox area;
  VkFormat depthFormat;
  uint32_t samples;
  uint32_t corners;  ///< Of the primitives that the last stage gives.
  bool choosesViewport;
  bool allowsCompactTriangles;
  const std::byte* const* attachmentImages;

  /// Of what is rasterized, after the polygon mode: 1 for points, 2 for lines and 3 for triangles.
  uint32_t rasterizedCorners(const RasterState& raster) const;
};

const DrawState* makeDrawState(const GraphicsState& state, const DrawContext& context, Arena& arena);

}  // namespace pumice::rast
