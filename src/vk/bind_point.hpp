// The bind points, as one table. Each has descriptor sets and push constants of its own, which its stages see.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <array>

#include "compiler/spirv/stage.hpp"
#include "util/error.hpp"

namespace pumice::vk {

/// A row of kBindPoints. Vulkan's own numbers are not dense.
enum class BindPoint : uint8_t { Graphics, Compute, RayTracing };

struct BindPointInfo {
  BindPoint point;
  VkPipelineBindPoint vulkanName;
  VkShaderStageFlags stages;
};

inline constexpr VkShaderStageFlags kRayStages =
    VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_ANY_HIT_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR |
    VK_SHADER_STAGE_MISS_BIT_KHR | VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;

inline constexpr auto kBindPoints = std::to_array<BindPointInfo>({
    {BindPoint::Graphics, VK_PIPELINE_BIND_POINT_GRAPHICS,
     VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT},
    {BindPoint::Compute, VK_PIPELINE_BIND_POINT_COMPUTE, VK_SHADER_STAGE_COMPUTE_BIT},
    {BindPoint::RayTracing, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, kRayStages},
});

/// Every stage that the compiler knows.
inline constexpr VkShaderStageFlags kAllStages = [] {
  VkShaderStageFlags stages = 0;
  for (const spirv::StageInfo& stage : spirv::kStages) stages |= stage.vulkanBit;
  return stages;
}();
/// Those that a shader object can be.
inline constexpr VkShaderStageFlags kShaderObjectStages = kAllStages & ~kRayStages;

static_assert(std::ranges::all_of(spirv::kStages,
                                  [](const spirv::StageInfo& stage) {
                                    const auto runs = [&](auto& row) { return (row.stages & stage.vulkanBit) != 0; };
                                    return std::count_if(kBindPoints.begin(), kBindPoints.end(), runs) == 1;
                                  }),
              "each stage belongs to one bind point");

template <typename T>
struct ByBindPoint : std::array<T, kBindPoints.size()> {
  T& operator[](BindPoint point) { return this->data()[static_cast<size_t>(point)]; }
};

inline BindPoint bindPointOf(VkPipelineBindPoint name) {
  for (const BindPointInfo& row : kBindPoints) {
    if (row.vulkanName == name) return row.point;
  }
  fail("pipeline bind point ", static_cast<uint32_t>(name), " is not supported");
}

inline VkShaderStageFlags stagesOf(VkPipelineBindPoint name) {
  return kBindPoints[static_cast<size_t>(bindPointOf(name))].stages;
}

/// Calls `action(point)` for each bind point that has one of the stages.
template <typename Action>
void forEachBindPoint(VkShaderStageFlags stages, const Action& action) {
  for (const BindPointInfo& row : kBindPoints) {
    if ((stages & row.stages) != 0) action(row.point);
  }
}

inline spirv::Stage stageOf(VkShaderStageFlagBits bit) {
  const auto stage = spirv::findStage(&spirv::StageInfo::vulkanBit, bit);
  if (!stage) fail("shader stage ", static_cast<uint32_t>(bit), " is not supported");
  return *stage;
}

}  // namespace pumice::vk
