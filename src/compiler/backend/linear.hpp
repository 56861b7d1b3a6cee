// Linear IR: what the JIT and the interpreter both run. Its only branches are on scalars, and divergence has
// become masks. linear_opcodes.def lists the opcodes that it adds.
#pragma once

#include <bit>
#include <cstdint>

#include "compiler/ir/function.hpp"

namespace pumice::backend {

/// The immediate of the linear memory opcodes.
struct LinearAccess {
  uint16_t bytes = 4;  ///< Of one element, or for LoadChunks of one chunk.
  uint16_t lanes = 0;  ///< LoadChunks: the lanes whose offsets give the chunks, lowest first.
  int32_t displacement = 0;

  constexpr uint64_t encode() const { return std::bit_cast<uint64_t>(*this); }
  static constexpr LinearAccess decode(uint64_t imm) { return std::bit_cast<LinearAccess>(imm); }
};

// Double applies its ALU opcode to each pair of words. A 32-bit operand is the pair's low word, a 32-bit result is
// zero-extended, and a true comparison gives all ones.
//
// Call takes the callable and its context; its slots are in the frame, at the displacement in its LinearAccess.
// Shifts of a Vec need counts below 32.

struct LinearFunction {
  ir::Function function;
  uint32_t privateBytes = 0;  ///< What it uses below its Frame pointer: a multiple of 64.
};

/// Moves what follows from Constants alone into a function of its own, which stores it at its Work pointer.
/// `function` then reads it by Table.
struct Preamble {
  ir::Function function;
  uint32_t tableBytes = 0;
};
Preamble extractPreamble(ir::Function& function);

/// Turns an optimised function into linear IR in SSA form.
LinearFunction linearise(ir::Function function, uint32_t lanes, bool hasFibers);

}  // namespace pumice::backend
