// The clocks that timeouts, timestamps and measurements read.
#pragma once

#include <cstdint>
#include <ctime>

namespace pumice {

inline constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;

inline uint64_t readClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<uint64_t>(time.tv_sec) * kNanosecondsPerSecond + static_cast<uint64_t>(time.tv_nsec);
}

inline uint64_t monotonicNanoseconds() { return readClock(CLOCK_MONOTONIC); }
/// Far cheaper to read, but it moves in ticks of a few milliseconds.
inline uint64_t coarseNanoseconds() { return readClock(CLOCK_MONOTONIC_COARSE); }
/// The time for which this thread has had a core. It takes a system call.
inline uint64_t threadCpuNanoseconds() { return readClock(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace pumice
