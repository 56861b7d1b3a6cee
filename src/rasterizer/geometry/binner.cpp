#include "rasterizer/geometry/binner.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdlib>
#include <utility>

namespace pumice::rast {
namespace {

/// Finds the tiles in a triangle's box that lie wholly outside one of its edges.
class TileRejection {
 public:
  TileRejection(const Triangle& triangle, bool isParallelogram, int32_t tileHeight, int32_t overhang) {
    const int64_t originX = triangle.originX >> kFlagBits;
    // A triangle has its second corner twice. The edge between those has no length, and rejects nothing.
    const auto outline = [&](const std::array<int32_t, 2>& corners) {
      return std::array<int64_t, 5>{0, corners[0], corners[1] + (isParallelogram ? corners[0] : 0), corners[1], 0};
    };
    const auto x = outline(triangle.corners.x);
    const auto y = outline(triangle.corners.y);
    for (size_t i = 0; i < edges_.size(); ++i) {
      const int64_t perX = y[i] - y[i + 1];
      const int64_t perY = x[i + 1] - x[i];
      Edge& edge = edges_[i];
      edge.perColumn = perX * kTileWidth * kSubPixels;
      edge.perRow = perY * tileHeight * kSubPixels;
      edge.greatestInFirstTile = std::max<int64_t>(edge.perColumn, 0) + std::max<int64_t>(edge.perRow, 0) -
                                 perX * (originX + x[i]) - perY * (triangle.originY + y[i]) +
                                 (std::abs(perX) + std::abs(perY)) * overhang;
    }
  }

  bool rejects(int64_t column, int64_t row) const {
    int64_t signs = 0;
    for (const Edge& edge : edges_) signs |= edge.greatestInFirstTile + column * edge.perColumn + row * edge.perRow;
    return signs < 0;
  }

 private:
  struct Edge {
    int64_t perColumn;
    int64_t perRow;
    int64_t greatestInFirstTile;
  };
  std::array<Edge, 4> edges_{};
};

}  // namespace

TileGrid TileGrid::of(const PixelBox& area, uint32_t layers, uint32_t tileHeight) {
  assert(std::has_single_bit(tileHeight) && tileHeight <= kTileHeight);
  const uint32_t bits = std::countr_zero(tileHeight);
  if (area.empty()) return {area, 0, 0, layers, bits};
  return {area, static_cast<uint32_t>(area.maxX / kTileWidth + 1), static_cast<uint32_t>((area.maxY >> bits) + 1),
          layers, bits};
}

PixelBox TileGrid::boxOf(uint32_t tile) const {
  const auto x = static_cast<int32_t>(tile % columns) * kTileWidth;
  const auto y = static_cast<int32_t>(tile / columns % rows) * tileHeight();
  return {x, y, x + kTileWidth - 1, y + tileHeight() - 1};
}

void Binner::beginJob(const TileGrid& grid, JobRuns& runs) {
  grid_ = grid;
  runs_ = &runs;
  runs.clear();
  pendingCount_ = 0;
}

void Binner::addToSeveral(const Triangle* triangle, const PixelBox& box, uint32_t layer, bool isParallelogram) {
  const PixelBox tiles{box.minX / kTileWidth, box.minY >> grid_.heightBits, box.maxX / kTileWidth,
                       box.maxY >> grid_.heightBits};
  const uint32_t offset = triangle != nullptr ? cursor_.heap().offsetOf(triangle) : 0;
  const auto addUnless = [&](const auto& rejects) {
    for (int32_t row = tiles.minY; row <= tiles.maxY; ++row) {
      for (int32_t column = tiles.minX; column <= tiles.maxX; ++column) {
        if (!rejects(column, row)) push((layer * grid_.rows + row) * grid_.columns + column, offset);
      }
    }
  };
  if (triangle == nullptr || (triangle->originX & kCompact) != 0 || tiles.minX == tiles.maxX ||
      tiles.minY == tiles.maxY) {
    addUnless([](int32_t, int32_t) { return false; });
  } else {
    const TileRejection rejection(*triangle, isParallelogram, grid_.tileHeight(), overhang_);
    addUnless([&](int32_t column, int32_t row) { return rejection.rejects(column, row); });
  }
}

// A counting sort that visits only the tiles that occur.
void Binner::sortPending() {
  const std::span pending(pending_.data(), pendingCount_);
  if (pending.empty()) return;
  sorted_ += pendingCount_;
  pendingCount_ = 0;
  placeOfTile_.reserve(grid_.tileCount());
  auto* const entries = cursor_.allocate<BinEntry>(pending.size());
  auto* const runs = reinterpret_cast<BinRun*>(cursor_.reserve(pending.size() * sizeof(BinRun)));

  uint32_t* const places = placeOfTile_.data();
  uint32_t runCount = 0;
  for (const Pending& item : pending) {
    tiles_[runCount] = item.tile;
    runCount += places[item.tile]++ == 0 ? 1 : 0;
  }
  uint32_t place = 0;
  for (uint32_t i = 0; i < runCount; ++i) {
    const uint32_t count = std::exchange(places[tiles_[i]], place);
    runs[i] = {tiles_[i], cursor_.heap().offsetOf(entries + place), count};
    place += count;
  }
  for (const Pending& item : pending) entries[places[item.tile]++] = item.entry;
  for (uint32_t i = 0; i < runCount; ++i) places[tiles_[i]] = 0;

  cursor_.commit(runCount * sizeof(BinRun));
  runs_->emplace_back(runs, runCount);
}

}  // namespace pumice::rast
