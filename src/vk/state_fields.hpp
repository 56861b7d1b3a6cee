// What the statements of graphics_state.def are written with: a setter for each field, and the conversions from
// Vulkan's forms to the rasterizer's, which pipelines and commands share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "util/error.hpp"
#include "vk/graphics_state.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {

/// The type of a state's field, and its place in rast::GraphicsState.
template <State>
struct FieldOf;

#define FIELD(name, field, group, statement)                                \
  template <>                                                               \
  struct FieldOf<State::name> {                                             \
    using Type = decltype(std::declval<rast::GraphicsState>().field);       \
    static constexpr size_t kOffset = offsetof(rast::GraphicsState, field); \
    static constexpr const char* kName = #name;                             \
  };
#include "vk/graphics_state.def"

/// Fails unless the elements up to `limit` fit an array of a state.
template <State kState>
void checkElements(uint64_t limit) {
  constexpr size_t kCapacity = std::tuple_size_v<typename FieldOf<kState>::Type>;
  if (limit > kCapacity) fail("the state ", FieldOf<kState>::kName, " has ", kCapacity, " elements, not ", limit);
}

/// Sets a field, or some of its elements, through `store(offset, value)`. A pipeline's store writes at once, and a
/// command buffer's records the write.
template <State kState, typename Store>
struct FieldSetter {
  using Field = FieldOf<kState>;

  void operator()(const typename Field::Type& value) const { store(Field::kOffset, value); }

  /// Of an array: one element for each of `sources`, from `first` on.
  template <typename Source, typename Convert = std::identity>
  void elements(uint32_t first, std::span<Source> sources, const Convert& convert = {}) const {
    checkElements<kState>(first + sources.size());
    for (const Source& source : sources) element(first++, std::invoke(convert, source));
  }

  /// Of a rast::PerFace.
  template <typename Value>
  void faces(VkStencilFaceFlags chosen, const Value& value) const {
    if ((chosen & VK_STENCIL_FACE_FRONT_BIT) != 0) element(rast::kFront, value);
    if ((chosen & VK_STENCIL_FACE_BACK_BIT) != 0) element(rast::kBack, value);
  }

  template <typename Value>
  void element(uint32_t index, const Value& value) const {
    using Element = typename Field::Type::value_type;
    store(Field::kOffset + index * sizeof(Element), static_cast<Element>(value));
  }

  Store store;
};

// A pipeline and vkCmdSetVertexInputEXT describe bindings and attributes by different structures with like members.
template <typename Binding, typename Attribute>
rast::VertexInputState vertexInputOf(std::span<const Binding> bindings, std::span<const Attribute> attributes) {
  rast::VertexInputState state;
  for (const Binding& binding : bindings) {
    state.bindings.at(binding.binding).rate = binding.inputRate;
    if constexpr (requires { binding.divisor; }) state.bindings[binding.binding].divisor = binding.divisor;
  }
  for (const Attribute& attribute : attributes) {
    checkLimit(uint64_t{attribute.binding} + 1, rast::kMaxVertexBindings, "the binding count",
               "maxVertexInputBindings");
    checkLimit(attribute.offset, rast::kMaxVertexAttributeOffset, "an attribute's offset",
               "maxVertexInputAttributeOffset");
    state.attributes.at(attribute.location) = {attribute.format, static_cast<uint16_t>(attribute.binding),
                                               static_cast<uint16_t>(attribute.offset)};
  }
  return state;
}

inline rast::VertexInputState vertexInputOf(const VkPipelineVertexInputStateCreateInfo& info) {
  rast::VertexInputState state =
      vertexInputOf(spanOf(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount),
                    spanOf(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount));
  const auto divisors = findOrZero<VkPipelineVertexInputDivisorStateCreateInfoEXT>(info);
  for (const auto& binding : spanOf(divisors.pVertexBindingDivisors, divisors.vertexBindingDivisorCount)) {
    state.bindings.at(binding.binding).divisor = binding.divisor;
  }
  return state;
}

template <typename Binding>
rast::VertexStrides stridesOf(std::span<const Binding> bindings) {
  rast::VertexStrides strides{};
  for (const Binding& binding : bindings) strides.at(binding.binding) = binding.stride;
  return strides;
}

inline bool isLast(VkProvokingVertexModeEXT mode) { return mode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT; }

inline rast::DepthClip depthClipOf(VkBool32 enable) {
  return enable != VK_FALSE ? rast::DepthClip::Enabled : rast::DepthClip::Disabled;
}

inline rast::DepthClip depthClipOf(const VkPipelineRasterizationDepthClipStateCreateInfoEXT* info) {
  return info != nullptr ? depthClipOf(info->depthClipEnable) : rast::DepthClip::UnlessClamped;
}

/// A pipeline and vkCmdSetDepthBias2EXT give it by different structures with like members.
template <typename Info>
rast::DepthBiasFactors depthBiasOf(const Info& info) {
  const auto unit = findOrZero<VkDepthBiasRepresentationInfoEXT>(info);
  return {info.depthBiasConstantFactor, info.depthBiasClamp, info.depthBiasSlopeFactor, unit.depthBiasRepresentation,
          unit.depthBiasExact};
}

inline auto conservativeStateOf(const VkPipelineRasterizationStateCreateInfo& info) {
  return findOrZero<VkPipelineRasterizationConservativeStateCreateInfoEXT>(info);
}

inline uint32_t sampleMaskOf(const VkSampleMask* mask) { return mask != nullptr ? *mask : ~0U; }

inline rast::SampleLocations sampleLocationsOf(const VkSampleLocationsInfoEXT& info) {
  checkElements<State::SAMPLE_LOCATIONS_EXT>(info.sampleLocationsCount);
  rast::SampleLocations locations{};
  std::copy_n(info.pSampleLocations, info.sampleLocationsCount, locations.begin());
  return locations;
}

inline rast::StencilOps stencilOpsOf(const VkStencilOpState& face) {
  return {face.failOp, face.passOp, face.depthFailOp, face.compareOp};
}

inline VkImageAspectFlags orderedReadsOf(const VkPipelineDepthStencilStateCreateInfo& info) {
  VkImageAspectFlags aspects = 0;
  if ((info.flags & VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_BIT_EXT) != 0)
    aspects |= VK_IMAGE_ASPECT_DEPTH_BIT;
  if ((info.flags & VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_BIT_EXT) != 0)
    aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
  return aspects;
}

/// A bit for each attachment. Those past the end of `enables` are enabled.
inline uint32_t colorWriteEnablesOf(std::span<const VkBool32> enables) {
  checkElements<State::COLOR_WRITE_MASK_EXT>(enables.size());
  uint32_t bits = ~0U;
  for (size_t index = 0; index < enables.size(); ++index) {
    if (enables[index] == VK_FALSE) bits &= ~(1U << index);
  }
  return bits;
}

inline auto attachmentsOf(const VkPipelineColorBlendStateCreateInfo& info) {
  return spanOf(info.pAttachments, info.attachmentCount);
}

inline VkColorBlendEquationEXT equationOf(const VkPipelineColorBlendAttachmentState& attachment) {
  return {attachment.srcColorBlendFactor, attachment.dstColorBlendFactor, attachment.colorBlendOp,
          attachment.srcAlphaBlendFactor, attachment.dstAlphaBlendFactor, attachment.alphaBlendOp};
}

inline VkColorBlendEquationEXT advancedEquationOf(const VkColorBlendAdvancedEXT& blend) {
  return {.colorBlendOp = blend.advancedBlendOp, .alphaBlendOp = blend.advancedBlendOp};
}

inline rast::AdvancedBlend advancedBlendOf(const VkColorBlendAdvancedEXT& blend) {
  return {blend.srcPremultiplied != VK_FALSE, blend.dstPremultiplied != VK_FALSE, blend.clampResults != VK_FALSE,
          static_cast<uint8_t>(blend.blendOverlap)};
}

/// A pipeline gives one for all its attachments.
inline auto advancedBlendsOf(const VkPipelineColorBlendStateCreateInfo& info) {
  std::array<rast::AdvancedBlend, rast::kMaxColorAttachments> blends;
  if (const auto* given = find<VkPipelineColorBlendAdvancedStateCreateInfoEXT>(info))
    blends.fill(advancedBlendOf({{}, given->srcPremultiplied, given->dstPremultiplied, given->blendOverlap}));
  return blends;
}

inline rast::UsedAttachments usedAttachmentsOf(const VkPipelineRenderingCreateInfo& info) {
  checkElements<State::COLOR_WRITE_MASK_EXT>(info.colorAttachmentCount);
  rast::UsedAttachments used{0, info.depthAttachmentFormat != VK_FORMAT_UNDEFINED,
                             info.stencilAttachmentFormat != VK_FORMAT_UNDEFINED};
  for (uint32_t index = 0; index < info.colorAttachmentCount; ++index) {
    if (info.pColorAttachmentFormats[index] != VK_FORMAT_UNDEFINED) used.colors |= 1U << index;
  }
  return used;
}

}  // namespace pumice::vk
