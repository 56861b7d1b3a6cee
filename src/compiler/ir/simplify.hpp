// The peephole rules and range analysis that the builder applies to each instruction as it is emitted.
#pragma once

#include <span>

#include "compiler/ir/builder.hpp"

namespace pumice::ir {

/// A simpler value that equals the instruction, emitted if need be, or kNoValue. A commutative opcode has its
/// constant on the right.
Value simplify(Builder& builder, const Inst& inst, std::span<const Value> args);

/// What Builder::upperBound is to say of the instruction.
uint32_t findUpperBound(const Builder& builder, const Inst& inst, std::span<const Value> args);

}  // namespace pumice::ir
