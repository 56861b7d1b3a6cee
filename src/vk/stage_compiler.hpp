// The way from shader modules, through the caches, to the compiled stages of one pipeline.
#pragma once

#include <memory>

#include "compiler/cache/entry.hpp"
#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

class StageCompiler {
 public:
  /// `cache` and `feedback` may be null.
  StageCompiler(Device& owner, PipelineCache* cache, VkPipelineCreateFlags flags,
                const VkPipelineCreationFeedbackCreateInfo* feedback);

  /// `index` is the stage's place in the pipeline's create info. May fail with VK_PIPELINE_COMPILE_REQUIRED.
  std::shared_ptr<const cache::Entry> compile(const VkPipelineShaderStageCreateInfo& stage, uint32_t index);
  void finishFeedback() const;

  Device& device;

 private:
  PipelineCache* cache_;
  VkPipelineCreateFlags flags_;
  const VkPipelineCreationFeedbackCreateInfo* feedback_;
  uint64_t start_;
  uint32_t hits_ = 0;
  uint32_t misses_ = 0;
};

inline std::shared_ptr<const spirv::Shader> shaderOf(const std::shared_ptr<const cache::Entry>& entry) {
  return {entry, &entry->shader};
}

}  // namespace pumice::vk
