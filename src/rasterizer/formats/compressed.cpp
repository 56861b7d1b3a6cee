// The builders for BC1 to BC5, and the way to the other decoders.
#include "rasterizer/formats/compressed.hpp"

#include "rasterizer/formats/block_decoders.hpp"
#include "rasterizer/formats/packed_math.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

/// BC1 to BC3 give each channel a word of its own, with the code in this byte and a fraction below it.
constexpr uint8_t kColorShift = 16;
/// Of a channel of BC4 or BC5: the most that the fixed-point filter takes.
constexpr uint8_t kRampBits = 15;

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

/// Two 8-bit endpoints and a 3-bit index for each texel. One becomes `top`.
I32 decodeRamp(U32 low, U32 high, U32 texel, bool isSigned, float top) {
  constexpr uint32_t kSevenths = 0x65432170;
  constexpr uint32_t kFifths = 0x00432150;
  const I32 first = isSigned ? I32(low << 24) >> 24 : I32(low & UINT8_MAX);
  const I32 second = isSigned ? I32(low << 16) >> 24 : I32(low >> 8 & UINT8_MAX);
  const U32 indices = select(texel < 8, low >> 16 | high << 16, high >> 8);
  const U32 index = indices >> ((texel & 7) + ((texel & 7) << 1)) & 7;

  const Bool eightSteps = first > second;
  const F32 steps = toFloat(I32(select(eightSteps, U32(kSevenths), U32(kFifths)) >> (index << 2) & 7));
  const auto valueOf = [&](I32 code) { return toFloat(isSigned ? max(code, -INT8_MAX) : code); };
  const F32 from = valueOf(first);
  const F32 ramp = fma(steps * select(eightSteps, F32(1.0F / 7), F32(1.0F / 5)), valueOf(second) - from, from);
  const I32 extreme = select(index == 7, I32(top), I32(isSigned ? -top : 0));
  return select(eightSteps | (index < 6), roundToInt(ramp * (top / (isSigned ? INT8_MAX : UINT8_MAX))), extreme);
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
    case Encoding::Bc2:
    case Encoding::Bc3: return plainFormat(numeric, 16, 4, {kColorShift, 8}, 32);
    case Encoding::Bc4: return plainFormat(numeric, 4, 1, {0, kRampBits}, 32);
    case Encoding::Bc5: return plainFormat(numeric, 8, 2, {0, kRampBits}, 32);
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
    const auto top = static_cast<float>((1 << (isSigned ? kRampBits - 1 : kRampBits)) - 1);
    PackedTexel decoded{{U32(decodeRamp(words[0], words[1], texel, isSigned, top))}};
    if (format.encoding == Encoding::Bc5) decoded.words[1] = U32(decodeRamp(words[2], words[3], texel, isSigned, top));
    return decoded;
  }
  if (format.bytes == 8) return decodeColor(b, words[0], words[1], texel, true);

  PackedTexel decoded = decodeColor(b, words[2], words[3], texel, false);
  decoded.words[3] = format.encoding == Encoding::Bc2
                         ? decodeExplicitAlpha(words[0], words[1], texel)
                         : U32(decodeRamp(words[0], words[1], texel, false, UINT8_MAX)) << kColorShift;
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
