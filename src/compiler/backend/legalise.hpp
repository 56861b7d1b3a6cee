// Legalisation: the step before linearising, which leaves only operations that a vector unit can do.
#pragma once

#include "compiler/backend/lane_analysis.hpp"
#include "compiler/backend/target.hpp"

namespace pumice::backend {

/// Rewrites what vector hardware lacks in terms of what it has: 64-bit integers and pointers that differ by lane,
/// division, bit counts and atomics. Returns whether there was any; the result is no longer in SSA form.
bool legalise(ir::Function& function, const LaneAnalysis& shapes, const TargetInfo& target);

}  // namespace pumice::backend
