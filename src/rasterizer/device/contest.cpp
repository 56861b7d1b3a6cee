#include "rasterizer/device/contest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "rasterizer/device/device.hpp"
#include "util/bits.hpp"
#include "util/clock.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kRunsOfEach = 512;

}  // namespace

Contest::Contest(const Device& device, const Kernel& holder, std::unique_ptr<Kernel> challenger, SizeOf sizeOf)
    : challenger_(std::move(challenger)),
      kernels_{&holder, challenger_.get()},
      tableOffsets_{0, alignUp(holder.tableBytes(), 8U)},
      sizeOf_(sizeOf),
      mayEnd_(!device.settings().debug(Debug::HotVariants)) {}

void Contest::prepare(const void* constants, void* table) const {
  for (size_t i = 0; i < 2; ++i) kernels_[i]->prepare(constants, static_cast<std::byte*>(table) + tableOffsets_[i]);
}

void Contest::run(const void* table, void* work) const {
  const auto runOne = [&](size_t i) {
    kernels_[i]->run(static_cast<const std::byte*>(table) + tableOffsets_[i], work);
  };
  if (&best() != this) return runOne(&best() == challenger_.get() ? 1 : 0);

  // The Thue-Morse sequence, 1001 0110..., which unlike strict turns falls in step with no period of the work.
  const size_t choice = 1 - std::popcount(turns_.fetch_add(1, std::memory_order_relaxed)) % 2;
  const uint32_t size = sizeOf_(work);
  const uint64_t start = monotonicNanoseconds();
  runOne(choice);
  if (mayEnd_ && size != 0) record(choice, size, monotonicNanoseconds() - start);
}

void Contest::record(size_t choice, uint32_t size, uint64_t nanoseconds) const {
  const std::lock_guard lock(mutex_);
  Score& score = scores_[choice];
  ++score.runs;
  score.size += size;
  score.logTime += size * std::log(static_cast<double>(nanoseconds + 1) / size);
  if (std::min(scores_[0].runs, scores_[1].runs) < kRunsOfEach) return;
  const bool challengerWins = scores_[1].logTime / scores_[1].size < scores_[0].logTime / scores_[0].size;
  best_.store(kernels_[challengerWins ? 1 : 0], std::memory_order_release);
}

}  // namespace pumice::rast
