#include "rasterizer/geometry/stage_builder.hpp"

#include "compiler/spirv/shader.hpp"
#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {

using ir::U32;

StageBuilder::StageBuilder(const StageSource& source)
    : shader_(source.shader),
      b_(source.lanes),
      constants_(Fields::constants(b_)),
      work_(Fields::work(b_)),
      expandResource_(b_, source.resources, source.key, constants_.pointer(offsetof(DrawConstants, bindings))) {
  b_.reserve(shader_.function.size() + 256);
}

ir::Value StageBuilder::expand(const ir::Inst& inst, std::span<const ir::Value> args) {
  switch (inst.op) {
    case ir::Op::Input:
      if (inst.imm == spirv::slot::kViewIndex) return work_.get(offsetof(StageWork, view)).in(b_);
      return input(static_cast<uint32_t>(inst.imm), args.empty() ? std::nullopt : std::optional(U32(b_, args[0])))
          .in(b_);
    case ir::Op::Output: outputs_[inst.imm] = U32(b_, args[0]); return args[0];
    default: return expandResource_(inst, args);
  }
}

void StageBuilder::forEachInvocation(bool padded, FunctionRef<void(U32)> body) {
  const U32 count = work_.get(offsetof(StageWork, count));
  // The padding repeats the first invocation, which shows only if that writes memory or reads other lanes.
  const bool runsPadding = padded && !shader_.interface.usesStores && !shader_.interface.observes.readsLanes();
  forRange(b_, 0, count, b_.lanes(), [&](U32 first) {
    const U32 index = first + laneId(b_);
    when(runsPadding ? ir::Bool(true) : index < count, [&] { body(index); });
  });
}

void StageBuilder::runShader() {
  b_.inlineFunction(shader_.function,
                    [&](const ir::Inst& inst, std::span<const ir::Value> args) { return expand(inst, args); });
}

void StageBuilder::storeOutputs(const OutputLayout& layout, U32 index) {
  storeVertex(layout, outputs_, work_.at(offsetof(StageWork, store)), index);
}

}  // namespace pumice::rast
