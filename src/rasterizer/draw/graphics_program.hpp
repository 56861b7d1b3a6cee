// The shaders of a graphics pipeline, with the kernels that have been made of them for one state or another.
#pragma once

#include <memory>

#include "rasterizer/kernels/descriptors.hpp"
#include "rasterizer/state/graphics_stages.hpp"

namespace pumice::rast {

class Device;
class ProgramVariants;

/// Cheap to make: kernels are compiled at the first draw that needs them. Any number of threads may draw with it.
class GraphicsProgram {
 public:
  GraphicsProgram(Device& device, const GraphicsStages& stages, const PipelineLayout& layout);
  ~GraphicsProgram();

  ProgramVariants& variants() const { return *variants_; }

 private:
  std::unique_ptr<ProgramVariants> variants_;
};

}  // namespace pumice::rast
