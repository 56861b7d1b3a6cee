#pragma once

#include <cstdint>

namespace pumice {

template <typename T, typename U>
constexpr T divideRoundingUp(T value, U divisor) {
  return static_cast<T>((value + divisor - 1) / divisor);
}

template <typename T, typename U>
constexpr T alignUp(T value, U alignment) {
  return static_cast<T>(divideRoundingUp(value, alignment) * alignment);
}

/// A word with its low `count` bits set, for a count from 0 to 64.
constexpr uint64_t lowBits(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

}  // namespace pumice
