// Dynamic rendering, which render pass objects also go through.
#include <algorithm>

#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"
#include "vk/render_pass.hpp"

namespace pumice::vk {
namespace {

/// Shaders can read an attachment that is being written only in a layout that serves both.
bool allowsFeedback(VkImageLayout layout) {
  switch (layout) {
    case VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL: return false;
    default: return true;
  }
}

/// A suspended pass ends without resolving, and the one that resumes it loads what that stored.
rast::Attachment readAttachment(const VkRenderingAttachmentInfo* info, rast::Surface ImageView::*aspect,
                                VkRenderingFlags flags) {
  if (info == nullptr || info->imageView == VK_NULL_HANDLE) return {};
  const bool resumes = (flags & VK_RENDERING_RESUMING_BIT) != 0;
  const bool suspends = (flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  rast::Attachment attachment{.surface = from(info->imageView)->*aspect,
                              .clear = !resumes && info->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR,
                              .store = suspends || info->storeOp != VK_ATTACHMENT_STORE_OP_DONT_CARE,
                              .mayBeRead = allowsFeedback(info->imageLayout),
                              .clearValue = info->clearValue,
                              .resolveMode = info->resolveMode};
  if (attachment.surface.data == nullptr) return {};
  if (!suspends && info->resolveMode != VK_RESOLVE_MODE_NONE && info->resolveImageView != VK_NULL_HANDLE)
    attachment.resolveSurface = from(info->resolveImageView)->*aspect;
  return attachment;
}

/// Its size, and the first name that its render pass or its attachments have.
rast::Name nameOfPass(const VkRenderingInfo& info, const RenderPass* renderPass) {
  rast::Name name = renderPass != nullptr ? renderPass->name.load() : rast::kNoName;
  const auto consider = [&](const VkRenderingAttachmentInfo* attachment) {
    if (*name != 0 || attachment == nullptr || attachment->imageView == VK_NULL_HANDLE) return;
    const ImageView& view = *from(attachment->imageView);
    name = *view.name != 0 ? view.name : view.parent->name;
  };
  for (const VkRenderingAttachmentInfo& color : spanOf(info.pColorAttachments, info.colorAttachmentCount))
    consider(&color);
  consider(info.pDepthAttachment);
  const VkExtent2D size = info.renderArea.extent;
  return rast::keepName(concat(size.width, 'x', size.height, info.colorAttachmentCount == 0 ? " depth pass" : " pass",
                               *name != 0 ? concat(" \"", name, '"') : ""));
}

}  // namespace

void api::getRenderingAreaGranularity(Device& /*device*/, const VkRenderingAreaInfo* /*info*/,
                                      VkExtent2D* granularity) {
  *granularity = {1, 1};
}

void api::cmdBeginRendering(CommandBuffer& commands, const VkRenderingInfo* info) {
  rast::PassDescription pass{info->renderArea, info->layerCount, info->viewMask};
  for (uint32_t index = 0; index < info->colorAttachmentCount; ++index) {
    pass.colors.at(index) = readAttachment(&info->pColorAttachments[index], &ImageView::color, info->flags);
  }
  pass.depth = readAttachment(info->pDepthAttachment, &ImageView::depth, info->flags);
  pass.stencil = readAttachment(info->pStencilAttachment, &ImageView::stencil, info->flags);
  const auto multisampling = findOrZero<VkMultisampledRenderToSingleSampledInfoEXT>(*info);
  if (multisampling.multisampledRenderToSingleSampledEnable != VK_FALSE)
    pass.samples = multisampling.rasterizationSamples;
  pass.resumes = (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
  pass.suspends = (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  const auto rates = findOrZero<VkRenderingFragmentShadingRateAttachmentInfoKHR>(*info);
  if (rates.imageView != VK_NULL_HANDLE)
    pass.shadingRates = {from(rates.imageView)->color, rates.shadingRateAttachmentTexelSize};
  const rast::Name name = commands.keepsNames ? nameOfPass(*info, commands.recording.renderPass) : rast::kNoName;
  commands.record(CommandBuffer::kUnbounded, [=](Executor& executor) { executor.beginPass(pass, name); });
  commands.recording.insidePass = true;
}

void api::cmdEndRendering(CommandBuffer& commands) {
  commands.record([](Executor& executor) { executor.endPass(); });
  commands.recording.insidePass = false;
}

void api::cmdClearAttachments(CommandBuffer& commands, uint32_t attachmentCount, const VkClearAttachment* attachments,
                              uint32_t rectCount, const VkClearRect* rects) {
  commands.record([cleared = commands.keep(attachments, attachmentCount),
                   areas = commands.keep(rects, rectCount)](Executor& executor) { executor.clear(cleared, areas); });
}

void api::cmdSetRenderingAttachmentLocations(CommandBuffer& commands, const VkRenderingAttachmentLocationInfo* info) {
  rast::ColorLocations locations = rast::kOwnLocations;
  for (uint32_t index = 0; info->pColorAttachmentLocations != nullptr && index < info->colorAttachmentCount; ++index)
    locations.at(index) = std::min<uint32_t>(info->pColorAttachmentLocations[index], rast::kNoLocation);
  commands.record([=](Executor& executor) { executor.setState(executor.state.colorLocations, locations); });
}

/// An input attachment is read through its descriptor, which names the image, so its index does not matter.
void api::cmdSetRenderingInputAttachmentIndices(CommandBuffer& /*commands*/,
                                                const VkRenderingInputAttachmentIndexInfo* /*info*/) {}

/// An attachment's layout already tells whether a draw may read it, and no draw is slower for that.
void api::cmdSetAttachmentFeedbackLoopEnable(CommandBuffer& /*commands*/, VkImageAspectFlags /*aspects*/) {}

/// Commands outside a pass have finished before the next one starts, and image layouts are all alike, so a dependency
/// matters only inside a pass.
void api::cmdPipelineBarrier2(CommandBuffer& commands, const VkDependencyInfo* /*dependency*/) {
  if (commands.recording.insidePass) commands.record([](Executor& executor) { executor.flushPass(); });
}

}  // namespace pumice::vk
