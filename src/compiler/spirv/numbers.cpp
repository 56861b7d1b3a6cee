#include "compiler/spirv/numbers.hpp"

#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

constexpr double kTwoTo31 = 2147483648.0;
constexpr double kTwoTo32 = 4294967296.0;

bool isWide(const Operand& value) { return value.type == ir::Type::I64; }
F64 widenFloat(const Operand& value) { return isWide(value) ? F64(value) : F64::make(Op::FWiden, {as<F32>(value)}); }
F32 toSingle(F64 value) { return F32::make(Op::FNarrow, {value}); }
F64 signedToDouble(U32 value) { return F64::make(Op::SToDouble, {value}); }
U32 wholeDoubleToUnsigned(F64 value) { return U32::make(Op::FToS, {value - kTwoTo31}) ^ 0x80000000u; }

/// Drops the low bits, but leaves the lowest remaining one set if any was. Rounding once more is then not rounding
/// twice. With three dropped, 0b10'001 gives 0b11'000, and 0b10'000 stays.
U64 roundToOdd(U64 bits, uint32_t dropped) {
  const uint64_t mask = lowBits(dropped);
  return (bits | ((bits & mask) + mask)) & ~mask;
}

F64 wideToDouble(U64 value, bool isSigned) {
  const F64 high = isSigned ? signedToDouble(high32(value)) : toDouble(high32(value));
  return fma(high, F64(kTwoTo32), toDouble(low32(value)));
}

F32 wideToSingle(U64 value, bool isSigned) {
  const U64 magnitude = isSigned ? U64(abs(I64(value))) : value;
  return toSingle(wideToDouble(select(magnitude < (uint64_t{1} << 53), value, roundToOdd(value, 11)), isSigned));
}

/// FToS gives the least integer for all that does not fit, which is right only far below zero.
I32 saturateToWord(F64 value) {
  const I32 tooLarge = select(value >= kTwoTo31, I32(INT32_MAX), I32(0));
  return select(value < kTwoTo31, I32::make(Op::FToS, {value}), tooLarge);
}

U64 saturateToWide(F64 value, bool isSigned) {
  const double limit = isSigned ? 0x1p63 : 0x1p64;
  const F64 whole = trunc(max(value, F64(isSigned ? -limit : 0)));
  const F64 high = floor(whole * (1 / kTwoTo32));
  const U32 low = wholeDoubleToUnsigned(fma(high, F64(-kTwoTo32), whole));
  const U64 exact = pack64(low, isSigned ? U32::make(Op::FToS, {high}) : wholeDoubleToUnsigned(high));
  return select(value < limit, exact, select(value >= limit, U64(lowBits(isSigned ? 63 : 64)), U64(0)));
}

F32 roundToHalf(F32 value, bool towardZero) {
  const U32 nearest = floatToHalf(value);
  if (!towardZero) return halfToFloat(nearest);
  return halfToFloat(select(abs(halfToFloat(nearest)) > abs(value), nearest - 1, nearest));
}

}  // namespace

Operand narrow(const Type& type, const Operand& value) {
  if (type.bits >= 32) return value;
  return type.isFloat ? Operand(roundToHalf(as<F32>(value), false)) : Operand(as<U32>(value) & lowBits(type.bits));
}

Operand signExtend(const Operand& value, uint32_t bits) {
  return bits >= 32 ? value : Operand(as<I32>(value) << (32 - bits) >> (32 - bits));
}

U32 asIndex(const Object& object, uint32_t component) {
  return U32(convertInteger(object[component], object.type().bits, 32, true));
}

Operand toBits(const Type& type, const Operand& value) {
  if (value.type == ir::Type::Bool) return select(Bool(value), U32(1), U32(0));
  return type.isFloat && type.bits == 16 ? floatToHalf(as<F32>(value)) : value;
}

Operand fromBits(const Type& type, const Operand& bits) {
  if (type.kind == Kind::Bool) return as<U32>(bits) != 0;
  return type.isFloat && type.bits == 16 ? halfToFloat(as<U32>(bits)) : bits;
}

Operand convertInteger(const Operand& value, uint32_t fromWidth, uint32_t toWidth, bool isSigned) {
  if (fromWidth == 64 && toWidth == 64) return as<U64>(value);
  U32 word = fromWidth == 64 ? low32(as<U64>(value)) : as<U32>(value);
  if (isSigned && toWidth > fromWidth) word = U32(signExtend(word, fromWidth));
  if (toWidth == 64) return isSigned ? U64(widen(I32(word))) : widen(word);
  return toWidth < 32 ? word & lowBits(toWidth) : word;
}

Operand convertFloat(const Operand& value, uint32_t toWidth, bool towardZero) {
  if (toWidth == 64) return widenFloat(value);
  if (!isWide(value)) return toWidth == 16 ? roundToHalf(as<F32>(value), towardZero) : as<F32>(value);
  constexpr uint32_t kExtraBits = 52 - 23;
  if (toWidth == 32) return toSingle(F64(towardZero ? U64(value) & ~lowBits(kExtraBits) : U64(value)));
  const F64 odd(roundToOdd(U64(value), kExtraBits));
  return roundToHalf(toSingle(select(abs(F64(value)) < 0x1p127, odd, F64(value))), towardZero);
}

Operand integerToFloat(const Operand& value, uint32_t fromWidth, uint32_t toWidth, bool isSigned) {
  if (fromWidth == 64) {
    if (toWidth == 64) return wideToDouble(as<U64>(value), isSigned);
    return convertFloat(wideToSingle(as<U64>(value), isSigned), toWidth);
  }
  const U32 word = as<U32>(isSigned ? signExtend(value, fromWidth) : value);
  const bool fitsSigned = isSigned || fromWidth < 32;
  if (toWidth == 64) return fitsSigned ? signedToDouble(word) : toDouble(word);
  return convertFloat(fitsSigned ? toFloat(I32(word)) : toFloat(word), toWidth);
}

// SPIR-V leaves values out of range undefined. GPUs saturate them and turn NaN into zero, and programs count on that.
Operand floatToInteger(const Operand& value, uint32_t toWidth, bool isSigned) {
  if (toWidth == 64) return saturateToWide(widenFloat(value), isSigned);
  if (isSigned || toWidth < 32) {
    const I32 word = isWide(value) ? saturateToWord(F64(value)) : saturateToInt(as<F32>(value));
    if (toWidth == 32) return word;
    const I32 greatest = lowBits(isSigned ? toWidth - 1 : toWidth);
    return convertInteger(clamp(word, isSigned ? ~greatest : I32(0), greatest), 32, toWidth, false);
  }
  if (isWide(value)) return wholeDoubleToUnsigned(trunc(clamp(F64(value), F64(0), F64(UINT32_MAX))));
  return saturateToUnsigned(as<F32>(value));
}

const Type& floatResultType(Context& c, Instruction inst) {
  const Type& type = c.type(inst[1]);
  if (!type.isFloat) fail("its result is not of a floating-point type");
  return type;
}

Operand choose(Bool condition, const Operand& a, const Operand& b) {
  if (a.type != b.type) fail("the operands differ in type");
  return ir::apply(Op::Select, {condition, a, b});
}

}  // namespace pumice::spirv
