#include "rasterizer/geometry/tessellator.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace pumice::rast {
namespace {

using spirv::Primitive;
using spirv::Spacing;

TessellatedPatches patchOf(const TessellationMode& mode, const TessellationLevels& levels) {
  TessellatedPatches patch;
  tessellate(mode, true, levels, 0, patch);
  return patch;
}

TEST(Tessellator, TrianglesTileTheDomainAndAllWindOneWay) {
  std::mt19937 random(1);
  const auto level = [&] { return random() % 4 == 0 ? 1.0F : static_cast<float>(random() % 1000 + 1) / 97; };
  for (const Primitive domain : {Primitive::Triangles, Primitive::Quads}) {
    for (const Spacing spacing : {Spacing::Equal, Spacing::FractionalEven, Spacing::FractionalOdd}) {
      for (int round = 0; round < 100; ++round) {
        const TessellatedPatches patch =
            patchOf({domain, spacing}, {{level(), level(), level(), level()}, {level(), level()}});
        double total = 0;
        for (size_t i = 0; i < patch.corners.size(); i += 3) {
          const DomainPoint& a = patch.points.at(patch.corners[i]);
          const DomainPoint& b = patch.points.at(patch.corners[i + 1]);
          const DomainPoint& c = patch.points.at(patch.corners[i + 2]);
          const double area = (double{b.u - a.u} * (c.v - a.v) - double{c.u - a.u} * (b.v - a.v)) / 2;
          ASSERT_GT(area, -1e-6);
          total += area;
        }
        ASSERT_NEAR(total, domain == Primitive::Quads ? 1 : 0.5, 1e-9);
      }
    }
  }
}

TEST(Tessellator, CountsFollowTheLevels) {
  EXPECT_EQ(patchOf({Primitive::Triangles}, {{1, 1, 1}, {1}}).corners.size(), 3U);
  EXPECT_EQ(patchOf({Primitive::Triangles}, {{2, 2, 2}, {2}}).corners.size(), 6U * 3);
  EXPECT_EQ(patchOf({Primitive::Quads}, {{99, 99, 99, 99}, {99, 99}}).corners.size(), 64U * 64 * 2 * 3);
  EXPECT_EQ(patchOf({.domain = Primitive::Quads, .points = true}, {{3, 3, 3, 3}, {3, 3}}).corners.size(), 16U);
  EXPECT_EQ(patchOf({Primitive::Lines}, {{3, 4.5}}).corners.size(), 3U * 5 * 2);
}

TEST(Tessellator, QuadsAreCutSymmetrically) {
  const TessellatedPatches patch = patchOf({Primitive::Quads}, {{8, 8, 8, 8}, {8, 8}});
  for (size_t i = 0; i < patch.corners.size(); ++i) {
    const DomainPoint& a = patch.points[patch.corners[i]];
    const DomainPoint& b = patch.points[patch.corners[i / 3 * 3 + (i + 1) % 3]];
    const bool isInner = std::min({a.u, a.v, b.u, b.v}) > 0 && std::max({a.u, a.v, b.u, b.v}) < 1;
    if (isInner) {
      EXPECT_GE((b.u - a.u) * (b.v - a.v) * (a.u + b.u - 1) * (a.v + b.v - 1), 0);
    }
  }
}

TEST(Tessellator, AFractionalLevelBlendsTheCutsOnEitherSide) {
  // Halfway from four segments to six. The new one is the second from each end.
  const TessellatedPatches line = patchOf({Primitive::Lines, Spacing::FractionalEven}, {{1, 5}});
  ASSERT_EQ(line.points.size(), 7U);
  EXPECT_NEAR(line.points[1].u, (1.0 / 4 + 1.0 / 6) / 2, 1e-6);
  EXPECT_NEAR(line.points[2].u, (1.0 / 4 + 2.0 / 6) / 2, 1e-6);
  EXPECT_EQ(line.points[3].u, 0.5F);
}

TEST(Tessellator, AnUncutQuadHasTheTrianglesThatGpusGiveIt) {
  const TessellatedPatches patch = patchOf({Primitive::Quads}, {{1, 1, 1, 1}, {1, 1}});
  using Corners = std::vector<std::pair<float, float>>;
  Corners corners;
  for (const uint32_t index : patch.corners) corners.emplace_back(patch.points.at(index).u, patch.points.at(index).v);
  EXPECT_EQ(corners, (Corners{{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}}));
}

TEST(Tessellator, AnOuterLevelThatIsNotPositiveDiscardsThePatch) {
  EXPECT_TRUE(patchOf({Primitive::Quads}, {{1, 1, 1, 0}, {1, 1}}).points.empty());
  EXPECT_TRUE(patchOf({Primitive::Triangles}, {{1, NAN, 1}, {1}}).points.empty());
}

TEST(Tessellator, AnInnerLevelOfOneWithOddSpacingPutsAllPointsOnTheEdge) {
  const TessellatedPatches patch = patchOf({Primitive::Quads, Spacing::FractionalOdd}, {{3, 3, 3, 3}, {1, 1}});
  EXPECT_TRUE(std::ranges::all_of(patch.points,
                                  [](const DomainPoint& p) { return p.u == 0 || p.u == 1 || p.v == 0 || p.v == 1; }));
}

}  // namespace
}  // namespace pumice::rast
