// Copies move blocks as bytes, whatever they hold.
#include <cstring>

#include "rasterizer/device/device.hpp"
#include "rasterizer/images/decoded_copy.hpp"
#include "rasterizer/transfer/rows.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/bits.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

uint32_t slicesOf(const Image& image, const Surface& surface, uint32_t depth) {
  return (image.shape().type == VK_IMAGE_TYPE_3D ? depth : surface.layers) * surface.samples;
}

/// `written` is the image that the target lies in, if any.
void copyExtent(Device* device, const Box& source, const Box& target, const Image* written, const Format& format,
                VkExtent3D extent, uint32_t slices) {
  const TraceSpan span("copy");
  const size_t rowBytes = size_t{divideRoundingUp(extent.width, format.blockWidth)} * format.bytes;
  const uint32_t rows = divideRoundingUp(extent.height, format.blockHeight);
  if (device != nullptr) {
    copyBox(*device, source, target, rowBytes, rows, slices);
  } else {
    for (uint32_t slice = 0; slice < slices; ++slice) copyBand(source, target, rowBytes, {slice, 0, rows});
  }
  if (written != nullptr && written->decodedCopy() != nullptr && rows != 0 && slices != 0) {
    written->decodedCopy()->forget({target.data, target.row(slices - 1, rows - 1) + rowBytes});
  }
}

void copyWithBuffer(Device* device, const Image& image, std::byte* buffer, const VkBufferImageCopy& region,
                    bool toImage) {
  const Surface surface = surfaceOf(image, region.imageSubresource, region.imageSubresource.aspectMask);
  const Format& format = formatOf(surface.format);
  const uint32_t width = region.bufferRowLength != 0 ? region.bufferRowLength : region.imageExtent.width;
  const uint32_t height = region.bufferImageHeight != 0 ? region.bufferImageHeight : region.imageExtent.height;
  const size_t rowPitch = divideRoundingUp(size_t{width}, format.blockWidth) * format.bytes;
  const Box inBuffer{buffer + region.bufferOffset, rowPitch,
                     rowPitch * divideRoundingUp(size_t{height}, format.blockHeight)};
  const Box inImage = boxAt(surface, region.imageOffset);
  copyExtent(device, toImage ? inBuffer : inImage, toImage ? inImage : inBuffer, toImage ? &image : nullptr, format,
             region.imageExtent, slicesOf(image, surface, region.imageExtent.depth));
}

}  // namespace

void copyBuffer(Device& device, const std::byte* source, std::byte* target, size_t bytes) {
  constexpr size_t kRowBytes = 4096;
  const TraceSpan span("copy");
  const size_t rows = bytes / kRowBytes;
  copyBox(device, {const_cast<std::byte*>(source), kRowBytes, 0}, {target, kRowBytes, 0}, kRowBytes, rows, 1);
  std::memcpy(target + rows * kRowBytes, source + rows * kRowBytes, bytes % kRowBytes);
}

void copyBufferToImage(Device* device, const std::byte* buffer, const Image& image, const VkBufferImageCopy& region) {
  copyWithBuffer(device, image, const_cast<std::byte*>(buffer), region, true);
}

void copyImageToBuffer(Device* device, const Image& image, std::byte* buffer, const VkBufferImageCopy& region) {
  copyWithBuffer(device, image, buffer, region, false);
}

void copyImage(Device* device, const Image& source, const Image& target, const VkImageCopy& region) {
  const VkImageAspectFlags targetAspects = region.dstSubresource.aspectMask;
  forEachAspect(region.srcSubresource.aspectMask, [&](VkImageAspectFlags aspect) {
    const Surface from = surfaceOf(source, region.srcSubresource, aspect);
    const Surface to = surfaceOf(target, region.dstSubresource, (targetAspects & aspect) != 0 ? aspect : targetAspects);
    copyExtent(device, boxAt(from, region.srcOffset), boxAt(to, region.dstOffset), &target, formatOf(from.format),
               region.extent, slicesOf(source, from, region.extent.depth));
  });
}

}  // namespace pumice::rast
