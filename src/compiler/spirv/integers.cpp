#include "compiler/spirv/integers.hpp"

#include "compiler/spirv/numbers.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

template <typename U>
constexpr uint32_t kWidth = U::kType == ir::Type::I64 ? 64 : 32;
template <typename U>
using Signed = std::conditional_t<kWidth<U> == 64, I64, I32>;

/// Calls `function` with the value as a U32 or a U64.
template <typename Function>
auto byWidth(const Operand& value, const Function& function) {
  return value.type == ir::Type::I64 ? function(U64(value)) : function(as<U32>(value));
}

U32 reverseBits(U32 value, uint32_t bits) { return U32::make(ir::Op::BitReverse, {value}) >> (32 - bits); }
U64 reverseBits(U64 value, uint32_t /*bits*/) {
  return pack64(reverseBits(high32(value), 32), reverseBits(low32(value), 32));
}

/// With the sign of the divisor.
template <typename S>
S modulo(S a, S b) {
  const auto divisor = b.constant();
  if (divisor && std::has_single_bit(*divisor) && *divisor < lowBits(kWidth<S> - 1)) return a & (b - 1);
  const S remainder = a % b;
  return select((remainder != 0) & ((remainder ^ b) < 0), remainder + b, remainder);
}

template <typename U>
Operand operate(spv::Op op, uint32_t bits, U a, U b) {
  const auto s = [bits](U value) { return Signed<U>(signExtend(value, bits)); };
  switch (op) {
    case spv::OpSNegate: return -a;
    case spv::OpNot: return ~a;
    case spv::OpBitReverse: return reverseBits(a, bits);
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv: return a / b;
    case spv::OpSDiv: return s(a) / s(b);
    case spv::OpUMod: return a % b;
    case spv::OpSRem: return s(a) % s(b);
    case spv::OpSMod: return modulo(s(a), s(b));
    case spv::OpBitwiseOr: return a | b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpBitwiseAnd: return a & b;
    case spv::OpIEqual: return a == b;
    case spv::OpINotEqual: return a != b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpSGreaterThan: return s(a) > s(b);
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSGreaterThanEqual: return s(a) >= s(b);
    case spv::OpULessThan: return a < b;
    case spv::OpSLessThan: return s(a) < s(b);
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpSLessThanEqual: return s(a) <= s(b);
    default: unsupported();
  }
}

U32 multiplyHigh(U32 a, U32 b) { return U32::make(ir::Op::UMulHi, {a, b}); }

U64 multiplyHigh(U64 a, U64 b) {
  const auto product = [](U32 x, U32 y) { return pack64(x * y, multiplyHigh(x, y)); };
  const U64 first = product(high32(a), low32(b)) + widen(multiplyHigh(low32(a), low32(b)));
  const U64 second = product(low32(a), high32(b)) + widen(low32(first));
  return product(high32(a), high32(b)) + widen(high32(first)) + widen(high32(second));
}

template <typename U>
std::pair<Operand, Operand> extend(spv::Op op, uint32_t bits, U a, U b) {
  using S = Signed<U>;
  if (op == spv::OpIAddCarry) return {a + b, select(((a + b) & lowBits(bits)) < a, U(1), U(0))};
  if (op == spv::OpISubBorrow) return {a - b, select(a < b, U(1), U(0))};
  const bool isSigned = op == spv::OpSMulExtended;
  if (bits < 32) {
    const U product = isSigned ? U(signExtend(a, bits)) * U(signExtend(b, bits)) : a * b;
    return {product, product >> bits};
  }
  // As unsigned, a negative factor is 2^bits too large, which adds the other factor to the high half.
  const U correction = isSigned ? (U(S(a) >> (bits - 1)) & b) + (U(S(b) >> (bits - 1)) & a) : U(0);
  return {a * b, multiplyHigh(a, b) - correction};
}

template <typename U>
U lowMask(U32 count) {
  return select(count >= kWidth<U>, ~U(0), (U(1) << count) - 1);
}

template <typename U>
U addSaturating(U a, U b, uint32_t bits, bool isSigned) {
  using S = Signed<U>;
  if (!isSigned) return select(((a + b) & lowBits(bits)) < b, U(lowBits(bits)), a + b);
  const U sum = a + b;
  // The sum overflows if its sign differs from both operands'. In 8 bits it is then 127, or 127 + 1 if b is negative.
  const Bool overflows = S(((sum ^ a) & (sum ^ b)) << (kWidth<U> - bits)) < 0;
  return select(overflows, (b >> (bits - 1)) + lowBits(bits - 1), sum);
}

/// The four products of two words of packed bytes, two at a time as 16-bit halves.
U32 dotOfBytes(U32 a, U32 b, bool aIsSigned, bool bIsSigned) {
  const auto halves = [](U32 word, uint32_t shift, bool isSigned) {
    const U32 bytes = word >> shift & 0x00ff00ff;
    // Extends the sign: 0xff gives 0x7f - 0x80, which is -1.
    return isSigned ? U32::make(ir::Op::Sub16, {bytes ^ 0x00800080, U32(0x00800080)}) : bytes;
  };
  return U32::make(ir::Op::Dot16, {halves(a, 0, aIsSigned), halves(b, 0, bIsSigned)}) +
         U32::make(ir::Op::Dot16, {halves(a, 8, aIsSigned), halves(b, 8, bIsSigned)});
}

}  // namespace

Operand integerOperation(spv::Op op, uint32_t bits, const Operand& a, const Operand& b) {
  return byWidth(a, [&]<typename U>(U first) { return operate(op, bits, first, as<U>(b)); });
}

std::pair<Operand, Operand> extendedOperation(spv::Op op, uint32_t bits, const Operand& a, const Operand& b) {
  return byWidth(a, [&]<typename U>(U first) { return extend(op, bits, first, as<U>(b)); });
}

Operand insertBits(const Operand& base, const Operand& insert, U32 offset, U32 count) {
  return byWidth(base, [&]<typename U>(U word) -> Operand {
    const U mask = lowMask<U>(count) << offset;
    return (word & ~mask) | (as<U>(insert) << offset & mask);
  });
}

Operand extractBits(const Operand& base, U32 offset, U32 count, bool isSigned) {
  return byWidth(base, [&]<typename U>(U word) -> Operand {
    if (!isSigned) return word >> offset & lowMask<U>(count);
    const Signed<U> atTop(word << (U32(kWidth<U>) - offset - count));
    return select(count == 0, Signed<U>(0), atTop >> (U32(kWidth<U>) - count));
  });
}

U32 countBits(const Operand& value) {
  if (value.type != ir::Type::I64) return popCount(as<U32>(value));
  return popCount(low32(U64(value))) + popCount(high32(U64(value)));
}

U32 lowestSetBit(const Operand& value) {
  // `| 32` adds 32 to a bit's number, and leaves -1 as it is.
  if (value.type == ir::Type::I64) return min(lowestSetBit(low32(U64(value))), lowestSetBit(high32(U64(value))) | 32);
  return select(as<U32>(value) == 0, U32(kNone), countTrailingZeros(U32(value)));
}

U32 highestSetBit(const Operand& value) {
  if (value.type != ir::Type::I64) return U32(31) - countLeadingZeros(as<U32>(value));
  return U32(max(I32(highestSetBit(low32(U64(value)))), I32(highestSetBit(high32(U64(value))) | 32)));
}

Item integerDotProduct(Context& c, Instruction inst) {
  const spv::Op op = inst.op();
  const bool aIsSigned = op != spv::OpUDot && op != spv::OpUDotAccSat;
  const bool bIsSigned = op == spv::OpSDot || op == spv::OpSDotAccSat;
  const Type& type = c.type(inst[1]);
  if (type.kind != Kind::Int) fail("its result is not an integer");
  const Object a = c.object(inst[3]);
  const Object b = c.object(inst[4]);
  const uint32_t width = std::max<uint32_t>(type.bits, 32);
  Operand sum = convertInteger(U32(0), 32, width, false);
  if (a.size() == 1) {
    sum = convertInteger(dotOfBytes(as<U32>(a[0]), as<U32>(b[0]), aIsSigned, bIsSigned), 32, width, true);
  } else {
    for (uint32_t i = 0; i < a.size(); ++i) {
      const Operand product =
          integerOperation(spv::OpIMul, width, convertInteger(a[i], a.type().bits, width, aIsSigned),
                           convertInteger(b[i], b.type().bits, width, bIsSigned));
      sum = integerOperation(spv::OpIAdd, width, sum, product);
    }
  }
  if (op == spv::OpSDotAccSat || op == spv::OpUDotAccSat || op == spv::OpSUDotAccSat) {
    sum = byWidth(sum, [&]<typename U>(U value) -> Operand {
      return addSaturating(value, as<U>(c.object(inst[5])[0]), type.bits, aIsSigned);
    });
  }
  return generate(c, type, [&](uint32_t) { return narrow(type, sum); });
}

}  // namespace pumice::spirv
