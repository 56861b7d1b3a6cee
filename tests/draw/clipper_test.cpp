// Properties of clipping, on random triangles that reach behind the eye and far beyond the guard band.
#include "rasterizer/geometry/clipper.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "rasterizer/geometry/triangle.hpp"
#include "rasterizer/geometry/vertex_output.hpp"

namespace pumice::rast {
namespace {

constexpr Viewport kViewport{.scale = {1000 * kSubPixels, -500 * kSubPixels, 1},
                             .offset = {1000 * kSubPixels, 500 * kSubPixels, 0}};
const Clipper kClipper({.outcodeMask = kOutcodeByte}, kViewport, 1);

ClipPoint randomPoint(uint32_t vertex) {
  const auto between = [](int low, int high) {
    return *rc::gen::resize(100, rc::gen::inRange(low * 97, high * 97)) / 97.0;
  };
  return {{between(-40, 40), between(-40, 40), between(-1, 3), between(-1, 4)},
          {vertex == 1 ? 1.0 : 0.0, vertex == 2 ? 1.0 : 0.0},
          {between(-1, 5)},
          vertex};
}

std::vector<ClipPoint> clipped(const ClipPoint& a, const ClipPoint& b, const ClipPoint& c) {
  ClipPolygon polygon{{a, b, c}, 3};
  kClipper.clip(polygon);
  return {polygon.points.begin(), polygon.points.begin() + polygon.count};
}

TEST(Clipper, WhatIsLeftLiesInTheVolumeAndInTheTriangle) {
  EXPECT_TRUE(rc::check([] {
    const std::array corners{randomPoint(0), randomPoint(1), randomPoint(2)};
    constexpr double kTolerance = 1e-6;
    for (const ClipPoint& point : clipped(corners[0], corners[1], corners[2])) {
      const double w = point.position[3];
      RC_ASSERT(point.position[2] >= -kTolerance && point.position[2] <= w + kTolerance &&
                point.distances[0] >= -kTolerance);
      for (size_t axis = 0; axis < 2; ++axis) {
        const double screen = point.position[axis] * kViewport.scale[axis] + w * kViewport.offset[axis];
        RC_ASSERT(screen >= kGuardLow * w - kTolerance && screen <= kGuardHigh * w + kTolerance);
      }
      for (size_t i = 0; i < 4; ++i) {
        const double first = corners[0].position[i];
        const double weighed = first + point.weights[0] * (corners[1].position[i] - first) +
                               point.weights[1] * (corners[2].position[i] - first);
        RC_ASSERT(std::abs(weighed - point.position[i]) < kTolerance);
      }
    }
  }));
}

TEST(Clipper, NeighboursCutTheirSharedEdgeAtTheSameBits) {
  EXPECT_TRUE(rc::check([] {
    const ClipPoint a = randomPoint(0);
    const ClipPoint b = randomPoint(1);
    const auto onSharedEdge = [](const std::vector<ClipPoint>& points) {
      std::vector<std::array<double, 4>> positions;
      for (const ClipPoint& point : points) {
        if (point.weights[1] == 0) positions.push_back(point.position);
      }
      std::ranges::sort(positions);
      positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
      return positions;
    };
    RC_ASSERT(onSharedEdge(clipped(a, b, randomPoint(2))) == onSharedEdge(clipped(b, a, randomPoint(2))));
  }));
}

}  // namespace
}  // namespace pumice::rast
