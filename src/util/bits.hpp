// Rounding to multiples, and sets of bits.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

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

/// The low `bits` of a word, as a signed number.
template <typename Word>
constexpr auto extendSign(Word word, uint32_t bits) {
  const uint32_t spare = 8 * sizeof(Word) - bits;
  return static_cast<std::make_signed_t<Word>>(static_cast<std::make_unsigned_t<Word>>(word) << spare) >> spare;
}

/// The indices of a word's set bits, as a range in rising order.
class SetBits {
 public:
  constexpr explicit SetBits(uint64_t word) : left_(word) {}

  constexpr SetBits begin() const { return *this; }
  static constexpr SetBits end() { return SetBits(0); }
  constexpr uint32_t operator*() const { return std::countr_zero(left_); }
  constexpr void operator++() { left_ &= left_ - 1; }
  constexpr bool operator==(const SetBits&) const = default;

 private:
  uint64_t left_;
};

}  // namespace pumice
