// A compute kernel starts plain. Once it has run long enough to pay for it, others that interleave vectors are
// compiled in the background, and all hold a Contest.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "rasterizer/device/background.hpp"
#include "rasterizer/device/contest.hpp"
#include "rasterizer/device/interleaving.hpp"
#include "util/function_ref.hpp"

namespace pumice::rast {

/// Safe for any number of threads.
class TunedKernel {
 public:
  using Compile = std::function<std::unique_ptr<backend::Kernel>(Interleaving)>;

  /// If `isSure`, the first challenger is known to win, and serves from the start.
  TunedKernel(Device& device, Compile compile, std::vector<Interleaving> challengers, bool isSure);

  /// Calls `work` with the best kernel so far. Its work is a StepRow.
  void run(FunctionRef<void(const backend::Kernel&)> work) const;

 private:
  void orderChallengers() const;

  Device& device_;
  Compile compile_;
  std::vector<Interleaving> challengers_;
  std::unique_ptr<backend::Kernel> plain_;
  mutable std::atomic<int64_t> untilHot_ = 0;  ///< Nanoseconds. Once it is not positive, nothing is left to order.
  mutable std::unique_ptr<Contest> owned_;
  mutable std::atomic<const Contest*> contest_ = nullptr;
  Errands errands_;
};

}  // namespace pumice::rast
