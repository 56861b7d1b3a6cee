#include "rasterizer/compute/tuned_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "rasterizer/device/device.hpp"
#include "util/clock.hpp"

namespace pumice::rast {
namespace {

/// How many times as long as it took to compile a kernel must run.
constexpr uint64_t kHotFactor = 16;
constexpr uint32_t kTrials = 64;

}  // namespace

TunedKernel::TunedKernel(Device& device, Compile compile, bool mayUseLockstep)
    : compile_(std::move(compile)), errands_(device) {
  const bool startsHot = device.settings().debug(Debug::HotVariants);
  const uint64_t start = monotonicNanoseconds();
  kernels_[0] = compile_(mayUseLockstep && startsHot);
  untilHot_ = 1 + kHotFactor * (monotonicNanoseconds() - start);
  if (!mayUseLockstep || startsHot) winner_ = kernels_[0].get();
}

void TunedKernel::run(uint64_t size, FunctionRef<void(const backend::Kernel&)> work) const {
  if (const backend::Kernel* winner = winner_.load(std::memory_order_acquire)) {
    work(*winner);
    return;
  }
  const size_t choice = choose();
  const uint64_t start = monotonicNanoseconds();
  work(*kernels_[choice]);
  record(choice, size, monotonicNanoseconds() - start);
}

/// The Thue-Morse sequence, which unlike taking strict turns falls in step with no period of the work.
size_t TunedKernel::choose() const {
  const std::lock_guard lock(mutex_);
  return kernels_[1] ? std::popcount(trialsStarted_++) % 2 : 0;
}

void TunedKernel::record(size_t choice, uint64_t size, uint64_t nanoseconds) const {
  const std::lock_guard lock(mutex_);
  if (untilHot_ != 0) {
    untilHot_ -= std::min(untilHot_, nanoseconds);
    if (untilHot_ != 0) return;
    errands_.post([this] {
      std::unique_ptr<backend::Kernel> lockstep = compile_(true);
      const std::lock_guard publishing(mutex_);
      kernels_[1] = std::move(lockstep);
    });
  } else if (kernels_[1]) {
    ++trials_[choice];
    sumOfLogTimes_[choice] += std::log(static_cast<double>(nanoseconds + 1) / static_cast<double>(size));
    if (std::min(trials_[0], trials_[1]) < kTrials) return;
    const bool lockstepWins = sumOfLogTimes_[1] / trials_[1] < sumOfLogTimes_[0] / trials_[0];
    winner_.store(kernels_[lockstepWins ? 1 : 0].get(), std::memory_order_release);
  }
}

}  // namespace pumice::rast
