// The commands that bind pipelines, descriptors, push constants and buffers.
#include <cassert>

#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/descriptor_set.hpp"
#include "vk/graphics_pipeline.hpp"
#include "vk/idioms.hpp"
#include "vk/pipeline.hpp"

namespace pumice::vk {
namespace {

void bindSet(CommandBuffer& commands, BindPoint bindPoint, uint32_t index, rast::BoundSet set) {
  assert(index < rast::kMaxDescriptorSets);
  commands.record([=](Executor& executor) { executor.editBindings(bindPoint).sets[index] = set; });
}

/// Binds a copy of the set that was last pushed, for the caller to write to.
SetMemory pushSet(CommandBuffer& commands, BindPoint bindPoint, const PipelineLayout& layout, uint32_t index) {
  const SetLayout& set = layout.set(index);
  const size_t bytes = set.bytes(0);
  auto* data = static_cast<std::byte*>(commands.arena.allocate(bytes, rast::kSetAlignment));
  std::span<const std::byte>& previous = commands.recording.pushedSets[bindPoint];
  if (previous.size() == bytes) {
    std::memcpy(data, previous.data(), bytes);
  } else {
    set.initialise(data, 0);
  }
  set.writeImmutableSamplers(data, 0);
  previous = {data, bytes};
  bindSet(commands, bindPoint, index, {data});
  return {set, data};
}

rast::BufferRange rangeOf(const Buffer* buffer, VkDeviceSize offset, VkDeviceSize bytes) {
  if (buffer == nullptr) return {};
  const std::span<std::byte> range = buffer->range(offset, bytes);
  return {range.data(), range.size()};
}

}  // namespace

void api::cmdBindPipeline(CommandBuffer& commands, VkPipelineBindPoint bindPoint, Pipeline* pipeline) {
  switch (bindPointOf(bindPoint)) {
    case BindPoint::Graphics:
      return commands.record([graphics = pipeline->graphics.get()](Executor& executor) {
        executor.apply(graphics->state());
        executor.bind(graphics->program());
      });
    case BindPoint::Compute:
      return commands.record([&program = *pipeline->compute](Executor& executor) { executor.bind(program); });
  }
}

void api::cmdBindDescriptorSets(CommandBuffer& commands, VkPipelineBindPoint bindPoint, PipelineLayout* /*layout*/,
                                uint32_t first, uint32_t count, const VkDescriptorSet* sets, uint32_t offsetCount,
                                const uint32_t* dynamicOffsets) {
  const uint32_t* offsets = commands.keep(dynamicOffsets, offsetCount).data();
  for (uint32_t index = 0; index < count; ++index) {
    const DescriptorSet* set = from(sets[index]);
    if (set == nullptr) continue;
    bindSet(commands, bindPointOf(bindPoint), first + index, {set->data, offsets});
    offsets += set->layout->dynamicOffsetCount();
  }
}

void api::cmdPushDescriptorSet(CommandBuffer& commands, VkPipelineBindPoint bindPoint, PipelineLayout* layout,
                               uint32_t index, uint32_t count, const VkWriteDescriptorSet* writes) {
  const SetMemory set = pushSet(commands, bindPointOf(bindPoint), *layout, index);
  for (const VkWriteDescriptorSet& write : spanOf(writes, count)) set.write(write);
}

void api::cmdPushDescriptorSetWithTemplate(CommandBuffer& commands, DescriptorUpdateTemplate* updates,
                                           PipelineLayout* layout, uint32_t index, const void* data) {
  pushSet(commands, bindPointOf(updates->bindPoint), *layout, index).write(*updates, data);
}

void api::cmdPushConstants(CommandBuffer& commands, PipelineLayout* /*layout*/, VkShaderStageFlags stages,
                           uint32_t offset, uint32_t bytes, const void* values) {
  assert(uint64_t{offset} + bytes <= spirv::kPushConstantBytes);
  const std::byte* kept = commands.keep(static_cast<const std::byte*>(values), bytes).data();
  for (const BindPointInfo& row : kBindPoints) {
    if ((stages & row.stages) == 0) continue;
    commands.record([=, point = row.point](Executor& executor) {
      std::memcpy(executor.editBindings(point).pushConstants.data() + offset, kept, bytes);
    });
  }
}

void api::cmdBindIndexBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkIndexType type) {
  const rast::BufferRange range = rangeOf(buffer, offset, VK_WHOLE_SIZE);
  const uint32_t bytes = type == VK_INDEX_TYPE_UINT8_EXT ? 1 : type == VK_INDEX_TYPE_UINT16 ? 2 : 4;
  commands.record([=](Executor& executor) {
    executor.indexBuffer = range;
    executor.indexBytes = bytes;
  });
}

void api::cmdBindVertexBuffers2(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                                const VkDeviceSize* offsets, const VkDeviceSize* sizes, const VkDeviceSize* strides) {
  assert(uint64_t{first} + count <= rast::kMaxVertexBindings);
  for (uint32_t index = 0; index < count; ++index) {
    const uint32_t binding = first + index;
    const rast::BufferRange range =
        rangeOf(from(buffers[index]), offsets[index], sizes != nullptr ? sizes[index] : VK_WHOLE_SIZE);
    commands.record([=](Executor& executor) { executor.setVertexBuffer(binding, range); });
    if (strides == nullptr) continue;
    assert(strides[index] <= UINT32_MAX);
    commands.record([binding, stride = static_cast<uint32_t>(strides[index])](Executor& executor) {
      executor.setState(executor.state.vertexStrides[binding], stride);
    });
  }
}

}  // namespace pumice::vk
