// Which samples lie in a triangle, exactly, in fixed point. A triangle is walked in regions of 4x4 blocks: one vector
// finds the blocks of a region that it may touch, and one the pixels of such a block.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rasterizer/device/vector_table.hpp"
#include "rasterizer/tiles/tile_access.hpp"

namespace pumice::rast {

inline constexpr int32_t kRegionSide = 4 * kBlockSide;
inline constexpr uint32_t kRegionBlocks = 16;

/// Sixteen values, in as many parts as that takes vectors.
template <typename T>
using Sixteen = std::array<T, kBlockPixels / ir::kMinLanes>;

/// Lanes as the pixels of a block, or as the blocks of a region, row by row. Coordinates are in pixels.
struct SixteenLanes {
  ir::Builder& b;

  uint32_t parts() const { return kBlockPixels / b.lanes(); }
  ir::U32 index(uint32_t part) const { return laneId(b) + part * b.lanes(); }
  ir::I32 pixelX(uint32_t part) const { return ir::I32(rast::pixelX(index(part))); }
  ir::I32 pixelY(uint32_t part) const { return ir::I32(rast::pixelY(index(part))); }
  ir::I32 blockX(uint32_t part) const { return ir::I32(index(part) & 3) * kBlockSide; }
  ir::I32 blockY(uint32_t part) const { return ir::I32(index(part) >> 2) * kBlockSide; }

  template <typename Make>
  auto each(const Make& make) const {
    Sixteen<decltype(make(0))> values{};
    for (uint32_t part = 0; part < parts(); ++part) values[part] = make(part);
    return values;
  }
  ir::I32 pick(const Sixteen<ir::I32>& values, ir::U32 at) const {
    return pickFromVectors<ir::I32>(
        b, kBlockPixels, [&](uint32_t first) { return values[first / b.lanes()]; }, at);
  }
  ir::U32 bits(FunctionRef<ir::Bool(uint32_t part)> condition) const {
    ir::U32 all = ballot(b, condition(0));
    for (uint32_t part = 1; part < parts(); ++part) all |= ballot(b, condition(part)) << part * b.lanes();
    return all;
  }
};

struct EdgeSource {
  TriangleFields triangle;
  Fields state;
  uint32_t positions;  ///< Sampled in each pixel. If one, it is the centre.
  bool parallelograms;
  bool conservative;  ///< Such triangles are never compact.
};

/// One triangle in one block.
struct BlockCoverage {
  std::array<Sixteen<ir::Bool>, kMaxSamples> covered;  ///< By position.
  Sixteen<ScreenOffset> toCentres;                     ///< From the triangle's origin.
};

/// Whether a triangle with TriangleCorners holds all of a rectangle, whose centre is given from the triangle's origin.
ir::Bool holdsRectangle(const TriangleFields& triangle, bool isParallelogram, const ScreenOffset& centre,
                        ir::I32 halfWidth, ir::I32 halfHeight);

/// For each block of a region, at its first pixel. In memory, one load gives a block's value to every lane.
struct RegionValues {
  std::array<std::array<int32_t, kRegionBlocks>, 4> edges;
  std::array<float, kRegionBlocks> toCentreX;  ///< From the triangle's origin.
  std::array<float, kRegionBlocks> toCentreY;
};

/// For a triangle with CompactEdges. Positions are pairs of 16-bit distances from its origin.
class CompactFunctions {
 public:
  explicit CompactFunctions(const EdgeSource& source);

  /// The blocks of the region at a pixel that the triangle may touch. Of those outside its box it says anything.
  ir::U32 mayTouch(ir::I32 x, ir::I32 y) const;
  BlockCoverage coverBlock(ir::I32 x, ir::I32 y) const;

 private:
  /// From the origin to the same point in the pixels or blocks of all lanes.
  ir::I32 positions(ir::I32 x, ir::I32 y, ir::I32 laneX, ir::I32 laneY, int32_t within) const;
  /// Whether any point within `reach` of the position, in x and in y, may be inside.
  ir::Bool inside(ir::I32 position, int32_t reach) const;

  EdgeSource source_;
  SixteenLanes lanes_;
  std::array<ir::I32, 2> gradients_;
  std::array<ir::I32, 2> bounds_;
  ir::I32 greatest_;
};

/// For a triangle with TriangleCorners. Its functions go in whole-pixel steps, and are not negative inside.
class WideFunctions {
 public:
  /// It keeps a RegionValues at `region`.
  WideFunctions(const EdgeSource& source, const Fields& region);

  void enterRegion(ir::I32 x, ir::I32 y);
  /// The region's blocks that the triangle may touch, and with one position those that lie wholly in it.
  ir::U32 mayTouch() const;
  ir::U32 holds() const;
  /// Pixels that are negative in `outside` are left out.
  BlockCoverage coverBlock(ir::U32 index, const Sixteen<ir::I32>& outside) const;

 private:
  /// A pixel's value is that of its centre, or with several positions that of its corner.
  struct Edge {
    ir::I32 perX;
    ir::I32 perY;
    ir::I64 atZero;
    ir::I32 rise;  ///< From a block's first pixel to its greatest value, and to its least.
    ir::I32 fall;
    std::array<Sixteen<ir::I32>, kMaxSamples> toSamples;
    Sixteen<ir::I32> toBlocks;
    Sixteen<ir::I32> atBlocks;
  };

  void setUpSteps(Edge& edge, ir::I32 droppedBits) const;
  ir::Bool allInside(FunctionRef<ir::I32(const Edge&)> value, ir::I32 signs = 0) const;

  EdgeSource source_;
  SixteenLanes lanes_;
  std::vector<Edge> edges_;  ///< Three, or four for a parallelogram.
  Fields region_;
};

}  // namespace pumice::rast
