#pragma once

#include <optional>

#include "util/aligned_memory.hpp"
#include "vk/object.hpp"
#include "vk/shared_memory.hpp"

namespace pumice::vk {

struct DeviceMemory : Object {
  explicit DeviceMemory(const VkMemoryAllocateInfo& info);
  ~DeviceMemory();

  std::byte* data() const { return shared ? shared->data() : own.data(); }

  uint64_t size;
  AlignedMemory own;
  std::optional<SharedMemory> shared;  ///< In place of `own`, if it is imported or can be exported.
};

/// Of all devices in the process.
uint64_t allocatedBytes();

VkExternalMemoryProperties externalMemoryProperties(VkExternalMemoryHandleTypeFlagBits type);
void reportMemoryRequirements(uint64_t bytes, VkMemoryRequirements2& requirements);

}  // namespace pumice::vk
