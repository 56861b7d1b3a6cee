// vkQueueBindSparse. Every kind of bind becomes runs of whole pages, which the queue maps when their turn comes.
#include <vector>

#include "util/bits.hpp"
#include "util/error.hpp"
#include "vk/buffer.hpp"
#include "vk/device.hpp"
#include "vk/device_memory.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"
#include "vk/queue.hpp"

namespace pumice::vk {
namespace {

struct PageRun {
  SparseRange* resource;
  uint64_t offset;
  uint64_t bytes;
  DeviceMemory* memory;  ///< Null to unbind.
  uint64_t memoryOffset;
};

/// Joins a run that continues the last, to save a system call.
void add(std::vector<PageRun>& runs, const PageRun& run) {
  if (run.resource == nullptr) fail("vkQueueBindSparse names a resource that is not sparse");
  if (!runs.empty()) {
    PageRun& last = runs.back();
    const bool memoryFollows = run.memory == nullptr || last.memoryOffset + last.bytes == run.memoryOffset;
    if (last.resource == run.resource && last.memory == run.memory && last.offset + last.bytes == run.offset &&
        memoryFollows) {
      last.bytes += run.bytes;
      return;
    }
  }
  if (run.bytes != 0) runs.push_back(run);
}

void addOpaque(std::vector<PageRun>& runs, SparseRange* resource, std::span<const VkSparseMemoryBind> binds) {
  for (const VkSparseMemoryBind& bind : binds) {
    add(runs,
        {resource, bind.resourceOffset, alignUp(bind.size, rast::kPageBytes), from(bind.memory), bind.memoryOffset});
  }
}

/// The box takes its memory a row of pages at a time.
void addBox(std::vector<PageRun>& runs, const Image& image, const VkSparseImageMemoryBind& bind) {
  const VkImageSubresource& subresource = bind.subresource;
  const rast::Surface level =
      image.layout.surface(subresource.aspectMask, subresource.mipLevel, subresource.arrayLayer);
  if (!level.page.isPaged()) fail("a sparse bind names level ", subresource.mipLevel, ", which is in the mip tail");
  const rast::Format& format = rast::formatOf(level.format);
  const VkExtent3D page = rast::pageExtent(format, image.layout.shape().type);
  const uint64_t rowBytes = uint64_t{divideRoundingUp(bind.extent.width, page.width)} * rast::kPageBytes;
  uint64_t memoryOffset = bind.memoryOffset;
  for (uint32_t z = 0; z < bind.extent.depth; z += page.depth) {
    for (uint32_t y = 0; y < bind.extent.height; y += page.height) {
      const std::byte* first =
          level.at(bind.offset.x / format.blockWidth, (bind.offset.y + y) / format.blockHeight, bind.offset.z + z);
      add(runs, {image.sparse.get(), static_cast<uint64_t>(first - image.layout.memory()), rowBytes, from(bind.memory),
                 memoryOffset});
      memoryOffset += rowBytes;
    }
  }
}

std::vector<PageRun> runsOf(const VkBindSparseInfo& info) {
  std::vector<PageRun> runs;
  for (const VkSparseBufferMemoryBindInfo& binds : spanOf(info.pBufferBinds, info.bufferBindCount)) {
    addOpaque(runs, from(binds.buffer)->sparse.get(), {binds.pBinds, binds.bindCount});
  }
  for (const VkSparseImageOpaqueMemoryBindInfo& binds : spanOf(info.pImageOpaqueBinds, info.imageOpaqueBindCount)) {
    addOpaque(runs, from(binds.image)->sparse.get(), {binds.pBinds, binds.bindCount});
  }
  for (const VkSparseImageMemoryBindInfo& binds : spanOf(info.pImageBinds, info.imageBindCount)) {
    for (const VkSparseImageMemoryBind& bind : spanOf(binds.pBinds, binds.bindCount))
      addBox(runs, *from(binds.image), bind);
  }
  return runs;
}

Submission allocateSubmission(const VkBindSparseInfo& info) {
  Submission submission;
  submission.waits.resize(info.waitSemaphoreCount);
  submission.signals.resize(info.signalSemaphoreCount);
  submission.action = [runs = runsOf(info)] {
    for (const PageRun& run : runs) {
      run.resource->bind(run.offset, run.bytes,
                         run.memory != nullptr ? run.memory->share(run.memoryOffset, run.bytes) : nullptr);
    }
  };
  return submission;
}

void takeSemaphores(const VkBindSparseInfo& info, Submission& submission) noexcept {
  const auto values = findOrZero<VkTimelineSemaphoreSubmitInfo>(info);
  for (uint32_t i = 0; i < info.waitSemaphoreCount; ++i) {
    submission.waits[i] = from(info.pWaitSemaphores[i])
                              ->pointToWait(i < values.waitSemaphoreValueCount ? values.pWaitSemaphoreValues[i] : 0);
  }
  for (uint32_t i = 0; i < info.signalSemaphoreCount; ++i) {
    submission.signals[i] =
        from(info.pSignalSemaphores[i])
            ->pointToSignal(i < values.signalSemaphoreValueCount ? values.pSignalSemaphoreValues[i] : 0);
  }
}

}  // namespace

void api::queueBindSparse(Queue& queue, uint32_t count, const VkBindSparseInfo* infos, Fence* fence) {
  queue.submitBatches(spanOf(infos, count), fence, allocateSubmission, takeSemaphores);
}

}  // namespace pumice::vk
