// The fixed-function state that a pipeline, or a pipeline library, decides. graphics_state.def lists the states.
#pragma once

#include <array>
#include <bitset>

#include "rasterizer/state/graphics_state.hpp"

namespace pumice::vk {

// The parts of a pipeline, each of which may come from another library.
inline constexpr VkFlags kVertexInputPart = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
inline constexpr VkFlags kPreRasterizationPart = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
inline constexpr VkFlags kFragmentPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
inline constexpr VkFlags kOutputPart = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

/// A field of rast::GraphicsState that is static or dynamic as a whole.
enum class State : uint8_t {
#define FIELD(name, field, group, statement) name,
#include "vk/graphics_state.def"
  Count
};

inline constexpr size_t kStateCount = static_cast<size_t>(State::Count);
using StateMask = std::bitset<kStateCount>;

/// To a pipeline each state is one of three things. It is static, and binding the pipeline overwrites it; or dynamic;
/// or absent, because it belongs to a part that the pipeline lacks. Binding leaves the last two alone.
class PipelineState {
 public:
  /// Shader objects stand for a pipeline in which all is dynamic that can be, and the rest has its default.
  static const PipelineState& ofShaderObjects();

  /// Adds a library's parts.
  void merge(const PipelineState& library);
  /// Adds parts from a create-info, after those of its libraries. It follows no pointer that Vulkan says is ignored.
  /// Unless it `mayLeaveUnused` some attachments of a pass, its formats must be the pass's, and are not read.
  void read(const VkGraphicsPipelineCreateInfo& create, VkFlags parts, bool mayLeaveUnused);

  /// Overwrites the static state.
  void applyTo(rast::GraphicsState& state) const;

 private:
  /// The bytes of neighbouring static fields.
  struct Run {
    uint16_t offset;
    uint16_t bytes;
  };

  bool isStatic(State state) const;
  void findRuns();

  rast::GraphicsState values_;
  StateMask present_;
  StateMask dynamic_;  ///< Among those present.
  StateMask given_;    ///< Read from a create-info. A static state that none gave keeps its default.
  std::array<Run, (kStateCount + 1) / 2> runs_{};
  uint32_t runCount_ = 0;
};

}  // namespace pumice::vk
