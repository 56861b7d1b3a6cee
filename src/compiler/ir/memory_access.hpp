// A Load, Store or Atomic with its operands by name. Only this file knows the order in which they stand.
#pragma once

#include <cassert>
#include <span>

#include "compiler/ir/builder.hpp"

namespace pumice::ir {

constexpr bool accessesMemory(Op op) { return op == Op::Load || op == Op::Store || op == Op::Atomic; }

/// An operand that the instruction lacks is kNoValue.
struct MemoryAccess {
  Op op = Op::Load;
  Access access;
  Value pointer = kNoValue;
  Value offset = kNoValue;
  Value size = kNoValue;
  Value value = kNoValue;       ///< What a Store writes, or what an Atomic combines with.
  Value comparator = kNoValue;  ///< Every Atomic has one, though only CompareExchange reads it.

  /// How many operands come before the pointer.
  static constexpr size_t dataOperands(Op op) { return op == Op::Load ? 0 : op == Op::Store ? 1 : 2; }
  static constexpr bool takes(Op op, size_t operands) {
    return operands == dataOperands(op) + 2 || operands == dataOperands(op) + 3;
  }

  /// `args` may be the instruction's own, or what they became in a copy.
  static MemoryAccess of(const Inst& inst, std::span<const Value> args) {
    assert(accessesMemory(inst.op) && takes(inst.op, args.size()));
    const size_t data = dataOperands(inst.op);
    return {.op = inst.op,
            .access = Access::decode(inst.imm),
            .pointer = args[data],
            .offset = args[data + 1],
            .size = args.size() > data + 2 ? args[data + 2] : kNoValue,
            .value = data > 0 ? args[0] : kNoValue,
            .comparator = data > 1 ? args[1] : kNoValue};
  }
  static MemoryAccess of(const Function& function, Value inst) { return of(function[inst], function.args(inst)); }

  /// Whether it is checked against a size.
  bool isChecked() const { return size != kNoValue; }
  /// Whether a load may be made for inactive lanes too, which then get their value like any other.
  bool isSafeInAnyLane() const { return isChecked() || access.has(kAnyLane | kShared | kInvariant); }
  /// Of what is loaded or stored.
  Type elementType() const { return access.bytes == 8 ? Type::I64 : Type::I32; }

  Value emit(Builder& b) const {
    std::array<Value, 5> args{value, comparator};
    size_t count = dataOperands(op);
    args[count++] = pointer;
    args[count++] = offset;
    if (isChecked()) args[count++] = size;
    return b.emit(op, op == Op::Store ? Type::Void : elementType(), std::span(args).first(count), access.encode());
  }
};

}  // namespace pumice::ir
