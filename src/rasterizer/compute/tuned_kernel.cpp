#include "rasterizer/compute/tuned_kernel.hpp"

#include "rasterizer/compute/compute_kernel.hpp"
#include "rasterizer/device/device.hpp"
#include "util/clock.hpp"

namespace pumice::rast {
namespace {

/// How many times as long as it took to compile a kernel must run.
constexpr int64_t kHotFactor = 16;

uint32_t stepsOf(const void* work) {
  const auto* row = static_cast<const StepRow*>(work);
  return row->limit - row->first[0];
}

}  // namespace

TunedKernel::TunedKernel(Device& device, Compile compile, std::vector<Interleaving> challengers, bool isSure)
    : device_(device), compile_(std::move(compile)), challengers_(std::move(challengers)), errands_(device) {
  const uint64_t start = monotonicNanoseconds();
  plain_ = compile_(isSure && !challengers_.empty() ? challengers_.front() : Interleaving());
  if (isSure || challengers_.empty()) return;
  if (device.settings().debug(Debug::HotVariants)) {
    orderChallengers();
  } else {
    untilHot_ = 1 + kHotFactor * static_cast<int64_t>(monotonicNanoseconds() - start);
  }
}

void TunedKernel::run(FunctionRef<void(const backend::Kernel&)> work) const {
  if (const Contest* contest = contest_.load(std::memory_order_acquire)) return work(contest->best());
  if (untilHot_.load(std::memory_order_relaxed) <= 0) return work(*plain_);
  const uint64_t start = monotonicNanoseconds();
  work(*plain_);
  const auto time = static_cast<int64_t>(monotonicNanoseconds() - start);
  if (const int64_t before = untilHot_.fetch_sub(time); before > 0 && before <= time) orderChallengers();
}

void TunedKernel::orderChallengers() const {
  errands_.post([this] {
    std::vector<std::unique_ptr<backend::Kernel>> kernels;
    for (const Interleaving interleaving : challengers_) kernels.push_back(compile_(interleaving));
    owned_ = std::make_unique<Contest>(device_, *plain_, std::move(kernels), stepsOf);
    contest_.store(owned_.get(), std::memory_order_release);
  });
}

}  // namespace pumice::rast
