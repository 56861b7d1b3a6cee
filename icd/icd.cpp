// The loader's interface: the only symbols that the library exports.
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <string_view>

#include "vk/tables/entry_points.hpp"

namespace vk = pumice::vk;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  constexpr uint32_t kNewestVersion = 7;
  *version = std::min(*version, kNewestVersion);
  return VK_SUCCESS;
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  // From version 7 on, this function alone is enough for a loader, so an application can hand it over with
  // VK_LUNARG_direct_driver_loading.
  if (std::string_view(name) == "vk_icdNegotiateLoaderICDInterfaceVersion")
    return reinterpret_cast<PFN_vkVoidFunction>(vk_icdNegotiateLoaderICDInterfaceVersion);
  if (std::string_view(name) == "vk_icdGetPhysicalDeviceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(vk_icdGetPhysicalDeviceProcAddr);
  return vk::findInstanceCommand(vk::from(instance), name);
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance,
                                                                                  const char* name) {
  return vk::findPhysicalDeviceCommand(*vk::from(instance), name);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
