#include "kit/pipelines.hpp"

namespace kit {
namespace {

struct VertexInput {
  explicit VertexInput(const std::vector<VertexStream>& streams) {
    for (const VertexStream& stream : streams) {
      const auto binding = uint32_t(bindings.size());
      bindings.push_back({binding, stream.stride, stream.rate});
      for (const auto& attribute : stream.attributes) {
        attributes.push_back({uint32_t(attributes.size()), binding, attribute.format, attribute.offset});
      }
    }
  }

  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
};

void describe(GraphicsState& state, const GraphicsInfo& info, const VertexInput& input) {
  if (info.vertex) state.addStage(VK_SHADER_STAGE_VERTEX_BIT, info.vertex);
  if (info.fragment) state.addStage(VK_SHADER_STAGE_FRAGMENT_BIT, info.fragment);
  state.vertexInput.vertexBindingDescriptionCount = uint32_t(input.bindings.size());
  state.vertexInput.pVertexBindingDescriptions = input.bindings.data();
  state.vertexInput.vertexAttributeDescriptionCount = uint32_t(input.attributes.size());
  state.vertexInput.pVertexAttributeDescriptions = input.attributes.data();
  state.assembly.topology = info.topology;
  state.tessellation.patchControlPoints = 3;
  state.viewport.viewportCount = state.viewport.scissorCount = 1;
  state.raster.cullMode = info.cull;
  state.raster.lineWidth = 1;
  state.multisample.rasterizationSamples = info.samples;
  state.attachments.assign(info.colors.size(), blendState(info.blend));
  state.rendering.colorAttachmentCount = uint32_t(info.colors.size());
  state.rendering.pColorAttachmentFormats = info.colors.data();
  if (aspectsOf(info.depth) & VK_IMAGE_ASPECT_STENCIL_BIT) state.rendering.stencilAttachmentFormat = info.depth;
  if (aspectsOf(info.depth) & VK_IMAGE_ASPECT_DEPTH_BIT) {
    state.rendering.depthAttachmentFormat = info.depth;
    state.depthStencil.depthTestEnable = VK_TRUE;
    state.depthStencil.depthWriteEnable = info.depthWrite;
    state.depthStencil.depthCompareOp = info.depthCompare;
  }

  VkGraphicsPipelineCreateInfo& pipeline = state.pipeline;
  pipeline.pNext = &state.rendering;
  pipeline.pVertexInputState = &state.vertexInput;
  pipeline.pInputAssemblyState = &state.assembly;
  pipeline.pTessellationState = &state.tessellation;
  pipeline.pViewportState = &state.viewport;
  pipeline.pRasterizationState = &state.raster;
  pipeline.pMultisampleState = &state.multisample;
  pipeline.pDepthStencilState = &state.depthStencil;
  pipeline.pColorBlendState = &state.blend;
}

}  // namespace

VkPipelineColorBlendAttachmentState blendState(Blend blend) {
  const VkBlendFactor kept = blend == Blend::Additive ? VK_BLEND_FACTOR_ONE : VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
  return {.blendEnable = blend != Blend::None,
          .srcColorBlendFactor = blend == Blend::Alpha ? VK_BLEND_FACTOR_SRC_ALPHA : VK_BLEND_FACTOR_ONE,
          .dstColorBlendFactor = kept,
          .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
          .dstAlphaBlendFactor = kept,
          .colorWriteMask = 0xf};
}

std::vector<VkDescriptorSetLayout> layoutsOf(const std::vector<Set>& sets) {
  std::vector<VkDescriptorSetLayout> layouts;
  layouts.reserve(sets.size());
  for (const Set& set : sets) layouts.push_back(set.layout);
  return layouts;
}

VkPipelineLayout makeLayout(Device& device, const std::vector<Set>& sets) {
  const std::vector<VkDescriptorSetLayout> layouts = layoutsOf(sets);
  return device.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                       VkPipelineLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                  .setLayoutCount = uint32_t(layouts.size()),
                                                  .pSetLayouts = layouts.data(),
                                                  .pushConstantRangeCount = 1,
                                                  .pPushConstantRanges = &kPushConstants});
}

VkShaderModule makeModule(Device& device, const Spirv& code) {
  return device.create(
      vkCreateShaderModule, vkDestroyShaderModule,
      VkShaderModuleCreateInfo{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size() * 4, code.data()});
}

Pipeline makePipeline(Device& device, const ComputeInfo& info) {
  Pipeline pipeline{.layout = makeLayout(device, info.sets), .bindPoint = VK_PIPELINE_BIND_POINT_COMPUTE};
  const Specialization specialization(info.constants);
  const VkComputePipelineCreateInfo create{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = info.flags,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
                info.shader, info.entry, specialization.info()},
      .layout = pipeline.layout};
  check(vkCreateComputePipelines(device, info.cache, 1, &create, nullptr, &pipeline.handle),
        "vkCreateComputePipelines");
  device.own(pipeline.handle, vkDestroyPipeline);
  return pipeline;
}

Pipeline makePipeline(Device& device, const GraphicsInfo& info) {
  const VertexInput input(info.streams);
  GraphicsState state;
  describe(state, info, input);
  state.pipeline.layout = makeLayout(device, info.sets);
  if (info.edit) info.edit(state);

  const Specialization specialization(info.constants);
  for (VkPipelineShaderStageCreateInfo& stage : state.stages) stage.pSpecializationInfo = specialization.info();
  const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                 uint32_t(state.dynamic.size()), state.dynamic.data()};
  state.blend.attachmentCount = uint32_t(state.attachments.size());
  state.blend.pAttachments = state.attachments.data();
  state.pipeline.stageCount = uint32_t(state.stages.size());
  state.pipeline.pStages = state.stages.data();
  state.pipeline.pDynamicState = &dynamic;

  Pipeline pipeline{.layout = state.pipeline.layout};
  check(vkCreateGraphicsPipelines(device, info.cache, 1, &state.pipeline, nullptr, &pipeline.handle),
        "vkCreateGraphicsPipelines");
  device.own(pipeline.handle, vkDestroyPipeline);
  return pipeline;
}

}  // namespace kit
