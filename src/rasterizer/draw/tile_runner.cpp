#include "rasterizer/draw/tile_runner.hpp"

#include <algorithm>
#include <functional>

#include "rasterizer/device/job.hpp"
#include "util/clock.hpp"

namespace pumice::rast {

TileRunner::TileRunner(Device& device) : device_(device), workers_(device.slots()) {}

void TileRunner::run(const TileJob& job, PassHistory& history, bool isWholePass) {
  const TileGrid& grid = job.targets.grid;
  listTiles(job);
  if (tiles_.empty()) return;
  std::span<uint32_t> times;
  if (device_.threads() > 1) {
    moveSlowTilesFirst(job, isWholePass ? history.tileTimes(grid) : std::span<const uint32_t>());
    times = history.noteTiles(grid, tiles_.size(), isWholePass);
  }
  const auto runTile = [&](uint64_t index, uint64_t /*limit*/, uint32_t slot) {
    if (!workers_[slot]) workers_[slot] = std::make_unique<TileWorker>(device_.lanes());
    const uint64_t start = times.empty() ? 0 : monotonicNanoseconds();
    workers_[slot]->run(job, tiles_[index]);
    if (!times.empty())
      times[tiles_[index]] = static_cast<uint32_t>(std::min<uint64_t>(monotonicNanoseconds() - start, UINT32_MAX));
  };
  Job(device_, {.pace = history.tiles, .unitsPerItem = static_cast<double>(grid.tileHeight()), .name = "tiles"},
      runTile)
      .finish(tiles_.size());
  history.checkTileTimes();
}

/// A tile without entries has work too, if it is to be cleared, spread or resolved.
void TileRunner::listTiles(const TileJob& job) {
  const RenderTargets& targets = job.targets;
  const TileGrid& grid = targets.grid;
  const AttachmentMask filled = (targets.toClear | targets.toSpread) & targets.keptAt(job.endsPass);
  if (filled == 0 && (targets.resolvedAt(job.endsPass) & ~targets.toSpread) == 0) return job.bins.listTiles(tiles_);
  tiles_.clear();
  for (uint32_t layer = 0; layer < grid.layers; ++layer) {
    if (targets.viewMask != 0 && (targets.viewMask >> layer & 1) == 0) continue;
    for (uint32_t row = grid.rowOf(grid.area.minY); row < grid.rows; ++row) {
      for (uint32_t column = grid.area.minX / kTileWidth; column < grid.columns; ++column) {
        const uint32_t tile = (layer * grid.rows + row) * grid.columns + column;
        if (!job.joinsTileBefore(tile)) tiles_.push_back(tile);
      }
    }
  }
}

// A slow tile that started last would leave all other threads idle. The rest keep their order, in which neighbours find
// each other's textures in the cache. With no times to go by, the number of entries stands for them.
void TileRunner::moveSlowTilesFirst(const TileJob& job, std::span<const uint32_t> lastTimes) {
  constexpr uint64_t kPartsOfShare = 12;
  if (tiles_.size() <= device_.threads() / 2 + 1) return;
  const auto costOf = [&](uint32_t tile) -> uint64_t {
    return lastTimes.empty() ? job.bins.entryCount(tile) : lastTimes[tile];
  };
  uint64_t total = 0;
  for (const uint32_t tile : tiles_) total += costOf(tile);
  const uint64_t usual = total / (kPartsOfShare * device_.threads());

  // The others move to the end, and the slow ones are sorted as numbers that have their cost above their tile.
  slow_.clear();
  auto firstOther = tiles_.end();
  for (size_t index = tiles_.size(); index-- > 0;) {
    const uint32_t tile = tiles_[index];
    if (const uint64_t cost = costOf(tile); cost > usual) {
      slow_.push_back(cost << 32 | tile);
    } else {
      *--firstOther = tile;
    }
  }
  std::ranges::sort(slow_, std::greater());
  std::ranges::transform(slow_, tiles_.begin(), [](uint64_t packed) { return static_cast<uint32_t>(packed); });
}

}  // namespace pumice::rast
