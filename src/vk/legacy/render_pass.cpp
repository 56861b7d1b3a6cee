// The Vulkan 1.0 forms of render passes, forwarded. Subpasses run one after another, so dependencies are left out.
#include "util/arena.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

const VkAttachmentReference2* upgrade(Arena& arena, const VkAttachmentReference* references, uint32_t count) {
  if (references == nullptr || count == 0) return nullptr;
  const auto upgraded = arena.array<VkAttachmentReference2>(count);
  for (uint32_t index = 0; index < count; ++index)
    upgraded[index] = {.attachment = references[index].attachment, .layout = references[index].layout};
  return upgraded.data();
}

VkSubpassDescription2 upgrade(Arena& arena, const VkSubpassDescription& subpass, uint32_t viewMask) {
  return {.viewMask = viewMask,
          .inputAttachmentCount = subpass.inputAttachmentCount,
          .pInputAttachments = upgrade(arena, subpass.pInputAttachments, subpass.inputAttachmentCount),
          .colorAttachmentCount = subpass.colorAttachmentCount,
          .pColorAttachments = upgrade(arena, subpass.pColorAttachments, subpass.colorAttachmentCount),
          .pResolveAttachments = upgrade(arena, subpass.pResolveAttachments, subpass.colorAttachmentCount),
          .pDepthStencilAttachment = upgrade(arena, subpass.pDepthStencilAttachment, 1)};
}

}  // namespace

void api::createRenderPass(Device& device, const VkRenderPassCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkRenderPass* handle) {
  Arena arena;
  const auto attachments = arena.array<VkAttachmentDescription2>(info->attachmentCount);
  for (uint32_t index = 0; index < info->attachmentCount; ++index) {
    const VkAttachmentDescription& a = info->pAttachments[index];
    attachments[index] = {{},       nullptr,   a.flags,         a.format,        a.samples,
                          a.loadOp, a.storeOp, a.stencilLoadOp, a.stencilStoreOp};
  }
  const auto* multiview = find<VkRenderPassMultiviewCreateInfo>(*info);
  const auto subpasses = arena.array<VkSubpassDescription2>(info->subpassCount);
  for (uint32_t index = 0; index < info->subpassCount; ++index) {
    const uint32_t viewMask = multiview != nullptr && multiview->subpassCount != 0 ? multiview->pViewMasks[index] : 0;
    subpasses[index] = upgrade(arena, info->pSubpasses[index], viewMask);
  }
  const VkRenderPassCreateInfo2 upgraded{.attachmentCount = info->attachmentCount,
                                         .pAttachments = attachments.data(),
                                         .subpassCount = info->subpassCount,
                                         .pSubpasses = subpasses.data()};
  createRenderPass2(device, &upgraded, callbacks, handle);
}

void api::cmdBeginRenderPass(CommandBuffer& commands, const VkRenderPassBeginInfo* info,
                             VkSubpassContents /*contents*/) {
  cmdBeginRenderPass2(commands, info, nullptr);
}

void api::cmdNextSubpass(CommandBuffer& commands, VkSubpassContents /*contents*/) {
  cmdNextSubpass2(commands, nullptr, nullptr);
}

void api::cmdEndRenderPass(CommandBuffer& commands) { cmdEndRenderPass2(commands, nullptr); }

}  // namespace pumice::vk
