// The advanced blend operations. Most take a pixel as three regions, which both colours cover, or only the source, or
// only the destination (Porter and Duff), and differ in what they paint in each. The rest work on whole colours.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>

#include "compiler/ir/values.hpp"
#include "rasterizer/state/graphics_state.hpp"

namespace pumice::rast {

using Rgba = std::array<ir::F32, 4>;

constexpr bool isAdvanced(VkBlendOp op) { return op >= VK_BLEND_OP_ZERO_EXT && op <= VK_BLEND_OP_BLUE_EXT; }

/// `rounding` is how far the attachment's format may have moved the destination.
Rgba blendAdvanced(VkBlendOp op, const AdvancedBlend& mode, const Rgba& source, const Rgba& destination,
                   float rounding);

}  // namespace pumice::rast
