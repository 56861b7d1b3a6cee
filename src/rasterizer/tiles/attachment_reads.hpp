// Input attachments in rasterization order. An image is stale while its tiles are being drawn, so a shader that must
// see what earlier fragments wrote reads the tile instead. Only the descriptor says which attachment it means, and that
// may change after binding, so the kernel compares its address with those of the attachments.
#pragma once

#include <cstdint>

#include "compiler/spirv/image_op.hpp"
#include "rasterizer/tiles/tile_access.hpp"

namespace pumice::rast {

/// The attachments that a draw may read in their tile.
struct OrderedReads {
  uint16_t attachments = 0;  ///< An AttachmentMask.
  uint8_t depthFormat = 0;   ///< formatIndex
  uint8_t unused = 0;
};

struct AttachmentRead {
  spirv::ImageOp op;
  ir::Pointer image;  ///< The `data` of its descriptor.
  ir::U32 sample;
};

/// `fromImage` serves an input attachment that is none of those. `state` is the DrawState.
Texel readInOrder(const OrderedReads& key, const PlaneLayout& planes, const Fields& state, const TilePixels& pixels,
                  const AttachmentRead& read, FunctionRef<Texel()> fromImage);

}  // namespace pumice::rast
