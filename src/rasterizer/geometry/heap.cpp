#include "rasterizer/geometry/heap.hpp"

#include <algorithm>
#include <new>

#include "rasterizer/device/memory.hpp"

namespace pumice::rast {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kSlabBytes = kMebibyte / 4;
constexpr size_t kSmallBudget = 16 << 10;
constexpr size_t kMaxBytes = 4000 * kMebibyte;

}  // namespace

// Pages cost nothing until they are touched, so the room beyond the budget is for the jobs that are under way.
GeometryHeap::GeometryHeap(uint32_t threads, bool isSmall)
    : budget_(isSmall ? kSmallBudget : 16 * kMebibyte + std::min(threads, 256U) * kMebibyte),
      memory_(allocateForKernels(2 * budget_)) {}

std::byte* GeometryHeap::take(size_t bytes) {
  const size_t offset = used_.fetch_add(bytes, std::memory_order_relaxed);
  if (offset + bytes > memory_.size()) throw Full();
  return base() + offset;
}

void GeometryHeap::grow() {
  if (memory_.size() == kMaxBytes) throw std::bad_alloc();
  memory_ = allocateForKernels(std::min(2 * memory_.size(), kMaxBytes));
  reset();
}

void GeometryHeap::shrink() {
  memory_ = allocateForKernels(2 * budget_);
  reset();
}

size_t GeometryHeap::slabBytes() const { return std::min(kSlabBytes, budget_ / 16); }

// The budget stays as it is, so this takes addresses and no more memory.
void GeometryHeap::growFully() {
  try {
    while (memory_.size() < kMaxBytes) grow();
  } catch (const std::bad_alloc&) {
    return;
  }
}

void HeapCursor::takeSlab(size_t bytes) {
  const size_t size = alignUp(bytes, 64) + heap_.slabBytes();
  next_ = heap_.take(size);
  end_ = next_ + size;
}

}  // namespace pumice::rast
