// A compute pipeline with its bindings.
#pragma once

#include "scene.hpp"

namespace bench {

struct Kernel {
  Kernel(Context& context, const std::string& shader, const std::vector<Binding>& bindings);
  Kernel(Context& context, VkShaderModule shader, const std::vector<Binding>& bindings);

  // Later dispatches see its writes.
  template <class Pushed = uint32_t>
  void dispatch(Commands& commands, VkExtent3D groups, const Pushed& pushed = {}) const {
    commands.bind(pipeline, {set});
    commands.push(pushed);
    vkCmdDispatch(commands, groups.width, groups.height, groups.depth);
    commands.barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
  }

  Set set;
  Pipeline pipeline;
};

using Step = std::function<void(uint32_t frame)>;

// A step that records the same commands anew.
Step repeat(Context& context, const std::function<void(Commands&)>& record);

struct Dispatch {
  std::string shader;
  std::vector<Binding> bindings;
  VkExtent3D groups;
  uint32_t pushed = 0;
};

// A step that is one dispatch.
Step repeat(Context& context, const Dispatch& dispatch);
// The same, but it first makes a module and a pipeline that the driver has not seen.
Step repeatWithNewPipelines(Context& context, const Dispatch& dispatch);

// A workload that checks about a thousand of the floats in its output.
Workload checked(Step step, const Buffer& output, double tolerance, const std::function<double(size_t)>& expected);

}  // namespace bench
