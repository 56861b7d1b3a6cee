// A pool grows as sets need it to, so it limits only their number, and never fragments.
#include <algorithm>
#include <bit>
#include <deque>
#include <unordered_map>

#include "rasterizer/device/memory.hpp"
#include "vk/descriptor_set.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {

struct DescriptorPool : Object {
  explicit DescriptorPool(const VkDescriptorPoolCreateInfo& info)
      : maxSets_(info.maxSets), freesSets_((info.flags & VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT) != 0) {}

  DescriptorSet* allocate(const std::shared_ptr<const SetLayout>& layout, uint32_t variableCount) {
    if (liveSets_ == maxSets_) failWith(VK_ERROR_OUT_OF_POOL_MEMORY);
    const size_t bytes = layout->bytes(variableCount);
    DescriptorSet* set = freesSets_ ? reuse(std::bit_ceil(bytes)) : make(bytes);
    set->layout = layout;
    layout->initialise(set->data, variableCount);
    layout->writeImmutableSamplers(set->data, variableCount);
    ++liveSets_;
    return set;
  }

  void free(DescriptorSet* set) {
    if (set == nullptr) return;
    set->layout.reset();
    set->privateData.clear();
    --liveSets_;
    freeSets_[set->capacity].push_back(set);
  }

  void reset() {
    sets_.clear();
    freeSets_.clear();
    memory_.reset();
    liveSets_ = 0;
  }

 private:
  DescriptorSet* make(size_t bytes) {
    DescriptorSet& set = sets_.emplace_back();
    set.data = static_cast<std::byte*>(memory_.allocate(bytes, rast::kSetAlignment));
    set.capacity = bytes;
    return &set;
  }

  DescriptorSet* reuse(size_t bytes) {
    std::vector<DescriptorSet*>& sets = freeSets_[bytes];
    if (sets.empty()) return make(bytes);
    DescriptorSet* set = sets.back();
    sets.pop_back();
    return set;
  }

  uint32_t maxSets_;
  uint32_t liveSets_ = 0;
  bool freesSets_;
  rast::KernelArena memory_;
  std::deque<DescriptorSet> sets_;
  std::unordered_map<size_t, std::vector<DescriptorSet*>> freeSets_;  ///< By capacity.
};

void api::createDescriptorPool(Device& device, const VkDescriptorPoolCreateInfo* info,
                               const VkAllocationCallbacks* callbacks, VkDescriptorPool* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyDescriptorPool(Device& device, DescriptorPool* pool, const VkAllocationCallbacks* callbacks) {
  device.destroy(pool, callbacks);
}

void api::resetDescriptorPool(Device& /*device*/, DescriptorPool* pool, VkDescriptorPoolResetFlags /*flags*/) {
  pool->reset();
}

void api::allocateDescriptorSets(Device& device, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) {
  DescriptorPool* pool = from(info->descriptorPool);
  const auto* counts = find<VkDescriptorSetVariableDescriptorCountAllocateInfo>(*info);
  uint32_t made = 0;
  try {
    for (; made < info->descriptorSetCount; ++made) {
      const uint32_t count = counts != nullptr && counts->descriptorSetCount != 0 ? counts->pDescriptorCounts[made] : 0;
      sets[made] = handleOf(pool->allocate(from(info->pSetLayouts[made])->layout, count));
    }
  } catch (...) {
    freeDescriptorSets(device, pool, made, sets);
    std::fill_n(sets, info->descriptorSetCount, VK_NULL_HANDLE);
    throw;
  }
}

void api::freeDescriptorSets(Device& /*device*/, DescriptorPool* pool, uint32_t count, const VkDescriptorSet* sets) {
  for (VkDescriptorSet set : spanOf(sets, count)) pool->free(from(set));
}

}  // namespace pumice::vk
