#include "vk/image.hpp"

#include <algorithm>

#include "vk/device.hpp"
#include "vk/device_memory.hpp"
#include "vk/host_image_copy.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"
#include "vk/sampler.hpp"
#include "vk/wsi/swapchain.hpp"

namespace pumice::vk {
namespace {

rast::ImageShape shapeOf(const VkImageCreateInfo& info) {
  return {info.imageType, info.format,      info.extent,
          info.mipLevels, info.arrayLayers, static_cast<uint32_t>(info.samples)};
}

/// The layout's arithmetic is safe only within these limits.
const rast::ImageShape& checked(const rast::ImageShape& shape) {
  const bool is3d = shape.type == VK_IMAGE_TYPE_3D;
  const uint32_t side = std::max({shape.extent.width, shape.extent.height, shape.extent.depth});
  checkLimit(side, is3d ? rast::kMaxImageSide3d : rast::kMaxImageSide, "the image's largest side", "maxExtent");
  checkLimit(shape.layers, is3d ? 1 : rast::kMaxImageLayers, "the image's layer count", "maxArrayLayers");
  checkLimit(shape.levels, rast::kMaxLevels, "the image's level count", "maxMipLevels");
  return shape;
}

/// For a compressed image. Its contents are undefined after a write by the host, another process or an alias, unless it
/// was made for that.
bool isWrittenOnlyByCopies(const VkImageCreateInfo& info) {
  constexpr VkImageCreateFlags kOtherWriters =
      VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT;
  return info.tiling == VK_IMAGE_TILING_OPTIMAL && info.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED &&
         (info.flags & kOtherWriters) == 0 && findOrZero<VkExternalMemoryImageCreateInfo>(info).handleTypes == 0;
}

std::optional<rast::YcbcrConversion> conversionOf(const VkImageViewCreateInfo& info) {
  const SamplerYcbcrConversion* object = from(findOrZero<VkSamplerYcbcrConversionInfo>(info).conversion);
  return object != nullptr ? std::optional(object->conversion) : std::nullopt;
}

void reportLayout(const rast::Image& image, const VkImageSubresource& subresource, VkSubresourceLayout2& layout) {
  layout.subresourceLayout = image.subresourceLayout(subresource);
  if (auto* hostCopy = findOutput<VkSubresourceHostMemcpySize>(layout))
    hostCopy->size = hostCopyBytes(image, subresource);
}

}  // namespace

Image::Image(const rast::ImageShape& shape) : layout(checked(shape)) {
  if (layout.bytes() > rast::kMaxImageBytes) failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

void api::createImage(Device& device, const VkImageCreateInfo* info, const VkAllocationCallbacks* callbacks,
                      VkImage* handle) {
  device.create(handle, callbacks, shapeOf(*info));
  if (!isWrittenOnlyByCopies(*info)) return;
  Image& image = *from(*handle);
  image.decodedCopy = rast::DecodedCopy::make(*device.rasterizer, image.layout);
  image.layout.setDecodedCopy(image.decodedCopy.get());
}

void api::destroyImage(Device& device, Image* image, const VkAllocationCallbacks* callbacks) {
  device.destroy(image, callbacks);
}

void api::getImageMemoryRequirements2(Device& /*device*/, const VkImageMemoryRequirementsInfo2* info,
                                      VkMemoryRequirements2* requirements) {
  reportMemoryRequirements(from(info->image)->layout.bytes(), *requirements);
}

void api::getDeviceImageMemoryRequirements(Device& /*device*/, const VkDeviceImageMemoryRequirements* info,
                                           VkMemoryRequirements2* requirements) {
  reportMemoryRequirements(rast::Image(checked(shapeOf(*info->pCreateInfo))).bytes(), *requirements);
}

void api::getImageSparseMemoryRequirements2(Device& /*device*/, const VkImageSparseMemoryRequirementsInfo2* /*info*/,
                                            uint32_t* count, VkSparseImageMemoryRequirements2* /*requirements*/) {
  *count = 0;
}

void api::getDeviceImageSparseMemoryRequirements(Device& /*device*/, const VkDeviceImageMemoryRequirements* /*info*/,
                                                 uint32_t* count, VkSparseImageMemoryRequirements2* /*requirements*/) {
  *count = 0;
}

void api::bindImageMemory2(Device& /*device*/, uint32_t count, const VkBindImageMemoryInfo* infos) {
  bindEach(spanOf(infos, count), [](const VkBindImageMemoryInfo& info) {
    const auto* presented = find<VkBindImageMemorySwapchainInfoKHR>(info);
    rast::Image& image = from(info.image)->layout;
    image.bind(presented != nullptr && presented->swapchain != VK_NULL_HANDLE
                   ? swapchainMemory(*from(presented->swapchain), presented->imageIndex)
                   : from(info.memory)->place(info.memoryOffset, image.bytes(), true));
  });
}

void api::getImageSubresourceLayout2(Device& /*device*/, Image* image, const VkImageSubresource2* subresource,
                                     VkSubresourceLayout2* layout) {
  reportLayout(image->layout, subresource->imageSubresource, *layout);
}

void api::getDeviceImageSubresourceLayout(Device& /*device*/, const VkDeviceImageSubresourceInfo* info,
                                          VkSubresourceLayout2* layout) {
  reportLayout(rast::Image(checked(shapeOf(*info->pCreateInfo))), info->pSubresource->imageSubresource, *layout);
}

ImageView::ImageView(const VkImageViewCreateInfo& info) {
  const rast::Image& image = from(info.image)->layout;
  const rast::ViewShape view{info.viewType, info.format, info.components, info.subresourceRange};
  descriptor = rast::describeImageView(image, view, conversionOf(info));

  // A depth or stencil attachment has every aspect of its image, whichever the view names.
  const rast::Format& format = rast::formatOf(info.format);
  if (format.isColor() && !format.isYcbcr()) color = image.surface(view, view.range.aspectMask);
  if (format.hasDepth()) depth = image.surface(view, VK_IMAGE_ASPECT_DEPTH_BIT);
  if (format.hasStencil()) stencil = image.surface(view, VK_IMAGE_ASPECT_STENCIL_BIT);
}

void api::createImageView(Device& device, const VkImageViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkImageView* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyImageView(Device& device, ImageView* view, const VkAllocationCallbacks* callbacks) {
  device.destroy(view, callbacks);
}

}  // namespace pumice::vk
