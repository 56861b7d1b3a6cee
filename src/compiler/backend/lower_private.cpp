// Private memory. Slot n of an array is one vector, so that a uniform index is a plain load or store.
#include "compiler/backend/lowering.hpp"
#include "compiler/ir/values.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

Value loadSlot(Lowering& l, Value offset, int32_t displacement) {
  return l.out.emit(Op::LoadVector, Type::Vec, {l.frame(), offset},
                    LinearAccess{.displacement = displacement}.encode());
}

void storeSlot(Lowering& l, Value offset, int32_t displacement, Value value) {
  l.out.emit(Op::StoreVector, Type::Void, {l.frame(), offset, value, l.out.constant(Type::Mask, 1)},
             LinearAccess{.displacement = displacement}.encode());
}

void lowerArrayAccess(Lowering& l, Value value) {
  const std::span<const Value> args = l.in.args(value);
  const bool isLoad = l.in[value].op == Op::LoadArray;
  const auto slots = static_cast<uint32_t>(l.in[args[0]].imm);
  const auto first = static_cast<int32_t>(l[args[0]].scalar);
  const uint32_t slotBytes = 4 * l.lanes;

  if (l.shapes.isUniform(args[1])) {
    const Value slot = l.out.alu(Op::UMin, {l.scalarOf(args[1]), l.word(slots - 1)});
    const Value offset = l.out.alu(Op::Mul, {slot, l.word(slotBytes)});
    const Value old = loadSlot(l, offset, first);
    if (isLoad) {
      l[value].vector = old;
    } else {
      storeSlot(l, offset, first, l.out.alu(Op::Select, {l.mask(), l.vectorOf(args[2]), old}));
    }
    return;
  }

  const Value index = l.vectorOf(args[1]);
  if (isLoad && slots <= l.target.costs.maxSelectedSlots) {
    Value result = loadSlot(l, l.word((slots - 1) * slotBytes), first);
    for (uint32_t slot = 0; slot + 1 < slots; ++slot) {
      result = l.out.alu(Op::Select, {l.out.alu(Op::Eq, {index, l.splat(slot)}),
                                      loadSlot(l, l.word(slot * slotBytes), first), result});
    }
    l[value].vector = result;
    return;
  }
  Pattern ownWord{};
  for (uint32_t lane = 0; lane < l.lanes; ++lane) ownWord[lane] = 4 * lane;
  const Value slot = l.out.alu(Op::UMin, {index, l.splat(slots - 1)});
  const Value offsets = l.out.alu(Op::Add, {l.out.alu(Op::Mul, {slot, l.splat(slotBytes)}), l.pattern(ownWord)});
  const LinearAccess access{.lanes = static_cast<uint16_t>(lowBits(l.lanes)), .displacement = first};
  if (isLoad) {
    l[value].vector = l.out.emit(Op::LoadChunks, Type::Vec, {l.frame(), offsets}, access.encode());
  } else {
    l.scatter(l.frame(), offsets, l.mask(), std::array{l.vectorOf(args[2])}, access);
  }
}

void lowerCall(Lowering& l, Value value) {
  const std::span<const Value> args = l.in.args(value);
  const uint64_t bytes = std::max<uint64_t>(args.size(), l.in[value].imm) * kCallSlotBytes;
  const int32_t first = l.in[value].imm != 0 ? l.reservePrivate(bytes) : l.reserveArguments(bytes);
  for (uint32_t i = 2; i < args.size(); ++i) storeSlot(l, l.word((i - 2) * kCallSlotBytes), first, l.vectorOf(args[i]));
  l.out.emit(Op::Call, Type::Void, {l.scalarOf(args[0]), l.scalarOf(args[1])},
             LinearAccess{.displacement = first}.encode());
  l[value].scalar = first;
}

}  // namespace

int32_t Lowering::reserveArguments(uint64_t bytes) {
  if (bytes > argumentBytes_) arguments_ = reservePrivate(argumentBytes_ = bytes);
  return arguments_;
}

// The scalar form of an Array or a Call is its displacement in the frame.
void lowerPrivate(Lowering& l, Value value) {
  const Inst& inst = l.in[value];
  switch (inst.op) {
    case Op::Array: l[value].scalar = l.reservePrivate(inst.imm * 4 * l.lanes); break;
    case Op::Call: lowerCall(l, value); break;
    case Op::Result:
      l[value].vector =
          loadSlot(l, l.word(inst.imm * kCallSlotBytes), static_cast<int32_t>(l[l.in.arg(value, 0)].scalar));
      break;
    default: lowerArrayAccess(l, value);
  }
}

}  // namespace pumice::backend
