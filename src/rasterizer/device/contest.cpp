#include "rasterizer/device/contest.hpp"

#include <algorithm>
#include <cmath>

#include "rasterizer/device/device.hpp"
#include "util/bits.hpp"
#include "util/clock.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kRunsOfEach = 512;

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
  const uint32_t fraction = ~(turns_.fetch_add(1, std::memory_order_relaxed) * kGoldenRatio);
  Contestant& runner = contestants_[fraction * contestants_.size() >> 32];
  const uint32_t size = sizeOf_(work);
  const uint64_t start = monotonicNanoseconds();
  runOne(runner);
  if (mayEnd_ && size != 0) record(runner, size, monotonicNanoseconds() - start);
}

void Contest::record(Contestant& runner, uint32_t size, uint64_t nanoseconds) const {
  const std::lock_guard lock(mutex_);
  ++runner.runs;
  runner.size += size;
  runner.logTime += size * std::log(static_cast<double>(nanoseconds + 1) / size);
  if (std::ranges::any_of(contestants_, [](const Contestant& each) { return each.runs < kRunsOfEach; })) return;
  const auto meanTime = [](const Contestant& each) { return each.logTime / each.size; };
  best_.store(std::ranges::min_element(contestants_, {}, meanTime)->kernel, std::memory_order_release);
}

}  // namespace pumice::rast
