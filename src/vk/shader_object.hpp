// A shader object is one compiled stage with its set layouts. It becomes the same kernels as in a pipeline: those of a
// graphics stage are made at a draw, for the stages that are then bound, so linking at creation would gain nothing.
#pragma once

#include <memory>

#include "rasterizer/kernels/descriptors.hpp"
#include "vk/object.hpp"

namespace pumice::cache {
struct Entry;
}

namespace pumice::rast {
class ComputeProgram;
class StageProgram;
}  // namespace pumice::rast

namespace pumice::vk {

struct Shader : Object {
  Shader(Device& device, const VkShaderCreateInfoEXT& info);
  ~Shader();

  std::shared_ptr<const cache::Entry> entry;
  rast::PipelineLayout sets;
  // One of these is null.
  std::unique_ptr<rast::ComputeProgram> compute;
  std::shared_ptr<const rast::StageProgram> graphics;  ///< Keeps its kernels while the other stages come and go.
};

}  // namespace pumice::vk
