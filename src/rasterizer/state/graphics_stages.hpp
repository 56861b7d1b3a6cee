#pragma once

#include <memory>

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

/// All but the vertex shader may be null.
struct GraphicsStages {
  std::shared_ptr<const spirv::Shader> vertex;
  std::shared_ptr<const spirv::Shader> tessellationControl;
  std::shared_ptr<const spirv::Shader> tessellationEvaluation;
  std::shared_ptr<const spirv::Shader> geometry;
  std::shared_ptr<const spirv::Shader> fragment;
};

}  // namespace pumice::rast
