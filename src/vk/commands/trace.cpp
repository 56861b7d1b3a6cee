// The commands that run a ray tracing pipeline. The indirect forms read their arguments when the queue reaches them.
#include "util/unaligned.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"

namespace pumice::vk {
namespace {

using Region = VkStridedDeviceAddressRegionKHR;

VkTraceRaysIndirectCommand2KHR commandOf(const Region& generation, const Region& miss, const Region& hit,
                                         const Region& callable) {
  return {generation.deviceAddress,
          generation.size,
          miss.deviceAddress,
          miss.size,
          miss.stride,
          hit.deviceAddress,
          hit.size,
          hit.stride,
          callable.deviceAddress,
          callable.size,
          callable.stride};
}

void trace(Executor& executor, VkTraceRaysIndirectCommand2KHR command, const VkTraceRaysIndirectCommandKHR& size) {
  command.width = size.width;
  command.height = size.height;
  command.depth = size.depth;
  executor.traceRays(command);
}

}  // namespace

void api::cmdTraceRays(CommandBuffer& commands, const Region* generation, const Region* miss, const Region* hit,
                       const Region* callable, uint32_t width, uint32_t height, uint32_t depth) {
  commands.record(CommandBuffer::kUnbounded,
                  [=, tables = commandOf(*generation, *miss, *hit, *callable)](Executor& executor) {
                    trace(executor, tables, {width, height, depth});
                  });
}

void api::cmdTraceRaysIndirect(CommandBuffer& commands, const Region* generation, const Region* miss, const Region* hit,
                               const Region* callable, VkDeviceAddress size) {
  commands.record(CommandBuffer::kUnbounded,
                  [=, tables = commandOf(*generation, *miss, *hit, *callable)](Executor& executor) {
                    trace(executor, tables, read<VkTraceRaysIndirectCommandKHR>(bytesAt(size)));
                  });
}

void api::cmdTraceRaysIndirect2(CommandBuffer& commands, VkDeviceAddress command) {
  commands.record(CommandBuffer::kUnbounded, [=](Executor& executor) {
    executor.traceRays(read<VkTraceRaysIndirectCommand2KHR>(bytesAt(command)));
  });
}

/// No shader needs any of that stack.
void api::cmdSetRayTracingPipelineStackSize(CommandBuffer& /*commands*/, uint32_t /*bytes*/) {}

}  // namespace pumice::vk
