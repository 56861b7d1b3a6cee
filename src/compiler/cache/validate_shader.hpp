// A shader that was read from a cache is checked as the front end would have made it, before any code relies on it.
#pragma once

#include "compiler/spirv/shader.hpp"

namespace pumice::cache {

/// Throws an Error unless the shader is one that the rasterizer can safely build a kernel from.
void validateShader(const spirv::Shader& shader);

}  // namespace pumice::cache
