// The transfer commands. Each spreads large work over the device's threads, and returns when it is done. Counts may
// be VK_REMAINING_*. Blits and resolves compile a kernel on first use, and so may throw.
#pragma once

#include <cstddef>
#include <cstdint>

#include "rasterizer/images/image.hpp"

namespace pumice::rast {

class Device;

void copyBuffer(Device& device, const std::byte* source, std::byte* target, size_t bytes);
/// `bytes` is a multiple of four.
void fillBuffer(Device& device, std::byte* target, size_t bytes, uint32_t word);

/// Without a device, these three stay on the calling thread, so any number of the application's threads may call them.
/// `buffer` is the start of the buffer; the region's offset is added here.
void copyBufferToImage(Device* device, const std::byte* buffer, const Image& image, const VkBufferImageCopy& region);
void copyImageToBuffer(Device* device, const Image& image, std::byte* buffer, const VkBufferImageCopy& region);
void copyImage(Device* device, const Image& source, const Image& target, const VkImageCopy& region);

void blitImage(Device& device, const Image& source, const Image& target, const VkImageBlit& region, VkFilter filter);
void resolveImage(Device& device, const Image& source, const Image& target, const VkImageResolve& region);

/// Clears the colour, or the depth and stencil, that the range's aspects name.
void clearImage(Device& device, const Image& image, const VkClearValue& value, const VkImageSubresourceRange& range);

}  // namespace pumice::rast
