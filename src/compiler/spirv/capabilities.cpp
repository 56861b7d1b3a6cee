#include "compiler/spirv/capabilities.hpp"

#include <algorithm>
#include <array>

#include "util/text.hpp"

namespace pumice::spirv {
namespace {

constexpr auto kSupported = std::to_array<uint32_t>({
    spv::CapabilityMatrix,
    spv::CapabilityShader,
    spv::CapabilityGeometry,
    spv::CapabilityTessellation,
    spv::CapabilityFloat16,
    spv::CapabilityFloat64,
    spv::CapabilityInt64,
    spv::CapabilityInt64Atomics,
    spv::CapabilityInt16,
    spv::CapabilityInt8,
    spv::CapabilityTessellationPointSize,
    spv::CapabilityGeometryPointSize,
    spv::CapabilityImageGatherExtended,
    spv::CapabilityStorageImageMultisample,
    spv::CapabilityUniformBufferArrayDynamicIndexing,
    spv::CapabilitySampledImageArrayDynamicIndexing,
    spv::CapabilityStorageBufferArrayDynamicIndexing,
    spv::CapabilityStorageImageArrayDynamicIndexing,
    spv::CapabilityClipDistance,
    spv::CapabilityCullDistance,
    spv::CapabilityImageCubeArray,
    spv::CapabilitySampleRateShading,
    spv::CapabilityInputAttachment,
    spv::CapabilitySparseResidency,
    spv::CapabilityMinLod,
    spv::CapabilitySampled1D,
    spv::CapabilityImage1D,
    spv::CapabilitySampledCubeArray,
    spv::CapabilitySampledBuffer,
    spv::CapabilityImageBuffer,
    spv::CapabilityImageMSArray,
    spv::CapabilityStorageImageExtendedFormats,
    spv::CapabilityImageQuery,
    spv::CapabilityDerivativeControl,
    spv::CapabilityInterpolationFunction,
    spv::CapabilityTransformFeedback,
    spv::CapabilityGeometryStreams,
    spv::CapabilityStorageImageReadWithoutFormat,
    spv::CapabilityStorageImageWriteWithoutFormat,
    spv::CapabilityMultiViewport,
    spv::CapabilityGroupNonUniform,
    spv::CapabilityGroupNonUniformVote,
    spv::CapabilityGroupNonUniformArithmetic,
    spv::CapabilityGroupNonUniformBallot,
    spv::CapabilityGroupNonUniformShuffle,
    spv::CapabilityGroupNonUniformShuffleRelative,
    spv::CapabilityGroupNonUniformClustered,
    spv::CapabilityGroupNonUniformQuad,
    spv::CapabilityGroupNonUniformRotateKHR,
    spv::CapabilityShaderLayer,
    spv::CapabilityShaderViewportIndex,
    spv::CapabilityShaderViewportIndexLayerEXT,
    spv::CapabilityUniformDecoration,
    spv::CapabilitySubgroupBallotKHR,
    spv::CapabilitySubgroupVoteKHR,
    spv::CapabilityDrawParameters,
    spv::CapabilityWorkgroupMemoryExplicitLayoutKHR,
    spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
    spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR,
    spv::CapabilityStorageBuffer16BitAccess,
    spv::CapabilityUniformAndStorageBuffer16BitAccess,
    spv::CapabilityStoragePushConstant16,
    spv::CapabilityStorageInputOutput16,
    spv::CapabilityStorageBuffer8BitAccess,
    spv::CapabilityUniformAndStorageBuffer8BitAccess,
    spv::CapabilityStoragePushConstant8,
    spv::CapabilityDeviceGroup,
    spv::CapabilityMultiView,
    spv::CapabilityVariablePointersStorageBuffer,
    spv::CapabilityVariablePointers,
    spv::CapabilitySampleMaskPostDepthCoverage,
    spv::CapabilityDenormPreserve,
    spv::CapabilitySignedZeroInfNanPreserve,
    spv::CapabilityRoundingModeRTE,
    spv::CapabilityStencilExportEXT,
    spv::CapabilityFragmentShaderSampleInterlockEXT,
    spv::CapabilityFragmentShaderPixelInterlockEXT,
    spv::CapabilityFragmentBarycentricKHR,
    spv::CapabilityFragmentShadingRateKHR,
    spv::CapabilityFragmentFullyCoveredEXT,
    spv::CapabilityInt64ImageEXT,
    spv::CapabilityMeshShadingEXT,
    spv::CapabilityShaderClockKHR,
    spv::CapabilityRayTracingKHR,
    spv::CapabilityRayTracingPositionFetchKHR,
    spv::CapabilityRayCullMaskKHR,
    spv::CapabilityShaderNonUniform,
    spv::CapabilityRuntimeDescriptorArray,
    spv::CapabilityInputAttachmentArrayDynamicIndexing,
    spv::CapabilityUniformTexelBufferArrayDynamicIndexing,
    spv::CapabilityStorageTexelBufferArrayDynamicIndexing,
    spv::CapabilityUniformBufferArrayNonUniformIndexing,
    spv::CapabilitySampledImageArrayNonUniformIndexing,
    spv::CapabilityStorageBufferArrayNonUniformIndexing,
    spv::CapabilityStorageImageArrayNonUniformIndexing,
    spv::CapabilityInputAttachmentArrayNonUniformIndexing,
    spv::CapabilityUniformTexelBufferArrayNonUniformIndexing,
    spv::CapabilityStorageTexelBufferArrayNonUniformIndexing,
    spv::CapabilityVulkanMemoryModel,
    spv::CapabilityVulkanMemoryModelDeviceScope,
    spv::CapabilityPhysicalStorageBufferAddresses,
    spv::CapabilityDemoteToHelperInvocation,
    spv::CapabilityAtomicFloat32AddEXT,
    spv::CapabilityAtomicFloat64AddEXT,
    spv::CapabilityAtomicFloat32MinMaxEXT,
    spv::CapabilityAtomicFloat64MinMaxEXT,
    spv::CapabilityExpectAssumeKHR,
    spv::CapabilityFloatControls2,
    spv::CapabilityQuadControlKHR,
    spv::CapabilityComputeDerivativeGroupQuadsKHR,
    spv::CapabilityComputeDerivativeGroupLinearKHR,
    spv::CapabilityReplicatedCompositesEXT,
    spv::CapabilityRayQueryKHR,
    spv::CapabilityRayQueryPositionFetchKHR,
    spv::CapabilityRayTraversalPrimitiveCullingKHR,
    spv::CapabilityCooperativeMatrixKHR,
    spv::CapabilityDotProduct,
    spv::CapabilityDotProductInputAll,
    spv::CapabilityDotProductInput4x8Bit,
    spv::CapabilityDotProductInput4x8BitPacked,
});

void append(std::string& list, std::string_view name) { list += concat(list.empty() ? "" : ", ", name); }

}  // namespace

std::string describeMissingCapabilities(std::span<const Instruction> declarations) {
  std::string missing;
  std::string extensions;
  bool allHaveNames = true;
  for (const Instruction inst : declarations) {
    if (inst.op() == spv::OpExtension) {
      append(extensions, printable(inst.string(1)));
    } else if (std::ranges::find(kSupported, inst[1]) == kSupported.end()) {
      const std::string_view name = nameOfCapability(inst[1]);
      allHaveNames &= name != kUnknownName;
      append(missing, name != kUnknownName ? std::string(name) : concat("number ", inst[1]));
    }
  }
  if (missing.empty()) return {};
  // A capability that is newer than our headers has no name here, but the extension that brings it does.
  if (!allHaveNames && !extensions.empty()) missing += concat(" (the module uses ", extensions, ")");
  return concat("unsupported capability ", missing, ": ");
}

}  // namespace pumice::spirv
