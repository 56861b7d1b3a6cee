// The commands that bind pipelines, shaders, descriptors, push constants and buffers.
#include <cassert>

#include "rasterizer/device/device.hpp"
#include "rasterizer/kernels/address_map.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/descriptor_set.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"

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

void api::cmdBindPipeline(CommandBuffer& commands, VkPipelineBindPoint /*bindPoint*/, Pipeline* pipeline) {
  commands.record([=](Executor& executor) { executor.bind(*pipeline); });
}

void api::cmdBindShaders(CommandBuffer& commands, uint32_t count, const VkShaderStageFlagBits* stages,
                         const VkShaderEXT* shaders) {
  for (uint32_t index = 0; index < count; ++index) {
    const Shader* shader = shaders != nullptr ? from(shaders[index]) : nullptr;
    // Programs unbind every stage that they know of, whether or not the device has it.
    if (shader == nullptr && (stages[index] & kShaderObjectStages) == 0) continue;
    commands.record([stage = stageOf(stages[index]), shader](Executor& executor) { executor.bind(stage, shader); });
  }
}

void api::cmdBindDescriptorSets2(CommandBuffer& commands, const VkBindDescriptorSetsInfo* info) {
  const uint32_t* offsets = commands.keep(info->pDynamicOffsets, info->dynamicOffsetCount).data();
  for (uint32_t index = 0; index < info->descriptorSetCount; ++index) {
    const DescriptorSet* set = from(info->pDescriptorSets[index]);
    if (set == nullptr) continue;
    forEachBindPoint(info->stageFlags, [&](BindPoint point) {
      bindSet(commands, point, info->firstSet + index, {set->data, offsets});
    });
    offsets += set->layout->dynamicOffsetCount();
  }
}

void api::cmdPushDescriptorSet2(CommandBuffer& commands, const VkPushDescriptorSetInfo* info) {
  forEachBindPoint(info->stageFlags, [&](BindPoint point) {
    const SetMemory set = pushSet(commands, point, *from(info->layout), info->set);
    for (const VkWriteDescriptorSet& write : spanOf(info->pDescriptorWrites, info->descriptorWriteCount))
      set.write(write);
  });
}

void api::cmdPushDescriptorSetWithTemplate2(CommandBuffer& commands, const VkPushDescriptorSetWithTemplateInfo* info) {
  const DescriptorUpdateTemplate& updates = *from(info->descriptorUpdateTemplate);
  pushSet(commands, bindPointOf(updates.bindPoint), *from(info->layout), info->set).write(updates, info->pData);
}

void api::cmdBindDescriptorBuffers(CommandBuffer& commands, uint32_t count,
                                   const VkDescriptorBufferBindingInfoEXT* infos) {
  checkLimit(count, rast::kMaxDescriptorSets, "the number of descriptor buffers", "maxDescriptorBufferBindings");
  for (uint32_t index = 0; index < count; ++index)
    commands.recording.descriptorBuffers[index] = bytesAt(infos[index].address);
}

void api::cmdSetDescriptorBufferOffsets2(CommandBuffer& commands, const VkSetDescriptorBufferOffsetsInfoEXT* info) {
  for (uint32_t index = 0; index < info->setCount; ++index) {
    rast::BoundSet set{commands.recording.descriptorBuffers.at(info->pBufferIndices[index]) + info->pOffsets[index]};
    const rast::SetLayout* layout = from(info->layout)->sets.at(info->firstSet + index).get();
    if (layout != nullptr && layout->hasVariableCount()) {
      // The application gives no count, so it is as many elements as the buffer has room for.
      const rast::AddressMap& buffers =
          from(info->layout)->device.rasterizer->part<rast::AddressedBuffers>().descriptors;
      set.dynamicOffsets =
          commands.arena.make<uint32_t>(layout->variableCountWithin(buffers.bytesFrom(set.descriptors)));
    }
    forEachBindPoint(info->stageFlags, [&](BindPoint point) { bindSet(commands, point, info->firstSet + index, set); });
  }
}

void api::cmdBindDescriptorBufferEmbeddedSamplers2(CommandBuffer& commands,
                                                   const VkBindDescriptorBufferEmbeddedSamplersInfoEXT* info) {
  const SetLayout& layout = from(info->layout)->set(info->set);
  auto* data = static_cast<std::byte*>(commands.arena.allocate(layout.bytes(0), rast::kSetAlignment));
  layout.initialise(data, 0);
  layout.writeImmutableSamplers(data, 0);
  forEachBindPoint(info->stageFlags, [&](BindPoint point) { bindSet(commands, point, info->set, {data}); });
}

void api::cmdPushConstants2(CommandBuffer& commands, const VkPushConstantsInfo* info) {
  assert(uint64_t{info->offset} + info->size <= spirv::kPushConstantBytes);
  const std::span values = commands.keep(static_cast<const std::byte*>(info->pValues), info->size);
  forEachBindPoint(info->stageFlags, [&](BindPoint point) {
    commands.record([=, offset = info->offset](Executor& executor) { executor.pushConstants(point, offset, values); });
  });
}

void api::cmdBindIndexBuffer2(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkDeviceSize bytes,
                              VkIndexType type) {
  commands.record(
      [range = rangeOf(buffer, offset, bytes), type](Executor& executor) { executor.setIndexBuffer(range, type); });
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
