#include "vk/render_pass.hpp"

#include <algorithm>
#include <array>

#include "rasterizer/formats/format.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

/// The positions of their bits in VkImageAspectFlags.
enum Aspect : uint8_t { kColor, kDepth, kStencil, kAspectCount };

uint32_t attachmentOf(const VkAttachmentReference2* reference) {
  return reference != nullptr ? reference->attachment : VK_ATTACHMENT_UNUSED;
}

/// Every attachment that a subpass names, in any role.
std::vector<uint32_t> attachmentsOf(const VkSubpassDescription2& subpass) {
  std::vector<uint32_t> attachments{attachmentOf(subpass.pDepthStencilAttachment)};
  const auto add = [&](const VkAttachmentReference2* references, uint32_t count) {
    for (const auto& reference : spanOf(references, references != nullptr ? count : 0)) {
      attachments.push_back(reference.attachment);
    }
  };
  add(subpass.pInputAttachments, subpass.inputAttachmentCount);
  add(subpass.pColorAttachments, subpass.colorAttachmentCount);
  add(subpass.pResolveAttachments, subpass.colorAttachmentCount);
  if (const auto* resolve = find<VkSubpassDescriptionDepthStencilResolve>(subpass)) {
    add(resolve->pDepthStencilResolveAttachment, 1);
  }
  std::erase(attachments, VK_ATTACHMENT_UNUSED);
  return attachments;
}

class Planner {
 public:
  explicit Planner(const VkRenderPassCreateInfo2& info)
      : info_(info), lastUse_(info.attachmentCount), loadedViews_(info.attachmentCount) {
    for (uint32_t index = 0; index < info.subpassCount; ++index) {
      for (const uint32_t attachment : attachmentsOf(info.pSubpasses[index])) lastUse_[attachment] = index;
    }
  }

  /// For each subpass in turn.
  Subpass plan(uint32_t index) {
    index_ = index;
    const VkSubpassDescription2& description = current();
    Subpass subpass;
    subpass.viewMask = description.viewMask;
    for (uint32_t color = 0; color < description.colorAttachmentCount; ++color) {
      AttachmentUse& use = subpass.colors.emplace_back(render(&description.pColorAttachments[color], kColor));
      if (description.pResolveAttachments == nullptr || use.attachment == VK_ATTACHMENT_UNUSED) continue;
      resolve(use, description.pResolveAttachments[color].attachment, kColor,
              formatOf(use.attachment).isInteger() ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT);
    }
    subpass.depth = render(description.pDepthStencilAttachment, kDepth);
    subpass.stencil = render(description.pDepthStencilAttachment, kStencil);
    if (const auto* modes = find<VkSubpassDescriptionDepthStencilResolve>(description)) {
      const uint32_t target = attachmentOf(modes->pDepthStencilResolveAttachment);
      resolve(subpass.depth, target, kDepth, modes->depthResolveMode);
      resolve(subpass.stencil, target, kStencil, modes->stencilResolveMode);
    }
    const auto multisampling = findOrZero<VkMultisampledRenderToSingleSampledInfoEXT>(description);
    if (multisampling.multisampledRenderToSingleSampledEnable != VK_FALSE)
      subpass.samples = multisampling.rasterizationSamples;
    const auto rates = findOrZero<VkFragmentShadingRateAttachmentInfoKHR>(description);
    subpass.rateAttachment = attachmentOf(rates.pFragmentShadingRateAttachment);
    subpass.rateTexelSize = rates.shadingRateAttachmentTexelSize;
    for (const uint32_t attachment : attachmentsOf(description)) {
      for (const Aspect aspect : {kColor, kDepth, kStencil}) clearWhatIsLeft(subpass, attachment, aspect);
    }
    return subpass;
  }

 private:
  const VkSubpassDescription2& current() const { return info_.pSubpasses[index_]; }
  uint32_t views() const { return std::max(current().viewMask, 1U); }
  const rast::Format& formatOf(uint32_t attachment) const {
    return rast::formatOf(info_.pAttachments[attachment].format);
  }

  bool has(uint32_t attachment, Aspect aspect) const {
    return attachment != VK_ATTACHMENT_UNUSED && (formatOf(attachment).aspects >> aspect & 1) != 0;
  }

  /// A load operation happens once for each view, in the first subpass that uses it.
  uint32_t viewsToClear(uint32_t attachment, Aspect aspect) const {
    const VkAttachmentDescription2& description = info_.pAttachments[attachment];
    const VkAttachmentLoadOp load = aspect == kStencil ? description.stencilLoadOp : description.loadOp;
    return load == VK_ATTACHMENT_LOAD_OP_CLEAR ? views() & ~loadedViews_[attachment][aspect] : 0;
  }

  bool isInput(uint32_t attachment) const {
    const auto inputs = spanOf(current().pInputAttachments, current().inputAttachmentCount);
    return std::any_of(inputs.begin(), inputs.end(), [=](const auto& input) { return input.attachment == attachment; });
  }

  AttachmentUse render(const VkAttachmentReference2* reference, Aspect aspect) {
    const uint32_t attachment = attachmentOf(reference);
    if (!has(attachment, aspect)) return {};
    const auto* stencil = aspect == kStencil ? find<VkAttachmentReferenceStencilLayout>(*reference) : nullptr;
    const VkAttachmentDescription2& description = info_.pAttachments[attachment];
    const VkAttachmentStoreOp store = aspect == kStencil ? description.stencilStoreOp : description.storeOp;
    const bool mayAlias = (description.flags & VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT) != 0;
    const AttachmentUse use{
        .attachment = attachment,
        .layout = stencil != nullptr ? stencil->stencilLayout : reference->layout,
        .clear = viewsToClear(attachment, aspect) == views() && !isInput(attachment),
        .store = store != VK_ATTACHMENT_STORE_OP_DONT_CARE || index_ < lastUse_[attachment] || mayAlias};
    if (use.clear) loadedViews_[attachment][aspect] |= views();
    return use;
  }

  void resolve(AttachmentUse& use, uint32_t target, Aspect aspect, VkResolveModeFlagBits mode) {
    use.resolveMode = mode;  // Without a target it serves an attachment that is resolved into itself.
    if (use.attachment == VK_ATTACHMENT_UNUSED || !has(target, aspect) || mode == VK_RESOLVE_MODE_NONE) return;
    use.resolveAttachment = target;
    if (!isInput(target)) loadedViews_[target][aspect] |= views();
  }

  void clearWhatIsLeft(Subpass& subpass, uint32_t attachment, Aspect aspect) {
    if (!has(attachment, aspect)) return;
    if (const uint32_t left = viewsToClear(attachment, aspect); left != 0) {
      Rendering& clear = subpass.clears.emplace_back();
      clear.viewMask = subpass.viewMask & left;
      AttachmentUse& use = aspect == kColor   ? clear.colors.emplace_back()
                           : aspect == kDepth ? clear.depth
                                              : clear.stencil;
      use = {.attachment = attachment, .clear = true};
    }
    loadedViews_[attachment][aspect] |= views();
  }

  const VkRenderPassCreateInfo2& info_;
  uint32_t index_ = 0;
  std::vector<uint32_t> lastUse_;
  std::vector<std::array<uint32_t, kAspectCount>> loadedViews_;
};

}  // namespace

bool Subpass::usesColor() const {
  return std::any_of(colors.begin(), colors.end(),
                     [](const AttachmentUse& use) { return use.attachment != VK_ATTACHMENT_UNUSED; });
}

bool Subpass::usesDepthOrStencil() const {
  return depth.attachment != VK_ATTACHMENT_UNUSED || stencil.attachment != VK_ATTACHMENT_UNUSED;
}

RenderPass::RenderPass(const VkRenderPassCreateInfo2& info) {
  for (const VkAttachmentDescription2& attachment : spanOf(info.pAttachments, info.attachmentCount)) {
    clears |=
        attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR || attachment.stencilLoadOp == VK_ATTACHMENT_LOAD_OP_CLEAR;
  }
  Planner planner(info);
  for (uint32_t index = 0; index < info.subpassCount; ++index) subpasses.push_back(planner.plan(index));
}

void api::createRenderPass2(Device& device, const VkRenderPassCreateInfo2* info, const VkAllocationCallbacks* callbacks,
                            VkRenderPass* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyRenderPass(Device& device, RenderPass* pass, const VkAllocationCallbacks* callbacks) {
  device.destroy(pass, callbacks);
}

}  // namespace pumice::vk
