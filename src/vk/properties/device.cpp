#include "vk/properties/device.hpp"
#include <cstring>
#include <string_view>
#include "compiler/backend/kernel.hpp"
#include "compiler/cache/key.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "vk/bind_point.hpp"
#include "vk/instance.hpp"
#include "vk/properties/topics.hpp"

namespace pumice::vk {
namespace {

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
  setUuid(p.optimalTilingLayoutUUID, "Tightly packed");  // The form of a raw host copy.
  const Hash128 build = cache::buildId();
  std::memcpy(p.core.pipelineCacheUUID, &build, VK_UUID_SIZE);
  // A compiled shader may depend on the size of a subgroup.
  setUuid(p.shaderBinaryUUID, concat(cache::toHex(build), backend::targetOf(settings.backend).lanes));
  p.shaderBinaryVersion = 1;
}

void describeQueues(Properties& p) {
  p.core.limits.timestampComputeAndGraphics = VK_TRUE;
  p.core.limits.timestampPeriod = 1;
  p.core.limits.discreteQueuePriorities = 2;
  p.maxTimelineSemaphoreValueDifference = UINT64_MAX;
  p.maxCommandBufferNestingLevel = kUnlimited;
}

void describeGeneratedCommands(Properties& p) {
  p.maxIndirectPipelineCount = p.maxIndirectShaderObjectCount = 1 << 20;
  p.maxIndirectSequenceCount = p.maxIndirectCommandsTokenOffset = p.maxIndirectCommandsIndirectStride = kUnlimited;
  p.maxIndirectCommandsTokenCount = 1 << 10;
  p.supportedIndirectCommandsInputModes =
      VK_INDIRECT_COMMANDS_INPUT_MODE_VULKAN_INDEX_BUFFER_EXT | VK_INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT;
  p.supportedIndirectCommandsShaderStages = p.supportedIndirectCommandsShaderStagesPipelineBinding = kAllStages;
  p.supportedIndirectCommandsShaderStagesShaderBinding = kShaderObjectStages;
  p.deviceGeneratedCommandsTransformFeedback = p.deviceGeneratedCommandsMultiDrawIndirectCount = VK_TRUE;
}

/// What Vulkan leaves to each implementation.
void describeBehaviour(Properties& p) {
  // Vertex fetches and image accesses are always checked exactly.
  p.defaultRobustnessStorageBuffers = p.defaultRobustnessUniformBuffers =
      VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  p.defaultRobustnessVertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2;
  p.defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2;
  p.supportsNonZeroFirstInstance = p.nativeUnalignedPerformance = VK_TRUE;
  // Early tests count samples before the shader runs, and so before its coverage applies.
  p.earlyFragmentMultisampleCoverageAfterSampleCounting = VK_TRUE;
  p.dynamicRenderingLocalReadDepthStencilAttachments = p.dynamicRenderingLocalReadMultisampledAttachments = VK_TRUE;
  p.polygonModePointSize = p.depthStencilSwizzleOneSupport = VK_TRUE;
  p.blockTexelViewCompatibleMultipleLayers = p.separateDepthStencilAttachmentAccess = VK_TRUE;
}

}  // namespace

Properties describeDevice(const Settings& settings) {
  Properties properties{};
  describeIdentity(properties, settings);
  describeQueues(properties);
  describeGeneratedCommands(properties);
  describeBehaviour(properties);
  describeResources(properties);
  describeDescriptors(properties);
  describeShaders(properties, backend::targetOf(settings.backend).lanes);
  describeGraphics(properties);
  return properties;
}

}  // namespace pumice::vk
