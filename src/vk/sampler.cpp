#include "vk/sampler.hpp"

#include "vk/device.hpp"

namespace pumice::vk {

void api::createSampler(Device& device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks* callbacks,
                        VkSampler* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroySampler(Device& device, Sampler* sampler, const VkAllocationCallbacks* callbacks) {
  device.destroy(sampler, callbacks);
}

void api::createSamplerYcbcrConversion(Device& device, const VkSamplerYcbcrConversionCreateInfo* info,
                                       const VkAllocationCallbacks* callbacks, VkSamplerYcbcrConversion* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroySamplerYcbcrConversion(Device& device, SamplerYcbcrConversion* conversion,
                                        const VkAllocationCallbacks* callbacks) {
  device.destroy(conversion, callbacks);
}

}  // namespace pumice::vk
