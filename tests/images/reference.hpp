// Sampling as the Vulkan specification writes it, one sample at a time and in doubles.
#pragma once

#include "lab.hpp"

namespace pumice::rast {

/// For an operation with an explicit level of detail. A border is opaque white.
Color referenceSample(const TestImage& image, const SamplerState& sampler, spirv::ImageOp op, const Lane& lane);

}  // namespace pumice::rast
