// A ray tracing pipeline or library: its shaders, and the handles of its groups.
#pragma once

#include <memory>
#include <vector>

#include "rasterizer/tracing/ray_program.hpp"
#include "vk/pipeline.hpp"

namespace pumice::vk {

struct RayPipeline {
  /// Adds what it compiles, and what its libraries have, to `shaders`.
  RayPipeline(StageCompiler& compiler, const VkRayTracingPipelineCreateInfoKHR& info,
              std::vector<std::shared_ptr<const cache::Entry>>& shaders);

  rast::RayProgram program;
  std::vector<rast::GroupHandle> groups;  ///< Its own, and then those of its libraries.
};

}  // namespace pumice::vk
