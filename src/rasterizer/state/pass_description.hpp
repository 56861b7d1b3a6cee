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

/// Each texel gives the shading rate of an area of the other attachments.
struct RateAttachment {
  Surface surface;         ///< Without data if unused.
  VkExtent2D texelSize{};  ///< In pixels: powers of two.
};

struct PassDescription {
  VkRect2D area{};
  uint32_t layers = 1;  ///< Ignored with a view mask.
  uint32_t viewMask = 0;
  std::array<Attachment, kMaxColorAttachments> colors;
  Attachment depth;
  Attachment stencil;
  RateAttachment shadingRates;
  /// Attachments with one sample are drawn to with this many, and resolved into themselves by their `resolveMode`.
  uint32_t samples = 1;
  bool resumes = false;  ///< The last pass had the same attachments, and this one goes on with its samples.
  bool suspends = false;
};

}  // namespace pumice::rast
