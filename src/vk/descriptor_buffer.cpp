// Descriptor buffers. A set is plain memory anyway, so the application merely takes over allocating and writing it.
#include <cassert>
#include <cstring>

#include "util/error.hpp"
#include "util/unaligned.hpp"
#include "vk/acceleration_structure.hpp"
#include "vk/buffer.hpp"
#include "vk/descriptor_set.hpp"
#include "vk/image.hpp"
#include "vk/sampler.hpp"

namespace pumice::vk {
namespace {

// Without data, each of these gives a null descriptor.

std::span<std::byte> rangeOf(const VkDescriptorAddressInfoEXT* info) {
  if (info == nullptr || info->address == 0) return {};
  return {bytesAt(info->address), info->range};
}

rast::ImageDescriptor texelsOf(Device& device, const VkDescriptorAddressInfoEXT* info) {
  const std::span<std::byte> range = rangeOf(info);
  return range.data() != nullptr ? describeTexels(device, range, info->format) : rast::ImageDescriptor();
}

rast::ImageDescriptor imageOf(const VkDescriptorImageInfo* info, VkDescriptorType type) {
  if (info == nullptr || info->imageView == VK_NULL_HANDLE) return {};
  return from(info->imageView)->descriptorFor(type);
}

rast::SamplerDescriptor samplerOf(VkSampler sampler) {
  return sampler != VK_NULL_HANDLE ? from(sampler)->descriptor : rast::SamplerDescriptor();
}

}  // namespace

void api::getDescriptorSetLayoutSize(Device& /*device*/, DescriptorSetLayout* layout, VkDeviceSize* bytes) {
  const std::span bindings = layout->layout->bindings();
  *bytes = bindings.empty() ? 0 : layout->layout->bytes(bindings.back().count);
}

void api::getDescriptorSetLayoutBindingOffset(Device& /*device*/, DescriptorSetLayout* layout, uint32_t binding,
                                              VkDeviceSize* offset) {
  const rast::BindingLayout* found = layout->layout->find(binding);
  *offset = found != nullptr ? found->offset : 0;
}

void api::getDescriptor(Device& device, const VkDescriptorGetInfoEXT* info, size_t bytes, void* descriptor) {
  assert(bytes >= rast::SetLayout::strideOf(info->type));
  auto* target = static_cast<std::byte*>(descriptor);
  // Applications compare and hash descriptors, so the padding is written too.
  std::memset(target, 0, bytes);
  const VkDescriptorDataEXT& data = info->data;
  switch (info->type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return write(target, samplerOf(*data.pSampler));
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      if (data.pCombinedImageSampler == nullptr) return;
      write(target, imageOf(data.pCombinedImageSampler, info->type));
      return write(target + rast::SetLayout::strideOf(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE),
                   samplerOf(data.pCombinedImageSampler->sampler));
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE: return write(target, imageOf(data.pSampledImage, info->type));
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return write(target, imageOf(data.pStorageImage, info->type));
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return write(target, imageOf(data.pInputAttachmentImage, info->type));
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER: return write(target, texelsOf(device, data.pUniformTexelBuffer));
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return write(target, texelsOf(device, data.pStorageTexelBuffer));
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER: return write(target, describeBuffer(rangeOf(data.pUniformBuffer)));
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return write(target, describeBuffer(rangeOf(data.pStorageBuffer)));
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
      return write(target, describeStructure(data.accelerationStructure));
    default: fail("descriptor type ", static_cast<uint32_t>(info->type), " cannot lie in a descriptor buffer");
  }
}

// Capture and replay is not offered, so its data has no bytes.
void api::getBufferOpaqueCaptureDescriptorData(Device& /*device*/, const VkBufferCaptureDescriptorDataInfoEXT* /*info*/,
                                               void* /*data*/) {}
void api::getImageOpaqueCaptureDescriptorData(Device& /*device*/, const VkImageCaptureDescriptorDataInfoEXT* /*info*/,
                                              void* /*data*/) {}
void api::getImageViewOpaqueCaptureDescriptorData(Device& /*device*/,
                                                  const VkImageViewCaptureDescriptorDataInfoEXT* /*info*/,
                                                  void* /*data*/) {}
void api::getAccelerationStructureOpaqueCaptureDescriptorData(
    Device& /*device*/, const VkAccelerationStructureCaptureDescriptorDataInfoEXT* /*info*/, void* /*data*/) {}
void api::getSamplerOpaqueCaptureDescriptorData(Device& /*device*/,
                                                const VkSamplerCaptureDescriptorDataInfoEXT* /*info*/, void* /*data*/) {
}

}  // namespace pumice::vk
