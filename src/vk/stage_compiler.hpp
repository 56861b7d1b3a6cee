// The way from shader modules, through the caches, to the compiled stages of one pipeline.
#pragma once

#include <memory>

#include "compiler/cache/entry.hpp"
#include "rasterizer/device/origin.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {

template <typename PipelineInfo>
VkPipelineCreateFlags2 flagsOf(const PipelineInfo& info) {
  const auto* wide = find<VkPipelineCreateFlags2CreateInfo>(info);
  return wide != nullptr ? wide->flags : info.flags;
}

/// Whether loads beyond a buffer must give zero. Without a `request`, the device's features decide.
bool needsRobustBuffers(const Device& device, const VkPipelineRobustnessCreateInfo* request = nullptr);

class StageCompiler {
 public:
  explicit StageCompiler(Device& owner, PipelineCache* cache = nullptr, VkPipelineCreateFlags2 flags = 0,
                         const VkPipelineRobustnessCreateInfo* robustness = nullptr,
                         const VkPipelineCreationFeedbackCreateInfo* feedback = nullptr);

  /// `index` is the stage's place in the pipeline's create info. May fail with VK_PIPELINE_COMPILE_REQUIRED.
  std::shared_ptr<const cache::Entry> compile(const VkPipelineShaderStageCreateInfo& stage, uint32_t index);
  void finishFeedback() const;

  Device& device;
  /// Of the modules that it has compiled. They stand for the pipeline until that gets a name of its own.
  rast::Name moduleNames = rast::kNoName;

 private:
  PipelineCache* cache_;
  VkPipelineCreateFlags2 flags_;
  const VkPipelineRobustnessCreateInfo* robustness_;
  const VkPipelineCreationFeedbackCreateInfo* feedback_;
  uint64_t start_;
  uint32_t hits_ = 0;
  uint32_t misses_ = 0;
};

inline std::shared_ptr<const spirv::Shader> shaderOf(const std::shared_ptr<const cache::Entry>& entry) {
  return {entry, &entry->shader};
}

}  // namespace pumice::vk
