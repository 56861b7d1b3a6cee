// A render pass object is a plan: each subpass becomes one dynamic rendering, with the load and store operations that
// its place among the uses of each attachment calls for.
#pragma once

#include <vector>

#include "vk/object.hpp"

namespace pumice::vk {

/// One aspect of an attachment, in one subpass.
struct AttachmentUse {
  uint32_t attachment = VK_ATTACHMENT_UNUSED;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  bool clear = false;
  bool store = true;
  uint32_t resolveAttachment = VK_ATTACHMENT_UNUSED;
  VkResolveModeFlagBits resolveMode = VK_RESOLVE_MODE_NONE;
};

struct Rendering {
  uint32_t viewMask = 0;
  std::vector<AttachmentUse> colors;
  AttachmentUse depth;
  AttachmentUse stencil;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;  ///< With which it draws to single-sampled attachments.
  uint32_t rateAttachment = VK_ATTACHMENT_UNUSED;
  VkExtent2D rateTexelSize{};
};

struct Subpass : Rendering {
  bool usesColor() const;
  bool usesDepthOrStencil() const;

  /// Run first, for the clears that the subpass's own rendering cannot do.
  std::vector<Rendering> clears;
};

struct RenderPass : Object {
  explicit RenderPass(const VkRenderPassCreateInfo2& info);

  bool clears = false;  ///< If not, the clear values that begin it may be garbage.
  std::vector<Subpass> subpasses;
};

}  // namespace pumice::vk
