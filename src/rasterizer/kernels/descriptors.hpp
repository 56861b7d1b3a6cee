// Descriptor sets as plain memory: where each descriptor lies, and what a draw or dispatch has bound.
//
// An element of a binding is, by its type:
//   uniform or storage buffer, dynamic or not          a BufferDescriptor
//   acceleration structure                             a BufferDescriptor of its header
//   sampler                                            a SamplerDescriptor
//   sampled or storage image, input attachment,
//   uniform or storage texel buffer                    an ImageDescriptor
//   combined image sampler                             an ImageDescriptor, then at `samplerOffset` a SamplerDescriptor
//   mutable                                            as a combined one, or a BufferDescriptor in its place
//   inline uniform block                               one byte
// All are copied as bytes.
//
// A set in a descriptor buffer is the same, but that the application writes it. So it has no header, it is only aligned
// to kBufferedSetAlignment, and a mutable element is as wide as its widest type, with any of them at its start.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/images/ticket.hpp"

namespace pumice::rast {

struct Origin;

inline constexpr uint32_t kMaxDescriptorSets = 8;
/// Of the memory of a set, which must also be padded as `allocateForKernels` does.
inline constexpr uint32_t kSetAlignment = 16;

inline constexpr uint32_t kBufferedSetAlignment = 4;

struct BufferDescriptor {
  const void* address;  ///< Never null, once it has been written.
  uint32_t size;
  uint32_t ticket = kUntracked;

  /// Reads as zero and ignores writes.
  static BufferDescriptor null();
};

struct BoundSet {
  const std::byte* descriptors = nullptr;
  /// The set's own, in binding order. A set in a descriptor buffer has none, and keeps its variable count here.
  const uint32_t* dynamicOffsets = nullptr;

  bool operator==(const BoundSet&) const = default;
};

struct BindingLayout {
  uint32_t binding = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_SAMPLER;
  uint32_t count = 0;  ///< The upper bound if it is variable.
  VkDescriptorBindingFlags flags = 0;
  VkBool32 inBuffer = VK_FALSE;  ///< Its set lies in a descriptor buffer.
  uint32_t stride = 0;           ///< Given only for a mutable binding there.

  // SetLayout fills in the rest.
  uint32_t offset = 0;
  uint32_t samplerOffset = 0;
  uint32_t firstDynamicOffset = 0;  ///< Among those of its set.

  bool isDynamic() const {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  }
  bool holdsBuffers() const {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
           type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR || isDynamic();
  }
  bool isMutable() const { return type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT; }
  bool isPartiallyBound() const { return (flags & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT) != 0; }
  bool hasVariableCount() const { return (flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0; }
  /// How many elements a set stores: at least one, for indices out of range to land on.
  uint32_t countIn(const BoundSet& set) const;
  size_t offsetOf(uint32_t element) const { return offset + size_t{element} * stride; }
};

class SetLayout {
 public:
  /// Takes the bindings in any order. Throws an Error if a set would not fit in 2 GiB.
  explicit SetLayout(std::vector<BindingLayout> bindings);

  /// Sorted by binding number.
  std::span<const BindingLayout> bindings() const { return bindings_; }
  const BindingLayout* find(uint32_t binding) const;
  bool hasVariableCount() const { return !bindings_.empty() && bindings_.back().hasVariableCount(); }
  uint32_t dynamicOffsetCount() const { return dynamicOffsetCount_; }

  /// The size of a set, a multiple of kSetAlignment. `variableCount` is ignored without such a binding.
  size_t bytes(uint32_t variableCount) const;
  /// The variable count of a set in a descriptor buffer, which has so many bytes from the set on.
  uint32_t variableCountWithin(uint64_t bytes) const;
  /// Fills a new set with null descriptors, and notes its variable count.
  void initialise(std::byte* set, uint32_t variableCount) const;

  /// For sizing pools: a set takes at most `kSetOverhead`, and for each binding `count * strideOf(type)` rounded up to
  /// kSetAlignment. Only an inline uniform block needs that rounding.
  static uint32_t strideOf(VkDescriptorType type);
  static constexpr uint32_t kSetOverhead = 256;
  /// Where a set keeps its variable count.
  static constexpr uint32_t kVariableCountOffset = 0;

 private:
  std::vector<BindingLayout> bindings_;
  uint32_t dynamicOffsetCount_ = 0;
};

/// Null for a set that is not there. Programs copy what they need of it.
using PipelineLayout = std::array<std::shared_ptr<const SetLayout>, kMaxDescriptorSets>;

/// Where a variable of a shader lies.
struct DescriptorLocation {
  uint32_t set = 0;
  BindingLayout binding;
};

/// What shaders can reach. It and all that it points to stay as they are until the draw or dispatch has run, and
/// it lies in memory that is padded for kernels.
struct Bindings {
  std::array<BoundSet, kMaxDescriptorSets> sets;
  alignas(16) std::array<std::byte, spirv::kPushConstantBytes> pushConstants{};
  const Origin* origin = nullptr;  ///< The names of the pipeline and the labels, if a tool is on: device/origin.hpp.
};

}  // namespace pumice::rast
