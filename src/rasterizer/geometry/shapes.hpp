// Turns points, lines and convex polygons on the screen into triangle records, and bins them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "rasterizer/geometry/binner.hpp"
#include "rasterizer/geometry/triangle.hpp"

namespace pumice::rast {

/// In sub-pixel steps.
struct Vector2 {
  double x;
  double y;

  Vector2 operator+(Vector2 other) const { return {x + other.x, y + other.y}; }
  Vector2 operator-(Vector2 other) const { return {x - other.x, y - other.y}; }
  Vector2 operator*(double factor) const { return {x * factor, y * factor}; }
  double dot(Vector2 other) const { return x * other.x + y * other.y; }
};

/// A linear function of the position on the screen.
struct ScreenFunction {
  Vector2 gradient{0, 0};
  double atZero = 0;

  static ScreenFunction through(Vector2 point, double value, Vector2 gradient) {
    return {gradient, value - gradient.dot(point)};
  }
  Plane from(Vector2 origin) const {
    return {static_cast<float>(gradient.x), static_cast<float>(gradient.y),
            static_cast<float>(atZero + gradient.dot(origin))};
  }
};

/// What varies over a primitive: the planes of Triangle::vertices, then depth.
template <typename T>
using Interpolants = std::array<T, 4>;
inline constexpr size_t kDepthInterpolant = 3;

struct ScreenPoint {
  Vector2 position;
  Interpolants<double> values;
};

/// What all the records of one primitive share.
struct PrimitiveInfo {
  std::array<uint32_t, 3> varyings;
  uint32_t id;
  uint32_t layer;
  uint32_t viewport;
  bool frontFacing;
};

class ShapeWriter {
 public:
  ShapeWriter(const DrawState& state, HeapCursor& cursor, Binner& binner)
      : state_(state), cursor_(cursor), binner_(binner) {}

  void beginPrimitive(const PrimitiveInfo& info) { info_ = info; }
  void restartStipple() { stipple_ = 0; }

  /// Drops the parts that snapping has turned over.
  void polygon(std::span<const ScreenPoint> corners, const Interpolants<ScreenFunction>& functions, bool positive);
  void line(const ScreenPoint& start, const ScreenPoint& end);
  /// With `hasCoordinates`, the weights of the other vertices give way to the point's own coordinates.
  void point(const ScreenPoint& centre, float size, bool hasCoordinates);

 private:
  struct Stroke;
  struct Outline;

  Stroke rectangularStroke(Vector2 start, Vector2 end) const;
  Stroke bresenhamStroke(Vector2 start, Vector2 end) const;
  void parallelogram(Vector2 origin, Vector2 along, Vector2 across, const Interpolants<ScreenFunction>& functions);
  void write(const Outline& outline, const Interpolants<ScreenFunction>& functions);

  const DrawState& state_;
  HeapCursor& cursor_;
  Binner& binner_;
  PrimitiveInfo info_{};
  ScreenFunction distance_;  ///< From the axis of the smooth line that is being written.
  double stipple_ = 0;       ///< How many pixels of the pattern have gone by.
};

}  // namespace pumice::rast
