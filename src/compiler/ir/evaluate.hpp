#pragma once

#include <cstdint>

#include "compiler/ir/function.hpp"

namespace pumice::ir {

/// The value of an ALU opcode, zero-extended, where `type` is that of its last operand (of its first, for a shift).
/// Floating-point opcodes need a FloatMode.
uint64_t evaluate(Op op, Type type, uint64_t a, uint64_t b, uint64_t c, uint64_t imm);

}  // namespace pumice::ir
