// The shaders of a graphics pipeline, with the kernels that have been made of them for one state or another.
#pragma once

#include <memory>

#include "rasterizer/kernels/descriptors.hpp"

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

class Device;

/// All but the vertex shader may be null.
struct GraphicsStages {
  std::shared_ptr<const spirv::Shader> vertex;
  std::shared_ptr<const spirv::Shader> tessellationControl;
  std::shared_ptr<const spirv::Shader> tessellationEvaluation;
  std::shared_ptr<const spirv::Shader> geometry;
  std::shared_ptr<const spirv::Shader> fragment;
};

class ProgramVariants;

/// Cheap to make: kernels are compiled at the first draw that needs them. Any number of threads may draw with it.
class GraphicsProgram {
 public:
  GraphicsProgram(Device& device, GraphicsStages stages, const PipelineLayout& layout);
  ~GraphicsProgram();

  ProgramVariants& variants() const { return *variants_; }

 private:
  std::unique_ptr<ProgramVariants> variants_;
};

}  // namespace pumice::rast
