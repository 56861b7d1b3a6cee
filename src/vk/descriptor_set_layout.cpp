#include "vk/descriptor_set_layout.hpp"

#include <algorithm>
#include <cstring>

#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"
#include "vk/sampler.hpp"

namespace pumice::vk {
namespace {

/// Pushed descriptors and embedded samplers lie in the command buffer, whatever their layout goes with.
bool liesInBuffer(VkDescriptorSetLayoutCreateFlags flags) {
  constexpr VkFlags kElsewhere = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT |
                                 VK_DESCRIPTOR_SET_LAYOUT_CREATE_EMBEDDED_IMMUTABLE_SAMPLERS_BIT_EXT;
  return (flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) != 0 && (flags & kElsewhere) == 0;
}

uint32_t widestMutableType(const VkDescriptorSetLayoutCreateInfo& info, uint32_t index) {
  const auto lists = findOrZero<VkMutableDescriptorTypeCreateInfoEXT>(info);
  if (index >= lists.mutableDescriptorTypeListCount) return 0;
  const VkMutableDescriptorTypeListEXT& list = lists.pMutableDescriptorTypeLists[index];
  uint32_t widest = 0;
  for (const VkDescriptorType type : spanOf(list.pDescriptorTypes, list.descriptorTypeCount))
    widest = std::max(widest, rast::SetLayout::strideOf(type));
  return widest;
}

std::vector<rast::BindingLayout> readBindings(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = find<VkDescriptorSetLayoutBindingFlagsCreateInfo>(info);
  std::vector<rast::BindingLayout> bindings;
  for (uint32_t index = 0; index < info.bindingCount; ++index) {
    const VkDescriptorSetLayoutBinding& binding = info.pBindings[index];
    bindings.push_back({binding.binding, binding.descriptorType, binding.descriptorCount,
                        flags != nullptr && flags->bindingCount != 0 ? flags->pBindingFlags[index] : 0});
    if (!liesInBuffer(info.flags)) continue;
    bindings.back().inBuffer = VK_TRUE;
    if (bindings.back().isMutable()) bindings.back().stride = widestMutableType(info, index);
  }
  return bindings;
}

}  // namespace

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info)
    : rast::SetLayout(readBindings(info)), samplers_(bindings().size()) {
  for (const VkDescriptorSetLayoutBinding& binding : spanOf(info.pBindings, info.bindingCount)) {
    const bool takesSamplers = binding.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
                               binding.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (!takesSamplers || binding.pImmutableSamplers == nullptr) continue;
    for (VkSampler sampler : spanOf(binding.pImmutableSamplers, binding.descriptorCount)) {
      samplers_[find(binding.binding) - bindings().data()].push_back(from(sampler)->descriptor);
    }
  }
}

void SetLayout::writeImmutableSamplers(std::byte* set, uint32_t variableCount) const {
  for (size_t index = 0; index < samplers_.size(); ++index) {
    const rast::BindingLayout& binding = bindings()[index];
    const size_t count = std::min<size_t>(samplers_[index].size(), binding.hasVariableCount() ? variableCount : ~0U);
    for (uint32_t element = 0; element < count; ++element) {
      std::memcpy(set + binding.offsetOf(element) + binding.samplerOffset, &samplers_[index][element],
                  sizeof(rast::SamplerDescriptor));
    }
  }
}

void api::createDescriptorSetLayout(Device& device, const VkDescriptorSetLayoutCreateInfo* info,
                                    const VkAllocationCallbacks* callbacks, VkDescriptorSetLayout* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyDescriptorSetLayout(Device& device, DescriptorSetLayout* layout,
                                     const VkAllocationCallbacks* callbacks) {
  device.destroy(layout, callbacks);
}

void api::getDescriptorSetLayoutSupport(Device& /*device*/, const VkDescriptorSetLayoutCreateInfo* info,
                                        VkDescriptorSetLayoutSupport* support) {
  uint64_t descriptors = 0;
  uint32_t variableLimit = 0;
  bool blocksFit = true;
  for (const rast::BindingLayout& binding : readBindings(*info)) {
    const bool isBlock = binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    if (binding.hasVariableCount()) variableLimit = isBlock ? kMaxInlineUniformBytes : kMaxDescriptorsPerSet;
    if (isBlock) blocksFit &= binding.count <= kMaxInlineUniformBytes;
    if (!isBlock) descriptors += binding.count;
  }
  // A variable binding may grow to the limit whatever else the set holds.
  support->supported = static_cast<VkBool32>(blocksFit && descriptors <= 2 * kMaxDescriptorsPerSet);
  if (auto* variable = findOutput<VkDescriptorSetVariableDescriptorCountLayoutSupport>(*support)) {
    variable->maxVariableDescriptorCount = variableLimit;
  }
}

rast::PipelineLayout setsOf(std::span<const VkDescriptorSetLayout> layouts) {
  rast::PipelineLayout sets;
  for (size_t index = 0; index < layouts.size(); ++index) {
    if (const DescriptorSetLayout* set = from(layouts[index])) sets.at(index) = set->layout;
  }
  return sets;
}

void addSets(rast::PipelineLayout& sets, const rast::PipelineLayout& more) {
  for (size_t index = 0; index < sets.size(); ++index) {
    if (more[index] && (!sets[index] || sets[index]->bindings().empty())) sets[index] = more[index];
  }
}

void api::createPipelineLayout(Device& device, const VkPipelineLayoutCreateInfo* info,
                               const VkAllocationCallbacks* callbacks, VkPipelineLayout* handle) {
  device.create(handle, callbacks, device, *info);
}

void api::destroyPipelineLayout(Device& device, PipelineLayout* layout, const VkAllocationCallbacks* callbacks) {
  device.destroy(layout, callbacks);
}

}  // namespace pumice::vk
