// The older forms of commands and of submission, forwarded to the newest. The driver reads no stage or access mask,
// and no transfer's image layout, so those are not carried over.
#include <vector>

#include "util/arena.hpp"
#include "vk/bind_point.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

VkBufferCopy2 upgrade(const VkBufferCopy& r) { return {{}, nullptr, r.srcOffset, r.dstOffset, r.size}; }

VkImageCopy2 upgrade(const VkImageCopy& r) {
  return {{}, nullptr, r.srcSubresource, r.srcOffset, r.dstSubresource, r.dstOffset, r.extent};
}

VkImageResolve2 upgrade(const VkImageResolve& r) {
  return {{}, nullptr, r.srcSubresource, r.srcOffset, r.dstSubresource, r.dstOffset, r.extent};
}

VkImageBlit2 upgrade(const VkImageBlit& r) {
  return {{},
          nullptr,
          r.srcSubresource,
          {r.srcOffsets[0], r.srcOffsets[1]},
          r.dstSubresource,
          {r.dstOffsets[0], r.dstOffsets[1]}};
}

VkBufferImageCopy2 upgrade(const VkBufferImageCopy& r) {
  return {
      {},           nullptr, r.bufferOffset, r.bufferRowLength, r.bufferImageHeight, r.imageSubresource, r.imageOffset,
      r.imageExtent};
}

template <typename Info, typename Region>
void forwardRegions(CommandBuffer& commands, void (*command)(CommandBuffer&, const Info*), Info info, uint32_t count,
                    const Region* regions) {
  for (const Region& region : spanOf(regions, count)) {
    const auto upgraded = upgrade(region);
    info.regionCount = 1;
    info.pRegions = &upgraded;
    command(commands, &info);
  }
}

const VkSemaphoreSubmitInfo* upgrade(Arena& arena, std::span<const VkSemaphore> semaphores,
                                     std::span<const uint64_t> values) {
  const std::span infos = arena.array<VkSemaphoreSubmitInfo>(semaphores.size());
  for (size_t index = 0; index < semaphores.size(); ++index) {
    infos[index] = {.semaphore = semaphores[index], .value = index < values.size() ? values[index] : 0};
  }
  return infos.data();
}

VkSubmitInfo2 upgrade(Arena& arena, const VkSubmitInfo& info) {
  std::span<const uint64_t> waitValues;
  std::span<const uint64_t> signalValues;
  if (const auto* values = find<VkTimelineSemaphoreSubmitInfo>(info)) {
    if (values->pWaitSemaphoreValues != nullptr)
      waitValues = {values->pWaitSemaphoreValues, values->waitSemaphoreValueCount};
    if (values->pSignalSemaphoreValues != nullptr)
      signalValues = {values->pSignalSemaphoreValues, values->signalSemaphoreValueCount};
  }
  const std::span buffers = arena.array<VkCommandBufferSubmitInfo>(info.commandBufferCount);
  for (size_t index = 0; index < buffers.size(); ++index)
    buffers[index] = {.commandBuffer = info.pCommandBuffers[index]};
  return {.waitSemaphoreInfoCount = info.waitSemaphoreCount,
          .pWaitSemaphoreInfos = upgrade(arena, {info.pWaitSemaphores, info.waitSemaphoreCount}, waitValues),
          .commandBufferInfoCount = info.commandBufferCount,
          .pCommandBufferInfos = buffers.data(),
          .signalSemaphoreInfoCount = info.signalSemaphoreCount,
          .pSignalSemaphoreInfos = upgrade(arena, {info.pSignalSemaphores, info.signalSemaphoreCount}, signalValues)};
}

}  // namespace

/// The batches go in one call, which takes all of them or none.
void api::queueSubmit(Queue& queue, uint32_t count, const VkSubmitInfo* infos, Fence* fence) {
  Arena arena;
  const std::span upgraded = arena.array<VkSubmitInfo2>(count);
  for (uint32_t index = 0; index < count; ++index) upgraded[index] = upgrade(arena, infos[index]);
  queueSubmit2(queue, count, upgraded.data(), fence);
}

void api::cmdCopyBuffer(CommandBuffer& commands, Buffer* source, Buffer* target, uint32_t count,
                        const VkBufferCopy* regions) {
  forwardRegions(commands, cmdCopyBuffer2, {.srcBuffer = handleOf(source), .dstBuffer = handleOf(target)}, count,
                 regions);
}

void api::cmdCopyImage(CommandBuffer& commands, Image* source, VkImageLayout /*sourceLayout*/, Image* target,
                       VkImageLayout /*targetLayout*/, uint32_t count, const VkImageCopy* regions) {
  forwardRegions(commands, cmdCopyImage2, {.srcImage = handleOf(source), .dstImage = handleOf(target)}, count, regions);
}

void api::cmdCopyBufferToImage(CommandBuffer& commands, Buffer* source, Image* target, VkImageLayout /*layout*/,
                               uint32_t count, const VkBufferImageCopy* regions) {
  forwardRegions(commands, cmdCopyBufferToImage2, {.srcBuffer = handleOf(source), .dstImage = handleOf(target)}, count,
                 regions);
}

void api::cmdCopyImageToBuffer(CommandBuffer& commands, Image* source, VkImageLayout /*layout*/, Buffer* target,
                               uint32_t count, const VkBufferImageCopy* regions) {
  forwardRegions(commands, cmdCopyImageToBuffer2, {.srcImage = handleOf(source), .dstBuffer = handleOf(target)}, count,
                 regions);
}

void api::cmdBlitImage(CommandBuffer& commands, Image* source, VkImageLayout /*sourceLayout*/, Image* target,
                       VkImageLayout /*targetLayout*/, uint32_t count, const VkImageBlit* regions, VkFilter filter) {
  forwardRegions(commands, cmdBlitImage2,
                 {.srcImage = handleOf(source), .dstImage = handleOf(target), .filter = filter}, count, regions);
}

void api::cmdResolveImage(CommandBuffer& commands, Image* source, VkImageLayout /*sourceLayout*/, Image* target,
                          VkImageLayout /*targetLayout*/, uint32_t count, const VkImageResolve* regions) {
  forwardRegions(commands, cmdResolveImage2, {.srcImage = handleOf(source), .dstImage = handleOf(target)}, count,
                 regions);
}

void api::cmdBindDescriptorSets(CommandBuffer& commands, VkPipelineBindPoint bindPoint, PipelineLayout* layout,
                                uint32_t first, uint32_t count, const VkDescriptorSet* sets, uint32_t offsetCount,
                                const uint32_t* offsets) {
  const VkBindDescriptorSetsInfo info{{},    nullptr, stagesOf(bindPoint), handleOf(layout), first,
                                      count, sets,    offsetCount,         offsets};
  cmdBindDescriptorSets2(commands, &info);
}

void api::cmdPushDescriptorSet(CommandBuffer& commands, VkPipelineBindPoint bindPoint, PipelineLayout* layout,
                               uint32_t index, uint32_t count, const VkWriteDescriptorSet* writes) {
  const VkPushDescriptorSetInfo info{{}, nullptr, stagesOf(bindPoint), handleOf(layout), index, count, writes};
  cmdPushDescriptorSet2(commands, &info);
}

void api::cmdPushDescriptorSetWithTemplate(CommandBuffer& commands, DescriptorUpdateTemplate* updates,
                                           PipelineLayout* layout, uint32_t index, const void* data) {
  const VkPushDescriptorSetWithTemplateInfo info{{}, nullptr, handleOf(updates), handleOf(layout), index, data};
  cmdPushDescriptorSetWithTemplate2(commands, &info);
}

void api::cmdSetDescriptorBufferOffsets(CommandBuffer& commands, VkPipelineBindPoint bindPoint, PipelineLayout* layout,
                                        uint32_t first, uint32_t count, const uint32_t* buffers,
                                        const VkDeviceSize* offsets) {
  const VkSetDescriptorBufferOffsetsInfoEXT info{{},      nullptr, stagesOf(bindPoint), handleOf(layout), first, count,
                                                 buffers, offsets};
  cmdSetDescriptorBufferOffsets2(commands, &info);
}

void api::cmdBindDescriptorBufferEmbeddedSamplers(CommandBuffer& commands, VkPipelineBindPoint bindPoint,
                                                  PipelineLayout* layout, uint32_t index) {
  const VkBindDescriptorBufferEmbeddedSamplersInfoEXT info{{}, nullptr, stagesOf(bindPoint), handleOf(layout), index};
  cmdBindDescriptorBufferEmbeddedSamplers2(commands, &info);
}

void api::cmdPushConstants(CommandBuffer& commands, PipelineLayout* layout, VkShaderStageFlags stages, uint32_t offset,
                           uint32_t bytes, const void* values) {
  const VkPushConstantsInfo info{{}, nullptr, handleOf(layout), stages, offset, bytes, values};
  cmdPushConstants2(commands, &info);
}

void api::cmdBindIndexBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkIndexType type) {
  cmdBindIndexBuffer2(commands, buffer, offset, VK_WHOLE_SIZE, type);
}

void api::cmdBindVertexBuffers(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                               const VkDeviceSize* offsets) {
  cmdBindVertexBuffers2(commands, first, count, buffers, offsets, nullptr, nullptr);
}

void api::cmdDispatch(CommandBuffer& commands, uint32_t countX, uint32_t countY, uint32_t countZ) {
  cmdDispatchBase(commands, 0, 0, 0, countX, countY, countZ);
}

void api::cmdPipelineBarrier(CommandBuffer& commands, VkPipelineStageFlags /*before*/, VkPipelineStageFlags /*after*/,
                             VkDependencyFlags /*flags*/, uint32_t /*memoryCount*/, const VkMemoryBarrier* /*memory*/,
                             uint32_t /*bufferCount*/, const VkBufferMemoryBarrier* /*buffers*/,
                             uint32_t /*imageCount*/, const VkImageMemoryBarrier* /*images*/) {
  cmdPipelineBarrier2(commands, nullptr);
}

void api::cmdSetEvent(CommandBuffer& commands, Event* event, VkPipelineStageFlags /*stages*/) {
  cmdSetEvent2(commands, event, nullptr);
}

void api::cmdResetEvent(CommandBuffer& commands, Event* event, VkPipelineStageFlags stages) {
  cmdResetEvent2(commands, event, stages);
}

void api::cmdWaitEvents(CommandBuffer& commands, uint32_t count, const VkEvent* events, VkPipelineStageFlags /*before*/,
                        VkPipelineStageFlags /*after*/, uint32_t /*memoryCount*/, const VkMemoryBarrier* /*memory*/,
                        uint32_t /*bufferCount*/, const VkBufferMemoryBarrier* /*buffers*/, uint32_t /*imageCount*/,
                        const VkImageMemoryBarrier* /*images*/) {
  cmdWaitEvents2(commands, count, events, nullptr);
}

void api::cmdBeginQuery(CommandBuffer& commands, QueryPool* pool, uint32_t query, VkQueryControlFlags flags) {
  cmdBeginQueryIndexed(commands, pool, query, flags, 0);
}

void api::cmdEndQuery(CommandBuffer& commands, QueryPool* pool, uint32_t query) {
  cmdEndQueryIndexed(commands, pool, query, 0);
}

void api::cmdWriteTimestamp(CommandBuffer& commands, VkPipelineStageFlagBits stage, QueryPool* pool, uint32_t query) {
  cmdWriteTimestamp2(commands, stage, pool, query);
}

}  // namespace pumice::vk
