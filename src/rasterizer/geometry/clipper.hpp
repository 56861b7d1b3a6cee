// Clips polygons and lines in homogeneous coordinates. It moves positions and barycentric coordinates, never varyings.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "compiler/spirv/slots.hpp"
#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {

struct ClipPoint {
  static constexpr uint32_t kMadeByClipping = ~0U;

  std::array<double, 4> position;
  std::array<double, 2> weights;  ///< Of the primitive's second and third vertices.
  std::array<double, spirv::kMaxDistances> distances;
  uint32_t vertex;
};

/// A triangle gains at most one corner at each plane.
struct ClipPolygon {
  std::array<ClipPoint, 3 + 6 + spirv::kMaxDistances> points;
  uint32_t count = 0;
};

class Clipper {
 public:
  /// The sides of the view volume are moved out to the guard band. The scissor does the rest.
  Clipper(const DrawState& state, const Viewport& viewport, uint32_t distances);

  /// Cuts an edge at the same point whichever way it runs, so that meshes stay watertight.
  void clip(ClipPolygon& polygon) const;
  /// Whether any of the line is left.
  bool clip(ClipPoint& start, ClipPoint& end) const;

 private:
  /// Not negative on the inside.
  double distance(const ClipPoint& point, uint32_t plane) const;
  ClipPoint cut(const ClipPoint& inside, const ClipPoint& outside, uint32_t plane) const;

  std::array<std::array<double, 4>, 6> volume_;
  uint32_t volumePlanes_;
  uint32_t distances_;
};

}  // namespace pumice::rast
