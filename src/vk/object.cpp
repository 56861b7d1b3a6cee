#include "vk/object.hpp"

#include <vulkan/vk_icd.h>

namespace pumice::vk {

Object::Object() : loaderData(ICD_LOADER_MAGIC) {}

Allocator::Allocator(const VkAllocationCallbacks* callbacks) {
  if (callbacks == nullptr) return;
  userData_ = callbacks->pUserData;
  allocate_ = callbacks->pfnAllocation;
  free_ = callbacks->pfnFree;
}

void* Allocator::allocate(size_t bytes, VkSystemAllocationScope scope) const {
  if (allocate_ == nullptr) return ::operator new(bytes);
  void* memory = allocate_(userData_, bytes, alignof(std::max_align_t), scope);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Allocator::release(void* memory) const {
  if (free_ != nullptr) {
    free_(userData_, memory);
  } else {
    ::operator delete(memory);
  }
}

}  // namespace pumice::vk
