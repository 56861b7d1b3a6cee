// The memory that a kernel runs in: its spills, private arrays and fibers.
#include <utility>

#include "compiler/backend/program.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::backend {

void withFrame(size_t bytes, FunctionRef<void(std::byte*)> use) {
  // A thread of the application may run a small job itself, and its stack may be small.
  constexpr size_t kMaxStackBytes = 16 * 1024;
  constexpr size_t kAlignment = 64;
  const size_t padded = bytes + 4 * kAlignment;
  if (padded <= kMaxStackBytes) {
    return use(static_cast<std::byte*>(__builtin_alloca_with_align(padded, 8 * kAlignment)));
  }

  thread_local std::vector<AlignedMemory> idle;
  AlignedMemory frame;
  if (!idle.empty()) {
    frame = std::move(idle.back());
    idle.pop_back();
  }
  if (frame.size() < padded) frame = AlignedMemory(padded, kAlignment, 0);
  use(frame.data());
  idle.push_back(std::move(frame));
}

}  // namespace pumice::backend
