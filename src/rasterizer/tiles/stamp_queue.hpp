// Holds a tile's fragments between coverage and shading. Waiting there has two gains: fragments that later opaque ones
// hide are never shaded, and the quads of small triangles are packed into full vectors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "rasterizer/tiles/fragment_kernel.hpp"
#include "rasterizer/tiles/tile_draw.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::rast {

class StampQueue {
 public:
  /// The coverage kernel stops once it has written so many bytes.
  static constexpr uint32_t kLimitBytes = 96 * 1024;

  explicit StampQueue(uint32_t lanes);

  std::byte* stamps() const { return stamps_.data(); }
  uint32_t bytes() const { return spans_.empty() ? 0 : spans_.back().limit; }
  /// The draw of the newest stamps, if there are any.
  const TileDraw* lastDraw() const { return spans_.empty() ? nullptr : spans_.back().draw; }
  /// Takes in the stamps that have been written up to `limit`. All draws in the queue have as many samples.
  void append(const TileDraw& draw, uint32_t limit);
  void discard() { spans_.clear(); }

  /// Shades all, and empties the queue. `work` names the tile.
  void drain(TileMemory& memory, const FragmentWork& work, FragmentCounts& counts);

 private:
  struct Span {
    const TileDraw* draw;
    uint32_t first;  ///< In bytes.
    uint32_t limit;
  };

  template <typename Mask>
  void drainAs(TileMemory& memory, const FragmentWork& work, FragmentCounts& counts);
  /// Gives whether the opaque stamps cover all of the area.
  template <typename Mask>
  bool removeHidden(const PixelBox& area);

  uint32_t lanes_;
  std::vector<Span> spans_;
  AlignedMemory stamps_;
  AlignedMemory packed_;
};

}  // namespace pumice::rast
