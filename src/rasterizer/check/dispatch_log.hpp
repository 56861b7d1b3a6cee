// What the threads of a dispatch tell each other: which workgroup ran when, and what was released through atomics.
//
// An access is ordered before one of another invocation if a release follows the first, an acquire precedes the second,
// and a chain of atomics leads from the one to the other. Releases are numbered as they happen, and a word that an
// atomic writes keeps the highest number that has passed through it, like a Lamport clock. Whoever acquires that number
// is taken to have acquired all lower ones too. That can hide a race, but never makes one up.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "rasterizer/check/shadow_memory.hpp"

namespace pumice::rast {

struct Release {
  Moment workgroupStart = 0;
  Moment workgroupBefore = 0;  ///< It covers what its workgroup did before this,
  Moment subgroupBefore = 0;   ///< and what its subgroup did before this.
  Moment at = 0;
  uint32_t subgroup = 0;
  uint32_t number = 0;
  uint8_t toWorkgroup = 0;  ///< The kinds of memory that it covers, as ir::StorageClass.
  uint8_t toDevice = 0;
};

/// Safe for any number of threads.
class DispatchLog {
 public:
  explicit DispatchLog(uint32_t threads) : threads_(threads) {}

  void addWorkgroup(Moment start, const std::array<uint32_t, 3>& id);
  std::array<uint32_t, 3> workgroupAt(Moment moment);

  /// Gives its number, which is not zero.
  uint32_t addRelease(Release release);
  /// Before an atomic writes the word at `address`, and after one has read it.
  void publish(uint64_t address, uint32_t number);
  uint32_t observe(uint64_t address) const { return published_[indexOf(address)].load(); }

  /// Whether a release up to the number `acquired` covers an access to memory of the kinds `storage`.
  bool isReleased(Moment moment, uint32_t subgroup, uint8_t storage, bool toOtherWorkgroup, uint32_t acquired);

 private:
  static constexpr uint32_t kWords = 1021;

  struct Workgroup {
    Moment start;
    std::array<uint32_t, 3> id;
  };
  struct alignas(64) Thread {
    std::mutex mutex;
    std::vector<Workgroup> workgroups;
    std::vector<Release> releases;
  };

  static size_t indexOf(uint64_t address) { return address / 4 % kWords; }
  Thread& threadOf(Moment moment) { return threads_[moment >> kClockBits]; }

  std::vector<Thread> threads_;
  std::atomic<uint32_t> lastNumber_ = 0;
  std::array<std::atomic<uint32_t>, kWords> published_{};
};

}  // namespace pumice::rast
