// A Vulkan instance and device, as any application would make them. The kit is the boilerplate that the benchmark and
// the API tests share. It goes through the loader and knows nothing of Pumice. Failures throw std::runtime_error.
#pragma once

#include <vulkan/vulkan.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace kit {

void check(VkResult result, const char* what);

class Instance {
 public:
  using Listener = void (*)(const char* message);

  // With a listener, the validation layer is on and its warnings and errors go there.
  explicit Instance(Listener listener = nullptr, std::vector<const char*> extensions = {});
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  bool hasExtension(std::string_view name) const;  // Of the device.

  VkInstance handle = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;  // The first one.
  VkPhysicalDeviceProperties properties{};

 private:
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

// Every feature of Vulkan 1.0 to 1.3 that the driver offers is enabled, but robust access only on request.
struct DeviceOptions {
  std::vector<const char*> extensions;
  void* features = nullptr;  // A chain of the extensions' feature structures.
  bool robust = false;
  uint32_t queueCount = 1;  // Of the first family.
};

// Owns what is made through it, and destroys it in reverse order.
class Device {
 public:
  explicit Device(const Instance& instance, const DeviceOptions& options = {});
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  operator VkDevice() const { return handle; }  // To be passed to vk* functions.

  // For example: create(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{...}).
  template <class Info, class Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle object = VK_NULL_HANDLE;
    check(make(handle, &info, nullptr, &object), "creating an object");
    return own(object, destroy);
  }

  template <class Handle>
  Handle own(Handle object, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    cleanups_.emplace_back([this, object, destroy] { destroy(handle, object, nullptr); });
    return object;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags, const void* next = nullptr);

  // Destroys, when it ends, what was made during its life.
  class Scope {
   public:
    explicit Scope(Device& device) : device_(device), kept_(device.cleanups_.size()) {}
    ~Scope() { device_.destroyAllBut(kept_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Device& device_;
    size_t kept_;
  };

  const Instance& instance;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;  // The first queue of the first family.
  VkCommandPool commandPool = VK_NULL_HANDLE;

 private:
  void destroyAllBut(size_t kept);

  std::vector<std::function<void()>> cleanups_;
};

}  // namespace kit

// An extension's function, which the loader does not export: KIT_FUNCTION(device, vkCmdSetLogicOpEXT)(commands, op).
#define KIT_FUNCTION(device, name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))
