// Comparing results element by element.
#include "results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

namespace differential {
namespace {

using Element = std::span<const uint8_t>;

/// Errors add up over layers of blending, and an attachment that is read back passes them on.
constexpr double kFractionOfRange = 0.04;
constexpr double kLeastSteps = 2;
constexpr size_t kPercentOfOutliers = 3;

uint32_t fieldOf(Element element, uint32_t first, uint32_t bits) {
  uint64_t word = 0;
  std::memcpy(&word, &element[first / 8], std::min<size_t>(sizeof word, element.size() - first / 8));
  return word >> first % 8 & ((uint64_t{1} << bits) - 1);
}

double floatOf(uint32_t field, uint32_t bits) {
  if (bits == 32) return std::bit_cast<float>(field);
  const int mantissaBits = bits == 16 ? 10 : static_cast<int>(bits) - 5;
  const int exponent = static_cast<int>(field >> mantissaBits & 31);
  const uint32_t mantissa = (field & ((1U << mantissaBits) - 1)) | (exponent != 0 ? 1U << mantissaBits : 0);
  return std::ldexp(mantissa, std::max(exponent, 1) - 15 - mantissaBits) * (field >> 15 != 0 ? -1 : 1);
}

bool isClose(uint32_t a, uint32_t b, Channel channel) {
  const double steps = std::abs(static_cast<double>(a) - b);
  switch (channel.kind) {
    case Channel::Exact: return a == b;
    case Channel::Normalised: return steps <= std::max(kLeastSteps, std::ldexp(kFractionOfRange, channel.bits));
    case Channel::Count: return steps <= kLeastSteps + kFractionOfRange * b;
    case Channel::Float: break;
  }
  const double expected = floatOf(b, channel.bits);
  return steps <= kLeastSteps ||
         std::abs(floatOf(a, channel.bits) - expected) <= kFractionOfRange * std::max(1.0, std::abs(expected));
}

bool isClose(Element a, Element b, const std::vector<Channel>& channels) {
  uint32_t first = 0;
  for (const Channel channel : channels) {
    if (!isClose(fieldOf(a, first, channel.bits), fieldOf(b, first, channel.bits), channel)) return false;
    first += channel.bits;
  }
  return true;
}

std::string hexOf(Element element) { return fmt::format("0x{:02x}", fmt::join(element.rbegin(), element.rend(), "")); }

std::string compare(const Result& got, const Result& expected, Tolerance tolerance) {
  if (got.bytes == expected.bytes) return "";
  if (got.bytes.size() != expected.bytes.size()) return got.name + " has another size";
  const bool tolerates = tolerance == Tolerance::Rounding && !got.channels.empty();
  const size_t count = got.bytes.size() / got.elementBytes;
  size_t wrong = 0;
  std::string first;
  for (size_t index = 0; index < count; ++index) {
    const Element a(&got.bytes[index * got.elementBytes], got.elementBytes);
    const Element b(&expected.bytes[index * got.elementBytes], got.elementBytes);
    if (std::ranges::equal(a, b) || (tolerates && isClose(a, b, got.channels)) || wrong++ != 0) continue;
    const std::string where =
        got.width != 0 ? fmt::format("{}, {}", index % got.width, index / got.width) : std::to_string(index);
    first = fmt::format("{}[{}] is {}, not {}", got.name, where, hexOf(a), hexOf(b));
  }
  if (wrong <= (tolerates ? count * kPercentOfOutliers / 100 : 0)) return "";
  return fmt::format("{} ({} of {} differ)", first, wrong, count);
}

}  // namespace

std::string compare(const Results& got, const Results& expected, Tolerance tolerance) {
  for (size_t index = 0; index < expected.size(); ++index) {
    std::string difference = compare(got.at(index), expected[index], tolerance);
    if (!difference.empty()) return difference;
  }
  return "";
}

}  // namespace differential
