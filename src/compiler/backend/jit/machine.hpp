// Machine instructions: linear IR after selection, with allocations for the register allocator to fill in.
// Nothing here names an instruction set; a RegisterInfo says what the registers are.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::backend {

enum class RegisterClass : uint8_t { Scalar, Vector, Mask };
inline constexpr size_t kRegisterClasses = 3;

/// Registers of all classes share one numbering, so that a set of them is one word.
using RegisterSet = uint64_t;
inline constexpr uint32_t kMaxRegisters = 64;

/// The allocator's "register" is whatever holds one value. Where a vector takes several of the processor's registers,
/// one number stands for a fixed group of them, and only the encoder knows which.
struct RegisterInfo {
  std::array<RegisterSet, kRegisterClasses> allocatable;  ///< Without mask registers, a mask is a vector.
  uint32_t vectorBytes;                                   ///< Of a vector's stack slot.
  /// Whether the encoder keeps unscoped operands in the registers that are free. Then any number of operands may be
  /// at home, and only a loop is worth loading one for.
  bool encoderKeepsConstants = false;

  bool hasMaskRegisters() const { return allocatable[static_cast<size_t>(RegisterClass::Mask)] != 0; }
  RegisterClass classOf(ir::Type type) const {
    if (type == ir::Type::Mask && hasMaskRegisters()) return RegisterClass::Mask;
    return hasLanes(type) ? RegisterClass::Vector : RegisterClass::Scalar;
  }
};

/// A value and where it is: in a register, or at *home*.
struct Allocation {
  /// Its stack slot or, for an unscoped value, wherever that always is: the table, a constant pool, an immediate.
  static constexpr int8_t kHome = -1;
  /// The register, outside allocation, through which a cycle of moves is broken.
  static constexpr int8_t kSpare = -2;

  ir::Value value = ir::kNoValue;
  int8_t reg = kHome;

  bool inRegister() const { return reg >= 0; }
};

enum class Masking : uint8_t {
  None,
  Zero,   ///< The last operand is a mask, and other lanes become zero (for a comparison, false).
  Merge,  ///< The last two operands are a mask and what the other lanes become.
};

/// A Set is a phi's value on the edge at the next control instruction, and its result names the phi's Get.
/// Every If has an Else. The immediate of control instructions counts machine instructions.
struct MachineInst {
  static constexpr size_t kMaxArgs = 7;

  ir::Op op;
  ir::Type type;  ///< What it works on.
  uint8_t flags = 0;
  uint8_t count = 0;

  /// Of If and scalar Select, on the leading operands: a comparison of two, Any of one, or Const for "not zero".
  ir::Op test = ir::Op::Const;
  bool inverted = false;        ///< The test, or the mask that is the result, is negated.
  bool invertsMask = false;     ///< The mask among the operands is the opposite of what is meant.
  bool negatesProduct = false;  ///< Fma
  bool negatesAddend = false;   ///< Fma
  bool roundsToHalf = false;    ///< HalfToF: the operand is a float, which it first rounds to a half.
  bool takesHighHalf = false;   ///< HalfToF: of the high 16 bits.
  bool joinsHalves = false;     ///< Or: the low 16 bits of the first operand, and the high ones of the second.
  bool isTernary = false;       ///< Bitwise logic of three operands, whose truth table is the immediate.
  bool accumulates = false;     ///< The result starts as a copy of the last operand.
  uint8_t variant = 0;          ///< What else the selector has to tell its own encoder.
  Masking masking = Masking::None;

  // Sets of operands, as bits.
  uint8_t mayBeHome = 0;  ///< One of these need not be in a register.
  uint8_t mustBeHome = 0;
  uint8_t mayShare = 0;  ///< The result may take the register of one of these.

  Allocation result;
  std::array<Allocation, kMaxArgs> args;
  uint64_t imm = 0;
  RegisterSet live = 0;  ///< The registers whose values outlive it, which a Call must preserve.
};

struct Move {
  uint32_t before;  ///< The instruction that it precedes.
  Allocation to;
  Allocation from;
};

struct MachineFunction {
  const ir::Function* linear;  ///< What it was selected from, and whose values it names.
  std::vector<MachineInst> insts;

  // From the register allocator.
  std::vector<Move> moves;      ///< In order.
  std::vector<uint32_t> slots;  ///< By value: the offset of its stack slot from the Frame pointer.
  uint32_t frameBytes = 0;

  ir::Type typeOf(ir::Value value) const { return (*linear)[value].type; }
  bool isUnscoped(ir::Value value) const { return ir::has((*linear)[value].op, ir::kUnscoped); }
};

/// The first bytes at the Frame pointer, which the encoder keeps for itself.
inline constexpr uint32_t kFrameHeaderBytes = 16;

void allocateRegisters(MachineFunction& function, const RegisterInfo& target);

/// Proves that every operand holds the value that it should, or throws an Error.
void checkAllocation(const MachineFunction& function, const RegisterInfo& target);

}  // namespace pumice::backend
