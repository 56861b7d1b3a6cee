#pragma once

#include <optional>

#include "util/aligned_memory.hpp"
#include "vk/object.hpp"
#include "vk/shared_memory.hpp"

namespace pumice::vk {

struct DeviceMemory : Object {
  DeviceMemory(Device& device, const VkMemoryAllocateInfo& info);
  ~DeviceMemory();

  /// Where a resource starts. Kernels read a little beyond a resource, which the application's own pages do not allow.
  /// So this fails for one that kernels may read, near either end of those.
  std::byte* place(uint64_t offset, uint64_t bytes, bool forKernels) const;

  uint64_t size;
  std::byte* data = nullptr;
  // One of these holds the data, unless the application does.
  AlignedMemory own;
  std::optional<SharedMemory> shared;
};

/// Of all devices in the process.
uint64_t allocatedBytes();

VkExternalMemoryProperties externalMemoryProperties(VkExternalMemoryHandleTypeFlagBits type, bool forKernels);
void reportMemoryRequirements(uint64_t bytes, VkMemoryRequirements2& requirements);

}  // namespace pumice::vk
