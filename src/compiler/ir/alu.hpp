// The value of each ALU opcode as a function, made from the opcode table. The folder and the interpreter share it.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "compiler/ir/function.hpp"

namespace pumice::ir::alu {

inline int32_t s(uint32_t x) { return static_cast<int32_t>(x); }
inline int64_t s(uint64_t x) { return static_cast<int64_t>(x); }
inline float f(uint32_t x) { return std::bit_cast<float>(x); }
inline double f(uint64_t x) { return std::bit_cast<double>(x); }

template <typename Word>
constexpr uint32_t width(Word /*unused*/) {
  return 8 * sizeof(Word);
}

template <typename Word>
constexpr Word signBit(Word x) {
  return Word{1} << (width(x) - 1);
}

/// Zero of the same sign, for a denormal.
template <typename Word>
Word flush(Word x) {
  constexpr Word kSmallestNormal = Word{1} << (sizeof(Word) == 4 ? 23 : 52);
  return (x & ~signBit(x)) < kSmallestNormal ? x & signBit(x) : x;
}

template <typename Float>
int32_t toInt32(Float x) {
  const bool fits = x >= Float{-0x1p31} && x < Float{0x1p31};
  return static_cast<int32_t>(fits ? x : Float{-0x1p31});
}

template <typename Integer>
Integer saturate(float x) {
  using Limits = std::numeric_limits<Integer>;
  constexpr float kTooLarge = Limits::is_signed ? 0x1p31f : 0x1p32f;
  if (x >= kTooLarge) return Limits::max();
  return std::isnan(x) ? 0 : static_cast<Integer>(std::max(x, static_cast<float>(Limits::min())));
}

/// The exponent's bias goes from 15 to 127, so a normal number moves up 13 bits and gains 112 in its exponent: 0x3c00
/// gives 0x07800000 + 0x38000000, which is 1.0. A NaN is made quiet.
inline uint32_t halfToFloat(uint64_t bits) {
  const uint32_t magnitude = bits & 0x7fff;
  const uint32_t sign = (bits & 0x8000) << 16;
  if (magnitude < 0x400) return sign | std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24f);
  if (magnitude < 0x7c00) return sign | ((magnitude << 13) + (112 << 23));
  return sign | 0x7f800000 | magnitude << 13 | (magnitude > 0x7c00 ? 0x400000 : 0);
}

inline uint32_t floatToHalf(uint64_t bits) {
  const uint32_t magnitude = bits & 0x7fffffff;
  const uint32_t sign = bits >> 16 & 0x8000;
  if (magnitude > 0x7f800000) return sign | 0x7e00 | (magnitude >> 13 & 0x3ff);
  if (magnitude >= 143u << 23) return sign | 0x7c00;
  // Adding one half leaves a unit in the last place of 2^-24, so the hardware rounds to a half denormal.
  if (magnitude < 113u << 23) return sign | (std::bit_cast<uint32_t>(f(magnitude) + 0.5f) & 0x7ff);
  // To nearest even: just under half a unit is added, and one more if the bit that stays lowest is odd.
  return sign | (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

template <typename Half>
uint32_t halves(uint32_t a, uint32_t b, Half half) {
  const auto at = [&](int shift) {
    return static_cast<uint16_t>(half(static_cast<uint16_t>(a >> shift), static_cast<uint16_t>(b >> shift)));
  };
  return at(0) | uint32_t{at(16)} << 16;
}

inline uint32_t dot16(uint32_t a, uint32_t b) {
  const auto product = [&](int shift) {
    return static_cast<uint32_t>(static_cast<int16_t>(a >> shift) * static_cast<int16_t>(b >> shift));
  };
  return product(0) + product(16);
}

/// Picks of 0x80018000 turn 0xddccbbaa into 0x00bb00aa.
inline uint32_t pickBytes(uint32_t a, uint32_t picks) {
  const auto at = [&](int shift) {
    return (a >> (picks >> shift & 3) * 8 & ((picks >> (shift + 7) & 1) - 1) & 0xff) << shift;
  };
  return at(0) | at(8) | at(16) | at(24);
}

/// Neighbouring bits change places, then pairs of bits, and so on up to the two halves.
inline uint32_t reverseBits(uint32_t x) {
  const auto swap = [&](uint32_t step, uint32_t evenFields) {
    x = (x >> step & evenFields) | (x & evenFields) << step;
  };
  swap(1, 0x55555555);
  swap(2, 0x33333333);
  swap(4, 0x0f0f0f0f);
  swap(8, 0x00ff00ff);
  swap(16, 0x0000ffff);
  return x;
}

template <typename Result>
auto bitsOf(Result result) {
  if constexpr (std::is_floating_point_v<Result>) {
    return std::bit_cast<std::conditional_t<sizeof(Result) == 4, uint32_t, uint64_t>>(result);
  } else {
    return result;
  }
}

/// `Semantics<op>::apply(a, b, c, imm)` gives an integer whose low bits are the result.
template <Op>
struct Semantics;

#define OP(...)
#define ALU(name, operands, result, flags, ...)                                                                  \
  template <>                                                                                                    \
  struct Semantics<Op::name> {                                                                                   \
    template <typename Word>                                                                                     \
    static auto apply(Word a, [[maybe_unused]] Word b, [[maybe_unused]] Word c, [[maybe_unused]] uint64_t imm) { \
      return bitsOf(__VA_ARGS__);                                                                                \
    }                                                                                                            \
  };
#include "compiler/ir/opcodes.def"
#undef ALU
#undef OP

}  // namespace pumice::ir::alu
