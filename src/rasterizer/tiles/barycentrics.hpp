// A fragment shader's view of its primitive's vertices: their barycentric weights, and their own values of a varying.
// The shader numbers them as the primitive was assembled, while a Triangle starts with the provoking vertex.
#pragma once

#include <algorithm>
#include <cstdint>

#include "rasterizer/tiles/interpolation.hpp"

namespace pumice::rast {

struct VertexOrder {
  uint8_t count = 3;  ///< 1 for a point and 2 for a line, whatever the polygon mode.
  bool provokingLast = false;

  /// Where a Triangle has the shader's vertex. Past the last one, the last stands in.
  uint32_t placeOf(uint32_t vertex) const {
    return (std::min<uint32_t>(vertex, count - 1) + (provokingLast ? 1 : 0)) % count;
  }
};

/// `slot` is one of the six for which spirv::slot::isBarycentric holds.
ir::F32 barycentricWeight(const Interpolator& interpolator, VertexOrder order, uint32_t slot, const Barycentrics& at);
ir::U32 valueAtVertex(const Interpolator& interpolator, VertexOrder order, uint32_t slot, ir::U32 vertex);

}  // namespace pumice::rast
