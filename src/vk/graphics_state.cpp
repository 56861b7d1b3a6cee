#include "vk/graphics_state.hpp"

#include <algorithm>
#include <cstddef>

#include "vk/idioms.hpp"
#include "vk/render_pass.hpp"

namespace pumice::vk {
namespace {

bool isTrue(VkBool32 value) { return value != VK_FALSE; }

void readVertexInput(const VkPipelineVertexInputStateCreateInfo& info, rast::VertexInputState& state) {
  for (const auto& binding : spanOf(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    state.bindings.at(binding.binding) = {binding.stride, 1, binding.inputRate};
  }
  for (const auto& attribute : spanOf(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    readAttribute(attribute, state);
  }
  if (const auto* divisors = find<VkPipelineVertexInputDivisorStateCreateInfoEXT>(info)) {
    for (const auto& binding : spanOf(divisors->pVertexBindingDivisors, divisors->vertexBindingDivisorCount)) {
      state.bindings.at(binding.binding).divisor = binding.divisor;
    }
  }
}

void readTessellation(const VkPipelineTessellationStateCreateInfo& info, rast::AssemblyState& state) {
  state.patchControlPoints = info.patchControlPoints;
  if (const auto* domain = find<VkPipelineTessellationDomainOriginStateCreateInfo>(info)) {
    state.domainOrigin = domain->domainOrigin;
  }
}

void readRasterization(const VkPipelineRasterizationStateCreateInfo& info, rast::GraphicsState& state) {
  rast::RasterState& raster = state.raster;
  raster = {.discard = isTrue(info.rasterizerDiscardEnable),
            .depthClamp = isTrue(info.depthClampEnable),
            .polygonMode = info.polygonMode,
            .cullMode = info.cullMode,
            .frontFace = info.frontFace,
            .depthBias = isTrue(info.depthBiasEnable),
            .depthBiasConstant = info.depthBiasConstantFactor,
            .depthBiasClamp = info.depthBiasClamp,
            .depthBiasSlope = info.depthBiasSlopeFactor,
            .lineWidth = info.lineWidth};
  if (const auto* clip = find<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(info)) {
    raster.depthClip = isTrue(clip->depthClipEnable) ? rast::DepthClip::Enabled : rast::DepthClip::Disabled;
  }
  if (const auto* line = find<VkPipelineRasterizationLineStateCreateInfoEXT>(info)) {
    raster.lineMode = line->lineRasterizationMode;
    raster.lineStipple = isTrue(line->stippledLineEnable);
    raster.lineStipplePattern = line->lineStipplePattern;
    raster.lineStippleFactor = line->lineStippleFactor;
  }
  if (const auto* stream = find<VkPipelineRasterizationStateStreamCreateInfoEXT>(info)) {
    raster.stream = stream->rasterizationStream;
  }
  if (const auto* provoking = find<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(info)) {
    state.assembly.provokingVertexLast = provoking->provokingVertexMode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  }
}

void readDepthStencil(const VkPipelineDepthStencilStateCreateInfo& info, rast::DepthStencilState& state) {
  state = {.depthTest = isTrue(info.depthTestEnable),
           .depthWrite = isTrue(info.depthWriteEnable),
           .depthBoundsTest = isTrue(info.depthBoundsTestEnable),
           .stencilTest = isTrue(info.stencilTestEnable),
           .depthCompare = info.depthCompareOp,
           .minDepthBounds = info.minDepthBounds,
           .maxDepthBounds = info.maxDepthBounds,
           .front = info.front,
           .back = info.back};
}

class StateReader {
 public:
  StateReader(const VkGraphicsPipelineCreateInfo& info, PartialState& target)
      : info_(info), target_(target), state_(target.values) {
    if (info.pDynamicState != nullptr)
      dynamic_ = {info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount};
    if (info.renderPass != VK_NULL_HANDLE) subpass_ = &from(info.renderPass)->subpasses.at(info.subpass);
  }

  void readVertexInputPart() {
    mark(true, state_.vertexInput, state_.assembly.topology, state_.assembly.primitiveRestart);
    if (!isDynamic(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) && info_.pVertexInputState != nullptr) {
      readVertexInput(*info_.pVertexInputState, state_.vertexInput);
    }
    if (const auto* assembly = info_.pInputAssemblyState) {
      state_.assembly.topology = assembly->topology;
      state_.assembly.primitiveRestart = isTrue(assembly->primitiveRestartEnable);
    }
  }

  /// Gives whether rasterization is off for good.
  bool readPreRasterizationPart() {
    rast::AssemblyState& assembly = state_.assembly;
    mark(true, assembly.provokingVertexLast, assembly.patchControlPoints, assembly.domainOrigin, state_.viewport.count,
         state_.viewport.viewports, state_.viewport.scissors, state_.raster);
    if (info_.pRasterizationState != nullptr) readRasterization(*info_.pRasterizationState, state_);
    if (tessellates() && info_.pTessellationState != nullptr) readTessellation(*info_.pTessellationState, assembly);
    if (state_.raster.discard && !isDynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE)) return true;
    if (info_.pViewportState != nullptr) readViewports(*info_.pViewportState);
    return false;
  }

  /// Without a render pass or the output part, nothing tells whether there will be a depth attachment.
  void readFragmentPart(bool hasOutputPart) {
    mark(true, state_.depthStencil);
    readMultisample();
    bool used = subpass_ != nullptr ? subpass_->usesDepthOrStencil() : !hasOutputPart;
    if (const auto* formats = subpass_ == nullptr ? find<VkPipelineRenderingCreateInfo>(info_) : nullptr) {
      used |= formats->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
              formats->stencilAttachmentFormat != VK_FORMAT_UNDEFINED;
    }
    if (used && info_.pDepthStencilState != nullptr) readDepthStencil(*info_.pDepthStencilState, state_.depthStencil);
  }

  void readOutputPart() {
    mark(true, state_.blend, state_.multisample);
    readMultisample();
    const auto* formats = find<VkPipelineRenderingCreateInfo>(info_);
    const bool used =
        subpass_ != nullptr ? subpass_->usesColor() : formats != nullptr && formats->colorAttachmentCount != 0;
    if (used && info_.pColorBlendState != nullptr) readBlend(*info_.pColorBlendState);
  }

  void leaveOutDynamicState() {
    for (const VkDynamicState state : dynamic_) leaveOut(state);
  }

 private:
  bool isDynamic(VkDynamicState state) const {
    return std::find(dynamic_.begin(), dynamic_.end(), state) != dynamic_.end();
  }

  bool tessellates() const {
    return std::any_of(info_.pStages, info_.pStages + info_.stageCount,
                       [](const auto& stage) { return stage.stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT; });
  }

  void markBytes(bool counts, const void* field, size_t bytes) {
    const ptrdiff_t offset = static_cast<const std::byte*>(field) - reinterpret_cast<const std::byte*>(&state_);
    std::fill_n(target_.counts.begin() + offset, bytes, counts);
  }

  template <typename... Fields>
  void mark(bool counts, const Fields&... fields) {
    (markBytes(counts, &fields, sizeof fields), ...);
  }

  void readViewports(const VkPipelineViewportStateCreateInfo& info) {
    rast::ViewportState& viewport = state_.viewport;
    viewport.count = std::min(info.viewportCount, rast::kMaxViewports);
    if (!isDynamic(VK_DYNAMIC_STATE_VIEWPORT) && !isDynamic(VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT)) {
      std::copy_n(info.pViewports, viewport.count, viewport.viewports.begin());
    }
    if (!isDynamic(VK_DYNAMIC_STATE_SCISSOR) && !isDynamic(VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT)) {
      std::copy_n(info.pScissors, std::min(info.scissorCount, rast::kMaxViewports), viewport.scissors.begin());
    }
    if (const auto* control = find<VkPipelineViewportDepthClipControlCreateInfoEXT>(info)) {
      state_.raster.depthNegativeOneToOne = isTrue(control->negativeOneToOne);
    }
  }

  void readMultisample() {
    const VkPipelineMultisampleStateCreateInfo* info = info_.pMultisampleState;
    if (info == nullptr) return;
    rast::MultisampleState& state = state_.multisample;
    mark(true, state);
    state = {.samples = info->rasterizationSamples,
             .sampleShading = isTrue(info->sampleShadingEnable),
             .minSampleShading = info->minSampleShading,
             .alphaToCoverage = isTrue(info->alphaToCoverageEnable),
             .alphaToOne = isTrue(info->alphaToOneEnable)};
    if (!isDynamic(VK_DYNAMIC_STATE_SAMPLE_MASK_EXT) && info->pSampleMask != nullptr)
      state.sampleMask = *info->pSampleMask;
    if (const auto* custom = find<VkPipelineSampleLocationsStateCreateInfoEXT>(*info)) {
      state.customLocations = isTrue(custom->sampleLocationsEnable);
      const bool mayBeUsed = state.customLocations || isDynamic(VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_ENABLE_EXT);
      if (mayBeUsed && !isDynamic(VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT)) {
        state.locations = sampleLocationsOf(custom->sampleLocationsInfo);
      }
    }
  }

  void readBlend(const VkPipelineColorBlendStateCreateInfo& info) {
    rast::BlendState& state = state_.blend;
    state.logicOpEnable = isTrue(info.logicOpEnable);
    state.logicOp = info.logicOp;
    std::copy_n(info.blendConstants, state.constants.size(), state.constants.begin());
    if (!isDynamic(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) || !isDynamic(VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) ||
        !isDynamic(VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT)) {
      std::copy_n(info.pAttachments, std::min(info.attachmentCount, rast::kMaxColorAttachments),
                  state.attachments.begin());
    }
    const auto* writes = find<VkPipelineColorWriteCreateInfoEXT>(info);
    if (writes != nullptr && !isDynamic(VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT)) {
      state.colorWriteEnables = colorWriteEnablesOf({writes->pColorWriteEnables, writes->attachmentCount});
    }
  }

  void leaveOut(VkDynamicState dynamic) {
    auto& [vertexInput, assembly, viewport, raster, multisample, depthStencil, blend] = state_;
    const VkStencilOpState& front = depthStencil.front;
    const VkStencilOpState& back = depthStencil.back;
    switch (dynamic) {
      case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT: return mark(false, vertexInput);
      case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
        for (const rast::VertexBinding& binding : vertexInput.bindings) mark(false, binding.stride);
        return;
      case VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY: return mark(false, assembly.topology);
      case VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE: return mark(false, assembly.primitiveRestart);
      case VK_DYNAMIC_STATE_PROVOKING_VERTEX_MODE_EXT: return mark(false, assembly.provokingVertexLast);
      case VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT: return mark(false, assembly.patchControlPoints);
      case VK_DYNAMIC_STATE_TESSELLATION_DOMAIN_ORIGIN_EXT: return mark(false, assembly.domainOrigin);
      case VK_DYNAMIC_STATE_VIEWPORT: return mark(false, viewport.viewports);
      case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT: return mark(false, viewport.viewports, viewport.count);
      case VK_DYNAMIC_STATE_SCISSOR:
      case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT: return mark(false, viewport.scissors);
      case VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE: return mark(false, raster.discard);
      case VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT: return mark(false, raster.depthClamp);
      case VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT: return mark(false, raster.depthClip);
      case VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT: return mark(false, raster.depthNegativeOneToOne);
      case VK_DYNAMIC_STATE_POLYGON_MODE_EXT: return mark(false, raster.polygonMode);
      case VK_DYNAMIC_STATE_CULL_MODE: return mark(false, raster.cullMode);
      case VK_DYNAMIC_STATE_FRONT_FACE: return mark(false, raster.frontFace);
      case VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE: return mark(false, raster.depthBias);
      case VK_DYNAMIC_STATE_DEPTH_BIAS:
        return mark(false, raster.depthBiasConstant, raster.depthBiasClamp, raster.depthBiasSlope);
      case VK_DYNAMIC_STATE_LINE_WIDTH: return mark(false, raster.lineWidth);
      case VK_DYNAMIC_STATE_LINE_RASTERIZATION_MODE_EXT: return mark(false, raster.lineMode);
      case VK_DYNAMIC_STATE_LINE_STIPPLE_ENABLE_EXT: return mark(false, raster.lineStipple);
      case VK_DYNAMIC_STATE_LINE_STIPPLE_EXT: return mark(false, raster.lineStipplePattern, raster.lineStippleFactor);
      case VK_DYNAMIC_STATE_RASTERIZATION_STREAM_EXT: return mark(false, raster.stream);
      case VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT: return mark(false, multisample.samples);
      case VK_DYNAMIC_STATE_SAMPLE_MASK_EXT: return mark(false, multisample.sampleMask);
      case VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT: return mark(false, multisample.alphaToCoverage);
      case VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT: return mark(false, multisample.alphaToOne);
      case VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_ENABLE_EXT: return mark(false, multisample.customLocations);
      case VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT: return mark(false, multisample.locations);
      case VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE: return mark(false, depthStencil.depthTest);
      case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE: return mark(false, depthStencil.depthWrite);
      case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP: return mark(false, depthStencil.depthCompare);
      case VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE: return mark(false, depthStencil.depthBoundsTest);
      case VK_DYNAMIC_STATE_DEPTH_BOUNDS: return mark(false, depthStencil.minDepthBounds, depthStencil.maxDepthBounds);
      case VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE: return mark(false, depthStencil.stencilTest);
      case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK: return mark(false, front.compareMask, back.compareMask);
      case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK: return mark(false, front.writeMask, back.writeMask);
      case VK_DYNAMIC_STATE_STENCIL_REFERENCE: return mark(false, front.reference, back.reference);
      case VK_DYNAMIC_STATE_STENCIL_OP:
        for (const auto* face : {&front, &back})
          mark(false, face->failOp, face->passOp, face->depthFailOp, face->compareOp);
        return;
      case VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT: return mark(false, blend.logicOpEnable);
      case VK_DYNAMIC_STATE_LOGIC_OP_EXT: return mark(false, blend.logicOp);
      case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT: return mark(false, blend.colorWriteEnables);
      case VK_DYNAMIC_STATE_BLEND_CONSTANTS: return mark(false, blend.constants);
      default:
        for (const VkPipelineColorBlendAttachmentState& attachment : blend.attachments) leaveOut(dynamic, attachment);
    }
  }

  void leaveOut(VkDynamicState dynamic, const VkPipelineColorBlendAttachmentState& attachment) {
    if (dynamic == VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) mark(false, attachment.blendEnable);
    if (dynamic == VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT) mark(false, attachment.colorWriteMask);
    if (dynamic == VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) {
      markBytes(false, &attachment.srcColorBlendFactor, sizeof(VkColorBlendEquationEXT));
    }
  }

  const VkGraphicsPipelineCreateInfo& info_;
  PartialState& target_;
  rast::GraphicsState& state_;
  std::span<const VkDynamicState> dynamic_;
  const Subpass* subpass_ = nullptr;
};

}  // namespace

void PartialState::merge(const PartialState& other) {
  auto* target = reinterpret_cast<std::byte*>(&values);
  const auto* source = reinterpret_cast<const std::byte*>(&other.values);
  for (size_t index = 0; index < counts.size(); ++index) {
    if (!other.counts[index]) continue;
    target[index] = source[index];
    counts[index] = true;
  }
}

PartialState readGraphicsState(const VkGraphicsPipelineCreateInfo& info, VkGraphicsPipelineLibraryFlagsEXT parts,
                               bool discards) {
  PartialState state;
  if (parts == 0) return state;
  StateReader reader(info, state);
  const bool hasOutputPart = (parts & kOutputPart) != 0;
  if ((parts & kVertexInputPart) != 0) reader.readVertexInputPart();
  if ((parts & kPreRasterizationPart) != 0) discards = reader.readPreRasterizationPart();
  if ((parts & kFragmentPart) != 0 && !discards) reader.readFragmentPart(hasOutputPart);
  if (hasOutputPart && !discards) reader.readOutputPart();
  reader.leaveOutDynamicState();
  return state;
}

bool alwaysDiscards(const PartialState& state) {
  return state.counts[offsetof(rast::GraphicsState, raster.discard)] && state.values.raster.discard;
}

std::array<VkSampleLocationEXT, rast::kMaxSamples> sampleLocationsOf(const VkSampleLocationsInfoEXT& info) {
  std::array<VkSampleLocationEXT, rast::kMaxSamples> locations{};
  std::copy_n(info.pSampleLocations, std::min(info.sampleLocationsCount, rast::kMaxSamples), locations.begin());
  return locations;
}

uint32_t colorWriteEnablesOf(std::span<const VkBool32> enables) {
  uint32_t bits = ~0U;
  for (size_t index = 0; index < enables.size(); ++index) {
    if (!isTrue(enables[index])) bits &= ~(1U << index);
  }
  return bits;
}

}  // namespace pumice::vk
