#include "kit/generated_commands.hpp"

namespace kit {
namespace {

VkDeviceAddress makePreprocessBuffer(Device& device, const VkMemoryRequirements& needs) {
  const VkBufferUsageFlags2CreateInfo usage{
      VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO, nullptr,
      VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT | VK_BUFFER_USAGE_2_SHADER_DEVICE_ADDRESS_BIT};
  const Buffer buffer{device.create(vkCreateBuffer, vkDestroyBuffer,
                                    VkBufferCreateInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &usage, 0, needs.size})};
  VkMemoryRequirements own;
  vkGetBufferMemoryRequirements(device, buffer.handle, &own);
  own.memoryTypeBits &= needs.memoryTypeBits;
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  check(vkBindBufferMemory(device, buffer.handle, device.allocate(own, 0, &addressable), 0), "vkBindBufferMemory");
  return addressOf(device, buffer);
}

}  // namespace

VkGeneratedCommandsInfoEXT prepareSequences(Device& device, const SequenceInfo& info) {
  VkIndirectCommandsLayoutEXT layout = device.create(
      KIT_FUNCTION(device, vkCreateIndirectCommandsLayoutEXT), KIT_FUNCTION(device, vkDestroyIndirectCommandsLayoutEXT),
      VkIndirectCommandsLayoutCreateInfoEXT{VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT, nullptr, 0,
                                            info.stages, info.stride, info.pipeline.layout,
                                            uint32_t(info.tokens.size()), info.tokens.data()});
  const auto count = uint32_t(info.sequences.size / info.stride);
  const VkGeneratedCommandsPipelineInfoEXT bound{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT, nullptr,
                                                 info.pipeline.handle};
  const VkGeneratedCommandsMemoryRequirementsInfoEXT query{
      VK_STRUCTURE_TYPE_GENERATED_COMMANDS_MEMORY_REQUIREMENTS_INFO_EXT, info.executionSet ? nullptr : &bound,
      info.executionSet, layout, count};
  VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  KIT_FUNCTION(device, vkGetGeneratedCommandsMemoryRequirementsEXT)(device, &query, &needs);
  const VkDeviceSize bytes = needs.memoryRequirements.size;
  return {.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT,
          .shaderStages = info.stages,
          .indirectExecutionSet = info.executionSet,
          .indirectCommandsLayout = layout,
          .indirectAddress = addressOf(device, info.sequences),
          .indirectAddressSize = info.sequences.size,
          .preprocessAddress = bytes != 0 ? makePreprocessBuffer(device, needs.memoryRequirements) : 0,
          .preprocessSize = bytes,
          .maxSequenceCount = count};
}

void execute(const Device& device, VkCommandBuffer commands, const Pipeline& bound, VkGeneratedCommandsInfoEXT info) {
  const VkGeneratedCommandsPipelineInfoEXT pipeline{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT, nullptr,
                                                    bound.handle};
  if (!info.indirectExecutionSet) info.pNext = &pipeline;
  KIT_FUNCTION(device, vkCmdExecuteGeneratedCommandsEXT)(commands, VK_FALSE, &info);
}

}  // namespace kit
