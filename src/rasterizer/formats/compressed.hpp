// Texels of compressed formats. BC1 to BC5 are decoded by builders, a texel at a time, and the other schemes on the
// host, a block at a time.
#pragma once

#include <cstdint>
#include <span>

#include "rasterizer/formats/texel.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {

/// How a decoded texel lies in a PackedTexel: a plain layout, though not always one of Vulkan's.
Format decodedFormat(const Format& format);

constexpr bool isDecodedByBuilder(const Format& format) { return format.encoding <= Encoding::Bc5; }
/// `texel` counts along the rows of the block.
PackedTexel decodeBlockTexel(ir::Builder& b, const Format& format, const PackedTexel& block, ir::U32 texel);

/// A block's bytes as two little-endian words. The second is ignored for a block of 8 bytes.
struct BlockBits {
  uint64_t low = 0;
  uint64_t high = 0;

  static BlockBits at(const std::byte* block, const Format& format) {
    return {read<uint64_t>(block), read<uint64_t>(block + format.bytes - 8)};
  }
  bool operator==(const BlockBits&) const = default;
};

inline constexpr uint32_t kMaxBlockTexels = 12 * 12;

/// For the formats that no builder decodes. Writes the words of each texel in turn, along the rows.
void decodeBlock(const Format& format, const BlockBits& block, uint32_t* texels);

}  // namespace pumice::rast
