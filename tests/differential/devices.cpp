// Making devices with the extensions that the generators use.
#include "devices.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

namespace differential {
namespace {

void setEnvironment(const Setup& setup) {
  if (!setup.manifest.empty()) {
    setenv("VK_DRIVER_FILES", setup.manifest.c_str(), 1);
    setenv("VK_ICD_FILENAMES", setup.manifest.c_str(), 1);
  }
  setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 1);
  // No shader comes twice, so a cache would only fill the disk.
  setenv("PUMICE_CACHE", "off", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("PUMICE_BACKEND", setup.backend.c_str(), 1);
  setenv("PUMICE_THREADS", std::to_string(setup.threads).c_str(), 1);
  setenv("PUMICE_CHECK", setup.checks ? "all" : "", 1);
  // The user's own words, such as `validate`, hold for every setup.
  static const std::string kGiven = getenv("PUMICE_DEBUG") != nullptr ? getenv("PUMICE_DEBUG") : "";
  setenv("PUMICE_DEBUG", ("stats," + setup.debug + "," + kGiven).c_str(), 1);
}

/// A peer may lack these, and ignores the structures of those that it does not know.
constexpr const char* kOptionalExtensions[] = {
    VK_EXT_BLEND_OPERATION_ADVANCED_EXTENSION_NAME,    VK_EXT_CONSERVATIVE_RASTERIZATION_EXTENSION_NAME,
    VK_EXT_FRAGMENT_SHADER_INTERLOCK_EXTENSION_NAME,   VK_EXT_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXTENSION_NAME,
    VK_KHR_FRAGMENT_SHADER_BARYCENTRIC_EXTENSION_NAME, VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME};

struct OptionalFeatures {
  explicit OptionalFeatures(VkPhysicalDeviceFeatures2& chain) { blend.pNext = std::exchange(chain.pNext, &rates); }

  VkPhysicalDeviceBlendOperationAdvancedFeaturesEXT blend{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BLEND_OPERATION_ADVANCED_FEATURES_EXT};
  VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT interlock{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT, &blend};
  VkPhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT order{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_FEATURES_EXT, &interlock};
  VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR barycentric{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR, &order};
  VkPhysicalDeviceFragmentShadingRateFeaturesKHR rates{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR, &barycentric};
};

std::unique_ptr<kit::Device> makeDevice(const kit::Instance& instance, bool robust) {
  VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
  VkPhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT feedback{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_FEATURES_EXT, &robustness};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, &feedback};
  VkPhysicalDeviceExtendedDynamicState2FeaturesEXT dynamic2{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_2_FEATURES_EXT, &libraries};
  VkPhysicalDeviceExtendedDynamicState3FeaturesEXT dynamic3{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT, &dynamic2};
  VkPhysicalDeviceFeatures2 offered{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &dynamic3};
  OptionalFeatures optional(offered);
  vkGetPhysicalDeviceFeatures2(instance.physical, &offered);
  robustness.robustBufferAccess2 = robustness.robustImageAccess2 = robust;
  std::vector extensions = {VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
                            VK_EXT_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_EXTENSION_NAME,
                            VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                            VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
                            VK_EXT_EXTENDED_DYNAMIC_STATE_2_EXTENSION_NAME,
                            VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME};
  std::ranges::copy_if(kOptionalExtensions, std::back_inserter(extensions),
                       [&](const char* name) { return instance.hasExtension(name); });
  return std::make_unique<kit::Device>(instance, kit::DeviceOptions{extensions, offered.pNext, robust});
}

}  // namespace

kit::Device& Devices::get(const Setup& setup) {
  Entry& entry = entries_[setup];
  if (!entry.device) {
    setEnvironment(setup);
    entry.instance = std::make_unique<kit::Instance>(listener_);
    entry.device = makeDevice(*entry.instance, setup.robust);
  }
  return *entry.device;
}

uint32_t subgroupSizeOf(const kit::Device& device) {
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  vkGetPhysicalDeviceProperties2(device.instance.physical, &properties);
  return subgroups.subgroupSize;
}

}  // namespace differential
