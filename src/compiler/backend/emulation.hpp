// Builders for operations that vector units lack, out of 32-bit lanes and doubles.
#pragma once

#include <span>

#include "compiler/ir/values.hpp"

namespace pumice::backend {

/// An integer ALU opcode on 64-bit operands, computed on their halves.
ir::Operand emulateWide(ir::Builder& b, ir::Op op, std::span<const ir::Operand> args);

/// UDiv, PopCount, Clz or Ctz on 32-bit operands.
ir::U32 emulateNarrow(ir::Op op, std::span<const ir::Operand> args);

/// An atomic operation at a uniform pointer, lane by lane or, at a uniform offset, once for all lanes.
ir::Operand emulateAtomic(ir::Builder& b, ir::AtomicOp op, const ir::Address& address, bool offsetIsUniform,
                          ir::Operand value, ir::Operand comparator);

/// Runs `body` with the number of each lane where `wanted` holds, and gives each lane its own uniform result.
ir::Operand forEachLane(ir::Builder& b, ir::Bool wanted, ir::Type type, FunctionRef<ir::Operand(ir::U32)> body);

/// Shuffle, of any width.
ir::Operand readLane(ir::Operand value, ir::U32 lane);

}  // namespace pumice::backend
