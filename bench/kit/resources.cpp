#include "kit/resources.hpp"

#include <algorithm>

#include "kit/commands.hpp"

namespace kit {
namespace {

VkImageUsageFlags everyUsage(const Device& device, const ImageInfo& info) {
  VkFormatProperties properties;
  vkGetPhysicalDeviceFormatProperties(device.instance.physical, info.format, &properties);
  const auto usageIf = [&](VkFormatFeatureFlags feature, VkImageUsageFlags usage) {
    return properties.optimalTilingFeatures & feature ? usage : 0;
  };
  const bool multisampled = info.samples != VK_SAMPLE_COUNT_1_BIT;
  return VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
         usageIf(VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, VK_IMAGE_USAGE_SAMPLED_BIT) |
         usageIf(VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, multisampled ? 0 : VK_IMAGE_USAGE_STORAGE_BIT) |
         usageIf(VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT,
                 VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT) |
         usageIf(VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
                 VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT);
}

VkImageType imageType(VkImageViewType type) {
  if (type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY) return VK_IMAGE_TYPE_1D;
  return type == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
}

}  // namespace

void makeLayoutGeneral(Device& device, const Image& image) {
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .image = image.handle,
                                     .subresourceRange = image.range()};
  run(device, [&](Commands& commands) {
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr,
                         0, nullptr, 1, &barrier);
  });
}

Buffer makeBuffer(Device& device, VkDeviceSize size, VkBufferUsageFlags extraUsage) {
  constexpr VkBufferUsageFlags kUsage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
      VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  Buffer buffer{.size = size};
  buffer.handle = device.create(
      vkCreateBuffer, vkDestroyBuffer,
      VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = kUsage | extraUsage});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory =
      device.allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, &addressable);
  check(vkBindBufferMemory(device, buffer.handle, memory, 0), "vkBindBufferMemory");
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped), "vkMapMemory");
  std::memset(buffer.mapped, 0, size);
  return buffer;
}

VkDeviceAddress addressOf(const Device& device, const Buffer& buffer) {
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer.handle};
  return vkGetBufferDeviceAddress(device, &info);
}

VkImageAspectFlags aspectsOf(VkFormat format) {
  switch (format) {
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_X8_D24_UNORM_PACK32:
    case VK_FORMAT_D32_SFLOAT: return VK_IMAGE_ASPECT_DEPTH_BIT;
    case VK_FORMAT_S8_UINT: return VK_IMAGE_ASPECT_STENCIL_BIT;
    case VK_FORMAT_D16_UNORM_S8_UINT:
    case VK_FORMAT_D24_UNORM_S8_UINT:
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
    default: return VK_IMAGE_ASPECT_COLOR_BIT;
  }
}

VkExtent3D Image::extent(uint32_t level) const {
  return {std::max(width >> level, 1U), std::max(height >> level, 1U), std::max(depth >> level, 1U)};
}

Image makeImage(Device& device, const ImageInfo& info) {
  Image image{info};
  image.aspects = aspectsOf(info.format);
  if (info.usage == 0) image.usage = everyUsage(device, info);
  if (info.type == VK_IMAGE_VIEW_TYPE_CUBE || info.type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY) {
    image.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
  }
  image.handle = device.create(vkCreateImage, vkDestroyImage,
                               VkImageCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                                 .flags = image.flags,
                                                 .imageType = imageType(info.type),
                                                 .format = info.format,
                                                 .extent = image.extent(),
                                                 .mipLevels = info.levels,
                                                 .arrayLayers = info.layers,
                                                 .samples = info.samples,
                                                 .usage = image.usage});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, image.handle, &needs);
  VkDeviceMemory memory = device.allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  if (image.flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) {
    const VkSparseMemoryBind all{.size = needs.size, .memory = memory};
    const VkSparseImageOpaqueMemoryBindInfo binds{image.handle, 1, &all};
    bindSparse(device, {.imageOpaqueBindCount = 1, .pImageOpaqueBinds = &binds});
  } else {
    check(vkBindImageMemory(device, image.handle, memory, 0), "vkBindImageMemory");
  }
  makeLayoutGeneral(device, image);
  return makeView(device, image, info.type, image.range());
}

void bindSparse(Device& device, VkBindSparseInfo binds) {
  binds.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO;
  check(vkQueueBindSparse(device.queue, 1, &binds, VK_NULL_HANDLE), "vkQueueBindSparse");
  check(vkQueueWaitIdle(device.queue), "vkQueueWaitIdle");
}

Image makeView(Device& device, const Image& image, VkImageViewType type, const VkImageSubresourceRange& range,
               VkFormat format, VkComponentMapping swizzle) {
  Image result = image;
  result.view = device.create(vkCreateImageView, vkDestroyImageView,
                              VkImageViewCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                                    .image = image.handle,
                                                    .viewType = type,
                                                    .format = format ? format : image.format,
                                                    .components = swizzle,
                                                    .subresourceRange = range});
  return result;
}

VkBufferImageCopy wholeRegion(const Image& image, ImagePart part) {
  return {.imageSubresource = {part.aspect ? part.aspect : image.aspects, part.level, 0, image.layers},
          .imageExtent = image.extent(part.level)};
}

void writeImageBytes(Device& device, const Image& image, std::span<const std::byte> bytes, ImagePart part) {
  const Device::Scope scope(device);
  const Buffer staging = makeBuffer(device, bytes.size());
  std::memcpy(staging.mapped, bytes.data(), bytes.size());
  run(device, [&](Commands& commands) { commands.copy(staging, image, part); });
}

void readImageBytes(Device& device, const Image& image, std::span<std::byte> bytes, ImagePart part) {
  const Device::Scope scope(device);
  const Buffer staging = makeBuffer(device, bytes.size());
  run(device, [&](Commands& commands) { commands.copy(image, staging, part); });
  std::memcpy(bytes.data(), staging.mapped, bytes.size());
}

VkSampler makeSampler(Device& device, const SamplerInfo& info) {
  VkSamplerCreateInfo create{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .magFilter = info.filter,
      .minFilter = info.filter,
      .mipmapMode = info.filter == VK_FILTER_LINEAR ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
      .addressModeU = info.address,
      .addressModeV = info.address,
      .addressModeW = info.address,
      .anisotropyEnable = info.anisotropy > 1,
      .maxAnisotropy = info.anisotropy,
      .compareEnable = info.compare != VK_COMPARE_OP_NEVER,
      .compareOp = info.compare,
      .maxLod = VK_LOD_CLAMP_NONE};
  if (info.edit) info.edit(create);
  return device.create(vkCreateSampler, vkDestroySampler, create);
}

}  // namespace kit
