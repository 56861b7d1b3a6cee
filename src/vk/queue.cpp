#include "vk/queue.hpp"

#include <algorithm>
#include <csignal>

#include "util/float_mode.hpp"
#include "util/log.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/device.hpp"
#include "vk/fence.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

constexpr size_t kStackBytes = 16 << 20;

bool waitsAreOver(const Submission& submission) {
  return std::all_of(submission.waits.begin(), submission.waits.end(), std::mem_fn(&TimePoint::reached));
}

/// Whether running it takes less time than handing it to another thread.
bool isBrief(const Submission& submission) {
  return !submission.present && waitsAreOver(submission) &&
         std::all_of(submission.commandBuffers.begin(), submission.commandBuffers.end(),
                     std::mem_fn(&CommandBuffer::isBrief));
}

/// The application's handlers should run on the application's threads. Faults cannot be put off.
sigset_t asynchronousSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF}) sigdelset(&signals, fault);
  return signals;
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
  if (!thread_) return;
  stopping_ = true;
  arrivals_.notify();
  pthread_join(*thread_, nullptr);
}

void Queue::submit(Submission submission) {
  device.failIfLost();
  if (!executor_) executor_ = std::make_unique<Executor>(device);
  if (idle() && isBrief(submission)) {
    run(submission);
    device.monitor.notify();
    return;
  }
  if (!thread_) startThread();
  {
    const std::lock_guard lock(mutex_);
    submissions_.push_back(std::move(submission));
    ++pending_;
  }
  arrivals_.notify();
}

void Queue::startThread() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const sigset_t blocked = asynchronousSignals();
  sigset_t previous;
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const auto entry = [](void* queue) -> void* {
    static_cast<Queue*>(queue)->serve();
    return nullptr;
  };
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, entry, this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::bad_alloc();
  thread_ = thread;
}

void Queue::serve() {
  pthread_setname_np(pthread_self(), "pumice-queue");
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
    // A command has no way to fail, and going on would give a wrong picture.
    if (resultOfException() == VK_ERROR_OUT_OF_HOST_MEMORY) log("out of memory while running commands");
    device.lose();
  }
}

void api::queueSubmit2(Queue& queue, uint32_t count, const VkSubmitInfo2* infos, Fence* fence) {
  if (count == 0 && fence != nullptr) queue.submit({.fence = fence});
  for (uint32_t index = 0; index < count; ++index) {
    Submission submission = readSubmission(infos[index]);
    if (index + 1 == count) submission.fence = fence;
    queue.submit(std::move(submission));
  }
}

void api::queueWaitIdle(Queue& queue) {
  queue.device.wait([&] { return queue.idle(); });
}

/// No queue family offers sparse binding.
void api::queueBindSparse(Queue& /*queue*/, uint32_t /*count*/, const VkBindSparseInfo* /*infos*/, Fence* /*fence*/) {
  failWith(VK_ERROR_FEATURE_NOT_PRESENT);
}

}  // namespace pumice::vk
