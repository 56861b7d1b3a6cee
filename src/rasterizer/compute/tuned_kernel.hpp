// Running two vectors in lockstep hides latency, but doubles the time to compile and can run out of registers. So a
// kernel starts plain; once it has run long enough to pay for a second one, that is compiled in the background. The two
// then take turns, and the faster stays. Both give the same results.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/device/background.hpp"
#include "util/function_ref.hpp"

namespace pumice::rast {

/// Safe for any number of threads.
class TunedKernel {
 public:
  using Compile = std::function<std::unique_ptr<backend::Kernel>(bool lockstep)>;

  /// Under PUMICE_DEBUG=hot-variants, lockstep wins at once wherever it may be used.
  TunedKernel(Device& device, Compile compile, bool mayUseLockstep);

  /// Calls `work` with either kernel. `size` is what its time should be in proportion to.
  void run(uint64_t size, FunctionRef<void(const backend::Kernel&)> work) const;

 private:
  size_t choose() const;
  void record(size_t choice, uint64_t size, uint64_t nanoseconds) const;

  Compile compile_;
  mutable std::array<std::unique_ptr<backend::Kernel>, 2> kernels_;  ///< Plain, and in lockstep.
  mutable std::atomic<const backend::Kernel*> winner_ = nullptr;

  mutable std::mutex mutex_;
  mutable uint64_t untilHot_;  ///< Nanoseconds.
  mutable uint32_t trialsStarted_ = 0;
  mutable std::array<uint32_t, 2> trials_{};
  /// Logarithms, so that a run which lost its core for a while counts for little.
  mutable std::array<double, 2> sumOfLogTimes_{};
  Errands errands_;
};

}  // namespace pumice::rast
