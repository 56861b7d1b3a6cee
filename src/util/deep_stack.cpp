#include "util/deep_stack.hpp"

#include <cstdint>
#include <future>

#include "util/thread.hpp"

namespace pumice {
namespace {

constexpr uintptr_t kBorrowedBytes = 32 << 10;

struct TooDeep {};

thread_local uintptr_t stackFloor = 0;

uintptr_t stackPosition() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

struct ShallowScope {
  ShallowScope() { stackFloor = stackPosition() - kBorrowedBytes; }
  ~ShallowScope() { stackFloor = 0; }
};

}  // namespace

void withDeepStack(FunctionRef<void()> work) {
  try {
    const ShallowScope scope;
    work();
  } catch (const TooDeep&) {
    std::packaged_task<void()> task(work);
    const Thread thread("pumice-compile", std::ref(task));
    task.get_future().get();
  }
}

void checkStack() {
  if (stackPosition() < stackFloor) throw TooDeep();
}

}  // namespace pumice
