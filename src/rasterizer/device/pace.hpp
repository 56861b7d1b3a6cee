// How long one kind of work takes, as last measured. No analysis of a shader can know its trip counts or its cache
// misses, but work repeats: the same kernel or pass will take about as long as it did the last time.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "util/clock.hpp"

namespace pumice::rast {

/// Any number of threads may read and record at once.
class Pace {
 public:
  enum class Kind {
    Fixed,     ///< The guess is good enough, as for a copy.
    Steady,    ///< Once measured it holds, as for a shader without loops.
    Variable,  ///< The next run may take any time at all.
  };

  /// Work under so many nanoseconds is never shared: a hand-over would cost more than it gains.
  static constexpr double kBrief = 8000;

  /// `guess` is in nanoseconds for each unit, and serves until the first measurement.
  constexpr Pace(Kind kind, double guess) : kind_(kind), rate_(static_cast<float>(guess)) {}

  double nanosecondsFor(double units) const { return units * rate_.load(std::memory_order_relaxed); }
  /// Whether so much work is sure enough to be brief that it need not be timed. Timing is a third of the cost of the
  /// tiniest dispatches, so a variable pace that keeps proving brief is checked only once in each tick of the clock.
  bool isSurelyBrief(double units) const {
    if (nanosecondsFor(units) >= kBrief) return false;
    const uint32_t runs = briefRuns_.load(std::memory_order_relaxed);
    if (kind_ != Kind::Variable) return kind_ == Kind::Fixed || runs != 0;
    return runs >= kRunsToTrust && tick_.load(std::memory_order_relaxed) == coarseNanoseconds();
  }

  /// The estimate rises at once and falls by halves, since sharing too little work costs far less than not sharing
  /// much.
  void record(double units, double nanoseconds) {
    const double floor =
        tick_.exchange(coarseNanoseconds(), std::memory_order_relaxed) != 0 ? nanosecondsFor(1) / 2 : 0;
    rate_.store(static_cast<float>(std::max(nanoseconds / units, floor)), std::memory_order_relaxed);
    const uint32_t runs = std::min(briefRuns_.load(std::memory_order_relaxed) + 1, kRunsToTrust);
    briefRuns_.store(nanoseconds < kBrief ? runs : 0, std::memory_order_relaxed);
  }

 private:
  static constexpr uint32_t kRunsToTrust = 16;

  Kind kind_;
  std::atomic<float> rate_;
  std::atomic<uint32_t> briefRuns_ = 0;  ///< In a row.
  std::atomic<uint64_t> tick_ = 0;       ///< Of the last measurement, if any.
};

}  // namespace pumice::rast
