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
constexpr double kRelativeError = 0.04;
constexpr size_t kPercentOfOutliers = 3;
constexpr size_t kLeastOutliers = 8;

std::vector<double> numbersOf(Element element, bool holdsFloats) {
  std::vector<double> numbers;
  for (size_t offset = 0; offset < element.size(); offset += 4) {
    int32_t word = 0;
    std::memcpy(&word, &element[offset], std::min<size_t>(4, element.size()));
    numbers.push_back(holdsFloats ? static_cast<double>(std::bit_cast<float>(word)) : word);
  }
  return numbers;
}

bool isClose(Element a, Element b, bool holdsFloats, double slack) {
  return std::ranges::equal(numbersOf(a, holdsFloats), numbersOf(b, holdsFloats), [&](double x, double y) {
    // Where blending overflows, Vulkan requires neither infinities nor NaNs.
    return !std::isfinite(x - y) || std::abs(x - y) <= slack + kRelativeError * std::max(1.0, std::abs(y));
  });
}

std::string textOf(Element element, const Result& result) {
  if (result.slack) return fmt::format("({:.9})", fmt::join(numbersOf(element, result.holdsFloats), " "));
  return fmt::format("0x{:02x}", fmt::join(element.rbegin(), element.rend(), ""));
}

std::string compare(const Result& got, const Result& expected, Tolerance tolerance) {
  if (got.bytes == expected.bytes) return "";
  if (got.bytes.size() != expected.bytes.size()) return got.name + " has another size";
  const bool tolerates = tolerance == Tolerance::Rounding && got.slack;
  const size_t count = got.bytes.size() / got.elementBytes;
  size_t wrong = 0;
  std::string first;
  for (size_t index = 0; index < count; ++index) {
    const Element a(&got.bytes[index * got.elementBytes], got.elementBytes);
    const Element b(&expected.bytes[index * got.elementBytes], got.elementBytes);
    if (std::ranges::equal(a, b) || (tolerates && isClose(a, b, got.holdsFloats, got.slack.value_or(0))) ||
        wrong++ != 0)
      continue;
    const std::string where =
        got.width != 0 ? fmt::format("{}, {}", index % got.width, index / got.width) : std::to_string(index);
    first = fmt::format("{}[{}] is {}, not {}", got.name, where, textOf(a, got), textOf(b, got));
  }
  if (wrong <= (tolerates && got.width != 0 ? kLeastOutliers + count * kPercentOfOutliers / 100 : 0)) return "";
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
