#include "util/aligned_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "util/bits.hpp"

namespace pumice {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

}  // namespace

AlignedMemory::AlignedMemory(size_t bytes, size_t alignment, size_t padding) : size_(bytes) {
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  const size_t total = bytes + alignment + 2 * padding;
  if (total < kMappedFromBytes) {
    block_.reset(std::malloc(total));
    if (!block_) throw std::bad_alloc();
  } else {
    void* block = mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    block_ = {block, Release{total}};
    // Textures and large buffers are read all over, and would otherwise miss the TLB at every row.
    if (total >= kHugePageBytes) madvise(block, total, MADV_HUGEPAGE);
  }
  const auto start = reinterpret_cast<uintptr_t>(block_.get());
  data_ = static_cast<std::byte*>(block_.get()) + (alignUp(start + padding, alignment) - start);
}

void AlignedMemory::Release::operator()(void* block) const {
  if (mappedBytes != 0) {
    munmap(block, mappedBytes);
  } else {
    std::free(block);
  }
}

}  // namespace pumice
