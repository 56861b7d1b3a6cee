// The one clock that timeouts, timestamps and measurements share.
#pragma once

#include <cstdint>
#include <ctime>

namespace pumice {

inline constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;

inline uint64_t monotonicNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

}  // namespace pumice
