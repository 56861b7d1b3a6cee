// The boundary between the shader stages and the rasterizer: shaded primitives go in, and binned triangles come out.
#pragma once

#include <cstdint>
#include <optional>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/geometry/binner.hpp"
#include "rasterizer/geometry/clipper.hpp"
#include "rasterizer/geometry/shapes.hpp"
#include "rasterizer/geometry/vertex_output.hpp"

namespace pumice::rast {

/// Points, lines or triangles between the vertices of some stage.
struct Primitives {
  VertexStore vertices;
  const uint32_t* corners;  ///< Followed by a vector's worth of valid triangles.
  const uint32_t* ids;      ///< Null if nothing needs them.
  uint32_t count;
  uint32_t cornersEach;
  bool inStrips;  ///< A line that begins where the last one ended continues its stipple.
};

/// Where the primitives go.
struct SetupTarget {
  HeapCursor& cursor;
  Binner& binner;
  std::optional<uint32_t> view;
  uint32_t layers;
};

/// Filled triangles go through the setup kernel. It leaves those that need clipping to scalar code, which also takes
/// points, lines and the other polygon modes.
class PrimitiveSetup {
 public:
  /// The records of the vertices lie in the heap. The arguments must outlive it.
  PrimitiveSetup(const DrawState& state, const OutputLayout& layout, const Primitives& primitives,
                 const SetupTarget& target);

  void run(const backend::Kernel& setupKernel);

 private:
  void fillTriangles(const backend::Kernel& setupKernel);
  void route(Triangle& triangle);
  void setUpPoint(uint32_t primitive);
  void setUpLine(uint32_t primitive);
  void setUpPolygon(uint32_t primitive);
  void outline(const ClipPolygon& polygon, std::span<ScreenPoint> points, uint32_t provoking);

  /// The vertex at a corner, counting from the provoking one.
  uint32_t vertexAt(uint32_t primitive, uint32_t corner) const;
  /// Nothing if the primitive cannot be seen.
  std::optional<PrimitiveInfo> describe(uint32_t primitive) const;
  ClipPoint clipPoint(uint32_t primitive, uint32_t corner) const;
  std::optional<ScreenPoint> project(const ClipPoint& point, const Viewport& viewport) const;
  /// Of a vertex that needs no clipping.
  ScreenPoint screenPoint(uint32_t vertex, const std::array<double, 2>& weights) const;
  float pointSize(uint32_t vertex) const;

  const DrawState& state_;
  const OutputLayout& layout_;
  const Primitives& primitives_;
  const SetupTarget& target_;
  uint32_t firstVaryings_;
  ShapeWriter shapes_;
};

}  // namespace pumice::rast
