#include "vk/shader_module.hpp"

#include "vk/device.hpp"

namespace pumice::vk {

void api::createShaderModule(Device& device, const VkShaderModuleCreateInfo* info,
                             const VkAllocationCallbacks* callbacks, VkShaderModule* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyShaderModule(Device& device, ShaderModule* shader, const VkAllocationCallbacks* callbacks) {
  device.destroy(shader, callbacks);
}

}  // namespace pumice::vk
