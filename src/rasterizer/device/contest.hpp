// Kernels that give the same results, and no telling which is fastest: interleaving vectors hides latency, but can run
// out of registers or confuse the branch predictor. So they share the real work for a while, and the fastest stays.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "compiler/backend/kernel.hpp"

namespace pumice::rast {

class Device;

/// It is a kernel itself, whose table holds those of all. Safe for any number of threads.
class Contest final : public backend::Kernel {
 public:
  /// Gives what the time of a run should be in proportion to.
  using SizeOf = uint32_t (*)(const void* work);

  /// Under PUMICE_DEBUG=hot-variants none ever wins, so that tests reach each.
  Contest(const Device& device, const Kernel& holder, std::vector<std::unique_ptr<Kernel>> challengers, SizeOf sizeOf);

  /// The winner, or until there is one the contest.
  const Kernel& best() const { return *best_.load(std::memory_order_acquire); }

  uint32_t tableBytes() const override { return tableBytes_; }
  void prepare(const void* constants, void* table) const override;
  void run(const void* table, void* work) const override;

 private:
  struct Contestant {
    const Kernel* kernel;
    uint32_t tableOffset;
    /// Sums over its runs, each weighed by its size. A time counts as its logarithm, so that a run which lost its core
    /// for a while matters little, and from that of the runs before it, which were of similar work.
    double size = 0;
    double excess = 0;
  };

  void record(Contestant& runner, uint32_t size, uint64_t nanoseconds) const;

  std::vector<std::unique_ptr<Kernel>> challengers_;
  uint32_t tableBytes_ = 0;
  SizeOf sizeOf_;
  bool mayEnd_;
  mutable std::atomic<const Kernel*> best_ = this;
  mutable std::atomic<uint32_t> turns_ = 0;
  mutable std::atomic<size_t> leader_ = 0;
  mutable std::mutex mutex_;  ///< For what follows.
  mutable uint32_t runs_ = 0;
  mutable double recentLogTime_ = 0;
  mutable std::vector<Contestant> contestants_;
};

}  // namespace pumice::rast
