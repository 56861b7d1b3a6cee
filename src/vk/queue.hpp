// A queue runs its submissions one after another, each to its end, on a thread of its own. So waiting for a semaphore
// holds up no worker, and barriers between commands have nothing left to do.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "util/thread.hpp"
#include "vk/commands/origin_tracker.hpp"
#include "vk/fence.hpp"
#include "vk/monitor.hpp"
#include "vk/semaphore.hpp"

namespace pumice::vk {

class Executor;

struct Submission {
  std::vector<TimePoint> waits;
  std::vector<const CommandBuffer*> commandBuffers;
  rast::Name label = rast::kNoName;  ///< The queue's, when it was submitted.
  std::function<void()> action;      ///< Binds sparse memory, or presents.
  bool actionMayBlock = false;
  std::vector<TimePoint> signals;
  TimePoint fence{};  ///< It may have no timeline.
};

struct Queue : Object {
  explicit Queue(Device& owner);
  /// The device must be idle or lost.
  ~Queue();

  /// Submits one Submission for each of a command's batches. A submit that runs out of memory must leave no trace, so
  /// `allocate` leaves the semaphores as they are, and `takeSemaphores` advances them once no more memory is needed.
  template <typename Info>
  void submitBatches(std::span<const Info> batches, const Fence* fence, Submission (*allocate)(const Info&),
                     void (*takeSemaphores)(const Info&, Submission&) noexcept) {
    std::list<Submission> submissions;
    for (const Info& batch : batches) submissions.emplace_back(allocate(batch)).label = labels.path();
    if (submissions.empty()) submissions.emplace_back();
    if (fence != nullptr) submissions.back().fence = fence->pointToSignal();
    prepareFor(submissions);
    auto submission = submissions.begin();
    for (const Info& batch : batches) takeSemaphores(batch, *submission++);
    submit(std::move(submissions));
  }
  /// Takes all of them or, if it throws, none.
  void submit(std::list<Submission> submissions);
  bool idle() const { return pending_ == 0; }

  Device& device;
  LabelStack labels;

 private:
  /// Allocates all that `submit` will need for them. Their semaphores need not be filled in yet.
  void prepareFor(const std::list<Submission>& submissions);
  void serve();
  void waitForArrival();
  void run(const Submission& submission) noexcept;
  void abandon(const Submission& submission) noexcept;

  std::unique_ptr<Executor> executor_;
  // What both threads write for each submission has cache lines to itself.
  alignas(64) Monitor arrivals_;
  std::mutex mutex_;
  std::list<Submission> submissions_;
  std::atomic<uint32_t> pending_ = 0;  ///< Submissions that wait or run.
  std::atomic<bool> stopping_ = false;
  alignas(64) uint64_t lastPause_ = 0;  ///< Between two submissions while workers were on duty, in nanoseconds.
  std::optional<Thread> thread_;
};

}  // namespace pumice::vk
