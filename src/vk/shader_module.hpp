// A shader module is SPIR-V that has been checked and indexed. Nothing is compiled until a pipeline names it.
#pragma once

#include "compiler/spirv/module.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct ShaderModule : Object {
  explicit ShaderModule(const VkShaderModuleCreateInfo& info)
      : code({reinterpret_cast<const std::byte*>(info.pCode), info.codeSize}) {}

  spirv::Module code;
};

}  // namespace pumice::vk
