// The IR: one function as a flat list of scalar instructions, with structured control flow as bracketing
// instructions. A value is the index of its instruction. Passes never edit a function; they build a new one.
//
// A value may be used wherever its instruction dominates. In SSA form (after `promoteToSsa`) it is also used only
// inside the construct, or the arm of an If, that defines it: whatever leaves a construct does so through a phi.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/ir/access.hpp"
#include "compiler/ir/source_map.hpp"

namespace pumice::ir {

/// Types say only how wide a value is; opcodes say whether it is an integer or a float. Values of 8 and 16 bits
/// live in an I32. Mask and Vec occur in linear IR alone.
enum class Type : uint8_t { Void, Bool, I32, I64, Tuple, Mask, Vec };

constexpr bool hasLanes(Type type) { return type == Type::Vec || type == Type::Mask; }

enum class Op : uint8_t {
#define OP(name, ...) name,
#define ALU OP
#include "compiler/ir/opcodes.def"
#undef ALU
#undef OP
};

enum OpFlag : uint32_t {
  kPure = 1 << 0,      ///< A function of its operands: may be merged, moved and run speculatively.
  kUnscoped = 1 << 1,  ///< A leaf that belongs to no construct, and is rematerialised wherever it is needed.
  kReads = 1 << 2,     ///< Stays in place, but goes if unused.
  kWrites = 1 << 3,    ///< Writes the Var or Array that is its first operand, and goes if nothing reads that.
  kEffect = 1 << 4,    ///< Always stays.
  kControl = 1 << 5,
  kIntrinsic = 1 << 6,    ///< Must be expanded before the back end.
  kLinear = 1 << 7,       ///< Occurs in linear IR alone.
  kAlu = 1 << 8,          ///< Computed lane by lane, as its row in opcodes.def says.
  kCommutative = 1 << 9,  ///< In its first two operands.
  k64 = 1 << 10,
  kOnly64 = 1 << 11,
  kBool = 1 << 12,
  kShift = 1 << 13,   ///< The second operand is an I32 whatever the first is.
  kFloat = 1 << 14,   ///< Takes or gives floating-point numbers.
  kPacked = 1 << 15,  ///< Works on the halves or bytes of a lane.
};

/// The type of an ALU opcode's result. `Given` is for all other opcodes.
enum class ResultRule : uint8_t { Given, Same, Second, Bool, I32, I64 };

inline constexpr int kAny = -1;

struct OpInfo {
  std::string_view name;
  int operands;
  ResultRule result;
  uint32_t flags;
};

inline constexpr OpInfo kOpInfo[] = {
#define OP(name, operands, flags) {#name, operands, ResultRule::Given, flags},
#define ALU(name, operands, result, flags, ...) {#name, operands, ResultRule::result, kPure | kAlu | (flags)},
#include "compiler/ir/opcodes.def"
#undef ALU
#undef OP
};

constexpr const OpInfo& info(Op op) { return kOpInfo[static_cast<size_t>(op)]; }
/// Whether the opcode has any of the flags.
constexpr bool has(Op op, uint32_t flags) { return (info(op).flags & flags) != 0; }

using Value = uint32_t;
inline constexpr Value kNoValue = ~Value{0};

enum InstFlag : uint8_t {
  kContract = 1 << 0,    ///< FAdd, FSub, FMul: may fuse with a neighbour that has the flag too.
  kCold = 1 << 1,        ///< If: the first arm is rarely taken.
  kRolled = 1 << 2,      ///< Loop: never unroll.
  kInMemory = 1 << 3,    ///< Var, Array: stays in memory; `promoteToSsa` leaves it alone.
  kNeedsLane = 1 << 4,   ///< A linear access: its address is valid only if some lane is active.
  kBounded = 1 << 5,     ///< Loop: is sure to end, so it need not look out for cancellation.
  kInTurn = 1 << 6,      ///< If: no other fiber runs until its End.
  kMayRewrite = 1 << 7,  ///< StoreVector: it may also write the lanes outside its mask, with what they hold.
};

/// Where two fibers run in lockstep, an inexact Any may also be true because of the other fiber's lanes.
enum class AnyKind : uint8_t {
  Exact,
  Hint,   ///< Inexact: it only skips work that would change nothing.
  Guard,  ///< Inexact, in linear IR: it skips code whose mask is empty.
};

struct Inst {
  Op op = Op::Undef;
  Type type = Type::Void;  ///< Of the result. For a Var, of what it holds.
  uint8_t flags = 0;
  uint8_t argCount = 0;
  uint32_t firstArg = 0;  ///< In Function::operands.
  uint64_t imm = 0;
};

/// The narrowest and the widest vector that a target may have.
inline constexpr uint32_t kMinLanes = 8;
inline constexpr uint32_t kMaxLanes = 16;
/// One constant for each lane.
using Pattern = std::array<uint32_t, kMaxLanes>;

/// Constructs nest at most this deep, and a function has at most this many instructions.
inline constexpr uint32_t kMaxNesting = 4096;
inline constexpr uint32_t kMaxInstructions = 1 << 24;

/// The instructions from `first` up to `limit`.
struct Range {
  Value first;
  Value limit;
};

struct Function {
  std::vector<Inst> insts;
  std::vector<Value> operands;
  std::vector<Pattern> patterns;  ///< Per-lane constants of linear IR.
  SourceMap sources;

  Value size() const { return static_cast<Value>(insts.size()); }
  const Inst& operator[](Value value) const { return insts[value]; }
  std::span<const Value> args(Value value) const {
    return {operands.data() + insts[value].firstArg, insts[value].argCount};
  }
  Value arg(Value value, uint32_t index) const { return operands[insts[value].firstArg + index]; }

  /// The End of a Block, Loop or If.
  Value endOf(Value opener) const {
    const auto next = static_cast<Value>(insts[opener].imm);
    return insts[next].op == Op::Else ? static_cast<Value>(insts[next].imm) : next;
  }
  /// The arms of an If. The second may be empty.
  std::array<Range, 2> armsOf(Value opener) const {
    const auto next = static_cast<Value>(insts[opener].imm);
    const Value end = endOf(opener);
    return {{{opener + 1, next}, {next == end ? end : next + 1, end}}};
  }
};

/// A value as `root + constant`, which is the form that the builder leaves offsets in.
struct Sum {
  Value root;  ///< kNoValue if it is all constant.
  uint32_t constant;
};

inline Sum splitConstant(const Function& function, Value value) {
  if (function[value].op == Op::Const) return {kNoValue, static_cast<uint32_t>(function[value].imm)};
  if (function[value].op != Op::Add || function[function.arg(value, 1)].op != Op::Const) return {value, 0};
  return {function.arg(value, 0), static_cast<uint32_t>(function[function.arg(value, 1)].imm)};
}

/// Whether the immediate is a slot of the stage's interface.
constexpr bool takesSlot(Op op) { return op >= Op::Input && op <= Op::ReadOutput; }

constexpr bool opensConstruct(Op op) { return op == Op::Block || op == Op::Loop || op == Op::If; }

/// Leaves and phis, which are not counted as instructions.
constexpr bool isFree(Op op) { return has(op, kUnscoped) || op == Op::Var || op == Op::Get || op == Op::Set; }

/// Whether the instruction is a function of its operands alone, wherever it stands.
constexpr bool isPure(const Inst& inst) {
  return has(inst.op, kPure) || (inst.op == Op::Load && Access::decode(inst.imm).has(kInvariant));
}

}  // namespace pumice::ir
