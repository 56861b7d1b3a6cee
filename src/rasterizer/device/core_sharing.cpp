#include "rasterizer/device/core_sharing.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "util/clock.hpp"
#include "util/machine.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

/// In nanoseconds. A sleeping worker arrives well within the first. Each move that brings no help doubles the wait, as
/// on a machine that is simply busy.
constexpr uint64_t kLeastPatience = 120'000;
constexpr uint64_t kMostPatience = 1'000'000'000;

thread_local uint64_t timeAlone = 0;
thread_local uint64_t patience = kLeastPatience;

/// The thread's affinity is as it was afterwards.
void leaveCore() {
  const CpuSet allowed;
  const int core = sched_getcpu();
  if (core >= 0 && allowed.without(core).adopt()) allowed.adopt();
}

}  // namespace

CoreSharingWatch::CoreSharingWatch() : core_(sched_getcpu()), lastCheck_(monotonicNanoseconds()) {}

void CoreSharingWatch::noteHelper() {
  if (sched_getcpu() != core_) helped_.store(true, std::memory_order_relaxed);
}

void CoreSharingWatch::noteTimeAlone() {
  const uint64_t now = monotonicNanoseconds();
  timeAlone += now - std::exchange(lastCheck_, now);
  if (timeAlone < patience) return;
  const TraceSpan span("change core");
  leaveCore();
  core_ = sched_getcpu();
  timeAlone = 0;
  patience = std::min(2 * patience, kMostPatience);
}

void CoreSharingWatch::finish() const {
  if (!helped_.load(std::memory_order_relaxed)) return;
  timeAlone = 0;
  patience = std::max(patience / 2, kLeastPatience);
}

}  // namespace pumice::rast
