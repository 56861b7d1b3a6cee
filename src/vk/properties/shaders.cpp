#include "compiler/spirv/ray_interface.hpp"
#include "compiler/spirv/shader.hpp"
#include "rasterizer/tracing/shader_table.hpp"
#include "vk/bind_point.hpp"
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

}  // namespace pumice::vk
