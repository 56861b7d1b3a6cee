// Samplers and YCbCr conversions, each kept in the form that the rasterizer takes.
#pragma once

#include "rasterizer/images/descriptors.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct Sampler : Object {
  explicit Sampler(const VkSamplerCreateInfo& info);

  rast::SamplerDescriptor descriptor;
};

/// The image view applies it, so samplers ignore it.
struct SamplerYcbcrConversion : Object {
  explicit SamplerYcbcrConversion(const VkSamplerYcbcrConversionCreateInfo& info);

  rast::YcbcrConversion conversion;
};

}  // namespace pumice::vk
