// The extended instruction set GLSL.std.450.
#include <spirv/unified1/GLSL.std.450.h>

#include <limits>
#include <numbers>

#include "compiler/spirv/integers.hpp"
#include "compiler/spirv/math.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "compiler/spirv/translate.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

/// An OpExtInst of this set.
struct Call {
  Context& c;
  Instruction inst;

  uint32_t op() const { return inst[4]; }
  const Type& type() const { return c.type(inst[1]); }
  Object operator[](uint32_t argument) const { return c.object(inst[5 + argument]); }
};

/// The polynomials take no care over arguments outside their domain, so a shader that asks for that pays for it here.
F32 withSpecialValues(uint32_t op, const FastMath& mode, F32 result, F32 x, FunctionRef<F32()> second) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  if (mode.keepsNans() && (op == GLSLstd450Log || op == GLSLstd450Log2)) return select(x < 0, F32(kNan), result);
  if (mode.keepsNans() && op == GLSLstd450Atanh) return select(abs(x) > 1, F32(kNan), result);
  if (!mode.keepsInfinities() || op != GLSLstd450Atan2) return result;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const F32 diagonal = select(second() < 0, F32(0.75 * std::numbers::pi), F32(0.25 * std::numbers::pi));
  return select((abs(x) == kInfinity) & (abs(second()) == kInfinity), diagonal | (x & F32(-0.0F)), result);
}

F32 elementary(uint32_t op, F32 x, FunctionRef<F32()> second) {
  switch (op) {
    case GLSLstd450Sin: return math::sin(x);
    case GLSLstd450Cos: return math::cos(x);
    case GLSLstd450Tan: return math::tan(x);
    case GLSLstd450Asin: return math::asin(x);
    case GLSLstd450Acos: return math::acos(x);
    case GLSLstd450Atan: return math::atan(x);
    case GLSLstd450Sinh: return math::sinh(x);
    case GLSLstd450Cosh: return math::cosh(x);
    case GLSLstd450Tanh: return math::tanh(x);
    case GLSLstd450Asinh: return math::asinh(x);
    case GLSLstd450Acosh: return math::acosh(x);
    case GLSLstd450Atanh: return math::atanh(x);
    case GLSLstd450Atan2: return math::atan2(x, second());
    case GLSLstd450Pow: return math::pow(x, second());
    case GLSLstd450Exp: return math::exp(x);
    case GLSLstd450Log: return math::log(x);
    case GLSLstd450Exp2: return math::exp2(x);
    case GLSLstd450Log2: return math::log2(x);
    default: fail("instruction ", op, " of GLSL.std.450 is not supported");
  }
}

/// The instructions on floats that are held in an F.
template <typename F>
class FloatCall {
 public:
  explicit FloatCall(const Call& call)
      : call_(call), c_(call.c), mode_(c_, call.inst), contraction_(c_, call.inst), exact_(!contraction_.isAllowed()) {}

  Item run() const {
    switch (call_.op()) {
      case GLSLstd450Modf:
      case GLSLstd450ModfStruct:
      case GLSLstd450Frexp:
      case GLSLstd450FrexpStruct: return split();
      case GLSLstd450Length: return each([&](uint32_t) { return length([&](uint32_t i) { return at(0, i); }); });
      case GLSLstd450Distance:
        return each([&](uint32_t) { return length([&](uint32_t i) { return at(0, i) - at(1, i); }); });
      case GLSLstd450Cross: return each([&](uint32_t i) { return cross(i); });
      case GLSLstd450Normalize: {
        const F scale = F(1) / sqrt(dot(0, 0));
        return each([&](uint32_t i) { return at(0, i) * scale; });
      }
      case GLSLstd450FaceForward: {
        const Bool faces = dot(2, 1) < 0;
        return each([&](uint32_t i) { return select(faces, at(0, i), -at(0, i)); });
      }
      case GLSLstd450Reflect: {
        const F scale = dot(1, 0) * -2;
        return each([&](uint32_t i) { return mad(scale, at(1, i), at(0, i)); });
      }
      case GLSLstd450Refract: return refract();
      case GLSLstd450Fma: return fusedMultiplyAdd();
      case GLSLstd450Determinant: return each([&](uint32_t) { return minor(allOfMatrix(), allOfMatrix()); });
      case GLSLstd450MatrixInverse: return inverse();
      default: return each([&](uint32_t i) { return component(i); });
    }
  }

 private:
  static constexpr bool kIsDouble = F::kType == ir::Type::I64;
  static constexpr uint32_t kMantissaBits = kIsDouble ? 52 : 23;
  static constexpr int kBias = kIsDouble ? 1023 : 127;
  using Bits = std::conditional_t<kIsDouble, U64, U32>;

  F at(uint32_t argument, uint32_t i) const { return as<F>(call_[argument].component(i)); }
  F mad(F a, F b, F addend) const { return multiplyAdd(a, b, addend, exact_); }

  Item each(FunctionRef<F(uint32_t)> scalar) const {
    const Type& type = floatResultType(c_, call_.inst);
    return generate(c_, type, [&](uint32_t i) { return narrow(type, scalar(i)); });
  }

  F dot(uint32_t first, uint32_t second) const {
    const Object a = call_[first];
    const Object b = call_[second];
    return sumOfProducts<F>(
        a.size(), exact_, [&](uint32_t i) { return a[i]; }, [&](uint32_t i) { return b[i]; });
  }

  F length(FunctionRef<Operand(uint32_t)> vector) const {
    const uint32_t size = call_[0].size();
    return size == 1 ? abs(F(vector(0))) : sqrt(sumOfProducts<F>(size, exact_, vector, vector));
  }

  /// Unfused, so that parallel vectors give zero.
  F cross(uint32_t i) const {
    return at(0, (i + 1) % 3) * at(1, (i + 2) % 3) - at(1, (i + 1) % 3) * at(0, (i + 2) % 3);
  }

  Item fusedMultiplyAdd() const {
    const Type& type = floatResultType(c_, call_.inst);
    return generate(c_, type, [&](uint32_t i) {
      const auto term = [&](uint32_t n) { return as<F>(contraction_.operand(call_.inst[5 + n])[i]); };
      return contraction_.result(type, fma(term(0), term(1), term(2)));
    });
  }

  Item refract() const {
    const F eta(convertFloat(call_[2][0], kIsDouble ? 64 : 32));
    const F cosine = dot(1, 0);
    const F k = mad(-(eta * eta), mad(-cosine, cosine, 1), 1);
    const F scale = -mad(eta, cosine, sqrt(k));
    return each([&](uint32_t i) { return select(k < 0, F(0), mad(scale, at(1, i), eta * at(0, i))); });
  }

  uint32_t allOfMatrix() const {
    const Type& type = call_[0].type();
    if (type.kind != Kind::Matrix || type.length != type.element->length) fail("its operand is not a square matrix");
    return static_cast<uint32_t>(lowBits(type.length));
  }

  /// The determinant of the columns and rows whose bits are set. Value numbering shares the smaller ones.
  F minor(uint32_t columns, uint32_t rows) const {
    const uint32_t first = std::countr_zero(columns) * call_[0].type().length;
    if (std::has_single_bit(columns)) return at(0, first + std::countr_zero(rows));
    F sum;
    uint32_t term = 0;
    for (uint32_t left = rows; left != 0; left &= left - 1, ++term) {
      const uint32_t row = std::countr_zero(left);
      const F product = at(0, first + row) * minor(columns & (columns - 1), rows & ~(1u << row));
      sum = term == 0 ? product : term % 2 == 0 ? sum + product : sum - product;
    }
    return sum;
  }

  Item inverse() const {
    const uint32_t all = allOfMatrix();
    const uint32_t size = std::popcount(all);
    const F scale = F(1) / minor(all, all);
    return each([&](uint32_t i) {
      const uint32_t column = i / size % size;
      const uint32_t row = i % size;
      return minor(all & ~(1u << row), all & ~(1u << column)) * ((row + column) % 2 == 0 ? scale : -scale);
    });
  }

  static F powerOfTwo(I32 exponent) {
    return F(Bits(convertInteger(exponent + kBias, 32, kIsDouble ? 64 : 32, false)) << kMantissaBits);
  }

  /// In three steps, as the factor may lie outside the floats even where the result does not.
  static F scaleByPowerOfTwo(F x, I32 exponent) {
    for (int step = 0; step < 3; ++step) {
      const I32 part = clamp(exponent, I32(1 - kBias), I32(kBias));
      x *= powerOfTwo(part);
      exponent -= part;
    }
    return x;
  }

  I32 exponentOperand(uint32_t i) const {
    const Object exponent = call_[1];
    if (exponent.type().bits != 64) return I32(asIndex(exponent, i));
    return I32(low32(U64(clamp(as<I64>(exponent[i]), I64(INT32_MIN), I64(INT32_MAX)))));
  }

  /// Part 0 is what Modf or Frexp returns, and part 1 what it stores, of the given width.
  Operand splitPart(uint32_t part, uint32_t i, uint32_t bits) const {
    const F x = at(0, i);
    const F sign = x & F(-0.0);
    if (call_.op() == GLSLstd450Modf || call_.op() == GLSLstd450ModfStruct) {
      return part == 0 ? select(trunc(x) == x, F(0), x - trunc(x)) | sign : trunc(x);
    }
    if (part == 0) return select(x == 0, F(0), F(Bits(x) & lowBits(kMantissaBits)) | F(0.5)) | sign;
    const I32 field(convertInteger(Bits(abs(x)) >> kMantissaBits, kIsDouble ? 64 : 32, 32, false));
    return convertInteger(select(x == 0, I32(0), field - (kBias - 1)), 32, bits, true);
  }

  Item split() const {
    const uint32_t size = call_[0].size();
    const Type& type = call_.type();
    if (type.kind == Kind::Struct) {
      if (type.length != 2) fail("its result must have two members");
      return generate(c_, type, [&](uint32_t i) { return splitPart(i / size, i % size, type.child(1).bits); });
    }
    const Deref deref = derefOf(c_, call_.inst[6]);
    checkedStore(c_, deref,
                 c_.object(generate(c_, *deref.type, [&](uint32_t i) { return splitPart(1, i, deref.type->bits); })));
    return generate(c_, type, [&](uint32_t i) { return splitPart(0, i, 0); });
  }

  /// Minus zero is the lesser zero, where the shader asks for that.
  F extreme(ir::Op op, F x, F y) const {
    const F result = F::make(op, {x, y});
    return mode_.keepsSignedZeros() ? select(x == y, op == ir::Op::FMin ? x | y : x & y, result) : result;
  }

  /// These give the other operand where one is NaN.
  // NOLINTBEGIN(misc-redundant-expression)
  F minOfNumbers(F x, F y) const { return select(y == y, extreme(ir::Op::FMin, x, y), x); }
  F maxOfNumbers(F x, F y) const { return select(y == y, extreme(ir::Op::FMax, x, y), x); }
  // NOLINTEND(misc-redundant-expression)

  /// Programs count on max(0, x) to turn NaN into zero, as GPUs do, so a constant goes where it wins.
  F bound(ir::Op op, F x, F y) const { return x.constant() ? extreme(op, y, x) : extreme(op, x, y); }

  F component(uint32_t i) const {
    const F x = at(0, i);
    switch (call_.op()) {
      case GLSLstd450Round:
      case GLSLstd450RoundEven: return roundEven(x);
      case GLSLstd450Trunc: return trunc(x);
      case GLSLstd450FAbs: return abs(x);
      case GLSLstd450FSign: return select(x == 0, x, F(1) | (x & F(-0.0)));
      case GLSLstd450Floor: return floor(x);
      case GLSLstd450Ceil: return ceil(x);
      case GLSLstd450Fract: return x - floor(x);
      case GLSLstd450Radians: return x * F(narrow(call_.type(), F(std::numbers::pi / 180)));
      case GLSLstd450Degrees: return x * F(narrow(call_.type(), F(180 / std::numbers::pi)));
      case GLSLstd450Sqrt: return sqrt(x);
      case GLSLstd450InverseSqrt: return F(1) / sqrt(x);
      case GLSLstd450FMin: return bound(ir::Op::FMin, x, at(1, i));
      case GLSLstd450FMax: return bound(ir::Op::FMax, x, at(1, i));
      case GLSLstd450FClamp: return extreme(ir::Op::FMin, extreme(ir::Op::FMax, x, at(1, i)), at(2, i));
      case GLSLstd450NMin: return minOfNumbers(x, at(1, i));
      case GLSLstd450NMax: return maxOfNumbers(x, at(1, i));
      case GLSLstd450NClamp: return minOfNumbers(maxOfNumbers(x, at(1, i)), at(2, i));
      case GLSLstd450FMix: return mad(at(1, i), at(2, i), x * (F(1) - at(2, i)));
      case GLSLstd450Step: return select(at(1, i) < x, F(0), F(1));
      case GLSLstd450SmoothStep: {
        const F t = clamp((at(2, i) - x) / (at(1, i) - x), F(0), F(1));
        return t * t * mad(t, -2, 3);
      }

      case GLSLstd450Ldexp: return scaleByPowerOfTwo(x, exponentOperand(i));
      default: break;
    }
    const auto second = [&] { return as<F32>(at(1, i)); };
    return as<F>(withSpecialValues(call_.op(), mode_, elementary(call_.op(), as<F32>(x), second), as<F32>(x), second));
  }

  const Call& call_;
  Context& c_;
  FastMath mode_;
  Contraction contraction_;
  bool exact_;
};

template <typename U, typename S>
Operand integerComponent(const Call& call, uint32_t i) {
  const auto u = [&](uint32_t argument) { return as<U>(call[argument][i]); };
  const auto s = [&](uint32_t argument) { return S(signExtend(u(argument), call[argument].type().bits)); };
  const auto position = [&](U32 bit) { return convertInteger(bit, 32, call.type().bits, true); };
  switch (call.op()) {
    case GLSLstd450SAbs: return abs(s(0));
    case GLSLstd450SSign: return clamp(s(0), S(-1), S(1));
    case GLSLstd450UMin: return min(u(0), u(1));
    case GLSLstd450SMin: return min(s(0), s(1));
    case GLSLstd450UMax: return max(u(0), u(1));
    case GLSLstd450SMax: return max(s(0), s(1));
    case GLSLstd450UClamp: return clamp(u(0), u(1), u(2));
    case GLSLstd450SClamp: return clamp(s(0), s(1), s(2));
    case GLSLstd450FindILsb: return position(lowestSetBit(u(0)));
    case GLSLstd450FindUMsb: return position(highestSetBit(u(0)));
    case GLSLstd450FindSMsb: return position(highestSetBit(max(s(0), ~s(0))));
    default: fail("instruction ", call.op(), " of GLSL.std.450 does not take integers");
  }
}

Item packFields(const Call& call, uint32_t bits, FunctionRef<U32(F32)> encode) {
  U32 word = 0;
  for (uint32_t i = 0; i < 32 / bits; ++i) word |= (encode(as<F32>(call[0][i])) & lowBits(bits)) << i * bits;
  return generate(call.c, call.inst, [&](uint32_t) { return word; });
}

Item packNormalized(const Call& call, uint32_t bits, bool isSigned) {
  const F32 scale = lowBits(isSigned ? bits - 1 : bits);
  return packFields(call, bits,
                    [&](F32 x) { return U32(roundToInt(clamp(x, F32(isSigned ? -1 : 0), F32(1)) * scale)); });
}

Item unpackNormalized(const Call& call, uint32_t bits, bool isSigned) {
  const F32 scale = lowBits(isSigned ? bits - 1 : bits);
  return generate(call.c, call.inst, [&](uint32_t i) {
    const F32 value = toFloat(as<I32>(extractBits(call[0][0], i * bits, bits, isSigned))) / scale;
    return isSigned ? max(value, F32(-1)) : value;
  });
}

Item interpolateAt(const Call& call) {
  Context& c = call.c;
  const Id input = call.inst[5];
  if (call.op() == GLSLstd450InterpolateAtCentroid) return interpolate(c, input, ir::Op::InputAtCentroid, {});
  if (call.op() == GLSLstd450InterpolateAtSample) {
    return interpolate(c, input, ir::Op::InputAtSample, std::array{asIndex(call[1]).in(c.b)});
  }
  const auto offset = [&](uint32_t axis) { return convertFloat(call[1][axis], 32).in(c.b); };
  return interpolate(c, input, ir::Op::InputAtOffset, std::array{offset(0), offset(1)});
}

}  // namespace

Item translateGlsl(Context& c, Instruction inst) {
  const Call call{c, inst};
  switch (call.op()) {
    case GLSLstd450PackSnorm4x8: return packNormalized(call, 8, true);
    case GLSLstd450PackUnorm4x8: return packNormalized(call, 8, false);
    case GLSLstd450PackSnorm2x16: return packNormalized(call, 16, true);
    case GLSLstd450PackUnorm2x16: return packNormalized(call, 16, false);
    case GLSLstd450PackHalf2x16: return packFields(call, 16, [](F32 x) { return floatToHalf(x); });
    case GLSLstd450PackDouble2x32:
      return generate(c, inst, [&](uint32_t) { return pack64(as<U32>(call[0][0]), as<U32>(call[0][1])); });
    case GLSLstd450UnpackSnorm4x8: return unpackNormalized(call, 8, true);
    case GLSLstd450UnpackUnorm4x8: return unpackNormalized(call, 8, false);
    case GLSLstd450UnpackSnorm2x16: return unpackNormalized(call, 16, true);
    case GLSLstd450UnpackUnorm2x16: return unpackNormalized(call, 16, false);
    case GLSLstd450UnpackHalf2x16:
      return generate(c, inst, [&](uint32_t i) { return halfToFloat(as<U32>(call[0][0]) >> 16 * i); });
    case GLSLstd450UnpackDouble2x32:
      return generate(c, inst,
                      [&](uint32_t i) { return i == 0 ? low32(as<U64>(call[0][0])) : high32(as<U64>(call[0][0])); });
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return interpolateAt(call);
    default: break;
  }
  const Type& operand = *c.item(inst[5]).type;
  const Type& type = call.type();
  if (operand.isFloat) return operand.bits == 64 ? FloatCall<F64>(call).run() : FloatCall<F32>(call).run();
  if (operand.bits == 0 || type.bits == 0) fail("it works on what is not a number");
  return generate(c, type, [&](uint32_t i) {
    return narrow(type, operand.bits == 64 ? integerComponent<U64, I64>(call, i) : integerComponent<U32, I32>(call, i));
  });
}

}  // namespace pumice::spirv
