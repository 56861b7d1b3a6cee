// What the geometry stage hands to the tiles. Points, lines and clipped polygons all become such records.
#pragma once

#include <array>
#include <cstdint>

#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {

inline constexpr int32_t kTileWidth = 64;
/// At most. A pass with too few tiles for its threads takes lower ones: see TileGrid.
inline constexpr int32_t kTileHeight = 64;

/// Corners lie in this guard band, so an edge spans under 2^23 steps, and its function under 2^30 across a tile.
inline constexpr int32_t kGuardLow = -7600 * kSubPixels;
inline constexpr int32_t kGuardHigh = static_cast<int32_t>(kMaxFramebufferSize) * kSubPixels - kGuardLow;

/// A linear function of the distance from a triangle's origin, in sub-pixel steps.
struct Plane {
  float perX;
  float perY;
  float atOrigin;
};

/// The low byte of Triangle::originX.
enum TriangleFlag : uint32_t {
  kViewportBits = kMaxViewports - 1,
  kFrontFacing = 1 << 4,
  kScissored = 1 << 5,      ///< It may cover pixels outside its box.
  kNeedsClipping = 1 << 6,  ///< Only `primitive` is valid. Such a record never reaches a bin.
  kCompact = 1 << 7,        ///< It has CompactEdges.
};
inline constexpr uint32_t kFlagBits = 8;

/// One of a primitive's vertices, and the function that weighs it.
struct VertexWeight {
  Plane plane;
  uint32_t varyings;  ///< An offset in the geometry heap.
};

/// The other two corners, from the origin, in the order that gives a positive area. A point or a line is the
/// parallelogram that they span.
struct TriangleCorners {
  std::array<int32_t, 2> x;
  std::array<int32_t, 2> y;
};

/// A triangle that is less than this wide and high may have CompactEdges, if no scissor cuts it.
inline constexpr int32_t kCompactExtent = 96 * kSubPixels;

/// Edge functions that need no more setup: each is one product of 16-bit pairs, with the distance from the origin.
/// A sample is inside if the two edges that meet at the origin are above their bounds, and their sum is at most
/// `greatestSum`, which stands for the third. A point or a line is the parallelogram that the two span: then
/// `greatestSum` is its area, and neither may be further above its bound than that.
struct CompactEdges {
  std::array<std::array<int16_t, 2>, 2> gradients;
  int32_t greatestSum;
  std::array<int16_t, 2> bounds;
};

/// The top-left rule, for an edge function with these gradients: -1 if a sample right on the edge is outside, else 0.
/// It is inside on a left edge, where perX > 0, and on a top edge, where perX == 0 and perY > 0. The first shift gives
/// -1 for perY > 0, so the whole is the sign of perX there, and of perX - 1 elsewhere.
template <typename Int>
constexpr Int tieBreak(Int perX, Int perY) {
  return (perX - (-perY >> 31) - 1) >> 31;
}

/// Varyings are never clipped or copied: a pixel weighs those of the whole primitive's vertices.
struct alignas(32) Triangle {
  int32_t originX;  ///< The first corner. Shifted left, above the flags.
  int32_t originY;
  float depth;  ///< At the origin.
  uint32_t primitive;

  union {
    TriangleCorners corners;
    CompactEdges edges;
  };

  std::array<uint16_t, 2> boxMin;
  std::array<uint16_t, 2> boxMax;
  float depthPerX;
  float depthPerY;

  /// The first is the provoking vertex, with 1 / w as its plane. The others have their barycentric coordinate over w.
  /// A point has its own coordinates in their place.
  std::array<VertexWeight, 3> vertices;

  PixelBox box() const { return {boxMin[0], boxMin[1], boxMax[0], boxMax[1]}; }
  void setBox(const PixelBox& box) {
    boxMin = {static_cast<uint16_t>(box.minX), static_cast<uint16_t>(box.minY)};
    boxMax = {static_cast<uint16_t>(box.maxX), static_cast<uint16_t>(box.maxY)};
  }
};
static_assert(sizeof(Triangle) == 96);

/// The record of a smooth line.
struct SmoothLine {
  Triangle outline;
  Plane distance;  ///< From its axis, in pixels.
};

}  // namespace pumice::rast
