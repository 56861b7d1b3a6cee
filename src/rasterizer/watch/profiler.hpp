// PUMICE_DEBUG=profile. One thread looks at every other's Activity a thousand times a second, and when the process
// exits, what it saw is printed. All devices of a process add to the same profile.
#pragma once

#include <cstdint>
#include <map>

#include "rasterizer/device/origin.hpp"

namespace pumice::rast {

class Device;

struct Profile {
  /// What a thread was found doing.
  struct Doing {
    const Origin* origin;  ///< May be null.
    const char* task;      ///< The name of a TraceSpan.
    uint32_t span;         ///< Of the kernel that was running, or zero.

    auto operator<=>(const Doing&) const = default;  // NOLINT(modernize-use-nullptr): it takes the 0 of <=> for one
  };

  std::map<Doing, uint64_t> nanoseconds;
  uint64_t samples = 0;
  uint64_t elapsed = 0;  ///< The nanoseconds for which there was a device.
  uint64_t busy = 0;     ///< Those of them in which any thread worked.
};

/// A part of each device that is profiled. Samples are taken while there is one.
class ProfileSession {
 public:
  explicit ProfileSession(Device& device);
  ~ProfileSession();
  ProfileSession(const ProfileSession&) = delete;
  ProfileSession& operator=(const ProfileSession&) = delete;
};

}  // namespace pumice::rast
