// Constants, with specialization applied. OpSpecConstantOp is translated like any instruction, and the builder folds
// it.
#include <algorithm>
#include <optional>

#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/translate.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

std::optional<uint64_t> specialized(const Context& c, Instruction inst) {
  const auto id = c.module.decoration(inst[2], spv::DecorationSpecId);
  if (!id) return std::nullopt;
  for (const Specialization& entry : c.options.specialization) {
    if (entry.id == *id) return entry.bits;
  }
  return std::nullopt;
}

Item scalarConstant(Context& c, const Type& type, uint64_t bits) {
  if (!type.isScalar()) fail("its type is not a scalar");
  const Operand stored = type.bits == 64 ? Operand(U64(bits)) : Operand(U32(bits & lowBits(type.bits)));
  return generate(c, type, [&](uint32_t) { return fromBits(type, stored); });
}

Item foldOperation(Context& c, Instruction inst) {
  const auto operands = inst.from(4);
  const std::span words = c.scratch.array<uint32_t>(3 + operands.size());
  words[0] = static_cast<uint32_t>(words.size()) << spv::WordCountShift | (inst[3] & spv::OpCodeMask);
  words[1] = inst[1];
  words[2] = inst[2];
  std::copy(operands.begin(), operands.end(), words.begin() + 3);
  const Instruction operation(words.data());
  if (!isFoldable(operation)) fail(operation.grammar().name, " cannot make a constant");
  return translate(c, operation);
}

Item makeConstant(Context& c, Instruction inst) {
  const Type& type = c.type(inst[1]);
  switch (inst.op()) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: return scalarConstant(c, type, specialized(c, inst).value_or(1));
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse: return scalarConstant(c, type, specialized(c, inst).value_or(0));
    case spv::OpConstant:
    case spv::OpSpecConstant: {
      const uint64_t high = type.bits == 64 ? inst[4] : 0;
      return scalarConstant(c, type, specialized(c, inst).value_or(high << 32 | inst[3]));
    }
    case spv::OpConstantComposite:
    case spv::OpConstantCompositeReplicateEXT:
    case spv::OpSpecConstantCompositeReplicateEXT:
    case spv::OpSpecConstantComposite: return translateComposite(c, inst);
    case spv::OpConstantNull:
    case spv::OpUndef: return c.zero(type);
    case spv::OpSpecConstantOp: return foldOperation(c, inst);
    default: unsupported();
  }
}

}  // namespace

Item translateConstant(Context& c, Instruction inst) {
  const Object made = c.object(makeConstant(c, inst));
  for (const ir::Value scalar : made.scalars()) {
    if (!c.b.constantOf(scalar)) fail("its value is not constant");
  }
  return {&made.type(), made.scalars().data()};
}

}  // namespace pumice::spirv
