// The math library and the conversions against the C library. Builders that are given literals compute as kernels do.
#include "compiler/spirv/math.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "compiler/spirv/integers.hpp"
#include "compiler/spirv/numbers.hpp"
#include "util/float_mode.hpp"

namespace pumice::spirv {
namespace {

constexpr float kInfinity = INFINITY;

float valueOf(const Operand& x) { return std::bit_cast<float>(static_cast<uint32_t>(x.payload)); }

double worstUlps(F32 (*ours)(F32), double (*exact)(double), double low, double high) {
  constexpr int kSteps = 20011;
  const FloatMode mode;
  double worst = 0;
  for (int i = 0; i <= kSteps; ++i) {
    const double t = static_cast<double>(i) / kSteps;
    const auto x = static_cast<float>(low > 0 ? low * std::pow(high / low, t) : low + (high - low) * t);
    const double expected = exact(x);
    const double ulp = expected == 0 ? 0x1p-126 : std::ldexp(1.0, std::ilogb(expected) - 23);
    const double error = std::abs(valueOf(ours(x)) - expected) / ulp;
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  return worst;
}

TEST(Math, ExponentialsAndLogarithmsAreWithinAFewUlp) {
  EXPECT_LE(worstUlps(math::exp2, std::exp2, -126, 127.99), 2.5);
  EXPECT_LE(worstUlps(math::exp, std::exp, -87, 88.7), 3);
  EXPECT_LE(worstUlps(math::log2, std::log2, 1e-37, 1e38), 3);
  EXPECT_LE(worstUlps(math::log2, std::log2, 0.5, 2), 3);
  EXPECT_LE(worstUlps(math::log, std::log, 0.01, 100), 3.5);
}

TEST(Math, CircularFunctionsAreWithinAFewUlp) {
  for (const double range : {7.0, 10000.0}) {
    EXPECT_LE(worstUlps(math::sin, std::sin, -range, range), 2.5);
    EXPECT_LE(worstUlps(math::cos, std::cos, -range, range), 2.5);
    EXPECT_LE(worstUlps(math::tan, std::tan, -range, range), 4.5);
    EXPECT_LE(worstUlps(math::atan, std::atan, -range, range), 3.5);
  }
  EXPECT_LE(worstUlps(math::asin, std::asin, -1, 1), 4.5);
  EXPECT_LE(worstUlps(math::acos, std::acos, -1, 1), 4.5);
}

TEST(Math, HyperbolicFunctionsAreWithinAFewUlp) {
  EXPECT_LE(worstUlps(math::sinh, std::sinh, -20, 20), 4);
  EXPECT_LE(worstUlps(math::cosh, std::cosh, -20, 20), 4);
  EXPECT_LE(worstUlps(math::tanh, std::tanh, -20, 20), 4);
  EXPECT_LE(worstUlps(math::asinh, std::asinh, 0.5, 1e30), 5);
  EXPECT_LE(worstUlps(math::acosh, std::acosh, 1.2, 1e30), 5);
  EXPECT_LE(worstUlps(math::atanh, std::atanh, 0.3, 0.999), 5);
}

TEST(Math, TheValuesThatProgramsCountOnAreExact) {
  const FloatMode mode;
  EXPECT_EQ(valueOf(math::cos(0)), 1);
  EXPECT_EQ(valueOf(math::sin(0)), 0);
  EXPECT_EQ(valueOf(math::sin(M_PI / 2)), 1);
  EXPECT_EQ(valueOf(math::exp(0)), 1);
  EXPECT_EQ(valueOf(math::exp2(10)), 1024);
  EXPECT_EQ(valueOf(math::log2(0.125)), -3);
  EXPECT_EQ(valueOf(math::pow(1, 2.2)), 1);
  EXPECT_EQ(valueOf(math::pow(0, 2.2)), 0);
  EXPECT_EQ(valueOf(math::pow(3, 5)), 243);
  EXPECT_EQ(valueOf(math::atan2(0, 0)), 0);
  EXPECT_EQ(valueOf(math::tanh(1000)), 1);
}

TEST(Math, InfinitiesAndNaNsComeThrough) {
  const FloatMode mode;
  EXPECT_EQ(valueOf(math::exp(-kInfinity)), 0);
  EXPECT_EQ(valueOf(math::exp(100)), kInfinity);
  EXPECT_EQ(valueOf(math::log(0)), -kInfinity);
  EXPECT_EQ(valueOf(math::log(kInfinity)), kInfinity);
  for (const auto function : {math::exp, math::exp2, math::log, math::sin, math::atan, math::tanh}) {
    EXPECT_TRUE(std::isnan(valueOf(function(NAN))));
  }
}

/// Of every magnitude, and often close to a tie in rounding.
uint64_t awkwardInteger(std::mt19937_64& random) {
  const uint64_t bits = random();
  const uint64_t sparse = (bits & ~uint64_t{0} << random() % 64) + random() % 3 - 1;
  return sparse >> random() % 64;
}

TEST(Numbers, WideIntegersRoundOnceOnTheirWayToFloats) {
  const FloatMode mode;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int i = 0; i < 20000; ++i) {
    const uint64_t u = awkwardInteger(random);
    const auto s = static_cast<int64_t>(i % 2 == 0 ? u : -u);
    ASSERT_EQ(integerToFloat(U64(u), 64, 32, false).payload, F32(u).payload) << u;
    ASSERT_EQ(integerToFloat(I64(s), 64, 32, true).payload, F32(s).payload) << s;
    ASSERT_EQ(integerToFloat(U64(u), 64, 64, false).payload, F64(u).payload) << u;
    const double real = static_cast<double>(s) / 3;
    ASSERT_EQ(floatToInteger(F64(real), 64, true).payload, I64(real).payload) << real;
  }
}

TEST(Numbers, FloatsSaturateOnTheirWayToUnsignedWords) {
  const FloatMode mode;
  for (const double real : {-3e9, -1.5, 7.9, 3e9, 1e20}) {
    const auto expected = static_cast<uint32_t>(std::clamp<double>(real, 0, UINT32_MAX));
    EXPECT_EQ(floatToInteger(F32(real), 32, false).payload, expected) << real;
    EXPECT_EQ(floatToInteger(F64(real), 32, false).payload, expected) << real;
  }
}

TEST(Numbers, HalvesRoundOnceOrTowardZero) {
  const FloatMode mode;
  EXPECT_EQ(valueOf(convertFloat(F64(1 + 0x1p-11 + 0x1p-40), 16)), 1 + 0x1p-10f);
  EXPECT_EQ(valueOf(convertFloat(F64(1 + 0x1p-11), 16)), 1);
  EXPECT_EQ(valueOf(convertFloat(F32(-1.0009), 16, true)), -1);
  EXPECT_EQ(valueOf(convertFloat(F32(1e9), 16, true)), 65504);
}

TEST(Numbers, ExtendedProductsHaveBothHalves) {
  __extension__ using Huge = __int128;
  std::mt19937_64 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int i = 0; i < 2000; ++i) {
    const auto a = static_cast<int64_t>(random());
    const auto b = static_cast<int64_t>(-awkwardInteger(random));
    ASSERT_EQ(extendedOperation(spv::OpSMulExtended, 64, I64(a), I64(b)).second.payload,
              static_cast<uint64_t>(Huge{a} * b >> 64));
  }
}

}  // namespace
}  // namespace pumice::spirv
