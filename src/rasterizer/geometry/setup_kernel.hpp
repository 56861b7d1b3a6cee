// The kernel that culls and sets up filled triangles, one a lane. One serves every draw of a device.
#pragma once

#include <cstdint>

#include "compiler/ir/values.hpp"
#include "rasterizer/geometry/triangle.hpp"
#include "rasterizer/geometry/vertex_output.hpp"

namespace pumice::rast {

/// The kernel's context is the DrawState. Each record's `primitive` is its number among `corners`.
struct SetupWork {
  const ScreenVertex* vertices;
  const uint32_t* corners;  ///< Valid up to a whole vector of triangles past `limit`.
  Triangle* triangles;      ///< Room for all.
  uint32_t first;
  uint32_t limit;
  uint32_t varyings;  ///< The offset of the first vertex's, in the heap.
  uint32_t varyingStride;
  uint32_t written;  ///< The result.
};

ir::Function buildSetupKernel(uint32_t lanes);

/// Two 16-bit numbers in one word.
inline ir::I32 pairOf(ir::I32 low, ir::I32 high) { return (low & 0xffff) | high << 16; }

/// What depth bias adds to a polygon, given the gradients of its depth and the greatest magnitude at a vertex.
float depthBiasOf(const DepthBias& bias, float perX, float perY, float greatestDepth);

}  // namespace pumice::rast
