// Descriptor sets whose layout follows from what they hold: makeSet(device, {uniform(a), sampled(image, sampler)}).
#pragma once

#include <vector>

#include "kit/resources.hpp"

namespace kit {

// One of the lists is filled. Its length is the size of the binding's array.
struct Binding {
  VkDescriptorType type;
  std::vector<VkDescriptorBufferInfo> buffers;
  std::vector<VkDescriptorImageInfo> images;
  std::vector<VkBufferView> texelBuffers;
  std::vector<VkAccelerationStructureKHR> structures;
};

Binding storage(const Buffer& buffer, VkDeviceSize offset = 0, VkDeviceSize range = VK_WHOLE_SIZE);
Binding uniform(const Buffer& buffer, VkDeviceSize offset = 0, VkDeviceSize range = VK_WHOLE_SIZE);
Binding dynamicUniform(const Buffer& buffer, VkDeviceSize range);
Binding storage(const Image& image);
Binding sampled(const Image& image, VkSampler sampler);
Binding sampled(const std::vector<Image>& images, VkSampler sampler);

struct Set {
  VkDescriptorSet handle = VK_NULL_HANDLE;
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
};

// Bindings are numbered from 0 and visible to all stages. Sets that hold the same types are compatible.
Set makeSet(Device& device, const std::vector<Binding>& bindings);

}  // namespace kit
