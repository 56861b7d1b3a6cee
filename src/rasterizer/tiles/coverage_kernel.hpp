// The kernel that walks the triangles of one draw in one tile: it finds the samples that they cover, runs the early
// tests, and queues what is left for shading. It holds no shader, so a few serve all of a device's pipelines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rasterizer/geometry/bins.hpp"
#include "rasterizer/tiles/depth_stencil.hpp"

namespace pumice::rast {

struct CoverageKey {
  DepthStencilKey tests;
  uint8_t samples = 1;
  uint8_t sampleMask = 1;
  bool queuesStamps = false;
  bool wholePixels = false;  ///< A pixel's centre decides for all its samples.
};

/// The kernel's context is the DrawState. It goes on until the entries end, or one is of another draw, or the
/// stamps are past their limit.
struct CoverageWork {
  const std::byte* heap;
  std::byte* planes;
  std::byte* stamps;    ///< With room for a whole tile past the limit.
  uint32_t stampLimit;  ///< In bytes.
  int32_t tileX;
  int32_t tileY;
  uint32_t draw;
  uint32_t entryLimit;

  // The kernel advances these.
  uint32_t entry;  ///< An offset in the heap.
  uint32_t stampBytes;
  uint32_t samplesPassed;
};

ir::Function buildCoverageKernel(const CoverageKey& key, uint32_t lanes);

}  // namespace pumice::rast
