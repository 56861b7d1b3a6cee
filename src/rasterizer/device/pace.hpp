// How long one kind of work takes, as last measured. No analysis of a shader can know its trip counts or its cache
// misses, but work repeats: the same kernel or pass will take about as long as it did the last time.
#pragma once

#include <algorithm>
#include <atomic>

namespace pumice::rast {

/// Any number of threads may read and record at once.
class Pace {
 public:
  enum class Kind {
    Fixed,     ///< The guess is good enough, as for a copy.
    Steady,    ///< Once measured it holds, as for a shader without loops.
    Variable,  ///< The next run may take any time at all.
  };

  /// `guess` is in nanoseconds for each unit, and serves until the first measurement.
  constexpr Pace(Kind kind, double guess) : kind_(kind), rate_(static_cast<float>(guess)) {}

  double nanosecondsFor(double units) const { return units * rate_.load(std::memory_order_relaxed); }
  /// Whether work that is predicted to be brief is sure to be.
  bool isReliable() const {
    return kind_ == Kind::Fixed || (kind_ == Kind::Steady && measured_.load(std::memory_order_relaxed));
  }

  /// The estimate rises at once and falls by halves, since sharing too little work costs far less than not sharing
  /// much.
  void record(double units, double nanoseconds) {
    const double floor = measured_.exchange(true, std::memory_order_relaxed) ? nanosecondsFor(1) / 2 : 0;
    rate_.store(static_cast<float>(std::max(nanoseconds / units, floor)), std::memory_order_relaxed);
  }

 private:
  Kind kind_;
  std::atomic<bool> measured_ = false;
  std::atomic<float> rate_;
};

}  // namespace pumice::rast
