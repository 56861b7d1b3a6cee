// Framebuffers, and the commands that carry out a render pass's plan on one.
#include "vk/command_buffer.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/render_pass.hpp"

namespace pumice::vk {

struct Framebuffer : Object {
  explicit Framebuffer(const VkFramebufferCreateInfo& info) : layers(info.layers) {
    if ((info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) != 0) return;
    attachments.assign(info.pAttachments, info.pAttachments + info.attachmentCount);
  }

  uint32_t layers;
  std::vector<VkImageView> attachments;
};

namespace {

VkRenderingAttachmentInfo describe(const CommandBuffer::Recording& recording, const AttachmentUse& use) {
  VkRenderingAttachmentInfo info{};
  if (use.attachment == VK_ATTACHMENT_UNUSED) return info;
  info.imageView = recording.attachments[use.attachment];
  info.imageLayout = use.layout;
  info.loadOp = use.clear ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD;
  info.storeOp = use.store ? VK_ATTACHMENT_STORE_OP_STORE : VK_ATTACHMENT_STORE_OP_DONT_CARE;
  if (use.clear && use.attachment < recording.clearValues.size())
    info.clearValue = recording.clearValues[use.attachment];
  info.resolveMode = use.resolveMode;
  if (use.resolveAttachment != VK_ATTACHMENT_UNUSED)
    info.resolveImageView = recording.attachments[use.resolveAttachment];
  return info;
}

void begin(CommandBuffer& commands, const Rendering& rendering) {
  const CommandBuffer::Recording& recording = commands.recording;
  std::vector<VkRenderingAttachmentInfo> colors;
  colors.reserve(rendering.colors.size());
  for (const AttachmentUse& use : rendering.colors) colors.push_back(describe(recording, use));
  const VkRenderingAttachmentInfo depth = describe(recording, rendering.depth);
  const VkRenderingAttachmentInfo stencil = describe(recording, rendering.stencil);
  const VkMultisampledRenderToSingleSampledInfoEXT multisampling{
      kStructureType<VkMultisampledRenderToSingleSampledInfoEXT>, nullptr, VK_TRUE, rendering.samples};
  const VkRenderingFragmentShadingRateAttachmentInfoKHR rates{
      .sType = kStructureType<VkRenderingFragmentShadingRateAttachmentInfoKHR>,
      .pNext = &multisampling,
      .imageView = describe(recording, {rendering.rateAttachment}).imageView,
      .shadingRateAttachmentTexelSize = rendering.rateTexelSize};
  const VkRenderingInfo info{.pNext = &rates,
                             .renderArea = recording.area,
                             .layerCount = recording.layers,
                             .viewMask = rendering.viewMask,
                             .colorAttachmentCount = static_cast<uint32_t>(colors.size()),
                             .pColorAttachments = colors.data(),
                             .pDepthAttachment = &depth,
                             .pStencilAttachment = &stencil};
  api::cmdBeginRendering(commands, &info);
}

void beginSubpass(CommandBuffer& commands) {
  if (commands.failure() != VK_SUCCESS) return;
  const Subpass& subpass = commands.recording.renderPass->subpasses[commands.recording.subpass];
  for (const Rendering& clear : subpass.clears) {
    begin(commands, clear);
    api::cmdEndRendering(commands);
  }
  begin(commands, subpass);
}

}  // namespace

void api::createFramebuffer(Device& device, const VkFramebufferCreateInfo* info, const VkAllocationCallbacks* callbacks,
                            VkFramebuffer* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyFramebuffer(Device& device, Framebuffer* framebuffer, const VkAllocationCallbacks* callbacks) {
  device.destroy(framebuffer, callbacks);
}

void api::cmdBeginRenderPass2(CommandBuffer& commands, const VkRenderPassBeginInfo* info,
                              const VkSubpassBeginInfo* /*begin*/) {
  const Framebuffer& framebuffer = *from(info->framebuffer);
  const auto* imageless = find<VkRenderPassAttachmentBeginInfo>(*info);
  CommandBuffer::Recording& recording = commands.recording;
  recording.renderPass = from(info->renderPass);
  recording.subpass = 0;
  recording.area = info->renderArea;
  recording.layers = framebuffer.layers;
  recording.attachments = imageless != nullptr && imageless->attachmentCount != 0
                              ? commands.keep(imageless->pAttachments, imageless->attachmentCount)
                              : std::span(framebuffer.attachments);
  recording.clearValues = commands.keep(info->pClearValues, recording.renderPass->clears ? info->clearValueCount : 0);
  beginSubpass(commands);
}

void api::cmdNextSubpass2(CommandBuffer& commands, const VkSubpassBeginInfo* /*begin*/,
                          const VkSubpassEndInfo* /*end*/) {
  cmdEndRendering(commands);
  ++commands.recording.subpass;
  beginSubpass(commands);
}

void api::cmdEndRenderPass2(CommandBuffer& commands, const VkSubpassEndInfo* /*end*/) {
  cmdEndRendering(commands);
  commands.recording.renderPass = nullptr;
}

}  // namespace pumice::vk
