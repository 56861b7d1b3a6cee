#pragma once

#include "rasterizer/images/descriptors.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct Sampler : Object {
  explicit Sampler(const VkSamplerCreateInfo& info) : descriptor(rast::describeSampler(info)) {}

  rast::SamplerDescriptor descriptor;
};

/// The image view applies it, so samplers ignore it.
struct SamplerYcbcrConversion : Object {
  explicit SamplerYcbcrConversion(const VkSamplerYcbcrConversionCreateInfo& createInfo) : info(createInfo) {
    info.pNext = nullptr;
  }

  VkSamplerYcbcrConversionCreateInfo info;
};

}  // namespace pumice::vk
