// A shader compiled apart from any pipeline, so that people can see what the back end makes of it.
#pragma once

#include "compiler/backend/kernel.hpp"
#include "compiler/spirv/shader.hpp"

namespace pumice::rast {

/// The code is never run, so this CPU need not support the back end. In a graphics stage, plain loads and stores stand
/// in for what a draw would fuse with it. Images are reached through calls.
backend::KernelReport describeStandalone(const spirv::Shader& shader, const Settings& settings);

}  // namespace pumice::rast
