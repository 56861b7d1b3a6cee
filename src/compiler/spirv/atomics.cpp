// Atomic instructions, on memory and on texels.
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/images.hpp"
#include "compiler/spirv/integers.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/memory_order.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

using ir::AtomicOp;

AtomicOp operationOf(spv::Op op) {
  switch (op) {
    case spv::OpAtomicExchange: return AtomicOp::Exchange;
    case spv::OpAtomicCompareExchange: return AtomicOp::CompareExchange;
    case spv::OpAtomicIIncrement:
    case spv::OpAtomicIDecrement:
    case spv::OpAtomicISub:
    case spv::OpAtomicIAdd: return AtomicOp::Add;
    case spv::OpAtomicSMin: return AtomicOp::SMin;
    case spv::OpAtomicUMin: return AtomicOp::UMin;
    case spv::OpAtomicSMax: return AtomicOp::SMax;
    case spv::OpAtomicUMax: return AtomicOp::UMax;
    case spv::OpAtomicAnd: return AtomicOp::And;
    case spv::OpAtomicOr: return AtomicOp::Or;
    case spv::OpAtomicXor: return AtomicOp::Xor;
    case spv::OpAtomicFAddEXT: return AtomicOp::FAdd;
    case spv::OpAtomicFMinEXT: return AtomicOp::FMin;
    case spv::OpAtomicFMaxEXT: return AtomicOp::FMax;
    default: unsupported();
  }
}

Operand valueOf(Context& c, Instruction inst, ir::Type type) {
  if (inst.op() == spv::OpAtomicIIncrement) return {nullptr, 1, type};
  if (inst.op() == spv::OpAtomicIDecrement) return {nullptr, type == ir::Type::I64 ? UINT64_MAX : UINT32_MAX, type};
  const Object object = c.object(inst[inst.op() == spv::OpAtomicCompareExchange ? 7 : 6]);
  const Operand value = object[0];
  if (value.type != type) fail("the value does not fit the pointer");
  return inst.op() == spv::OpAtomicISub ? integerOperation(spv::OpSNegate, object.type().bits, value, value) : value;
}

Operand update(Context& c, Instruction inst, const Deref& deref) {
  if (deref.type->bits < 32 || deref.type->kind == Kind::Bool) fail("atomics take 32 or 64 bits");
  const AtomicOp op = operationOf(inst.op());
  const Operand value = valueOf(c, inst, leavesOf(c, *deref.type)[0]);
  const Operand comparator = op == AtomicOp::CompareExchange ? c.object(inst[8])[0] : value;
  if (comparator.type != value.type) fail("the comparator does not fit the pointer");
  if (deref.space == Space::Texel) return accessTexel(c, deref, ImageAction::Atomic, op, value, comparator);
  if (c.sites) checkStoredValue(c, deref, c.object(generate(c, *deref.type, [&](uint32_t) { return value; })));
  ir::Address address = addressOf(c, deref);
  address.order = deref.order;
  if ((address.flags & ir::kReadOnly) != 0) fail("it writes read-only memory");
  return atomic(c.b, op, address, value, comparator);
}

Item perform(Context& c, Instruction inst, const Deref& deref) {
  const bool isTexel = deref.space == Space::Texel;
  if (inst.op() == spv::OpAtomicStore) {
    const Object value = c.object(inst[4]);
    if (isTexel) {
      accessTexel(c, deref, ImageAction::Write, AtomicOp::Add, value[0], value[0]);
    } else {
      storeTo(c, deref, value);
      if (c.sites) checkStoredValue(c, deref, value);
    }
    return {};
  }
  if (inst.op() != spv::OpAtomicLoad) {
    // The result should have the pointer's type, but Zink adds floats to shared memory that it declares as integers.
    const Type& result = c.type(inst[1]);
    if (!result.isScalar() || result.bits != deref.type->bits) fail("the result does not fit the pointer");
    return generate(c, result, [&](uint32_t) { return update(c, inst, deref); });
  }
  if (!isTexel) return loadFrom(c, deref);
  return generate(c, *deref.type,
                  [&](uint32_t) { return accessTexel(c, deref, ImageAction::Read, AtomicOp::Add, U32(), U32()); });
}

}  // namespace

Item translateAtomic(Context& c, Instruction inst) {
  const uint32_t first = inst.grammar().firstOperand();
  Deref deref = derefOf(c, inst[first]);
  if (!deref.type->isScalar()) fail("atomics work on scalars");
  deref.isCoherent = true;
  const ir::MemoryOrder order = deref.order = memoryOrderOf(c, inst[first + 1], inst[first + 2]);
  const auto fence = [&](ir::Ordering ordering) {
    const ir::MemoryOrder half(order.scope(), ordering, order.storage());
    if (c.sites) watchFence(c, half);
    c.b.emit(ir::Op::Fence, ir::Type::Void, {}, half.encode());
  };
  if (order.releases()) fence(ir::Ordering::Release);
  const Action action = inst.op() == spv::OpAtomicLoad ? Action::AtomicRead : Action::AtomicWrite;
  const Item result =
      c.sites ? checkAccess(c, deref, action, [&] { return perform(c, inst, deref); }) : perform(c, inst, deref);
  if (order.acquires()) fence(ir::Ordering::Acquire);
  return result;
}

}  // namespace pumice::spirv
