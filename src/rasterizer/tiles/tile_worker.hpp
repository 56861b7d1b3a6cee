// One thread's way through a tile: its bin entries in the order of the API, then its stores and resolves.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "rasterizer/geometry/bins.hpp"
#include "rasterizer/tiles/coverage_kernel.hpp"
#include "rasterizer/tiles/stamp_queue.hpp"
#include "rasterizer/tiles/tile_draw.hpp"

namespace pumice::rast {

/// All that has been binned.
struct TileJob {
  const RenderTargets& targets;
  const GeometryHeap& heap;
  const Bins& bins;
  std::span<const TileDraw> draws;
  bool endsPass;
  bool fastPaths;

  /// Whether a tile has no entries, and neither has the one to its left, whose task then serves both. Clears and
  /// resolves are several times faster in long rows.
  bool joinsTileBefore(uint32_t tile) const;
};

class TileWorker {
 public:
  explicit TileWorker(uint32_t lanes) : queue_(lanes) {}

  void run(const TileJob& job, uint32_t tile);

 private:
  static constexpr uint32_t kBatchEntries = 2048;

  void fitArea(const TileJob& job, uint32_t tile);
  void runBatch(const TileJob& job, uint32_t count);
  void cover(const TileDraw& draw);
  void drain() { queue_.drain(memory_, shading_, counts_); }

  TileMemory memory_;
  StampQueue queue_;
  FragmentCounts counts_;
  CoverageScratch scratch_;
  /// A tile's entries lie scattered, and other cores wrote them. Side by side, they tell what to fetch next.
  std::array<BinEntry, kBatchEntries + kEntriesAhead> batch_{};
  CoverageWork coverage_{};
  FragmentWork shading_{};
};

}  // namespace pumice::rast
