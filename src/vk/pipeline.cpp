#include "vk/pipeline.hpp"

#include <algorithm>

#include "rasterizer/compute/compute_program.hpp"
#include "util/float_mode.hpp"
#include "vk/descriptor_set_layout.hpp"
#include "vk/device.hpp"
#include "vk/graphics_pipeline.hpp"
#include "vk/idioms.hpp"
#include "vk/ray_pipeline.hpp"
#include "vk/stage_compiler.hpp"

namespace pumice::vk {
namespace {

/// One failure does not stop the rest, unless the application asks so.
template <typename Info>
VkResult createPipelines(Device& device, PipelineCache* cache, std::span<const Info> infos,
                         const VkAllocationCallbacks* callbacks, VkPipeline* handles) {
  const FloatMode mode;
  std::fill_n(handles, infos.size(), VK_NULL_HANDLE);
  VkResult result = VK_SUCCESS;
  for (const Info& info : infos) {
    try {
      StageCompiler compiler(device, cache, flagsOf(info), find<VkPipelineRobustnessCreateInfo>(info),
                             find<VkPipelineCreationFeedbackCreateInfo>(info));
      device.create(handles++, callbacks, compiler, info);
      from(handles[-1])->name = compiler.moduleNames;
      compiler.finishFeedback();
    } catch (...) {
      const VkResult failure = resultOfException();
      if (result >= VK_SUCCESS) result = failure;
      if ((flagsOf(info) & VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
    }
  }
  return result;
}

}  // namespace

Pipeline::Pipeline(StageCompiler& compiler, const VkComputePipelineCreateInfo& info)
    : shaders{compiler.compile(info.stage, 0)},
      compute(std::make_unique<rast::ComputeProgram>(*compiler.device.rasterizer, shaderOf(shaders.front()),
                                                     from(info.layout)->sets)) {}

Pipeline::Pipeline(StageCompiler& compiler, const VkGraphicsPipelineCreateInfo& info)
    : graphics(std::make_unique<GraphicsPipeline>(compiler, info, shaders)) {}

Pipeline::Pipeline(StageCompiler& compiler, const VkRayTracingPipelineCreateInfoKHR& info)
    : rays(std::make_unique<RayPipeline>(compiler, info, shaders)) {}

Pipeline::~Pipeline() = default;

VkResult api::createComputePipelines(Device& device, PipelineCache* cache, uint32_t count,
                                     const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                                     VkPipeline* handles) {
  return createPipelines(device, cache, spanOf(infos, count), callbacks, handles);
}

VkResult api::createGraphicsPipelines(Device& device, PipelineCache* cache, uint32_t count,
                                      const VkGraphicsPipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                                      VkPipeline* handles) {
  return createPipelines(device, cache, spanOf(infos, count), callbacks, handles);
}

/// Machine code is made when a shader is first called, which leaves too little here to be worth deferring.
VkResult api::createRayTracingPipelines(Device& device, DeferredOperation* operation, PipelineCache* cache,
                                        uint32_t count, const VkRayTracingPipelineCreateInfoKHR* infos,
                                        const VkAllocationCallbacks* callbacks, VkPipeline* handles) {
  const VkResult result = createPipelines(device, cache, spanOf(infos, count), callbacks, handles);
  return result == VK_SUCCESS && operation != nullptr ? VK_OPERATION_NOT_DEFERRED_KHR : result;
}

void api::destroyPipeline(Device& device, Pipeline* pipeline, const VkAllocationCallbacks* callbacks) {
  device.destroy(pipeline, callbacks);
}

}  // namespace pumice::vk
