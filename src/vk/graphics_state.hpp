// From a pipeline's create info to the rasterizer's state, and which bytes of that state the pipeline decides.
#pragma once

#include <array>
#include <span>

#include "rasterizer/state/graphics_state.hpp"

namespace pumice::vk {

inline constexpr VkFlags kVertexInputPart = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
inline constexpr VkFlags kPreRasterizationPart = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
inline constexpr VkFlags kFragmentPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
inline constexpr VkFlags kOutputPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

/// A graphics state of which only some bytes count. The rest are dynamic, or belong to another library.
struct PartialState {
  /// Takes over the bytes that count in `other`.
  void merge(const PartialState& other);

  rast::GraphicsState values;
  std::array<bool, sizeof(rast::GraphicsState)> counts{};
};

/// Reads the given parts of a pipeline, and follows no pointer that Vulkan says is ignored. `discards` tells that a
/// library has turned rasterization off for good.
PartialState readGraphicsState(const VkGraphicsPipelineCreateInfo& info, VkGraphicsPipelineLibraryFlagsEXT parts,
                               bool discards);
bool alwaysDiscards(const PartialState& state);

// What pipelines and commands give alike.
template <typename Description>
void readAttribute(const Description& attribute, rast::VertexInputState& state) {
  state.attributes.at(attribute.location) = {attribute.format, static_cast<uint16_t>(attribute.binding),
                                             static_cast<uint16_t>(attribute.offset)};
}
std::array<VkSampleLocationEXT, rast::kMaxSamples> sampleLocationsOf(const VkSampleLocationsInfoEXT& info);
uint32_t colorWriteEnablesOf(std::span<const VkBool32> enables);

}  // namespace pumice::vk
