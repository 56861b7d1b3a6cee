#include "rasterizer/device/workers.hpp"

#include <algorithm>
#include <cassert>
#include <new>

#include "util/clock.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

/// More than a device has queues.
constexpr uint32_t kMaxCallers = 16;
/// The credit that it takes to wake a worker. Waking costs both threads a tenth of that, but the worker then starts
/// with cold caches. Half is charged at once, and the rest pays for its first pauses.
constexpr double kWakeUpCredit = 200'000;
/// A worker does not wait longer than this for the next submission, however much credit there is.
constexpr double kMostPatience = 400'000;

uint32_t wakeUpsFor(double credit, uint32_t most) {
  return static_cast<uint32_t>(std::clamp<double>(credit / kWakeUpCredit, 0, most));
}

}  // namespace

Workers::Workers(uint32_t threads, bool startsNone)
    : threads_(threads),
      slots_(threads + kMaxCallers),
      startsNone_(startsNone),
      arena_(static_cast<int>(slots_), slots_) {
  duties_.reserve(threads);
}

Workers::~Workers() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  setOnDuty(0);
  wakeUp_.notify_all();
}

void Workers::enter(FunctionRef<void(uint32_t)> body) {
  arena_.execute([body] { body(tbb::this_task_arena::current_thread_index()); });
}

void Workers::beginJob(double work) {
  const std::lock_guard lock(mutex_);
  if (runningJobs_++ != 0) return;
  // Credit runs out with nobody on duty too, so that frames far apart each start with none.
  credit_ -= static_cast<double>(monotonicNanoseconds() - lastJobEnd_) * std::max(onDuty_, 1U);
  if (credit_ >= 0) return;
  // Only those stay on duty whom this job alone would have paid for.
  setOnDuty(wakeUpsFor(work, onDuty_));
  credit_ = 0;
}

void Workers::endJob(double work, uint32_t width) {
  const std::lock_guard lock(mutex_);
  assert(runningJobs_ > 0);
  --runningJobs_;
  // Those on duty who had no part in it have spun for as long as it took.
  const double spinning = work / width * (onDuty_ - std::min(onDuty_, width - 1));
  credit_ = std::clamp(credit_ + work - spinning, 0.0, threads_ * (kMostPatience + kWakeUpCredit));
  lastJobEnd_ = monotonicNanoseconds();
}

uint32_t Workers::enlist(uint32_t wanted, double work) {
  assert(wanted < threads_);
  const std::lock_guard lock(mutex_);
  if (const uint32_t more =
          wakeUpsFor(credit_ + work - onDuty_ * kWakeUpCredit / 2, wanted - std::min(wanted, onDuty_));
      more != 0) {
    const TraceSpan span("wake", more);
    credit_ -= more * kWakeUpCredit / 2;
    startThreads(onDuty_ + more);
    setOnDuty(onDuty_ + more);
  }
  return std::min(wanted, onDuty_);
}

uint64_t Workers::patience() const {
  const std::lock_guard lock(mutex_);
  return onDuty_ == 0 ? 0 : static_cast<uint64_t>(std::clamp(credit_ / onDuty_, 0.0, kMostPatience));
}

void Workers::dismiss() {
  const std::lock_guard lock(mutex_);
  if (runningJobs_ == 0) setOnDuty(0);
}

void Workers::setOnDuty(uint32_t count) {
  if (count < onDuty_) const TraceSpan span("dismiss", onDuty_ - count);
  onDuty_ = count;
  if (duties_.size() > count) duties_.resize(count);
  if (duties_.size() < count) wakeUp_.notify_one();
}

/// Where the system has no room for more threads, the work is done by fewer.
void Workers::startThreads(uint32_t count) {
  try {
    while (started_.size() < count && !startsNone_) started_.emplace_back("pumice-worker", [this] { serve(); });
  } catch (const std::bad_alloc&) {
    return;
  }
}

void Workers::serve() {
  const auto shifts = [this] {
    tbb::task_group duty;
    while (true) {
      std::unique_lock lock(mutex_);
      wakeUp_.wait(lock, [this] { return stopping_ || duties_.size() < onDuty_; });
      if (stopping_) return;
      duties_.push_back(duty.defer([] {}));
      const size_t missing = onDuty_ - duties_.size();
      lock.unlock();
      // Each worker wakes two more, so that the thread with the job pays for only one.
      for (size_t woken = 0; woken < std::min<size_t>(missing, 2); ++woken) wakeUp_.notify_one();
      duty.wait();
    }
  };
  try {
    arena_.execute(shifts);
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace pumice::rast
