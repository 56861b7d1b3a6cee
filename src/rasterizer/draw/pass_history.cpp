#include "rasterizer/draw/pass_history.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace pumice::rast {
namespace {

constexpr size_t kMaxHistories = 512;
/// So many tasks for each thread leave little idle time at the end.
constexpr double kTasksPerThread = 8;
/// No cut makes tasks that are briefer than this many nanoseconds.
constexpr double kLeastTaskTime = 8000;
constexpr uint32_t kLeastJobPrimitives = 64;
/// A grid that is larger than this is neither timed nor cut more finely.
constexpr size_t kMaxTimedTiles = 1 << 14;

}  // namespace

double PassHistory::expectedTileTime(const TileGrid& grid) const {
  const double allRows = static_cast<double>(grid.columns) * grid.layers * (grid.area.maxY - grid.area.minY + 1);
  return tiles.nanosecondsFor(tileRows_ != 0 ? static_cast<double>(tileRows_) : allRows);
}

double PassHistory::expectedTime(const TileGrid& grid) const {
  return geometry.nanosecondsFor(static_cast<double>(primitives_)) + expectedTileTime(grid);
}

uint32_t PassHistory::jobPrimitives(uint32_t threads) const {
  if (primitives_ == 0 || threads == 1) return kMaxJobPrimitives;
  const double even = static_cast<double>(primitives_) / (threads * kTasksPerThread);
  const double size = std::max(even, kLeastTaskTime / geometry.nanosecondsFor(1));
  return std::bit_floor(static_cast<uint32_t>(std::clamp<double>(size, kLeastJobPrimitives, kMaxJobPrimitives)));
}

uint32_t PassHistory::tileHeight(const TileGrid& grid, uint32_t threads) const {
  if (threads == 1 || grid.tileCount() > kMaxTimedTiles) return kTileHeight;
  const double share = expectedTileTime(grid) / threads;
  const double meanRow = tiles.nanosecondsFor(1);
  const double slowestRow = tileTimes_.empty() ? 0 : std::ranges::max(tileTimes_) >> heightBits_;
  // The slowest tile goes first, so it may take half of a thread's time.
  const auto isFineEnough = [&](double height) {
    return meanRow * height <= std::max(share / kTasksPerThread, 2 * kLeastTaskTime) * 1.01 &&
           slowestRow * height <= std::max(share / 2, 2 * kLeastTaskTime);
  };
  uint32_t height = kTileHeight;
  while (height > kLeastTileHeight && !isFineEnough(height)) height /= 2;
  return height;
}

std::span<const uint32_t> PassHistory::tileTimes(const TileGrid& grid) const {
  return grid.heightBits == heightBits_ ? std::span(tileTimes_) : std::span<const uint32_t>();
}

std::span<uint32_t> PassHistory::noteTiles(const TileGrid& grid, size_t tileCount, bool isWholePass) {
  tileRows_ = tileCount << grid.heightBits;
  heightBits_ = grid.heightBits;
  const size_t gridTiles = grid.tileCount();
  const bool isTimed = isWholePass && gridTiles <= kMaxTimedTiles &&
                       tiles.nanosecondsFor(static_cast<double>(tileRows_)) > 4 * kLeastTaskTime;
  tileTimes_.assign(isTimed ? gridTiles : 0, 0);
  return tileTimes_;
}

void PassHistory::checkTileTimes() {
  const double total = std::accumulate(tileTimes_.begin(), tileTimes_.end(), 0.0);
  if (total > 1.1 * tiles.nanosecondsFor(static_cast<double>(tileRows_))) tileTimes_.clear();
}

PassHistory& PassHistories::find(const Key& key) {
  if (histories_.size() == kMaxHistories && !histories_.contains(key)) histories_.clear();
  return histories_[key];
}

}  // namespace pumice::rast
