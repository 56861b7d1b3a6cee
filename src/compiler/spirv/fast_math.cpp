#include "compiler/spirv/fast_math.hpp"

namespace pumice::spirv {
namespace {

constexpr uint32_t kEveryLiberty = ~0U;

/// 0, 1 and 2 for floats of 16, 32 and 64 bits.
size_t widthIndex(const Type& type) { return type.bits / 32 % 3; }

}  // namespace

FastMath::FastMath(Context& c, Instruction inst) : flags_(c.isStrict ? 0 : kEveryLiberty) {
  if (c.hasFlag(inst[2], kHasFastMathMode)) {
    flags_ = c.module.decoration(inst[2], spv::DecorationFPFastMathMode).value_or(0);
  } else if (c.fastMathDefaults) {
    flags_ = (*c.fastMathDefaults)[widthIndex(c.type(inst[1]))];
  }
  if (has(spv::FPFastMathModeFastMask)) flags_ = kEveryLiberty;
  if (c.hasFlag(inst[2], kNoContraction)) flags_ &= ~spv::FPFastMathModeAllowContractMask;
}

void setFastMathDefault(Context& c, const Annotation& mode) {
  auto& defaults = c.fastMathDefaults ? *c.fastMathDefaults : c.fastMathDefaults.emplace();
  defaults[widthIndex(c.type(mode.operand(1)))] = static_cast<uint32_t>(c.constantValue(mode.operand(2)));
}

}  // namespace pumice::spirv
