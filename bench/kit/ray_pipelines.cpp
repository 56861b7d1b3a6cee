#include "kit/ray_pipelines.hpp"

namespace kit {
namespace {

// No driver may ask for a larger handle or alignment.
constexpr uint32_t kHandleBytes = 32;
constexpr uint32_t kRecordBytes = 64;

class Groups {
 public:
  explicit Groups(const RayPipelineInfo& info) {
    if (info.generation != VK_NULL_HANDLE) addGeneral(VK_SHADER_STAGE_RAYGEN_BIT_KHR, info.generation);
    for (VkShaderModule miss : info.misses) addGeneral(VK_SHADER_STAGE_MISS_BIT_KHR, miss);
    for (const HitGroup& hit : info.hits) {
      groups.push_back({VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
                        hit.intersection != VK_NULL_HANDLE ? VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
                                                           : VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR,
                        VK_SHADER_UNUSED_KHR, addStage(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, hit.closestHit),
                        addStage(VK_SHADER_STAGE_ANY_HIT_BIT_KHR, hit.anyHit),
                        addStage(VK_SHADER_STAGE_INTERSECTION_BIT_KHR, hit.intersection)});
    }
    for (VkShaderModule callable : info.callables) addGeneral(VK_SHADER_STAGE_CALLABLE_BIT_KHR, callable);
  }

  std::vector<VkPipelineShaderStageCreateInfo> stages;
  std::vector<VkRayTracingShaderGroupCreateInfoKHR> groups;

 private:
  uint32_t addStage(VkShaderStageFlagBits stage, VkShaderModule module) {
    if (module == VK_NULL_HANDLE) return VK_SHADER_UNUSED_KHR;
    stages.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module, "main"});
    return uint32_t(stages.size() - 1);
  }

  void addGeneral(VkShaderStageFlagBits stage, VkShaderModule module) {
    groups.push_back({VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
                      VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, addStage(stage, module), VK_SHADER_UNUSED_KHR,
                      VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR});
  }
};

}  // namespace

Pipeline makePipeline(Device& device, const RayPipelineInfo& info) {
  const Groups groups(info);
  const VkPipelineLibraryCreateInfoKHR libraries{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                                 uint32_t(info.libraries.size()), info.libraries.data()};
  const VkRayTracingPipelineInterfaceCreateInfoKHR sizes{
      VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, nullptr, 64, 32};
  const bool isLinked = !info.libraries.empty();
  const bool isLibrary = (info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
  Pipeline pipeline{.layout = makeLayout(device, info.sets), .bindPoint = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR};
  const VkRayTracingPipelineCreateInfoKHR create{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                                 .flags = info.flags,
                                                 .stageCount = uint32_t(groups.stages.size()),
                                                 .pStages = groups.stages.data(),
                                                 .groupCount = uint32_t(groups.groups.size()),
                                                 .pGroups = groups.groups.data(),
                                                 .maxPipelineRayRecursionDepth = info.recursionDepth,
                                                 .pLibraryInfo = isLinked ? &libraries : nullptr,
                                                 .pLibraryInterface = isLinked || isLibrary ? &sizes : nullptr,
                                                 .layout = pipeline.layout};
  const auto make = KIT_FUNCTION(device, vkCreateRayTracingPipelinesKHR);
  check(make(device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &create, nullptr, &pipeline.handle), "creating a ray pipeline");
  device.own(pipeline.handle, vkDestroyPipeline);
  return pipeline;
}

void ShaderTables::trace(const Device& device, VkCommandBuffer commands, VkExtent3D size) const {
  const auto traceRays = KIT_FUNCTION(device, vkCmdTraceRaysKHR);
  traceRays(commands, &generation, &miss, &hit, &callable, size.width, size.height, size.depth);
}

ShaderTables makeTables(Device& device, const Pipeline& pipeline, const RayPipelineInfo& info) {
  const auto getHandles = KIT_FUNCTION(device, vkGetRayTracingShaderGroupHandlesKHR);
  uint32_t group = 0;
  const auto table = [&](size_t count) -> VkStridedDeviceAddressRegionKHR {
    if (count == 0) return {};
    const Buffer buffer = makeBuffer(device, (count + 1) * kRecordBytes, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR);
    const VkDeviceAddress address = addressOf(device, buffer);
    const size_t skipped = -address % kRecordBytes;
    for (uint32_t index = 0; index < count; ++index) {
      std::byte* record = &buffer.as<std::byte>()[skipped + size_t{index} * kRecordBytes];
      check(getHandles(device, pipeline.handle, group++, 1, kHandleBytes, record), "getting a group's handle");
      std::memcpy(record + kHandleBytes, &index, sizeof index);
    }
    return {address + skipped, kRecordBytes, count * kRecordBytes};
  };
  return {table(1), table(info.misses.size()), table(info.hits.size()), table(info.callables.size())};
}

}  // namespace kit
