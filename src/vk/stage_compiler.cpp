#include "vk/stage_compiler.hpp"

#include <bit>
#include <cstring>
#include <optional>

#include "compiler/cache/shader_cache.hpp"
#include "util/clock.hpp"
#include "vk/bind_point.hpp"
#include "vk/commands/origin_tracker.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"
#include "vk/pipeline_cache.hpp"
#include "vk/shader_module.hpp"

namespace pumice::vk {

namespace {

std::vector<spirv::Specialization> readSpecialization(const VkSpecializationInfo* info) {
  std::vector<spirv::Specialization> values;
  if (info == nullptr) return values;
  for (const VkSpecializationMapEntry& entry : spanOf(info->pMapEntries, info->mapEntryCount)) {
    uint64_t bits = 0;
    if (entry.size == 0 || entry.offset + entry.size > info->dataSize) continue;
    std::memcpy(&bits, static_cast<const std::byte*>(info->pData) + entry.offset, std::min(entry.size, sizeof bits));
    values.push_back({entry.constantID, bits});
  }
  return values;
}

VkPipelineCreationFeedback feedbackOf(bool hit, uint64_t start) {
  const VkFlags hitFlag = hit ? VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT : 0;
  return {VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT | hitFlag, monotonicNanoseconds() - start};
}

bool isRobust(const Device& device, VkPipelineRobustnessBufferBehavior behavior) {
  if (behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT)
    return behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  return (device.features.core.robustBufferAccess | device.features.robustBufferAccess2) != VK_FALSE;
}

/// What else robustness defines matters only to the checker, so it stays out of the keys of other shaders.
void addRobustnessForChecker(const Device& device, const VkPipelineRobustnessCreateInfo* given,
                             spirv::Options& options) {
  if (!device.instance.settings.checks(Check::OutOfBounds)) return;
  const VkPipelineRobustnessCreateInfo request = given != nullptr ? *given : VkPipelineRobustnessCreateInfo{};
  options.robustImages = request.images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT
                             ? (device.features.robustImageAccess | device.features.robustImageAccess2) != VK_FALSE
                             : request.images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED;
  options.robustVertices = isRobust(device, request.vertexInputs);
}

}  // namespace

bool needsRobustBuffers(const Device& device, const VkPipelineRobustnessCreateInfo* request) {
  if (request == nullptr) return isRobust(device, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT);
  return isRobust(device, request->storageBuffers) || isRobust(device, request->uniformBuffers);
}

StageCompiler::StageCompiler(Device& owner, PipelineCache* cache, VkPipelineCreateFlags2 flags,
                             const VkPipelineRobustnessCreateInfo* robustness,
                             const VkPipelineCreationFeedbackCreateInfo* feedback)
    : device(owner),
      cache_(cache),
      flags_(flags),
      robustness_(robustness),
      feedback_(feedback),
      start_(monotonicNanoseconds()) {
  if (feedback == nullptr) return;
  *feedback->pPipelineCreationFeedback = {};
  std::fill_n(feedback->pPipelineStageCreationFeedbacks, feedback->pipelineStageCreationFeedbackCount,
              VkPipelineCreationFeedback{});
}

std::shared_ptr<const cache::Entry> StageCompiler::compile(const VkPipelineShaderStageCreateInfo& stage,
                                                           uint32_t index) {
  const uint64_t start = monotonicNanoseconds();
  std::optional<ShaderModule> inlined;
  const ShaderModule& source =
      stage.module != VK_NULL_HANDLE ? *from(stage.module) : inlined.emplace(*find<VkShaderModuleCreateInfo>(stage));
  if (device.instance.settings.keepsNames()) {
    const char* given = findOrZero<VkDebugUtilsObjectNameInfoEXT>(stage).pObjectName;
    const rast::Name name = given != nullptr ? rast::keepName(given) : source.name.load();
    if (name != moduleNames) moduleNames = joinNames(moduleNames, " + ", name);
  }
  const std::vector<spirv::Specialization> specialization = readSpecialization(stage.pSpecializationInfo);
  const auto* robustness = find<VkPipelineRobustnessCreateInfo>(stage);
  if (robustness == nullptr) robustness = robustness_;
  spirv::Options options{
      .entryPoint = stage.pName,
      .stage = stageOf(stage.stage),
      .specialization = specialization,
      .subgroupSize = device.instance.physicalDevice.properties.subgroupSize,
      .robustBuffers = needsRobustBuffers(device, robustness),
      .viewIndexIsDeviceIndex = (flags_ & VK_PIPELINE_CREATE_2_VIEW_INDEX_FROM_DEVICE_INDEX_BIT) != 0};
  addRobustnessForChecker(device, robustness, options);
  const bool mayCompile = (flags_ & VK_PIPELINE_CREATE_2_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0;
  const cache::Found found =
      device.shaderCache->get(source.code, options, cache_ != nullptr ? &cache_->entries : nullptr, mayCompile);
  if (!found.entry) failWith(VK_PIPELINE_COMPILE_REQUIRED);

  const bool hit = found.source == cache::Source::Application;
  ++(hit ? hits_ : misses_);
  if (feedback_ != nullptr && index < feedback_->pipelineStageCreationFeedbackCount) {
    feedback_->pPipelineStageCreationFeedbacks[index] = feedbackOf(hit, start);
  }
  return found.entry;
}

void StageCompiler::finishFeedback() const {
  if (feedback_ != nullptr) *feedback_->pPipelineCreationFeedback = feedbackOf(hits_ != 0 && misses_ == 0, start_);
}

}  // namespace pumice::vk
