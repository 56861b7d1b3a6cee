// What can be presented to a surface: its formats, modes and sizes.
#include <algorithm>
#include <array>

#include "rasterizer/images/image.hpp"
#include "vk/idioms.hpp"
#include "vk/wsi/surface.hpp"

namespace pumice::vk {

namespace {

constexpr std::array<VkSurfaceFormatKHR, 2> kFormats{{{VK_FORMAT_B8G8R8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
                                                      {VK_FORMAT_B8G8R8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR}}};

/// They differ only in whether a frame waits for its turn, so a swapchain can change between any two.
constexpr std::array kPresentModes{VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_KHR,
                                   VK_PRESENT_MODE_FIFO_RELAXED_KHR};

}  // namespace

void api::getPhysicalDeviceSurfaceSupport(PhysicalDevice& /*device*/, uint32_t /*family*/, Surface* surface,
                                          VkBool32* supported) {
  *supported = static_cast<VkBool32>(surface->isOurs() && surface->open()->isUsable());
}

void api::getPhysicalDeviceSurfaceCapabilities(PhysicalDevice& /*device*/, Surface* surface,
                                               VkSurfaceCapabilitiesKHR* capabilities) {
  const VkExtent2D size = surface->open()->size();
  const bool anySize = size.width == Window::kAnySize.width;
  // On X11 the window's visual decides whether alpha counts.
  const VkFlags alpha = anySize ? VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR : VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR;
  *capabilities = {.minImageCount = 2,
                   .currentExtent = size,
                   .minImageExtent = anySize ? VkExtent2D{1, 1} : size,
                   .maxImageExtent = anySize ? VkExtent2D{rast::kMaxImageSide, rast::kMaxImageSide} : size,
                   .maxImageArrayLayers = 1,
                   .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                   .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                   .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | alpha,
                   .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                          VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                          VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
}

void api::getPhysicalDeviceSurfaceCapabilities2(PhysicalDevice& device, const VkPhysicalDeviceSurfaceInfo2KHR* info,
                                                VkSurfaceCapabilities2KHR* capabilities) {
  getPhysicalDeviceSurfaceCapabilities(device, from(info->surface), &capabilities->surfaceCapabilities);
  if (auto* protection = findOutput<VkSurfaceProtectedCapabilitiesKHR>(*capabilities))
    protection->supportsProtected = VK_FALSE;
  if (auto* scaling = findOutput<VkSurfacePresentScalingCapabilitiesEXT>(*capabilities)) {
    const VkSurfaceCapabilitiesKHR& plain = capabilities->surfaceCapabilities;
    *scaling = {.sType = scaling->sType,
                .pNext = scaling->pNext,
                .minScaledImageExtent = plain.minImageExtent,
                .maxScaledImageExtent = plain.maxImageExtent};
  }
  if (auto* compatible = findOutput<VkSurfacePresentModeCompatibilityEXT>(*capabilities)) {
    // Even a list that is cut short must have the mode that was asked about.
    auto modes = kPresentModes;
    auto* const asked = std::ranges::find(modes, findOrZero<VkSurfacePresentModeEXT>(*info).presentMode);
    std::rotate(modes.begin(), asked, modes.end());
    enumerate(modes, &compatible->presentModeCount, compatible->pPresentModes);
  }
}

VkResult api::getPhysicalDeviceSurfaceFormats(PhysicalDevice& /*device*/, Surface* /*surface*/, uint32_t* count,
                                              VkSurfaceFormatKHR* formats) {
  return enumerate(kFormats, count, formats);
}

VkResult api::getPhysicalDeviceSurfaceFormats2(PhysicalDevice& /*device*/,
                                               const VkPhysicalDeviceSurfaceInfo2KHR* /*info*/, uint32_t* count,
                                               VkSurfaceFormat2KHR* formats) {
  return enumerate(kFormats, count, formats, [](auto& out, const auto& format) { out.surfaceFormat = format; });
}

VkResult api::getPhysicalDeviceSurfacePresentModes(PhysicalDevice& /*device*/, Surface* /*surface*/, uint32_t* count,
                                                   VkPresentModeKHR* modes) {
  return enumerate(kPresentModes, count, modes);
}

VkResult api::getPhysicalDevicePresentRectangles(PhysicalDevice& /*device*/, Surface* surface, uint32_t* count,
                                                 VkRect2D* rectangles) {
  return enumerate(std::array{VkRect2D{{}, surface->open()->size()}}, count, rectangles);
}

void api::getDeviceGroupPresentCapabilities(Device& /*device*/, VkDeviceGroupPresentCapabilitiesKHR* capabilities) {
  *capabilities = {capabilities->sType, capabilities->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
}

void api::getDeviceGroupSurfacePresentModes(Device& /*device*/, Surface* /*surface*/,
                                            VkDeviceGroupPresentModeFlagsKHR* modes) {
  *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
}

}  // namespace pumice::vk
