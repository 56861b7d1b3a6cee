#include "rasterizer/compute/contention.hpp"

#include <algorithm>

#include "rasterizer/device/device.hpp"
#include "util/clock.hpp"

namespace pumice::rast {
namespace {

/// A try that loses has cost about so many nanoseconds on all threads, and is repeated after so many dispatches.
constexpr double kPieceTime = 20'000;
constexpr uint32_t kDispatchesBetweenTries = 16;
/// A time that is not measured anew shrinks by this with each dispatch, until it wins and is.
constexpr double kAgeing = 0.98;

/// Runs steps while that beats `rival` nanoseconds for each, and gives how many.
uint64_t runAlone(Device& device, uint64_t count, double rival, RangeTask task) {
  const auto piece = static_cast<uint64_t>(kPieceTime / rival);
  // One slow piece is forgiven, as it may have met cold caches or an interrupt.
  double credit = kPieceTime / 2;
  uint64_t done = 0;
  for (uint64_t start = monotonicNanoseconds(); done < count && credit > 0 && !device.cancelled();) {
    const uint64_t steps = std::min(piece, count - done);
    task(done, done + steps, 0);
    done += steps;
    const uint64_t now = monotonicNanoseconds();
    credit = std::min(credit + static_cast<double>(steps) * rival - static_cast<double>(now - start), 4 * kPieceTime);
    start = now;
  }
  return done;
}

}  // namespace

bool hasSharedAtomics(const ir::Function& function) {
  return std::ranges::any_of(function.insts, [](const ir::Inst& inst) {
    return inst.op == ir::Op::Atomic && !ir::Access::decode(inst.imm).has(ir::kShared);
  });
}

void ContentionGuard::run(Device& device, Pace& pace, uint64_t count, RangeTask task) {
  const double rival = sharedStepTime_.load(std::memory_order_relaxed);
  // A dispatch of few pieces has nothing to spare for a try.
  const bool isLong = rival * static_cast<double>(count) > 8 * kPieceTime && rival < kPieceTime;
  uint64_t done = 0;
  if (const uint32_t wait = untilNextTry_.load(std::memory_order_relaxed); wait != 0) {
    untilNextTry_.store(wait - 1, std::memory_order_relaxed);
  } else if (isLong) {
    done = runAlone(device, count, rival, task);
    if (done == count) return sharedStepTime_.store(static_cast<float>(rival * kAgeing), std::memory_order_relaxed);
    if (2 * done < count) untilNextTry_.store(kDispatchesBetweenTries, std::memory_order_relaxed);
  }
  const uint64_t start = monotonicNanoseconds();
  parallelRanges(device, pace, count - done,
                 [&](uint64_t first, uint64_t limit, uint32_t slot) { task(done + first, done + limit, slot); });
  const double time = static_cast<double>(monotonicNanoseconds() - start) / static_cast<double>(count - done);
  sharedStepTime_.store(static_cast<float>(time), std::memory_order_relaxed);
}

}  // namespace pumice::rast
