// Pipelines from short descriptions. Every layout has 128 bytes of push constants for all stages.
#pragma once

#include <vector>

#include "kit/descriptors.hpp"

namespace kit {

using Spirv = std::vector<uint32_t>;

struct Pipeline {
  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipelineBindPoint bindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS;
};

inline constexpr VkPushConstantRange kPushConstants{VK_SHADER_STAGE_ALL, 0, 128};

std::vector<VkDescriptorSetLayout> layoutsOf(const std::vector<Set>& sets);
VkPipelineLayout makeLayout(Device& device, const std::vector<Set>& sets);

// Gives constants 0, 1 and so on. The vector must outlive it.
class Specialization {
 public:
  explicit Specialization(const std::vector<uint32_t>& constants) {
    for (uint32_t id = 0; id < constants.size(); ++id) entries_.push_back({id, id * 4, 4});
    info_ = {uint32_t(entries_.size()), entries_.data(), constants.size() * 4, constants.data()};
  }

  const VkSpecializationInfo* info() const { return entries_.empty() ? nullptr : &info_; }

 private:
  std::vector<VkSpecializationMapEntry> entries_;
  VkSpecializationInfo info_;
};

VkShaderModule makeModule(Device& device, const Spirv& code);

struct ComputeInfo {
  VkShaderModule shader = VK_NULL_HANDLE;
  std::vector<Set> sets;            // Only their layouts count.
  std::vector<uint32_t> constants;  // Specialization constants 0, 1 and so on.
  const char* entry = "main";
  VkPipelineCache cache = VK_NULL_HANDLE;
  VkPipelineCreateFlags flags = 0;
};

Pipeline makePipeline(Device& device, const ComputeInfo& info);

// One vertex buffer. Locations are numbered from 0, through all streams.
struct VertexStream {
  struct Attribute {
    VkFormat format;
    uint32_t offset;
  };
  uint32_t stride = 0;
  std::vector<Attribute> attributes;
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
};

enum class Blend { None, Alpha, Premultiplied, Additive };
VkPipelineColorBlendAttachmentState blendState(Blend blend);

// All that goes into vkCreateGraphicsPipelines, for GraphicsInfo::edit to change. Counts and pointers to the vectors
// are filled in afterwards.
struct GraphicsState {
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  std::vector<VkPipelineColorBlendAttachmentState> attachments;
  std::vector<VkDynamicState> dynamic{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  VkPipelineVertexInputStateCreateInfo vertexInput{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
  VkPipelineTessellationStateCreateInfo tessellation{VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO};
  VkPipelineViewportStateCreateInfo viewport{VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO};
  VkPipelineRasterizationStateCreateInfo raster{VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO};
  VkPipelineMultisampleStateCreateInfo multisample{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO};
  VkPipelineDepthStencilStateCreateInfo depthStencil{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  VkPipelineColorBlendStateCreateInfo blend{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
  VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO};
  VkGraphicsPipelineCreateInfo pipeline{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO};

  void addStage(VkShaderStageFlagBits stage, VkShaderModule module) {
    stages.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module, "main"});
  }
};

// For dynamic rendering, with a dynamic viewport and scissor. Counter-clockwise triangles face the front.
struct GraphicsInfo {
  VkShaderModule vertex = VK_NULL_HANDLE;
  VkShaderModule fragment = VK_NULL_HANDLE;
  std::vector<Set> sets;
  std::vector<uint32_t> constants;
  std::vector<VertexStream> streams;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  VkCullModeFlags cull = VK_CULL_MODE_NONE;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  std::vector<VkFormat> colors{VK_FORMAT_R8G8B8A8_UNORM};
  Blend blend = Blend::None;
  VkFormat depth = VK_FORMAT_UNDEFINED;  // With a format, depth is tested.
  VkCompareOp depthCompare = VK_COMPARE_OP_LESS_OR_EQUAL;
  bool depthWrite = true;
  VkPipelineCache cache = VK_NULL_HANDLE;
  std::function<void(GraphicsState&)> edit;
};

Pipeline makePipeline(Device& device, const GraphicsInfo& info);

}  // namespace kit
