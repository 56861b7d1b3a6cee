#include "rasterizer/device/contest.hpp"

#include <algorithm>
#include <cmath>

#include "rasterizer/device/device.hpp"
#include "util/bits.hpp"
#include "util/clock.hpp"

namespace pumice::rast {
namespace {

/// The first runs are shared equally. Of the rest the leader gets half besides its share, so that losers cost less.
constexpr uint32_t kEqualRuns = 96;
constexpr uint32_t kRuns = 768;

}  // namespace

Contest::Contest(const Device& device, const Kernel& holder, std::vector<std::unique_ptr<Kernel>> challengers,
                 SizeOf sizeOf)
    : challengers_(std::move(challengers)), sizeOf_(sizeOf), mayEnd_(!device.settings().debug(Debug::HotVariants)) {
  const auto enter = [&](const Kernel& kernel) {
    contestants_.push_back({&kernel, tableBytes_});
    tableBytes_ += alignUp(kernel.tableBytes(), 8U);
  };
  enter(holder);
  for (const std::unique_ptr<Kernel>& challenger : challengers_) enter(*challenger);
}

void Contest::prepare(const void* constants, void* table) const {
  for (const Contestant& each : contestants_)
    each.kernel->prepare(constants, static_cast<std::byte*>(table) + each.tableOffset);
}

void Contest::run(const void* table, void* work) const {
  const auto runOne = [&](const Contestant& one) {
    one.kernel->run(static_cast<const std::byte*>(table) + one.tableOffset, work);
  };
  if (&best() != this) return runOne(*std::ranges::find(contestants_, &best(), &Contestant::kernel));

  // Multiples of the golden ratio, which unlike strict turns fall in step with no period of the work. The last to enter
  // runs first.
  constexpr uint32_t kGoldenRatio = 0x9e3779b1;
  const uint32_t turn = turns_.fetch_add(1, std::memory_order_relaxed);
  const bool favoursLeader = mayEnd_ && turn >= kEqualRuns;
  const size_t place = ~(turn * kGoldenRatio) * contestants_.size() * (favoursLeader ? 2 : 1) >> 32;
  Contestant& runner = contestants_[place < contestants_.size() ? place : leader_.load(std::memory_order_relaxed)];
  const uint32_t size = sizeOf_(work);
  const uint64_t start = monotonicNanoseconds();
  runOne(runner);
  if (mayEnd_ && size != 0) record(runner, size, monotonicNanoseconds() - start);
}

void Contest::record(Contestant& runner, uint32_t size, uint64_t nanoseconds) const {
  const std::lock_guard lock(mutex_);
  if (runs_ == kRuns) return;
  const double logTime = std::log(static_cast<double>(nanoseconds + 1) / size);
  if (runs_++ == 0) recentLogTime_ = logTime;
  runner.size += size;
  runner.excess += size * (logTime - recentLogTime_);
  recentLogTime_ += (logTime - recentLogTime_) / 8;
  const auto leader =
      std::ranges::min_element(contestants_, {}, [](const Contestant& each) { return each.excess / (each.size + 1); });
  leader_.store(leader - contestants_.begin(), std::memory_order_relaxed);
  if (runs_ == kRuns) best_.store(leader->kernel, std::memory_order_release);
}

}  // namespace pumice::rast
