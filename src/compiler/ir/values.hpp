// Typed values with operators, so that a generator reads like the arithmetic that it emits. It describes one lane;
// the back end finds what is uniform, turns branches into masks and chooses how memory is read.
//
//   F32 lerp(F32 a, F32 b, F32 t) { return fma(t, b - a, a); }
//   if (key.srgb) rgb = srgbToLinear(rgb);           // decided while generating
//   when(outside, [&] { texel.set(border); });       // decided at run time
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <span>

#include "compiler/ir/builder.hpp"

namespace pumice::ir {

/// A value of some builder, or a literal that belongs to none yet.
struct Operand {
  Builder* builder = nullptr;
  uint64_t payload = 0;  ///< The Value, or the literal's bits.
  Type type = Type::Void;

  Value in(Builder& target) const {
    return builder != nullptr ? static_cast<Value>(payload) : target.constant(type, payload);
  }
  /// The bits, if they are known while generating.
  std::optional<uint64_t> constant() const {
    return builder != nullptr ? builder->constantOf(static_cast<Value>(payload)) : payload;
  }
};

/// Emits an ALU or cross-lane opcode in the operands' builder; literals alone give a literal.
Operand apply(Op op, std::initializer_list<Operand> operands, uint64_t imm = 0);
Operand divide(Operand a, Operand b, bool isSigned);

template <typename Host>
struct Scalar : Operand {
  static constexpr Type kType = std::same_as<Host, bool> ? Type::Bool : sizeof(Host) == 8 ? Type::I64 : Type::I32;
  static constexpr bool kIsFloat = std::floating_point<Host>;
  static constexpr bool kIsSigned = std::signed_integral<Host>;
  using Condition = Scalar<bool>;
  using Count = Scalar<uint32_t>;

  /// Zero.
  constexpr Scalar() : Operand{nullptr, 0, kType} {}
  template <typename Literal>
  requires(std::is_arithmetic_v<Literal> || std::is_enum_v<Literal>) constexpr Scalar(Literal literal)
      : Operand{nullptr, bitsOf(static_cast<Host>(literal)), kType} {}
  Scalar(Builder& owner, Value value) : Operand{&owner, value, kType} {}
  /// The same bits, seen as this type.
  explicit Scalar(const Operand& operand) : Operand(operand) {}

  friend Scalar operator+(Scalar a, Scalar b) { return make(kIsFloat ? Op::FAdd : Op::Add, {a, b}); }
  friend Scalar operator-(Scalar a, Scalar b) { return make(kIsFloat ? Op::FSub : Op::Sub, {a, b}); }
  friend Scalar operator*(Scalar a, Scalar b) { return make(kIsFloat ? Op::FMul : Op::Mul, {a, b}); }
  friend Scalar operator/(Scalar a, Scalar b) {
    return kIsFloat ? make(Op::FDiv, {a, b}) : Scalar(divide(a, b, kIsSigned));
  }
  friend Scalar operator%(Scalar a, Scalar b) requires(!kIsFloat) { return a - a / b * b; }
  friend Scalar operator-(Scalar a) { return kIsFloat ? make(Op::FNeg, {a}) : Scalar() - a; }
  friend Scalar operator&(Scalar a, Scalar b) { return make(Op::And, {a, b}); }
  friend Scalar operator|(Scalar a, Scalar b) { return make(Op::Or, {a, b}); }
  friend Scalar operator^(Scalar a, Scalar b) { return make(Op::Xor, {a, b}); }
  friend Scalar operator~(Scalar a) { return make(Op::Not, {a}); }
  friend Scalar operator!(Scalar a) requires(kType == Type::Bool) { return ~a; }
  friend Scalar operator<<(Scalar a, Count count) { return make(Op::Shl, {a, count}); }
  friend Scalar operator>>(Scalar a, Count count) { return make(kIsSigned ? Op::AShr : Op::LShr, {a, count}); }

  friend Condition operator==(Scalar a, Scalar b) { return Condition(apply(kIsFloat ? Op::FEq : Op::Eq, {a, b})); }
  friend Condition operator!=(Scalar a, Scalar b) { return Condition(apply(kIsFloat ? Op::FNe : Op::Ne, {a, b})); }
  friend Condition operator<(Scalar a, Scalar b) { return Condition(apply(pick(Op::FLt, Op::SLt, Op::ULt), {a, b})); }
  friend Condition operator<=(Scalar a, Scalar b) { return Condition(apply(pick(Op::FLe, Op::SLe, Op::ULe), {a, b})); }
  friend Condition operator>(Scalar a, Scalar b) { return b < a; }
  friend Condition operator>=(Scalar a, Scalar b) { return b <= a; }

  Scalar& operator+=(Scalar other) { return *this = *this + other; }
  Scalar& operator-=(Scalar other) { return *this = *this - other; }
  Scalar& operator*=(Scalar other) { return *this = *this * other; }
  Scalar& operator&=(Scalar other) { return *this = *this & other; }
  Scalar& operator|=(Scalar other) { return *this = *this | other; }

  /// For floats these give `b` if either is NaN, so `clamp` turns NaN into `low`.
  friend Scalar min(Scalar a, Scalar b) { return make(pick(Op::FMin, Op::SMin, Op::UMin), {a, b}); }
  friend Scalar max(Scalar a, Scalar b) { return make(pick(Op::FMax, Op::SMax, Op::UMax), {a, b}); }
  friend Scalar clamp(Scalar x, Scalar low, Scalar high) { return min(max(x, low), high); }
  friend Scalar select(Condition condition, Scalar a, Scalar b) { return make(Op::Select, {condition, a, b}); }
  friend Scalar abs(Scalar a) { return kIsFloat ? make(Op::AndNot, {a, Scalar(-0.0)}) : max(a, -a); }

  friend Scalar fma(Scalar a, Scalar b, Scalar c) requires(kIsFloat) { return make(Op::Fma, {a, b, c}); }
  friend Scalar sqrt(Scalar a) requires(kIsFloat) { return make(Op::FSqrt, {a}); }
  friend Scalar floor(Scalar a) requires(kIsFloat) { return make(Op::FFloor, {a}); }
  friend Scalar ceil(Scalar a) requires(kIsFloat) { return make(Op::FCeil, {a}); }
  friend Scalar trunc(Scalar a) requires(kIsFloat) { return make(Op::FTrunc, {a}); }
  friend Scalar roundEven(Scalar a) requires(kIsFloat) { return make(Op::FRound, {a}); }

  /// The value of another lane: uniform if `lane` is, and one permutation if `lane` follows from laneId alone.
  friend Scalar shuffle(Scalar value, Count lane) { return make(Op::Shuffle, {value, lane}); }

  static Scalar make(Op op, std::initializer_list<Operand> operands, uint64_t imm = 0) {
    return Scalar(apply(op, operands, imm));
  }

 private:
  static constexpr Op pick(Op forFloat, Op forSigned, Op forUnsigned) {
    return kIsFloat ? forFloat : kIsSigned ? forSigned : forUnsigned;
  }
  static constexpr uint64_t bitsOf(Host literal) {
    if constexpr (kType == Type::Bool) {
      return literal ? 1 : 0;
    } else {
      return std::bit_cast<std::conditional_t<kType == Type::I64, uint64_t, uint32_t>>(literal);
    }
  }
};

using Bool = Scalar<bool>;
using I32 = Scalar<int32_t>;
using U32 = Scalar<uint32_t>;
using F32 = Scalar<float>;
using I64 = Scalar<int64_t>;
using U64 = Scalar<uint64_t>;
using F64 = Scalar<double>;
using Pointer = U64;

// Conversions of value. To keep the bits instead, construct: U32(someFloat). A float that is truncated or rounded
// to an integer should fit it.
inline F32 toFloat(I32 x) { return F32::make(Op::SToF, {x}); }
inline F32 toFloat(U32 x) { return F32::make(Op::UToF, {x}); }
/// As the low word of the double 2^52, whose last place is worth 1, `x` makes 2^52 + x.
inline F64 toDouble(U32 x) { return F64::make(Op::Pack64, {x, U32(0x43300000)}) - 0x1p52; }
inline I32 truncateToInt(F32 x) { return I32::make(Op::FToS, {x}); }
inline I32 roundToInt(F32 x) { return I32::make(Op::FRoundToS, {x}); }
inline I32 saturateToInt(F32 x) { return I32::make(Op::FToSSat, {x}); }
inline U32 saturateToUnsigned(F32 x) { return U32::make(Op::FToUSat, {x}); }
inline F32 halfToFloat(U32 x) { return F32::make(Op::HalfToF, {x}); }
inline U32 floatToHalf(F32 x) { return U32::make(Op::FToHalf, {x}); }
inline U64 pack64(U32 low, U32 high) { return U64::make(Op::Pack64, {low, high}); }
inline U64 widen(U32 x) { return pack64(x, 0); }
inline I64 widen(I32 x) { return I64(pack64(U32(x), U32(x >> 31))); }
inline U32 low32(U64 x) { return U32::make(Op::Low32, {x}); }
inline U32 high32(U64 x) { return U32::make(Op::High32, {x}); }
inline U32 popCount(U32 x) { return U32::make(Op::PopCount, {x}); }
inline U32 countLeadingZeros(U32 x) { return U32::make(Op::Clz, {x}); }
inline U32 countTrailingZeros(U32 x) { return U32::make(Op::Ctz, {x}); }

/// By Horner's rule, with the constant term first.
F32 polynomial(F32 x, std::initializer_list<float> coefficients);

// The kernel's arguments, and its lanes. `any`, `all` and `ballot` see inactive lanes too.
inline Pointer constantsPointer(Builder& b) { return {b, b.emit(Op::Constants, Type::I64)}; }
inline Pointer workPointer(Builder& b) { return {b, b.emit(Op::Work, Type::I64)}; }
inline U32 fiberIndex(Builder& b) { return {b, b.emit(Op::Fiber, Type::I32)}; }
inline U32 laneId(Builder& b) { return {b, b.emit(Op::LaneId, Type::I32)}; }
inline Bool isActive(Builder& b) { return {b, b.emit(Op::Active, Type::Bool)}; }
inline Bool any(Bool x) { return Bool::make(Op::Any, {x}); }
/// `any`, for a condition that only skips needless work: it may also hold when no lane asks for that work. Unlike
/// `any`, it keeps fibers in lockstep, if it or its negation is the whole condition.
inline Bool anyMay(Bool x) { return Bool::make(Op::Any, {x}, static_cast<uint64_t>(AnyKind::Hint)); }
inline Bool all(Bool x) { return !any(!x); }
inline U32 ballot(Builder& b, Bool x) { return {b, b.emit(Op::Ballot, Type::I32, {x.in(b)})}; }
inline Bool laneBit(Builder& b, U32 bits) { return {b, b.emit(Op::LaneBit, Type::Bool, {bits.in(b)})}; }
inline U32 firstActiveLane(Builder& b) { return countTrailingZeros(ballot(b, isActive(b))); }

/// Where a load, store or atomic goes. Accesses at one offset plus different constants are read together, so load
/// each word of a vector or of a pair of texels on its own.
struct Address {
  Pointer pointer;
  U32 offset;
  uint8_t flags = 0;  ///< AccessFlag
  std::optional<U32> size;
  MemoryOrder order;

  Address operator+(U32 bytes) const { return {pointer, offset + bytes, flags, size, order}; }
};

Operand loadBytes(Builder& b, const Address& address, uint32_t bytes);
/// `bytes` is for 8- and 16-bit elements of a U32.
template <typename T>
T load(Builder& b, const Address& address, uint32_t bytes = T::kType == Type::I64 ? 8 : 4) {
  return T(loadBytes(b, address, bytes));
}
/// `bytes` of 0 stores the whole value.
void store(Builder& b, const Address& address, Operand value, uint32_t bytes = 0);
Operand atomic(Builder& b, AtomicOp op, const Address& address, Operand value, std::optional<Operand> comparator = {});

inline void prefetch(Builder& b, const Address& address, bool forWriting = false) {
  b.emit(Op::Prefetch, Type::Void, {address.pointer.in(b), address.offset.in(b)}, forWriting ? 1 : 0);
}

/// Runs `callable->run(context, io)`. Slot n of `io` is 32-bit lanes at byte n * kCallSlotBytes: the arguments on
/// entry, the results on return. Both pointers must be uniform. Live registers are saved around it.
void call(Builder& b, Pointer callable, Pointer context, std::span<const Operand> args, std::span<U32> results);
inline constexpr uint32_t kCallSlotBytes = 4 * kMaxLanes;

/// A per-lane variable, to carry a value out of a branch or around a loop.
template <typename T>
class Variable {
 public:
  explicit Variable(Builder& b) : builder_(&b), var_(b.declare(T::kType)) {}
  Variable(Builder& b, T initial) : Variable(b) { set(initial); }

  T get() const { return {*builder_, builder_->get(var_)}; }
  void set(T value) const { builder_->set(var_, value.in(*builder_)); }

 private:
  Builder* builder_;
  Value var_;
};

/// The way out of a `block` or `loop`.
struct Exit {
  Builder* builder;
  Value label;

  void take() const { builder->breakTo(label); }
  void takeIf(Bool condition) const { builder->breakIf(condition.in(*builder), label); }
};

// Run-time control flow. A uniform condition, such as any(x), becomes a plain branch. An arm that a constant
// condition rules out is not generated.
using Body = FunctionRef<void()>;
void when(Bool condition, Body then);
void when(Bool condition, Body then, Body otherwise);
void rarely(Bool condition, Body then);
void rarely(Bool condition, Body then, Body otherwise);
/// No other fiber runs while one is in `body`. Of twins in lockstep, the first runs it first.
void inTurn(Builder& b, Body body);
void block(Builder& b, FunctionRef<void(Exit)> body);
/// It must end. A shader's loops, which need not, use Builder::beginLoop.
void loop(Builder& b, FunctionRef<void(Exit)> body);
void forRange(Builder& b, U32 first, U32 limit, U32 step, FunctionRef<void(U32)> body);
/// Runs `body` for `first`, `first + step` and so on, until it gives a uniform false. It is never unrolled. Without
/// kBounded it also ends when the kernel is cancelled.
void repeat(Builder& b, U32 first, U32 step, FunctionRef<Bool(U32)> body, uint8_t flags = kBounded);
/// Runs `body` once for each distinct `value` among the active lanes, in those lanes, giving it as a uniform.
void forEachDistinct(Builder& b, U32 value, FunctionRef<void(U32)> body);

}  // namespace pumice::ir
