// Points and boxes, each corner in one vector of four floats.
#pragma once

#include <cmath>
#include <cstdint>

namespace pumice::rast::rays {

/// The last component means nothing.
using Point = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));

/// These give `b` where either is NaN.
template <typename Vector>
Vector lesser(Vector a, Vector b) {
  return a < b ? a : b;
}
template <typename Vector>
Vector greater(Vector a, Vector b) {
  return a > b ? a : b;
}

inline Point splat(float x) { return Point{x, x, x, x}; }
inline Point magnitude(Point p) { return reinterpret_cast<Point>(reinterpret_cast<Int4>(p) & INT32_MAX); }
inline float largest(Point p) { return greater(greater(p[0], p[1]), p[2]); }

struct Box {
  Point low = splat(INFINITY);
  Point high = splat(-INFINITY);

  /// NaNs are left out.
  void add(const Box& other) {
    low = lesser(other.low, low);
    high = greater(other.high, high);
  }
  void add(Point point) { add({point, point}); }

  Point extent() const { return high - low; }
  bool isEmpty() const { return !(low[0] <= high[0] && low[1] <= high[1] && low[2] <= high[2]); }
  float halfArea() const {
    const Point e = extent();
    return e[0] * e[1] + e[2] * (e[0] + e[1]);
  }
};

}  // namespace pumice::rast::rays
