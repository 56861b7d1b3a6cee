// What the selector and the encoder for AArch64 agree on.
#pragma once

#include <cstdint>

#include "compiler/backend/jit/machine.hpp"

namespace pumice::backend {

/// MachineInst::variant: one instruction that does the work of several opcodes, or a cheaper way that is exact here.
/// Those that accumulate have what they add to as their last operand.
enum class NeonVariant : uint8_t {
  Plain,
  TestBits,        ///< Ne: whether the operands have a bit in common.
  Absolute,        ///< And: clears the sign of its one operand.
  LowHalves,       ///< Or: the low 16 bits of the first operand, under those of the second.
  HighHalves,      ///< Or: the same for the high 16 bits.
  ShiftInsert,     ///< Or: of the first operand shifted left by the immediate. It accumulates.
  ShiftAdd,        ///< Add: of the first operand shifted right by the immediate. It accumulates.
  MultiplyAdd,     ///< Add: of a product. It accumulates.
  UnsignedDot,     ///< Add: of the four products of two operands' bytes. It accumulates.
  SignedDot,       ///< The same for signed bytes.
  ByLane,          ///< FMul and Fma: the second factor is the lane of each half that the immediate names.
  Structure,       ///< LoadVector: one word of each lane's structure. The immediate is a StructureWord.
  SumOfDots,       ///< Dot16: of the first two operands, plus that of the last two.
  CannotSaturate,  ///< FToS, FRoundToS and MulQ15: Arm's saturation gives what the opcode defines.
  OfNumbers,       ///< FMin and FMax: Arm's choice among zeros and NaNs gives what the opcode defines.
  Unflushed,       ///< FMin and FMax: a denormal result cannot occur, or cannot be seen.
};

inline NeonVariant variantOf(const MachineInst& inst) { return static_cast<NeonVariant>(inst.variant); }

/// Lanes whose structures of two, three or four words lie side by side are loaded and transposed at once.
struct StructureWord {
  ir::Value firstLoad;  ///< The LoadVector that starts at the first lane's structure.
  uint32_t word;
};

/// The optional instructions that this CPU has.
struct ArmFeatures {
  bool atomics = false;      ///< LSE
  bool dotProducts = false;  ///< Of bytes.
};
ArmFeatures armFeatures();

/// Whether it fits the 12 bits of an addition or comparison, as it is or negated.
constexpr bool isArithmeticImmediate(int64_t value) { return value > -4096 && value < 4096; }
bool isLogicalImmediate(uint64_t bits, ir::Type type);

/// A scalar constant as a signed number.
constexpr int64_t signedValue(const ir::Inst& constant) {
  return constant.type == ir::Type::I64 ? static_cast<int64_t>(constant.imm) : static_cast<int32_t>(constant.imm);
}

/// Whether it is an unscoped vector with one word in every lane.
constexpr bool isUnscopedSplat(ir::Op op) { return op == ir::Op::Const || op == ir::Op::Table || op == ir::Op::Undef; }

}  // namespace pumice::backend
