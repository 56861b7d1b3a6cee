// Descriptors are written into a set by value, so a set refers to no view, sampler or buffer object.
#pragma once

#include <memory>
#include <vector>

#include "vk/descriptor_set_layout.hpp"

namespace pumice::vk {

/// A range without data gives a null descriptor.
rast::BufferDescriptor describeBuffer(std::span<const std::byte> range);

/// The memory of a set, whether a pool or a command buffer holds it.
struct SetMemory {
  const SetLayout& layout;
  std::byte* data;

  /// Ignores `write.dstSet`.
  void write(const VkWriteDescriptorSet& write) const;
  void write(const DescriptorUpdateTemplate& updates, const void* source) const;
};

struct DescriptorSet : Object {
  SetMemory memory() const { return {*layout, data}; }

  std::shared_ptr<const SetLayout> layout;
  std::byte* data = nullptr;
  size_t capacity = 0;  ///< The bytes at `data`.
};

struct DescriptorUpdateTemplate : Object {
  explicit DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info)
      : entries(info.pDescriptorUpdateEntries, info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount),
        bindPoint(info.pipelineBindPoint) {}

  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint bindPoint;
};

}  // namespace pumice::vk
