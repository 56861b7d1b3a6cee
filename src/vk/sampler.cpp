#include "vk/sampler.hpp"

#include <algorithm>
#include <bit>

#include "util/float_mode.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

std::array<uint32_t, 4> borderOf(const VkSamplerCreateInfo& info) {
  constexpr auto kOne = std::bit_cast<uint32_t>(1.0F);
  switch (info.borderColor) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return {0, 0, 0, kOne};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return {0, 0, 0, 1};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return {kOne, kOne, kOne, kOne};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return {1, 1, 1, 1};
    case VK_BORDER_COLOR_FLOAT_CUSTOM_EXT:
    case VK_BORDER_COLOR_INT_CUSTOM_EXT:
      return std::to_array(findOrZero<VkSamplerCustomBorderColorCreateInfoEXT>(info).customBorderColor.uint32);
    default: return {};
  }
}

/// Vulkan wants it from one to maxSamplerAnisotropy. The kernels' loop relies on that, so anything else is clamped.
float anisotropyOf(const VkSamplerCreateInfo& info) {
  const FloatMode mode;
  if (info.anisotropyEnable == VK_FALSE) return 1;
  return info.maxAnisotropy > 1 ? std::min(info.maxAnisotropy, rast::kMaxAnisotropy) : 1;
}

rast::SamplerState stateOf(const VkSamplerCreateInfo& info) {
  return {.magFilter = info.magFilter,
          .minFilter = info.minFilter,
          .mipmapMode = info.mipmapMode,
          .addressModes = {info.addressModeU, info.addressModeV, info.addressModeW},
          .lodBias = info.mipLodBias,
          .minLod = info.minLod,
          .maxLod = info.maxLod,
          .maxAnisotropy = anisotropyOf(info),
          .compareOp = info.compareEnable != VK_FALSE ? info.compareOp : VK_COMPARE_OP_NEVER,
          .reduction = findOrZero<VkSamplerReductionModeCreateInfo>(info).reductionMode,
          .unnormalized = info.unnormalizedCoordinates != VK_FALSE,
          .nonSeamless = (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) != 0,
          .border = borderOf(info)};
}

}  // namespace

Sampler::Sampler(const VkSamplerCreateInfo& info) : descriptor(rast::describeSampler(stateOf(info))) {}

SamplerYcbcrConversion::SamplerYcbcrConversion(const VkSamplerYcbcrConversionCreateInfo& info)
    : conversion{.model = info.ycbcrModel,
                 .narrowRange = info.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
                 .midpointX = info.xChromaOffset == VK_CHROMA_LOCATION_MIDPOINT,
                 .midpointY = info.yChromaOffset == VK_CHROMA_LOCATION_MIDPOINT,
                 .components = info.components} {}

void api::createSampler(Device& device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks* callbacks,
                        VkSampler* handle) {
  device.create(handle, callbacks, *info);
  from(*handle)->descriptor.ticket = device.track(from(*handle));
}

void api::destroySampler(Device& device, Sampler* sampler, const VkAllocationCallbacks* callbacks) {
  device.destroy(sampler, callbacks);
}

void api::createSamplerYcbcrConversion(Device& device, const VkSamplerYcbcrConversionCreateInfo* info,
                                       const VkAllocationCallbacks* callbacks, VkSamplerYcbcrConversion* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroySamplerYcbcrConversion(Device& device, SamplerYcbcrConversion* conversion,
                                        const VkAllocationCallbacks* callbacks) {
  device.destroy(conversion, callbacks);
}

}  // namespace pumice::vk
