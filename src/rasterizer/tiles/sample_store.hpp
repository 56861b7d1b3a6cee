// The samples of single-sampled attachments that a pass draws to with several. They live in the tiles: each is spread
// from its image when it is first needed, and resolved back at the end. Only a pass that is flushed or suspended on the
// way puts them here, so that it loses none. Other passes never touch this memory, which then takes no pages.
#pragma once

#include <array>
#include <cstdint>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/geometry/binner.hpp"
#include "rasterizer/images/image.hpp"
#include "rasterizer/tiles/tile_layout.hpp"

namespace pumice::rast {

class SampleStore {
 public:
  /// Equal arguments give the same memory, with what it held, so a pass can resume another.
  Surface surfaceFor(uint32_t attachment, const Surface& image, const TileGrid& grid, uint32_t samples) {
    Surface surface{.format = image.format,
                    .width = grid.columns * kTileWidth,
                    .height = static_cast<uint32_t>(grid.area.maxY + 1),
                    .layers = grid.layers,
                    .samples = samples,
                    .blockBytes = image.blockBytes};
    surface.rowPitch = surface.width * surface.blockBytes;
    surface.samplePitch = uint64_t{surface.rowPitch} * surface.height;
    surface.layerPitch = surface.samplePitch * samples;
    const uint64_t bytes = surface.bytes() + uint64_t{kSlackRows} * surface.rowPitch;
    if (memory_[attachment].size() < bytes) memory_[attachment] = allocateForKernels(bytes);
    surface.data = memory_[attachment].data();
    return surface;
  }

 private:
  std::array<AlignedMemory, kAttachmentCount> memory_;
};

}  // namespace pumice::rast
