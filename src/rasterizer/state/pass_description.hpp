// What a render pass draws into, and what happens to that before and after.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

#include "rasterizer/images/image.hpp"
#include "rasterizer/state/graphics_state.hpp"

namespace pumice::rast {

struct Attachment {
  Surface surface;         ///< Without data if unused.
  bool clear = false;      ///< Otherwise its contents are loaded.
  bool store = true;       ///< False lets the end of the pass leave the render area undefined.
  bool mayBeRead = false;  ///< By shaders, while the pass is under way.
  VkClearValue clearValue{};
  Surface resolveSurface;
  VkResolveModeFlagBits resolveMode = VK_RESOLVE_MODE_NONE;
};

struct PassDescription {
  VkRect2D area{};
  uint32_t layers = 1;  ///< Ignored with a view mask.
  uint32_t viewMask = 0;
  std::array<Attachment, kMaxColorAttachments> colors;
  Attachment depth;
  Attachment stencil;
};

}  // namespace pumice::rast
