// What each format is good for, and which images can be made of it.
#include <algorithm>
#include <array>
#include <bit>

#include "rasterizer/images/image.hpp"
#include "vk/device_memory.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"

namespace pumice::vk {
namespace {

constexpr VkFormatFeatureFlags2 kAttachmentFeatures =
    VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;

struct UsageNeed {
  VkImageUsageFlags usage;
  VkFormatFeatureFlags2 anyOf;
};

constexpr std::array<UsageNeed, 9> kUsageNeeds{{
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_TRANSFER_SRC_BIT},
    {VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_FORMAT_FEATURE_TRANSFER_DST_BIT},
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, kAttachmentFeatures},
    {VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT, kAttachmentFeatures},
    {VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
     VK_FORMAT_FEATURE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR},
}};

VkFormatFeatureFlags2 featuresOf(VkFormat format, VkImageTiling tiling) {
  const rast::FormatFeatures features = rast::featuresOf(format);
  if (tiling == VK_IMAGE_TILING_LINEAR) return features.linear;
  return tiling == VK_IMAGE_TILING_OPTIMAL ? features.optimal : 0;
}

/// With extended usage, an image may be used in any way that one of its views can.
VkFormatFeatureFlags2 featuresOfViews(const VkPhysicalDeviceImageFormatInfo2& info) {
  VkFormatFeatureFlags2 features = featuresOf(info.format, info.tiling);
  const rast::Format& format = rast::formatOf(info.format);
  if ((info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) == 0 || !format.isColor()) return features;
  if (format.isCompressed() && (info.flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT) == 0) return features;
  for (const rast::Format& view : rast::allFormats()) {
    for (uint32_t plane = 0; plane < format.planeCount; ++plane) {
      if (view.isColor() && view.bytes == format.plane(plane).bytes) features |= featuresOf(view.id, info.tiling);
    }
  }
  return features;
}

bool hasFlag(const VkPhysicalDeviceImageFormatInfo2& info, VkImageCreateFlags anyOf) {
  return (info.flags & anyOf) != 0;
}

bool allowsResidency(const VkPhysicalDeviceImageFormatInfo2& info) {
  // A page of a 3D image holds several slices, so a slice cannot be viewed alone.
  return info.type != VK_IMAGE_TYPE_1D &&
         !hasFlag(info, VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT | VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT);
}

bool isSupported(const VkPhysicalDeviceImageFormatInfo2& info) {
  if (featuresOf(info.format, info.tiling) == 0 || hasFlag(info, VK_IMAGE_CREATE_PROTECTED_BIT)) return false;
  if (hasFlag(info, VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT) && !allowsResidency(info)) return false;
  const rast::Format& format = rast::formatOf(info.format);
  if (format.isYcbcr() && info.type != VK_IMAGE_TYPE_2D) return false;
  if (format.isCompressed() && info.type == VK_IMAGE_TYPE_1D) return false;

  VkImageUsageFlags usage = info.usage;
  if (const auto* stencil = find<VkImageStencilUsageCreateInfo>(info)) usage |= stencil->stencilUsage;
  const VkFormatFeatureFlags2 features = featuresOfViews(info);
  return std::all_of(kUsageNeeds.begin(), kUsageNeeds.end(),
                     [&](const UsageNeed& need) { return (usage & need.usage) == 0 || (features & need.anyOf) != 0; });
}

VkImageFormatProperties imageLimits(const VkPhysicalDeviceImageFormatInfo2& info) {
  const bool is3d = info.type == VK_IMAGE_TYPE_3D;
  const bool isCube = hasFlag(info, VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT);
  const uint32_t side = isCube ? rast::kMaxImageSideCube : rast::kMaxImageSide;
  const bool isYcbcr = rast::formatOf(info.format).isYcbcr();
  const bool multisampled = info.type == VK_IMAGE_TYPE_2D && info.tiling == VK_IMAGE_TILING_OPTIMAL && !isCube &&
                            !hasFlag(info, VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT) &&
                            (featuresOf(info.format, info.tiling) & kAttachmentFeatures) != 0;
  return {.maxExtent = {side, info.type == VK_IMAGE_TYPE_1D ? 1 : side, is3d ? rast::kMaxImageDepth : 1},
          .maxMipLevels = isYcbcr ? 1 : static_cast<uint32_t>(std::bit_width(side)),
          .maxArrayLayers = is3d ? 1 : rast::kMaxImageLayers,
          .sampleCounts = multisampled ? rast::kSampleCounts : 1,
          .maxResourceSize = rast::maxImageBytes(rast::formatOf(info.format))};
}

}  // namespace

void api::getPhysicalDeviceFormatProperties2(PhysicalDevice& /*device*/, VkFormat format,
                                             VkFormatProperties2* properties) {
  const rast::FormatFeatures features = rast::featuresOf(format);
  // Bit 31 and those above it have no name in the older flags.
  const auto narrow = [](VkFormatFeatureFlags2 flags) { return static_cast<VkFormatFeatureFlags>(flags & INT32_MAX); };
  properties->formatProperties = {narrow(features.linear), narrow(features.optimal), narrow(features.buffer)};
  if (auto* resolve = findOutput<VkSubpassResolvePerformanceQueryEXT>(*properties)) resolve->optimal = VK_TRUE;
  if (auto* wide = findOutput<VkFormatProperties3>(*properties)) {
    *wide = {wide->sType, wide->pNext, features.linear, features.optimal, features.buffer};
  }
}

void api::getPhysicalDeviceImageFormatProperties2(PhysicalDevice& /*device*/,
                                                  const VkPhysicalDeviceImageFormatInfo2* info,
                                                  VkImageFormatProperties2* properties) {
  properties->imageFormatProperties = {};
  if (!isSupported(*info)) failWith(VK_ERROR_FORMAT_NOT_SUPPORTED);
  const auto* external = find<VkPhysicalDeviceExternalImageFormatInfo>(*info);
  if (external != nullptr && external->handleType != 0) {
    const VkExternalMemoryProperties sharing =
        externalMemoryProperties(external->handleType, hasFlag(*info, VK_IMAGE_CREATE_SPARSE_BINDING_BIT));
    if (sharing.externalMemoryFeatures == 0) failWith(VK_ERROR_FORMAT_NOT_SUPPORTED);
    if (auto* out = findOutput<VkExternalImageFormatProperties>(*properties)) out->externalMemoryProperties = sharing;
  }
  if (auto* ycbcr = findOutput<VkSamplerYcbcrConversionImageFormatProperties>(*properties)) {
    ycbcr->combinedImageSamplerDescriptorCount = 1;
  }
  if (auto* hostCopy = findOutput<VkHostImageCopyDevicePerformanceQuery>(*properties)) {
    hostCopy->optimalDeviceAccess = hostCopy->identicalMemoryLayout = VK_TRUE;
  }
  properties->imageFormatProperties = imageLimits(*info);
}

void api::getPhysicalDeviceSparseImageFormatProperties2(PhysicalDevice& /*device*/,
                                                        const VkPhysicalDeviceSparseImageFormatInfo2* info,
                                                        uint32_t* count, VkSparseImageFormatProperties2* properties) {
  const VkPhysicalDeviceImageFormatInfo2 image{
      .format = info->format,
      .type = info->type,
      .tiling = info->tiling,
      .usage = info->usage,
      .flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT};
  std::vector<VkSparseImageFormatProperties> planes;
  if (info->samples == VK_SAMPLE_COUNT_1_BIT && isSupported(image))
    planes = sparsePropertiesOf(info->format, info->type);
  enumerate(planes, count, properties, [](auto& out, const auto& plane) { out.properties = plane; });
}

}  // namespace pumice::vk
