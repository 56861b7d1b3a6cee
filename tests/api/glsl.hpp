// Shaders for tests, from source text. A mistake in the source throws, with the compiler's message.
#pragma once

#include <string>

#include "kit/pipelines.hpp"

namespace api {

// How a module tells of its source, whose file is then called "test.glsl".
enum class DebugInfo { None, OpLine, NonSemantic };

// For Vulkan 1.3. "#version 460" is supplied if the source has no version.
kit::Spirv compileGlsl(VkShaderStageFlagBits stage, const std::string& source, DebugInfo debug = DebugInfo::None);

// SPIR-V assembly, for what glslang does not write.
kit::Spirv assembleSpirv(const std::string& source);

}  // namespace api
