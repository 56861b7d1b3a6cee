// The test of a ray against the triangles of a leaf, after Woop, Benthin and Wald's "Watertight Ray/Triangle
// Intersection". Vertices are sheared so that the ray becomes the z axis, and three edge functions then say which side
// of each edge it passes. Triangles that share an edge compute the same products for it, so they cannot both be missed.
//
// Where floats cannot tell the side, doubles do, exactly. A ray that is exactly on an edge counts as moved off it by a
// hair, so it also hits only one of the two.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "rasterizer/rays/box.hpp"
#include "rasterizer/rays/layout.hpp"
#include "rasterizer/rays/vectors.hpp"

namespace pumice::rast::rays {

/// A ray, with its axes turned so that it runs mostly along the last.
struct ShearedRay {
  std::array<uint32_t, 3> rows;  ///< In a leaf, of each axis of the first vertex.
  std::array<float, 3> origin;
  std::array<float, 3> shear;  ///< dx / dz, dy / dz and 1 / dz.

  void set(const Point& from, const Point& direction, const Point& inverse) {
    const Point size = magnitude(direction);
    const uint32_t yOverX = size[1] > size[0] ? 1 : 0;
    const uint32_t z = std::max(yOverX, 2 * static_cast<uint32_t>(size[2] > greater(size[0], size[1])));
    // The two bits at 2 * z are the axis after z.
    const std::array<uint32_t, 3> axes{0b00'10'01U >> 2 * z & 3, 0b01'00'10U >> 2 * z & 3, z};
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; ++i) {
      rows[i] = kCoordinateRows + 3 * axes[i];
      origin[i] = from[axes[i]];
      shear[i] = i < 2 ? direction[axes[i]] * inverse[z] : inverse[z];
    }
  }
};

struct TriangleHit {
  float t;
  float u;
  float v;
  bool isFrontFace;
};

/// A triangle's vertices in the sheared space. T is float, or a vector of a leaf's worth.
template <typename T>
struct ShearedTriangle {
  std::array<T, 3> x;
  std::array<T, 3> y;
  std::array<T, 3> z;

  ShearedTriangle(const ShearedRay& ray, const uint32_t* column, size_t leafSize) {
    const std::array rows{column + ray.rows[0] * leafSize, column + ray.rows[1] * leafSize,
                          column + ray.rows[2] * leafSize};
#pragma GCC unroll 3
    for (uint32_t v = 0; v < 3; ++v) {
      const auto coordinate = [&](uint32_t i) { return loadVector<T>(rows[i] + v * leafSize) - ray.origin[i]; };
      z[v] = coordinate(2);
      x[v] = coordinate(0) - ray.shear[0] * z[v];
      y[v] = coordinate(1) - ray.shear[1] * z[v];
    }
  }
};

[[gnu::noinline]] inline std::optional<TriangleHit> testExactly(const ShearedRay& ray, const uint32_t* column,
                                                                size_t leafSize) {
  const ShearedTriangle<float> p(ray, column, leafSize);
  std::array<double, 3> edges{};
  int sides = 0;
  for (uint32_t v = 0; v < 3; ++v) {
    const uint32_t a = (v + 2) % 3;
    const uint32_t b = (v + 1) % 3;
    edges[v] = double{p.x[a]} * p.y[b] - double{p.y[a]} * p.x[b];
    // What the edge function gains if the vertices move by (e, e * e), for a tiny e.
    const double side = edges[v] != 0 ? edges[v] : p.y[b] != p.y[a] ? double{p.y[b]} - p.y[a] : double{p.x[a]} - p.x[b];
    sides += (side > 0 ? 1 : 0) - (side < 0 ? 1 : 0);
  }
  if (std::abs(sides) != 3) return std::nullopt;
  const double sum = edges[0] + edges[1] + edges[2];
  const double t = (edges[0] * p.z[0] + edges[1] * p.z[1] + edges[2] * p.z[2]) / sum * ray.shear[2];
  return TriangleHit{static_cast<float>(t), static_cast<float>(edges[1] / sum), static_cast<float>(edges[2] / sum),
                     (sum > 0) == (ray.shear[2] > 0)};
}

template <typename Vectors>
class LeafTest {
 public:
  LeafTest(const ShearedRay& ray, const uint32_t* leaf, size_t size, float tMin, float tMax)
      : ray_(ray), leaf_(leaf), size_(size) {
    constexpr float kLargestSum = 0x1p120F;
    const ShearedTriangle<Float8> p(ray, leaf, size);
    const Float8 e0 = p.x[2] * p.y[1] - p.y[2] * p.x[1];
    const Float8 e1 = p.x[0] * p.y[2] - p.y[0] * p.x[2];
    const Float8 e2 = p.x[1] * p.y[0] - p.y[1] * p.x[0];
    const Float8 least = lesser(lesser(e0, e1), e2);
    const Float8 most = greater(greater(e0, e1), e2);
    possible_ = ~Vectors::signs((least < 0) & (most > 0)) & ((1U << size) - 1);
    if (possible_ == 0) return;
    sum_ = e0 + e1 + e2;
    const Float8 scale = 1.0F / sum_;
    u_ = e1 * scale;
    v_ = e2 * scale;
    t_ = (e0 * scale * p.z[0] + u_ * p.z[1] + v_ * p.z[2]) * ray.shear[2];
    const Int8 isInside = ((least > 0) | (most < 0)) & (greater(sum_, -sum_) < kLargestSum);
    inside_ = Vectors::signs(isInside);
    possible_ &= ~Vectors::signs(isInside & ((t_ <= tMin) | (t_ >= tMax)));
  }

  /// A mask of the triangles that may be hit.
  uint32_t possible() const { return possible_; }
  /// The caller checks its distance.
  std::optional<TriangleHit> hit(uint32_t index) const {
    if ((inside_ >> index & 1) == 0) [[unlikely]]
      return testExactly(ray_, leaf_ + index, size_);
    return TriangleHit{t_[index], u_[index], v_[index], (sum_[index] > 0) == (ray_.shear[2] > 0)};
  }

 private:
  const ShearedRay& ray_;
  const uint32_t* leaf_;
  size_t size_;
  Float8 sum_;
  Float8 t_;
  Float8 u_;
  Float8 v_;
  uint32_t inside_ = 0;
  uint32_t possible_;
};

}  // namespace pumice::rast::rays
