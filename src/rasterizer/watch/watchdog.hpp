// PUMICE_TIMEOUT. A thread looks at the queues and at the other threads' activities. Once shaders have run for too long
// within one dispatch or pass, it says which shader is in which loop, and cancels the device.
//
// Only time in which a shader is seen to run counts. So a compile, a wait or a debugger's pause never times out.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "rasterizer/device/origin.hpp"
#include "util/thread.hpp"

namespace pumice::rast {

class Device;

/// A part of a device that has a timeout.
class Watchdog {
 public:
  explicit Watchdog(Device& device);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// A word for a queue to keep: zero between its dispatches and passes, and a different number during each.
  std::atomic<uint64_t>& addQueue();

 private:
  struct Queue {
    std::atomic<uint64_t> command = 0;
    uint64_t seen = 0;
    uint64_t nanoseconds = 0;  ///< For which that command has been seen.
  };
  /// A call of a kernel that holds one of this device's shaders.
  struct ShaderRun {
    uint32_t number;
    uint32_t span;
    uint32_t depth;
    uint64_t nanoseconds;  ///< For which it has been seen.
    const Origin* origin;
  };
  using ShaderRuns = std::map<const Activity::KernelRun*, ShaderRun>;

  void run();
  ShaderRuns look(uint64_t interval) const;
  bool isOverdue(uint64_t interval);
  std::string describeCulprit() const;

  Device& device_;
  std::mutex mutex_;
  std::condition_variable closed_;
  bool isClosing_ = false;
  std::list<Queue> queues_;
  ShaderRuns runs_;
  std::optional<Thread> thread_;
};

}  // namespace pumice::rast
