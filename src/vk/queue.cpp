#include "vk/queue.hpp"

#include <algorithm>

#include "util/float_mode.hpp"
#include "util/trace.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/device.hpp"
#include "vk/fence.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

bool waitsAreOver(const Submission& submission) {
  return std::all_of(submission.waits.begin(), submission.waits.end(), std::mem_fn(&TimePoint::reached));
}

/// Whether running it takes less time than handing it to another thread.
bool isBrief(const Submission& submission) {
  return !submission.present && waitsAreOver(submission) &&
         std::all_of(submission.commandBuffers.begin(), submission.commandBuffers.end(),
                     std::mem_fn(&CommandBuffer::isBrief));
}

Submission readSubmission(const VkSubmitInfo2& info) {
  Submission submission;
  for (const auto& wait : spanOf(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount)) {
    submission.waits.push_back(from(wait.semaphore)->pointToWait(wait.value));
  }
  for (const auto& commands : spanOf(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
    submission.commandBuffers.push_back(from(commands.commandBuffer));
  }
  for (const auto& signal : spanOf(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount)) {
    submission.signals.push_back(from(signal.semaphore)->pointToSignal(signal.value));
  }
  return submission;
}

}  // namespace

Queue::Queue(Device& owner) : device(owner) {}

Queue::~Queue() {
  stopping_ = true;
  arrivals_.notify();
}

void Queue::submit(std::list<Submission> submissions) {
  device.failIfLost();
  if (!executor_) executor_ = std::make_unique<Executor>(device);
  if (idle() && std::all_of(submissions.begin(), submissions.end(), isBrief)) {
    for (const Submission& submission : submissions) run(submission);
    device.monitor.notify();
    return;
  }
  if (!thread_) thread_.emplace("pumice-queue", [this] { serve(); });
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
    arrivals_.wait([this] { return !idle() || stopping_; });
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

void Queue::run(const Submission& submission) noexcept {
  try {
    const FloatMode mode;
    device.wait([&] { return waitsAreOver(submission); });
    const TraceSpan span("submission", submission.commandBuffers.size());
    for (const CommandBuffer* commands : submission.commandBuffers) executor_->run(*commands);
    if (submission.present) submission.present();
    device.failIfLost();
    for (const TimePoint& point : submission.signals) point.signal();
    if (submission.fence != nullptr) submission.fence->signaled = true;
  } catch (...) {
    resultOfException();  // Logs the cause. Going on would give a wrong picture.
    device.lose();
  }
}

void api::queueSubmit2(Queue& queue, uint32_t count, const VkSubmitInfo2* infos, Fence* fence) {
  std::list<Submission> submissions;
  for (const VkSubmitInfo2& info : spanOf(infos, count)) submissions.push_back(readSubmission(info));
  if (submissions.empty()) submissions.emplace_back();
  submissions.back().fence = fence;
  queue.submit(std::move(submissions));
}

void api::queueWaitIdle(Queue& queue) {
  queue.device.wait([&] { return queue.idle(); });
  queue.device.vouchForResults(queue.device.idle());
}

/// No queue family offers sparse binding.
void api::queueBindSparse(Queue& /*queue*/, uint32_t /*count*/, const VkBindSparseInfo* /*infos*/, Fence* /*fence*/) {
  failWith(VK_ERROR_FEATURE_NOT_PRESENT);
}

}  // namespace pumice::vk
