// What vectors.hpp gives, for Arm. GCC splits a vector that is wider than a register through the stack, and compares it
// one element at a time. So here it is two halves.
#pragma once

#include <arm_neon.h>

#include <cstdint>

#include "rasterizer/rays/box.hpp"

namespace pumice::rast::rays {

template <typename Half, typename Element>
struct Eight {
  Half low;
  Half high;

  Eight() = default;
  Eight(Half first, Half second) : low(first), high(second) {}
  Eight(Element x) : low{x, x, x, x}, high(low) {}  // NOLINT(google-explicit-constructor): as for a vector type.
  Element operator[](uint32_t i) const { return reinterpret_cast<const Element*>(this)[i]; }

  friend Eight operator-(Eight a, Eight b) { return {a.low - b.low, a.high - b.high}; }
  friend Eight operator*(Eight a, Eight b) { return {a.low * b.low, a.high * b.high}; }
  friend Eight<Int4, int32_t> operator<(Eight a, Eight b) { return {a.low < b.low, a.high < b.high}; }
  friend Eight<Int4, int32_t> operator>(Eight a, Eight b) { return b < a; }
  friend Eight lesser(Eight a, Eight b) { return {lesser(a.low, b.low), lesser(a.high, b.high)}; }
  friend Eight greater(Eight a, Eight b) { return {greater(a.low, b.low), greater(a.high, b.high)}; }
};
using Float8 = Eight<Point, float>;
using Int8 = Eight<Int4, int32_t>;

inline Int8 operator&(Int8 a, Int8 b) { return {a.low & b.low, a.high & b.high}; }
inline Int8 equal(Int8 a, Int8 b) { return {a.low == b.low, a.high == b.high}; }
inline Int8 bitsOf(Float8 v) { return {reinterpret_cast<Int4>(v.low), reinterpret_cast<Int4>(v.high)}; }
inline Float8 floatsOf(Int8 v) { return {reinterpret_cast<Point>(v.low), reinterpret_cast<Point>(v.high)}; }

inline Int8 unpackIndices(uint32_t packed) {
  const Int4 all = Int4{} + static_cast<int32_t>(packed);
  return {all >> Int4{0, 3, 6, 9}, all >> Int4{12, 15, 18, 21}};
}

/// Every Arm CPU has these instructions.
class PlainVectors {
 public:
  static Int8 splat(uint32_t word) { return static_cast<int32_t>(word); }
  static uint32_t signs(Int8 vector) {
    const int16x8_t tops =
        vuzp2q_s16(reinterpret_cast<int16x8_t>(vector.low), reinterpret_cast<int16x8_t>(vector.high));
    return vaddvq_u16(vcltzq_s16(tops) & uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128});
  }
  static Int8 permute(Int8 vector, Int8 indices) {
    const uint8x16x2_t table{reinterpret_cast<uint8x16_t>(vector.low), reinterpret_cast<uint8x16_t>(vector.high)};
    const auto pick = [&](Int4 wanted) { return reinterpret_cast<Int4>(vqtbl2q_u8(table, bytesOf(wanted & 7))); };
    return {pick(indices.low), pick(indices.high)};
  }
  static Point permute(Point point, Int4 indices) {
    return reinterpret_cast<Point>(vqtbl1q_u8(reinterpret_cast<uint8x16_t>(point), bytesOf(indices)));
  }

 private:
  static uint8x16_t bytesOf(Int4 words) { return reinterpret_cast<uint8x16_t>(words * 0x04040404 + 0x03020100); }
};

}  // namespace pumice::rast::rays
