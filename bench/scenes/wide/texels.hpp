// Random texels in any format. Noise is quick to make, and shows every wrong address or weight.
#pragma once

#include "scenes/wide/wide.hpp"

namespace bench::wide {

// Of a texel, or of a block if the format is compressed.
uint32_t bytesOf(VkFormat format);

// Tightly packed. Floats lie between 0.25 and 1, and compressed blocks are valid and use a mix of modes.
std::vector<uint32_t> randomTexels(Context& context, VkFormat format, VkExtent3D extent, uint32_t layers = 1);

// Each level has noise of its own. It can be sampled and copied, besides the usage that is given.
Image makeNoise(Context& context, ImageInfo info);

}  // namespace bench::wide
