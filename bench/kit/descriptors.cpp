#include "kit/descriptors.hpp"

namespace kit {

Binding storage(const Buffer& buffer, VkDeviceSize offset, VkDeviceSize range) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffers = {{buffer.handle, offset, range}}};
}

Binding uniform(const Buffer& buffer, VkDeviceSize offset, VkDeviceSize range) {
  return {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .buffers = {{buffer.handle, offset, range}}};
}

Binding dynamicUniform(const Buffer& buffer, VkDeviceSize range) {
  return {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, .buffers = {{buffer.handle, 0, range}}};
}

Binding storage(const Image& image) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .images = {{VK_NULL_HANDLE, image.view, VK_IMAGE_LAYOUT_GENERAL}}};
}

Binding sampled(const Image& image, VkSampler sampler) { return sampled(std::vector{image}, sampler); }

Binding sampled(const std::vector<Image>& images, VkSampler sampler) {
  Binding binding{.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
  for (const Image& image : images) binding.images.push_back({sampler, image.view, VK_IMAGE_LAYOUT_GENERAL});
  return binding;
}

Set makeSet(Device& device, const std::vector<Binding>& bindings) {
  std::vector<VkDescriptorSetLayoutBinding> slots;
  std::vector<VkDescriptorPoolSize> sizes;
  for (const Binding& binding : bindings) {
    const auto count = uint32_t(binding.buffers.size() + binding.images.size() + binding.texelBuffers.size() +
                                binding.structures.size());
    const VkShaderStageFlags stages =
        binding.type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_ALL;
    slots.push_back({uint32_t(slots.size()), binding.type, count, stages});
    sizes.push_back({binding.type, count});
  }
  // The validation layer refuses a pool without sizes.
  if (sizes.empty()) sizes.push_back({VK_DESCRIPTOR_TYPE_SAMPLER, 1});

  Set set;
  set.layout =
      device.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                    VkDescriptorSetLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                    .bindingCount = uint32_t(slots.size()),
                                                    .pBindings = slots.data()});
  VkDescriptorPool pool =
      device.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                    VkDescriptorPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                               .maxSets = 1,
                                               .poolSizeCount = uint32_t(sizes.size()),
                                               .pPoolSizes = sizes.data()});
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                               &set.layout};
  check(vkAllocateDescriptorSets(device, &allocation, &set.handle), "vkAllocateDescriptorSets");

  for (const VkDescriptorSetLayoutBinding& slot : slots) {
    const Binding& binding = bindings[slot.binding];
    const VkWriteDescriptorSetAccelerationStructureKHR structures{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, slot.descriptorCount,
        binding.structures.data()};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .pNext = binding.structures.empty() ? nullptr : &structures,
                                     .dstSet = set.handle,
                                     .dstBinding = slot.binding,
                                     .descriptorCount = slot.descriptorCount,
                                     .descriptorType = binding.type,
                                     .pImageInfo = binding.images.data(),
                                     .pBufferInfo = binding.buffers.data(),
                                     .pTexelBufferView = binding.texelBuffers.data()};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
  return set;
}

}  // namespace kit
