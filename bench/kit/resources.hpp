// Buffers, images and samplers. Buffers are mapped and allow every use. Images stay in VK_IMAGE_LAYOUT_GENERAL.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "kit/device.hpp"

namespace kit {

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize size = 0;
  void* mapped = nullptr;

  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(mapped), size / sizeof(T)};
  }

  template <class T>
  std::vector<T> read() const {
    return {as<T>().begin(), as<T>().end()};
  }
};

// Filled with zeros.
Buffer makeBuffer(Device& device, VkDeviceSize size, VkBufferUsageFlags extraUsage = 0);

template <class T>
Buffer makeBuffer(Device& device, const std::vector<T>& contents) {
  const Buffer buffer = makeBuffer(device, contents.size() * sizeof(T));
  std::memcpy(buffer.mapped, contents.data(), buffer.size);
  return buffer;
}

VkDeviceAddress addressOf(const Device& device, const Buffer& buffer);

VkImageAspectFlags aspectsOf(VkFormat format);

// As ImageInfo::flags, it gives an image that is laid out for sparse residency, and is wholly resident.
constexpr VkImageCreateFlags kSparse = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT;

struct ImageInfo {
  VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1;
  uint32_t levels = 1;
  uint32_t layers = 1;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  VkImageUsageFlags usage = 0;  // Zero asks for every use that the format allows.
  VkImageCreateFlags flags = 0;
};

struct Image : ImageInfo {
  VkImage handle = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;  // Of the whole image.
  VkImageAspectFlags aspects = 0;

  VkExtent3D extent(uint32_t level = 0) const;
  VkImageSubresourceRange range() const { return {aspects, 0, levels, 0, layers}; }
};

/// Puts a new image, once it is bound to memory, in the general layout.
void makeLayoutGeneral(Device& device, const Image& image);

Image makeImage(Device& device, const ImageInfo& info);

// Binds on the first queue, and waits for that.
void bindSparse(Device& device, VkBindSparseInfo binds);

// The same image, seen through another view. A format of VK_FORMAT_UNDEFINED keeps the image's.
Image makeView(Device& device, const Image& image, VkImageViewType type, const VkImageSubresourceRange& range,
               VkFormat format = VK_FORMAT_UNDEFINED, VkComponentMapping swizzle = {});

// One level with all its layers, tightly packed. Combined depth and stencil formats need an aspect.
struct ImagePart {
  uint32_t level = 0;
  VkImageAspectFlags aspect = 0;
};

VkBufferImageCopy wholeRegion(const Image& image, ImagePart part = {});
void writeImageBytes(Device& device, const Image& image, std::span<const std::byte> bytes, ImagePart part);
void readImageBytes(Device& device, const Image& image, std::span<std::byte> bytes, ImagePart part);

template <class T>
void writeImage(Device& device, const Image& image, const std::vector<T>& texels, ImagePart part = {}) {
  writeImageBytes(device, image, std::as_bytes(std::span(texels)), part);
}

// Texel must have the size of one texel, such as uint32_t for RGBA8 or std::array<float, 4> for RGBA32F.
template <class Texel>
std::vector<Texel> readImage(Device& device, const Image& image, ImagePart part = {}) {
  const VkExtent3D extent = image.extent(part.level);
  std::vector<Texel> texels(size_t{extent.width} * extent.height * extent.depth * image.layers);
  readImageBytes(device, image, std::as_writable_bytes(std::span(texels)), part);
  return texels;
}

struct SamplerInfo {
  VkFilter filter = VK_FILTER_LINEAR;  // Within a level and between levels.
  VkSamplerAddressMode address = VK_SAMPLER_ADDRESS_MODE_REPEAT;
  float anisotropy = 1;
  VkCompareOp compare = VK_COMPARE_OP_NEVER;  // NEVER means no comparison.
  std::function<void(VkSamplerCreateInfo&)> edit;
};

VkSampler makeSampler(Device& device, const SamplerInfo& info = {});

}  // namespace kit
