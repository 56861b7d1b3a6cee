// Follows the workgroups that one thread runs, and finds their races and their divergent barriers.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "rasterizer/check/event.hpp"
#include "rasterizer/check/findings.hpp"
#include "rasterizer/check/workgroup_order.hpp"

namespace pumice::rast {

class WorkgroupWatch {
 public:
  WorkgroupWatch(DispatchLog& log, ShadowMemory& memory, uint32_t thread)
      : log_(log), memory_(memory), thread_(thread), order_(log, thread) {}

  /// Gives a workgroup's event to the watch of the calling thread.
  static void handle(const Event& event);

 private:
  using Addresses = std::array<uint64_t, ir::kMaxLanes>;
  class Comparison;

  struct Subgroup {
    uint32_t round = 0;  ///< How many barriers it has come to.
    const spirv::Site* barrier = nullptr;
    uint32_t arrived = 0;  ///< Its lanes that wait there.
  };
  struct CachedPage {
    uint64_t number = UINT64_MAX;
    ShadowPage* page = nullptr;
    bool hasOthers = false;
  };
  struct KnownRace {
    uint32_t sites = UINT32_MAX;
    Occurrences* count = nullptr;
  };

  static void watchAlone(const Event& event);
  void see(const Event& event);
  void begin(const Event& event);
  void arrive(const Event& event);
  void endRound(const Event& event);
  /// Reports a barrier unless all invocations wait there, and lets them go on.
  void pass(const Event& event, const spirv::Site& barrier);
  void accessMemory(const Event& event);
  void accessTexels(const Event& event);
  void access(const Event& event, const Addresses& addresses, uint32_t lanes, uint32_t bytes);
  template <spirv::Action kAction>
  void compare(const Event& event, const Addresses& addresses, uint32_t lanes, uint32_t bytes);
  /// As ShadowMemory::page.
  ShadowPage* pageOf(uint64_t number, bool needsOthers);
  void reportRace(const Event& event, uint32_t lane, Record earlier);
  std::array<uint32_t, 3> invocationAt(const Event& event, const std::array<uint32_t, 3>& workgroup,
                                       uint32_t place) const;

  DispatchLog& log_;
  ShadowMemory& memory_;
  uint32_t thread_;
  WorkgroupOrder order_;
  std::array<uint32_t, 3> workgroup_{};
  std::vector<uint16_t> localIndices_;  ///< By Record::place.
  std::vector<Subgroup> subgroups_;
  uint32_t round_ = 0;
  std::array<CachedPage, 256> pages_;
  std::array<KnownRace, 16> races_;
};

/// The watches of all threads of one dispatch.
class DispatchWatch {
 public:
  explicit DispatchWatch(Device& device);

  /// While it lives, the calling thread's events belong to this dispatch.
  class Scope {
   public:
    Scope(DispatchWatch& dispatch, uint32_t slot);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
  };

 private:
  std::vector<std::unique_ptr<WorkgroupWatch>> watches_;  ///< By slot.
  DispatchLog log_;
  ShadowMemory memory_;
};

}  // namespace pumice::rast
