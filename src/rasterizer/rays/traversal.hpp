// Takes the ray queries of one vector on to their next candidates, or to their ends.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "compiler/spirv/ray_query.hpp"

namespace pumice::rast::rays {

using LaneWords = std::array<uint32_t, ir::kMaxLanes>;
using Queries = spirv::QueryWords<LaneWords>;

struct QueryVector {
  Queries* queries;
  uint32_t lanes;  ///< A mask of those that have not finished.
  uint32_t place;  ///< Below kMaxVectors, and unlike those of the other vectors in the call.
};

/// The more rays a call has, up to so many, the less each costs.
inline constexpr uint32_t kRaysAtOnce = 64;
/// That many rays, on the narrowest back end.
inline constexpr uint32_t kMaxVectors = 8;

/// With `reusesStacks`, a query is resumed faster if no other has had its lane and place since. The caller holds a
/// FloatMode.
void traverse(std::span<const QueryVector> vectors, bool reusesStacks) noexcept;

}  // namespace pumice::rast::rays
