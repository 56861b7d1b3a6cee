// A driver with one integrated GPU, of which it can do no more than tell the type.
#include <vulkan/vk_icd.h>

#include <cstdlib>
#include <map>
#include <string_view>

namespace {

uintptr_t instance = ICD_LOADER_MAGIC;
uintptr_t gpu = ICD_LOADER_MAGIC;

VkResult createInstance(const VkInstanceCreateInfo* /*info*/, const VkAllocationCallbacks* /*callbacks*/,
                        VkInstance* handle) {
  *handle = reinterpret_cast<VkInstance>(&instance);
  return VK_SUCCESS;
}

void destroyInstance(VkInstance /*instance*/, const VkAllocationCallbacks* /*callbacks*/) {}

VkResult listInstanceExtensions(const char* /*layer*/, uint32_t* count, VkExtensionProperties* /*extensions*/) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult listDeviceExtensions(VkPhysicalDevice /*gpu*/, const char* layer, uint32_t* count,
                              VkExtensionProperties* extensions) {
  return listInstanceExtensions(layer, count, extensions);
}

VkResult listGpus(VkInstance /*instance*/, uint32_t* count, VkPhysicalDevice* gpus) {
  *count = 1;
  if (gpus != nullptr) *gpus = reinterpret_cast<VkPhysicalDevice>(&gpu);
  return VK_SUCCESS;
}

void describeGpu(VkPhysicalDevice /*gpu*/, VkPhysicalDeviceProperties* properties) {
  *properties = {.apiVersion = VK_API_VERSION_1_0, .deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU};
}

template <typename Function>
PFN_vkVoidFunction untyped(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = 5;
  return VK_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance /*instance*/,
                                                                                       const char* name) {
  const std::map<std::string_view, PFN_vkVoidFunction> commands{
      {"vkCreateInstance", untyped(createInstance)},
      {"vkDestroyInstance", untyped(destroyInstance)},
      {"vkEnumerateInstanceExtensionProperties", untyped(listInstanceExtensions)},
      {"vkEnumerateInstanceVersion", nullptr},
      {"vkEnumerateDeviceExtensionProperties", untyped(listDeviceExtensions)},
      {"vkEnumeratePhysicalDevices", untyped(listGpus)},
      {"vkGetPhysicalDeviceProperties", untyped(describeGpu)}};
  // The loader insists on more commands than it calls.
  return commands.contains(name) ? commands.at(name) : untyped(std::abort);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
