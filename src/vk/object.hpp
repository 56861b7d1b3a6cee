// What all Vulkan objects share: their first bytes, and memory from the application's allocation callbacks.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <new>
#include <type_traits>
#include <utility>

#include "rasterizer/device/origin.hpp"
#include "vk/result.hpp"
#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

/// The first base of whatever a handle points to. No object has virtual functions.
struct Object {
  struct PrivateDatum {
    uint64_t slot;
    uint64_t value;
  };

  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  uintptr_t loaderData;  ///< The loader keeps its dispatch table here.
  std::forward_list<PrivateDatum> privateData;
  std::atomic<rast::Name> name = rast::kNoName;  ///< The application's, if a tool is on that shows it.
};

/// The application's callbacks, or the heap. Callbacks may run only inside a command and on its thread, so they serve
/// the objects themselves and nothing that a queue allocates.
class Allocator {
 public:
  explicit Allocator(const VkAllocationCallbacks* callbacks);

  /// A command's own callbacks take the place of its parent's.
  Allocator overriddenBy(const VkAllocationCallbacks* callbacks) const {
    return callbacks != nullptr ? Allocator(callbacks) : *this;
  }

  /// Makes the object that a handle of this type names.
  template <typename Handle, typename... Args>
  void create(Handle* handle, Args&&... args) const {
    using T = std::remove_pointer_t<decltype(from(*handle))>;
    static_assert(alignof(T) <= alignof(std::max_align_t) && !std::is_polymorphic_v<T>);
    void* memory = allocate(sizeof(T), scopeOf<T>());
    try {
      *handle = handleOf(new (memory) T(std::forward<Args>(args)...));
    } catch (...) {
      release(memory);
      throw;
    }
  }

  template <typename T>
  void destroy(T* object) const {
    if (object == nullptr) return;
    object->~T();
    release(object);
  }

 private:
  template <typename T>
  static constexpr VkSystemAllocationScope scopeOf() {
    if (std::is_same_v<T, Instance>) return VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE;
    return std::is_same_v<T, Device> ? VK_SYSTEM_ALLOCATION_SCOPE_DEVICE : VK_SYSTEM_ALLOCATION_SCOPE_OBJECT;
  }

  void* allocate(size_t bytes, VkSystemAllocationScope scope) const;
  void release(void* memory) const;

  void* userData_ = nullptr;
  PFN_vkAllocationFunction allocate_ = nullptr;
  PFN_vkFreeFunction free_ = nullptr;
};

}  // namespace pumice::vk
