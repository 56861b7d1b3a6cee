#include "vk/query_pool.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

#include "rasterizer/device/device.hpp"
#include "util/clock.hpp"
#include "util/unaligned.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/polling.hpp"

namespace pumice::vk {
namespace {

uint32_t valueCountOf(const VkQueryPoolCreateInfo& info) {
  if (info.queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS) return std::popcount(info.pipelineStatistics);
  return info.queryType == VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT ? 2 : 1;
}

void putResult(std::byte* results, uint32_t index, uint64_t value, VkQueryResultFlags flags) {
  if ((flags & VK_QUERY_RESULT_64_BIT) != 0) {
    write(results + index * sizeof(uint64_t), value);
  } else {
    write(results + index * sizeof(uint32_t), static_cast<uint32_t>(value));
  }
}

VkResult copyResults(Device& device, QueryPool& pool, uint32_t first, uint32_t count, std::byte* target,
                     VkDeviceSize stride, VkQueryResultFlags flags) {
  assert(uint64_t{first} + count <= pool.available.size());
  VkResult result = VK_SUCCESS;
  for (uint32_t query = first; query < first + count; ++query, target += stride) {
    if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) device.wait([&] { return pool.available[query].load(); });
    const bool available = pool.available[query];
    if (!available) result = VK_NOT_READY;
    if (available || (flags & VK_QUERY_RESULT_PARTIAL_BIT) != 0) {
      for (uint32_t index = 0; index < pool.valueCount; ++index) {
        putResult(target, index, available ? pool.values(query)[index] : 0, flags);
      }
    }
    if ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0)
      putResult(target, pool.valueCount, available ? 1 : 0, flags);
  }
  return result;
}

}  // namespace

QueryPool::QueryPool(const VkQueryPoolCreateInfo& info)
    : type(info.queryType),
      statistics(info.pipelineStatistics),
      valueCount(valueCountOf(info)),
      results(size_t{info.queryCount} * valueCount),
      available(info.queryCount) {}

void QueryPool::reset(uint32_t first, uint32_t count) {
  assert(uint64_t{first} + count <= available.size());
  for (uint32_t query = first; query < first + count; ++query) {
    available[query] = false;
    std::fill_n(values(query).begin(), valueCount, 0);
  }
}

void api::createQueryPool(Device& device, const VkQueryPoolCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkQueryPool* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyQueryPool(Device& device, QueryPool* pool, const VkAllocationCallbacks* callbacks) {
  device.destroy(pool, callbacks);
}

void api::resetQueryPool(Device& /*device*/, QueryPool* pool, uint32_t first, uint32_t count) {
  pool->reset(first, count);
}

VkResult api::getQueryPoolResults(Device& device, QueryPool* pool, uint32_t first, uint32_t count, size_t /*bytes*/,
                                  void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  const VkResult result = copyResults(device, *pool, first, count, static_cast<std::byte*>(data), stride, flags);
  device.failIfLost();
  if (result == VK_NOT_READY) notePoll();
  return result;
}

void api::cmdResetQueryPool(CommandBuffer& commands, QueryPool* pool, uint32_t first, uint32_t count) {
  commands.record(count, [=](Executor& /*executor*/) { pool->reset(first, count); });
}

void api::cmdBeginQueryIndexed(CommandBuffer& commands, QueryPool* pool, uint32_t query, VkQueryControlFlags /*flags*/,
                               uint32_t stream) {
  commands.record([=](Executor& executor) { executor.beginQuery(*pool, query, stream); });
}

void api::cmdEndQueryIndexed(CommandBuffer& commands, QueryPool* pool, uint32_t query, uint32_t /*stream*/) {
  commands.record([=](Executor& executor) { executor.endQuery(*pool, query); });
}

void api::cmdWriteTimestamp2(CommandBuffer& commands, VkPipelineStageFlags2 /*stage*/, QueryPool* pool,
                             uint32_t query) {
  commands.record([=](Executor& executor) { executor.writeTimestamp(*pool, query); });
}

void api::cmdCopyQueryPoolResults(CommandBuffer& commands, QueryPool* pool, uint32_t first, uint32_t count,
                                  Buffer* buffer, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
  std::byte* target = buffer->data + offset;
  commands.record(CommandBuffer::kUnbounded, [=](Executor& executor) {
    copyResults(executor.device, *pool, first, count, target, stride, flags);
  });
}

VkResult api::getPhysicalDeviceCalibrateableTimeDomains(PhysicalDevice& /*device*/, uint32_t* count,
                                                        VkTimeDomainEXT* domains) {
  return enumerate(
      std::array{VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT},
      count, domains);
}

/// The device's clock is the monotonic one. The raw clock lies within the time that the call takes.
void api::getCalibratedTimestamps(Device& /*device*/, uint32_t count, const VkCalibratedTimestampInfoEXT* infos,
                                  uint64_t* timestamps, uint64_t* maxDeviation) {
  const uint64_t start = monotonicNanoseconds();
  const uint64_t raw = readClock(CLOCK_MONOTONIC_RAW);
  *maxDeviation = monotonicNanoseconds() - start + 1;
  for (uint32_t index = 0; index < count; ++index)
    timestamps[index] = infos[index].timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT ? raw : start;
}

}  // namespace pumice::vk
