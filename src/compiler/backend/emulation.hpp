// Builders for operations that vector units lack, out of 32-bit lanes and doubles.
#pragma once

#include <span>

#include "compiler/ir/values.hpp"

namespace pumice::backend {

/// A variable of 32 or 64 bits, zero at first, that is made of 32-bit ones.
class AnyWidthVariable {
 public:
  AnyWidthVariable(ir::Builder& b, ir::Type type) : isWide_(type == ir::Type::I64), low_(b, 0), high_(b, 0) {}

  ir::Operand get() const { return isWide_ ? ir::Operand(pack64(low_.get(), high_.get())) : low_.get(); }
  void set(ir::Operand value) const {
    low_.set(isWide_ ? low32(ir::U64(value)) : ir::U32(value));
    if (isWide_) high_.set(high32(ir::U64(value)));
  }

 private:
  bool isWide_;
  ir::Variable<ir::U32> low_;
  ir::Variable<ir::U32> high_;
};

/// An integer ALU opcode on 64-bit operands, computed on their halves.
ir::Operand emulateWide(ir::Op op, std::span<const ir::Operand> args);

/// UDiv, PopCount, Clz or Ctz on 32-bit operands.
ir::U32 emulateNarrow(ir::Op op, std::span<const ir::Operand> args);

ir::U32 divideByUniform(ir::U32 x, ir::U32 divisor);

/// An atomic operation at a uniform pointer, lane by lane or, at a uniform offset, once for all lanes. Unless
/// `resultIsUsed`, it may give anything.
ir::Operand emulateAtomic(ir::Builder& b, ir::AtomicOp op, const ir::Address& address, bool offsetIsUniform,
                          ir::Operand value, ir::Operand comparator, bool resultIsUsed);

/// Runs `body` with the number of each lane where `wanted` holds, and gives each lane its own uniform result.
ir::Operand forEachLane(ir::Builder& b, ir::Bool wanted, ir::Type type, FunctionRef<ir::Operand(ir::U32)> body);

/// Shuffle, of any width.
ir::Operand readLane(ir::Operand value, ir::U32 lane);

}  // namespace pumice::backend
