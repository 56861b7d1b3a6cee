// A bump allocator, for the many small records of a command buffer or a pass.
#pragma once

#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "util/aligned_memory.hpp"

namespace pumice {

/// Hands out memory that is given back all at once, and runs no destructors. For one thread at a time.
class Arena {
 public:
  /// Every allocation has `padding` readable bytes on either side.
  explicit Arena(size_t padding = 0) : padding_(padding) {}

  /// `alignment` is a power of two up to 64.
  void* allocate(size_t bytes, size_t alignment = alignof(std::max_align_t)) {
    assert(std::has_single_bit(alignment) && alignment <= 64);
    const size_t start = (used_ + alignment - 1) & ~(alignment - 1);
    if (start + bytes > capacity_) return allocateInNextBlock(bytes);
    used_ = start + bytes;
    return base_ + start;
  }

  template <typename T, typename... Args>
  T* make(Args&&... args) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (allocate(sizeof(T), alignof(T))) T{std::forward<Args>(args)...};
  }

  /// The elements are default-initialised: plain ones hold anything.
  template <typename T>
  std::span<T> array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    auto* elements = static_cast<T*>(allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_default_construct_n(elements, count);
    return {elements, count};
  }

  template <typename T>
  std::span<T> copy(const T* source, size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    auto* elements = static_cast<T*>(allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_copy_n(source, count, elements);
    return {elements, count};
  }

  /// How much has been handed out, or skipped, since the last reset.
  size_t usedBytes() const { return bytesInEarlierBlocks_ + used_; }
  /// The size of its blocks, used or not.
  size_t heldBytes() const;
  /// Takes everything back and keeps the blocks for reuse.
  void reset();
  /// Takes everything back and frees the blocks.
  void release();

 private:
  void* allocateInNextBlock(size_t bytes);

  std::byte* base_ = nullptr;
  size_t used_ = 0;
  size_t capacity_ = 0;
  size_t bytesInEarlierBlocks_ = 0;
  size_t nextBlock_ = 0;
  size_t padding_;
  std::vector<AlignedMemory> blocks_;
};

}  // namespace pumice
