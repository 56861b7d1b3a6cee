// Two kernels that give the same results, and no telling which is faster: two vectors in lockstep hide latency, but can
// run out of registers. So the two take turns on the real work, and the faster stays.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "compiler/backend/kernel.hpp"

namespace pumice::rast {

class Device;

/// It is a kernel itself, whose table holds those of both. Safe for any number of threads.
class Contest final : public backend::Kernel {
 public:
  /// Gives what the time of a run should be in proportion to.
  using SizeOf = uint32_t (*)(const void* work);

  /// Under PUMICE_DEBUG=hot-variants neither ever wins, so that tests reach both.
  Contest(const Device& device, const Kernel& holder, std::unique_ptr<Kernel> challenger, SizeOf sizeOf);

  /// The winner, or until there is one the contest.
  const Kernel& best() const { return *best_.load(std::memory_order_acquire); }

  uint32_t tableBytes() const override { return tableOffsets_[1] + kernels_[1]->tableBytes(); }
  void prepare(const void* constants, void* table) const override;
  void run(const void* table, void* work) const override;

 private:
  void record(size_t choice, uint32_t size, uint64_t nanoseconds) const;

  std::unique_ptr<Kernel> challenger_;
  std::array<const Kernel*, 2> kernels_;
  std::array<uint32_t, 2> tableOffsets_;
  SizeOf sizeOf_;
  bool mayEnd_;
  mutable std::atomic<const Kernel*> best_ = this;
  mutable std::atomic<uint32_t> turns_ = 0;

  mutable std::mutex mutex_;
  /// Sums over the runs, each weighed by its size. Times are logarithms, so that a run which lost its core for a while
  /// counts for little.
  struct Score {
    uint32_t runs = 0;
    double size = 0;
    double logTime = 0;
  };
  mutable std::array<Score, 2> scores_;
};

}  // namespace pumice::rast
