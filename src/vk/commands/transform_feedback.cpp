// Transform feedback. Its counters are byte offsets into the bound ranges.
#include <cassert>

#include "util/log.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

/// By binding. Null where the application keeps no counter.
using Counters = std::array<uint32_t*, spirv::kMaxFeedbackBuffers>;

uint32_t* counterAt(const Buffer* buffer, VkDeviceSize offset) {
  return buffer != nullptr ? reinterpret_cast<uint32_t*>(buffer->data + offset) : nullptr;
}

/// Only a range that was bound without a size can be so long that its counter overflows.
uint32_t counterOf(uint64_t offset) {
  if (offset <= kMaxStorageRange) return static_cast<uint32_t>(offset);
  log(concat("transform feedback has written ", offset, " bytes, but maxTransformFeedbackBufferSize is ", UINT32_MAX,
             "; its counter stops there"));
  return kMaxStorageRange;
}

Counters findCounters(uint32_t first, uint32_t count, const VkBuffer* buffers, const VkDeviceSize* offsets) {
  Counters counters{};
  for (uint32_t index = 0; buffers != nullptr && index < count; ++index) {
    counters.at(first + index) = counterAt(from(buffers[index]), offsets != nullptr ? offsets[index] : 0);
  }
  return counters;
}

}  // namespace

void api::cmdBindTransformFeedbackBuffers(CommandBuffer& commands, uint32_t first, uint32_t count,
                                          const VkBuffer* buffers, const VkDeviceSize* offsets,
                                          const VkDeviceSize* sizes) {
  assert(uint64_t{first} + count <= spirv::kMaxFeedbackBuffers);
  for (uint32_t index = 0; index < count; ++index) {
    const auto range = from(buffers[index])->range(offsets[index], sizes != nullptr ? sizes[index] : VK_WHOLE_SIZE);
    commands.record([=](Executor& executor) {
      executor.feedback.buffers[first + index] = {range.data(), range.size()};
    });
  }
}

void api::cmdBeginTransformFeedback(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                                    const VkDeviceSize* offsets) {
  commands.record([counters = findCounters(first, count, buffers, offsets)](Executor& executor) {
    for (size_t index = 0; index < counters.size(); ++index) {
      executor.feedback.buffers[index].offset = counters[index] != nullptr ? *counters[index] : 0;
    }
    executor.beginFeedback();
  });
}

void api::cmdEndTransformFeedback(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                                  const VkDeviceSize* offsets) {
  commands.record([counters = findCounters(first, count, buffers, offsets)](Executor& executor) {
    executor.endFeedback();
    for (size_t index = 0; index < counters.size(); ++index) {
      if (counters[index] != nullptr) *counters[index] = counterOf(executor.feedback.buffers[index].offset);
    }
  });
}

void api::cmdDrawIndirectByteCount(CommandBuffer& commands, uint32_t instances, uint32_t firstInstance, Buffer* buffer,
                                   VkDeviceSize offset, uint32_t skippedBytes, uint32_t stride) {
  commands.record(CommandBuffer::kUnbounded, [=, counter = counterAt(buffer, offset)](Executor& executor) {
    if (*counter > skippedBytes)
      executor.draw({(*counter - skippedBytes) / stride, 0, instances, firstInstance}, false);
  });
}

}  // namespace pumice::vk
