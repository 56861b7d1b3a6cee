// The shaders that a draw runs, by stage.
#pragma once

#include <array>
#include <memory>

#include "compiler/spirv/shader.hpp"

namespace pumice::rast {

/// Something for each stage of a draw or a dispatch.
template <typename T>
struct ByStage : std::array<T, spirv::kBoundStageCount> {
  T& operator[](spirv::Stage stage) { return this->data()[indexOf(stage)]; }
  const T& operator[](spirv::Stage stage) const { return this->data()[indexOf(stage)]; }
};

/// Null for a stage that is not there. Linkage says which sets of stages make a program.
using GraphicsStages = ByStage<std::shared_ptr<const spirv::Shader>>;

}  // namespace pumice::rast
