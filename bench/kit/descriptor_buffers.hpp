// Sets in a descriptor buffer, which need VK_EXT_descriptor_buffer.
#pragma once

#include "kit/pipelines.hpp"

namespace kit {

// Copies of one set, in a buffer of their own.
class BufferedSets {
 public:
  // Bindings are numbered from 0. With `variableCount`, the last has that many elements, whatever its upper bound.
  BufferedSets(Device& device, std::vector<VkDescriptorSetLayoutBinding> bindings, uint32_t copies = 1,
               uint32_t variableCount = 0);

  struct Place {
    uint32_t binding = 0;
    uint32_t element = 0;
    uint32_t copy = 0;
  };
  // For a uniform or a storage buffer.
  void write(Place place, const Buffer& source, VkDeviceSize offset, VkDeviceSize range) const;
  // For a combined image sampler.
  void write(Place place, const Image& image, VkSampler sampler) const;

  // Makes it the only bound descriptor buffer.
  void bindBuffer(VkCommandBuffer commands) const;
  void bind(VkCommandBuffer commands, const Pipeline& pipeline, uint32_t index, uint32_t copy = 0) const;

  Set set;  // Has only a layout.
  Buffer buffer;

 private:
  size_t sizeOf(VkDescriptorType type) const;
  VkDeviceSize offsetOf(Place place) const;
  void write(Place place, VkDescriptorDataEXT data) const;

  Device* device_;
  std::vector<VkDescriptorSetLayoutBinding> bindings_;
  VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
  VkDeviceSize stride_ = 0;
  PFN_vkCmdSetDescriptorBufferOffsetsEXT setOffsets_;
};

}  // namespace kit
