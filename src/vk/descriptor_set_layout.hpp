// Set and pipeline layouts. The rasterizer decides where each descriptor lies; this adds immutable samplers.
#pragma once

#include <memory>
#include <vector>

#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/kernels/descriptors.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

/// Shared, since sets and pipelines may outlive the object that they were made from.
class SetLayout : public rast::SetLayout {
 public:
  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo& info);

  bool hasImmutableSamplers(const rast::BindingLayout& binding) const {
    return !samplers_[&binding - bindings().data()].empty();
  }
  void writeImmutableSamplers(std::byte* set, uint32_t variableCount) const;

 private:
  std::vector<std::vector<rast::SamplerDescriptor>> samplers_;  ///< In the order of `bindings()`.
};

struct DescriptorSetLayout : Object {
  explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
      : layout(std::make_shared<SetLayout>(info)) {}

  std::shared_ptr<const SetLayout> layout;
};

rast::PipelineLayout setsOf(std::span<const VkDescriptorSetLayout> layouts);
/// Joins the layouts of separately made stages, each of which may have null or empty ones for sets that it does not
/// use.
void addSets(rast::PipelineLayout& sets, const rast::PipelineLayout& more);

struct PipelineLayout : Object {
  PipelineLayout(Device& owner, const VkPipelineLayoutCreateInfo& info)
      : device(owner), sets(setsOf({info.pSetLayouts, info.setLayoutCount})) {}

  const SetLayout& set(uint32_t index) const { return static_cast<const SetLayout&>(*sets[index]); }

  Device& device;
  rast::PipelineLayout sets;
};

}  // namespace pumice::vk
