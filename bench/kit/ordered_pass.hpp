// A render pass whose one colour attachment is cleared to zero, and is also its input attachment, which shaders read in
// rasterization order.
#pragma once

#include "kit/commands.hpp"

namespace kit {

class OrderedPass {
 public:
  OrderedPass(Device& device, const Image& target) : area_{{}, {target.width, target.height}} {
    const VkAttachmentDescription attachment{.format = target.format,
                                             .samples = target.samples,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                             .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference reference{0, VK_IMAGE_LAYOUT_GENERAL};
    const VkSubpassDescription subpass{VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_COLOR_ACCESS_BIT_EXT,
                                       VK_PIPELINE_BIND_POINT_GRAPHICS,
                                       1,
                                       &reference,
                                       1,
                                       &reference};
    pass_ = device.create(
        vkCreateRenderPass, vkDestroyRenderPass,
        VkRenderPassCreateInfo{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass});
    framebuffer_ = device.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                                 VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_,
                                                         1, &target.view, target.width, target.height, 1});
  }

  void describe(GraphicsState& state) const {
    state.pipeline.pNext = nullptr;
    state.pipeline.renderPass = pass_;
    state.blend.flags = VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT;
  }

  // With the viewport and the scissor on the whole of the attachment.
  void begin(Commands& commands) const {
    const VkClearValue clear{};
    const VkRenderPassBeginInfo info{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer_, area_, 1, &clear};
    const VkViewport viewport{0, 0, float(area_.extent.width), float(area_.extent.height), 0, 1};
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &area_);
    vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
  }

 private:
  VkRect2D area_;
  VkRenderPass pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
};

}  // namespace kit
