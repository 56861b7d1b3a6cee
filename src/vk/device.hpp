// The logical device: it owns the queues, the rasterizer and the shader cache, and makes and destroys other objects.
#pragma once

#include <map>
#include <memory>

#include "util/machine.hpp"
#include "vk/monitor.hpp"
#include "vk/object.hpp"
#include "vk/spare_memory.hpp"
#include "vk/tables/capabilities.hpp"

namespace pumice::cache {
class ShaderCache;
}

namespace pumice::rast {
class Device;
class Lifetimes;
}  // namespace pumice::rast

namespace pumice::vk {

struct Device : Object {
  Device(PhysicalDevice& physical, const VkDeviceCreateInfo& info, const Allocator& callbacks);
  ~Device();

  template <typename Handle, typename... Args>
  void create(Handle* handle, const VkAllocationCallbacks* callbacks, Args&&... args) {
    allocator.overriddenBy(callbacks).create(handle, std::forward<Args>(args)...);
  }

  template <typename T>
  void destroy(T* object, const VkAllocationCallbacks* callbacks) {
    if (lifetimes != nullptr) endLifetime(object);
    allocator.overriddenBy(callbacks).destroy(object);
  }

  /// The ticket for an object's descriptors, which ends with the object or with `part`.
  uint32_t track(const Object* object, const Object* part = nullptr) const;
  void endLifetime(const Object* object) const;

  /// Waits on `monitor`, and gives VK_SUCCESS or VK_TIMEOUT. Fails with VK_ERROR_DEVICE_LOST.
  VkResult wait(FunctionRef<bool()> ready, uint64_t timeout = kForever);
  bool isLost() const;
  /// Ends each command that tells the application how far work has come, so that none reports work that was cut short.
  void failIfLost() const;
  bool idle() const;
  /// Stops all work for good, and ends every wait.
  void lose();

  Instance& instance;
  Allocator allocator;
  ExtensionSet extensions;
  Features features;
  CpuSet cpus;      ///< For its threads: those of the thread that made it, since one that submits may be pinned.
  Monitor monitor;  ///< For every fence, semaphore, event and query.
  SpareMemory spareMemory;
  std::unique_ptr<rast::Device> rasterizer;
  std::unique_ptr<cache::ShaderCache> shaderCache;
  rast::Lifetimes* lifetimes = nullptr;                                    ///< Null unless the checker is on.
  std::map<std::pair<uint32_t, uint32_t>, std::unique_ptr<Queue>> queues;  ///< By family and index.
};

}  // namespace pumice::vk
