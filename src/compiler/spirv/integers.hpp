// Integer instructions that take more than one opcode, for every width. Operands and results are zero-extended.
#pragma once

#include <utility>

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

/// One component of an integer instruction with up to two operands of the same width. The result may need wrapping.
Operand integerOperation(spv::Op op, uint32_t bits, const Operand& a, const Operand& b);
/// The low and high halves of OpIAddCarry, OpISubBorrow, OpUMulExtended or OpSMulExtended. Both may need wrapping.
std::pair<Operand, Operand> extendedOperation(spv::Op op, uint32_t bits, const Operand& a, const Operand& b);

Operand insertBits(const Operand& base, const Operand& insert, U32 offset, U32 count);
Operand extractBits(const Operand& base, U32 offset, U32 count, bool isSigned);
U32 countBits(const Operand& value);
/// These two give -1 for zero.
U32 lowestSetBit(const Operand& value);
U32 highestSetBit(const Operand& value);

/// OpSDot and its five relatives.
Item integerDotProduct(Context& c, Instruction inst);

}  // namespace pumice::spirv
