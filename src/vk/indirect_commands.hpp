// The objects of device-generated commands: a layout says what the bytes of a sequence mean, and an execution set holds
// the pipelines or shaders that a sequence can choose from.
#pragma once

#include <vector>

#include "vk/bind_point.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct IndirectCommandsLayout : Object {
  struct Token {
    VkIndirectCommandsTokenTypeEXT type;
    uint32_t offset;  ///< In a sequence.
    // By type.
    VkPushConstantRange constants{};
    uint32_t vertexBinding = 0;
    bool hasDxgiFormat = false;
    VkShaderStageFlags shaderStages = 0;  ///< Of an execution set. Zero for one of pipelines.
  };

  explicit IndirectCommandsLayout(const VkIndirectCommandsLayoutCreateInfoEXT& info);

  std::vector<Token> tokens;
  uint32_t stride;
  BindPoint bindPoint = BindPoint::Graphics;
};

/// The application may write some slots while a queue reads others, so their number is fixed. Those not written are
/// null.
struct IndirectExecutionSet : Object {
  explicit IndirectExecutionSet(const VkIndirectExecutionSetCreateInfoEXT& info);

  // One of these is empty.
  std::vector<const Pipeline*> pipelines;
  std::vector<const Shader*> shaders;
};

}  // namespace pumice::vk
