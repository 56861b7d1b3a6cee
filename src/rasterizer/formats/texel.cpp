#include "rasterizer/formats/texel.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>

#include "util/bits.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

using ir::F32;
using ir::I32;
using ir::U32;

constexpr uint32_t kSharedMantissaBits = 9;
constexpr uint32_t kSharedExponentShift = 27;
constexpr int32_t kSharedExponentBias = 15;
constexpr uint32_t kFloatMantissaBits = 23;
constexpr int32_t kFloatExponentBias = 127;
/// An unsigned float of 10 or 11 bits is a half without its sign and the end of its mantissa.
constexpr uint32_t kHalfMagnitudeBits = 15;

uint32_t maskOf(uint32_t bits) { return static_cast<uint32_t>(lowBits(bits)); }

/// Builds the exponent field alone: 3 gives 130 << 23, which is 8.0.
F32 powerOfTwo(I32 exponent) { return F32((exponent + kFloatExponentBias) << kFloatMantissaBits); }

/// `code / top`, by a multiplication where that still turns `top` into exactly one.
F32 normalise(F32 code, uint32_t top) {
  const auto divisor = static_cast<float>(top);
  const float reciprocal = 1 / divisor;
  return top <= UINT16_MAX && divisor * reciprocal == 1 ? code * reciprocal : code / divisor;
}

U32 unsignedField(const Format& format, const PackedTexel& packed, Channel channel) {
  const uint32_t shift = channel.offset % 32;
  const U32 field = packed.words[channel.offset / 32] >> shift;
  const bool isHighest = shift + channel.bits == 32 || channel.offset + channel.bits == format.bytes * 8;
  return isHighest ? field : field & maskOf(channel.bits);
}

/// Shifts the field to the top of the word and back, which copies its sign: the byte 0xfe gives -2.
I32 signedField(const PackedTexel& packed, Channel channel) {
  return I32(packed.words[channel.offset / 32] << (32 - channel.offset % 32 - channel.bits)) >> (32 - channel.bits);
}

Numeric numericOf(const Format& format, uint32_t channel) {
  return format.numeric == Numeric::Srgb && channel == 3 ? Numeric::Unorm : format.numeric;
}

U32 decodeChannel(const Format& format, const PackedTexel& packed, uint32_t index) {
  const Channel channel = format.channels[index];
  const auto field = [&] { return unsignedField(format, packed, channel); };
  switch (numericOf(format, index)) {
    case Numeric::Unorm: return U32(decodeUnorm(field(), channel.bits));
    case Numeric::Snorm:
      return U32(max(normalise(toFloat(signedField(packed, channel)), maskOf(channel.bits - 1)), -1));
    case Numeric::Uscaled: return U32(toFloat(I32(field())));
    case Numeric::Sscaled: return U32(toFloat(signedField(packed, channel)));
    case Numeric::Uint: return field();
    case Numeric::Sint: return U32(signedField(packed, channel));
    case Numeric::Ufloat: return U32(halfToFloat(field() << (kHalfMagnitudeBits - channel.bits)));
    case Numeric::Srgb: return U32(decodeSrgb(field()));
    case Numeric::Sfloat: break;
  }
  const U32 word = packed.words[channel.offset / 32];
  return channel.bits == 16 ? U32(halfToFloat(word >> channel.offset % 32)) : word;
}

/// Finite values stay finite, and negative ones become zero.
U32 encodeUnsignedFloat(F32 value, uint32_t bits) {
  constexpr uint32_t kHalfNan = 0x7e00;
  const uint32_t dropped = kHalfMagnitudeBits - bits;
  // The largest half, 65536 - 32, with a shorter mantissa: 65024 for 11 bits, and 64512 for 10.
  const auto largest = static_cast<float>(65536 - (32 << dropped));
  const F32 bounded = select(value == std::numeric_limits<float>::infinity(), value, min(largest, max(0, value)));
  const U32 half = min(floatToHalf(bounded) & maskOf(kHalfMagnitudeBits), kHalfNan);
  return (half + (1U << (dropped - 1))) >> dropped;
}

U32 encodeChannel(Numeric numeric, uint32_t bits, U32 value) {
  const auto top = static_cast<int32_t>(maskOf(bits - 1));
  const auto truncated = [&](I32 code) { return U32(code) & maskOf(bits); };
  switch (numeric) {
    case Numeric::Unorm: return encodeUnorm(F32(value), bits);
    case Numeric::Snorm: return truncated(roundToInt(min(1, max(-1, F32(value))) * top));
    case Numeric::Uscaled: return U32(roundToInt(clamp(F32(value), 0, maskOf(bits))));
    case Numeric::Sscaled: return truncated(roundToInt(clamp(F32(value), -top - 1, top)));
    case Numeric::Uint: return bits == 32 ? value : min(value, maskOf(bits));
    case Numeric::Sint: return bits == 32 ? value : truncated(clamp(I32(value), -top - 1, top));
    case Numeric::Ufloat: return encodeUnsignedFloat(F32(value), bits);
    case Numeric::Srgb: return encodeSrgb(F32(value));
    case Numeric::Sfloat: break;
  }
  return bits == 16 ? floatToHalf(F32(value)) : value;
}

Texel decodeSharedExponent(const Format& format, const PackedTexel& packed) {
  const F32 scale =
      powerOfTwo(I32(packed.words[0] >> kSharedExponentShift) - (kSharedExponentBias + kSharedMantissaBits));
  Texel texel{0, 0, 0, oneOf(format)};
  for (uint32_t c = 0; c < 3; ++c)
    texel[c] = U32(toFloat(I32(unsignedField(format, packed, format.channels[c]))) * scale);
  return texel;
}

PackedTexel encodeSharedExponent(const Format& format, const Texel& texel) {
  constexpr float kLargest = 65408;
  std::array<F32, 3> rgb;
  for (uint32_t c = 0; c < 3; ++c) rgb[c] = clamp(F32(texel[c]), 0, kLargest);
  // Rounding the largest channel to the width of a mantissa may carry into its exponent.
  const I32 rounded = I32(max(max(rgb[0], rgb[1]), rgb[2])) + (1 << (kFloatMantissaBits - kSharedMantissaBits));
  const I32 exponent = max((rounded >> kFloatMantissaBits) - (kFloatExponentBias - kSharedExponentBias - 1), 0);
  const F32 scale = powerOfTwo(I32(kSharedExponentBias + kSharedMantissaBits) - exponent);
  U32 word = U32(exponent) << kSharedExponentShift;
  for (uint32_t c = 0; c < 3; ++c) word |= U32(truncateToInt(fma(rgb[c], scale, 0.5F))) << format.channels[c].offset;
  return {{word}};
}

}  // namespace

U32 extreme(const Format& format, bool largest, U32 a, U32 b) {
  const auto pick = [&](auto x, auto y) { return U32(largest ? max(x, y) : min(x, y)); };
  if (format.numeric == Numeric::Uint) return pick(a, b);
  return format.numeric == Numeric::Sint ? pick(I32(a), I32(b)) : pick(F32(a), F32(b));
}

F32 decodeUnorm(U32 code, uint32_t bits) { return normalise(toFloat(I32(code)), maskOf(bits)); }

U32 encodeUnorm(F32 value, uint32_t bits) { return U32(roundToInt(clamp(value, 0, 1) * maskOf(bits))); }

// A minimax polynomial with a relative error of 0.00011.
F32 decodeSrgb(U32 code) {
  const F32 x = toFloat(I32(code));
  const F32 curve = polynomial(x, {0.000860878795F, 0.000137037350F, 7.57322819e-06F, 4.83082168e-08F, -1.4372072e-10F,
                                   3.62748663e-13F, -4.09908155e-16F});
  return select(x < 10.5F, x * (1 / (255 * 12.92F)), curve);
}

// A minimax polynomial in the square root, within 0.09 of a code before it is rounded.
U32 encodeSrgb(F32 linear) {
  const F32 x = clamp(linear, 0, 1);
  const F32 curve =
      polynomial(sqrt(x), {-10.2281629F, 387.080623F, -357.712657F, 518.080873F, -414.058132F, 131.919947F});
  return U32(roundToInt(select(x < 0.0031308F, x * (255 * 12.92F), curve)));
}

// With kHuge, a load shares nothing with other lanes or other loads.
ir::Operand loadExactly(ir::Builder& b, const ir::Address& address, uint32_t bytes) {
  const ir::Pointer first = address.pointer + widen(address.offset);
  const auto flags = static_cast<uint8_t>((address.flags & (ir::kVolatile | ir::kReadOnly)) | ir::kHuge);
  const auto load = [&](ir::Pointer at, uint32_t size) {
    return loadBytes(b, {at, 0, flags, {}, address.order}, size);
  };
  if (bytes >= 4) return load(first, bytes);
  U32 value = 0;
  for (uint32_t i = 0; i < bytes; ++i) {
    const ir::Pointer byte = first + i;
    value |= (U32(load(byte & ~uint64_t{3}, 4)) >> ((low32(byte) & 3) * 8) & UINT8_MAX) << 8 * i;
  }
  return value;
}

namespace {

/// Where a word of a PackedTexel lies in memory.
struct WordPlace {
  uint32_t at;
  uint32_t bytes;
};

uint32_t packedWords(const Format& format) {
  return format.half == Half::None ? std::min(wordsOf(format), 4U) : wordsOf(format) / 2;
}

WordPlace placeOf(const Format& format, uint32_t word) {
  if (format.half != Half::None) return {8 * word + (format.half == Half::High ? 4 : 0), 4};
  return {4 * word, std::min(format.bytes - 4 * word, 4U)};
}

}  // namespace

PackedTexel loadTexel(ir::Builder& b, const Format& format, const ir::Address& address, bool exactly) {
  assert(format.encoding != Encoding::Planar);
  const auto load = [&](uint32_t at, uint32_t bytes) {
    return U32((exactly ? loadExactly : ir::loadBytes)(b, address + at, bytes));
  };
  PackedTexel packed;
  for (uint32_t word = 0; word < packedWords(format); ++word) {
    const auto [at, bytes] = placeOf(format, word);
    packed.words[word] = load(at, bytes == 3 ? 2 : bytes);
    if (bytes == 3) packed.words[word] |= load(2, 1) << 16;
  }
  return packed;
}

void storeTexel(ir::Builder& b, const Format& format, const ir::Address& address, const PackedTexel& packed) {
  assert(format.encoding != Encoding::Planar && !format.isCompressed());
  for (uint32_t word = 0; word < packedWords(format); ++word) {
    const auto [at, bytes] = placeOf(format, word);
    ir::store(b, address + at, packed.words[word], bytes == 3 ? 2 : bytes);
    if (bytes == 3) ir::store(b, address + 2, packed.words[word] >> 16, 1);
  }
}

Texel decodeTexel(const Format& format, const PackedTexel& packed) {
  if (format.encoding == Encoding::SharedExponent) return decodeSharedExponent(format, packed);
  if (format.channels[0].bits == 64) return packed.words;
  Texel texel{0, 0, 0, oneOf(format)};
  for (uint32_t c = 0; c < 4; ++c) {
    if (format.hasChannel(c)) texel[c] = decodeChannel(format, packed, c);
  }
  return texel;
}

PackedTexel encodeTexel(const Format& format, const Texel& texel) {
  if (format.encoding == Encoding::SharedExponent) return encodeSharedExponent(format, texel);
  if (format.channels[0].bits == 64) return {texel};
  PackedTexel packed;
  for (uint32_t c = 0; c < 4; ++c) {
    if (!format.hasChannel(c)) continue;
    const Channel channel = format.channels[c];
    packed.words[channel.offset / 32] |= encodeChannel(numericOf(format, c), channel.bits, texel[c])
                                         << channel.offset % 32;
  }
  return packed;
}

PackedTexel mergeChannels(const Format& format, VkColorComponentFlags mask, const PackedTexel& fresh,
                          const PackedTexel& old) {
  std::array<uint32_t, 4> kept{};
  for (uint32_t c = 0; c < 4; ++c) {
    const Channel channel = format.channels[c];
    if ((mask >> c & 1) == 0) kept[channel.offset / 32 % 4] |= maskOf(channel.bits) << channel.offset % 32;
  }
  PackedTexel merged;
  for (uint32_t word = 0; word < 4; ++word) {
    merged.words[word] = (fresh.words[word] & ~kept[word]) | (old.words[word] & kept[word]);
  }
  return merged;
}

TexelBytes packClearValue(const Format& format, const VkClearValue& value) {
  const FloatMode mode;
  const uint32_t* color = value.color.uint32;
  Texel texel{color[0], color[1], color[2], color[3]};
  if (format.hasDepth()) texel = {U32(F32(value.depthStencil.depth))};
  if (format.hasStencil()) texel = {value.depthStencil.stencil & UINT8_MAX};
  const PackedTexel packed = encodeTexel(format, texel);
  TexelBytes bytes;
  for (uint32_t word = 0; word < 4; ++word) bytes[word] = static_cast<uint32_t>(packed.words[word].payload);
  return bytes;
}

}  // namespace pumice::rast
