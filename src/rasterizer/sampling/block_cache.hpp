// Texels of the formats that the host decodes. Each thread keeps the blocks that it decoded last. An entry is known by
// the block's own bits, so no write to an image can make it stale. Where the image has a DecodedCopy, that is asked
// first, and filled from here.
#pragma once

#include <optional>
#include <span>

#include "rasterizer/formats/texel.hpp"

namespace pumice::rast {

struct BlockTexel {
  ir::Address block;
  ir::U32 index;  ///< Along the rows of the block.
};

/// As an ImageDescriptor has them.
struct DecodedCopyRef {
  ir::Pointer copy;
  ir::Pointer data;
};

/// Gives the texels in `decodedFormat(format)`. Unless they are `wide`, the addresses share one uniform pointer.
void loadThroughBlockCache(ir::Builder& b, const Format& format, bool wide,
                           const std::optional<DecodedCopyRef>& decoded, std::span<const BlockTexel> wanted,
                           std::span<PackedTexel> texels);

}  // namespace pumice::rast
