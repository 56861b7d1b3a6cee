#include "rasterizer/compute/workgroup_plan.hpp"

#include <algorithm>

#include "compiler/backend/kernel.hpp"
#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/shader.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::rast {
namespace {

/// In instructions: some ten microseconds, a memory access, and an image operation.
constexpr uint64_t kGrainCost = 40000;
constexpr uint64_t kAccessCost = 8;
constexpr uint64_t kImageCost = 100;

uint64_t costOfSubgroup(const ir::Function& function) {
  uint64_t cost = 1;
  for (const ir::Inst& inst : function.insts) {
    switch (inst.op) {
      case ir::Op::Loop: return kGrainCost;
      case ir::Op::ImageRead:
      case ir::Op::ImageWrite:
      case ir::Op::Atomic: cost += kImageCost; break;
      case ir::Op::Load:
      case ir::Op::Store: cost += kAccessCost; break;
      default: ++cost;
    }
  }
  return cost;
}

bool seesOtherThreads(const ir::Inst& inst) {
  switch (inst.op) {
    case ir::Op::Atomic: return true;
    case ir::Op::Load: return (ir::Access::decode(inst.imm).flags & ir::kVolatile) != 0;
    case ir::Op::ImageRead: return spirv::ImageOp::decode(inst.imm).isVolatile;
    case ir::Op::ImageWrite: return spirv::ImageOp::decode(inst.imm).action == spirv::ImageAction::Atomic;
    default: return false;
  }
}

/// A workgroup that spins on a lock would never get it from another lane of its own vector.
bool mayWaitForOthers(const ir::Function& function) {
  ir::Value loopEnd = 0;
  for (ir::Value value = 0; value < function.size(); ++value) {
    if (function[value].op == ir::Op::Loop) loopEnd = std::max(loopEnd, function.endOf(value));
    if (value < loopEnd && seesOtherThreads(function[value])) return true;
  }
  return false;
}

uint32_t countInvocations(const std::array<uint32_t, 3>& size) {
  uint64_t invocations = 1;
  for (const uint32_t extent : size) {
    invocations *= extent;
    if (invocations == 0 || invocations > spirv::kMaxWorkgroupInvocations) {
      fail("a workgroup of ", size[0], " x ", size[1], " x ", size[2], " does not have 1 to ",
           spirv::kMaxWorkgroupInvocations, " invocations");
    }
  }
  return static_cast<uint32_t>(invocations);
}

}  // namespace

WorkgroupPlan WorkgroupPlan::of(const spirv::Shader& shader, const Settings& settings) {
  const spirv::Interface& interface = shader.interface;
  if (interface.sharedBytes > spirv::kMaxSharedBytes) {
    fail("a workgroup has ", interface.sharedBytes, " bytes of shared memory; the limit is ", spirv::kMaxSharedBytes);
  }
  const uint32_t lanes = backend::lanesOf(settings.backend);
  WorkgroupPlan plan;
  plan.invocations = countInvocations(interface.workgroupSize);
  plan.subgroups = divideRoundingUp(plan.invocations, lanes);
  plan.usesFibers = interface.usesBarriers && plan.subgroups > 1;
  const bool independent = interface.sharedBytes == 0 && !interface.usesSubgroups && !interface.usesDerivatives &&
                           !interface.usesBarriers && !mayWaitForOthers(shader.function);
  if (independent && !settings.debug(Debug::NoFastPaths)) plan.packed = std::max(lanes / plan.invocations, 1U);
  plan.grain = static_cast<uint32_t>(divideRoundingUp(kGrainCost, costOfSubgroup(shader.function) * plan.subgroups));
  return plan;
}

}  // namespace pumice::rast
