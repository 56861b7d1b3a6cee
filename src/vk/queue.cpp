#include "vk/queue.hpp"

#include <algorithm>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/workers.hpp"
#include "util/clock.hpp"
#include "util/float_mode.hpp"
#include "util/trace.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

bool waitsAreOver(const Submission& submission) {
  return std::all_of(submission.waits.begin(), submission.waits.end(), std::mem_fn(&TimePoint::reached));
}

/// Whether running it takes less time than handing it to another thread, once its waits are over.
bool isBrief(const Submission& submission) {
  return !submission.actionMayBlock &&
         std::ranges::all_of(submission.commandBuffers, std::mem_fn(&CommandBuffer::isBrief));
}

bool canRunAtOnce(const Submission& submission) {
  const auto isOver = [](const TimePoint& point) { return point.timeline->counters().value >= point.value; };
  return isBrief(submission) && std::ranges::all_of(submission.waits, isOver);
}

/// With room for its semaphores, which are left as they are.
Submission allocateSubmission(const VkSubmitInfo2& info) {
  Submission submission;
  submission.waits.resize(info.waitSemaphoreInfoCount);
  submission.signals.resize(info.signalSemaphoreInfoCount);
  for (const auto& commands : spanOf(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
    submission.commandBuffers.push_back(from(commands.commandBuffer));
  }
  return submission;
}

void takeSemaphores(const VkSubmitInfo2& info, Submission& submission) noexcept {
  std::ranges::transform(spanOf(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount), submission.waits.begin(),
                         [](const auto& wait) { return from(wait.semaphore)->pointToWait(wait.value); });
  std::ranges::transform(spanOf(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount), submission.signals.begin(),
                         [](const auto& signal) { return from(signal.semaphore)->pointToSignal(signal.value); });
}

}  // namespace

Queue::Queue(Device& owner) : device(owner) {}

Queue::~Queue() {
  stopping_ = true;
  arrivals_.notify();
}

void Queue::prepareFor(const std::list<Submission>& submissions) {
  device.failIfLost();
  if (!executor_) executor_ = std::make_unique<Executor>(device);
  const auto mayNeedThread = [](const Submission& next) { return !next.waits.empty() || !isBrief(next); };
  if (!thread_ && std::ranges::any_of(submissions, mayNeedThread)) thread_.emplace("pumice-queue", [this] { serve(); });
}

void Queue::submit(std::list<Submission> submissions) {
  prepareFor(submissions);
  if (idle() && std::ranges::all_of(submissions, canRunAtOnce)) {
    for (const Submission& submission : submissions) run(submission);
    device.monitor.notify();
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    pending_ += submissions.size();
    submissions_.splice(submissions_.end(), submissions);
  }
  arrivals_.notify();
}

void Queue::serve() {
  device.cpus.adopt();
  while (true) {
    if (idle()) waitForArrival();
    if (stopping_) return;
    std::list<Submission> next;
    {
      const std::lock_guard lock(mutex_);
      next.splice(next.end(), submissions_, submissions_.begin());
    }
    run(next.front());
    --pending_;
    device.monitor.notify();
  }
}

// The workers stay on duty through a pause that they can afford, if the last pause was no longer.
void Queue::waitForArrival() {
  const auto arrived = [this] { return !idle() || stopping_; };
  rast::Workers& workers = device.rasterizer->workers();
  const uint64_t patience = workers.patience();
  const uint64_t start = patience != 0 ? monotonicNanoseconds() : 0;
  if (patience == 0 || lastPause_ > patience || !arrivals_.wait(arrived, patience)) workers.dismiss();
  arrivals_.wait(arrived);
  if (patience != 0) lastPause_ = monotonicNanoseconds() - start;
}

void Queue::run(const Submission& submission) noexcept {
  try {
    const FloatMode mode;
    if (!waitsAreOver(submission)) device.rasterizer->workers().dismiss();
    device.wait([&] { return waitsAreOver(submission); });
    const TraceSpan span("submission", submission.commandBuffers.size());
    if (executor_->origins) executor_->origins->beginSubmission(submission.label);
    for (const CommandBuffer* commands : submission.commandBuffers) executor_->run(*commands);
    if (submission.action) submission.action();
    device.failIfLost();
    for (const TimePoint& point : submission.signals) point.signal();
    if (submission.fence.timeline) submission.fence.signal();
  } catch (const ResultError&) {
    abandon(submission);
  } catch (const std::exception& cause) {
    device.rasterizer->fail(cause);
    abandon(submission);
  }
}

// Going on would give a wrong picture, and a signal would tell whoever waits that it was right.
void Queue::abandon(const Submission& submission) noexcept {
  device.lose();
  executor_->abandonPass();
  for (const TimePoint& point : submission.signals) point.timeline->counters().abandoned = true;
  if (submission.fence.timeline) submission.fence.timeline->counters().abandoned = true;
}

void api::queueSubmit2(Queue& queue, uint32_t count, const VkSubmitInfo2* infos, Fence* fence) {
  queue.submitBatches(spanOf(infos, count), fence, allocateSubmission, takeSemaphores);
}

void api::queueWaitIdle(Queue& queue) {
  queue.device.wait([&] { return queue.idle(); });
}

}  // namespace pumice::vk
