// Which of the accesses so far happen before the next one of a workgroup, by Vulkan's memory model.
//
// Each access is stamped with the thread's clock, which ticks at each barrier and fence. So what a barrier orders is
// all that lies before one moment. The order in which lanes and fibers happen to run plays no part.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rasterizer/check/dispatch_log.hpp"

namespace pumice::rast {

class WorkgroupOrder {
 public:
  /// What is ordered before an access of one subgroup to one kind of memory.
  struct Horizon {
    Moment start;
    Moment workgroupBefore;
    Moment subgroupBefore;
    Moment now;
    uint32_t acquired;

    bool isOfWorkgroup(Moment moment) const { return moment - start <= now - start; }
  };

  WorkgroupOrder(DispatchLog& log, uint32_t thread)
      : log_(log), now_(Moment{thread} << kClockBits), last_(now_ + (1 << kClockBits) - 1) {}

  void beginWorkgroup(uint32_t subgroups);
  Moment start() const { return group_.start; }
  /// From then on, nothing can be said of any access.
  bool isClockSpent() const { return now_ == last_; }
  bool isBeforeLastBarrier(Moment moment) const { return moment - group_.start < group_.roundStart - group_.start; }

  void fence(uint32_t subgroup, ir::MemoryOrder order);
  void subgroupBarrier(uint32_t subgroup, ir::MemoryOrder order);
  /// A subgroup arrives at a barrier of the workgroup. Once all have, the round ends.
  void arrive(ir::MemoryOrder order);
  void endRound();

  /// The number that an atomic write of this subgroup publishes, or zero.
  uint32_t release(uint32_t subgroup);
  /// One of its atomics has read a word with this number.
  void observe(uint32_t subgroup, uint32_t number);

  Horizon horizon(uint32_t subgroup, const spirv::Site& site) const;

 private:
  /// One for each bit of ir::StorageClass.
  using ByStorage = std::array<Moment, 3>;

  struct Subgroup {
    ByStorage orderedBefore{};
    Moment fence = 0;  ///< Its last that releases.
    Release last;
    uint32_t observed = 0;
    uint32_t acquired = 0;
  };

  struct Workgroup {
    Moment start = 0;
    Moment roundStart = 0;
    ByStorage orderedBefore{};
    uint8_t fenced = 0;  ///< The kinds of memory that a fence or a barrier of this round has named.
    bool releasesRound = false;
    Moment releasedBefore = 0;
    uint8_t toWorkgroup = 0;
    uint8_t toDevice = 0;
    bool acquiresRound = false;
    uint32_t observed = 0;  ///< Before the last barrier, by any subgroup.
    uint32_t acquired = 0;
  };

  void tick() { now_ += isClockSpent() ? 0 : 1; }
  void noteRelease(ir::MemoryOrder order);

  DispatchLog& log_;
  Moment now_;
  Moment last_;
  Workgroup group_;
  std::vector<Subgroup> subgroups_;
};

}  // namespace pumice::rast
