#include "kit/device.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace kit {
namespace {

VkBool32 forwardMessage(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/, VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                        const VkDebugUtilsMessengerCallbackDataEXT* data, void* listener) {
  reinterpret_cast<Instance::Listener>(listener)(data->pMessage);
  return VK_FALSE;
}

}  // namespace

void check(VkResult result, const char* what) {
  if (result != VK_SUCCESS) throw std::runtime_error(std::string(what) + " gave VkResult " + std::to_string(result));
}

Instance::Instance(Listener listener, std::vector<const char*> extensions) {
  const char* layer = "VK_LAYER_KHRONOS_validation";
  if (listener) extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = listener ? 1U : 0U,
                                  .ppEnabledLayerNames = &layer,
                                  .enabledExtensionCount = uint32_t(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
  check(vkCreateInstance(&info, nullptr, &handle), "vkCreateInstance");
  if (listener) {
    const VkDebugUtilsMessengerCreateInfoEXT messages{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = forwardMessage,
        .pUserData = reinterpret_cast<void*>(listener)};
    const auto createMessenger = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(handle, "vkCreateDebugUtilsMessengerEXT"));
    check(createMessenger(handle, &messages, nullptr, &messenger_), "vkCreateDebugUtilsMessengerEXT");
  }
  uint32_t count = 1;
  if (vkEnumeratePhysicalDevices(handle, &count, &physical) < 0 || count == 0) {
    throw std::runtime_error("there is no Vulkan device");
  }
  vkGetPhysicalDeviceProperties(physical, &properties);
}

Instance::~Instance() {
  if (messenger_) {
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(handle, "vkDestroyDebugUtilsMessengerEXT"))(handle, messenger_, nullptr);
  }
  vkDestroyInstance(handle, nullptr);
}

bool Instance::hasExtension(std::string_view name) const {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, extensions.data());
  return std::any_of(extensions.begin(), extensions.end(), [&](const auto& one) { return one.extensionName == name; });
}

Device::Device(const Instance& instance, const DeviceOptions& options) : instance(instance) {
  VkPhysicalDeviceVulkan13Features features13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features13};
  VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &features12};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features11};
  vkGetPhysicalDeviceFeatures2(instance.physical, &features);
  features.features.robustBufferAccess = features13.robustImageAccess = options.robust;
  features13.pNext = options.features;

  const std::vector<float> priorities(options.queueCount, 1);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueCount = options.queueCount,
                                       .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = uint32_t(options.extensions.size()),
                                .ppEnabledExtensionNames = options.extensions.data()};
  check(vkCreateDevice(instance.physical, &info, nullptr, &handle), "vkCreateDevice");
  vkGetDeviceQueue(handle, 0, 0, &queue);
  commandPool = create(vkCreateCommandPool, vkDestroyCommandPool,
                       VkCommandPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
}

Device::~Device() {
  vkDeviceWaitIdle(handle);
  destroyAllBut(0);
  vkDestroyDevice(handle, nullptr);
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags flags, const void* next) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(instance.physical, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1) && (memory.memoryTypes[type].propertyFlags & flags) == flags) {
      return create(vkAllocateMemory, vkFreeMemory,
                    VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, needs.size, type});
    }
  }
  throw std::runtime_error("no memory type fits");
}

void Device::destroyAllBut(size_t kept) {
  for (; cleanups_.size() > kept; cleanups_.pop_back()) cleanups_.back()();
}

}  // namespace kit
