// Device memory is the process's memory, always mapped. Kernels load whole vectors, and so read and ignore up to
// ir::kOverread bytes on either side of a resource. The driver's own memory is padded for that.
// In memory that the application lends, an image brings its own padding, and a buffer gets exact kernels.
#pragma once

#include <mutex>
#include <optional>

#include "util/aligned_memory.hpp"
#include "vk/idioms.hpp"
#include "vk/object.hpp"
#include "vk/shared_memory.hpp"
#include "vk/sparse_memory.hpp"

namespace pumice::vk {

struct DeviceMemory : Object {
  DeviceMemory(Device& device, const VkMemoryAllocateInfo& info);
  ~DeviceMemory();

  /// Whether kernels may read a resource here: its over-read must stay within this memory and the padding around it.
  bool allowsOverread(uint64_t offset, uint64_t bytes) const;
  /// Where a resource starts. Fails if it does not fit.
  std::byte* place(uint64_t offset, uint64_t bytes) const;
  /// Where a shared mapping has these whole pages, for a sparse bind.
  std::byte* share(uint64_t offset, uint64_t bytes);

  uint64_t size;
  std::byte* data = nullptr;
  uint64_t padding = 0;  ///< Readable bytes on either side. Memory that the application lends has none.
  // One of these holds the data, unless the application does.
  AlignedMemory own;
  std::optional<SharedMemory> shared;
  bool ownsItsPages = false;  ///< `own` shares no page of the system with anything else.
  std::mutex sharing;
  std::optional<SharedPages> sharedPages;  ///< Of `own`, from its first sparse bind.
};

/// Calls `bind` for each. One that fails does not stop the rest, and the application may ask for the result of each.
template <typename Info, typename Bind>
void bindEach(std::span<const Info> infos, const Bind& bind) {
  VkResult failure = VK_SUCCESS;
  for (const Info& info : infos) {
    VkResult result = VK_SUCCESS;
    try {
      bind(info);
    } catch (...) {
      failure = result = resultOfException();
    }
    if (const auto* status = find<VkBindMemoryStatus>(info)) *status->pResult = result;
  }
  if (failure != VK_SUCCESS) failWith(failure);
}

/// Of all devices in the process.
uint64_t allocatedBytes();

VkExternalMemoryProperties externalMemoryProperties(VkExternalMemoryHandleTypeFlagBits type, bool sparse);
void reportMemoryRequirements(uint64_t bytes, bool sparse, VkMemoryRequirements2& requirements);

}  // namespace pumice::vk
