// Binning: finding the tiles that each triangle touches. A job sorts its own entries into runs, one for each tile, and
// bins.hpp then gathers the runs of all jobs.
#pragma once

#include <cassert>
#include <cstdint>
#include <span>
#include <vector>

#include "rasterizer/geometry/heap.hpp"
#include "rasterizer/geometry/triangle.hpp"
#include "util/zeroed_array.hpp"

namespace pumice::rast {

/// Numbers the tiles of all layers. Tiles are aligned to the attachments' corner.
struct TileGrid {
  PixelBox area;
  uint32_t columns = 0;
  uint32_t rows = 0;
  uint32_t layers = 0;
  uint32_t heightBits = 0;  ///< A tile is 2 to this power high.

  /// `tileHeight` is a power of two, from a block's height to kTileHeight. No pixel depends on it.
  static TileGrid of(const PixelBox& area, uint32_t layers, uint32_t tileHeight = kTileHeight);
  int32_t tileHeight() const { return 1 << heightBits; }
  uint32_t rowOf(uint32_t y) const { return y >> heightBits; }
  uint32_t tilesPerLayer() const { return columns * rows; }
  size_t tileCount() const { return size_t{tilesPerLayer()} * layers; }
  uint32_t layerOf(uint32_t tile) const { return tile / tilesPerLayer(); }
  /// All of the tile, also beyond the render area.
  PixelBox boxOf(uint32_t tile) const;
};

struct BinEntry {
  uint32_t triangle;  ///< An offset in the heap. Unused for a clear.
  uint32_t draw;
};

/// Entries of one job in one tile.
struct BinRun {
  uint32_t tile;
  uint32_t entries;  ///< An offset in the heap.
  uint32_t count;
};

/// What a job leaves, in order.
using JobRuns = std::vector<std::span<BinRun>>;

/// One thread's sorter.
class Binner {
 public:
  explicit Binner(HeapCursor& cursor) : cursor_(cursor) {}

  void beginJob(const TileGrid& grid, JobRuns& runs);
  void setDraw(uint32_t draw) { draw_ = draw; }
  /// Triangles may cover pixels that lie so many sub-pixel steps outside them.
  void setOverhang(int32_t steps) { overhang_ = steps; }
  void endJob() { sortPending(); }

  /// The triangle lies in the heap.
  void add(const Triangle& triangle, uint32_t layer, bool isParallelogram = false) {
    const uint32_t column = triangle.boxMin[0] / uint32_t{kTileWidth};
    const uint32_t row = grid_.rowOf(triangle.boxMin[1]);
    if (column != triangle.boxMax[0] / uint32_t{kTileWidth} || row != grid_.rowOf(triangle.boxMax[1])) {
      addToSeveral(&triangle, triangle.box(), layer, isParallelogram);
      return;
    }
    push((layer * grid_.rows + row) * grid_.columns + column, cursor_.heap().offsetOf(&triangle));
  }
  void addClear(const PixelBox& box, uint32_t layer) { addToSeveral(nullptr, box, layer, false); }
  /// How many entries have been added, modulo 2^32.
  uint32_t added() const { return sorted_ + pendingCount_; }

 private:
  struct Pending {
    uint32_t tile;
    BinEntry entry;
  };
  static constexpr uint32_t kMaxPending = 8192;

  void push(uint32_t tile, uint32_t triangle) {
    assert(tile < grid_.tileCount());
    pending_[pendingCount_++] = {tile, {triangle, draw_}};
    if (pendingCount_ == kMaxPending) sortPending();
  }
  void addToSeveral(const Triangle* triangle, const PixelBox& box, uint32_t layer, bool isParallelogram);
  void sortPending();

  HeapCursor& cursor_;
  TileGrid grid_;
  JobRuns* runs_ = nullptr;
  uint32_t draw_ = 0;
  int32_t overhang_ = 0;
  uint32_t pendingCount_ = 0;
  uint32_t sorted_ = 0;
  ZeroedArray<uint32_t> placeOfTile_;  ///< All zero between sorts.
  std::array<uint32_t, kMaxPending> tiles_;
  std::array<Pending, kMaxPending> pending_;
};

}  // namespace pumice::rast
