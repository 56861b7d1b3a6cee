// The builders for BC1 to BC5, and the way to the other decoders.
#include "rasterizer/formats/compressed.hpp"

#include "rasterizer/formats/block_decoders.hpp"
#include "rasterizer/formats/packed_math.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::U32;

/// The builders give each channel a word of its own, with the code from this bit on and a fraction below it.
constexpr uint8_t kColorShift = 16;
/// Of a channel that has two endpoints of its own, as in BC4.
constexpr uint8_t kRampBits = 12;

/// The weights of the two endpoints for each index of a block with four colours, then of one with three.
constexpr std::array<uint32_t, 8> endpointWeights(uint32_t one) {
  const uint32_t third = one / 3;
  return {halves(one, 0), halves(0, one), halves(one - third, third), halves(third, one - third),
          halves(one, 0), halves(0, one), halves(one / 2, one / 2),   0};
}

/// `endpoints` holds two colours of 5, 6 and 5 bits.
PackedTexel decodeColor(ir::Builder& b, U32 endpoints, U32 indices, U32 texel, bool mayHaveThreeColors) {
  constexpr uint32_t kTransparent = 7;
  U32 index = indices >> (texel + texel) & 3;
  if (mayHaveThreeColors) index = select((endpoints & UINT16_MAX) <= endpoints >> 16, index | 4, index);

  // Each sum of weights turns the largest field into 255.75, at kColorShift.
  const U32 fiveBitWeights = lookUp(b, endpointWeights(528), index);
  const U32 sixBitWeights = lookUp(b, endpointWeights(8314), index);
  return {{
      U32(dot16(endpoints >> 1 & inBothHalves(0x7c00), fiveBitWeights)),
      U32(dot16(endpoints & inBothHalves(0x07e0), sixBitWeights)),
      U32(dot16(endpoints << 10 & inBothHalves(0x7c00), fiveBitWeights)),
      select(index == kTransparent, U32(0), U32(UINT8_MAX << kColorShift)),
  }};
}

/// For each index of a ramp with six steps, then of one with eight: the weights of the endpoints, and what to add.
struct RampTables {
  std::array<uint32_t, 16> weights{};
  std::array<uint32_t, 16> addends{};
};

/// `largest` is the endpoint that stands for one.
constexpr RampTables rampTables(uint32_t largest, bool isSigned) {
  const uint32_t top = ((1U << (isSigned ? kRampBits - 1 : kRampBits)) - 1) << kColorShift;
  const uint32_t one = (top + largest / 2) / largest;
  RampTables tables;
  tables.addends.fill(1U << (kColorShift - 1));
  for (const uint32_t intervals : {5, 7}) {
    for (uint32_t index = 0; index <= intervals; ++index) {
      const uint32_t second = index < 2 ? index * one : ((index - 1) * one + intervals / 2) / intervals;
      tables.weights[(intervals == 7 ? 8 : 0) + index] = halves(one - second, second);
    }
  }
  tables.addends[6] -= isSigned ? top : 0;
  tables.addends[7] += top;
  return tables;
}

/// Two 8-bit endpoints and a 3-bit index for each texel.
U32 decodeRamp(ir::Builder& b, U32 low, U32 high, U32 texel, bool isSigned) {
  constexpr RampTables kUnsigned = rampTables(UINT8_MAX << 7, false);
  constexpr RampTables kSigned = rampTables(INT8_MAX << 8, true);
  const RampTables& tables = isSigned ? kSigned : kUnsigned;

  U32 endpoints = isSigned ? lowBytesAsHalves(low) : lowBytesAsHalves(low) >> 1;
  // Eight steps if the first endpoint is the larger. The second less the first is then negative, and its sign, moved
  // to bit 3, picks the second half of the tables.
  const U32 eightSteps = U32(dot16(endpoints, halves(-1, 1))) >> 28 & 8;
  if (isSigned) {
    // -128 counts as -127.
    endpoints = sub16(subSaturated16(endpoints ^ inBothHalves(0x8000), inBothHalves(0x100)), inBothHalves(0x7f00));
  }
  // The 48 bits of indices start at bit 16 of `low`. Texels 0 to 7 lie in the word that starts there, and the rest in
  // `high`: texel 9 has bits 27 to 29 of the indices, which are bits 11 to 13 of `high`.
  const U32 bit = (texel << 1) + texel;
  const Bool early = texel < 8;
  const U32 index = (select(early, low >> 16 | high << 16, high) >> select(early, bit, bit - 16) & 7) | eightSteps;
  return U32(dot16(endpoints, lookUp(b, tables.weights, index))) + lookUp(b, tables.addends, index);
}

U32 decodeExplicitAlpha(U32 low, U32 high, U32 texel) {
  const U32 code = select(texel < 8, low, high) >> (texel << 2) & 15;
  return (code | code << 4) << kColorShift;
}

Format plainFormat(Numeric numeric, uint8_t bytes, uint32_t channels, Channel first, uint8_t stride) {
  Format format{VK_FORMAT_UNDEFINED, Encoding::Plain, numeric, bytes};
  format.aspects = VK_IMAGE_ASPECT_COLOR_BIT;
  for (uint32_t c = 0; c < channels; ++c)
    format.channels[c] = {static_cast<uint8_t>(first.offset + c * stride), first.bits};
  return format;
}

}  // namespace

Format decodedFormat(const Format& format) {
  const Numeric numeric = format.numeric;
  switch (format.encoding) {
    case Encoding::Bc1: return plainFormat(numeric, 12, 3, {kColorShift, 8}, 32);
    case Encoding::Bc1Alpha:
    case Encoding::Bc2: return plainFormat(numeric, 16, 4, {kColorShift, 8}, 32);
    case Encoding::Bc3: {
      Format decoded = plainFormat(numeric, 16, 4, {kColorShift, 8}, 32);
      decoded.channels[3].bits = kRampBits;
      return decoded;
    }
    case Encoding::Bc4: return plainFormat(numeric, 4, 1, {kColorShift, kRampBits}, 32);
    case Encoding::Bc5: return plainFormat(numeric, 8, 2, {kColorShift, kRampBits}, 32);
    case Encoding::Bc6: return plainFormat(Numeric::Sfloat, 8, 3, {0, 16}, 16);
    case Encoding::Etc2: return plainFormat(numeric, 4, 3, {0, 8}, 8);
    case Encoding::Eac: return plainFormat(numeric, 4, 1, {0, 11}, 16);
    case Encoding::EacPair: return plainFormat(numeric, 4, 2, {0, 11}, 16);
    case Encoding::Bc7:
    case Encoding::Etc2Punchthrough:
    case Encoding::Etc2Alpha:
    case Encoding::Astc: return plainFormat(numeric, 4, 4, {0, 8}, 8);
    default: return format;
  }
}

PackedTexel decodeBlockTexel(ir::Builder& b, const Format& format, const PackedTexel& block, U32 texel) {
  const std::array<U32, 4>& words = block.words;
  if (format.encoding == Encoding::Bc4 || format.encoding == Encoding::Bc5) {
    const bool isSigned = format.numeric == Numeric::Snorm;
    PackedTexel decoded{{decodeRamp(b, words[0], words[1], texel, isSigned)}};
    if (format.encoding == Encoding::Bc5) decoded.words[1] = decodeRamp(b, words[2], words[3], texel, isSigned);
    return decoded;
  }
  if (format.bytes == 8) return decodeColor(b, words[0], words[1], texel, true);

  PackedTexel decoded = decodeColor(b, words[2], words[3], texel, false);
  decoded.words[3] = format.encoding == Encoding::Bc2 ? decodeExplicitAlpha(words[0], words[1], texel)
                                                      : decodeRamp(b, words[0], words[1], texel, false);
  return decoded;
}

void decodeBlock(const Format& format, const BlockBits& block, uint32_t* texels) {
  switch (format.encoding) {
    case Encoding::Bc6: return decodeBc6(block, format.numeric == Numeric::Sfloat, texels);
    case Encoding::Bc7: return decodeBc7(block, texels);
    case Encoding::Astc: return decodeAstc(format, block, texels);
    default: return decodeEtc(format, block, texels);
  }
}

}  // namespace pumice::rast
