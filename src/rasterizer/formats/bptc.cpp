// BC6H and BC7, which share their partitions and their interpolation.
#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "rasterizer/formats/block_decoders.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kTexels = 16;

/// The subset of each texel, in one bit or in two.
constexpr std::array<uint16_t, 64> kTwoSubsets{
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8,
    0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110,
    0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696,
    0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720,
    0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
constexpr std::array<uint32_t, 64> kThreeSubsets{
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};

/// For each partition, the texel of a later subset whose index lacks its highest bit.
constexpr std::string_view kSecondOfTwoAnchors = "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f";
constexpr std::string_view kSecondOfThreeAnchors = "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33";
constexpr std::string_view kThirdOfThreeAnchors = "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8";

constexpr uint32_t hexDigit(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

class Partition {
 public:
  Partition(uint32_t subsets, uint32_t index) : bitsPerTexel_(subsets - 1) {
    if (subsets == 2) {
      map_ = kTwoSubsets[index];
      anchors_ |= 1U << hexDigit(kSecondOfTwoAnchors[index]);
    } else if (subsets == 3) {
      map_ = kThreeSubsets[index];
      anchors_ |= 1U << hexDigit(kSecondOfThreeAnchors[index]) | 1U << hexDigit(kThirdOfThreeAnchors[index]);
    }
  }

  size_t subsetOf(uint32_t texel) const { return map_ >> (texel * bitsPerTexel_) & ((1U << bitsPerTexel_) - 1); }

  /// Reads an index for each texel, as the second endpoint's share of 64.
  std::array<uint8_t, kTexels> takeWeights(BitReader& bits, uint32_t indexBits) const {
    static constexpr std::array<uint8_t, 32> kWeights{0, 0, 0, 0,  0,  21, 43, 64, 0,  9,  18, 27, 37, 46, 55, 64,
                                                      0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64};
    std::array<uint8_t, kTexels> weights;
    for (uint32_t texel = 0; texel < kTexels; ++texel) {
      weights[texel] = kWeights[(1U << indexBits) + bits.take(indexBits - (anchors_ >> texel & 1))];
    }
    return weights;
  }

 private:
  uint32_t bitsPerTexel_;
  uint32_t map_ = 0;
  uint32_t anchors_ = 1;
};

struct Bc7Mode {
  uint8_t subsets, partitionBits, rotationBits, selectorBits, colorBits, alphaBits;
  uint8_t endpointsPerLowBit;  ///< How many endpoints share one more bit below all their channels, if there is one.
  uint8_t indexBits, secondIndexBits;
};

constexpr std::array<Bc7Mode, 8> kBc7Modes{{
    {3, 4, 0, 0, 4, 0, 1, 3, 0},
    {2, 6, 0, 0, 6, 0, 2, 3, 0},
    {3, 6, 0, 0, 5, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, 2, 3},
    {1, 0, 2, 0, 7, 8, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 4, 0},
    {2, 6, 0, 0, 5, 5, 1, 2, 0},
}};

/// Each endpoint has a channel in each 16 bits.
std::array<uint64_t, 6> takeBc7Endpoints(BitReader& bits, const Bc7Mode& mode) {
  const uint32_t count = 2 * mode.subsets;
  std::array<std::array<uint32_t, 4>, 6> codes{};
  for (uint32_t c = 0; c < 4; ++c) {
    for (uint32_t i = 0; i < count; ++i) codes[i][c] = bits.take(c < 3 ? mode.colorBits : mode.alphaBits);
  }
  const uint32_t extra = mode.endpointsPerLowBit != 0 ? 1 : 0;
  std::array<uint64_t, 6> endpoints{};
  uint32_t lowBit = 0;
  for (uint32_t i = 0; i < count; ++i) {
    if (mode.endpointsPerLowBit != 2 || i % 2 == 0) lowBit = bits.take(extra);
    for (uint32_t c = 0; c < 4; ++c) {
      const uint32_t width = c < 3 ? mode.colorBits : mode.alphaBits;
      const uint64_t value = width == 0 ? UINT8_MAX : replicateBits(codes[i][c] << extra | lowBit, width + extra, 8);
      endpoints[i] |= value << (16 * c);
    }
  }
  return endpoints;
}

/// All four channels at once, each in 16 bits, which its product with 64 cannot leave. Two folds then close the gaps:
/// 0x00AA00BB00GG00RR becomes 0xAABBGGRR.
uint32_t interpolateBc7(uint64_t first, uint64_t second, uint32_t weight) {
  const uint64_t wide = (first * (64 - weight) + second * weight + 0x0020002000200020) >> 6 & 0x00ff00ff00ff00ff;
  const uint64_t pairs = wide | wide >> 8;
  return static_cast<uint32_t>((pairs & UINT16_MAX) | (pairs >> 16 & 0xffff0000));
}

/// The fields after the mode, in order. "g2:03" is bits 0 to 3 of the green of endpoint 2, "g2:4" is its bit 4, and
/// "r0:fa" runs from bit 15 down to bit 10.
constexpr std::array<std::string_view, 14> kBc6Layouts{
    "g2:4 b2:4 b3:4 r0:09 g0:09 b0:09 r1:04 g3:4 g2:03 g1:04 b3:0 g3:03 b1:04 b3:1 b2:03 r2:04 b3:2 r3:04 b3:3",
    ("g2:5 g3:4 g3:5 r0:06 b3:0 b3:1 b2:4 g0:06 b2:5 b3:2 g2:4 b0:06 b3:3 b3:5 b3:4 r1:05 g2:03 g1:05 g3:03 b1:05 "
     "b2:03 r2:05 r3:05"),
    "r0:09 g0:09 b0:09 r1:04 r0:a g2:03 g1:03 g0:a b3:0 g3:03 b1:03 b0:a b3:1 b2:03 r2:04 b3:2 r3:04 b3:3",
    "r0:09 g0:09 b0:09 r1:03 r0:a g3:4 g2:03 g1:04 g0:a g3:03 b1:03 b0:a b3:1 b2:03 r2:03 b3:0 b3:2 r3:03 g2:4 b3:3",
    "r0:09 g0:09 b0:09 r1:03 r0:a b2:4 g2:03 g1:03 g0:a b3:0 g3:03 b1:04 b0:a b2:03 r2:03 b3:1 b3:2 r3:03 b3:4 b3:3",
    "r0:08 b2:4 g0:08 g2:4 b0:08 b3:4 r1:04 g3:4 g2:03 g1:04 b3:0 g3:03 b1:04 b3:1 b2:03 r2:04 b3:2 r3:04 b3:3",
    "r0:07 g3:4 b2:4 g0:07 b3:2 g2:4 b0:07 b3:3 b3:4 r1:05 g2:03 g1:04 b3:0 g3:03 b1:04 b3:1 b2:03 r2:05 r3:05",
    ("r0:07 b3:0 b2:4 g0:07 g2:5 g2:4 b0:07 g3:5 b3:4 r1:04 g3:4 g2:03 g1:05 g3:03 b1:04 b3:1 b2:03 r2:04 b3:2 r3:04 "
     "b3:3"),
    ("r0:07 b3:1 b2:4 g0:07 b2:5 g2:4 b0:07 b3:5 b3:4 r1:04 g3:4 g2:03 g1:04 b3:0 g3:03 b1:05 b2:03 r2:04 b3:2 r3:04 "
     "b3:3"),
    ("r0:05 g3:4 b3:01 b2:4 g0:05 g2:5 b2:5 b3:2 g2:4 b0:05 g3:5 b3:3 b3:5 b3:4 r1:05 g2:03 g1:05 g3:03 b1:05 b2:03 "
     "r2:05 r3:05"),
    "r0:09 g0:09 b0:09 r1:09 g1:09 b1:09",
    "r0:09 g0:09 b0:09 r1:08 r0:a g1:08 g0:a b1:08 b0:a",
    "r0:09 g0:09 b0:09 r1:07 r0:ba g1:07 g0:ba b1:07 b0:ba",
    "r0:09 g0:09 b0:09 r1:03 r0:fa g1:03 g0:fa b1:03 b0:fa",
};

struct Bc6Mode {
  struct Field {
    uint8_t channel, endpoint, shift, bits;
  };
  std::array<Field, 24> fields{};
  std::array<std::array<uint8_t, 3>, 4> bits{};  ///< By endpoint and channel.
};

constexpr Bc6Mode parseBc6Layout(std::string_view layout) {
  Bc6Mode mode;
  uint32_t count = 0;
  while (!layout.empty()) {
    const std::string_view field = layout.substr(0, layout.find(' '));
    layout.remove_prefix(std::min(field.size() + 1, layout.size()));
    const auto add = [&](uint32_t shift, uint32_t bits) {
      const auto channel = static_cast<uint8_t>(std::string_view("rgb").find(field[0]));
      const auto endpoint = static_cast<uint8_t>(hexDigit(field[1]));
      mode.fields[count++] = {channel, endpoint, static_cast<uint8_t>(shift), static_cast<uint8_t>(bits)};
      mode.bits[endpoint][channel] += bits;
    };
    uint32_t first = hexDigit(field[3]);
    const uint32_t last = hexDigit(field.back());
    for (; first > last; --first) add(first, 1);
    add(first, last - first + 1);
  }
  return mode;
}

constexpr auto kBc6Modes = [] {
  std::array<Bc6Mode, kBc6Layouts.size()> modes;
  std::transform(kBc6Layouts.begin(), kBc6Layouts.end(), modes.begin(), parseBc6Layout);
  return modes;
}();

int32_t unquantiseBc6(uint32_t code, uint32_t bits, bool isSigned) {
  const int32_t value = isSigned ? extendSign(code, bits) : static_cast<int32_t>(code & ((1U << bits) - 1));
  if (bits == 16 || value == 0) return value;
  const int32_t largest = (1 << (isSigned ? bits - 1 : bits)) - 1;
  const int32_t top = isSigned ? INT16_MAX : UINT16_MAX;
  const int32_t magnitude = std::abs(value) >= largest ? top : ((std::abs(value) << 15) + 0x4000) >> (bits - 1);
  return value < 0 ? -magnitude : magnitude;
}

using Bc6Endpoints = std::array<std::array<int32_t, 3>, 4>;

Bc6Endpoints takeBc6Endpoints(BitReader& bits, const Bc6Mode& mode, bool isSigned) {
  std::array<std::array<uint32_t, 3>, 4> codes{};
  for (const Bc6Mode::Field& field : mode.fields)
    codes[field.endpoint][field.channel] |= bits.take(field.bits) << field.shift;
  Bc6Endpoints endpoints{};
  for (uint32_t i = 0; i < 4 && mode.bits[i][0] != 0; ++i) {
    for (uint32_t c = 0; c < 3; ++c) {
      const bool isDifference = mode.bits[i][c] < mode.bits[0][c];
      const uint32_t code = isDifference ? codes[0][c] + extendSign(codes[i][c], mode.bits[i][c]) : codes[i][c];
      endpoints[i][c] = unquantiseBc6(code, mode.bits[0][c], isSigned);
    }
  }
  return endpoints;
}

uint32_t interpolateBc6(int32_t first, int32_t second, int32_t weight, bool isSigned) {
  const int32_t value = (first * (64 - weight) + second * weight + 32) >> 6;
  const uint32_t magnitude = std::abs(value) * 31 >> (isSigned ? 5 : 6);
  return value < 0 && magnitude != 0 ? magnitude | 0x8000 : magnitude;
}

}  // namespace

void decodeBc7(const BlockBits& block, uint32_t* texels) {
  const uint32_t modeIndex = std::countr_zero(block.low);
  if (modeIndex >= kBc7Modes.size()) return std::fill(texels, texels + kTexels, 0);
  const Bc7Mode& mode = kBc7Modes[modeIndex];
  BitReader bits(block);
  bits.take(modeIndex + 1);
  const Partition partition(mode.subsets, bits.take(mode.partitionBits));
  const uint32_t rotation = bits.take(mode.rotationBits);
  const bool swapsIndices = bits.take(mode.selectorBits) != 0;
  const std::array<uint64_t, 6> endpoints = takeBc7Endpoints(bits, mode);
  std::array<uint8_t, kTexels> colorWeights = partition.takeWeights(bits, mode.indexBits);
  if (mode.secondIndexBits == 0) {
    for (uint32_t texel = 0; texel < kTexels; ++texel) {
      const size_t first = 2 * partition.subsetOf(texel);
      texels[texel] = interpolateBc7(endpoints[first], endpoints[first + 1], colorWeights[texel]);
    }
    return;
  }

  std::array<uint8_t, kTexels> alphaWeights = partition.takeWeights(bits, mode.secondIndexBits);
  if (swapsIndices) std::swap(colorWeights, alphaWeights);
  const uint32_t alphaShift = 8 * ((rotation + 3) % 4);
  for (uint32_t texel = 0; texel < kTexels; ++texel) {
    const uint32_t alpha = interpolateBc7(endpoints[0], endpoints[1], alphaWeights[texel]) >> 24;
    const uint32_t color = (interpolateBc7(endpoints[0], endpoints[1], colorWeights[texel]) & 0xffffff) | alpha << 24;
    // A rotation swaps alpha with a channel. XOR with their difference turns each into the other.
    const uint32_t difference = (color >> alphaShift & UINT8_MAX) ^ alpha;
    texels[texel] = color ^ difference << alphaShift ^ difference << 24;
  }
}

void decodeBc6(const BlockBits& block, bool isSigned, uint32_t* texels) {
  BitReader bits(block);
  uint32_t modeIndex = bits.take(2);
  if (modeIndex >= 2) modeIndex = (modeIndex == 2 ? 2 : 10) + bits.take(3);
  if (modeIndex >= kBc6Modes.size()) return std::fill(texels, texels + size_t{2} * kTexels, 0);
  const Bc6Mode& mode = kBc6Modes[modeIndex];
  const Bc6Endpoints endpoints = takeBc6Endpoints(bits, mode, isSigned);
  const bool split = mode.bits[2][0] != 0;
  const Partition partition(split ? 2 : 1, bits.take(split ? 5 : 0));
  const std::array<uint8_t, kTexels> weights = partition.takeWeights(bits, split ? 3 : 4);
  for (uint32_t texel = 0; texel < kTexels; ++texel) {
    const size_t first = 2 * partition.subsetOf(texel);
    const auto half = [&](uint32_t c) {
      return interpolateBc6(endpoints[first][c], endpoints[first + 1][c], weights[texel], isSigned);
    };
    *texels++ = half(0) | half(1) << 16;
    *texels++ = half(2);
  }
}

}  // namespace pumice::rast
