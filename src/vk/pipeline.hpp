// What a VkPipeline names: compiled shaders, and the program that they make for one bind point.
#pragma once

#include <memory>
#include <vector>

#include "vk/object.hpp"

namespace pumice::cache {
struct Entry;
}

namespace pumice::rast {
class ComputeProgram;
}

namespace pumice::vk {

class GraphicsPipeline;
struct RayPipeline;
class StageCompiler;

struct Pipeline : Object {
  Pipeline(StageCompiler& compiler, const VkComputePipelineCreateInfo& info);
  Pipeline(StageCompiler& compiler, const VkGraphicsPipelineCreateInfo& info);
  Pipeline(StageCompiler& compiler, const VkRayTracingPipelineCreateInfoKHR& info);
  ~Pipeline();

  std::vector<std::shared_ptr<const cache::Entry>> shaders;  ///< With those of its libraries.
  // All but one of these are null.
  std::unique_ptr<rast::ComputeProgram> compute;
  std::unique_ptr<GraphicsPipeline> graphics;
  std::unique_ptr<RayPipeline> rays;
};

}  // namespace pumice::vk
