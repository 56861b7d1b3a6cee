// Conversion instructions and bit casts.
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

/// Component `index` of the same bits, cut into parts of `width`.
Operand regroup(const Object& from, uint32_t width, uint32_t index) {
  const uint32_t fromWidth = from.type().bits;
  const auto part = [&](uint32_t i) { return toBits(from.type(), from[i]); };
  if (fromWidth == width) return part(index);
  if (width == 64) return pack64(as<U32>(regroup(from, 32, 2 * index)), as<U32>(regroup(from, 32, 2 * index + 1)));
  if (fromWidth < width) {
    U32 word = 0;
    for (uint32_t bit = 0; bit < width; bit += fromWidth) {
      word |= as<U32>(part((index * width + bit) / fromWidth)) << bit;
    }
    return word;
  }
  const uint32_t bit = index * width % fromWidth;
  const Operand whole = part(index * width / fromWidth);
  const U32 word = fromWidth < 64 ? as<U32>(whole) : bit < 32 ? low32(as<U64>(whole)) : high32(as<U64>(whole));
  return convertInteger(word >> bit % 32, 32, width, false);
}

/// Like a round trip through 16 bits, but what would be a denormal there becomes zero.
F32 quantize(F32 value) {
  const F32 half(convertFloat(value, 16));
  return select(abs(half) < 0x1p-14f, value & F32(-0.0f), half);
}

}  // namespace

Item translateConversion(Context& c, Instruction inst) {
  const Type& to = c.type(inst[1]);
  const Object from = c.object(inst[3]);
  const uint32_t fromWidth = from.type().bits;
  if (fromWidth == 0 || to.bits == 0) fail("it converts what is not a number");
  const spv::Op op = inst.op();
  return generate(c, to, [&](uint32_t i) -> Operand {
    switch (op) {
      case spv::OpConvertFToU:
      case spv::OpConvertFToS: return floatToInteger(from[i], to.bits, op == spv::OpConvertFToS);
      case spv::OpConvertUToF:
      case spv::OpConvertSToF: return integerToFloat(from[i], fromWidth, to.bits, op == spv::OpConvertSToF);
      case spv::OpConvertPtrToU:
      case spv::OpConvertUToPtr:
      case spv::OpUConvert:
      case spv::OpSConvert: return convertInteger(from[i], fromWidth, to.bits, op == spv::OpSConvert);
      case spv::OpFConvert:
        return convertFloat(from[i], to.bits,
                            c.module.decoration(inst[2], spv::DecorationFPRoundingMode) == spv::FPRoundingModeRTZ);
      case spv::OpQuantizeToF16: return quantize(as<F32>(from[i]));
      case spv::OpBitcast: return fromBits(to, regroup(from, to.bits, i));
      default: unsupported();
    }
  });
}

}  // namespace pumice::spirv
