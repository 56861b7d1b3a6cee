#include "rasterizer/device/job.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "rasterizer/device/workers.hpp"
#include "util/clock.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

/// The least work, in nanoseconds, that is worth handing to a worker who is already on duty.
constexpr double kLeastShare = Pace::kBrief / 2;
/// Ranges shrink as a job nears its end, so that all threads finish together: each is this part of a thread's share of
/// what is left. That is guided self-scheduling.
constexpr double kPartOfShare = 0.25;
/// No range is shorter than this many nanoseconds for each thread, or they would queue for the counter.
constexpr double kLeastRangePerThread = 150;
/// From so many nanoseconds a thread on, work is timed by the clock that takes a system call.
constexpr double kWorthCpuClock = 20'000;
/// However long a job is expected to take, its thread checks that after so many nanoseconds.
constexpr double kLatestReview = 50'000;
/// A thread that works alone runs one item, and then ranges that grow by this factor, with a look at the clock between.
constexpr uint64_t kProbeGrowth = 8;

/// The job that this thread waits for, if it is a queue's.
thread_local const Job* awaitedJob = nullptr;

/// Measures work, and not the time for which its thread lost its core: on a busy machine that would make a job look
/// longer, and so call for yet more threads. Work that may well be brief starts on the cheaper clock.
class Stopwatch {
 public:
  explicit Stopwatch(bool mayBeBrief)
      : start_(monotonicNanoseconds()), cpuStart_(mayBeBrief ? 0 : threadCpuNanoseconds()) {}

  uint64_t elapsed() const { return monotonicNanoseconds() - start_; }
  uint64_t worked() const { return cpuStart_ == 0 ? elapsed() : threadCpuNanoseconds() - cpuStart_; }
  /// For work that has proved not to be brief.
  void changeClocks(uint64_t elapsed) {
    if (cpuStart_ == 0) cpuStart_ = threadCpuNanoseconds() - elapsed;
  }

 private:
  uint64_t start_;
  uint64_t cpuStart_;
};

}  // namespace

Job::Job(Device& device, const JobInfo& info, RangeTask task)
    : device_(device),
      info_(info),
      task_(task),
      itemTime_(static_cast<float>(info.pace.nanosecondsFor(info.unitsPerItem))) {}

Job::~Job() {
  stop();
  if (helpers_) device_.workers().enter([this](uint32_t /*slot*/) { waitForHelpers(); });
  if (hasAccount_) device_.workers().endJob(static_cast<double>(busyTime_), width_, static_cast<double>(duration_));
}

void Job::offer(uint64_t count) {
  assert(count >= limit_);
  limit_.store(count, std::memory_order_release);
  if (device_.threads() == 1 || stopped_) return;
  plan(itemTime_);
  if (width_ == 1) return;
  const TraceSpan span("offer", count, traceId_);
  if (mayFork() && missingHelpers() != 0) device_.workers().enter([this](uint32_t /*slot*/) { spawnHelpers(); });
}

uint64_t Job::finish(uint64_t count) {
  assert(count >= limit_);
  limit_.store(count, std::memory_order_release);
  const bool mayShare = helpers_ || (device_.threads() > 1 && count > 1 &&
                                     !info_.pace.isSurelyBrief(static_cast<double>(count) * info_.unitsPerItem));
  TraceSpan span("finish", 1, traceId_);
  if (mayShare) {
    plan(itemTime_);
    const uint64_t start = hasAccount_ ? monotonicNanoseconds() : 0;
    if (width_ == 1 || !mayFork()) lead(0, !mayFork());
    if (width_ > 1 && mayFork()) {
      device_.workers().enter([this](uint32_t slot) {
        spawnHelpers();
        lead(slot, true);
        waitForHelpers();
      });
    }
    if (start != 0 && mayFork()) duration_ = monotonicNanoseconds() - start;
    span.setNumber(width_);
    if (next_ != 0) info_.pace.record(static_cast<double>(next_) * info_.unitsPerItem, static_cast<double>(busyTime_));
  } else {
    const FloatMode mode;
    while (runNext(info_.takesRanges ? count : 1, 0) != 0) {
    }
  }
  if (error_) std::rethrow_exception(error_);
  return next_;
}

void Job::plan(double itemTime) {
  itemTime_.store(static_cast<float>(itemTime), std::memory_order_relaxed);
  const auto left = static_cast<double>(limit_ - next_);
  const double work = left * itemTime;
  const auto wanted =
      static_cast<uint32_t>(std::min({work / kLeastShare, left, static_cast<double>(device_.threads())}));
  if (wanted <= width_) return;
  if (!std::exchange(hasAccount_, true)) device_.workers().beginJob(work);
  const uint32_t enlisted = device_.workers().enlist(wanted - 1, work + static_cast<double>(busyTime_));
  width_ = std::max<uint32_t>(width_, 1 + enlisted);
}

uint32_t Job::missingHelpers() const {
  const auto useful = static_cast<uint32_t>(std::min<uint64_t>(width_ - 1, limit_ - next_));
  return useful - std::min<uint32_t>(useful, activeHelpers_);
}

void Job::spawnHelpers() {
  if (!helpers_) {
    helpers_.emplace();
    watch_.emplace();
  }
  const uint32_t missing = missingHelpers();
  activeHelpers_ += missing;
  spawn(missing);
}

/// The tasks form a binary tree, so that they spread in a logarithmic number of steals.
void Job::spawn(uint32_t count) {
  if (count == 0) return;
  try {
    helpers_->run([this, count] {
      spawn(count / 2);
      spawn((count - 1) / 2);
      // A queue that steals this task while it waits for its own job must not be held up by another queue's.
      if (awaitedJob == nullptr) help();
      --activeHelpers_;
    });
  } catch (const std::bad_alloc&) {
    activeHelpers_ -= count;
  }
}

void Job::waitForHelpers() {
  awaitedJob = this;
  helpers_->wait();
  awaitedJob = nullptr;
  helpers_.reset();
  watch_->finish();
}

void Job::lead(uint32_t slot, bool inArena) {
  const FloatMode mode;
  const double expected = itemTime_ * static_cast<double>(limit_ - next_);
  Stopwatch stopwatch(expected < kWorthCpuClock * width_);
  uint64_t done = 0;
  // The first look is due when its share should have been done twice over.
  auto nextReview = static_cast<uint64_t>(std::clamp(2 * expected / width_, kLeastShare, kLatestReview));
  while (inArena || width_ == 1) {
    const uint64_t probe = info_.takesRanges ? 1 + done * (kProbeGrowth - 1) : 1;
    const uint64_t taken = runNext(width_ == 1 ? probe : rangeSize(), slot);
    if (taken == 0) break;
    done += taken;
    if (watch_) watch_->check();
    if (width_ == device_.threads() || next_ == limit_) continue;
    const uint64_t elapsed = stopwatch.elapsed();
    if (elapsed < nextReview) continue;
    nextReview = 2 * elapsed;
    stopwatch.changeClocks(elapsed);
    const uint32_t before = width_;
    plan(static_cast<double>(stopwatch.worked()) / static_cast<double>(done));
    if (width_ != before && helpers_ && inArena) spawnHelpers();
  }
  busyTime_ += stopwatch.worked();
}

void Job::help() {
  const FloatMode mode;
  const uint32_t slot = tbb::this_task_arena::current_thread_index();
  if (watch_) watch_->noteHelper();
  if (next_ == limit_) return;
  const Stopwatch stopwatch(itemTime_ * static_cast<double>(limit_ - next_) < kWorthCpuClock * width_);
  while (runNext(rangeSize(), slot) != 0) {
  }
  busyTime_ += stopwatch.worked();
}

uint64_t Job::rangeSize() const {
  if (!info_.takesRanges) return 1;
  const double width = width_.load(std::memory_order_relaxed);
  const auto left = static_cast<double>(limit_.load(std::memory_order_relaxed) - next_.load(std::memory_order_relaxed));
  const double least = kLeastRangePerThread * width / std::max(itemTime_.load(std::memory_order_relaxed), 1e-3F);
  return 1 + static_cast<uint64_t>(std::max(left / width * kPartOfShare, least));
}

uint64_t Job::runNext(uint64_t size, uint32_t slot) noexcept {
  uint64_t first = next_.load(std::memory_order_relaxed);
  uint64_t limit = 0;
  do {
    limit = std::min(first + size, limit_.load(std::memory_order_acquire));
    if (first >= limit || stopped_.load(std::memory_order_relaxed) || device_.cancelled()) return 0;
  } while (!next_.compare_exchange_weak(first, limit, std::memory_order_relaxed));

  try {
    const TraceSpan span(info_.name, first, traceId_, subject_);
    task_(first, limit, slot);
  } catch (...) {
    stop();
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
  return limit - first;
}

void parallelFor(Device& device, Pace& pace, uint32_t count, FunctionRef<void(uint32_t, uint32_t)> task) {
  const auto one = [&](uint64_t index, uint64_t /*limit*/, uint32_t slot) { task(static_cast<uint32_t>(index), slot); };
  Job(device, {pace}, one).finish(count);
}

void parallelRanges(Device& device, Pace& pace, uint64_t count, RangeTask task) {
  // Making a Job would be a good part of what the smallest commands cost.
  if (count == 1 && !TraceSession::isRecording() && !device.cancelled()) {
    const FloatMode mode;
    return task(0, 1, 0);
  }
  Job(device, {.pace = pace, .takesRanges = true}, task).finish(count);
}

}  // namespace pumice::rast
