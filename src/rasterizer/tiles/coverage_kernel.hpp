// The kernel that walks the triangles of one draw in one tile: it finds the samples that they cover, runs the early
// tests, and queues what is left for shading. It holds no shader, so a few serve all of a device's pipelines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rasterizer/geometry/binner.hpp"
#include "rasterizer/tiles/depth_stencil.hpp"
#include "rasterizer/tiles/edge_functions.hpp"

namespace pumice::rast {

struct CoverageKey {
  DepthStencilKey tests;
  uint8_t samples = 1;
  uint8_t sampleMask = 1;
  bool queuesStamps = false;
  bool parallelograms = false;  ///< The draw is of points or lines.
  bool wholePixels = false;     ///< A pixel's centre decides for all its samples.
  bool conservative = false;
};

/// The kernel stops when the stamps are past their limit, by at most so many.
inline constexpr uint32_t kStampsPastLimit = 3 * kTileBlocks + 1;

/// The kernel prefetches the triangle of the entry that lies so far ahead.
inline constexpr uint32_t kEntriesAhead = 12;

/// Where the kernel lists the blocks that small triangles may touch. It then tests them in a loop without branches.
struct CoverageScratch {
  CoverageScratch();

  static constexpr uint32_t kCapacity = 2 * kTileBlocks + 2 * ir::kMaxLanes;

  /// A byte has a bit for each block in two rows of a region. This gives their numbers in a tile, counted from the
  /// first: 0b0001'0110 gives 1, 2 and kBlocksPerRow.
  std::array<std::array<uint8_t, 8>, 256> blocksOfByte{};
  std::array<uint32_t, kCapacity> triangles{};
  std::array<uint32_t, kCapacity> blocks{};
  alignas(64) RegionValues region{};  ///< Of a wide triangle.
};

/// The kernel's context is the DrawState. It goes on until the entries end, or one is of another draw, or the
/// stamps are past their limit.
struct CoverageWork {
  const std::byte* heap;
  const BinEntry* entries;  ///< With kEntriesAhead more, of any value, after the limit.
  std::byte* planes;
  CoverageScratch* scratch;
  std::byte* stamps;
  uint32_t stampLimit;  ///< In bytes.
  int32_t tileX;
  int32_t tileY;
  int32_t lastRow;  ///< Of the tile's pixels, from its corner.
  uint32_t draw;
  uint32_t entryLimit;

  // The kernel advances these.
  uint32_t entry;  ///< In bytes, as its limit is.
  uint32_t stampBytes;
  uint32_t samplesPassed;
};

ir::Function buildCoverageKernel(const CoverageKey& key, uint32_t lanes);

}  // namespace pumice::rast
