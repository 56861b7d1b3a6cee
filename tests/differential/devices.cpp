// Making devices with the extensions that the generators use.
#include "devices.hpp"

#include <cstdlib>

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
  setenv("PUMICE_DEBUG", ("stats," + setup.debug).c_str(), 1);
}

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
  vkGetPhysicalDeviceFeatures2(instance.physical, &offered);
  robustness.robustBufferAccess2 = robustness.robustImageAccess2 = robust;
  const std::vector extensions = {VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
                                  VK_EXT_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_EXTENSION_NAME,
                                  VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                  VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
                                  VK_EXT_EXTENDED_DYNAMIC_STATE_2_EXTENSION_NAME,
                                  VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME};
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
