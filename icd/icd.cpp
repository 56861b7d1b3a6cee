// The loader's interface: the only symbols that the library exports.
#include <vulkan/vk_icd.h>

#include <algorithm>

#include "vk/tables/entry_points.hpp"

namespace vk = pumice::vk;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  // The next version asks that these three functions can also be looked up by name.
  constexpr uint32_t kNewestVersion = 6;
  *version = std::min(*version, kNewestVersion);
  return VK_SUCCESS;
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return vk::findInstanceCommand(vk::from(instance), name);
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance,
                                                                                  const char* name) {
  return vk::findPhysicalDeviceCommand(*vk::from(instance), name);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
