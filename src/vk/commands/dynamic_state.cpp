// The commands that set dynamic state. Each is a store to a field of the queue's graphics state.
#include <cstddef>

#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/graphics_state.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

/// Never written: its fields only name places in the state that the queue will have.
constexpr rast::GraphicsState kState{};

template <typename T>
void set(CommandBuffer& commands, const T& field, const std::type_identity_t<T>& value) {
  const ptrdiff_t offset = reinterpret_cast<const std::byte*>(&field) - reinterpret_cast<const std::byte*>(&kState);
  commands.record([=](Executor& executor) {
    executor.setState(*reinterpret_cast<T*>(reinterpret_cast<std::byte*>(&executor.state) + offset), value);
  });
}

template <typename T>
void setStencil(CommandBuffer& commands, VkStencilFaceFlags faces, T VkStencilOpState::*field, T value) {
  if ((faces & VK_STENCIL_FACE_FRONT_BIT) != 0) set(commands, kState.depthStencil.front.*field, value);
  if ((faces & VK_STENCIL_FACE_BACK_BIT) != 0) set(commands, kState.depthStencil.back.*field, value);
}

}  // namespace

void api::cmdSetPrimitiveTopology(CommandBuffer& commands, VkPrimitiveTopology topology) {
  set(commands, kState.assembly.topology, topology);
}

void api::cmdSetPrimitiveRestartEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.assembly.primitiveRestart, enable != VK_FALSE);
}

void api::cmdSetProvokingVertexMode(CommandBuffer& commands, VkProvokingVertexModeEXT mode) {
  set(commands, kState.assembly.provokingVertexLast, mode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT);
}

void api::cmdSetPatchControlPoints(CommandBuffer& commands, uint32_t count) {
  set(commands, kState.assembly.patchControlPoints, count);
}

void api::cmdSetTessellationDomainOrigin(CommandBuffer& commands, VkTessellationDomainOrigin origin) {
  set(commands, kState.assembly.domainOrigin, origin);
}

void api::cmdSetRasterizerDiscardEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.raster.discard, enable != VK_FALSE);
}

void api::cmdSetDepthClampEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.raster.depthClamp, enable != VK_FALSE);
}

void api::cmdSetDepthClipEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.raster.depthClip, enable != VK_FALSE ? rast::DepthClip::Enabled : rast::DepthClip::Disabled);
}

void api::cmdSetDepthClipNegativeOneToOne(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.raster.depthNegativeOneToOne, enable != VK_FALSE);
}

void api::cmdSetPolygonMode(CommandBuffer& commands, VkPolygonMode mode) {
  set(commands, kState.raster.polygonMode, mode);
}

void api::cmdSetCullMode(CommandBuffer& commands, VkCullModeFlags mode) { set(commands, kState.raster.cullMode, mode); }

void api::cmdSetFrontFace(CommandBuffer& commands, VkFrontFace face) { set(commands, kState.raster.frontFace, face); }

void api::cmdSetDepthBiasEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.raster.depthBias, enable != VK_FALSE);
}

void api::cmdSetLineWidth(CommandBuffer& commands, float width) { set(commands, kState.raster.lineWidth, width); }

void api::cmdSetLineRasterizationMode(CommandBuffer& commands, VkLineRasterizationModeEXT mode) {
  set(commands, kState.raster.lineMode, mode);
}

void api::cmdSetLineStippleEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.raster.lineStipple, enable != VK_FALSE);
}

void api::cmdSetRasterizationStream(CommandBuffer& commands, uint32_t stream) {
  set(commands, kState.raster.stream, stream);
}

void api::cmdSetRasterizationSamples(CommandBuffer& commands, VkSampleCountFlagBits samples) {
  set(commands, kState.multisample.samples, samples);
}

void api::cmdSetSampleMask(CommandBuffer& commands, VkSampleCountFlagBits /*samples*/, const VkSampleMask* mask) {
  set(commands, kState.multisample.sampleMask, mask != nullptr ? *mask : ~0U);
}

void api::cmdSetAlphaToCoverageEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.multisample.alphaToCoverage, enable != VK_FALSE);
}

void api::cmdSetAlphaToOneEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.multisample.alphaToOne, enable != VK_FALSE);
}

void api::cmdSetSampleLocationsEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.multisample.customLocations, enable != VK_FALSE);
}

void api::cmdSetDepthTestEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.depthStencil.depthTest, enable != VK_FALSE);
}

void api::cmdSetDepthWriteEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.depthStencil.depthWrite, enable != VK_FALSE);
}

void api::cmdSetDepthCompareOp(CommandBuffer& commands, VkCompareOp op) {
  set(commands, kState.depthStencil.depthCompare, op);
}

void api::cmdSetDepthBoundsTestEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.depthStencil.depthBoundsTest, enable != VK_FALSE);
}

void api::cmdSetStencilTestEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.depthStencil.stencilTest, enable != VK_FALSE);
}

void api::cmdSetLogicOpEnable(CommandBuffer& commands, VkBool32 enable) {
  set(commands, kState.blend.logicOpEnable, enable != VK_FALSE);
}

void api::cmdSetLogicOp(CommandBuffer& commands, VkLogicOp op) { set(commands, kState.blend.logicOp, op); }

void api::cmdSetBlendConstants(CommandBuffer& commands, const float* constants) {
  set(commands, kState.blend.constants, {constants[0], constants[1], constants[2], constants[3]});
}

void api::cmdSetColorWriteEnable(CommandBuffer& commands, uint32_t count, const VkBool32* enables) {
  set(commands, kState.blend.colorWriteEnables, colorWriteEnablesOf({enables, count}));
}

void api::cmdSetVertexInput(CommandBuffer& commands, uint32_t bindingCount,
                            const VkVertexInputBindingDescription2EXT* bindings, uint32_t attributeCount,
                            const VkVertexInputAttributeDescription2EXT* attributes) {
  rast::VertexInputState input;
  for (const auto& binding : spanOf(bindings, bindingCount)) {
    input.bindings.at(binding.binding) = {binding.stride, binding.divisor, binding.inputRate};
  }
  for (const auto& attribute : spanOf(attributes, attributeCount)) readAttribute(attribute, input);
  set(commands, kState.vertexInput, input);
}

void api::cmdSetViewport(CommandBuffer& commands, uint32_t first, uint32_t count, const VkViewport* viewports) {
  for (const VkViewport& viewport : spanOf(viewports, count))
    set(commands, kState.viewport.viewports.at(first++), viewport);
}

void api::cmdSetScissor(CommandBuffer& commands, uint32_t first, uint32_t count, const VkRect2D* scissors) {
  for (const VkRect2D& scissor : spanOf(scissors, count)) set(commands, kState.viewport.scissors.at(first++), scissor);
}

void api::cmdSetViewportWithCount(CommandBuffer& commands, uint32_t count, const VkViewport* viewports) {
  set(commands, kState.viewport.count, count);
  cmdSetViewport(commands, 0, count, viewports);
}

void api::cmdSetScissorWithCount(CommandBuffer& commands, uint32_t count, const VkRect2D* scissors) {
  cmdSetScissor(commands, 0, count, scissors);
}

void api::cmdSetDepthBias(CommandBuffer& commands, float constant, float clamp, float slope) {
  set(commands, kState.raster.depthBiasConstant, constant);
  set(commands, kState.raster.depthBiasClamp, clamp);
  set(commands, kState.raster.depthBiasSlope, slope);
}

void api::cmdSetLineStipple(CommandBuffer& commands, uint32_t factor, uint16_t pattern) {
  set(commands, kState.raster.lineStippleFactor, factor);
  set(commands, kState.raster.lineStipplePattern, pattern);
}

void api::cmdSetSampleLocations(CommandBuffer& commands, const VkSampleLocationsInfoEXT* info) {
  set(commands, kState.multisample.locations, sampleLocationsOf(*info));
}

void api::cmdSetDepthBounds(CommandBuffer& commands, float minimum, float maximum) {
  set(commands, kState.depthStencil.minDepthBounds, minimum);
  set(commands, kState.depthStencil.maxDepthBounds, maximum);
}

void api::cmdSetStencilCompareMask(CommandBuffer& commands, VkStencilFaceFlags faces, uint32_t mask) {
  setStencil(commands, faces, &VkStencilOpState::compareMask, mask);
}

void api::cmdSetStencilWriteMask(CommandBuffer& commands, VkStencilFaceFlags faces, uint32_t mask) {
  setStencil(commands, faces, &VkStencilOpState::writeMask, mask);
}

void api::cmdSetStencilReference(CommandBuffer& commands, VkStencilFaceFlags faces, uint32_t reference) {
  setStencil(commands, faces, &VkStencilOpState::reference, reference);
}

void api::cmdSetStencilOp(CommandBuffer& commands, VkStencilFaceFlags faces, VkStencilOp onFail, VkStencilOp onPass,
                          VkStencilOp onDepthFail, VkCompareOp compare) {
  setStencil(commands, faces, &VkStencilOpState::failOp, onFail);
  setStencil(commands, faces, &VkStencilOpState::passOp, onPass);
  setStencil(commands, faces, &VkStencilOpState::depthFailOp, onDepthFail);
  setStencil(commands, faces, &VkStencilOpState::compareOp, compare);
}

void api::cmdSetColorBlendEnable(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBool32* enables) {
  for (const VkBool32 enable : spanOf(enables, count))
    set(commands, kState.blend.attachments.at(first++).blendEnable, enable);
}

void api::cmdSetColorWriteMask(CommandBuffer& commands, uint32_t first, uint32_t count,
                               const VkColorComponentFlags* masks) {
  for (const VkFlags mask : spanOf(masks, count))
    set(commands, kState.blend.attachments.at(first++).colorWriteMask, mask);
}

void api::cmdSetColorBlendEquation(CommandBuffer& commands, uint32_t first, uint32_t count,
                                   const VkColorBlendEquationEXT* equations) {
  for (const VkColorBlendEquationEXT& equation : spanOf(equations, count)) {
    const VkPipelineColorBlendAttachmentState& attachment = kState.blend.attachments.at(first++);
    set(commands, attachment.srcColorBlendFactor, equation.srcColorBlendFactor);
    set(commands, attachment.dstColorBlendFactor, equation.dstColorBlendFactor);
    set(commands, attachment.colorBlendOp, equation.colorBlendOp);
    set(commands, attachment.srcAlphaBlendFactor, equation.srcAlphaBlendFactor);
    set(commands, attachment.dstAlphaBlendFactor, equation.dstAlphaBlendFactor);
    set(commands, attachment.alphaBlendOp, equation.alphaBlendOp);
  }
}

}  // namespace pumice::vk
