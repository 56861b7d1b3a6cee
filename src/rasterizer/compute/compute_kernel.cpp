#include "rasterizer/compute/compute_kernel.hpp"

#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/fields.hpp"
#include "rasterizer/kernels/workgroup.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::Pointer;
using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

using Step = std::array<U32, 3>;

class KernelBuilder {
 public:
  KernelBuilder(ir::Builder& b, const spirv::Shader& shader, const WorkgroupPlan& plan,
                const ShaderResources& resources, ComputeKey key, Interleaving interleaving)
      : b_(b),
        shader_(shader),
        plan_(plan),
        tiling_(key.tiling),
        counterBuffer_(key.counters),
        expandResource_(b, resources, key.resources, Fields::constants(b).pointer(offsetof(ComputeConstants, bindings)),
                        Effort::Hot, TraverseExpander(interleaving.turns > 1)),
        sharedMemory_(Fields::work(b).pointer(offsetof(StepRow, sharedMemory))) {}

  void build(Interleaving interleaving) const {
    Step step;
    for (size_t axis = 0; axis < 3; ++axis) step[axis] = Fields::work(b_).get(offsetof(StepRow, first) + 4 * axis);
    if (plan_.usesFibers()) {
      buildVector(step, fiberIndex(b_));
      return;
    }
    // A place is for a vector, or for a pair of them.
    const uint32_t places = plan_.vectorsPerStep(tiling_) / interleaving.twins();
    const U32 steps = Fields::work(b_).get(offsetof(StepRow, limit)) - step[0];
    const auto visit = [&](U32 done, U32 place) {
      buildVector({step[0] + done, step[1], step[2]}, place * interleaving.twins() + interleaving.twin(b_));
    };
    interleaving.turns == 1 ? visitAll(steps, places, visit) : visitInTurns(steps, places, interleaving, visit);
  }

 private:
  using Visit = FunctionRef<void(U32 stepsDone, U32 place)>;

  void visitAll(U32 steps, uint32_t places, Visit visit) const {
    const auto step = [&](U32 done) {
      const auto place = [&](U32 index) {
        visit(done, index);
        return index + 1 != places;
      };
      places == 1 ? visit(done, 0) : repeat(b_, 0, 1, place);
      return done + 1 != steps;
    };
    repeat(b_, 0, 1, step, 0);
  }

  /// The row is one sequence of places, of which a fiber takes every so many.
  void visitInTurns(U32 steps, uint32_t places, Interleaving interleaving, Visit visit) const {
    const ir::Variable<U32> done(b_, interleaving.turn(b_) / places);
    const ir::Variable<U32> place(b_, interleaving.turn(b_) % places);
    const auto round = [&](U32 /*unused*/) {
      visit(done.get(), place.get());
      const U32 next = place.get() + interleaving.turns;
      place.set(next % places);
      done.set(done.get() + next / places);
      return done.get() < steps;
    };
    when(done.get() < steps, [&] { repeat(b_, 0, 0, round, 0); });
  }

  void buildVector(const Step& step, U32 vector) const {
    const InvocationIds ids =
        tiling_ == Tiling::Workgroups ? idsInWorkgroup(b_, shader_.interface, step, vector) : idsInStrip(step, vector);
    when(ids.exists, [&] {
      b_.inlineFunction(shader_.function,
                        [&](const ir::Inst& inst, std::span<const Value> args) { return expand(inst, args, ids); });
    });
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args, const InvocationIds& ids) const {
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

  U32 input(uint32_t index, const InvocationIds& ids) const {
    if (const size_t axis = index - slot::kNumWorkgroups; axis < 3) {
      return Fields::constants(b_).get(offsetof(ComputeConstants, workgroupCount) + 4 * axis);
    }
    return ids.input(index);
  }

  InvocationIds idsInStrip(const Step& strip, U32 vector) const {
    const auto& size = plan_.size();
    const uint32_t along = mainAxis(tiling_);
    const auto [width, rows] = plan_.stripSize(tiling_);
    const uint32_t columns = width / b_.lanes();
    InvocationIds ids;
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
  KernelBuilder(b, shader, plan, resources, key, interleaving).build(interleaving);
  return b.finish();
}

}  // namespace pumice::rast
