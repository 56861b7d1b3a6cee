// The types and values of ALU opcodes, for code that computes them while compiling.
#pragma once

#include <cstdint>

#include "compiler/ir/function.hpp"

namespace pumice::ir {

/// Which operand of an ALU opcode has the type that it works on.
constexpr uint32_t typedOperand(Op op) { return op == Op::Select ? 1 : 0; }

/// The type that an ALU opcode gives when it works on `type`.
constexpr Type resultType(Op op, Type type) {
  switch (info(op).result) {
    case ResultRule::Bool: return hasLanes(type) ? Type::Mask : Type::Bool;
    case ResultRule::I32: return hasLanes(type) ? Type::Vec : Type::I32;
    case ResultRule::I64: return Type::I64;
    default: return type;
  }
}

constexpr bool isBoolean(Type type) { return type == Type::Bool || type == Type::Mask; }
constexpr uint64_t allOnes(Type type) { return isBoolean(type) ? 1 : type == Type::I64 ? UINT64_MAX : UINT32_MAX; }

/// The value, zero-extended, of an ALU opcode that works on `type`. Floating-point opcodes need a FloatMode.
uint64_t evaluate(Op op, Type type, uint64_t a, uint64_t b, uint64_t c, uint64_t imm);

}  // namespace pumice::ir
