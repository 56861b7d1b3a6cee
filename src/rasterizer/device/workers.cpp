#include "rasterizer/device/workers.hpp"

#include <new>

namespace pumice::rast {
namespace {

/// More than a device has queues.
constexpr uint32_t kMaxCallers = 16;

}  // namespace

Workers::Workers(uint32_t threads) : arena_(static_cast<int>(threads + kMaxCallers), threads + kMaxCallers) {}

Workers::~Workers() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  holds_.clear();
}

void Workers::run(uint32_t count, FunctionRef<void(uint32_t)> work) {
  if (helperCount_ < count - 1) startHelpers(count - 1);
  arena_.execute([&] {
    tbb::task_group tasks;
    for (uint32_t index = 1; index < count; ++index) tasks.run([work, index] { work(index); });
    work(0);
    tasks.wait();
  });
}

/// Where the system has no room for more threads, the work is done by fewer.
void Workers::startHelpers(uint32_t count) {
  const std::lock_guard lock(mutex_);
  try {
    while (helperCount_ < count) {
      helpers_.emplace_back("pumice-worker", [this] { help(); });
      ++helperCount_;
    }
  } catch (const std::bad_alloc&) {
    return;
  }
}

void Workers::help() {
  try {
    arena_.execute([this] {
      tbb::task_group held;
      {
        const std::lock_guard lock(mutex_);
        if (!stopping_) holds_.push_back(held.defer([] {}));
      }
      held.wait();
    });
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace pumice::rast
