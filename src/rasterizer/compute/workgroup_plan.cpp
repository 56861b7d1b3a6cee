#include "rasterizer/compute/workgroup_plan.hpp"

#include <algorithm>

#include "compiler/backend/target.hpp"
#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/shader.hpp"
#include "rasterizer/compute/access_cost.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

/// In nanoseconds: what an instruction takes, and what a step with a loop is taken to until it has been timed.
constexpr double kInstructionTime = 0.25;
constexpr double kLongTime = 200'000;
/// What an access costs when a vector spans several rows, and what a loop saves when its lanes lie close together and
/// so tend to leave it together.
constexpr double kSeveralRowsFactor = 1.5;
constexpr double kCompactFactor = 0.7;

/// In a strip these ids differ between lanes, which is worth it only where workgroups would leave most lanes empty.
bool readsWorkgroupIds(const spirv::Interface& interface) {
  bool reads = interface.inputs[spirv::slot::kLocalInvocationIndex];
  for (uint32_t axis = 0; axis < 3; ++axis) {
    reads |=
        interface.inputs[spirv::slot::kLocalInvocationId + axis] || interface.inputs[spirv::slot::kWorkgroupId + axis];
  }
  return reads;
}

/// `cost` is for the first axis on which the workgroup is `extent`, not 1, long.
double costOfSubgroup(const AccessCost& cost, uint32_t extent, uint32_t lanes) {
  if (extent % lanes == 0) return cost.arithmetic + cost.memory;
  if (lanes % extent != 0) return cost.arithmetic + cost.scatteredMemory;
  return (cost.arithmetic + cost.memory * kSeveralRowsFactor) * (cost.hasDivergentLoops ? kCompactFactor : 1);
}

double wasteFactor(uint64_t invocations, uint32_t lanes) {
  return static_cast<double>(alignUp(invocations, lanes)) / static_cast<double>(invocations);
}

}  // namespace

WorkgroupPlan::WorkgroupPlan(const spirv::Shader& shader, const Settings& settings)
    : size_(shader.interface.workgroupSize),
      invocations_(size_[0] * size_[1] * size_[2]),
      lanes_(backend::targetOf(settings.backend).lanes),
      usesFibers_(shader.interface.usesBarriers && invocations_ > lanes_) {
  const spirv::Neighbours& observes = shader.interface.observes;
  const bool fastPaths = !settings.debug(Debug::NoFastPaths);
  mayInterleave_ = fastPaths && observes.mayRunInLockstep() && backend::targetOf(settings.backend).lockstepMayPay;
  // Fibers that take turns may be in different workgroups, and a thread has the shared memory of only one.
  mayTakeTurns_ = mayInterleave_ && !observes.workgroup && !usesFibers_;
  mayUseStrips_ =
      fastPaths && observes.mayMixWorkgroups() && (2 * invocations_ <= lanes_ || !readsWorkgroupIds(shader.interface));
  const AccessCost alongX = estimateAccessCost(shader, 0);
  const AccessCost alongY = mayUseStrips_ ? estimateAccessCost(shader, 1) : alongX;
  hasLoops_ = alongX.hasLoops;
  costOfVector_ = {alongX.arithmetic + alongX.memory, alongY.arithmetic + alongY.memory,
                   size_[0] != 1 ? costOfSubgroup(alongX, size_[0], lanes_) : costOfSubgroup(alongY, size_[1], lanes_)};
}

Tiling WorkgroupPlan::tilingFor(const Dispatch& dispatch) const {
  if (!mayUseStrips_) return Tiling::Workgroups;
  const std::array<uint32_t, 3>& count = dispatch.count;
  // A strip finds its other ids from the global one, which is exact only if that does not wrap, even past the end.
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t limit = (uint64_t{dispatch.base[axis]} + count[axis]) * size_[axis];
    if (limit + 2 * uint64_t{lanes_} > UINT32_MAX) return Tiling::Workgroups;
  }
  const std::array<uint64_t, 3> run = {uint64_t{count[0]} * size_[0], uint64_t{count[1]} * size_[1], invocations_};
  std::array<double, 3> cost{};
  for (size_t tiling = 0; tiling < cost.size(); ++tiling)
    cost[tiling] = (1 + costOfVector_[tiling]) * wasteFactor(run[tiling], lanes_);
  return static_cast<Tiling>(std::min_element(cost.begin(), cost.end()) - cost.begin());
}

/// A strip keeps the rows of a workgroup, which tend to read the same data, and has an even number of vectors.
std::array<uint32_t, 2> WorkgroupPlan::stripSize(Tiling tiling) const {
  const uint32_t rows = size_[1 - mainAxis(tiling)];
  return {lanes_ * (1 + rows % 2), rows};
}

uint32_t WorkgroupPlan::vectorsPerStep(Tiling tiling) const {
  const auto [width, rows] = stripSize(tiling);
  return divideRoundingUp(tiling == Tiling::Workgroups ? invocations_ : width * rows, lanes_);
}

std::vector<Interleaving> WorkgroupPlan::interleavings(const spirv::Shader& shader, Tiling tiling) const {
  return Interleaving::candidates(shader.function, mayInterleave_ && vectorsPerStep(tiling) % 2 == 0, mayTakeTurns_);
}

double WorkgroupPlan::guessStepTime(Tiling tiling) const {
  return hasLoops_ ? kLongTime
                   : (1 + costOfVector_[static_cast<size_t>(tiling)]) * vectorsPerStep(tiling) * kInstructionTime;
}

}  // namespace pumice::rast
