// Runs the tiles of a pass on the device's threads, the slow ones first.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rasterizer/draw/pass_history.hpp"
#include "rasterizer/tiles/tile_worker.hpp"

namespace pumice::rast {

class TileRunner {
 public:
  explicit TileRunner(Device& device);

  /// `isWholePass` is false if the bins hold only some of what `history` stands for.
  void run(const TileJob& job, PassHistory& history, bool isWholePass);

 private:
  void listTiles(const TileJob& job);
  void moveSlowTilesFirst(const TileJob& job, std::span<const uint32_t> lastTimes);

  Device& device_;
  std::vector<uint32_t> tiles_;
  std::vector<uint64_t> slow_;
  std::vector<std::unique_ptr<TileWorker>> workers_;  ///< By slot.
};

}  // namespace pumice::rast
