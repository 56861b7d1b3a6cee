// Blocks of memory with a chosen alignment, and with readable padding around them.
#pragma once

#include <cstddef>
#include <memory>

namespace pumice {

/// Uninitialised bytes with readable padding on either side. Large blocks come straight from the kernel, so a page
/// costs nothing until it is touched.
class AlignedMemory {
 public:
  static constexpr size_t kMappedFromBytes = size_t{256} << 10;

  AlignedMemory() = default;
  /// `alignment` is a power of two. Throws std::bad_alloc.
  AlignedMemory(size_t bytes, size_t alignment, size_t padding);

  std::byte* data() const { return block_ ? data_ : nullptr; }
  size_t size() const { return block_ ? size_ : 0; }

 private:
  struct Release {
    size_t mappedBytes;  ///< Zero for a block of the heap.
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Release> block_{nullptr, Release{0}};
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace pumice
