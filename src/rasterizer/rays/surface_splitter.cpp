#include <algorithm>

#include "rasterizer/rays/splitter.hpp"

namespace pumice::rast::rays {
namespace {

constexpr uint32_t kMaxBins = 32;

/// Cuts each axis of a range's centres into equal bins.
class Bins {
 public:
  explicit Bins(const Range& range)
      : count_(std::min(kMaxBins, 4 + range.size() / 8)),
        origin_(range.centres.low),
        scale_(static_cast<float>(count_) / greater(range.centres.extent(), splat(0x1p-100F))) {}

  uint32_t count() const { return count_; }
  Int4 of(const Primitive& primitive) const {
    const Point position = greater((primitive.centre() - origin_) * scale_, Point{});
    return __builtin_convertvector(lesser(position, splat(static_cast<float>(count_ - 1))), Int4);
  }

 private:
  uint32_t count_;
  Point origin_;
  Point scale_;
};

struct Contents {
  Box bounds;
  uint32_t count = 0;

  void add(const Contents& other) {
    bounds.add(other.bounds);
    count += other.count;
  }
  /// A leaf costs the same however full it is.
  float cost(uint32_t leafSize) const {
    return bounds.halfArea() * static_cast<float>((count + leafSize - 1) & -leafSize);
  }
};

/// The plane before a bin.
struct Plane {
  float cost = INFINITY;
  uint32_t axis = 0;
  int32_t bin = 0;
  std::array<float, 2> areas{};
};

Plane cheapestPlane(std::span<const Primitive> primitives, const Bins& bins, uint32_t leafSize) {
  // Most ranges are small and use few bins, so only those are initialised.
  union Storage {
    Storage() {}  // NOLINT(modernize-use-equals-default): that would delete it.
    std::array<std::array<Contents, 3>, kMaxBins> bins;
  } binned, above;
  std::fill_n(binned.bins.begin(), bins.count(), std::array<Contents, 3>());
  for (const Primitive& primitive : primitives) {
    const Int4 bin = bins.of(primitive);
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; ++axis) binned.bins[bin[axis]][axis].add({primitive.bounds(), 1});
  }
  Plane best;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    Contents sum;
    for (uint32_t bin = bins.count() - 1; bin > 0; --bin) {
      sum.add(binned.bins[bin][axis]);
      above.bins[bin][axis] = sum;
    }
    sum = {};
    for (uint32_t bin = 1; bin < bins.count(); ++bin) {
      sum.add(binned.bins[bin - 1][axis]);
      const Contents& rest = above.bins[bin][axis];
      const float cost = sum.cost(leafSize) + rest.cost(leafSize);
      if (cost < best.cost && sum.count != 0 && rest.count != 0)
        best = {cost, axis, static_cast<int32_t>(bin), {sum.bounds.halfArea(), rest.bounds.halfArea()}};
    }
  }
  return best;
}

}  // namespace

Split SurfaceSplitter::split(const Range& range) {
  const Bins bins(range);
  const std::span primitives = primitives_.subspan(range.first, range.size());
  const Plane plane = cheapestPlane(primitives, bins, leafSize_);
  if (plane.bin == 0) return halve(range);

  // Lomuto's partition, which needs no branch.
  std::array<Box, 2> centres;
  uint32_t below = 0;
  for (Primitive& slot : primitives) {
    const Primitive primitive = slot;
    const uint32_t side = bins.of(primitive)[plane.axis] >= plane.bin ? 1 : 0;
    centres[side].add(primitive.centre());
    slot = primitives[below];
    primitives[below] = primitive;
    below += 1 - side;
  }
  const uint32_t middle = range.first + below;
  return {
      {Range{range.first, middle, plane.areas[0], centres[0]}, Range{middle, range.limit, plane.areas[1], centres[1]}},
      plane.axis};
}

}  // namespace pumice::rast::rays
