// Ray tracing pipelines and their shader binding tables, which need VK_KHR_ray_tracing_pipeline.
#pragma once

#include <vector>

#include "kit/pipelines.hpp"

namespace kit {

struct HitGroup {
  VkShaderModule closestHit = VK_NULL_HANDLE;
  VkShaderModule anyHit = VK_NULL_HANDLE;
  VkShaderModule intersection = VK_NULL_HANDLE;  // With one, the group is for boxes.
};

// Its groups are numbered in the order of these fields.
struct RayPipelineInfo {
  VkShaderModule generation = VK_NULL_HANDLE;
  std::vector<VkShaderModule> misses;
  std::vector<HitGroup> hits;
  std::vector<VkShaderModule> callables;
  std::vector<Set> sets;  // Only their layouts count.
  uint32_t recursionDepth = 1;
  VkPipelineCreateFlags flags = 0;
  std::vector<VkPipeline> libraries;  // Their payloads may have 64 bytes.
};

Pipeline makePipeline(Device& device, const RayPipelineInfo& info);

struct ShaderTables {
  VkStridedDeviceAddressRegionKHR generation{};
  VkStridedDeviceAddressRegionKHR miss{};
  VkStridedDeviceAddressRegionKHR hit{};
  VkStridedDeviceAddressRegionKHR callable{};

  void trace(const Device& device, VkCommandBuffer commands, VkExtent3D size) const;
};

// With a record for each group of `info`. The data of a record is one word: its index in its table.
ShaderTables makeTables(Device& device, const Pipeline& pipeline, const RayPipelineInfo& info);

}  // namespace kit
