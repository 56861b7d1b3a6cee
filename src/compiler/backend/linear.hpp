// Linear IR: what the JIT and the interpreter both run. Its only branches are on scalars, and divergence has
// become masks. ir/linear_opcodes.def lists the opcodes that it adds.
#pragma once

#include <bit>
#include <cstdint>

#include "compiler/backend/target.hpp"
#include "compiler/ir/function.hpp"

namespace pumice::backend {

static_assert(ir::kMaxLanes <= 16, "LinearAccess::lanes has a bit for each lane");

/// The immediate of the linear memory opcodes.
struct LinearAccess {
  uint16_t bytes = 4;  ///< Of one element or chunk.
  /// LoadChunks: the lanes whose offsets give the chunks, lowest first. StoreVector: zero, or the only lanes to
  /// store, which are an aligned run of four or eight. LoadVector: zero, or how many bytes each four words lie after
  /// the four before. Scatter at a scalar offset: how many bytes each lane's chunk lies after the one before.
  uint16_t lanes = 0;
  int32_t displacement = 0;

  constexpr uint64_t encode() const { return std::bit_cast<uint64_t>(*this); }
  static constexpr LinearAccess decode(uint64_t imm) { return std::bit_cast<LinearAccess>(imm); }
};

/// Chunks of 8 or 16 bytes, one for each lane, fill two or four vectors in the order that Zip leaves them in: each
/// vector has its share of every four lanes. Smaller chunks stay in their lanes. With 8 bytes, lanes 0, 1, 4 and 5
/// are in vector 0, at words 0, 2, 4 and 6.
struct ChunkPosition {
  uint32_t vector;
  uint32_t word;

  static constexpr ChunkPosition of(uint32_t lane, uint32_t bytes) {
    const uint32_t words = (bytes + 3) / 4;
    return {lane % 4 * words / 4, (lane & ~3u) + lane * words % 4};
  }
};

// LoadChunks reads each chunk at one lane's offset. In place of the pointer it may have a Vec, of the high words of
// addresses whose low words are the offsets.
//
// The mask of a Scatter is constant, and has every lane, unless TargetInfo::scatterTakesMask.
//
// Double applies its ALU opcode to each pair of words. A 32-bit operand is the pair's low word, a 32-bit result is
// zero-extended, and a true comparison gives all ones.
//
// Call takes the callable and its context; its slots are in the frame, at the displacement in its LinearAccess.
// A Fence needs an instruction only if MemoryOrder::ordersThreads, and a Barrier only switches fibers.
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
LinearFunction linearise(ir::Function function, const TargetInfo& target, bool hasFibers);

/// Adds barriers inside loops, at which fibers that need none take turns.
ir::Function cutChains(const ir::Function& function);

/// Makes one fiber of each two of an even number, unless they might part between barriers. Returns whether it did.
/// It leaves dead code.
bool interleaveFibers(LinearFunction& linear, uint32_t lanes, uint32_t fibers);

}  // namespace pumice::backend
