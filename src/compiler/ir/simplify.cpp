// Folding and algebraic simplification, applied to each instruction as it is emitted. Every rule holds for every bit
// pattern, except where kContract allows otherwise; only `x * 1` and the like may keep a denormal that the operation
// would have flushed. Constant addends move outwards, so that addresses end as "root + constant".
#include "compiler/ir/simplify.hpp"

#include <algorithm>

#include "compiler/ir/evaluate.hpp"
#include "util/bits.hpp"

namespace pumice::ir {
namespace {

/// One operand, with its instruction at hand for matching.
struct Term {
  Value value = kNoValue;
  Op op = Op::Undef;
  uint8_t flags = 0;
  uint64_t imm = 0;

  bool isConstant() const { return op == Op::Const; }
  bool is(uint64_t bits) const { return isConstant() && imm == bits; }
  operator Value() const { return value; }
};

class Simplifier {
 public:
  Simplifier(Builder& builder, const Inst& inst, std::span<const Value> args)
      : builder_(builder), inst_(inst), count_(args.size()) {
    if (count_ > 0) a = term(args[0]);
    if (count_ > 1) b = term(args[1]);
    if (count_ > 2) c = term(args[2]);
  }

  Value run() {
    if (!has(inst_.op, kAlu)) return other();
    type_ = builder_.typeOf(inst_.op == Op::Select ? b : a);
    if (a.isConstant() && (count_ < 2 || b.isConstant()) && (count_ < 3 || c.isConstant())) {
      return constant(evaluate(inst_.op, type_, a.imm, b.imm, c.imm, inst_.imm));
    }
    if (has(inst_.op, kFloat)) return floatingPoint();
    switch (inst_.op) {
      case Op::Select: return select();
      case Op::Add: return add();
      case Op::Sub: return subtract();
      case Op::Mul: return multiply();
      case Op::UDiv: return b.isConstant() ? divideBy(b.imm) : kNoValue;
      case Op::And: return bitAnd();
      case Op::Or: return b.is(0) || a == b ? a : b.is(ones()) ? b : kNoValue;
      case Op::Xor: return b.is(0) ? a : a == b ? constant(0) : b.is(ones()) ? make(Op::Not, a) : kNoValue;
      case Op::AndNot: return andNot();
      case Op::Not: return negate();
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return shift();
      case Op::UMin:
      case Op::UMax:
      case Op::SMin:
      case Op::SMax: return extremum();
      case Op::Low32: return a.op == Op::Pack64 ? operand(a, 0) : kNoValue;
      case Op::High32: return a.op == Op::Pack64 ? operand(a, 1) : kNoValue;
      case Op::Pack64: return a.op == Op::Low32 && b.op == Op::High32 ? commonOperand() : kNoValue;
      default: return info(inst_.op).result == ResultRule::Bool ? compare() : kNoValue;
    }
  }

 private:
  Term term(Value value) const {
    const Inst& inst = builder_.function()[value];
    return {value, inst.op, inst.flags, inst.imm};
  }
  Term operand(Term of, uint32_t index) const { return term(builder_.function().arg(of, index)); }
  Value commonOperand() const { return operand(a, 0) == operand(b, 0) ? operand(a, 0) : kNoValue; }
  /// The right operand of `x`, if `x` is `op` with a constant there.
  std::optional<uint64_t> constantIn(Term x, Op op) const {
    return x.op == op ? builder_.constantOf(operand(x, 1)) : std::nullopt;
  }

  uint64_t ones() const { return allOnes(type_); }
  uint32_t bits() const { return type_ == Type::I64 ? 64 : 32; }
  bool isWord() const { return type_ == Type::I32 || type_ == Type::Vec; }
  uint64_t bound(Term x) const { return isWord() ? builder_.upperBound(x) : ones(); }
  bool isNonNegative(Term x) const { return bound(x) <= ones() >> 1; }

  Value constant(uint64_t value) { return builder_.constant(inst_.type, value); }
  Value count(uint64_t value) { return builder_.constant(type_ == Type::Vec ? Type::Vec : Type::I32, value); }
  template <typename... Values>
  Value make(Op op, Values... args) {
    return builder_.alu(op, {static_cast<Value>(args)...}, 0, has(op, kFloat) ? inst_.flags : 0);
  }
  Value plus(Value x, uint64_t addend) { return make(Op::Add, x, constant(addend)); }

  Value other() {
    switch (inst_.op) {
      case Op::Result: return a.op == Op::Tuple ? operand(a, inst_.imm) : kNoValue;
      case Op::Any:
        return a.isConstant() ? constant(a.imm) : a.op == Op::Splat && inst_.imm == 0 ? operand(a, 0) : kNoValue;
      case Op::Ballot:
        return a.is(0)                            ? constant(0)
               : a.is(1) && builder_.lanes() != 0 ? constant(lowBits(builder_.lanes()))
                                                  : kNoValue;
      case Op::LaneBit: return laneBit();
      case Op::Shuffle: return a.isConstant() || b.op == Op::LaneId ? a : kNoValue;
      case Op::Splat:
      case Op::Extract:
        if (a.isConstant()) return constant(a.imm);
        if (a.op == Op::Table && inst_.type != Type::Mask) return builder_.emit(Op::Table, inst_.type, {}, a.imm);
        return inst_.op == Op::Extract && a.op == Op::Splat ? operand(a, 0) : kNoValue;
      case Op::Permute: return a.isConstant() && a == b ? a : kNoValue;
      case Op::Zip: return rezip();
      default: return kNoValue;
    }
  }

  Value laneBit() {
    if (a.op == Op::Ballot) return operand(a, 0);
    if (!a.isConstant() || builder_.lanes() == 0) return kNoValue;
    const uint64_t all = lowBits(builder_.lanes());
    return (a.imm & all) == 0 ? constant(0) : (a.imm & all) == all ? constant(1) : kNoValue;
  }

  Value rezip() {
    const bool undoes = a.op == Op::Unzip && b.op == Op::Unzip && a.imm == 0 && b.imm == 1 &&
                        operand(a, 0) == operand(b, 0) && operand(a, 1) == operand(b, 1);
    return undoes ? operand(a, inst_.imm) : kNoValue;
  }

  Value select() {
    if (a.isConstant()) return a.imm != 0 ? b : c;
    if (b == c || c.op == Op::Undef) return b;
    if (b.op == Op::Undef) return c;
    if (a.op == Op::Not) return make(Op::Select, operand(a, 0), c, b);
    if (b.op == Op::Select && operand(b, 0) == a) return make(Op::Select, a, operand(b, 1), c);
    if (c.op == Op::Select && operand(c, 0) == a) return make(Op::Select, a, b, operand(c, 2));
    if (!isBoolean(type_)) return kNoValue;
    if (b.is(1) || b == a) return make(Op::Or, a, c);
    if (b.is(0)) return make(Op::AndNot, c, a);
    return make(Op::Or, make(Op::And, a, b), make(Op::AndNot, c, c == a ? c : a));
  }

  Value add() {
    if (b.is(0)) return a;
    if (const auto inner = constantIn(a, Op::Add)) {
      return b.isConstant() ? plus(operand(a, 0), *inner + b.imm) : plus(make(Op::Add, operand(a, 0), b), *inner);
    }
    if (const auto inner = constantIn(b, Op::Add)) return plus(make(Op::Add, a, operand(b, 0)), *inner);
    return kNoValue;
  }

  Value subtract() {
    if (b.isConstant()) return plus(a, -b.imm);
    if (a == b) return constant(0);
    if (const auto inner = constantIn(a, Op::Add)) return plus(make(Op::Sub, operand(a, 0), b), *inner);
    if (const auto inner = constantIn(b, Op::Add)) {
      if (a.isConstant()) return make(Op::Sub, constant(a.imm - *inner), operand(b, 0));
      return plus(make(Op::Sub, a, operand(b, 0)), -*inner);
    }
    // What is left of a remainder by a power of two: x - (x >> 3 << 3) is x & 7.
    if (const auto left = constantIn(b, Op::Shl)) {
      const Term quotient = operand(b, 0);
      if (constantIn(quotient, Op::LShr) == left && operand(quotient, 0) == a) {
        return make(Op::And, a, constant(lowBits(*left)));
      }
    }
    return kNoValue;
  }

  Value multiply() {
    if (!b.isConstant()) return kNoValue;
    if (b.imm == 0) return b;
    if (std::has_single_bit(b.imm)) return make(Op::Shl, a, count(std::countr_zero(b.imm)));
    if (const auto inner = constantIn(a, Op::Add)) return plus(make(Op::Mul, operand(a, 0), b), *inner * b.imm);
    if (const auto inner = constantIn(a, Op::Mul)) return make(Op::Mul, operand(a, 0), constant(*inner * b.imm));
    return kNoValue;
  }

  // Granlund and Montgomery, "Division by Invariant Integers using Multiplication", figure 4.1.
  Value divideBy(uint64_t divisor) {
    if (divisor == 0) return constant(ones());
    if (std::has_single_bit(divisor)) return make(Op::LShr, a, count(std::countr_zero(divisor)));
    if (!isWord()) return kNoValue;
    const uint32_t log = std::bit_width(divisor);
    const uint64_t magic = (((uint64_t{1} << log) - divisor) << 32) / divisor + 1;
    const Value high = make(Op::UMulHi, a, constant(magic));
    const Value sum = make(Op::Add, make(Op::LShr, make(Op::Sub, a, high), count(1)), high);
    return make(Op::LShr, sum, count(log - 1));
  }

  /// A value whose low `width` bits are those of `x`, without the masks and sign extensions that change only the rest.
  Value lowPart(Term x, uint32_t width, uint32_t depth = 2) {
    if (const auto mask = constantIn(x, Op::And); mask && (~*mask & lowBits(width)) == 0) return operand(x, 0);
    if (const auto right = constantIn(x, Op::AShr); right && *right + width <= bits()) {
      if (constantIn(operand(x, 0), Op::Shl) == right) return operand(operand(x, 0), 0);
    }
    const bool isBitwise = x.op == Op::And || x.op == Op::Or || x.op == Op::Xor;
    return isBitwise && depth > 0 ? fromLowParts(x, width, depth - 1) : x;
  }
  /// The same for an operation whose low bits follow from its operands' low bits alone.
  Value fromLowParts(Term x, uint32_t width, uint32_t depth = 2) {
    const Value left = lowPart(operand(x, 0), width, depth);
    const Value right = x.op == Op::Shl ? operand(x, 1) : lowPart(operand(x, 1), width, depth);
    return left == operand(x, 0) && right == operand(x, 1) ? x : make(x.op, left, right);
  }

  /// How many of a word's top bits are sure to be alike.
  uint32_t signBits(Term x, uint32_t depth = 4) const {
    if (x.isConstant()) return std::max(std::countl_zero<uint32_t>(x.imm), std::countl_one<uint32_t>(x.imm));
    if (const auto right = constantIn(x, Op::AShr)) return *right + 1;
    const uint32_t zeros = std::countl_zero(builder_.upperBound(x));
    const bool keepsSign = x.op == Op::SMin || x.op == Op::SMax || x.op == Op::And || x.op == Op::Or || x.op == Op::Xor;
    if (!keepsSign || depth == 0) return zeros;
    return std::max(zeros, std::min(signBits(operand(x, 0), depth - 1), signBits(operand(x, 1), depth - 1)));
  }

  // A value that is at most 5 can have only the bits 0b111, so `& 8` gives zero and `& 15` changes nothing.
  Value bitAnd() {
    if (a == b) return a;
    if (b.op == Op::Not) return make(Op::AndNot, a, operand(b, 0));
    if (!b.isConstant()) return a.op == Op::Not ? make(Op::AndNot, b, operand(a, 0)) : kNoValue;
    const uint64_t possible = lowBits(std::bit_width(bound(a)));
    if ((possible & b.imm) == 0) return constant(0);
    if ((possible & ~b.imm) == 0) return a;
    if (const auto inner = constantIn(a, Op::And)) return make(Op::And, operand(a, 0), constant(*inner & b.imm));
    if (!isWord() || (b.imm != 0xff && b.imm != 0xffff)) return kNoValue;
    // Arithmetic on 8 or 16 bits masks each result, but a chain of it needs only the last mask.
    const bool carriesUpwards = a.op == Op::Add || a.op == Op::Sub || a.op == Op::Mul || a.op == Op::Shl;
    const Value plain = carriesUpwards ? fromLowParts(a, std::bit_width(b.imm)) : lowPart(a, std::bit_width(b.imm));
    return plain != a ? make(Op::And, plain, b) : kNoValue;
  }

  Value andNot() {
    if (b.isConstant()) return make(Op::And, a, constant(~b.imm));
    if (a == b || a.is(0)) return constant(0);
    if (a.is(ones())) return make(Op::Not, b);
    return b.op == Op::Not ? make(Op::And, a, operand(b, 0)) : kNoValue;
  }

  Value negate() {
    const auto swapped = [&](Op op) { return builder_.alu(op, {operand(a, 1), operand(a, 0)}); };
    switch (a.op) {
      case Op::Not: return operand(a, 0);
      case Op::Eq: return swapped(Op::Ne);
      case Op::Ne: return swapped(Op::Eq);
      case Op::ULt: return swapped(Op::ULe);
      case Op::ULe: return swapped(Op::ULt);
      case Op::SLt: return swapped(Op::SLe);
      case Op::SLe: return swapped(Op::SLt);
      case Op::FEq: return swapped(Op::FNe);
      case Op::FNe: return swapped(Op::FEq);
      default: return kNoValue;
    }
  }

  Value shift() {
    const Op op = inst_.op;
    if (a.is(0)) return a;
    if (op == Op::AShr && isNonNegative(a)) return make(Op::LShr, a, b);
    if (!b.isConstant()) return kNoValue;
    if (b.imm >= bits()) return make(op, a, count(b.imm % bits()));
    if (b.imm == 0) return a;
    if (op == Op::LShr && bound(a) >> b.imm == 0) return constant(0);
    if (const auto inner = constantIn(a, op)) {
      const uint64_t total = *inner + b.imm;
      if (total >= bits() && op != Op::AShr) return constant(0);
      return make(op, operand(a, 0), count(std::min<uint64_t>(total, bits() - 1)));
    }
    if (op == Op::AShr && isWord() && constantIn(a, Op::Shl) == b.imm && signBits(operand(a, 0)) > b.imm)
      return operand(a, 0);
    if (op != Op::Shl) return kNoValue;
    if (isWord() && (b.imm == 16 || b.imm == 24)) {
      if (const Value plain = lowPart(a, 32 - b.imm); plain != a) return make(op, plain, b);
    }
    if (const auto inner = constantIn(a, Op::Add)) return plus(make(op, operand(a, 0), b), *inner << b.imm);
    if (const auto inner = constantIn(a, Op::Mul)) return make(Op::Mul, operand(a, 0), constant(*inner << b.imm));
    return kNoValue;
  }

  Value extremum() {
    if (a == b) return a;
    if (!b.isConstant()) return kNoValue;
    const bool isSigned = inst_.op == Op::SMin || inst_.op == Op::SMax;
    if (isSigned && !(isNonNegative(a) && isNonNegative(b))) return kNoValue;
    const bool isMin = inst_.op == Op::UMin || inst_.op == Op::SMin;
    if (b.imm == 0) return isMin ? b : a;
    if (bound(a) <= b.imm) return isMin ? a : b;
    return kNoValue;
  }

  Value compare() {
    const Op op = inst_.op;
    if (isBoolean(type_)) return op == Op::Ne ? make(Op::Xor, a, b) : make(Op::Not, make(Op::Xor, a, b));
    if (a == b) return constant(op == Op::Eq || op == Op::ULe || op == Op::SLe);
    if (op == Op::SLt || op == Op::SLe) {
      if (b.isConstant() && isNonNegative(a) && isNonNegative(b) && bound(a) < b.imm) return constant(1);
      return kNoValue;
    }
    if (op == Op::ULe && a.is(0)) return constant(1);
    if (!b.isConstant()) return kNoValue;
    if (bound(a) < b.imm) return constant(op != Op::Eq);
    if (op == Op::ULt && b.imm == 0) return constant(0);
    // A boolean that went through an integer.
    if (a.op == Op::Select && operand(a, 1).isConstant() && operand(a, 2).isConstant()) {
      return make(Op::Select, operand(a, 0), make(op, operand(a, 1), b), make(op, operand(a, 2), b));
    }
    return kNoValue;
  }

  uint64_t floatBits(double value) const {
    return type_ == Type::I64 ? std::bit_cast<uint64_t>(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  bool isContractibleProduct(Term x) const { return x.op == Op::FMul && (x.flags & inst_.flags & kContract) != 0; }
  /// A product by a power of two has no rounding that fusing could skip.
  bool isExactProduct(Term x) const { return isContractibleProduct(x) && hasExactReciprocal(operand(x, 1)); }
  bool hasNegatedFactor(Term x) const {
    return x.op == Op::FMul && (operand(x, 0).op == Op::FNeg || operand(x, 1).op == Op::FNeg);
  }
  Value negated(Value x) { return builder_.alu(Op::FNeg, {x}); }
  Value fma(Value x, Value y, Value z) { return builder_.alu(Op::Fma, {x, y, z}); }

  // Whether to fuse never depends on other uses of the product, so that removing an output cannot change a value.
  Value floatSum() {
    if (b.is(floatBits(-0.0)) || ((inst_.flags & kContract) != 0 && b.is(0))) return a;
    if (b.op == Op::FNeg) return make(Op::FSub, a, operand(b, 0));
    if (a.op == Op::FNeg) return make(Op::FSub, b, operand(a, 0));
    // `-x * s + y * s` is a difference in disguise.
    if (hasNegatedFactor(a) || hasNegatedFactor(b)) return kNoValue;
    if (isContractibleProduct(b)) return fma(operand(b, 0), operand(b, 1), a);
    return isContractibleProduct(a) ? fma(operand(a, 0), operand(a, 1), b) : kNoValue;
  }

  // Programs count on equal values giving zero. Fused, `x * s - y * s` would give the rounding error of one product,
  // and `x * s - floor(x * s)` could be negative. So a difference keeps its roundings.
  Value floatDifference() {
    if (isExactProduct(b)) return fma(negated(operand(b, 0)), operand(b, 1), a);
    if (isExactProduct(a)) return fma(operand(a, 0), operand(a, 1), negated(b));
    return b.op == Op::FNeg ? builder_.alu(Op::FAdd, {a, operand(b, 0)}) : b.is(0) ? a : kNoValue;
  }

  Value floatingPoint() {
    switch (inst_.op) {
      case Op::FAdd: return floatSum();
      case Op::FSub: return floatDifference();
      case Op::FMul: return b.is(floatBits(1)) ? a : b.is(floatBits(-1)) ? negated(a) : kNoValue;
      case Op::FDiv:
        return hasExactReciprocal(b) ? make(Op::FMul, a, make(Op::FDiv, constant(floatBits(1)), b)) : kNoValue;
      case Op::Fma: return b.is(floatBits(1)) ? builder_.alu(Op::FAdd, {a, c}) : kNoValue;
      case Op::FNeg: return a.op == Op::FNeg ? operand(a, 0) : kNoValue;
      case Op::UToF: return isNonNegative(a) ? builder_.alu(Op::SToF, {a}) : kNoValue;
      case Op::FToHalf: return a.op == Op::HalfToF ? make(Op::And, operand(a, 0), constant(0xffff)) : kNoValue;
      case Op::HalfToF: return constantIn(a, Op::And) == 0xffff ? builder_.alu(Op::HalfToF, {operand(a, 0)}) : kNoValue;
      default: return kNoValue;
    }
  }

  /// Whether it is a power of two whose reciprocal is a normal number too: no mantissa, and an exponent off the ends.
  bool hasExactReciprocal(Term x) const {
    const uint64_t exponent = x.imm >> 23 & 0xff;
    return isWord() && x.isConstant() && (x.imm & lowBits(23)) == 0 && exponent > 1 && exponent < 253;
  }

  Builder& builder_;
  const Inst& inst_;
  size_t count_;
  Type type_ = Type::Void;
  Term a, b, c;
};

}  // namespace

Value simplify(Builder& builder, const Inst& inst, std::span<const Value> args) {
  return Simplifier(builder, inst, args).run();
}

uint32_t findUpperBound(const Builder& builder, const Inst& inst, std::span<const Value> args) {
  const auto of = [&](size_t index) -> uint64_t { return builder.upperBound(args[index]); };
  const auto saturated = [](uint64_t bound) { return static_cast<uint32_t>(std::min<uint64_t>(bound, UINT32_MAX)); };
  switch (inst.op) {
    case Op::Const: return inst.imm;
    case Op::LaneId: return (builder.lanes() != 0 ? builder.lanes() : kMaxLanes) - 1;
    case Op::Fiber:
    case Op::Ballot:
    case Op::FToHalf: return 0xffff;
    case Op::PopCount:
    case Op::Clz:
    case Op::Ctz: return 32;
    case Op::Load: return saturated(lowBits(8 * Access::decode(inst.imm).bytes));
    case Op::Add: return saturated(of(0) + of(1));
    case Op::Mul: return saturated(of(0) * of(1));
    case Op::And:
    case Op::UMin: return std::min(of(0), of(1));
    case Op::UMax: return std::max(of(0), of(1));
    case Op::Or:
    case Op::Xor: return lowBits(std::bit_width(of(0) | of(1)));
    case Op::Select: return std::max(of(1), of(2));
    case Op::Shl: return of(1) < 32 ? saturated(of(0) << of(1)) : UINT32_MAX;
    case Op::LShr: return of(0) >> builder.constantOf(args[1]).value_or(0) % 32;
    case Op::AndNot:
    case Op::Splat:
    case Op::Shuffle:
    case Op::Extract: return of(0);
    default: return UINT32_MAX;
  }
}

}  // namespace pumice::ir
