// Commands that the device reads from a buffer, which need VK_EXT_device_generated_commands.
#pragma once

#include "kit/pipelines.hpp"

namespace kit {

struct SequenceInfo {
  Pipeline pipeline;  // The one that is bound when they start.
  VkShaderStageFlags stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
  std::vector<VkIndirectCommandsLayoutTokenEXT> tokens;
  Buffer sequences;
  uint32_t stride = 0;
  VkIndirectExecutionSetEXT executionSet = VK_NULL_HANDLE;
};

inline VkIndirectCommandsLayoutTokenEXT token(VkIndirectCommandsTokenTypeEXT type, uint32_t offset,
                                              VkIndirectCommandsTokenDataEXT data = {}) {
  return {VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT, nullptr, type, data, offset};
}

// Makes the layout and the memory for preprocessing. The result runs every sequence of the buffer.
VkGeneratedCommandsInfoEXT prepareSequences(Device& device, const SequenceInfo& info);
void execute(const Device& device, VkCommandBuffer commands, const Pipeline& bound, VkGeneratedCommandsInfoEXT info);

}  // namespace kit
