#include "vk/image.hpp"

#include <algorithm>

#include "util/log.hpp"
#include "vk/device.hpp"
#include "vk/device_memory.hpp"
#include "vk/host_image_copy.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"
#include "vk/sampler.hpp"
#include "vk/wsi/swapchain.hpp"

namespace pumice::vk {
namespace {

bool isSparse(const VkImageCreateInfo& info) { return (info.flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT) != 0; }

rast::ImageShape shapeOf(const VkImageCreateInfo& info) {
  // Memory that the application lends has no padding around it, so such an image brings its own.
  const bool mayBeLent = (findOrZero<VkExternalMemoryImageCreateInfo>(info).handleTypes &
                          VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT) != 0;
  return {.type = info.imageType,
          .format = info.format,
          .extent = info.extent,
          .levels = info.mipLevels,
          .layers = info.arrayLayers,
          .samples = static_cast<uint32_t>(info.samples),
          .paged = (info.flags & VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT) != 0,
          .allTail = info.tiling == VK_IMAGE_TILING_LINEAR,
          .disjoint = (info.flags & VK_IMAGE_CREATE_DISJOINT_BIT) != 0 && !isSparse(info),
          .padding = mayBeLent ? ir::kOverread : 0};
}

/// Which of an image's bindings of memory an aspect names.
uint32_t bindingOf(const rast::Image& image, VkImageAspectFlags aspect) {
  return image.shape().disjoint && aspect != 0 ? rast::formatOf(image.shape().format).planeOf(aspect) : 0;
}

/// The layout's arithmetic is safe only within these limits.
const rast::ImageShape& checked(const rast::ImageShape& shape) {
  const bool is3d = shape.type == VK_IMAGE_TYPE_3D;
  const uint32_t side = std::max(shape.extent.width, shape.extent.height);
  const bool mayBeCube = shape.layers >= 6 && shape.extent.width == shape.extent.height;
  checkLimit(side, mayBeCube ? rast::kMaxImageSideCube : rast::kMaxImageSide, "the image's largest side", "maxExtent");
  checkLimit(shape.extent.depth, rast::kMaxImageDepth, "the image's depth", "maxExtent.depth");
  checkLimit(shape.layers, is3d ? 1 : rast::kMaxImageLayers, "the image's layer count", "maxArrayLayers");
  checkLimit(shape.levels, rast::kMaxLevels, "the image's level count", "maxMipLevels");
  if (shape.paged && (shape.samples != 1 || !rast::formatOf(shape.format).isKnown()))
    fail("sparse residency is not supported for the image's format or sample count");
  return shape;
}

/// For a compressed image. Its contents are undefined after a write by the host, another process or an alias, unless it
/// was made for that.
bool isWrittenOnlyByCopies(const VkImageCreateInfo& info) {
  constexpr VkImageCreateFlags kOtherWriters =
      VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT;
  return info.tiling == VK_IMAGE_TILING_OPTIMAL && info.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED &&
         (info.flags & kOtherWriters) == 0 && findOrZero<VkExternalMemoryImageCreateInfo>(info).handleTypes == 0;
}

std::optional<rast::YcbcrConversion> conversionOf(const VkImageViewCreateInfo& info) {
  const SamplerYcbcrConversion* object = from(findOrZero<VkSamplerYcbcrConversionInfo>(info).conversion);
  return object != nullptr ? std::optional(object->conversion) : std::nullopt;
}

std::byte* place(const rast::Image& image, uint32_t plane, const DeviceMemory& memory, uint64_t offset) {
  std::byte* const start = memory.place(offset, image.bytes(plane));
  if (image.shape().padding == 0 && !memory.allowsOverread(offset, image.bytes(plane))) {
    log("an image in imported host memory must name that handle type in VkExternalMemoryImageCreateInfo");
    failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  }
  return start;
}

void reportLayout(const rast::Image& image, const VkImageSubresource& subresource, VkSubresourceLayout2& layout) {
  layout.subresourceLayout = image.subresourceLayout(subresource);
  if (auto* hostCopy = findOutput<VkSubresourceHostMemcpySize>(layout))
    hostCopy->size = hostCopyBytes(image, subresource);
}

void reportSparseRequirements(const rast::Image& image, uint32_t* count, VkSparseImageMemoryRequirements2* out) {
  const rast::ImageShape& shape = image.shape();
  std::vector<VkSparseImageFormatProperties> planes;
  if (shape.paged) planes = sparsePropertiesOf(shape.format, shape.type);
  enumerate(planes, count, out, [&](VkSparseImageMemoryRequirements2& requirements, const auto& plane) {
    const rast::MipTail tail = image.mipTail(rast::formatOf(shape.format).planeOf(plane.aspectMask));
    requirements.memoryRequirements = {plane, tail.firstLevel, tail.bytes, tail.offset, 0};
  });
}

}  // namespace

Image::Image(const rast::ImageShape& shape, bool isSparse) : layout(checked(shape)) {
  if (layout.bytes() > rast::maxImageBytes(rast::formatOf(layout.shape().format)))
    failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  if (!isSparse) return;
  sparse = std::make_unique<SparseRange>(layout.bytes());
  layout.bind(sparse->data());
  if (shape.paged) layout.setResidency(sparse->residency());
}

std::vector<VkSparseImageFormatProperties> sparsePropertiesOf(VkFormat format, VkImageType type) {
  const rast::Format& whole = rast::formatOf(format);
  const bool hasColorPlanes = whole.isColor() && whole.planeCount > 1;
  std::vector<VkSparseImageFormatProperties> planes(whole.planeCount);
  for (uint32_t plane = 0; plane < whole.planeCount; ++plane) {
    VkSparseImageFormatFlags flags = VK_SPARSE_IMAGE_FORMAT_SINGLE_MIPTAIL_BIT;
    if (!rast::PageShape::isStandard(whole.plane(plane).bytes))
      flags |= VK_SPARSE_IMAGE_FORMAT_NONSTANDARD_BLOCK_SIZE_BIT;
    planes[plane] = {
        hasColorPlanes ? VkImageAspectFlags{VK_IMAGE_ASPECT_PLANE_0_BIT} << plane : whole.plane(plane).aspects,
        rast::pageExtent(whole.plane(plane), type), flags};
  }
  return planes;
}

void api::createImage(Device& device, const VkImageCreateInfo* info, const VkAllocationCallbacks* callbacks,
                      VkImage* handle) {
  device.create(handle, callbacks, shapeOf(*info), isSparse(*info));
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
  const Image& image = *from(info->image);
  const uint32_t plane = bindingOf(image.layout, findOrZero<VkImagePlaneMemoryRequirementsInfo>(*info).planeAspect);
  reportMemoryRequirements(image.layout.bytes(plane), image.sparse != nullptr, *requirements);
}

void api::getDeviceImageMemoryRequirements(Device& /*device*/, const VkDeviceImageMemoryRequirements* info,
                                           VkMemoryRequirements2* requirements) {
  const rast::Image image(checked(shapeOf(*info->pCreateInfo)));
  reportMemoryRequirements(image.bytes(bindingOf(image, info->planeAspect)), isSparse(*info->pCreateInfo),
                           *requirements);
}

void api::getImageSparseMemoryRequirements2(Device& /*device*/, const VkImageSparseMemoryRequirementsInfo2* info,
                                            uint32_t* count, VkSparseImageMemoryRequirements2* requirements) {
  reportSparseRequirements(from(info->image)->layout, count, requirements);
}

void api::getDeviceImageSparseMemoryRequirements(Device& /*device*/, const VkDeviceImageMemoryRequirements* info,
                                                 uint32_t* count, VkSparseImageMemoryRequirements2* requirements) {
  reportSparseRequirements(rast::Image(checked(shapeOf(*info->pCreateInfo))), count, requirements);
}

void api::bindImageMemory2(Device& device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  bindEach(spanOf(infos, count), [&](const VkBindImageMemoryInfo& info) {
    device.track(from(info.image), from(info.memory));
    const auto* presented = find<VkBindImageMemorySwapchainInfoKHR>(info);
    rast::Image& image = from(info.image)->layout;
    const uint32_t plane = bindingOf(image, findOrZero<VkBindImagePlaneMemoryInfo>(info).planeAspect);
    image.bind(presented != nullptr && presented->swapchain != VK_NULL_HANDLE
                   ? swapchainMemory(*from(presented->swapchain), presented->imageIndex)
                   : place(image, plane, *from(info.memory), info.memoryOffset),
               plane);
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

ImageView::ImageView(const VkImageViewCreateInfo& info) : parent(from(info.image)) {
  const rast::Image& image = parent->layout;
  const rast::ViewShape view{info.viewType, info.format, info.components, info.subresourceRange,
                             findOrZero<VkImageViewMinLodCreateInfoEXT>(info).minLod};
  descriptor = rast::describeImageView(image, view, conversionOf(info));
  if (const auto* slices = find<VkImageViewSlicedCreateInfoEXT>(info)) {
    checkLimit(slices->sliceOffset, descriptor.layers - 1, "the view's first slice", "the level's last");
    sliced =
        std::make_unique<rast::ImageDescriptor>(rast::sliceView(descriptor, slices->sliceOffset, slices->sliceCount));
  }

  // A depth or stencil attachment has every aspect of its image, whichever the view names.
  const rast::Format& format = rast::formatOf(info.format);
  if (format.isColor() && !format.isYcbcr()) color = image.surface(view, view.range.aspectMask);
  if (format.hasDepth()) depth = image.surface(view, VK_IMAGE_ASPECT_DEPTH_BIT);
  if (format.hasStencil()) stencil = image.surface(view, VK_IMAGE_ASPECT_STENCIL_BIT);
}

void api::createImageView(Device& device, const VkImageViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkImageView* handle) {
  device.create(handle, callbacks, *info);
  ImageView& view = *from(*handle);
  view.descriptor.ticket = device.track(&view, view.parent);
  if (view.sliced) view.sliced->ticket = view.descriptor.ticket;
}

void api::destroyImageView(Device& device, ImageView* view, const VkAllocationCallbacks* callbacks) {
  device.destroy(view, callbacks);
}

}  // namespace pumice::vk
