#include "vk/ray_pipeline.hpp"

#include <algorithm>
#include <spirv/unified1/spirv.hpp>

#include "util/error.hpp"
#include "util/unaligned.hpp"
#include "vk/descriptor_set_layout.hpp"
#include "vk/device.hpp"
#include "vk/stage_compiler.hpp"

namespace pumice::vk {
namespace {

uint32_t rayFlagsOf(VkPipelineCreateFlags2 flags) {
  uint32_t rayFlags = 0;
  if ((flags & VK_PIPELINE_CREATE_2_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR) != 0)
    rayFlags |= spv::RayFlagsSkipTrianglesKHRMask;
  if ((flags & VK_PIPELINE_CREATE_2_RAY_TRACING_SKIP_AABBS_BIT_KHR) != 0) rayFlags |= spv::RayFlagsSkipAABBsKHRMask;
  return rayFlags;
}

/// It is never zero.
rast::ShaderId idOf(const cache::Entry& entry) {
  return read<rast::ShaderId>(reinterpret_cast<const std::byte*>(&entry.summary.key)) | 1;
}

rast::GroupHandle handleOfGroup(const VkRayTracingShaderGroupCreateInfoKHR& group,
                                std::span<const std::shared_ptr<const cache::Entry>> shaders) {
  const auto id = [&](uint32_t stage) -> rast::ShaderId {
    if (stage == VK_SHADER_UNUSED_KHR) return 0;
    if (stage >= shaders.size()) fail("a shader group names stage ", stage, "; the pipeline has ", shaders.size());
    return idOf(*shaders[stage]);
  };
  if (group.type == VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR) return {.general = id(group.generalShader)};
  const bool isProcedural = group.type == VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
  return {.closestHit = id(group.closestHitShader),
          .anyHit = id(group.anyHitShader),
          .intersection = isProcedural ? id(group.intersectionShader) : 0};
}

}  // namespace

RayPipeline::RayPipeline(StageCompiler& compiler, const VkRayTracingPipelineCreateInfoKHR& info,
                         std::vector<std::shared_ptr<const cache::Entry>>& shaders)
    : program(rayFlagsOf(flagsOf(info))) {
  for (uint32_t index = 0; index < info.stageCount; ++index) {
    const auto& entry = shaders.emplace_back(compiler.compile(info.pStages[index], index));
    if (!has(entry->shader.interface.stage, spirv::kInRayPipeline))
      fail("a ray tracing pipeline cannot have a ", nameOf(entry->shader.interface.stage), " shader");
    program.add(idOf(*entry), std::make_shared<rast::RayShader>(*compiler.device.rasterizer, shaderOf(entry),
                                                                from(info.layout)->sets));
  }
  groups.resize(info.groupCount);
  const auto libraries = info.pLibraryInfo != nullptr ? *info.pLibraryInfo : VkPipelineLibraryCreateInfoKHR{};
  for (VkPipeline handle : spanOf(libraries.pLibraries, libraries.libraryCount)) {
    const Pipeline& library = *from(handle);
    program.add(library.rays->program);
    groups.insert(groups.end(), library.rays->groups.begin(), library.rays->groups.end());
    shaders.insert(shaders.end(), library.shaders.begin(), library.shaders.end());
  }
  // A group may name the stages of libraries too, which are numbered after the pipeline's own.
  for (uint32_t index = 0; index < info.groupCount; ++index)
    groups[index] = handleOfGroup(info.pGroups[index], shaders);
}

void api::getRayTracingShaderGroupHandles(Device& /*device*/, Pipeline* pipeline, uint32_t first, uint32_t count,
                                          size_t /*bytes*/, void* data) {
  const auto handles = std::as_bytes(std::span(pipeline->rays->groups).subspan(first, count));
  std::ranges::copy(handles, static_cast<std::byte*>(data));
}

/// The same shaders always have the same handles, so a replay has nothing to restore.
void api::getRayTracingCaptureReplayShaderGroupHandles(Device& device, Pipeline* pipeline, uint32_t first,
                                                       uint32_t count, size_t bytes, void* data) {
  getRayTracingShaderGroupHandles(device, pipeline, first, count, bytes, data);
}

/// Shaders run on the stacks of the driver's threads, and take nothing from the one that the application sizes.
VkDeviceSize api::getRayTracingShaderGroupStackSize(Device& /*device*/, Pipeline* /*pipeline*/, uint32_t /*group*/,
                                                    VkShaderGroupShaderKHR /*shader*/) {
  return 0;
}

}  // namespace pumice::vk
