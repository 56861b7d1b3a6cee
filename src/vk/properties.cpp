#include "vk/properties.hpp"

#include <cstring>
#include <string_view>

#include "compiler/backend/kernel.hpp"
#include "compiler/cache/key.hpp"
#include "rasterizer/geometry/tessellator.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/kernels/descriptors.hpp"
#include "rasterizer/state/graphics_state.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/machine.hpp"
#include "vk/bind_point.hpp"
#include "vk/instance.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

constexpr uint32_t kUnlimited = UINT32_MAX;
constexpr uint32_t kVaryingComponents = 128;
constexpr uint32_t kBufferOffsetAlignment = 16;
/// Khronos hands out vendor IDs from 0x10001 upwards to those without a PCI one. This is far from any in use.
constexpr uint32_t kVendorId = 0x1ffff;

void setUuid(uint8_t* uuid, std::string_view text) {
  const Hash128 hash = hash128(text.data(), text.size());
  std::memcpy(uuid, &hash, VK_UUID_SIZE);
}

void describeIdentity(Properties& p, const Settings& settings) {
  constexpr std::string_view kDriverInfo = "Pumice " PUMICE_VERSION;
  p.core.apiVersion = kApiVersion;
  p.core.driverVersion = VK_MAKE_API_VERSION(0, PUMICE_VERSION_MAJOR, PUMICE_VERSION_MINOR, PUMICE_VERSION_PATCH);
  p.core.vendorID = kVendorId;
  p.core.deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
  concat("Pumice (", backend::targetOf(settings.backend).name, ")")
      .copy(p.core.deviceName, VK_MAX_PHYSICAL_DEVICE_NAME_SIZE - 1);
  std::string_view("Pumice").copy(p.driverName, VK_MAX_DRIVER_NAME_SIZE - 1);
  kDriverInfo.copy(p.driverInfo, VK_MAX_DRIVER_INFO_SIZE - 1);
  const auto& version = settings.conformanceVersion;
  p.conformanceVersion = {version[0], version[1], version[2], version[3]};
  setUuid(p.deviceUUID, "Pumice");
  setUuid(p.driverUUID, kDriverInfo);
  const Hash128 build = cache::buildId();
  std::memcpy(p.core.pipelineCacheUUID, &build, VK_UUID_SIZE);
}

void describeMemory(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxUniformBufferRange = 1 << 30;
  limits.maxStorageBufferRange = kMaxStorageRange;
  limits.maxTexelBufferElements = rast::kMaxTexelBufferElements;
  limits.maxMemoryAllocationCount = kUnlimited;
  limits.bufferImageGranularity = 1;
  limits.minMemoryMapAlignment = kMemoryAlignment;
  limits.minTexelBufferOffsetAlignment = kBufferOffsetAlignment;
  limits.minUniformBufferOffsetAlignment = kBufferOffsetAlignment;
  limits.minStorageBufferOffsetAlignment = kBufferOffsetAlignment;
  limits.optimalBufferCopyOffsetAlignment = kMemoryAlignment;
  limits.optimalBufferCopyRowPitchAlignment = 1;
  limits.nonCoherentAtomSize = kMemoryAlignment;
  p.minImportedHostPointerAlignment = 4096;
  p.maxMemoryAllocationSize = p.maxBufferSize = std::max<uint64_t>(usableMemoryBytes(), 1 << 30);
  p.storageTexelBufferOffsetAlignmentBytes = p.uniformTexelBufferOffsetAlignmentBytes = kBufferOffsetAlignment;
  p.storageTexelBufferOffsetSingleTexelAlignment = p.uniformTexelBufferOffsetSingleTexelAlignment = VK_TRUE;
  p.robustStorageBufferAccessSizeAlignment = p.robustUniformBufferAccessSizeAlignment = 1;
}

void describeImages(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxImageDimension1D = limits.maxImageDimension2D = limits.maxImageDimensionCube = rast::kMaxImageSide;
  limits.maxImageDimension3D = rast::kMaxImageSide3d;
  limits.maxImageArrayLayers = rast::kMaxImageLayers;
  limits.maxSamplerAllocationCount = kMaxDescriptorsPerSet;
  limits.subTexelPrecisionBits = rast::kSubTexelBits;
  limits.mipmapPrecisionBits = rast::kMipmapBits;
  limits.maxSamplerLodBias = rast::kMaxLodBias;
  limits.maxSamplerAnisotropy = rast::kMaxAnisotropy;
  limits.minTexelOffset = limits.minTexelGatherOffset = -32;
  limits.maxTexelOffset = limits.maxTexelGatherOffset = 31;
  for (VkSampleCountFlags* counts :
       {&limits.framebufferColorSampleCounts, &limits.framebufferDepthSampleCounts,
        &limits.framebufferStencilSampleCounts, &limits.framebufferNoAttachmentsSampleCounts,
        &limits.sampledImageColorSampleCounts, &limits.sampledImageIntegerSampleCounts,
        &limits.sampledImageDepthSampleCounts, &limits.sampledImageStencilSampleCounts,
        &limits.storageImageSampleCounts, &p.framebufferIntegerColorSampleCounts}) {
    *counts = rast::kSampleCounts;
  }
  p.maxCustomBorderColorSamplers = limits.maxSamplerAllocationCount;
  p.filterMinmaxSingleComponentFormats = p.filterMinmaxImageComponentMapping = VK_TRUE;
}

/// Descriptors are plain memory, so one limit serves every kind.
void describeDescriptors(Properties& p) {
  VkPhysicalDeviceLimits& limits = p.core.limits;
  for (uint32_t* limit : {&limits.maxPerStageDescriptorSamplers,
                          &limits.maxPerStageDescriptorUniformBuffers,
                          &limits.maxPerStageDescriptorStorageBuffers,
                          &limits.maxPerStageDescriptorSampledImages,
                          &limits.maxPerStageDescriptorStorageImages,
                          &limits.maxPerStageDescriptorInputAttachments,
                          &limits.maxPerStageResources,
                          &limits.maxDescriptorSetSamplers,
                          &limits.maxDescriptorSetUniformBuffers,
                          &limits.maxDescriptorSetUniformBuffersDynamic,
                          &limits.maxDescriptorSetStorageBuffers,
                          &limits.maxDescriptorSetStorageBuffersDynamic,
                          &limits.maxDescriptorSetSampledImages,
                          &limits.maxDescriptorSetStorageImages,
                          &limits.maxDescriptorSetInputAttachments,
                          &limits.maxFragmentCombinedOutputResources,
                          &p.maxPerStageDescriptorUpdateAfterBindSamplers,
                          &p.maxPerStageDescriptorUpdateAfterBindUniformBuffers,
                          &p.maxPerStageDescriptorUpdateAfterBindStorageBuffers,
                          &p.maxPerStageDescriptorUpdateAfterBindSampledImages,
                          &p.maxPerStageDescriptorUpdateAfterBindStorageImages,
                          &p.maxPerStageDescriptorUpdateAfterBindInputAttachments,
                          &p.maxPerStageUpdateAfterBindResources,
                          &p.maxDescriptorSetUpdateAfterBindSamplers,
                          &p.maxDescriptorSetUpdateAfterBindUniformBuffers,
                          &p.maxDescriptorSetUpdateAfterBindUniformBuffersDynamic,
                          &p.maxDescriptorSetUpdateAfterBindStorageBuffers,
                          &p.maxDescriptorSetUpdateAfterBindStorageBuffersDynamic,
                          &p.maxDescriptorSetUpdateAfterBindSampledImages,
                          &p.maxDescriptorSetUpdateAfterBindStorageImages,
                          &p.maxDescriptorSetUpdateAfterBindInputAttachments,
                          &p.maxPerSetDescriptors}) {
    *limit = kMaxDescriptorsPerSet;
  }
  limits.maxBoundDescriptorSets = rast::kMaxDescriptorSets;
  limits.maxPushConstantsSize = spirv::kPushConstantBytes;
  p.maxPushDescriptors = 32;
  p.maxUpdateAfterBindDescriptorsInAllPools = kUnlimited;
  p.robustBufferAccessUpdateAfterBind = VK_TRUE;
  p.maxInlineUniformBlockSize = p.maxInlineUniformTotalSize = kMaxInlineUniformBytes;
  p.maxPerStageDescriptorInlineUniformBlocks = p.maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = 32;
  p.maxDescriptorSetInlineUniformBlocks = p.maxDescriptorSetUpdateAfterBindInlineUniformBlocks = 32;
}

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
                                  VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT;
  p.subgroupQuadOperationsInAllStages = VK_TRUE;

  p.graphicsPipelineLibraryFastLinking = p.graphicsPipelineLibraryIndependentInterpolationDecoration = VK_TRUE;

  p.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  p.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  p.shaderDenormPreserveFloat16 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat16 = p.shaderRoundingModeRTEFloat16 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat32 = p.shaderRoundingModeRTEFloat32 = VK_TRUE;
  p.shaderSignedZeroInfNanPreserveFloat64 = p.shaderRoundingModeRTEFloat64 = VK_TRUE;
}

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
  limits.maxTessellationControlPerPatchOutputComponents = 120;
  limits.maxTessellationControlTotalOutputComponents = 4096;
  limits.maxGeometryShaderInvocations = spirv::kMaxGeometryInvocations;
  limits.maxGeometryOutputVertices = spirv::kMaxGeometryVertices;
  limits.maxGeometryTotalOutputComponents = 1024;

  p.maxTransformFeedbackStreams = spirv::kMaxStreams;
  p.maxTransformFeedbackBuffers = spirv::kMaxFeedbackBuffers;
  p.maxTransformFeedbackBufferSize = kMaxStorageRange;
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
  limits.pointSizeRange[0] = limits.lineWidthRange[0] = 1;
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
  limits.maxFragmentDualSrcAttachments = 1;
  limits.maxFramebufferWidth = limits.maxFramebufferHeight = rast::kMaxFramebufferSize;
  limits.maxFramebufferLayers = rast::kMaxFramebufferLayers;

  p.supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT;
  p.supportedDepthResolveModes = p.supportedStencilResolveModes | VK_RESOLVE_MODE_AVERAGE_BIT;
  p.independentResolve = p.independentResolveNone = VK_TRUE;
}

void describeQueues(Properties& p) {
  p.core.limits.timestampComputeAndGraphics = VK_TRUE;
  p.core.limits.timestampPeriod = 1;
  p.core.limits.discreteQueuePriorities = 2;
  p.maxTimelineSemaphoreValueDifference = UINT64_MAX;
}

}  // namespace

Properties describeDevice(const Settings& settings) {
  Properties properties{};
  describeIdentity(properties, settings);
  describeMemory(properties);
  describeImages(properties);
  describeDescriptors(properties);
  describeShaders(properties, backend::targetOf(settings.backend).lanes);
  describeGeometry(properties);
  describePrimitiveStages(properties);
  describeRasterization(properties);
  describeQueues(properties);
  return properties;
}

}  // namespace pumice::vk
