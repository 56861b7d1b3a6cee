// Each function reduces its argument exactly, or nearly so, and then evaluates a minimax polynomial for the relative
// error on the reduced range. Coefficients stand lowest degree first.
#include "compiler/spirv/math.hpp"

#include <limits>
#include <numbers>

namespace pumice::spirv::math {
namespace {

using ir::Bool;
using ir::I32;
using ir::U32;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kPi = std::numbers::pi_v<float>;
/// Adding this rounds a float to an integer, which then stands in the low bits: 2.7 gives the bits 0x4b400003.
constexpr float kRounder = 0x1.8p23f;

/// x + x^3 * polynomial(x^2)
F32 oddSeries(F32 x, std::initializer_list<float> coefficients) {
  const F32 square = x * x;
  return fma(polynomial(square, coefficients), square * x, x);
}

F32 signOf(F32 x) { return x & F32(-0.0f); }
/// Unlike `clamp`, this lets NaN through.
F32 limit(F32 x, float low, float high) { return min(F32(high), max(F32(low), x)); }

/// 2^(whole + fraction), for a fraction in [0, 1]. A whole part of -127 gives zero, and one of 128 infinity.
F32 powerOfTwo(F32 whole, F32 fraction) {
  const F32 scale(U32(whole + (kRounder + 127)) << 23);
  return scale * polynomial(fraction, {1, 0.693151295f, 0.240164444f, 0.0557999164f, 0.00901702791f, 0.00186713098f});
}

/// The sine of x - turns * pi, which lies within a quarter turn of zero, negated if the low bit of `parity` is set.
F32 reducedSine(F32 x, F32 turns, F32 parity) {
  for (const float part : {kPi, -8.74227766e-08f, -3.43024902e-15f}) x = fma(turns, F32(-part), x);
  const F32 sine = oddSeries(x, {-0.166666597f, 0.00833306462f, -0.000198094756f, 2.60548222e-06f});
  return limit(sine, -1, 1) ^ F32(U32(parity) << 31);
}

/// The angle of the point (x, y), where neither is negative.
F32 firstQuadrantAngle(F32 y, F32 x) {
  const Bool isSteep = y > x;
  const F32 ratio = select(isSteep, x, y) / max(F32(std::numeric_limits<float>::min()), select(isSteep, y, x));
  const F32 angle = oddSeries(ratio, {-0.333323926f, 0.199742138f, -0.14041324f, 0.0996846035f, -0.0602029264f,
                                      0.0247339066f, -0.00482248701f});
  return select(isSteep, F32(kPi / 2) - angle, angle);
}

F32 complement(F32 x) { return sqrt(fma(-x, x, F32(1))); }

}  // namespace

F32 exp2(F32 x) {
  x = limit(x, -127, 128);
  const F32 whole = floor(x);
  return powerOfTwo(whole, x - whole);
}

F32 exp(F32 x) {
  constexpr float kLog2E = std::numbers::log2e_v<float>;
  constexpr auto kLog2ERest = static_cast<float>(std::numbers::log2e - kLog2E);
  x = limit(x, -88, 89);
  const F32 whole = floor(x * kLog2E);
  return powerOfTwo(whole, fma(x, F32(kLog2ERest), fma(x, F32(kLog2E), -whole)));
}

F32 log2(F32 x) {
  // x is m * 2^e with m between sqrt(1/2) and sqrt(2), and log(m) is 2 atanh((m - 1) / (m + 1)).
  const I32 exponent = (I32(x) - I32(F32(std::numbers::sqrt2 / 2))) >> 23;
  const F32 mantissa(I32(x) - (exponent << 23));
  const F32 s = (mantissa - 1) / (mantissa + 1);
  const F32 result =
      fma(s, polynomial(s * s, {2.88539004f, 0.961798847f, 0.576714396f, 0.43173793f}), toFloat(exponent));
  return select(x <= 0, F32(-kInfinity), select(x < kInfinity, result, x));
}

F32 log(F32 x) { return log2(x) * std::numbers::ln2_v<float>; }

F32 pow(F32 x, F32 y) {
  constexpr float kMaxMultiplied = 256;
  const float known = std::bit_cast<float>(static_cast<uint32_t>(y.constant().value_or(0)));
  if (known == 0.5f) return sqrt(x);
  if (!(known >= 1 && known <= kMaxMultiplied) || known != static_cast<float>(static_cast<uint32_t>(known))) {
    return exp2(y * log2(x));
  }
  const auto power = static_cast<uint32_t>(known);
  F32 result = x;
  for (uint32_t bit = std::bit_floor(power) / 2; bit != 0; bit /= 2) {
    result = (power & bit) != 0 ? result * result * x : result * result;
  }
  return result;
}

F32 sin(F32 x) {
  const F32 rounded = fma(x, F32(std::numbers::inv_pi), F32(kRounder));
  return reducedSine(x, rounded - kRounder, rounded);
}

F32 cos(F32 x) {
  const F32 rounded = fma(x, F32(std::numbers::inv_pi), F32(0.5f)) + kRounder;
  return reducedSine(x, rounded - kRounder - 0.5f, rounded);
}

F32 tan(F32 x) { return sin(x) / cos(x); }
F32 asin(F32 x) { return firstQuadrantAngle(abs(x), complement(x)) | signOf(x); }
F32 acos(F32 x) { return atan2(complement(x), x); }
F32 atan(F32 x) { return firstQuadrantAngle(abs(x), 1) | signOf(x); }

F32 atan2(F32 y, F32 x) {
  const F32 angle = firstQuadrantAngle(abs(y), abs(x));
  return select(I32(x) < 0, F32(kPi) - angle, angle) | signOf(y);
}

F32 sinh(F32 x) {
  const F32 grown = exp(abs(x));
  const F32 large = fma(grown, F32(0.5f), F32(-0.5f) / grown);
  return select(abs(x) < 1, oddSeries(x, {0.166667163f, 0.00833028369f, 0.000203721909f}), large) | signOf(x);
}

F32 cosh(F32 x) {
  const F32 grown = exp(abs(x));
  return fma(grown, F32(0.5f), F32(0.5f) / grown);
}

F32 tanh(F32 x) {
  const F32 large = F32(1) - F32(2) / (exp2(abs(x) * (2 * std::numbers::log2e)) + 1);
  const F32 small = oddSeries(x, {-0.333329469f, 0.133207247f, -0.0526718199f, 0.0164375938f});
  return select(abs(x) < 0.55f, small, large) | signOf(x);
}

F32 asinh(F32 x) {
  // From 2^32 on the root is the magnitude itself, whose square might overflow.
  const F32 root = select(abs(x) < 0x1p32f, sqrt(fma(x, x, F32(1))), abs(x));
  return log(abs(x) + root) | signOf(x);
}

F32 acosh(F32 x) { return log(x + select(x < 0x1p32f, sqrt(fma(x, x, F32(-1))), x)); }
F32 atanh(F32 x) { return log2((x + 1) / (F32(1) - x)) * (std::numbers::ln2 / 2); }

}  // namespace pumice::spirv::math
