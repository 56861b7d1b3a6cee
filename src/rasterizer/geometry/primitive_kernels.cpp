#include "rasterizer/geometry/primitive_kernels.hpp"

#include <algorithm>

namespace pumice::rast {
namespace {

using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

/// Where a slot lies in a patch, if it is there.
std::optional<U32> placeInPatch(const PatchLayout& layout, uint32_t index, std::optional<U32> vertex) {
  if (!(vertex ? layout.vertex : layout.patch).has(index)) return std::nullopt;
  if (!vertex) return layout.patch.offsetOf(index);
  return min(*vertex, U32(layout.vertices - 1)) * layout.vertex.stride() + layout.patch.stride() +
         layout.vertex.offsetOf(index);
}

/// A stage whose invocations each read one of the PrimitiveInputs.
class PrimitiveReader : public StageBuilder {
 public:
  PrimitiveReader(const StageSource& source, const SlotLayout& layout, size_t inputs)
      : StageBuilder(source), layout_(layout), inputs_(work_.at(inputs)) {}

 protected:
  U32 input(uint32_t index, std::optional<U32> vertex) override {
    const auto list = [&](size_t member, U32 offset) {
      return ir::load<U32>(b_, inputs_.follow(member).address + offset);
    };
    const U32 cornersEach = inputs_.get(offsetof(PrimitiveInputs, cornersEach));
    if (vertex) {
      if (!layout_.has(index)) return 0;
      const U32 corner = primitive_ * cornersEach + min(*vertex, cornersEach - 1);
      const U32 record = list(offsetof(PrimitiveInputs, corners), corner * 4) * layout_.stride();
      return list(offsetof(PrimitiveInputs, records), record + layout_.offsetOf(index));
    }
    switch (index) {
      case slot::kInvocationId: return invocation_;
      case slot::kPatchVertices: return cornersEach;
      case slot::kPrimitiveId: return list(offsetof(PrimitiveInputs, ids), primitive_ * 4);
      default: return 0;
    }
  }

  U32 primitive_;
  U32 invocation_;

 private:
  const SlotLayout& layout_;
  Fields inputs_;
};

/// Small patches share a vector, where a barrier has nothing to wait for. A large one takes several fibers.
class ControlBuilder : public PrimitiveReader {
 public:
  ControlBuilder(const StageSource& source, const SlotLayout& inputs, const PatchLayout& patches)
      : PrimitiveReader(source, inputs, offsetof(ControlWork, inputs)),
        patches_(patches),
        usesFibers_(controlFibers(patches, source.lanes) > 1) {}

  ir::Function build() {
    const U32 count = work_.get(offsetof(StageWork, count));
    const uint32_t together = std::max(b_.lanes() / patches_.vertices, 1U);
    const U32 lane = usesFibers_ ? fiberIndex(b_) * b_.lanes() + laneId(b_) : laneId(b_);
    invocation_ = usesFibers_ ? lane : lane % patches_.vertices;
    forRange(b_, 0, count, together, [&](U32 first) {
      primitive_ = usesFibers_ ? first : first + lane / patches_.vertices;
      when((lane < together * patches_.vertices) & (primitive_ < count), [&] { runShader(); });
    });
    return b_.finish();
  }

 private:
  Value expand(const ir::Inst& inst, std::span<const Value> args) override {
    if (inst.op == ir::Op::Barrier)
      return usesFibers_ ? ir::kNoValue : b_.emit(ir::Op::Fence, ir::Type::Void, {}, inst.imm);
    if (inst.op != ir::Op::Output && inst.op != ir::Op::ReadOutput) return StageBuilder::expand(inst, args);

    const size_t vertexArg = inst.op == ir::Op::Output ? 1 : 0;
    const std::optional<U32> place =
        placeInPatch(patches_, static_cast<uint32_t>(inst.imm),
                     args.size() > vertexArg ? std::optional(U32(b_, args[vertexArg])) : std::nullopt);
    if (!place) return U32(0).in(b_);
    const ir::Address address{work_.pointer(offsetof(StageWork, store) + offsetof(VertexStore, records)),
                              primitive_ * patches_.stride() + *place};
    if (inst.op == ir::Op::ReadOutput) return ir::load<U32>(b_, address).in(b_);
    ir::store(b_, address, U32(b_, args[0]));
    return args[0];
  }

  const PatchLayout& patches_;
  bool usesFibers_;
};

class EvaluationBuilder : public StageBuilder {
 public:
  EvaluationBuilder(const StageSource& source, const PatchLayout& patches) : StageBuilder(source), patches_(patches) {}

  ir::Function build(const OutputLayout& outputs) {
    forEachInvocation(true, [&](U32 index) {
      index_ = index;
      runShader();
      storeOutputs(outputs, index);
    });
    return b_.finish();
  }

 private:
  U32 input(uint32_t index, std::optional<U32> vertex) override {
    const Fields point = element(offsetof(EvaluationWork, points), index_, sizeof(DomainPoint));
    const U32 patch = point.get(offsetof(DomainPoint, patch));
    if (const size_t axis = index - slot::kTessCoord; axis < 3) return point.get(4 * axis);
    if (index == slot::kPatchVertices) return patches_.vertices;
    if (index == slot::kPrimitiveId) return element(offsetof(EvaluationWork, ids), patch).get(0);
    const std::optional<U32> place = placeInPatch(patches_, index, vertex);
    return place ? element(offsetof(EvaluationWork, patches), patch, patches_.stride()).at(*place).get(0) : U32(0);
  }

  const PatchLayout& patches_;
  U32 index_;
};

class GeometryBuilder : public PrimitiveReader {
 public:
  GeometryBuilder(const StageSource& source, const SlotLayout& inputs, const OutputLayout& outputs)
      : PrimitiveReader(source, inputs, offsetof(GeometryShaderWork, inputs)),
        layout_(outputs),
        count_(b_),
        openStrips_(b_) {}

  ir::Function build() {
    const spirv::Interface& interface = shader_.interface;
    forEachInvocation(false, [&](U32 index) {
      primitive_ = index / interface.invocations;
      invocation_ = index % interface.invocations;
      list_ = index * ((interface.outputVertices + 1) * 4);
      count_.set(0);
      openStrips_.set(0);
      runShader();
      emitted().set(0, count_.get());
    });
    return b_.finish();
  }

 private:
  Fields emitted() const { return work_.follow(offsetof(GeometryShaderWork, emitted)).at(list_); }

  Value expand(const ir::Inst& inst, std::span<const Value> args) override {
    const auto stream = static_cast<uint32_t>(inst.imm % spirv::kMaxStreams);
    switch (inst.op) {
      case ir::Op::EmitVertex:
        when(count_.get() < shader_.interface.outputVertices, [&] { emitVertex(stream); });
        outputs_ = {};
        break;
      case ir::Op::EndPrimitive: openStrips_.set(openStrips_.get() & ~(1U << stream)); break;
      default: return StageBuilder::expand(inst, args);
    }
    return b_.undef(ir::Type::I32);
  }

  void emitVertex(uint32_t stream) {
    // The lanes share one cursor, so it lives in memory and not in a variable.
    const ir::Address cursor{workPointer(b_), offsetof(GeometryShaderWork, stored)};
    const U32 stored = ir::load<U32>(b_, cursor);
    const U32 active = ballot(b_, isActive(b_));
    const U32 place = stored + popCount(active & ((U32(1) << laneId(b_)) - 1));
    ir::store(b_, cursor, stored + popCount(active));
    storeOutputs(layout_, place);

    const U32 start = select((openStrips_.get() & 1U << stream) == 0, U32(kEmittedStartsStrip), U32(0));
    count_.set(count_.get() + 1);
    emitted().at(count_.get() * 4).set(0, place | start | stream << kEmittedStreamShift);
    openStrips_.set(openStrips_.get() | 1U << stream);
  }

  const OutputLayout& layout_;
  ir::Variable<U32> count_;
  ir::Variable<U32> openStrips_;  ///< A bit for each stream.
  U32 list_;
};

}  // namespace

uint32_t controlFibers(const PatchLayout& patches, uint32_t lanes) { return divideRoundingUp(patches.vertices, lanes); }

ir::Function buildControlKernel(const StageSource& source, const SlotLayout& inputs, const PatchLayout& patches) {
  return ControlBuilder(source, inputs, patches).build();
}

ir::Function buildEvaluationKernel(const StageSource& source, const PatchLayout& patches, const OutputLayout& outputs) {
  return EvaluationBuilder(source, patches).build(outputs);
}

ir::Function buildGeometryKernel(const StageSource& source, const SlotLayout& inputs, const OutputLayout& outputs) {
  return GeometryBuilder(source, inputs, outputs).build();
}

}  // namespace pumice::rast
