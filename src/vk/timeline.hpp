// What semaphores and fences are made of: a counter that only rises, but for the reset of a fence.
//
// An opaque file descriptor is the counter itself, in shared memory. A sync file is what Linux's GPU drivers and
// compositors pass around. One that is imported is polled. Only the kernel can make one, so an export waits for the
// signal and gives -1, which stands for a file that is signalled already.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "vk/object.hpp"
#include "vk/shared_memory.hpp"

namespace pumice::vk {

class Timeline {
 public:
  struct Counters {
    std::atomic<uint64_t> value;
    std::atomic<uint64_t> signalsSubmitted;
    std::atomic<bool> abandoned;  ///< A device was lost before it could signal.
  };

  Timeline() = default;
  ~Timeline();
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  Counters& counters() { return shared_ ? *reinterpret_cast<Counters*>(shared_->data()) : own_; }
  /// Fails with VK_ERROR_DEVICE_LOST if it never will, so that a waiter on another device does not hang.
  bool hasReached(uint64_t value);

 private:
  friend class Payload;

  Counters own_;
  std::optional<SharedMemory> shared_;  ///< Holds the counters of one that is imported or can be exported.
  int syncFile_ = -1;                   ///< If there is one, the value becomes one when it is signalled.
};

/// What a submission waits for, or signals.
struct TimePoint {
  bool reached() const { return timeline->hasReached(value); }
  /// The device's monitor must be notified afterwards.
  void signal() const;

  std::shared_ptr<Timeline> timeline;
  uint64_t value;
};

enum class FileKind : uint8_t { Opaque, SyncFile };

/// The timeline of a semaphore or a fence, which an import replaces for good or for a while.
class Payload {
 public:
  Payload(Device& device, bool exportsOpaqueFiles);

  const std::shared_ptr<Timeline>& current() const { return temporary_ ? temporary_ : permanent_; }
  void dropTemporary() { temporary_.reset(); }

  /// These two fail with VK_ERROR_INVALID_EXTERNAL_HANDLE. An import that succeeds takes over the file.
  void import(Device& device, FileKind kind, int file, bool temporary);
  int exportOpaque() const;

 private:
  std::shared_ptr<Timeline> permanent_ = std::make_shared<Timeline>();
  std::shared_ptr<Timeline> temporary_;
};

/// Waits for a point whose signal has been submitted.
int exportSyncFile(Device& device, const TimePoint& point);

}  // namespace pumice::vk
