#include <utility>

#include "compiler/backend/program.hpp"
#include "util/bits.hpp"

namespace pumice::backend {
namespace {

// A thread of the application may run a small job itself, and its stack may be small.
constexpr size_t kMaxStackBytes = 16 * 1024;

struct Buffer {
  std::unique_ptr<std::byte[]> bytes;
  size_t size = 0;
};

std::byte* aligned(void* memory) {
  const auto address = reinterpret_cast<uintptr_t>(memory);
  return static_cast<std::byte*>(memory) + (alignUp(address, 64) - address);
}

}  // namespace

void withFrame(size_t bytes, FunctionRef<void(std::byte*)> use) {
  const size_t padded = bytes + 256;
  if (padded <= kMaxStackBytes) return use(aligned(__builtin_alloca(padded)));

  thread_local std::vector<Buffer> idle;
  Buffer buffer;
  if (!idle.empty()) {
    buffer = std::move(idle.back());
    idle.pop_back();
  }
  if (buffer.size < padded) buffer = {std::make_unique_for_overwrite<std::byte[]>(padded), padded};
  use(aligned(buffer.bytes.get()));
  idle.push_back(std::move(buffer));
}

}  // namespace pumice::backend
