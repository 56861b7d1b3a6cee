#include "vk/device.hpp"

#include <algorithm>

#include "compiler/cache/shader_cache.hpp"
#include "rasterizer/check/lifetimes.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/watch/profiler.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"
#include "vk/queue.hpp"

namespace pumice::vk {

Device::Device(PhysicalDevice& physical, const VkDeviceCreateInfo& info, const Allocator& callbacks)
    : instance(physical.instance),
      allocator(callbacks),
      extensions(enableExtensions(ExtensionLevel::Device, {info.ppEnabledExtensionNames, info.enabledExtensionCount})),
      features(enableFeatures(info)),
      rasterizer(std::make_unique<rast::Device>(instance.settings)),
      shaderCache(std::make_unique<cache::ShaderCache>(instance.settings, cache::FolderSettings::fromEnvironment())) {
  if (instance.settings.checkBits != 0) lifetimes = &rasterizer->part<rast::Lifetimes>();
  if (instance.settings.debug(Debug::Profile)) rasterizer->part<rast::ProfileSession>();
  for (const VkDeviceQueueCreateInfo& family : spanOf(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (family.queueFamilyIndex >= kQueueFamilies.size() || family.queueCount > kQueuesPerFamily)
      failWith(VK_ERROR_INITIALIZATION_FAILED);
    for (uint32_t index = 0; index < family.queueCount; ++index) {
      queues[{family.queueFamilyIndex, index}] = std::make_unique<Queue>(*this);
    }
  }
}

Device::~Device() {
  lose();
  queues.clear();
}

uint32_t Device::track(const Object* object, const Object* part) const {
  return lifetimes != nullptr ? lifetimes->track(object, part) : rast::kUntracked;
}

void Device::endLifetime(const Object* object) const { lifetimes->end(object); }

VkResult Device::wait(FunctionRef<bool()> ready, uint64_t timeout) {
  const bool ended = monitor.wait([&] { return ready() || isLost(); }, timeout);
  failIfLost();
  return ended ? VK_SUCCESS : VK_TIMEOUT;
}

bool Device::isLost() const { return rasterizer->cancelled(); }

void Device::failIfLost() const {
  if (isLost()) failWith(VK_ERROR_DEVICE_LOST);
}

bool Device::idle() const {
  return std::all_of(queues.begin(), queues.end(), [](const auto& entry) { return entry.second->idle(); });
}

void Device::lose() {
  rasterizer->cancel();
  monitor.notify();
}

void api::createDevice(PhysicalDevice& physical, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                       VkDevice* handle) {
  const Allocator allocator = physical.instance.allocator.overriddenBy(callbacks);
  try {
    allocator.create(handle, physical, *info, allocator);
  } catch (...) {
    failWith(resultOfException(VK_ERROR_INITIALIZATION_FAILED));
  }
}

void api::destroyDevice(Device& device, const VkAllocationCallbacks* callbacks) { device.destroy(&device, callbacks); }

void api::getDeviceQueue2(Device& device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  const auto found = device.queues.find({info->queueFamilyIndex, info->queueIndex});
  *queue = info->flags == 0 && found != device.queues.end() ? handleOf(found->second.get()) : VK_NULL_HANDLE;
}

void api::deviceWaitIdle(Device& device) {
  device.wait([&] { return device.idle(); });
}

void api::getDeviceGroupPeerMemoryFeatures(Device& /*device*/, uint32_t /*heap*/, uint32_t /*local*/,
                                           uint32_t /*remote*/, VkPeerMemoryFeatureFlags* features) {
  *features = VK_PEER_MEMORY_FEATURE_COPY_SRC_BIT | VK_PEER_MEMORY_FEATURE_COPY_DST_BIT |
              VK_PEER_MEMORY_FEATURE_GENERIC_SRC_BIT | VK_PEER_MEMORY_FEATURE_GENERIC_DST_BIT;
}

}  // namespace pumice::vk
