// From generated GLSL to a shader that a person can read, and on to SPIR-V.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "kit/pipelines.hpp"

namespace differential {

/// Indents `body`, and puts before it each line of `preamble` whose word occurs in it.
std::string completeShader(std::span<const std::pair<const char*, const char*>> preamble, const std::string& body);

/// `optimise` runs the passes of `spirv-opt -O`, whose phis and merged returns glslang itself never writes.
kit::Spirv compile(VkShaderStageFlagBits stage, const std::string& source, bool optimise, bool withLines = false);

}  // namespace differential
