#include "kit/shader_objects.hpp"

#include <array>

namespace kit {
namespace {

void setVertexInput(const Device& device, VkCommandBuffer commands, const std::vector<VertexStream>& streams) {
  std::vector<VkVertexInputBindingDescription2EXT> bindings;
  std::vector<VkVertexInputAttributeDescription2EXT> attributes;
  for (const VertexStream& stream : streams) {
    const auto binding = uint32_t(bindings.size());
    bindings.push_back(
        {VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, nullptr, binding, stream.stride, stream.rate, 1});
    for (const auto& attribute : stream.attributes) {
      attributes.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, nullptr,
                            uint32_t(attributes.size()), binding, attribute.format, attribute.offset});
    }
  }
  KIT_FUNCTION(device, vkCmdSetVertexInputEXT)
  (commands, uint32_t(bindings.size()), bindings.data(), uint32_t(attributes.size()), attributes.data());
}

void setBlending(const Device& device, VkCommandBuffer commands, const GraphicsInfo& info) {
  const VkPipelineColorBlendAttachmentState state = blendState(info.blend);
  const VkColorBlendEquationEXT equation{state.srcColorBlendFactor, state.dstColorBlendFactor, state.colorBlendOp,
                                         state.srcAlphaBlendFactor, state.dstAlphaBlendFactor, state.alphaBlendOp};
  KIT_FUNCTION(device, vkCmdSetLogicOpEnableEXT)(commands, VK_FALSE);
  for (uint32_t index = 0; index < info.colors.size(); ++index) {
    KIT_FUNCTION(device, vkCmdSetColorBlendEnableEXT)(commands, index, 1, &state.blendEnable);
    KIT_FUNCTION(device, vkCmdSetColorBlendEquationEXT)(commands, index, 1, &equation);
    KIT_FUNCTION(device, vkCmdSetColorWriteMaskEXT)(commands, index, 1, &state.colorWriteMask);
  }
}

}  // namespace

VkShaderEXT makeShader(Device& device, const ShaderInfo& info) {
  const std::vector<VkDescriptorSetLayout> layouts = layoutsOf(info.sets);
  const Specialization specialization(info.constants);
  const VkShaderCreateInfoEXT create{
      .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
      .stage = info.stage,
      .nextStage = info.stage == VK_SHADER_STAGE_VERTEX_BIT ? VkFlags{VK_SHADER_STAGE_FRAGMENT_BIT} : 0,
      .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
      .codeSize = info.code.size() * 4,
      .pCode = info.code.data(),
      .pName = "main",
      .setLayoutCount = uint32_t(layouts.size()),
      .pSetLayouts = layouts.data(),
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &kPushConstants,
      .pSpecializationInfo = specialization.info()};
  VkShaderEXT shader = VK_NULL_HANDLE;
  check(KIT_FUNCTION(device, vkCreateShadersEXT)(device, 1, &create, nullptr, &shader), "vkCreateShadersEXT");
  return device.own(shader, KIT_FUNCTION(device, vkDestroyShaderEXT));
}

void bindShaders(const Device& device, VkCommandBuffer commands, VkShaderEXT vertex, VkShaderEXT fragment) {
  constexpr std::array kStages{VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT,
                               VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                               VK_SHADER_STAGE_GEOMETRY_BIT};
  const std::array<VkShaderEXT, kStages.size()> shaders{vertex, fragment};
  KIT_FUNCTION(device, vkCmdBindShadersEXT)(commands, kStages.size(), kStages.data(), shaders.data());
}

void setState(const Device& device, VkCommandBuffer commands, const GraphicsInfo& info, VkExtent2D size) {
  setVertexInput(device, commands, info.streams);
  vkCmdSetPrimitiveTopology(commands, info.topology);
  vkCmdSetPrimitiveRestartEnable(commands, VK_FALSE);

  const VkViewport viewport{0, 0, float(size.width), float(size.height), 0, 1};
  const VkRect2D scissor{{}, size};
  vkCmdSetViewportWithCount(commands, 1, &viewport);
  vkCmdSetScissorWithCount(commands, 1, &scissor);
  vkCmdSetRasterizerDiscardEnable(commands, VK_FALSE);
  vkCmdSetCullMode(commands, info.cull);
  vkCmdSetFrontFace(commands, VK_FRONT_FACE_COUNTER_CLOCKWISE);
  vkCmdSetLineWidth(commands, 1);
  vkCmdSetDepthBiasEnable(commands, VK_FALSE);
  KIT_FUNCTION(device, vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
  KIT_FUNCTION(device, vkCmdSetDepthClampEnableEXT)(commands, VK_FALSE);

  const VkSampleMask mask = ~0U;
  KIT_FUNCTION(device, vkCmdSetRasterizationSamplesEXT)(commands, info.samples);
  KIT_FUNCTION(device, vkCmdSetSampleMaskEXT)(commands, info.samples, &mask);
  KIT_FUNCTION(device, vkCmdSetAlphaToCoverageEnableEXT)(commands, VK_FALSE);
  KIT_FUNCTION(device, vkCmdSetAlphaToOneEnableEXT)(commands, VK_FALSE);

  vkCmdSetDepthTestEnable(commands, info.depth != VK_FORMAT_UNDEFINED);
  vkCmdSetDepthWriteEnable(commands, info.depthWrite);
  vkCmdSetDepthCompareOp(commands, info.depthCompare);
  vkCmdSetDepthBoundsTestEnable(commands, VK_FALSE);
  vkCmdSetStencilTestEnable(commands, VK_FALSE);
  setBlending(device, commands, info);
}

}  // namespace kit
