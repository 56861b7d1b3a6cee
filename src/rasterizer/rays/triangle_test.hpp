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
  Int4 rows;  ///< In a leaf, of each axis of the first vertex.
  Point origin;
  Point shear;  ///< dx / dz, dy / dz and 1 / dz.

  template <typename Vectors>
  void set(const Point& from, const Point& direction, const Point& inverse) {
    static constexpr std::array<Int4, 4> kAxes{Int4{1, 2, 0}, Int4{2, 0, 1}, Int4{0, 1, 2}, Int4{0, 1, 2}};
    const Point size = magnitude(direction);
    const Int4 axes = kAxes[(size[1] > size[0] ? 1 : 0) + (size[2] > greater(size[0], size[1]) ? 2 : 0)];
    rows = static_cast<int32_t>(kCoordinateRows) + 3 * axes;
    origin = Vectors::permute(from, axes);
    Point turned = Vectors::permute(direction, axes);
    turned[2] = 1;
    shear = turned * Vectors::permute(inverse, axes)[2];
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

/// Most rays pass a leaf by, which its first step finds with no branch.
class LeafTest {
 public:
  /// Gives whether the ray's line may cross any of the triangles in the mask `wanted`.
  template <typename Vectors>
  bool cross(const ShearedRay& ray, const uint32_t* leaf, size_t size, uint32_t wanted) {
    const ShearedTriangle<Float8> p(ray, leaf, size);
    const Float8 e0 = p.x[2] * p.y[1] - p.y[2] * p.x[1];
    const Float8 e1 = p.x[0] * p.y[2] - p.y[0] * p.x[2];
    const Float8 e2 = p.x[1] * p.y[0] - p.y[1] * p.x[0];
    const Float8 least = lesser(lesser(e0, e1), e2);
    const Float8 most = greater(greater(e0, e1), e2);
    crossed_ = ~Vectors::signs((least < 0) & (most > 0)) & ((1U << size) - 1) & wanted;
    edges_[0] = e0;
    edges_[1] = e1;
    edges_[2] = e2;
    depths_[0] = p.z[0];
    depths_[1] = p.z[1];
    depths_[2] = p.z[2];
    return crossed_ != 0;
  }

  uint32_t crossed() const { return crossed_; }

  /// The caller checks its distance.
  std::optional<TriangleHit> hit(const ShearedRay& ray, const uint32_t* leaf, size_t size, uint32_t column) const {
    constexpr float kLargestSum = 0x1p120F;
    const float e0 = edges_[0][column];
    const float e1 = edges_[1][column];
    const float e2 = edges_[2][column];
    const float sum = e0 + e1 + e2;
    // No two have opposite signs. A NaN fails the test of their sum.
    if (!(lesser(lesser(std::abs(e0), std::abs(e1)), std::abs(e2)) > 0 && std::abs(sum) < kLargestSum)) [[unlikely]]
      return testExactly(ray, leaf + column, size);
    const float scale = 1 / sum;
    const float u = e1 * scale;
    const float v = e2 * scale;
    const float t = (e0 * scale * depths_[0][column] + u * depths_[1][column] + v * depths_[2][column]) * ray.shear[2];
    return TriangleHit{t, u, v, (sum > 0) == (ray.shear[2] > 0)};
  }

 private:
  std::array<Float8, 3> edges_;
  std::array<Float8, 3> depths_;
  uint32_t crossed_;
};

}  // namespace pumice::rast::rays
