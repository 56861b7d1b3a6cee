// ASTC's LDR profile for 2D blocks, decoded to 8 bits a channel.
#include <algorithm>
#include <array>
#include <optional>

#include "rasterizer/formats/astc_integers.hpp"
#include "rasterizer/formats/block_decoders.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kMagenta = packRgba(255, 0, 255, 255);
constexpr uint32_t kMaxPartitions = 4;
constexpr uint32_t kMaxWeights = 64;
constexpr uint32_t kMaxColorValues = 18;
constexpr uint32_t kNoChannel = 4;

struct Grid {
  uint32_t width = 0;  ///< Zero for a reserved mode.
  uint32_t height = 0;
  uint32_t range = 0;
  uint32_t planes = 1;

  uint32_t count() const { return width * height * planes; }
};

Grid gridOf(uint32_t mode) {
  const uint32_t a = mode >> 5 & 3;
  const uint32_t b = mode >> 7 & 3;
  const bool shortForm = (mode & 3) != 0;
  const uint32_t code = (shortForm ? mode & 3 : mode >> 2 & 3) << 1 | (mode >> 4 & 1);
  if (code < 2) return {};
  const auto sized = [&](uint32_t width, uint32_t height) {
    return Grid{width, height, code - 2 + 6 * (mode >> 9 & 1), 1 + (mode >> 10 & 1)};
  };
  if (shortForm) {
    switch (mode >> 2 & 3) {
      case 0: return sized(b + 4, a + 2);
      case 1: return sized(b + 8, a + 2);
      case 2: return sized(a + 2, b + 8);
      default: return b >= 2 ? sized(b, a + 2) : sized(a + 2, b + 6);
    }
  }
  switch (b) {
    case 0: return sized(12, a + 2);
    case 1: return sized(a + 2, 12);
    case 2: return {a + 6, (mode >> 9 & 3) + 6, code - 2, 1};
    default: return a >= 2 ? Grid{} : sized(6 + 4 * a, 10 - 4 * a);
  }
}

struct Header {
  Grid grid;
  uint32_t partitions = 1;
  uint32_t seed = 0;
  std::array<uint32_t, kMaxPartitions> endpointModes{};
  uint32_t secondPlaneChannel = kNoChannel;
  uint32_t colorStart = 0;
  uint32_t colorRange = 0;
  uint32_t colorCount = 0;
};

uint32_t valuesOf(uint32_t endpointMode) { return 2 * (endpointMode / 4 + 1); }

/// Part of the modes may lie just below `end`, which then moves down.
void readEndpointModes(const BitReader& block, Header& header, uint32_t& end) {
  const uint32_t count = header.partitions;
  BitReader bits = block.slice(13, 16);
  header.colorStart = count == 1 ? 17 : 29;
  header.seed = bits.take(count == 1 ? 0 : 10);
  const uint32_t classes = bits.take(count == 1 ? 0 : 2);
  uint32_t modes = bits.take(4);
  header.endpointModes.fill(modes);
  if (classes == 0) return;
  const uint32_t extra = 3 * count - 4;
  end -= extra;
  modes |= block.slice(end, extra).take(extra) << 4;
  for (uint32_t i = 0; i < count; ++i) {
    header.endpointModes[i] = (classes - 1 + (modes >> i & 1)) * 4 + (modes >> (count + 2 * i) & 3);
  }
}

/// Nothing, if the block is illegal.
std::optional<Header> readHeader(const Format& format, const BitReader& block) {
  BitReader bits = block;
  Header header{gridOf(bits.take(11)), bits.take(2) + 1};
  const Grid& grid = header.grid;
  const uint32_t weightBits = astc::sequenceBits(grid.range, grid.count());
  if (grid.width > format.blockWidth || grid.height > format.blockHeight || grid.count() > kMaxWeights ||
      weightBits < 24 || weightBits > 96 || (grid.planes == 2 && header.partitions == kMaxPartitions)) {
    return std::nullopt;
  }
  uint32_t end = 128 - weightBits;
  readEndpointModes(block, header, end);
  if (grid.planes == 2) {
    end -= 2;
    header.secondPlaneChannel = block.slice(end, 2).take(2);
  }
  for (uint32_t i = 0; i < header.partitions; ++i) header.colorCount += valuesOf(header.endpointModes[i]);
  if (header.colorCount > kMaxColorValues) return std::nullopt;
  for (header.colorRange = astc::kRanges - 1; header.colorRange >= astc::kSmallestColorRange; --header.colorRange) {
    if (header.colorStart + astc::sequenceBits(header.colorRange, header.colorCount) <= end) return header;
  }
  return std::nullopt;
}

using Color = std::array<int32_t, 4>;
using Endpoints = std::array<Color, 2>;
using Values = std::array<int32_t, 8>;

/// Turns each pair of values into a base, and the base plus a signed offset.
Values withOffsets(Values v) {
  for (size_t i = 0; i < v.size(); i += 2) {
    v[i] = v[i] >> 1 | (v[i + 1] & 0x80);
    v[i + 1] = v[i] + extendSign(v[i + 1] >> 1, 6);
  }
  return v;
}

/// Endpoints in falling order of brightness stand for the reverse pair, with red and green drawn towards blue.
Endpoints rgbaEndpoints(const Values& v, bool hasAlpha) {
  const Color first{v[0], v[2], v[4], hasAlpha ? v[6] : UINT8_MAX};
  const Color second{v[1], v[3], v[5], hasAlpha ? v[7] : UINT8_MAX};
  if (v[1] + v[3] + v[5] >= v[0] + v[2] + v[4]) return {first, second};
  const auto contracted = [](const Color& c) { return Color{(c[0] + c[2]) >> 1, (c[1] + c[2]) >> 1, c[2], c[3]}; };
  return {contracted(second), contracted(first)};
}

Endpoints greyEndpoints(int32_t first, int32_t second, int32_t firstAlpha = UINT8_MAX,
                        int32_t secondAlpha = UINT8_MAX) {
  return {{{first, first, first, firstAlpha}, {second, second, second, secondAlpha}}};
}

Endpoints scaledEndpoints(const Values& v, int32_t firstAlpha, int32_t secondAlpha) {
  return {{{v[0] * v[3] >> 8, v[1] * v[3] >> 8, v[2] * v[3] >> 8, firstAlpha}, {v[0], v[1], v[2], secondAlpha}}};
}

/// Not yet clamped.
Endpoints endpointsOf(uint32_t mode, const Values& v) {
  const Values offset = withOffsets(v);
  const int32_t grey = v[0] >> 2 | (v[1] & 0xc0);
  switch (mode) {
    case 0: return greyEndpoints(v[0], v[1]);
    case 1: return greyEndpoints(grey, grey + (v[1] & 0x3f));
    case 4: return greyEndpoints(v[0], v[1], v[2], v[3]);
    case 5: return greyEndpoints(offset[0], offset[1], offset[2], offset[3]);
    case 6: return scaledEndpoints(v, UINT8_MAX, UINT8_MAX);
    case 8: return rgbaEndpoints(v, false);
    case 9: return rgbaEndpoints(offset, false);
    case 10: return scaledEndpoints(v, v[4], v[5]);
    case 12: return rgbaEndpoints(v, true);
    case 13: return rgbaEndpoints(offset, true);
    default: return {{{255, 0, 255, 255}, {255, 0, 255, 255}}};
  }
}

/// Widened to 16 bits.
std::array<Endpoints, kMaxPartitions> readEndpoints(const BitReader& block, const Header& header, bool srgb) {
  std::array<uint8_t, kMaxColorValues + Values().size()> values{};
  astc::readColors(block.slice(header.colorStart, astc::sequenceBits(header.colorRange, header.colorCount)),
                   header.colorRange, std::span(values).first(header.colorCount));
  std::array<Endpoints, kMaxPartitions> all{};
  for (uint32_t i = 0, first = 0; i < header.partitions; first += valuesOf(header.endpointModes[i++])) {
    Values own;
    std::copy_n(&values[first], own.size(), own.begin());
    all[i] = endpointsOf(header.endpointModes[i], own);
    for (Color& color : all[i]) {
      for (int32_t& channel : color) {
        const int32_t code = std::clamp(channel, 0, UINT8_MAX);
        channel = code << 8 | (srgb ? 0x80 : code);
      }
    }
  }
  return all;
}

/// A texel belongs to the partition whose sawtooth is highest there. The slopes are a hash of the seed.
class Partitioning {
 public:
  Partitioning(const Header& header, uint32_t blockTexels) : count_(header.partitions) {
    if (count_ == 1) return;
    const uint32_t seed = header.seed + (count_ - 1) * 1024;
    const uint32_t random = hash(seed);
    std::array<uint32_t, 2> shifts{(seed & 2) != 0 ? 4U : 5U, count_ == 3 ? 6U : 5U};
    if ((seed & 1) == 0) std::swap(shifts[0], shifts[1]);
    for (uint32_t i = 0; i < count_; ++i) {
      for (uint32_t axis = 0; axis < 2; ++axis) {
        const uint32_t digit = random >> (8 * i + 4 * axis) & 15;
        slopes_[i][axis] = (digit * digit >> shifts[axis]) * (blockTexels < 31 ? 2 : 1);
      }
      phases_[i] = random >> (14 - 4 * i);
    }
  }

  size_t at(uint32_t x, uint32_t y) const {
    if (count_ == 1) return 0;
    std::array<uint32_t, kMaxPartitions> heights;
    for (uint32_t i = 0; i < kMaxPartitions; ++i)
      heights[i] = (slopes_[i][0] * x + slopes_[i][1] * y + phases_[i]) & 63;
    return std::max_element(heights.begin(), heights.end()) - heights.begin();
  }

 private:
  static uint32_t hash(uint32_t x) {
    x ^= x >> 15;
    x *= 0xeede0891;
    x ^= x >> 5;
    x += x << 16;
    x ^= x >> 7;
    x ^= x >> 3;
    x ^= x << 6;
    return x ^ x >> 17;
  }

  uint32_t count_;
  std::array<std::array<uint32_t, 2>, kMaxPartitions> slopes_{};
  std::array<uint32_t, kMaxPartitions> phases_{};
};

/// Swaps neighbouring bits, then pairs, then nibbles, then bytes: 0x1 gives 0x8000000000000000.
uint64_t reverseBits(uint64_t x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

/// The weights run backwards from the end of the block, on a grid that is stretched over its texels.
class Weights {
 public:
  Weights(const Format& format, const BlockBits& block, const Grid& grid)
      : grid_(grid),
        stepX_(stepOf(format.blockWidth, grid.width)),
        stepY_(stepOf(format.blockHeight, grid.height)),
        fillsBlock_(grid.width == format.blockWidth && grid.height == format.blockHeight) {
    const BitReader reversed({reverseBits(block.high), reverseBits(block.low)});
    astc::readWeights(reversed.slice(0, astc::sequenceBits(grid.range, grid.count())), grid.range,
                      std::span(values_).first(grid.count()));
  }

  int32_t at(uint32_t x, uint32_t y, uint32_t plane) const {
    if (fillsBlock_) return values_[(y * grid_.width + x) * grid_.planes + plane];
    const uint32_t s = (x * stepX_ + 32) >> 6;
    const uint32_t t = (y * stepY_ + 32) >> 6;
    const uint32_t right = grid_.planes;
    const uint32_t down = grid_.planes * grid_.width;
    const uint8_t* corner = &values_[t / 16 * down + s / 16 * right + plane];
    const uint32_t both = (s % 16 * (t % 16) + 8) >> 4;
    return static_cast<int32_t>((corner[0] * (16 - s % 16 - t % 16 + both) + corner[right] * (s % 16 - both) +
                                 corner[down] * (t % 16 - both) + corner[down + right] * both + 8) >>
                                4);
  }

 private:
  static uint32_t stepOf(uint32_t texels, uint32_t points) { return (1024 + texels / 2) / (texels - 1) * (points - 1); }

  Grid grid_;
  uint32_t stepX_;
  uint32_t stepY_;
  bool fillsBlock_;
  std::array<uint8_t, kMaxWeights + 32> values_{};  ///< With room for the row past the last, whose share is zero.
};

using Channels [[gnu::vector_size(16)]] = int32_t;

/// From 16 bits to 8. sRGB keeps the high byte; a linear value is multiplied by 255, as 256 - 1, and rounded.
uint32_t narrow(Channels wide, bool srgb) {
  const Channels codes = srgb ? wide >> 8 : ((wide << 8) - wide + 0x8000) >> 16;
  return packRgba(codes[0], codes[1], codes[2], codes[3]);
}

/// A block of one colour. It also names an area of that colour, which must be empty or well formed.
uint32_t voidExtentColor(const BlockBits& block, bool srgb) {
  constexpr uint32_t kUnset = 0x1fff;
  BitReader bits(block);
  const bool isHdr = (bits.take(12) >> 9 & 1) != 0;
  const std::array<uint32_t, 4> area{bits.take(13), bits.take(13), bits.take(13), bits.take(13)};
  const bool unset = (area[0] & area[1] & area[2] & area[3]) == kUnset;
  if (isHdr || (!unset && (area[0] >= area[1] || area[2] >= area[3]))) return kMagenta;
  Channels color{};
  for (size_t c = 0; c < 4; ++c) color[c] = static_cast<int32_t>(bits.take(16));
  return narrow(color, srgb);
}

}  // namespace

void decodeAstc(const Format& format, const BlockBits& block, uint32_t* texels) {
  constexpr uint32_t kVoidExtent = 0x1fc;
  const uint32_t count = format.blockWidth * format.blockHeight;
  const bool srgb = format.numeric == Numeric::Srgb;
  if ((block.low & 0x1ff) == kVoidExtent) return std::fill(texels, texels + count, voidExtentColor(block, srgb));
  const BitReader bits(block);
  const std::optional<Header> header = readHeader(format, bits);
  if (!header) return std::fill(texels, texels + count, kMagenta);

  const std::array<Endpoints, kMaxPartitions> endpoints = readEndpoints(bits, *header, srgb);
  const Partitioning partitioning(*header, count);
  const Weights weights(format, block, header->grid);
  const Channels isInSecondPlane = Channels{0, 1, 2, 3} == static_cast<int32_t>(header->secondPlaneChannel);
  for (uint32_t y = 0; y < format.blockHeight; ++y) {
    for (uint32_t x = 0; x < format.blockWidth; ++x) {
      const int32_t weight = weights.at(x, y, 0);
      const int32_t other = header->secondPlaneChannel != kNoChannel ? weights.at(x, y, 1) : weight;
      const Channels shares = (isInSecondPlane & (other - weight)) + weight;
      const auto [first, second] = std::bit_cast<std::array<Channels, 2>>(endpoints[partitioning.at(x, y)]);
      *texels++ = narrow(first + (((second - first) * shares + 32) >> 6), srgb);
    }
  }
}

}  // namespace pumice::rast
