#include "compiler/spirv/shader.hpp"
#include "rasterizer/geometry/conservative.hpp"
#include "rasterizer/geometry/mesh_kernels.hpp"
#include "rasterizer/geometry/tessellator.hpp"
#include "rasterizer/images/image.hpp"
#include "rasterizer/state/graphics_state.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"
#include "vk/properties/topics.hpp"

namespace pumice::vk {
namespace {

constexpr uint32_t kVaryingComponents = 128;

void describeGeometry(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxVertexInputAttributes = rast::kMaxVertexAttributes;
  limits.maxVertexInputBindings = rast::kMaxVertexBindings;
  limits.maxVertexInputAttributeOffset = rast::kMaxVertexAttributeOffset;
  limits.maxVertexInputBindingStride = 4096;
  limits.maxVertexOutputComponents = kVaryingComponents;
  limits.maxDrawIndexedIndexValue = limits.maxDrawIndirectCount = kUnlimited;
  limits.maxClipDistances = limits.maxCullDistances = spirv::kMaxDistances;
  limits.maxCombinedClipAndCullDistances = spirv::kMaxDistances;
  p.maxMultiDrawCount = 2048;
  p.maxMultiviewViewCount = rast::kMaxViews;
  p.maxMultiviewInstanceIndex = INT32_MAX;
  p.pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_ALL_CLIP_PLANES;
  p.maxVertexAttribDivisor = kUnlimited;
  p.provokingVertexModePerPipeline = p.dynamicPrimitiveTopologyUnrestricted = VK_TRUE;
}

void describePrimitiveStages(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxTessellationGenerationLevel = rast::kMaxTessellationLevel;
  limits.maxTessellationPatchSize = spirv::kMaxPatchVertices;
  for (uint32_t* components :
       {&limits.maxTessellationControlPerVertexInputComponents, &limits.maxTessellationControlPerVertexOutputComponents,
        &limits.maxTessellationEvaluationInputComponents, &limits.maxTessellationEvaluationOutputComponents,
        &limits.maxGeometryInputComponents, &limits.maxGeometryOutputComponents}) {
    *components = kVaryingComponents;
  }
  limits.maxTessellationControlPerPatchOutputComponents = kVaryingComponents;
  limits.maxTessellationControlTotalOutputComponents = 4096;
  limits.maxGeometryShaderInvocations = spirv::kMaxGeometryInvocations;
  limits.maxGeometryOutputVertices = spirv::kMaxGeometryVertices;
  limits.maxGeometryTotalOutputComponents = 1024;

  p.maxTransformFeedbackStreams = spirv::kMaxStreams;
  p.maxTransformFeedbackBuffers = spirv::kMaxFeedbackBuffers;
  p.maxTransformFeedbackBufferSize = UINT32_MAX;
  p.maxTransformFeedbackStreamDataSize = p.maxTransformFeedbackBufferDataSize = kVaryingComponents * sizeof(float);
  p.maxTransformFeedbackBufferDataStride = 2048;
  p.transformFeedbackQueries = p.transformFeedbackDraw = p.transformFeedbackStreamsLinesTriangles = VK_TRUE;
  p.transformFeedbackRasterizationStreamSelect = p.transformFeedbackPreservesTriangleFanProvokingVertex = VK_TRUE;
}

void describeRasterization(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.subPixelPrecisionBits = limits.viewportSubPixelBits = rast::kSubPixelBits;
  limits.maxViewports = rast::kMaxViewports;
  limits.maxViewportDimensions[0] = limits.maxViewportDimensions[1] = rast::kMaxFramebufferSize;
  limits.viewportBoundsRange[1] = 2 * rast::kMaxFramebufferSize;
  limits.viewportBoundsRange[0] = -limits.viewportBoundsRange[1];
  limits.lineWidthRange[0] = 1;
  limits.pointSizeRange[0] = 1;
  limits.pointSizeRange[1] = rast::kMaxPointSize;
  limits.lineWidthRange[1] = rast::kMaxLineWidth;
  limits.pointSizeGranularity = limits.lineWidthGranularity = 2.0F / (1 << rast::kSubPixelBits);
  p.lineSubPixelPrecisionBits = rast::kSubPixelBits;
  limits.strictLines = limits.standardSampleLocations = VK_TRUE;

  p.sampleLocationSampleCounts = rast::kSampleCounts & ~VK_SAMPLE_COUNT_1_BIT;
  p.maxSampleLocationGridSize = {1, 1};
  p.sampleLocationSubPixelBits = rast::kSampleLocationBits;
  p.sampleLocationCoordinateRange[1] = 1 - 1.0F / (1 << rast::kSampleLocationBits);
  p.variableSampleLocations = VK_TRUE;

  limits.maxFragmentInputComponents = kVaryingComponents;
  limits.minInterpolationOffset = -2;
  limits.maxInterpolationOffset = 2;
  limits.subPixelInterpolationOffsetBits = rast::kSubPixelBits;
  limits.maxSampleMaskWords = 1;
  limits.maxColorAttachments = limits.maxFragmentOutputAttachments = rast::kMaxColorAttachments;
  limits.maxFragmentDualSrcAttachments = spirv::kMaxDualSources;
  limits.maxFramebufferWidth = limits.maxFramebufferHeight = rast::kMaxFramebufferSize;
  limits.maxFramebufferLayers = rast::kMaxFramebufferLayers;

  p.supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT;
  p.supportedDepthResolveModes = p.supportedStencilResolveModes | VK_RESOLVE_MODE_AVERAGE_BIT;
  p.independentResolve = p.independentResolveNone = VK_TRUE;
}

void describeConservativeRasterization(Properties& p) {
  p.primitiveOverestimationSize = float{rast::kOverestimationSteps} / rast::kSubPixels;
  p.maxExtraPrimitiveOverestimationSize = rast::kMaxExtraOverestimation;
  p.extraPrimitiveOverestimationSizeGranularity = 1.0F / rast::kSubPixels;
  p.primitiveUnderestimation = p.conservativePointAndLineRasterization = VK_TRUE;
  p.conservativeRasterizationPostDepthCoverage = p.fullyCoveredFragmentShaderInputVariable = VK_TRUE;
}

void describeMeshes(Properties& p) {
  p.maxTaskWorkGroupTotalCount = p.maxMeshWorkGroupTotalCount = rast::kMaxMeshWorkgroups;
  p.maxTaskWorkGroupInvocations = p.maxMeshWorkGroupInvocations = spirv::kMaxWorkgroupInvocations;
  for (size_t axis = 0; axis < 3; ++axis) {
    p.maxTaskWorkGroupCount[axis] = p.maxMeshWorkGroupCount[axis] = rast::kMaxMeshWorkgroups;
    p.maxTaskWorkGroupSize[axis] = p.maxMeshWorkGroupSize[axis] = spirv::kMaxWorkgroupInvocations;
  }
  p.maxTaskPayloadSize = spirv::kMaxTaskPayloadBytes;
  p.maxTaskSharedMemorySize = p.maxMeshSharedMemorySize = spirv::kMaxSharedBytes;
  p.maxTaskPayloadAndSharedMemorySize = p.maxMeshPayloadAndSharedMemorySize =
      spirv::kMaxTaskPayloadBytes + spirv::kMaxSharedBytes;
  p.maxMeshOutputMemorySize = spirv::kMaxSharedBytes;
  p.maxMeshPayloadAndOutputMemorySize = spirv::kMaxTaskPayloadBytes + p.maxMeshOutputMemorySize;
  p.maxMeshOutputComponents = 4 * spirv::kMaxLocations;
  p.maxMeshOutputVertices = p.maxMeshOutputPrimitives = spirv::kMaxMeshOutputs;
  p.maxMeshOutputLayers = p.core.limits.maxFramebufferLayers;
  p.maxMeshMultiviewViewCount = p.maxMultiviewViewCount;
  p.meshOutputPerVertexGranularity = p.meshOutputPerPrimitiveGranularity = 1;
  p.maxPreferredTaskWorkGroupInvocations = p.maxPreferredMeshWorkGroupInvocations = 128;
  // Neighbouring invocations that write neighbouring elements store whole vectors.
  p.prefersLocalInvocationVertexOutput = p.prefersLocalInvocationPrimitiveOutput = VK_TRUE;
  p.prefersCompactVertexOutput = p.prefersCompactPrimitiveOutput = VK_TRUE;
  p.meshAndTaskShaderDerivatives = VK_TRUE;
}

void describeShadingRates(Properties& p) {
  p.maxFragmentSize = {2, 2};
  p.maxFragmentSizeAspectRatio = 2;
  p.maxFragmentShadingRateRasterizationSamples = static_cast<VkSampleCountFlagBits>(rast::kMaxCoarseSamples);
  p.maxFragmentShadingRateCoverageSamples = 4 * rast::kMaxCoarseSamples;
  p.minFragmentShadingRateAttachmentTexelSize = {8, 8};
  p.maxFragmentShadingRateAttachmentTexelSize = {32, 32};
  p.maxFragmentShadingRateAttachmentTexelSizeAspectRatio = 1;
  p.primitiveFragmentShadingRateWithMultipleViewports = p.layeredShadingRateAttachments = VK_TRUE;
  p.robustFragmentShadingRateAttachmentAccess = VK_TRUE;
  p.fragmentShadingRateNonTrivialCombinerOps = p.fragmentShadingRateStrictMultiplyCombiner = VK_TRUE;
  p.fragmentShadingRateWithShaderDepthStencilWrites = p.fragmentShadingRateWithSampleMask = VK_TRUE;
  p.fragmentShadingRateWithShaderSampleMask = p.fragmentShadingRateWithConservativeRasterization = VK_TRUE;
  p.fragmentShadingRateWithFragmentShaderInterlock = p.fragmentShadingRateWithCustomSampleLocations = VK_TRUE;
}

void describeAdvancedBlending(Properties& p) {
  p.advancedBlendMaxColorAttachments = rast::kMaxColorAttachments;
  p.advancedBlendIndependentBlend = p.advancedBlendCorrelatedOverlap = p.advancedBlendAllOperations = VK_TRUE;
  p.advancedBlendNonPremultipliedSrcColor = p.advancedBlendNonPremultipliedDstColor = VK_TRUE;
}

}  // namespace

void describeGraphics(Properties& p) {
  describeGeometry(p);
  describePrimitiveStages(p);
  describeRasterization(p);
  describeConservativeRasterization(p);
  describeShadingRates(p);
  describeMeshes(p);
  describeAdvancedBlending(p);
}

VkResult api::getPhysicalDeviceFragmentShadingRates(PhysicalDevice& /*device*/, uint32_t* count,
                                                    VkPhysicalDeviceFragmentShadingRateKHR* rates) {
  constexpr std::array<VkExtent2D, 4> kSizes{{{2, 2}, {2, 1}, {1, 2}, {1, 1}}};
  return enumerate(kSizes, count, rates, [](VkPhysicalDeviceFragmentShadingRateKHR& rate, VkExtent2D size) {
    rate.fragmentSize = size;
    rate.sampleCounts = size.width * size.height == 1 ? ~0U : 2 * rast::kMaxCoarseSamples - 1;
  });
}

}  // namespace pumice::vk
