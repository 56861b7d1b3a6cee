#include "vk/descriptor_set.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "util/log.hpp"
#include "util/unaligned.hpp"
#include "vk/acceleration_structure.hpp"
#include "vk/buffer.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/image.hpp"
#include "vk/limits.hpp"
#include "vk/sampler.hpp"

namespace pumice::vk {
namespace {

/// Walks the elements of a binding, and on into the following bindings, as updates do.
class Cursor {
 public:
  Cursor(const SetMemory& set, uint32_t binding, uint32_t element)
      : layout_(set.layout), data_(set.data), binding_(layout_.find(binding)), element_(element) {}

  /// Gives the element, and steps past it.
  std::byte* next() {
    assert(binding_ != nullptr);
    while (element_ >= binding_->count) {
      assert(binding_ != &layout_.bindings().back() && "an update ends within its set");
      element_ -= binding_++->count;
    }
    return data_ + binding_->offsetOf(element_++);
  }

  // Of the element that `next` last gave.
  const rast::BindingLayout& binding() const { return *binding_; }
  bool samplerIsImmutable() const { return layout_.hasImmutableSamplers(*binding_); }

 private:
  const SetLayout& layout_;
  std::byte* data_;
  const rast::BindingLayout* binding_;
  uint32_t element_;
};

constexpr rast::ImageDescriptor kNullView;

void putView(std::byte* target, const BufferView* view) {
  write(target, view != nullptr ? view->descriptor : kNullView);
}

void putView(std::byte* target, const ImageView* view, VkDescriptorType type) {
  write(target, view != nullptr ? view->descriptorFor(type) : kNullView);
}

void putSampler(const Cursor& cursor, std::byte* target, VkSampler sampler) {
  if (cursor.samplerIsImmutable() || sampler == VK_NULL_HANDLE) return;
  write(target + cursor.binding().samplerOffset, from(sampler)->descriptor);
}

/// An update has no result, so a range past the limit gets a message and as many bytes as a descriptor holds.
[[gnu::cold]] uint32_t cutShort(uint64_t bytes) {
  log(concat("a descriptor's range is ", bytes, " bytes, but maxStorageBufferRange is ", kMaxStorageRange,
             "; shaders cannot reach the rest"));
  return kMaxStorageRange;
}

void putBuffer(std::byte* target, const VkDescriptorBufferInfo& info) {
  const Buffer* buffer = from(info.buffer);
  if (buffer == nullptr) return write(target, rast::BufferDescriptor::null());
  rast::BufferDescriptor descriptor = describeBuffer(buffer->range(info.offset, info.range));
  descriptor.ticket = buffer->ticket;
  write(target, descriptor);
}

void writeElement(Cursor& cursor, VkDescriptorType type, const std::byte* source) {
  std::byte* target = cursor.next();
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return putSampler(cursor, target, read<VkDescriptorImageInfo>(source).sampler);
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      putSampler(cursor, target, read<VkDescriptorImageInfo>(source).sampler);
      [[fallthrough]];
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
      return putView(target, from(read<VkDescriptorImageInfo>(source).imageView), type);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return putView(target, from(read<VkBufferView>(source)));
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
      return write(target, describeStructure(addressOfStructure(read<uint64_t>(source))));
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return write(target, *source);
    default: return putBuffer(target, read<VkDescriptorBufferInfo>(source));
  }
}

void writeEntry(const SetMemory& set, const VkDescriptorUpdateTemplateEntry& entry, const void* source) {
  const size_t stride = entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : entry.stride;
  Cursor cursor(set, entry.dstBinding, entry.dstArrayElement);
  for (uint32_t index = 0; index < entry.descriptorCount; ++index) {
    writeElement(cursor, entry.descriptorType, static_cast<const std::byte*>(source) + entry.offset + index * stride);
  }
}

/// Either side may be mutable, and so wider than the other and with its sampler elsewhere.
void copyElement(Cursor& source, Cursor& target) {
  const std::byte* from = source.next();
  std::byte* to = target.next();
  const rast::BindingLayout& fromBinding = source.binding();
  const rast::BindingLayout& toBinding = target.binding();
  if (fromBinding.type == VK_DESCRIPTOR_TYPE_SAMPLER || toBinding.type == VK_DESCRIPTOR_TYPE_SAMPLER) {
    if (target.samplerIsImmutable()) return;
    std::memmove(to + toBinding.samplerOffset, from + fromBinding.samplerOffset, sizeof(rast::SamplerDescriptor));
  } else {
    std::memmove(
        to, from,
        target.samplerIsImmutable() ? toBinding.samplerOffset : std::min(fromBinding.stride, toBinding.stride));
  }
}

}  // namespace

rast::BufferDescriptor describeBuffer(std::span<const std::byte> range) {
  if (range.data() == nullptr) return rast::BufferDescriptor::null();
  return {range.data(),
          range.size() <= kMaxStorageRange ? static_cast<uint32_t>(range.size()) : cutShort(range.size())};
}

void SetMemory::write(const VkWriteDescriptorSet& write) const {
  const auto writeFrom = [&]<typename T>(const T* source) {
    writeEntry(*this,
               {write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, 0, sizeof(T)},
               source);
  };
  switch (write.descriptorType) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return writeFrom(write.pTexelBufferView);
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return writeFrom(write.pBufferInfo);
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
      return writeFrom(static_cast<const std::byte*>(find<VkWriteDescriptorSetInlineUniformBlock>(write)->pData));
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
      return writeFrom(reinterpret_cast<const uint64_t*>(
          find<VkWriteDescriptorSetAccelerationStructureKHR>(write)->pAccelerationStructures));
    default: return writeFrom(write.pImageInfo);
  }
}

void SetMemory::write(const DescriptorUpdateTemplate& updates, const void* source) const {
  for (const VkDescriptorUpdateTemplateEntry& entry : updates.entries) writeEntry(*this, entry, source);
}

void api::updateDescriptorSets(Device& /*device*/, uint32_t writeCount, const VkWriteDescriptorSet* writes,
                               uint32_t copyCount, const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& write : spanOf(writes, writeCount)) from(write.dstSet)->memory().write(write);
  for (const VkCopyDescriptorSet& copy : spanOf(copies, copyCount)) {
    Cursor source(from(copy.srcSet)->memory(), copy.srcBinding, copy.srcArrayElement);
    Cursor target(from(copy.dstSet)->memory(), copy.dstBinding, copy.dstArrayElement);
    for (uint32_t index = 0; index < copy.descriptorCount; ++index) copyElement(source, target);
  }
}

void api::createDescriptorUpdateTemplate(Device& device, const VkDescriptorUpdateTemplateCreateInfo* info,
                                         const VkAllocationCallbacks* callbacks, VkDescriptorUpdateTemplate* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyDescriptorUpdateTemplate(Device& device, DescriptorUpdateTemplate* updates,
                                          const VkAllocationCallbacks* callbacks) {
  device.destroy(updates, callbacks);
}

void api::updateDescriptorSetWithTemplate(Device& /*device*/, DescriptorSet* set, DescriptorUpdateTemplate* updates,
                                          const void* data) {
  set->memory().write(*updates, data);
}

}  // namespace pumice::vk
