// Copies, blits, resolves, fills and clears outside a pass.
#include "rasterizer/transfer/transfer.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"

namespace pumice::vk {
namespace {

constexpr uint64_t kUnbounded = CommandBuffer::kUnbounded;

void recordCopy(CommandBuffer& commands, const std::byte* source, std::byte* target, size_t bytes) {
  commands.record(bytes, [=](Executor& executor) { rast::copyBuffer(executor.rasterizer, source, target, bytes); });
}

// The rasterizer takes regions in their first form, which has the same members and no chain.
VkBufferImageCopy plain(const VkBufferImageCopy2& r) {
  return {r.bufferOffset, r.bufferRowLength, r.bufferImageHeight, r.imageSubresource, r.imageOffset, r.imageExtent};
}
VkImageCopy plain(const VkImageCopy2& r) {
  return {r.srcSubresource, r.srcOffset, r.dstSubresource, r.dstOffset, r.extent};
}
VkImageResolve plain(const VkImageResolve2& r) {
  return {r.srcSubresource, r.srcOffset, r.dstSubresource, r.dstOffset, r.extent};
}
VkImageBlit plain(const VkImageBlit2& r) {
  return {r.srcSubresource, {r.srcOffsets[0], r.srcOffsets[1]}, r.dstSubresource, {r.dstOffsets[0], r.dstOffsets[1]}};
}

/// Records `transfer(rasterizer, region)` for each region of a command.
template <typename Info, typename Transfer>
void recordRegions(CommandBuffer& commands, const Info& info, const Transfer& transfer) {
  const std::span regions = commands.arena.array<decltype(plain(*info.pRegions))>(info.regionCount);
  for (size_t index = 0; index < regions.size(); ++index) regions[index] = plain(info.pRegions[index]);
  commands.record(kUnbounded, [=](Executor& executor) {
    for (const auto& region : regions) transfer(executor.rasterizer, region);
  });
}

void recordClear(CommandBuffer& commands, const Image* image, const VkClearValue& value,
                 std::span<const VkImageSubresourceRange> ranges) {
  for (const VkImageSubresourceRange& range : ranges) {
    commands.record(kUnbounded,
                    [=](Executor& executor) { rast::clearImage(executor.rasterizer, image->layout, value, range); });
  }
}

const rast::Image* layoutOf(VkImage image) { return &from(image)->layout; }

}  // namespace

void api::cmdCopyBuffer2(CommandBuffer& commands, const VkCopyBufferInfo2* info) {
  for (const VkBufferCopy2& region : spanOf(info->pRegions, info->regionCount)) {
    recordCopy(commands, from(info->srcBuffer)->data + region.srcOffset, from(info->dstBuffer)->data + region.dstOffset,
               region.size);
  }
}

void api::cmdUpdateBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkDeviceSize bytes,
                          const void* data) {
  recordCopy(commands, commands.keep(static_cast<const std::byte*>(data), bytes).data(), buffer->data + offset, bytes);
}

void api::cmdFillBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkDeviceSize bytes,
                        uint32_t word) {
  const std::span<std::byte> range = buffer->range(offset, bytes);
  commands.record(range.size(), [=](Executor& executor) {
    rast::fillBuffer(executor.rasterizer, range.data(), range.size() / sizeof word * sizeof word, word);
  });
}

void api::cmdCopyBufferToImage2(CommandBuffer& commands, const VkCopyBufferToImageInfo2* info) {
  recordRegions(commands, *info,
                [source = from(info->srcBuffer)->data, target = layoutOf(info->dstImage)](auto& device, auto& region) {
                  rast::copyBufferToImage(&device, source, *target, region);
                });
}

void api::cmdCopyImageToBuffer2(CommandBuffer& commands, const VkCopyImageToBufferInfo2* info) {
  recordRegions(commands, *info,
                [source = layoutOf(info->srcImage), target = from(info->dstBuffer)->data](auto& device, auto& region) {
                  rast::copyImageToBuffer(&device, *source, target, region);
                });
}

void api::cmdCopyImage2(CommandBuffer& commands, const VkCopyImageInfo2* info) {
  recordRegions(commands, *info,
                [source = layoutOf(info->srcImage), target = layoutOf(info->dstImage)](auto& device, auto& region) {
                  rast::copyImage(&device, *source, *target, region);
                });
}

void api::cmdBlitImage2(CommandBuffer& commands, const VkBlitImageInfo2* info) {
  recordRegions(commands, *info,
                [source = layoutOf(info->srcImage), target = layoutOf(info->dstImage), filter = info->filter](
                    auto& device, auto& region) { rast::blitImage(device, *source, *target, region, filter); });
}

void api::cmdResolveImage2(CommandBuffer& commands, const VkResolveImageInfo2* info) {
  recordRegions(commands, *info,
                [source = layoutOf(info->srcImage), target = layoutOf(info->dstImage)](auto& device, auto& region) {
                  rast::resolveImage(device, *source, *target, region);
                });
}

void api::cmdClearColorImage(CommandBuffer& commands, Image* image, VkImageLayout /*layout*/,
                             const VkClearColorValue* value, uint32_t count, const VkImageSubresourceRange* ranges) {
  recordClear(commands, image, {.color = *value}, {ranges, count});
}

void api::cmdClearDepthStencilImage(CommandBuffer& commands, Image* image, VkImageLayout /*layout*/,
                                    const VkClearDepthStencilValue* value, uint32_t count,
                                    const VkImageSubresourceRange* ranges) {
  recordClear(commands, image, {.depthStencil = *value}, {ranges, count});
}

}  // namespace pumice::vk
