#include "compiler/backend/emulation.hpp"

#include "compiler/backend/linear.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

struct Halves {
  U32 low;
  U32 high;

  explicit Halves(const Operand& wide) : low(low32(U64(wide))), high(high32(U64(wide))) {}
};

Bool wideLess(const Halves& a, const Halves& b, bool isSigned) {
  const Bool highIsLess = isSigned ? I32(a.high) < I32(b.high) : a.high < b.high;
  return highIsLess | ((a.high == b.high) & (a.low < b.low));
}

// Shifts count modulo 32, so `(low >> 1) >> ~count` is `low >> (32 - count)`, but also gives zero for a count of 0.
U64 wideShift(Op op, const Halves& a, U32 count) {
  const Bool crosses = (count & 32) != 0;
  if (op == Op::Shl) {
    const U32 low = a.low << count;
    const U32 high = a.high << count | (a.low >> 1) >> ~count;
    return pack64(select(crosses, U32(0), low), select(crosses, low, high));
  }
  const U32 high = U32::make(op, {a.high, count});
  const U32 low = a.low >> count | (a.high << 1) << ~count;
  const U32 fill = op == Op::AShr ? U32(I32(a.high) >> 31) : U32(0);
  return pack64(select(crosses, high, low), select(crosses, fill, high));
}

Operand selectAny(Bool condition, Operand a, Operand b) {
  if (a.type != Type::I64) return apply(Op::Select, {condition, a, b});
  const Halves x(a), y(b);
  return pack64(select(condition, x.low, y.low), select(condition, x.high, y.high));
}

U32 leadingZeros(U32 x) {
  // Clearing the bit below each set one keeps the conversion from rounding up to the next power of two. The exponent of
  // 2^31 is 158, and that of 5 is 129, which gives 29. A set top bit becomes the sign, so the difference stops at 0.
  const U32 signAndExponent = U32(toFloat(I32(x & ~(x >> 1)))) >> 23;
  return min(U32::make(Op::SubSat16, {U32(158), signAndExponent}), U32(32));
}

// `x & -x` is the lowest set bit alone, and 1 has the exponent 127. For zero the difference wraps.
U32 trailingZeros(U32 x) { return min((U32(toFloat(I32(x & -x))) << 1 >> 24) - 127, U32(32)); }

// A sum with this has no fraction, so it rounds to the nearest integer. That stands in its low bits, in two's
// complement.
constexpr double kRounder = 0x1.8p52;
constexpr double kWordWeight = 0x1p32;

/// `x * 2^32`, made as `toDouble` makes `x`, but in the low word of 2^84.
F64 highWordToDouble(U32 x) { return F64(pack64(x, 0x45300000)) - 0x1p84; }

/// For a divisor other than zero. Divisions by one divisor share its reciprocal.
U32 divideWords(U32 x, U32 divisor) {
  // A quotient that is not whole lies at least 1 / (x + 1) of itself below the next integer. While x is below 2^23,
  // a float's rounding cannot cross that gap.
  constexpr uint32_t kFitsFloat = 1 << 23;
  if (x.builder != nullptr && x.builder->upperBound(x.in(*x.builder)) < kFitsFloat)
    return U32(truncateToInt(toFloat(x) / toFloat(divisor)));
  // The quotient is the integer nearest to (x + 1/2) / d - 1/2. That is at least 1 / 2d from a tie, and the rounding of
  // the reciprocal moves it by at most 2^-21 / d.
  const F64 d = toDouble(divisor);
  return low32(U64(fma(toDouble(x) + fma(d, F64(-0.5), F64(0.5)), 1.0 / d, F64(kRounder))));
}

/// Long division with two digits of 32 bits, for a divisor other than zero. Each digit is rounded to the nearest, so
/// what it leaves may be negative.
U64 divideWide(const Halves& x, const Halves& divisor) {
  if (x.high.constant() == 0 && divisor.high.constant() == 0) return widen(divideWords(x.low, divisor.low));
  const F64 divisorLow = toDouble(divisor.low);
  const F64 divisorHigh = highWordToDouble(divisor.high);
  const F64 d = divisorHigh + divisorLow;
  const F64 reciprocal = 1.0 / d;
  const F64 low = toDouble(x.low);
  const F64 high = highWordToDouble(x.high);

  // Unless the first digit is zero, d is below 2^34 and so exact. Then `left` is exact too.
  const F64 first = fma(high, reciprocal, F64(kRounder * kWordWeight));
  const F64 left = fma(kRounder * kWordWeight - first, d, high);
  // The second digit is right or one too large, which the remainder's sign tells. The inner product is exact, and the
  // outer one rounds only above 2^53, where adding `low` cannot change a sign.
  const F64 second = fma(left + low, reciprocal, F64(kRounder));
  const F64 negated = kRounder - second;
  const F64 remainder = fma(negated, divisorLow, fma(negated, divisorHigh, left)) + low;
  const U64 digit(second + floor(remainder * 0x1p-70));
  return pack64(low32(digit), low32(U64(first)) + high32(digit) - high32(U64(F64(kRounder))));
}

constexpr Op aluOf(AtomicOp op) {
  constexpr Op kOps[] = {Op::Add,  Op::And,  Op::Or,   Op::Xor,  Op::UMin, Op::UMax,
                         Op::SMin, Op::SMax, Op::FAdd, Op::FMin, Op::FMax};
  return kOps[static_cast<size_t>(op)];
}

Operand update(AtomicOp op, Operand old, Operand value, Operand comparator) {
  if (op == AtomicOp::Exchange) return value;
  if (op == AtomicOp::CompareExchange) return apply(Op::Select, {apply(Op::Eq, {old, comparator}), value, old});
  const Operand updated = apply(aluOf(op), {value, old});
  if (op != AtomicOp::FMin && op != AtomicOp::FMax) return updated;
  return apply(Op::Select, {apply(Op::FNe, {old, old}), value, updated});
}

/// One atomic operation, with every operand uniform.
Operand atomicOnce(Builder& b, AtomicOp op, const Address& address, Operand value, Operand comparator) {
  const uint32_t bytes = value.type == Type::I64 ? 8 : 4;
  const Address unchecked{address.pointer, address.offset, static_cast<uint8_t>((address.flags & kShared) | kVolatile)};
  if ((address.flags & (kShared | kOwned)) != 0) {
    const Operand old = loadBytes(b, unchecked, bytes);
    store(b, unchecked, update(op, old, value, comparator));
    return old;
  }
  const uint64_t access = LinearAccess{.bytes = static_cast<uint16_t>(bytes)}.encode();
  const Value pointer = address.pointer.in(b);
  const Value offset = address.offset.in(b);
  const auto swap = [&](Operand desired, Operand expected) {
    return Operand{&b, b.emit(Op::CompareSwap, value.type, {pointer, offset, desired.in(b), expected.in(b)}, access),
                   value.type};
  };
  if (op == AtomicOp::Add)
    return {&b, b.emit(Op::FetchAdd, value.type, {pointer, offset, value.in(b)}, access), value.type};
  if (op == AtomicOp::CompareExchange) return swap(value, comparator);
  Operand old;
  loop(b, [&](Exit exit) {
    old = loadBytes(b, unchecked, bytes);
    const Operand desired = update(op, old, value, comparator);
    // Most minima and maxima change nothing, and need not take the cache line from other threads.
    exit.takeIf(Bool(apply(Op::Eq, {desired, old})));
    exit.takeIf(Bool(apply(Op::Eq, {swap(desired, old), old})));
  });
  return old;
}

/// The lanes combine their values first, and each is given what it would have seen had they gone in order.
U32 atomicCombined(Builder& b, AtomicOp op, const Address& address, U32 value) {
  constexpr uint32_t kIdentities[] = {0, UINT32_MAX, 0, 0, UINT32_MAX, 0, INT32_MAX, 0x80000000};
  const U32 identity = kIdentities[static_cast<size_t>(op)];
  const U32 lane = laneId(b);
  const auto shifted = [&](U32 x, uint32_t by) { return select(lane >= by, shuffle(x, lane - by), identity); };
  U32 scan = select(isActive(b), value, identity);
  for (uint32_t by = 1; by < b.lanes(); by *= 2) scan = U32::make(aluOf(op), {scan, shifted(scan, by)});
  const bool counts = op == AtomicOp::Add && value.constant();
  const U32 total = counts ? popCount(ballot(b, isActive(b))) * value : shuffle(scan, b.lanes() - 1);
  return U32::make(aluOf(op), {atomicOnce(b, op, address, total, total), shifted(scan, 1)});
}

}  // namespace

Operand readLane(Operand value, U32 lane) {
  if (value.type != Type::I64) return apply(Op::Shuffle, {value, lane});
  const Halves halves(value);
  return pack64(shuffle(halves.low, lane), shuffle(halves.high, lane));
}

Operand forEachLane(Builder& b, Bool wanted, Type type, FunctionRef<Operand(U32)> body) {
  const Variable<U32> left(b, ballot(b, wanted & isActive(b)));
  const AnyWidthVariable result(b, type);
  loop(b, [&](Exit exit) {
    const U32 bits = left.get();
    exit.takeIf(bits == 0);
    const Operand own = body(countTrailingZeros(bits));
    // Of 0b0110, `bits & -bits` is this lane, 0b0010, and `bits & (bits - 1)` the rest, 0b0100.
    result.set(selectAny(laneBit(b, bits & -bits), own, result.get()));
    left.set(bits & (bits - 1));
  });
  return result.get();
}

Operand emulateWide(Op op, std::span<const Operand> args) {
  if (op == Op::Select) return selectAny(Bool(args[0]), args[1], args[2]);
  const Halves x(args[0]);
  if (op == Op::Not) return pack64(~x.low, ~x.high);
  if (has(op, kShift)) return wideShift(op, x, U32(args[1]));
  const Halves y(args[1]);
  switch (op) {
    case Op::Add: {
      const U32 low = x.low + y.low;
      return pack64(low, x.high + y.high + select(low < x.low, U32(1), U32(0)));
    }
    case Op::Sub: return pack64(x.low - y.low, x.high - y.high - select(x.low < y.low, U32(1), U32(0)));
    case Op::Mul: return pack64(x.low * y.low, U32::make(Op::UMulHi, {x.low, y.low}) + x.low * y.high + x.high * y.low);
    case Op::UDiv: return selectAny((y.low | y.high) == 0, U64(UINT64_MAX), divideWide(x, y));
    case Op::Eq: return (x.low == y.low) & (x.high == y.high);
    case Op::Ne: return (x.low != y.low) | (x.high != y.high);
    case Op::ULt:
    case Op::SLt: return wideLess(x, y, op == Op::SLt);
    case Op::ULe:
    case Op::SLe: return !wideLess(y, x, op == Op::SLe);
    case Op::UMin:
    case Op::SMin: return selectAny(wideLess(x, y, op == Op::SMin), args[0], args[1]);
    case Op::UMax:
    case Op::SMax: return selectAny(wideLess(x, y, op == Op::SMax), args[1], args[0]);
    default: return pack64(U32::make(op, {x.low, y.low}), U32::make(op, {x.high, y.high}));
  }
}

U32 emulateNarrow(Op op, std::span<const Operand> args) {
  U32 x(args[0]);
  switch (op) {
    case Op::UDiv: return select(U32(args[1]) == 0, U32(UINT32_MAX), divideWords(x, U32(args[1])));
    case Op::Clz: return leadingZeros(x);
    case Op::Ctz: return trailingZeros(x);
    default:
      // Counts in fields of 2, 4 and 8 bits. The product sums the four bytes in the top one.
      x -= x >> 1 & 0x55555555;
      x = (x & 0x33333333) + (x >> 2 & 0x33333333);
      return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
  }
}

// As for a constant divisor, but with the multiplier worked out at run time, once.
U32 divideByUniform(U32 x, U32 divisor) {
  const U32 log = 32 - countLeadingZeros(divisor - 1);
  const U32 magic = low32((((U64(1) << log) - widen(divisor)) << 32) / widen(divisor)) + 1;
  const U32 high = U32::make(Op::UMulHi, {x, magic});
  const U32 first = min(log, U32(1));
  return (((x - high) >> first) + high) >> (log - first) | select(divisor == 0, U32(UINT32_MAX), U32(0));
}

Operand emulateAtomic(Builder& b, AtomicOp op, const Address& address, bool offsetIsUniform, Operand value,
                      Operand comparator, bool resultIsUsed) {
  const uint32_t slack = value.type == Type::I64 ? 7 : 3;
  const Bool inBounds = address.size ? address.offset < max(*address.size, U32(slack)) - slack : Bool(true);
  if (offsetIsUniform && value.type == Type::I32 && op <= AtomicOp::SMax) {
    const Variable<U32> result(b, 0);
    when(inBounds, [&] { result.set(atomicCombined(b, op, address, U32(value))); });
    return result.get();
  }
  const auto performWhere = [&](Bool wanted) {
    return forEachLane(b, inBounds & wanted, value.type, [&](U32 lane) {
      const Address own{address.pointer, shuffle(address.offset, lane), address.flags};
      return atomicOnce(b, op, own, readLane(value, lane), readLane(comparator, lane));
    });
  };
  if ((address.flags & (kShared | kOwned)) != 0) return performWhere(true);

  // An atomic that would change nothing is only a load. So where that is common, all lanes look first, and those with
  // nothing to do take effect at that moment.
  Address watched = address;
  watched.flags |= kVolatile | kRobust;
  const bool isWide = value.type == Type::I64;
  if (isWide && !resultIsUsed && (op == AtomicOp::UMin || op == AtomicOp::UMax)) {
    // Two words cannot be read at one moment, but the high one alone settles most.
    const U32 high = load<U32>(b, watched + 4);
    return performWhere(op == AtomicOp::UMin ? high32(U64(value)) <= high : high32(U64(value)) >= high);
  }
  // Locked instructions wait for each other, but their cache lines need not.
  prefetch(b, address, true);
  if (isWide || op != AtomicOp::CompareExchange) return performWhere(true);
  const U32 seen = load<U32>(b, watched);
  const Bool matches = seen == U32(comparator);
  return select(matches, U32(performWhere(matches)), seen);
}

}  // namespace pumice::backend
