// Takes the ray queries of one vector on to their next candidates, or to their ends.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/spirv/ray_query.hpp"

namespace pumice::rast::rays {

using LaneWords = std::array<uint32_t, ir::kMaxLanes>;
using Queries = spirv::QueryWords<LaneWords>;

/// `lanes` is a mask of queries that have not finished. The caller holds a FloatMode.
void traverse(Queries& queries, uint32_t lanes) noexcept;

}  // namespace pumice::rast::rays
