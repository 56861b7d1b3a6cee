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
/// The credit that it takes to wake a worker. Waking costs both threads a small part of that, but the worker then
/// starts with cold caches, and spins through the serial parts. Half is charged at once, and the rest pays for its
/// first pauses.
constexpr double kWakeUpCredit = 400'000;
/// What a nanosecond of spinning is charged. So workers spin for at most twice as long as they have worked.
constexpr double kSpinCharge = 0.5;
/// A worker does not wait longer than this for the next submission, however much credit there is.
constexpr double kMostPatience = 400'000;
/// The machine is crowded if jobs take so many times as long as their work, over about this much of the latest time.
/// A worker then has to wait for a core, so it helps only with work that outlasts several time slices.
constexpr double kCrowdedRatio = 1.3;
constexpr double kCrowdingWindow = 50'000'000;
constexpr double kCrowdedWakeUpCredit = 20'000'000;

uint32_t wakeUpsFor(double credit, uint32_t most, double price = kWakeUpCredit) {
  return static_cast<uint32_t>(std::clamp<double>(credit / price, 0, most));
}

}  // namespace

Workers::Workers(uint32_t threads, bool startsNone)
    : threads_(threads),
      slots_(threads + kMaxCallers),
      startsNone_(startsNone),
      arena_(static_cast<int>(slots_), slots_),
      workers_(threads - 1) {}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    setOnDuty(0);
  }
  for (Worker& worker : workers_) worker.wakeUp.notify_one();
  for (Worker& worker : workers_) worker.thread.reset();
}

void Workers::enter(FunctionRef<void(uint32_t)> body) {
  arena_.execute([body] { body(tbb::this_task_arena::current_thread_index()); });
}

bool Workers::isCrowded() const { return recentDuration_ > kCrowdedRatio * recentWork_ + kCrowdingWindow / 8; }

/// Credit runs out with nobody on duty too, so that frames far apart each start with none.
double Workers::creditNow() const {
  if (runningJobs_ != 0) return credit_;
  return credit_ - static_cast<double>(monotonicNanoseconds() - lastJobEnd_) * std::max(onDuty_ * kSpinCharge, 1.0);
}

void Workers::beginJob(double work) {
  const std::lock_guard lock(mutex_);
  credit_ = creditNow();
  if (runningJobs_++ != 0) return;
  if (isCrowded()) {
    setOnDuty(wakeUpsFor(work, onDuty_, kCrowdedWakeUpCredit));
    credit_ = 0;
  }
  if (credit_ >= 0) return;
  // A small debt sends half of them to sleep, and a large one all whom this job would not have woken by itself.
  const uint32_t kept = credit_ > -kWakeUpCredit * onDuty_ / 2 ? onDuty_ / 2 : 0;
  setOnDuty(std::max(kept, wakeUpsFor(work, onDuty_)));
  credit_ = onDuty_ * kWakeUpCredit / 2;
}

void Workers::endJob(double work, uint32_t width, double duration) {
  const std::lock_guard lock(mutex_);
  assert(runningJobs_ > 0);
  --runningJobs_;
  // Those on duty who had no part in it have spun for as long as it took.
  const double spinning = work / width * (onDuty_ - std::min(onDuty_, width - 1));
  credit_ = std::clamp(credit_ + work - spinning * kSpinCharge, 0.0, threads_ * (kMostPatience + kWakeUpCredit));
  lastJobEnd_ = monotonicNanoseconds();
  const double kept = kCrowdingWindow / (kCrowdingWindow + duration);
  recentDuration_ = recentDuration_ * kept + duration;
  recentWork_ = recentWork_ * kept + work;
}

uint32_t Workers::enlist(uint32_t wanted, double work) {
  assert(wanted < threads_);
  const std::lock_guard lock(mutex_);
  if (const uint32_t more = affordable(wanted, credit_ + work); more != 0) {
    const TraceSpan span("wake", more);
    credit_ -= more * kWakeUpCredit / 2;
    startThreads(onDuty_ + more);
    setOnDuty(onDuty_ + more);
  }
  return std::min(wanted, onDuty_);
}

/// How many more may be woken, up to `most` on duty. The first pauses of those on duty have first call on the credit.
uint32_t Workers::affordable(uint32_t most, double credit) const {
  return wakeUpsFor(credit - onDuty_ * kWakeUpCredit / 2, most - std::min(most, onDuty_),
                    isCrowded() ? kCrowdedWakeUpCredit : kWakeUpCredit);
}

uint32_t Workers::threadsFor(double work) const {
  const std::lock_guard lock(mutex_);
  return 1 + onDuty_ + affordable(threads_ - 1, std::max(creditNow(), 0.0) + work);
}

uint64_t Workers::patience() const {
  const std::lock_guard lock(mutex_);
  return onDuty_ == 0 || isCrowded()
             ? 0
             : static_cast<uint64_t>(std::clamp(credit_ / (onDuty_ * kSpinCharge), 0.0, kMostPatience));
}

void Workers::dismiss() {
  const std::lock_guard lock(mutex_);
  if (runningJobs_ == 0) setOnDuty(0);
}

void Workers::setOnDuty(uint32_t count) {
  if (count < onDuty_) const TraceSpan span("dismiss", onDuty_ - count);
  for (uint32_t index = count; index < onDuty_; ++index) workers_[index].duty = {};
  onDuty_ = count;
  called_ = std::min(called_, count);
  if (called_ < count) workers_[called_++].wakeUp.notify_one();
}

/// Where the system has no room for more threads, the work is done by fewer.
void Workers::startThreads(uint32_t count) {
  try {
    for (; started_ < count && !startsNone_; ++started_) {
      workers_[started_].thread.emplace("pumice-worker", [this, index = started_] { serve(index); });
    }
  } catch (const std::bad_alloc&) {
    return;
  }
}

void Workers::serve(uint32_t index) {
  Worker& self = workers_[index];
  const auto shifts = [&] {
    tbb::task_group duty;
    while (true) {
      std::unique_lock lock(mutex_);
      self.wakeUp.wait(lock, [&] { return stopping_ || index < onDuty_; });
      if (stopping_) return;
      self.duty = duty.defer([] {});
      const uint32_t next = std::max(called_, index + 1);
      called_ = std::max(next, std::min(next + 2, onDuty_));
      const uint32_t limit = called_;
      lock.unlock();
      // Each worker wakes two more, so that the thread with the job pays for only one.
      for (uint32_t other = next; other < limit; ++other) workers_[other].wakeUp.notify_one();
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
