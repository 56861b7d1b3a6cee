#include "kit/descriptor_buffers.hpp"

namespace kit {
namespace {

constexpr VkBufferUsageFlags kUsage =
    VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT;

}  // namespace

BufferedSets::BufferedSets(Device& device, std::vector<VkDescriptorSetLayoutBinding> bindings, uint32_t copies,
                           uint32_t variableCount)
    : device_(&device),
      bindings_(std::move(bindings)),
      setOffsets_(KIT_FUNCTION(device, vkCmdSetDescriptorBufferOffsetsEXT)) {
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes_};
  vkGetPhysicalDeviceProperties2(device.instance.physical, &properties);

  const auto count = uint32_t(bindings_.size());
  std::vector<VkDescriptorBindingFlags> flags(count);
  if (variableCount != 0) flags.back() = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
  const VkDescriptorSetLayoutBindingFlagsCreateInfo more{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count, flags.data()};
  set.layout = device.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                             VkDescriptorSetLayoutCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &more,
                                                             VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT,
                                                             count, bindings_.data()});

  VkDeviceSize bytes = 0;
  KIT_FUNCTION(device, vkGetDescriptorSetLayoutSizeEXT)(device, set.layout, &bytes);
  if (variableCount != 0) bytes = offsetOf({count - 1, variableCount});
  const VkDeviceSize alignment = sizes_.descriptorBufferOffsetAlignment;
  stride_ = (bytes + alignment - 1) / alignment * alignment;
  buffer = makeBuffer(device, stride_ * copies, kUsage);
}

size_t BufferedSets::sizeOf(VkDescriptorType type) const {
  if (type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) return sizes_.combinedImageSamplerDescriptorSize;
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ? sizes_.uniformBufferDescriptorSize
                                                   : sizes_.storageBufferDescriptorSize;
}

VkDeviceSize BufferedSets::offsetOf(Place place) const {
  VkDeviceSize offset = 0;
  KIT_FUNCTION(*device_, vkGetDescriptorSetLayoutBindingOffsetEXT)(*device_, set.layout, place.binding, &offset);
  return place.copy * stride_ + offset + place.element * sizeOf(bindings_.at(place.binding).descriptorType);
}

void BufferedSets::write(Place place, VkDescriptorDataEXT data) const {
  const VkDescriptorGetInfoEXT info{VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, nullptr,
                                    bindings_.at(place.binding).descriptorType, data};
  KIT_FUNCTION(*device_, vkGetDescriptorEXT)
  (*device_, &info, sizeOf(info.type), &buffer.as<std::byte>()[offsetOf(place)]);
}

void BufferedSets::write(Place place, const Buffer& source, VkDeviceSize offset, VkDeviceSize range) const {
  const VkDescriptorAddressInfoEXT info{VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, nullptr,
                                        addressOf(*device_, source) + offset, range};
  write(place, {.pUniformBuffer = &info});
}

void BufferedSets::write(Place place, const Image& image, VkSampler sampler) const {
  const VkDescriptorImageInfo info{sampler, image.view, VK_IMAGE_LAYOUT_GENERAL};
  write(place, {.pCombinedImageSampler = &info});
}

void BufferedSets::bindBuffer(VkCommandBuffer commands) const {
  const VkDescriptorBufferBindingInfoEXT info{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr,
                                              addressOf(*device_, buffer), kUsage};
  KIT_FUNCTION(*device_, vkCmdBindDescriptorBuffersEXT)(commands, 1, &info);
}

void BufferedSets::bind(VkCommandBuffer commands, const Pipeline& pipeline, uint32_t index, uint32_t copy) const {
  const uint32_t bufferIndex = 0;
  const VkDeviceSize offset = copy * stride_;
  setOffsets_(commands, pipeline.bindPoint, pipeline.layout, index, 1, &bufferIndex, &offset);
}

}  // namespace kit
