// The memory in which geometry waits for the tiles: varyings, triangles and bins. It is one block, so that kernels
// reach all of it with 32-bit offsets.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>

#include "util/aligned_memory.hpp"
#include "util/bits.hpp"
#include "util/prefetch.hpp"

namespace pumice::rast {

class GeometryHeap {
 public:
  /// Thrown at a job that does not fit. It is run again once the tiles have emptied the heap.
  struct Full {};

  /// `isSmall` is for tests: a few triangles then fill it.
  explicit GeometryHeap(uint32_t threads, bool isSmall = false);

  std::byte* base() const { return memory_.data(); }
  template <typename T>
  T* at(uint32_t offset) const {
    return reinterpret_cast<T*>(base() + offset);
  }
  uint32_t offsetOf(const void* data) const {
    assert(data >= base() && data < base() + memory_.size());
    return static_cast<uint32_t>(static_cast<const std::byte*>(data) - base());
  }

  /// For any thread. Never gives offset zero.
  std::byte* take(size_t bytes);
  /// Whether it is time to start no more jobs.
  bool overBudget() const { return used_.load(std::memory_order_relaxed) > budget_; }
  void reset() { used_ = kFirstOffset; }
  /// Empties and enlarges it, for a job that does not fit by itself.
  void grow();
  /// Empties it and goes back to its first size.
  void shrink();
  /// How much a thread takes at a time.
  size_t slabBytes() const;
  /// Empties it and makes it as large as it can be, for jobs that must not run twice.
  void growFully();

 private:
  static constexpr size_t kFirstOffset = 64;

  size_t budget_;
  AlignedMemory memory_;
  alignas(64) std::atomic<size_t> used_ = kFirstOffset;
};

/// One thread's way into the heap.
class HeapCursor {
 public:
  explicit HeapCursor(GeometryHeap& heap) : heap_(heap) {}

  GeometryHeap& heap() const { return heap_; }
  /// Gives room for `bytes`, of which `commit` then keeps some.
  std::byte* reserve(size_t bytes) {
    if (next_ == nullptr || bytes > static_cast<size_t>(end_ - next_)) takeSlab(bytes);
    return next_;
  }
  void commit(size_t bytes) {
    assert(bytes <= static_cast<size_t>(end_ - next_));
    next_ += alignUp(bytes, kAlignment);
  }
  template <typename T>
  T* allocate(size_t count = 1) {
    std::byte* data = reserve(count * sizeof(T));
    prefetchBytes<true>(data + kPrefetchDistance, sizeof(T));
    commit(count * sizeof(T));
    return reinterpret_cast<T*>(data);
  }
  /// Must follow each reset of the heap.
  void reset() { next_ = end_ = nullptr; }

 private:
  static constexpr size_t kAlignment = 32;
  static constexpr size_t kPrefetchDistance = 1024;

  void takeSlab(size_t bytes);

  GeometryHeap& heap_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace pumice::rast
