#include <vector>

#include "compiler/spirv/ray_interface.hpp"
#include "compiler/spirv/shader.hpp"
#include "rasterizer/tracing/shader_table.hpp"
#include "vk/bind_point.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"
#include "vk/properties/topics.hpp"

namespace pumice::vk {

void describeShaders(Properties& p, uint32_t lanes) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxComputeSharedMemorySize = spirv::kMaxSharedBytes;
  limits.maxComputeWorkGroupInvocations = spirv::kMaxWorkgroupInvocations;
  for (uint32_t& count : limits.maxComputeWorkGroupCount) count = UINT16_MAX;
  // With these, the workgroups of the largest dispatch can still be counted in 64 bits.
  limits.maxComputeWorkGroupCount[0] = INT32_MAX;
  for (uint32_t& size : limits.maxComputeWorkGroupSize) size = spirv::kMaxWorkgroupInvocations;

  p.subgroupSize = p.minSubgroupSize = p.maxSubgroupSize = lanes;
  p.maxComputeWorkgroupSubgroups = spirv::kMaxWorkgroupInvocations / lanes;
  p.subgroupSupportedStages = p.requiredSubgroupSizeStages = kAllStages;
  p.subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                  VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                  VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                  VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT |
                                  VK_SUBGROUP_FEATURE_ROTATE_BIT | VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT;
  p.subgroupQuadOperationsInAllStages = VK_TRUE;
  p.cooperativeMatrixSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT;

  p.shaderGroupHandleSize = p.shaderGroupHandleCaptureReplaySize = p.shaderGroupBaseAlignment =
      sizeof(rast::GroupHandle);
  p.shaderGroupHandleAlignment = 16;
  p.maxShaderGroupStride = 1 << 16;
  p.maxRayRecursionDepth = 31;
  p.maxRayDispatchInvocationCount = 1 << 30;
  p.maxRayHitAttributeSize = spirv::kMaxAttributeSize;

  p.graphicsPipelineLibraryFastLinking = p.graphicsPipelineLibraryIndependentInterpolationDecoration = VK_TRUE;

  p.denormBehaviorIndependence = p.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  p.shaderDenormPreserveFloat16 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat16 = p.shaderRoundingModeRTEFloat16 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat32 = p.shaderRoundingModeRTEFloat32 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat64 = p.shaderRoundingModeRTEFloat64 = VK_TRUE;
}

/// A row of a matrix is a whole number of vectors. Programs for GPUs often know only the side of 16.
VkResult api::getPhysicalDeviceCooperativeMatrixProperties(PhysicalDevice& device, uint32_t* count,
                                                           VkCooperativeMatrixPropertiesKHR* list) {
  struct Combination {
    VkComponentTypeKHR factors;
    VkComponentTypeKHR sums;
    uint32_t side;
  };
  std::vector<Combination> combinations;
  for (uint32_t side = device.properties.subgroupSize; side <= 16; side *= 2) {
    combinations.insert(combinations.end(), {{VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR, side},
                                             {VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT16_KHR, side},
                                             {VK_COMPONENT_TYPE_FLOAT32_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR, side},
                                             {VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR, side},
                                             {VK_COMPONENT_TYPE_UINT8_KHR, VK_COMPONENT_TYPE_UINT32_KHR, side}});
  }
  return enumerate(combinations, count, list, [](VkCooperativeMatrixPropertiesKHR& to, const Combination& from) {
    to.MSize = to.NSize = to.KSize = from.side;
    to.AType = to.BType = from.factors;
    to.CType = to.ResultType = from.sums;
    to.saturatingAccumulation = VK_FALSE;
    to.scope = VK_SCOPE_SUBGROUP_KHR;
  });
}

}  // namespace pumice::vk
