#include "vk/host_image_copy.hpp"

#include <array>

#include "rasterizer/transfer/transfer.hpp"
#include "util/bits.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"

namespace pumice::vk {
namespace {

constexpr std::array kLayouts{
    VK_IMAGE_LAYOUT_GENERAL,
    VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
    VK_IMAGE_LAYOUT_PREINITIALIZED,
    VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
    VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ,
    VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
    VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
    VK_IMAGE_LAYOUT_FRAGMENT_SHADING_RATE_ATTACHMENT_OPTIMAL_KHR,
};

template <typename Properties>
void listLayouts(VkBaseOutStructure* link) {
  auto& properties = *reinterpret_cast<Properties*>(link);
  enumerate(kLayouts, &properties.copySrcLayoutCount, properties.pCopySrcLayouts);
  enumerate(kLayouts, &properties.copyDstLayoutCount, properties.pCopyDstLayouts);
}

/// A copy with VK_HOST_IMAGE_COPY_MEMCPY has no row length and no height, so it needs no case of its own.
template <typename Region>
VkBufferImageCopy plain(const Region& r) {
  return {0, r.memoryRowLength, r.memoryImageHeight, r.imageSubresource, r.imageOffset, r.imageExtent};
}

}  // namespace

uint64_t hostCopyBytes(const rast::Image& image, const VkImageSubresource& subresource) {
  const rast::Format& whole = rast::formatOf(image.shape().format);
  const rast::Surface level = image.planeSurface(whole.planeOf(subresource.aspectMask), subresource.mipLevel);
  const rast::Format& format = rast::formatOf(level.format);
  return uint64_t{divideRoundingUp(level.width, format.blockWidth)} *
         divideRoundingUp(level.height, format.blockHeight) * (level.layers / image.shape().layers) * level.samples *
         format.bytes;
}

void reportHostCopyLayouts(VkPhysicalDeviceProperties2& properties) {
  for (auto* link = static_cast<VkBaseOutStructure*>(properties.pNext); link != nullptr; link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_IMAGE_COPY_PROPERTIES) {
      listLayouts<VkPhysicalDeviceHostImageCopyProperties>(link);
    } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_PROPERTIES) {
      listLayouts<VkPhysicalDeviceVulkan14Properties>(link);
    }
  }
}

void api::copyMemoryToImage(Device& /*device*/, const VkCopyMemoryToImageInfo* info) {
  for (const VkMemoryToImageCopy& region : spanOf(info->pRegions, info->regionCount)) {
    rast::copyBufferToImage(nullptr, static_cast<const std::byte*>(region.pHostPointer), from(info->dstImage)->layout,
                            plain(region));
  }
}

void api::copyImageToMemory(Device& /*device*/, const VkCopyImageToMemoryInfo* info) {
  for (const VkImageToMemoryCopy& region : spanOf(info->pRegions, info->regionCount)) {
    rast::copyImageToBuffer(nullptr, from(info->srcImage)->layout, static_cast<std::byte*>(region.pHostPointer),
                            plain(region));
  }
}

void api::copyImageToImage(Device& /*device*/, const VkCopyImageToImageInfo* info) {
  for (const VkImageCopy2& r : spanOf(info->pRegions, info->regionCount)) {
    rast::copyImage(nullptr, from(info->srcImage)->layout, from(info->dstImage)->layout,
                    {r.srcSubresource, r.srcOffset, r.dstSubresource, r.dstOffset, r.extent});
  }
}

void api::transitionImageLayout(Device& /*device*/, uint32_t /*count*/,
                                const VkHostImageLayoutTransitionInfo* /*transitions*/) {}

}  // namespace pumice::vk
