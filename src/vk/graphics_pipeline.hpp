// A graphics pipeline gathers state, set layouts and shaders from its libraries and from its own create-info. Linking
// compiles nothing: kernels are made at the first draw that needs them.
#pragma once

#include <cassert>
#include <memory>
#include <optional>
#include <vector>

#include "rasterizer/draw/graphics_program.hpp"
#include "vk/graphics_state.hpp"
#include "vk/pipeline.hpp"

namespace pumice::vk {

/// A whole pipeline, or a library of some of its parts.
class GraphicsPipeline {
 public:
  using Shaders = std::vector<std::shared_ptr<const cache::Entry>>;

  /// Adds its own shaders, and those of its libraries, to `shaders`.
  GraphicsPipeline(StageCompiler& compiler, const VkGraphicsPipelineCreateInfo& info, Shaders& shaders);

  const PipelineState& state() const { return state_; }
  const rast::GraphicsProgram& program() const {
    assert(program_ && "a library cannot be bound");
    return *program_;
  }

 private:
  void finish(rast::Device& device, const Shaders& shaders);

  PipelineState state_;
  rast::PipelineLayout sets_;
  std::optional<rast::GraphicsProgram> program_;  ///< A library has none.
};

}  // namespace pumice::vk
