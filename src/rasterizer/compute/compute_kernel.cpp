#include "rasterizer/compute/compute_kernel.hpp"

#include "compiler/spirv/shader.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::Pointer;
using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

class KernelBuilder {
 public:
  KernelBuilder(ir::Builder& b, const spirv::Shader& shader, const WorkgroupPlan& plan,
                const ShaderResources& resources, ResourceKey key)
      : b_(b),
        shader_(shader),
        plan_(plan),
        expandResource_(b, resources, key, constant<Pointer>(offsetof(ComputeConstants, bindings))),
        sharedMemory_(work<Pointer>(offsetof(WorkgroupRow, sharedMemory))),
        limitX_(work<U32>(offsetof(WorkgroupRow, limitX))) {
    for (size_t axis = 0; axis < 3; ++axis) workgroup_[axis] = work<U32>(offsetof(WorkgroupRow, first) + 4 * axis);
  }

  void build() {
    if (plan_.usesFibers) {
      buildSubgroup(fiberIndex(b_));
      return;
    }
    forRange(b_, workgroup_[0], limitX_, plan_.packed, [&](U32 x) {
      workgroup_[0] = x;
      if (plan_.subgroups == 1) {
        buildSubgroup(0);
      } else {
        buildSubgroupLoop();
      }
    });
  }

 private:
  template <typename T>
  T constant(size_t offset) const {
    return ir::load<T>(b_, {constantsPointer(b_), offset, ir::kInvariant});
  }
  template <typename T>
  T work(size_t offset) const {
    return ir::load<T>(b_, {workPointer(b_), offset, ir::kReadOnly});
  }

  /// Never unrolled: that would multiply the time to compile and gain nothing.
  void buildSubgroupLoop() {
    const ir::Variable<U32> counter(b_, 0);
    block(b_, [&](ir::Exit exit) {
      b_.beginLoop(ir::kRolled);
      const U32 subgroup = counter.get();
      buildSubgroup(subgroup);
      exit.takeIf(subgroup == plan_.subgroups - 1);
      counter.set(subgroup + 1);
      b_.end();
    });
  }

  void buildSubgroup(U32 subgroup) {
    subgroup_ = subgroup;
    lane_ = laneId(b_);
    const uint32_t usedLanes = plan_.invocations * plan_.packed;
    Bool active = usedLanes % b_.lanes() == 0 ? Bool(true) : localIndex() < usedLanes;
    if (plan_.packed > 1) {
      workgroup_[0] += lane_ / plan_.invocations;
      lane_ = lane_ % plan_.invocations;
      active &= workgroup_[0] < limitX_;
    }
    when(active, [&] {
      b_.inlineFunction(shader_.function,
                        [&](const ir::Inst& inst, std::span<const Value> args) { return expand(inst, args); });
    });
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args) const {
    switch (inst.op) {
      case ir::Op::Input: return input(static_cast<uint32_t>(inst.imm)).in(b_);
      case ir::Op::SharedMemory: return sharedMemory_.in(b_);
      case ir::Op::Barrier: return plan_.usesFibers ? ir::kNoValue : b_.emit(ir::Op::Fence, ir::Type::Void);
      default: return expandResource_(inst, args);
    }
  }

  U32 input(uint32_t index) const {
    if (const uint32_t axis = index - slot::kLocalInvocationId; axis < 3) return localId(axis);
    if (const uint32_t axis = index - slot::kWorkgroupId; axis < 3) return workgroup_[axis];
    if (const size_t axis = index - slot::kNumWorkgroups; axis < 3) {
      return constant<U32>(offsetof(ComputeConstants, workgroupCount) + 4 * axis);
    }
    if (index == slot::kLocalInvocationIndex) return localIndex();
    return index == slot::kSubgroupId ? subgroup_ : U32(0);
  }

  U32 localIndex() const { return subgroup_ * b_.lanes() + lane_; }

  /// `localIndex / stride % extent`, written where possible as a uniform plus a function of the lane alone, so that
  /// addresses which follow from it need no gathers.
  U32 localId(uint32_t axis) const {
    const auto& size = shader_.interface.workgroupSize;
    const uint32_t extent = size[axis];
    const uint32_t stride = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    const bool outermost = stride * extent == plan_.invocations;
    const auto wrap = [&](U32 value) { return outermost ? value : value % extent; };
    const uint32_t lanes = b_.lanes();
    if (extent == 1) return 0;
    if (stride % lanes == 0) return wrap(subgroup_ / (stride / lanes));
    if (lanes % stride == 0) {
      const uint32_t perVector = lanes / stride;
      if (outermost || extent % perVector == 0) return wrap(subgroup_ * perVector) + lane_ / stride;
      if (perVector % extent == 0) return lane_ / stride % extent;
    }
    return wrap(localIndex() / stride);
  }

  ir::Builder& b_;
  const spirv::Shader& shader_;
  const WorkgroupPlan& plan_;
  ResourceExpander expandResource_;
  Pointer sharedMemory_;
  U32 limitX_;
  std::array<U32, 3> workgroup_;
  U32 subgroup_;
  U32 lane_;  ///< Within its own workgroup, where several share the vector.
};

}  // namespace

ir::Function buildComputeKernel(const spirv::Shader& shader, const WorkgroupPlan& plan,
                                const ShaderResources& resources, ResourceKey key, uint32_t lanes) {
  ir::Builder b(lanes);
  b.reserve(shader.function.size() + 64);
  KernelBuilder(b, shader, plan, resources, key).build();
  return b.finish();
}

}  // namespace pumice::rast
