// Shader objects, which need VK_EXT_shader_object. They have the kit's 128 bytes of push constants.
#pragma once

#include "kit/pipelines.hpp"

namespace kit {

struct ShaderInfo {
  VkShaderStageFlagBits stage;
  Spirv code;
  std::vector<Set> sets;            // Only their layouts count.
  std::vector<uint32_t> constants;  // Specialization constants 0, 1 and so on.
};

VkShaderEXT makeShader(Device& device, const ShaderInfo& info);

// Binds the two, and no shader between them.
void bindShaders(const Device& device, VkCommandBuffer commands, VkShaderEXT vertex, VkShaderEXT fragment);

// Sets all the state that a pipeline with this description would have, and a viewport of that size.
void setState(const Device& device, VkCommandBuffer commands, const GraphicsInfo& info, VkExtent2D size);

}  // namespace kit
