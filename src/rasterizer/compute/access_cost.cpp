#include "rasterizer/compute/access_cost.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compiler/ir/memory_access.hpp"
#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/shader.hpp"

namespace pumice::rast {
namespace {

using ir::Op;
using ir::Value;

constexpr double kBroadcastCost = 1;
constexpr double kVectorCost = 3;
constexpr double kGatherCost = 16;
constexpr double kAccessesPerImageOp = 8;
constexpr double kAccessesPerTraversal = 64;
constexpr double kAssumedTrips = 16;
constexpr size_t kDeepestCountedLoop = 4;

/// Addresses this far apart in neighbouring lanes are still read as whole vectors.
constexpr float kLargestVectorStride = 32;
constexpr float kUnknown = INFINITY;

/// Finds how far each value moves from one lane to the next.
class Strides {
 public:
  Strides(const spirv::Shader& shader, uint32_t axis)
      : function_(shader.function),
        axis_(axis),
        extent_(shader.interface.workgroupSize[axis]),
        strides_(function_.size()) {
    // The second sweep sees what comes round a loop.
    for (int sweep = 0; sweep < 2; ++sweep) {
      for (Value value = 0; value < function_.size(); ++value) {
        const Value target = has(function_[value].op, ir::kWrites) ? function_.arg(value, 0) : value;
        strides_[target] = std::max(strides_[target], compute(value));
      }
    }
  }

  float operator[](Value value) const { return strides_[value]; }
  float of(Value user, uint32_t operand) const { return strides_[function_.arg(user, operand)]; }

 private:
  float compute(Value value) const {
    const ir::Inst& inst = function_[value];
    float sum = 0;
    for (uint32_t operand = has(inst.op, ir::kWrites) ? 1 : 0; operand < inst.argCount; ++operand)
      sum += of(value, operand);
    if (inst.op == Op::Input) return ofInput(inst.imm);
    if (inst.op == Op::Atomic) return kUnknown;
    if (inst.op == Op::Select && function_[function_.arg(value, 0)].op == Op::FarAddresses) return of(value, 2);
    if (sum == 0) return 0;
    switch (inst.op) {
      case Op::Add:
      case Op::Sub:
      case Op::Get:
      case Op::Set:
      case Op::Pack64: return sum;
      case Op::Mul:
      case Op::Shl: {
        const ir::Inst& factor = function_[function_.arg(value, 1)];
        if (factor.op != Op::Const) return kUnknown;
        return sum * static_cast<float>(inst.op == Op::Mul ? std::max<uint64_t>(factor.imm, 1)
                                                           : uint64_t{1} << factor.imm % 64);
      }
      default: return kUnknown;
    }
  }

  float ofInput(uint64_t slot) const {
    namespace slots = spirv::slot;
    if (slot == slots::kGlobalInvocationId + axis_) return 1;
    if (slot == slots::kWorkgroupId + axis_) return extent_ == 1 ? 1 : kUnknown;
    return extent_ != 1 && (slot == slots::kLocalInvocationId + axis_ || slot == slots::kLocalInvocationIndex)
               ? kUnknown
               : 0;
  }

  const ir::Function& function_;
  uint32_t axis_;
  uint32_t extent_;
  std::vector<float> strides_;
};

double costOfStride(float stride) {
  return stride == 0 ? kBroadcastCost : stride <= kLargestVectorStride ? kVectorCost : kGatherCost;
}

}  // namespace

AccessCost estimateAccessCost(const spirv::Shader& shader, uint32_t axis) {
  const ir::Function& function = shader.function;
  const Strides strides(shader, axis);
  AccessCost cost;
  std::vector<Value> loopEnds;
  double weight = 1;
  Value divergentUntil = 0;
  for (Value value = 0; value < function.size(); ++value) {
    const Op op = function[value].op;
    const auto addAccesses = [&](double count, double each) {
      cost.memory += weight * count * each;
      cost.scatteredMemory += weight * count * (each == kBroadcastCost ? each : kGatherCost);
    };
    if (ir::accessesMemory(op)) {
      const auto access = ir::MemoryAccess::of(function, value);
      addAccesses(1, costOfStride(strides[access.pointer] + strides[access.offset]));
    } else if (op == Op::ImageRead || op == Op::ImageWrite) {
      addAccesses(kAccessesPerImageOp, strides.of(value, spirv::kCoordinate + 1) == 0 ? kVectorCost : kGatherCost);
    } else if (op == Op::Traverse) {
      addAccesses(kAccessesPerTraversal, kGatherCost);
      cost.hasLoops = cost.hasDivergentLoops = true;
    } else if (op == Op::Loop || (!loopEnds.empty() && value == loopEnds.back())) {
      op == Op::Loop ? loopEnds.push_back(function.endOf(value)) : loopEnds.pop_back();
      weight = std::pow(kAssumedTrips, std::min(loopEnds.size(), kDeepestCountedLoop));
      cost.hasLoops = true;
    } else if (op == Op::If && !loopEnds.empty() && strides.of(value, 0) != 0) {
      divergentUntil = std::max(divergentUntil, function.endOf(value));
    } else if (op == Op::Break) {
      cost.hasDivergentLoops |= value < divergentUntil;
    } else if (has(op, ir::kAlu)) {
      cost.arithmetic += weight;
    }
  }
  return cost;
}

}  // namespace pumice::rast
