// A shader compiled apart from any pipeline, so that people can see what the back end makes of it.
#pragma once

#include "rasterizer/device/device.hpp"
#include "rasterizer/kernels/descriptors.hpp"

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

/// A layout with just the bindings that the shader uses.
PipelineLayout layoutFor(const spirv::Shader& shader);

/// For a graphics stage. Plain loads and stores stand in for what a draw would fuse with it, and images are reached
/// through calls.
backend::KernelReport describeStandalone(Device& device, const spirv::Shader& shader);

}  // namespace pumice::rast
