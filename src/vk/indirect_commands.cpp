#include "vk/indirect_commands.hpp"

#include "compiler/spirv/shader.hpp"
#include "rasterizer/state/graphics_state.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

IndirectCommandsLayout::Token readToken(const VkIndirectCommandsLayoutTokenEXT& given) {
  IndirectCommandsLayout::Token token{given.type, given.offset};
  const VkIndirectCommandsTokenDataEXT& data = given.data;
  switch (given.type) {
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_EXECUTION_SET_EXT:
      if (data.pExecutionSet->type == VK_INDIRECT_EXECUTION_SET_INFO_TYPE_SHADER_OBJECTS_EXT)
        token.shaderStages = data.pExecutionSet->shaderStages;
      break;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT:
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_SEQUENCE_INDEX_EXT:
      token.constants = data.pPushConstant->updateRange;
      checkLimit(uint64_t{token.constants.offset} + std::max<uint32_t>(token.constants.size, sizeof(uint32_t)),
                 spirv::kPushConstantBytes, "the end of a token's push constants", "maxPushConstantsSize");
      break;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_INDEX_BUFFER_EXT:
      token.hasDxgiFormat = data.pIndexBuffer->mode == VK_INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT;
      break;
    case VK_INDIRECT_COMMANDS_TOKEN_TYPE_VERTEX_BUFFER_EXT:
      token.vertexBinding = data.pVertexBuffer->vertexBindingUnit;
      checkLimit(uint64_t{token.vertexBinding} + 1, rast::kMaxVertexBindings, "the binding count",
                 "maxVertexInputBindings");
      break;
    default: break;
  }
  return token;
}

}  // namespace

IndirectCommandsLayout::IndirectCommandsLayout(const VkIndirectCommandsLayoutCreateInfoEXT& info)
    : stride(info.indirectStride) {
  for (const VkIndirectCommandsLayoutTokenEXT& token : spanOf(info.pTokens, info.tokenCount)) {
    tokens.push_back(readToken(token));
    if (token.type == VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT) bindPoint = BindPoint::Compute;
    if (token.type == VK_INDIRECT_COMMANDS_TOKEN_TYPE_TRACE_RAYS2_EXT) bindPoint = BindPoint::RayTracing;
  }
}

IndirectExecutionSet::IndirectExecutionSet(const VkIndirectExecutionSetCreateInfoEXT& info) {
  if (info.type == VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT) {
    pipelines.resize(info.info.pPipelineInfo->maxPipelineCount);
    pipelines.at(0) = from(info.info.pPipelineInfo->initialPipeline);
    return;
  }
  const VkIndirectExecutionSetShaderInfoEXT& given = *info.info.pShaderInfo;
  shaders.resize(given.maxShaderCount);
  for (uint32_t index = 0; index < given.shaderCount; ++index) shaders.at(index) = from(given.pInitialShaders[index]);
}

void api::createIndirectCommandsLayout(Device& device, const VkIndirectCommandsLayoutCreateInfoEXT* info,
                                       const VkAllocationCallbacks* callbacks, VkIndirectCommandsLayoutEXT* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyIndirectCommandsLayout(Device& device, IndirectCommandsLayout* layout,
                                        const VkAllocationCallbacks* callbacks) {
  device.destroy(layout, callbacks);
}

void api::createIndirectExecutionSet(Device& device, const VkIndirectExecutionSetCreateInfoEXT* info,
                                     const VkAllocationCallbacks* callbacks, VkIndirectExecutionSetEXT* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyIndirectExecutionSet(Device& device, IndirectExecutionSet* set,
                                      const VkAllocationCallbacks* callbacks) {
  device.destroy(set, callbacks);
}

void api::updateIndirectExecutionSetPipeline(Device& /*device*/, IndirectExecutionSet* set, uint32_t count,
                                             const VkWriteIndirectExecutionSetPipelineEXT* writes) {
  for (const auto& write : spanOf(writes, count)) set->pipelines.at(write.index) = from(write.pipeline);
}

void api::updateIndirectExecutionSetShader(Device& /*device*/, IndirectExecutionSet* set, uint32_t count,
                                           const VkWriteIndirectExecutionSetShaderEXT* writes) {
  for (const auto& write : spanOf(writes, count)) set->shaders.at(write.index) = from(write.shader);
}

}  // namespace pumice::vk
