#include "rasterizer/tiles/edge_functions.hpp"

#include "rasterizer/geometry/setup_kernel.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::I32;
using ir::I64;
using ir::U32;

I32 addPairs(I32 a, I32 b) { return I32::make(ir::Op::Add16, {a, b}); }
I32 dot(I32 a, I32 b) { return I32::make(ir::Op::Dot16, {a, b}); }

/// The most that a function with this gradient changes within `reach` in x and in y: its dot product with the step that
/// has the gradient's signs. The gradient (3, -2) and a reach of 10 give the step (10, -10), and 50.
I32 changeWithin(I32 gradient, int32_t reach) {
  if (reach == 0) return 0;
  const I32 negative = I32::make(ir::Op::LShr16, {gradient}, 15);
  return dot(gradient,
             addPairs(I32::make(ir::Op::Mul16, {negative, pairOf(-2 * reach, -2 * reach)}), pairOf(reach, reach)));
}

/// The function of a side is zero at (x, y), and grows towards the inside.
struct Side {
  I32 x;
  I32 y;
  I32 perX;
  I32 perY;
};

std::vector<Side> sidesOf(const TriangleFields& triangle, bool isParallelogram) {
  std::vector<Side> sides(isParallelogram ? 4 : 3);
  const Fields corners = triangle.at(offsetof(Triangle, corners));
  // Round the outline: the origin, the first corner, for a parallelogram the sum of both, and the second.
  const auto corner = [&](size_t axis, size_t i) {
    if (i % sides.size() == 0) return I32(0);
    if (i == 1) return corners.integer(axis);
    return i + 1 == sides.size() ? corners.integer(axis + 4) : corners.integer(axis) + corners.integer(axis + 4);
  };
  for (size_t i = 0; i < sides.size(); ++i) {
    const I32 x = corner(offsetof(TriangleCorners, x), i);
    const I32 y = corner(offsetof(TriangleCorners, y), i);
    sides[i] = {x, y, y - corner(offsetof(TriangleCorners, y), i + 1), corner(offsetof(TriangleCorners, x), i + 1) - x};
  }
  return sides;
}

size_t offsetOfEdge(size_t edge) { return offsetof(RegionValues, edges) + edge * kRegionBlocks * sizeof(int32_t); }

/// What is added to an edge's function, to decide the positions that lie on it or near it.
I64 allowance(const EdgeSource& source, I32 perX, I32 perY) {
  if (!source.conservative) return widen(tieBreak(perX, perY));
  // A square that just touches an edge counts when overestimating, and does not when underestimating.
  const I32 reach = source.state.integer(offsetof(DrawState, conservativeReach));
  return widen(abs(perX) + abs(perY)) * widen(reach) + widen(reach >> 31);
}

}  // namespace

Bool holdsRectangle(const TriangleFields& triangle, bool isParallelogram, const ScreenOffset& centre, I32 halfWidth,
                    I32 halfHeight) {
  Bool holds = true;
  for (const auto& [x, y, perX, perY] : sidesOf(triangle, isParallelogram)) {
    // The corner of the rectangle at which the function is least.
    const I32 cornerX = roundToInt(centre.x) + select(perX > 0, -halfWidth, halfWidth);
    const I32 cornerY = roundToInt(centre.y) + select(perY > 0, -halfHeight, halfHeight);
    holds &= widen(perX) * widen(cornerX - x) + widen(perY) * widen(cornerY - y) > 0;
  }
  return holds;
}

CompactFunctions::CompactFunctions(const EdgeSource& source) : source_(source), lanes_{source.triangle.b} {
  const Fields edges = source.triangle.at(offsetof(Triangle, edges));
  const I32 bounds = edges.integer(offsetof(CompactEdges, bounds));
  gradients_ = {edges.integer(offsetof(CompactEdges, gradients)), edges.integer(offsetof(CompactEdges, gradients) + 4)};
  bounds_ = {dot(bounds, pairOf(1, 0)), dot(bounds, pairOf(0, 1))};
  greatest_ = edges.integer(offsetof(CompactEdges, greatestSum));
}

I32 CompactFunctions::positions(I32 x, I32 y, I32 laneX, I32 laneY, int32_t within) const {
  const I32 first = pairOf(x * kSubPixels - source_.triangle.originX(), y * kSubPixels - source_.triangle.originY());
  return addPairs(first, pairOf(laneX * kSubPixels + within, laneY * kSubPixels + within));
}

Bool CompactFunctions::inside(I32 position, int32_t reach) const {
  Bool result = true;
  I32 sum;
  for (size_t i = 0; i < 2; ++i) {
    const I32 value = dot(gradients_[i], position);
    const I32 change = changeWithin(gradients_[i], reach);
    result &= value > bounds_[i] - change;
    if (source_.parallelograms) result &= value <= bounds_[i] + greatest_ + change;
    sum += value;
  }
  if (source_.parallelograms) return result;
  return result & (sum <= greatest_ + changeWithin(addPairs(gradients_[0], gradients_[1]), reach));
}

U32 CompactFunctions::mayTouch(I32 x, I32 y) const {
  const int32_t reach = (kBlockSide - (source_.positions == 1 ? 1 : 0)) * kSubPixels / 2;

  return lanes_.bits([&](uint32_t part) {
    return inside(positions(x, y, lanes_.blockX(part), lanes_.blockY(part), kBlockSide * kSubPixels / 2), reach);
  });
}

BlockCoverage CompactFunctions::coverBlock(I32 x, I32 y) const {
  const Fields samples = source_.state.follow(offsetof(DrawState, samples)).at(offsetof(SamplePositions, pairs));
  BlockCoverage coverage;
  for (uint32_t part = 0; part < lanes_.parts(); ++part) {
    const I32 centres = positions(x, y, lanes_.pixelX(part), lanes_.pixelY(part), kSubPixels / 2);
    coverage.toCentres[part] = {toFloat(dot(centres, pairOf(1, 0))), toFloat(centres >> 16)};
    for (size_t i = 0; i < source_.positions; ++i) {
      coverage.covered[i][part] =
          inside(source_.positions == 1 ? centres : addPairs(centres, samples.integer(4 * i)), 0);
    }
  }
  return coverage;
}

// Positions have eight fractional bits, but the step from one pixel to the next has none, so a function's low bits
// can be dropped without changing any sign.
WideFunctions::WideFunctions(const EdgeSource& source, const Fields& region)
    : source_(source), lanes_{source.triangle.b}, region_(region) {
  for (const auto& [x, y, perX, perY] : sidesOf(source.triangle, source.parallelograms)) {
    Edge& edge = edges_.emplace_back(Edge{perX, perY});
    const int32_t within = source.positions == 1 ? kSubPixels / 2 : 0;
    const I64 atZero = widen(edge.perX) * widen(within - source.triangle.originX() - x) +
                       widen(edge.perY) * widen(within - source.triangle.originY() - y) +
                       allowance(source, edge.perX, edge.perY);
    edge.atZero = atZero >> kSubPixelBits;
    setUpSteps(edge, I32(low32(ir::U64(atZero))) & (kSubPixels - 1));
  }
}

void WideFunctions::setUpSteps(Edge& edge, I32 droppedBits) const {
  const I32 rise = max(edge.perX, I32(0)) + max(edge.perY, I32(0));
  edge.rise = source_.positions == 1 ? rise * (kBlockSide - 1) : rise * kBlockSide + 1;
  edge.fall = (edge.perX + edge.perY - rise) * (kBlockSide - 1);
  const Sixteen<I32> toPixels =
      lanes_.each([&](uint32_t part) { return edge.perX * lanes_.pixelX(part) + edge.perY * lanes_.pixelY(part); });
  edge.toBlocks = lanes_.each([&](uint32_t part) {
    return lanes_.pick(toPixels, pixelIndex(lanes_.index(part) & 3, lanes_.index(part) >> 2)) * kBlockSide;
  });
  edge.toSamples[0] = toPixels;
  if (source_.positions == 1) return;

  // Lane n has the step from a pixel's corner to sample n.
  const Fields position =
      source_.state.follow(offsetof(DrawState, samples)).indexed((laneId(lanes_.b) & (kMaxSamples - 1)) * 4);
  const I32 steps = ((droppedBits >> (kSubPixelBits - kSampleLocationBits)) +
                     edge.perX * position.integer(offsetof(SamplePositions, x)) +
                     edge.perY * position.integer(offsetof(SamplePositions, y))) >>
                    kSampleLocationBits;
  for (uint32_t sample = 0; sample < source_.positions; ++sample) {
    edge.toSamples[sample] = lanes_.each([&](uint32_t part) { return toPixels[part] + shuffle(steps, sample); });
  }
}

void WideFunctions::enterRegion(I32 x, I32 y) {
  constexpr int32_t kFar = 1 << 30;
  for (Edge& edge : edges_) {
    const I64 value = edge.atZero + widen(edge.perX) * I64(widen(U32(x))) + widen(edge.perY) * I64(widen(U32(y)));
    const I32 atCorner(low32(ir::U64(clamp(value, I64(-kFar), I64(kFar)))));
    edge.atBlocks = lanes_.each([&](uint32_t part) { return edge.toBlocks[part] + atCorner; });
  }
  const ScreenOffset toRegion = source_.triangle.toCentre(x, y);
  for (uint32_t part = 0; part < lanes_.parts(); ++part) {
    const Fields block = region_.at(lanes_.index(part) * 4);
    for (size_t i = 0; i < edges_.size(); ++i) block.set(offsetOfEdge(i), edges_[i].atBlocks[part]);
    block.set(offsetof(RegionValues, toCentreX), toRegion.x + toFloat(lanes_.blockX(part) * kSubPixels));
    block.set(offsetof(RegionValues, toCentreY), toRegion.y + toFloat(lanes_.blockY(part) * kSubPixels));
  }
}

Bool WideFunctions::allInside(FunctionRef<I32(const Edge&)> value, I32 signs) const {
  for (const Edge& edge : edges_) signs |= value(edge);
  return signs >= 0;
}

U32 WideFunctions::mayTouch() const {
  return lanes_.bits(
      [&](uint32_t part) { return allInside([&](const Edge& edge) { return edge.atBlocks[part] + edge.rise; }); });
}

U32 WideFunctions::holds() const {
  return lanes_.bits(
      [&](uint32_t part) { return allInside([&](const Edge& edge) { return edge.atBlocks[part] + edge.fall; }); });
}

BlockCoverage WideFunctions::coverBlock(U32 index, const Sixteen<I32>& outside) const {
  const Fields block = region_.at(index * 4);
  BlockCoverage coverage;
  for (uint32_t part = 0; part < lanes_.parts(); ++part) {
    coverage.toCentres[part] = {
        block.real(offsetof(RegionValues, toCentreX)) + toFloat(lanes_.pixelX(part) * kSubPixels),
        block.real(offsetof(RegionValues, toCentreY)) + toFloat(lanes_.pixelY(part) * kSubPixels)};
    for (size_t i = 0; i < source_.positions; ++i) {
      const auto value = [&](const Edge& edge) {
        return block.integer(offsetOfEdge(&edge - edges_.data())) + edge.toSamples[i][part];
      };
      coverage.covered[i][part] = allInside(value, outside[part]);
    }
  }
  return coverage;
}

}  // namespace pumice::rast
