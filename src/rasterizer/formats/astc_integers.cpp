#include "rasterizer/formats/astc_integers.hpp"

#include <array>
#include <string_view>

#include "util/bits.hpp"

namespace pumice::rast::astc {
namespace {

/// A value is a digit of `radix` above `bits` plain bits.
struct Range {
  uint32_t radix;
  uint32_t bits;
};

constexpr Range rangeAt(uint32_t index) {
  if (index == 0) return {1, 1};
  if (index % 3 == 0) return {5, index / 3 - 1};
  return index % 3 == 1 ? Range{3, index / 3} : Range{1, index / 3 + 2};
}

constexpr uint32_t field(uint32_t word, uint32_t high, uint32_t low) {
  return word >> low & ((2U << (high - low)) - 1);
}

using Digits = std::array<uint32_t, 5>;

Digits unpackTrits(uint32_t t) {
  uint32_t c = field(t, 4, 0);
  uint32_t fourth = field(t, 6, 5);
  uint32_t fifth = field(t, 7, 7);
  if (field(t, 4, 2) == 7) {
    c = field(t, 7, 5) << 2 | field(t, 1, 0);
    fourth = fifth = 2;
  } else if (fourth == 3) {
    fourth = fifth;
    fifth = 2;
  }
  if (field(c, 1, 0) == 3) return {std::min(field(c, 3, 2), 2U), field(c, 4, 4), 2, fourth, fifth};
  if (field(c, 3, 2) == 3) return {field(c, 1, 0), 2, 2, fourth, fifth};
  return {field(c, 1, 0), field(c, 3, 2), field(c, 4, 4), fourth, fifth};
}

Digits unpackQuints(uint32_t q) {
  uint32_t c = field(q, 4, 0);
  uint32_t third = field(q, 6, 5);
  if (field(q, 2, 1) == 3) {
    if (third == 0) return {4, 4, (q & 1) != 0 ? 4 : field(q, 4, 3)};
    c = field(q, 4, 3) << 3 | (3 - third) << 1 | (q & 1);
    third = 4;
  }
  if (field(c, 2, 0) == 5) return {field(c, 4, 3), 4, third};
  return {field(c, 2, 0), field(c, 4, 3), third};
}

/// Gives each value as `scaled[digit << bits | plain bits]`.
void readSequence(BitReader bits, Range range, const uint8_t* scaled, std::span<uint8_t> values) {
  if (range.radix == 1) {
    for (uint8_t& value : values) value = scaled[bits.take(range.bits)];
    return;
  }
  // A group spreads the bits of its digits between its plain bits.
  const bool trits = range.radix == 3;
  const Digits packedBits = trits ? Digits{2, 2, 1, 2, 1} : Digits{3, 2, 2};
  const size_t group = trits ? 5 : 3;
  for (size_t first = 0; first < values.size(); first += group) {
    Digits plain{};
    uint32_t packed = 0;
    for (uint32_t i = 0, shift = 0; i < group; shift += packedBits[i++]) {
      plain[i] = bits.take(range.bits);
      packed |= bits.take(packedBits[i]) << shift;
    }
    const Digits digits = trits ? unpackTrits(packed) : unpackQuints(packed);
    for (size_t i = 0; i < group && first + i < values.size(); ++i)
      values[first + i] = scaled[digits[i] << range.bits | plain[i]];
  }
}

/// The digit is multiplied, and the plain bits are spread as a pattern in which "b" is bit 1, "c" bit 2 and so on.
struct Scaling {
  uint32_t factor;
  std::string_view pattern;
};

/// The lowest plain bit mirrors the value within its range.
constexpr uint32_t scale(uint32_t value, Range range, const Scaling& scaling, uint32_t toBits) {
  uint32_t spread = 0;
  for (const char letter : scaling.pattern) spread = spread << 1 | (letter == '0' ? 0 : value >> (letter - 'a') & 1);
  const uint32_t half = ((value >> range.bits) * scaling.factor + spread) >> 2;
  return (value & 1) != 0 ? (1U << toBits) - 1 - half : half;
}

constexpr auto kColors = [] {
  constexpr Scaling kTrits[] = {{204, ""},         {93, "b000b0bb0"}, {44, "cb000cbcb"},
                                {22, "dcb000dcb"}, {11, "edcb000ed"}, {5, "fedcb000f"}};
  constexpr Scaling kQuints[] = {{113, ""}, {54, "b0000bb00"}, {26, "cb0000cbc"}, {13, "dcb0000dc"}, {6, "edcb0000e"}};
  std::array<std::array<uint8_t, 256>, kRanges> table{};
  for (uint32_t index = kSmallestColorRange; index < kRanges; ++index) {
    const Range range = rangeAt(index);
    for (uint32_t value = 0; value < range.radix << range.bits; ++value) {
      table[index][value] =
          range.radix == 1
              ? replicateBits(value, range.bits, 8)
              : scale(value, range, range.radix == 3 ? kTrits[range.bits - 1] : kQuints[range.bits - 1], 8);
    }
  }
  return table;
}();

constexpr auto kWeights = [] {
  constexpr Scaling kTrits[] = {{50, ""}, {23, "b000b0b"}, {11, "cb000cb"}};
  constexpr Scaling kQuints[] = {{28, ""}, {13, "b0000b0"}};
  std::array<std::array<uint8_t, 32>, 12> table{};
  for (uint32_t index = 0; index < table.size(); ++index) {
    const Range range = rangeAt(index);
    for (uint32_t value = 0; value < range.radix << range.bits; ++value) {
      if (range.bits == 0) {
        table[index][value] = 64 * value / (range.radix - 1);
        continue;
      }
      const uint32_t weight =
          range.radix == 1
              ? replicateBits(value, range.bits, 6)
              : scale(value, range, range.radix == 3 ? kTrits[range.bits - 1] : kQuints[range.bits - 1], 6);
      table[index][value] = weight > 32 ? weight + 1 : weight;
    }
  }
  return table;
}();

}  // namespace

uint32_t sequenceBits(uint32_t range, uint32_t count) {
  const auto [radix, bits] = rangeAt(range);
  if (radix == 1) return count * bits;
  return count * bits + (radix == 3 ? divideRoundingUp(8 * count, 5) : divideRoundingUp(7 * count, 3));
}

void readColors(BitReader bits, uint32_t range, std::span<uint8_t> values) {
  readSequence(bits, rangeAt(range), kColors[range].data(), values);
}

void readWeights(BitReader bits, uint32_t range, std::span<uint8_t> values) {
  readSequence(bits, rangeAt(range), kWeights[range].data(), values);
}

}  // namespace pumice::rast::astc
