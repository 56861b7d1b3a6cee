// Bins: for each tile, what touches it, in the order of the API. Each job sorts its own entries into runs, and the
// runs of all jobs are then sorted by tile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rasterizer/geometry/heap.hpp"
#include "rasterizer/geometry/triangle.hpp"

namespace pumice::rast {

/// Numbers the tiles of all layers. Tiles are aligned to the attachments' corner.
struct TileGrid {
  PixelBox area;
  uint32_t columns = 0;
  uint32_t rows = 0;
  uint32_t layers = 0;

  static TileGrid of(const PixelBox& area, uint32_t layers);
  uint32_t tilesPerLayer() const { return columns * rows; }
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
  void endJob() { sortPending(); }

  /// The triangle lies in the heap.
  void add(const Triangle& triangle, uint32_t layer) {
    const uint32_t column = triangle.boxMin[0] / uint32_t{kTileWidth};
    const uint32_t row = triangle.boxMin[1] / uint32_t{kTileHeight};
    if (column != triangle.boxMax[0] / uint32_t{kTileWidth} || row != triangle.boxMax[1] / uint32_t{kTileHeight}) {
      addToSeveral(&triangle, triangle.box(), layer);
      return;
    }
    push((layer * grid_.rows + row) * grid_.columns + column, cursor_.heap().offsetOf(&triangle));
  }
  void addClear(const PixelBox& box, uint32_t layer) { addToSeveral(nullptr, box, layer); }
  /// How many entries have been added, modulo 2^32.
  uint32_t added() const { return sorted_ + pendingCount_; }

 private:
  struct Pending {
    uint32_t tile;
    BinEntry entry;
  };
  static constexpr uint32_t kMaxPending = 8192;

  void push(uint32_t tile, uint32_t triangle) {
    pending_[pendingCount_++] = {tile, {triangle, draw_}};
    if (pendingCount_ == kMaxPending) sortPending();
  }
  void addToSeveral(const Triangle* triangle, const PixelBox& box, uint32_t layer);
  void sortPending();

  HeapCursor& cursor_;
  TileGrid grid_;
  JobRuns* runs_ = nullptr;
  uint32_t draw_ = 0;
  uint32_t pendingCount_ = 0;
  uint32_t sorted_ = 0;
  std::vector<uint32_t> placeOfTile_;  ///< All zero between sorts.
  std::array<uint32_t, kMaxPending> tiles_;
  std::array<Pending, kMaxPending> pending_;
};

class Bins {
 public:
  void clear();
  /// Jobs come in order, and their runs must last until `sort`, which follows the last.
  void add(const JobRuns& runs);
  void sort();

  /// The tiles that have entries.
  const std::vector<uint32_t>& tiles() const { return tiles_; }
  std::span<const BinRun> runsOf(uint32_t tile) const;
  uint32_t entryCount(uint32_t tile) const { return tile < bins_.size() ? bins_[tile].entryCount : 0; }

 private:
  struct Bin {
    uint32_t runLimit = 0;  ///< In `sorted_`.
    uint32_t runCount = 0;
    uint32_t entryCount = 0;
  };

  std::vector<Bin> bins_;
  std::vector<uint32_t> tiles_;
  JobRuns added_;
  std::vector<BinRun> sorted_;
};

}  // namespace pumice::rast
