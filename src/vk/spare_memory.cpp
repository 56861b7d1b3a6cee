#include "vk/spare_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

// The heap already reuses smaller blocks.
constexpr uint64_t kSmallest = 256 << 10;
constexpr uint64_t kLargest = 40 << 20;
constexpr uint64_t kMostInAll = 2 * kLargest;
// A program that frees only a few blocks, as it does while loading, would just be larger for our keeping them.
constexpr uint64_t kFreesBeforeKeeping = 8;

}  // namespace

AlignedMemory SpareMemory::take(uint64_t bytes, bool ownPages) {
  if (ownPages) bytes = std::max<uint64_t>(bytes, AlignedMemory::kMappedFromBytes);
  AlignedMemory block = reuse(bytes);
  if (block.data() == nullptr) {
    block = {bytes, ownPages ? static_cast<size_t>(sysconf(_SC_PAGESIZE)) : kMemoryAlignment, kPadding};
    if (bytes >= AlignedMemory::kMappedFromBytes) return block;  // The kernel clears its pages.
  }
  std::memset(block.data(), 0, bytes + kPadding);
  return block;
}

AlignedMemory SpareMemory::reuse(uint64_t bytes) {
  if (bytes < kSmallest) return {};
  const std::lock_guard lock(mutex_);
  for (AlignedMemory& block : blocks_) {
    if (block.size() >= bytes && block.size() - bytes <= bytes / 4) return std::exchange(block, {});
  }
  // What cannot be reused must not be the reason that memory runs out.
  if (bytes > kLargest) blocks_ = {};
  return {};
}

void SpareMemory::give(AlignedMemory block) noexcept {
  if (block.size() < kSmallest || block.size() > kLargest) return;
  const std::lock_guard lock(mutex_);
  if (++given_ <= kFreesBeforeKeeping) return;
  std::swap(block, blocks_[given_ % blocks_.size()]);
  uint64_t bytes = 0;
  for (size_t age = 0; age < blocks_.size(); ++age) {
    AlignedMemory& kept = blocks_[(given_ - age) % blocks_.size()];
    bytes += kept.size();
    if (bytes > kMostInAll) kept = {};
  }
}

}  // namespace pumice::vk
