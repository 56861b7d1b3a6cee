// Copies to and from images by the application's own threads. They are the queue's copies without the queue: an image
// is plain memory, and the same in every VkImageLayout.
#pragma once

#include "rasterizer/images/image.hpp"

namespace pumice::vk {

/// What a copy with VK_HOST_IMAGE_COPY_MEMCPY moves for one layer of a level: its blocks, tightly packed.
uint64_t hostCopyBytes(const rast::Image& image, const VkImageSubresource& subresource);

/// Fills in the lists of layouts in the chain. They are the application's arrays, so the table of properties has none.
void reportHostCopyLayouts(VkPhysicalDeviceProperties2& properties);

}  // namespace pumice::vk
