#include "vk/monitor.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "util/clock.hpp"
#include "vk/polling.hpp"

namespace pumice::vk {
namespace {

constexpr uint64_t kSpinTime = 50'000;
constexpr uint64_t kPollInterval = 500'000;

}  // namespace

bool Monitor::wait(FunctionRef<bool()> ready, uint64_t timeout) {
  if (ready()) return true;
  if (timeout == 0) notePoll();
  const uint64_t start = monotonicNanoseconds();
  for (uint64_t elapsed = 0; elapsed < timeout; elapsed = monotonicNanoseconds() - start) {
    const uint32_t seen = changes_;
    if (ready()) return true;
    if (elapsed < kSpinTime) {
      sched_yield();
      continue;
    }
    const uint64_t sleep = std::min(timeout - elapsed, polling_ ? kPollInterval : kForever);
    const timespec duration{static_cast<time_t>(sleep / kNanosecondsPerSecond),
                            static_cast<long>(sleep % kNanosecondsPerSecond)};
    ++sleepers_;
    syscall(SYS_futex, &changes_, FUTEX_WAIT_PRIVATE, seen, &duration);
    --sleepers_;
  }
  return ready();
}

void Monitor::notify() {
  ++changes_;
  if (sleepers_ != 0) syscall(SYS_futex, &changes_, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void Monitor::startPolling() {
  polling_ = true;
  notify();
}

}  // namespace pumice::vk
