// Threads whose atomics meet on a few words spend their time passing cache lines about, and one alone can be several
// times faster than all together. Only a measurement can tell, so such a dispatch starts on one thread, and stays there
// for as long as that beats the time per step that all threads took before.
#pragma once

#include <atomic>
#include <cstdint>

#include "compiler/ir/function.hpp"
#include "rasterizer/device/job.hpp"

namespace pumice::rast {

/// Whether it has an atomic that other threads could contend for.
bool hasSharedAtomics(const ir::Function& function);

/// Safe for any number of threads.
class ContentionGuard {
 public:
  /// As parallelRanges.
  void run(Device& device, Pace& pace, uint64_t count, RangeTask task);

 private:
  std::atomic<float> sharedStepTime_ = 0;   ///< On the clock, in nanoseconds. Zero until it is measured.
  std::atomic<uint32_t> untilNextTry_ = 0;  ///< In dispatches.
};

}  // namespace pumice::rast
