#include "rasterizer/compute/compute_kernel.hpp"

#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/fields.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::Pointer;
using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

/// Each is written where possible as a uniform plus a function of the lane alone, so that addresses which follow
/// from it need no gathers.
struct Ids {
  std::array<U32, 3> global;
  std::array<U32, 3> workgroup;
  std::array<U32, 3> local;
  U32 localIndex;
  U32 subgroup;
  Bool exists = true;
};

using Step = std::array<U32, 3>;

class KernelBuilder {
 public:
  KernelBuilder(ir::Builder& b, const spirv::Shader& shader, const WorkgroupPlan& plan,
                const ShaderResources& resources, ComputeKey key)
      : b_(b),
        shader_(shader),
        plan_(plan),
        tiling_(key.tiling),
        counterBuffer_(key.counters),
        expandResource_(b, resources, key.resources,
                        Fields::constants(b).pointer(offsetof(ComputeConstants, bindings))),
        sharedMemory_(Fields::work(b).pointer(offsetof(StepRow, sharedMemory))) {}

  void build(Interleaving interleaving) const {
    Step step;
    for (size_t axis = 0; axis < 3; ++axis) step[axis] = Fields::work(b_).get(offsetof(StepRow, first) + 4 * axis);
    if (plan_.usesFibers()) {
      buildVector(step, fiberIndex(b_));
      return;
    }
    // The row is one sequence of places, each for a vector or a pair, of which a fiber takes every so many.
    const uint32_t places = plan_.vectorsPerStep(tiling_) / interleaving.twins();
    const U32 steps = Fields::work(b_).get(offsetof(StepRow, limit)) - step[0];
    const ir::Variable<U32> done(b_, interleaving.turn(b_) / places);
    const ir::Variable<U32> place(b_, interleaving.turn(b_) % places);
    const auto round = [&](U32) {
      buildVector({step[0] + done.get(), step[1], step[2]}, place.get() * interleaving.twins() + interleaving.twin(b_));
      const U32 next = place.get() + interleaving.turns;
      place.set(next % places);
      done.set(done.get() + next / places);
      return done.get() < steps;
    };
    when(interleaving.turns <= places ? Bool(true) : done.get() < steps, [&] { repeat(b_, 0, 0, round, 0); });
  }

 private:
  void buildVector(const Step& step, U32 vector) const {
    const Ids ids = tiling_ == Tiling::Workgroups ? idsInWorkgroup(step, vector) : idsInStrip(step, vector);
    when(ids.exists, [&] {
      b_.inlineFunction(shader_.function,
                        [&](const ir::Inst& inst, std::span<const Value> args) { return expand(inst, args, ids); });
    });
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args, const Ids& ids) const {
    switch (inst.op) {
      case ir::Op::Input: return input(static_cast<uint32_t>(inst.imm), ids).in(b_);
      case ir::Op::SharedMemory: return sharedMemory_.in(b_);
      // A workgroup that fits one vector is always in step.
      case ir::Op::Barrier:
        return plan_.usesFibers() ? ir::kNoValue : b_.emit(ir::Op::Fence, ir::Type::Void, {}, inst.imm);
      case ir::Op::Buffer: return inst.imm == counterBuffer_ ? ownCounters() : expandResource_(inst, args);
      case ir::Op::Atomic: return counterBuffer_ != kNoCounters ? ownAtomic(inst, args) : ir::kNoValue;
      default: return expandResource_(inst, args);
    }
  }

  Value ownCounters() const {
    const Fields constants = Fields::constants(b_);
    return b_.emit(ir::Op::Tuple, ir::Type::Tuple,
                   {constants.pointer(offsetof(ComputeConstants, counters)).in(b_),
                    constants.get(offsetof(ComputeConstants, counterBytes)).in(b_)});
  }

  Value ownAtomic(const ir::Inst& inst, std::span<const Value> args) const {
    ir::Access access = ir::Access::decode(inst.imm);
    access.flags |= ir::kOwned;
    return b_.emit(inst.op, inst.type, args, access.encode());
  }

  U32 input(uint32_t index, const Ids& ids) const {
    if (const uint32_t axis = index - slot::kGlobalInvocationId; axis < 3) return ids.global[axis];
    if (const uint32_t axis = index - slot::kLocalInvocationId; axis < 3) return ids.local[axis];
    if (const uint32_t axis = index - slot::kWorkgroupId; axis < 3) return ids.workgroup[axis];
    if (const size_t axis = index - slot::kNumWorkgroups; axis < 3) {
      return Fields::constants(b_).get(offsetof(ComputeConstants, workgroupCount) + 4 * axis);
    }
    return index == slot::kLocalInvocationIndex ? ids.localIndex : ids.subgroup;
  }

  Ids idsInWorkgroup(const Step& workgroup, U32 subgroup) const {
    const auto& size = plan_.size();
    const U32 place = subgroup * b_.lanes() + laneId(b_);
    Ids ids{.workgroup = workgroup, .localIndex = place, .subgroup = subgroup};
    ids.local = {digit(ids, 1, size[0]), digit(ids, size[0], size[1]), digit(ids, size[0] * size[1], size[2])};
    if (shader_.interface.quadsAreSquares && shader_.interface.observes.readsLanes()) {
      // The two lowest bits of a lane give its place in a square, and the squares lie row by row.
      ids.local[0] = digit(ids, 4, size[0] / 2) * 2 + (laneId(b_) & 1);
      ids.local[1] = digit(ids, 2 * size[0], size[1] / 2) * 2 + (laneId(b_) >> 1 & 1);
      ids.localIndex = (ids.local[2] * size[1] + ids.local[1]) * size[0] + ids.local[0];
    }
    for (uint32_t axis = 0; axis < 3; ++axis) ids.global[axis] = workgroup[axis] * size[axis] + ids.local[axis];
    if (plan_.invocations() % b_.lanes() != 0) ids.exists = place < plan_.invocations();
    return ids;
  }

  /// `localIndex / stride % extent`
  U32 digit(const Ids& ids, uint32_t stride, uint32_t extent) const {
    const bool outermost = stride * extent == plan_.invocations();
    const auto wrap = [&](U32 value) { return outermost ? value : value % extent; };
    const uint32_t lanes = b_.lanes();
    if (extent == 1) return 0;
    if (stride % lanes == 0) return wrap(ids.subgroup / (stride / lanes));
    if (lanes % stride == 0) {
      const uint32_t perVector = lanes / stride;
      if (outermost || extent % perVector == 0) return wrap(ids.subgroup * perVector) + laneId(b_) / stride;
      if (perVector % extent == 0) return laneId(b_) / stride % extent;
    }
    return wrap(ids.localIndex / stride);
  }

  Ids idsInStrip(const Step& strip, U32 vector) const {
    const auto& size = plan_.size();
    const uint32_t along = mainAxis(tiling_);
    const auto [width, rows] = plan_.stripSize(tiling_);
    const uint32_t columns = width / b_.lanes();
    Ids ids;
    ids.global[along] = strip[0] * width + vector % columns * b_.lanes() + laneId(b_);
    ids.global[1 - along] = strip[1] * rows + vector / columns;
    ids.global[2] = strip[2];
    for (uint32_t axis = 0; axis < 3; ++axis) {
      ids.workgroup[axis] = ids.global[axis] / size[axis];
      ids.local[axis] = ids.global[axis] % size[axis];
    }
    ids.localIndex = (ids.local[2] * size[1] + ids.local[1]) * size[0] + ids.local[0];
    if (size[along] % width != 0) {
      ids.exists = ids.global[along] - Fields::constants(b_).get(offsetof(ComputeConstants, firstInvocation)) <
                   Fields::constants(b_).get(offsetof(ComputeConstants, invocationCount));
    }
    return ids;
  }

  ir::Builder& b_;
  const spirv::Shader& shader_;
  const WorkgroupPlan& plan_;
  Tiling tiling_;
  uint32_t counterBuffer_;
  ResourceExpander expandResource_;
  Pointer sharedMemory_;
};

}  // namespace

ir::Function buildComputeKernel(const spirv::Shader& shader, const WorkgroupPlan& plan,
                                const ShaderResources& resources, ComputeKey key, Interleaving interleaving) {
  ir::Builder b(plan.lanes());
  b.reserve(shader.function.size() + 64);
  KernelBuilder(b, shader, plan, resources, key).build(interleaving);
  return b.finish();
}

}  // namespace pumice::rast
