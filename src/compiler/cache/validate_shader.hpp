#pragma once

#include "compiler/spirv/shader.hpp"

namespace pumice::cache {

/// Throws an Error unless the shader is one that the rasterizer can safely build a kernel from.
void validateShader(const spirv::Shader& shader);

}  // namespace pumice::cache
