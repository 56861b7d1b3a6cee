// Programs written for GPUs often spin on a status, which here takes a core from the very work that they wait for.
#pragma once

#include <sched.h>

#include <cstdint>

#include "util/clock.hpp"

namespace pumice::vk {

/// For each call that reports unfinished work without waiting for it. A thread that has done little else for a while
/// lets others run first. One that looks at its fences once a frame never does, as on a busy machine that costs a turn.
inline void notePoll() {
  constexpr uint64_t kSpinNanoseconds = 100'000;
  thread_local uint64_t first = 0;
  thread_local uint64_t last = 0;
  const uint64_t now = monotonicNanoseconds();
  if (now - last > kSpinNanoseconds) first = now;
  last = now;
  if (now - first <= kSpinNanoseconds) return;
  sched_yield();
  last = monotonicNanoseconds();
}

}  // namespace pumice::vk
