// ETC2 and EAC. A block is a big-endian word, and its texels are numbered down the columns.
#include <algorithm>
#include <array>

#include "rasterizer/formats/block_decoders.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kTexels = 16;

using Color = std::array<int32_t, 3>;
using Palette = std::array<uint32_t, 4>;

class Block {
 public:
  explicit Block(uint64_t bytes) : word_(__builtin_bswap64(bytes)) {}

  int32_t bits(uint32_t high, uint32_t low) const {
    return static_cast<int32_t>(word_ >> low & ((2U << (high - low)) - 1));
  }
  int32_t bit(uint32_t index) const { return bits(index, index); }

 private:
  uint64_t word_;
};

uint32_t columnMajor(uint32_t texel) { return texel % 4 * 4 + texel / 4; }
int32_t widen(int32_t code, uint32_t bits) { return static_cast<int32_t>(replicateBits(code, bits, 8)); }
Color widen(const Color& color, uint32_t bits) {
  return {widen(color[0], bits), widen(color[1], bits), widen(color[2], bits)};
}

uint32_t opaque(const Color& color, int32_t change = 0) {
  const auto channel = [&](uint32_t c) { return std::clamp(color[c] + change, 0, UINT8_MAX); };
  return packRgba(channel(0), channel(1), channel(2), UINT8_MAX);
}

Palette modulated(const Color& base, int32_t table, bool hasHoles) {
  constexpr std::array<int32_t, 8> kSmall{2, 5, 9, 13, 18, 24, 33, 47};
  constexpr std::array<int32_t, 8> kLarge{8, 17, 29, 42, 60, 80, 106, 183};
  return {opaque(base, hasHoles ? 0 : kSmall[table]), opaque(base, kLarge[table]), opaque(base, -kSmall[table]),
          opaque(base, -kLarge[table])};
}

constexpr std::array<int32_t, 8> kDistances{3, 6, 11, 16, 23, 32, 41, 64};

Palette paletteOfModeT(const Block& b) {
  const Color lone = widen({b.bits(60, 59) << 2 | b.bits(57, 56), b.bits(55, 52), b.bits(51, 48)}, 4);
  const Color base = widen({b.bits(47, 44), b.bits(43, 40), b.bits(39, 36)}, 4);
  const int32_t distance = kDistances[b.bits(35, 34) << 1 | b.bit(32)];
  return {opaque(lone), opaque(base, distance), opaque(base), opaque(base, -distance)};
}

Palette paletteOfModeH(const Block& b) {
  const Color first = widen({b.bits(62, 59), b.bits(58, 56) << 1 | b.bit(52), b.bit(51) << 3 | b.bits(49, 47)}, 4);
  const Color second = widen({b.bits(46, 43), b.bits(42, 39), b.bits(38, 35)}, 4);
  const int32_t distance = kDistances[b.bit(34) << 2 | b.bit(32) << 1 | (first >= second ? 1 : 0)];
  return {opaque(first, distance), opaque(first, -distance), opaque(second, distance), opaque(second, -distance)};
}

void decodePlanar(const Block& b, uint32_t* texels) {
  const auto color = [](int32_t r, int32_t g, int32_t blue) { return Color{widen(r, 6), widen(g, 7), widen(blue, 6)}; };
  const Color origin =
      color(b.bits(62, 57), b.bit(56) << 6 | b.bits(54, 49), b.bit(48) << 5 | b.bits(44, 43) << 3 | b.bits(41, 39));
  const Color right = color(b.bits(38, 34) << 1 | b.bit(32), b.bits(31, 25), b.bits(24, 19));
  const Color down = color(b.bits(18, 13), b.bits(12, 6), b.bits(5, 0));
  for (int32_t y = 0; y < 4; ++y) {
    for (int32_t x = 0; x < 4; ++x) {
      const auto channel = [&](uint32_t c) {
        return origin[c] + ((x * (right[c] - origin[c]) + y * (down[c] - origin[c]) + 2) >> 2);
      };
      *texels++ = opaque({channel(0), channel(1), channel(2)});
    }
  }
}

/// There is a palette for each half of the block.
void paint(const Block& b, std::array<Palette, 2> palettes, bool hasHoles, uint32_t* texels) {
  if (hasHoles) palettes[0][2] = palettes[1][2] = 0;
  for (uint32_t texel = 0; texel < kTexels; ++texel) {
    const uint32_t place = columnMajor(texel);
    texels[texel] = palettes[(b.bit(32) != 0 ? texel : place) / 8][b.bit(place + 16) << 1 | b.bit(place)];
  }
}

void decodeColors(const Block& b, bool punchthrough, uint32_t* texels) {
  const bool differential = punchthrough || b.bit(33) != 0;
  const bool hasHoles = punchthrough && b.bit(33) == 0;
  Color first;
  Color second;
  for (uint32_t c = 0; c < 3; ++c) {
    const uint32_t low = 56 - 8 * c;
    first[c] = b.bits(low + 7, differential ? low + 3 : low + 4);
    second[c] = differential ? first[c] + extendSign(b.bits(low + 2, low), 3) : b.bits(low + 3, low);
    // A channel that overflows selects one of the modes that ETC2 adds.
    if (second[c] >= 0 && second[c] < 32) continue;
    if (c == 2) return decodePlanar(b, texels);
    const Palette palette = c == 0 ? paletteOfModeT(b) : paletteOfModeH(b);
    return paint(b, {palette, palette}, hasHoles, texels);
  }
  const uint32_t bits = differential ? 5 : 4;
  paint(b,
        {modulated(widen(first, bits), b.bits(39, 37), hasHoles),
         modulated(widen(second, bits), b.bits(36, 34), hasHoles)},
        hasHoles, texels);
}

int32_t eacModifier(const Block& b, uint32_t texel) {
  // A digit for each of the four negative modifiers. Each positive one is the complement of one of those.
  constexpr std::array<uint16_t, 16> kMagnitudes{0xf963, 0xda73, 0xd852, 0xd642, 0xc863, 0xb973, 0xb874, 0xb853,
                                                 0xa862, 0xa852, 0xa842, 0xa752, 0xa743, 0xa321, 0x9864, 0x9753};
  const uint32_t low = 45 - 3 * columnMajor(texel);
  const int32_t magnitude = kMagnitudes[b.bits(51, 48)] >> (4 * b.bits(low + 1, low)) & 15;
  return b.bit(low + 2) != 0 ? magnitude - 1 : -magnitude;
}

uint32_t eac8(const Block& b, uint32_t texel) {
  return std::clamp(b.bits(63, 56) + b.bits(55, 52) * eacModifier(b, texel), 0, UINT8_MAX);
}

uint32_t eac11(const Block& b, uint32_t texel, bool isSigned) {
  const int32_t change = std::max(8 * b.bits(55, 52), 1) * eacModifier(b, texel);
  if (!isSigned) return std::clamp(8 * b.bits(63, 56) + 4 + change, 0, 2047);
  return std::clamp(8 * std::max(extendSign(b.bits(63, 56), 8), -INT8_MAX) + change, -1023, 1023) & 2047;
}

}  // namespace

void decodeEtc(const Format& format, const BlockBits& block, uint32_t* texels) {
  const Block first(block.low);
  const Block second(block.high);
  if (format.encoding == Encoding::Eac || format.encoding == Encoding::EacPair) {
    const bool isSigned = format.numeric == Numeric::Snorm;
    for (uint32_t texel = 0; texel < kTexels; ++texel) {
      texels[texel] = eac11(first, texel, isSigned);
      if (format.encoding == Encoding::EacPair) texels[texel] |= eac11(second, texel, isSigned) << 16;
    }
  } else if (format.encoding == Encoding::Etc2Alpha) {
    decodeColors(second, false, texels);
    for (uint32_t texel = 0; texel < kTexels; ++texel)
      texels[texel] = (texels[texel] & 0xffffff) | eac8(first, texel) << 24;
  } else {
    decodeColors(first, format.encoding == Encoding::Etc2Punchthrough, texels);
  }
}

}  // namespace pumice::rast
