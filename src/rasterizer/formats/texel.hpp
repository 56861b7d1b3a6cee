// Builders that move a texel of any uncompressed, single-plane format between memory, its bits and its channels.
// Literals give literals, so they also convert clear values on the spot.
#pragma once

#include <array>

#include "compiler/ir/values.hpp"
#include "rasterizer/formats/format.hpp"

namespace pumice::rast {

/// Red, green, blue and alpha: integers for a UINT or SINT format, and otherwise the bits of floats. Depth or
/// stencil is red. A 64-bit channel takes two places, low word first, so only two fit: see `halfOf` for more.
using Texel = std::array<ir::U32, 4>;

/// A texel as it lies in memory, in words. One of under four bytes is zero-extended.
struct PackedTexel {
  std::array<ir::U32, 4> words;
};

constexpr uint32_t wordsOf(const Format& format) { return (format.bytes + 3U) / 4; }

/// ir::loadBytes without its over-read, for memory that has no padding. It goes lane by lane, and reads only the
/// aligned words that hold some of the bytes, which cannot lie in another page.
ir::Operand loadExactly(ir::Builder& b, const ir::Address& address, uint32_t bytes);

/// With `exactly`, by `loadExactly`.
PackedTexel loadTexel(ir::Builder& b, const Format& format, const ir::Address& address, bool exactly = false);
/// It touches the texel's bytes and no others.
void storeTexel(ir::Builder& b, const Format& format, const ir::Address& address, const PackedTexel& packed);

/// Absent channels give 0, 0, 0, 1. sRGB becomes linear.
Texel decodeTexel(const Format& format, const PackedTexel& packed);
/// Clamps to the format's range and rounds to nearest. Linear becomes sRGB.
PackedTexel encodeTexel(const Format& format, const Texel& texel);

/// `fresh` in the channels of `mask`, and `old` in the others.
PackedTexel mergeChannels(const Format& format, VkColorComponentFlags mask, const PackedTexel& fresh,
                          const PackedTexel& old);

/// One, as the format's kind of number.
inline ir::U32 oneOf(const Format& format) { return format.isInteger() ? ir::U32(1) : ir::U32(ir::F32(1.0F)); }

/// The smaller or the larger of two values of a channel.
ir::U32 extreme(const Format& format, bool largest, ir::U32 a, ir::U32 b);

/// For up to 24 bits. Zero and one are exact, and decoding then encoding gives the same code.
ir::F32 decodeUnorm(ir::U32 code, uint32_t bits);
ir::U32 encodeUnorm(ir::F32 value, uint32_t bits);

/// Between 8-bit sRGB codes and linear values. Decoding then encoding gives the same code.
ir::F32 decodeSrgb(ir::U32 code);
ir::U32 encodeSrgb(ir::F32 linear);

/// A texel's bytes on the host. Of a larger texel, the rest are zero.
using TexelBytes = std::array<uint32_t, 4>;
/// What a clear writes to a plane: the colour, the depth or the stencil value, as the format says.
TexelBytes packClearValue(const Format& format, const VkClearValue& value);

}  // namespace pumice::rast
