// Texels of the formats that the host decodes. Each thread keeps the blocks that it decoded last. An entry is known by
// the block's own bits, so no write to an image can make it stale.
#pragma once

#include <span>

#include "rasterizer/formats/texel.hpp"

namespace pumice::rast {

struct BlockTexel {
  ir::Address block;
  ir::U32 index;  ///< Along the rows of the block.
};

/// Gives the texels in `decodedFormat(format)`. Unless they are `wide`, the addresses share one uniform pointer.
void loadThroughBlockCache(ir::Builder& b, const Format& format, bool wide, std::span<const BlockTexel> wanted,
                           std::span<PackedTexel> texels);

}  // namespace pumice::rast
