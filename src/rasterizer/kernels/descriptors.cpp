#include "rasterizer/kernels/descriptors.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kHeaderBytes = kSetAlignment;
constexpr uint32_t kImageStride = alignUp(sizeof(ImageDescriptor), kSetAlignment);
constexpr uint32_t kSamplerStride = alignUp(sizeof(SamplerDescriptor), kSetAlignment);

static_assert(kImageStride + kSamplerStride <= 256, "the most that Vulkan allows a descriptor in a buffer");
static_assert(SetLayout::kSetOverhead >= kHeaderBytes + kImageStride + kSamplerStride);

/// A binding of variable count keeps one element at least, for indices out of range to land on.
uint32_t storedCount(const BindingLayout& binding, uint32_t variableCount) {
  return binding.hasVariableCount() ? std::max(variableCount, 1U) : binding.count;
}

}  // namespace

BufferDescriptor BufferDescriptor::null() {
  // The address's low byte is zero. An image's format lies there, so a mutable element also reads as a null image.
  static_assert(ir::kOverread % 256 == 0);
  alignas(256) static const std::array<std::byte, size_t{2} * ir::kOverread + 64> kNothing{};
  return {kNothing.data() + ir::kOverread, 0};
}

uint32_t BindingLayout::countIn(const BoundSet& set) const {
  if (!hasVariableCount()) return count;
  if (inBuffer != VK_FALSE) return storedCount(*this, *set.dynamicOffsets);
  return storedCount(*this, read<uint32_t>(set.descriptors + SetLayout::kVariableCountOffset));
}

SetLayout::SetLayout(std::vector<BindingLayout> bindings) : bindings_(std::move(bindings)) {
  std::sort(bindings_.begin(), bindings_.end(), [](const auto& a, const auto& b) { return a.binding < b.binding; });
  uint64_t offset = !bindings_.empty() && bindings_[0].inBuffer != VK_FALSE ? 0 : kHeaderBytes;
  for (BindingLayout& binding : bindings_) {
    binding.offset = static_cast<uint32_t>(offset);
    if (binding.stride == 0) binding.stride = strideOf(binding.type);
    binding.samplerOffset = binding.stride == kImageStride + kSamplerStride ? kImageStride : 0;
    binding.firstDynamicOffset = dynamicOffsetCount_;
    if (binding.isDynamic()) dynamicOffsetCount_ += binding.count;
    offset = alignUp(binding.offsetOf(binding.count), kSetAlignment);
    if (offset > INT32_MAX) fail("descriptor binding ", binding.binding, " takes its set beyond 2 GiB");
  }
}

const BindingLayout* SetLayout::find(uint32_t binding) const {
  if (binding < bindings_.size() && bindings_[binding].binding == binding) return &bindings_[binding];
  const auto found = std::partition_point(bindings_.begin(), bindings_.end(),
                                          [&](const BindingLayout& candidate) { return candidate.binding < binding; });
  return found != bindings_.end() && found->binding == binding ? &*found : nullptr;
}

size_t SetLayout::bytes(uint32_t variableCount) const {
  if (bindings_.empty()) return kHeaderBytes;
  return alignUp(bindings_.back().offsetOf(storedCount(bindings_.back(), variableCount)), kSetAlignment);
}

uint32_t SetLayout::variableCountWithin(uint64_t bytes) const {
  const BindingLayout& last = bindings_.back();
  return bytes > last.offset ? std::min<uint64_t>(last.count, (bytes - last.offset) / last.stride) : 0;
}

void SetLayout::initialise(std::byte* set, uint32_t variableCount) const {
  std::memset(set, 0, bytes(variableCount));
  write(set + kVariableCountOffset, variableCount);
  BufferDescriptor null = BufferDescriptor::null();
  null.ticket = kNeverWritten;
  for (const BindingLayout& binding : bindings_) {
    if (!binding.holdsBuffers()) continue;
    for (uint32_t element = 0; element < storedCount(binding, variableCount); ++element) {
      write(set + binding.offsetOf(element), null);
    }
  }
}

uint32_t SetLayout::strideOf(VkDescriptorType type) {
  if (BindingLayout{.type = type}.holdsBuffers()) return sizeof(BufferDescriptor);
  switch (type) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return 1;
    case VK_DESCRIPTOR_TYPE_SAMPLER: return kSamplerStride;
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return kImageStride + kSamplerStride;
    default: return kImageStride;
  }
}

}  // namespace pumice::rast
