// For each word of memory that a dispatch touches, who wrote it last and who has read it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "compiler/spirv/check/site.hpp"

namespace pumice::rast {

class Device;

/// A moment in a dispatch: a thread's number, and below it that thread's clock. A workgroup runs on one thread, so its
/// moments are one interval.
using Moment = uint64_t;
inline constexpr uint32_t kClockBits = 26;
inline constexpr uint32_t kMaxWatchedThreads = 256;

/// One access to one word, in 64 bits so that threads never see half of one. Zero is none.
struct Record {
  static constexpr uint32_t kActionShift = 4;
  static constexpr uint32_t kSiteShift = 6;
  static constexpr uint32_t kPlaceShift = 20;
  static constexpr uint32_t kMomentShift = 30;
  static constexpr uint32_t kMaxSites = 1 << (kPlaceShift - kSiteShift);

  static Record of(Moment moment, uint32_t place, uint32_t site, spirv::Action action) {
    return {moment << kMomentShift | place << kPlaceShift | site << kSiteShift |
            static_cast<uint32_t>(action) << kActionShift};
  }

  /// A bit for each byte of the word.
  uint32_t bytes() const { return bits & 15; }
  spirv::Action action() const { return static_cast<spirv::Action>(bits >> kActionShift & 3); }
  /// Among those of the shader that access memory.
  uint32_t site() const { return bits >> kSiteShift & (kMaxSites - 1); }
  /// Of the invocation in its workgroup: its subgroup times the lanes, plus its lane.
  uint32_t place() const { return bits >> kPlaceShift & 1023; }
  Moment moment() const { return bits >> kMomentShift; }

  uint64_t bits;
};

/// Reads and atomics can be unordered without a race, so a word may have any number of them. Two are kept, of different
/// invocations: whoever writes next is then not the only one who was there.
struct ShadowPage {
  static constexpr uint32_t kWords = 1024;

  std::array<Record, kWords> writes;
  /// Much memory is only written, so `others` are not even cleared until this is set.
  std::atomic<bool> hasOthers;
  std::array<std::array<Record, 2>, kWords> others;
};

/// A part of the device, which keeps pages from one dispatch to the next.
class ShadowPages {
 public:
  explicit ShadowPages(Device& device);
  explicit ShadowPages(uint64_t limit) : allowance_(limit) {}

  /// An empty page, or null once the limit is reached.
  std::unique_ptr<ShadowPage> take();
  void give(std::unique_ptr<ShadowPage> page);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<ShadowPage>> spare_;
  uint64_t allowance_;  ///< How many more may be made.
  bool hasWarned_ = false;
};

/// The records of one dispatch. Safe for any number of threads.
class ShadowMemory {
 public:
  explicit ShadowMemory(ShadowPages& pool) : pool_(pool) {}
  ~ShadowMemory();
  ShadowMemory(const ShadowMemory&) = delete;
  ShadowMemory& operator=(const ShadowMemory&) = delete;

  /// For the words from `number * ShadowPage::kWords` on. Null if there is no memory for it.
  ShadowPage* page(uint64_t number, bool needsOthers);

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, std::unique_ptr<ShadowPage>> pages;
  };

  ShadowPages& pool_;
  std::array<Shard, 31> shards_;
};

}  // namespace pumice::rast
