// The host's decoders behind `decodeBlock`. They follow the Khronos Data Format Specification.
#pragma once

#include <cassert>
#include <cstdint>

#include "rasterizer/formats/compressed.hpp"
#include "util/bits.hpp"

namespace pumice::rast {

/// Two words a texel: red and green, then blue, as halves.
void decodeBc6(const BlockBits& block, bool isSigned, uint32_t* texels);
void decodeBc7(const BlockBits& block, uint32_t* texels);
/// Any of the ETC2 and EAC encodings.
void decodeEtc(const Format& format, const BlockBits& block, uint32_t* texels);
/// The LDR profile. A block that is illegal, or needs HDR, is magenta.
void decodeAstc(const Format& format, const BlockBits& block, uint32_t* texels);

/// Reads a block from its lowest bit on. Past the end it gives zeros.
class BitReader {
 public:
  explicit BitReader(const BlockBits& block) : bits_(static_cast<Wide>(block.high) << 64 | block.low) {}

  /// Up to 32 bits.
  uint32_t take(uint32_t count) {
    assert(count <= 32);
    const auto value = static_cast<uint32_t>(static_cast<uint64_t>(bits_) & ((uint64_t{1} << count) - 1));
    bits_ >>= count % 64;
    return value;
  }
  /// The `count` bits from `first` on, and then zeros. Both are below 128.
  BitReader slice(uint32_t first, uint32_t count) const {
    assert(first < 128 && count < 128);
    BitReader part = *this;
    part.bits_ = bits_ >> first & ((Wide{1} << count) - 1);
    return part;
  }

 private:
  __extension__ using Wide = unsigned __int128;
  Wide bits_;
};

constexpr uint32_t packRgba(uint32_t r, uint32_t g, uint32_t b, uint32_t a) { return r | g << 8 | b << 16 | a << 24; }

/// Widens a code by repeating its bits, so that all ones stay all ones: 0b10110 in 8 bits is 0b10110101.
constexpr uint32_t replicateBits(uint32_t code, uint32_t bits, uint32_t toBits) {
  uint32_t wide = code << (toBits - bits);
  for (uint32_t filled = bits; filled < toBits; filled *= 2) wide |= wide >> filled;
  return wide;
}

}  // namespace pumice::rast
