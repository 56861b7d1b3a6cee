// How finely to cut a pass, learnt from the last time that one like it ran.
//
// Coarse cuts have less overhead, and fine ones keep more threads busy. Which is better depends on how long the work
// takes and where on the screen it lies, and the last frame knows both. No cut here changes a result.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/device/pace.hpp"
#include "rasterizer/geometry/binner.hpp"

namespace pumice::rast {

class PassHistory {
 public:
  static constexpr uint32_t kMaxJobPrimitives = 2048;
  static constexpr uint32_t kLeastTileHeight = 8;

  /// In nanoseconds, on one thread.
  double expectedTime(const TileGrid& grid) const;
  /// Each is a power of two.
  uint32_t jobPrimitives(uint32_t threads) const;
  uint32_t tileHeight(const TileGrid& grid, uint32_t threads) const;

  /// Nanoseconds by tile, from the last run, if that had tiles as high.
  std::span<const uint32_t> tileTimes(const TileGrid& grid) const;

  void noteGeometry(uint64_t primitives) { primitives_ = primitives; }
  /// Gives zeros, into which each tile's time is to be written, or nothing if the tiles are too brief to be timed.
  std::span<uint32_t> noteTiles(const TileGrid& grid, size_t tileCount, bool isWholePass);

  /// Follows the tiles. Their times are dropped if a thread lost its core meanwhile, which would make any tile look
  /// slow.
  void checkTileTimes();

  Pace geometry{Pace::Kind::Variable, 20};  ///< For one primitive.
  Pace tiles{Pace::Kind::Variable, 300};    ///< For one row of a tile's pixels.

 private:
  double expectedTileTime(const TileGrid& grid) const;

  uint64_t primitives_ = 0;
  uint64_t tileRows_ = 0;  ///< Rows of pixels in all the tiles that were run.
  uint32_t heightBits_ = 0;
  std::vector<uint32_t> tileTimes_;
};

/// Passes are alike if they have the same key. One that is mistaken for another only runs a little slower.
class PassHistories {
 public:
  struct Key {
    PixelBox area;
    uint32_t layers;
    uint32_t flushes;  ///< So far in the pass: each part of it has a history of its own.
    const void* firstProgram;
  };

  /// It stays until the next call.
  PassHistory& find(const Key& key);

 private:
  std::unordered_map<Key, PassHistory, ByteHash, SameBytes> histories_;
};

}  // namespace pumice::rast
