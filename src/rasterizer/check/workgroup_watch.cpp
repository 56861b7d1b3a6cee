#include "rasterizer/check/workgroup_watch.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "rasterizer/check/shader_checks.hpp"
#include "rasterizer/check/wording.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

using spirv::Action;
using spirv::Role;

thread_local WorkgroupWatch* watchOfDispatch = nullptr;

// Threads share cells without a lock. Two that meet in one at the same instant may miss each other.
Record load(const Record& record) { return {__atomic_load_n(&record.bits, __ATOMIC_RELAXED)}; }
void store(Record& record, Record value) { __atomic_store_n(&record.bits, value.bits, __ATOMIC_RELAXED); }

bool isShared(const spirv::Site& site) { return site.order.storage() == ir::kWorkgroupMemory; }

}  // namespace

/// Compares the accesses of one event with those that cells remember.
class WorkgroupWatch::Comparison {
 public:
  Comparison(WorkgroupWatch& watch, const Event& event)
      : log_(watch.log_),
        horizon_(watch.order_.horizon(event.subgroup(), event.site)),
        laneBits_(std::countr_zero(event.checks.lanes())),
        storage_(event.site.order.storage()) {}

  Moment now() const { return horizon_.now; }

  /// Enters the access into its cell. Gives an earlier one that it races with, or none.
  template <Action kAction>
  Record visit(Cell& cell, Record mine) const {
    const Record write = load(cell.write);
    const Record first = load(cell.others[0]);
    Record rival = races(write, mine) ? write : Record();
    for (const Record other : {first, load(cell.others[1])}) {
      const bool conflicts = kAction == Action::Write ||
                             (kAction == Action::Read && other.action() == Action::AtomicWrite) ||
                             (kAction == Action::AtomicWrite && other.action() == Action::Read);
      if (conflicts && rival.bits == 0 && races(other, mine)) rival = other;
    }
    store(kAction == Action::Write ? cell.write : cell.others[first.bits == 0 || precedes(first, mine) ? 0 : 1], mine);
    return rival;
  }

 private:
  /// By a barrier, or by the order of one invocation's instructions.
  bool precedes(Record earlier, Record mine) const {
    const Moment age = earlier.moment() - horizon_.start;
    if (age < horizon_.workgroupBefore - horizon_.start) return true;
    const uint32_t difference = earlier.place() ^ mine.place();
    if (difference == 0) return horizon_.isOfWorkgroup(earlier.moment());
    return difference >> laneBits_ == 0 && age < horizon_.subgroupBefore - horizon_.start;
  }

  bool races(Record earlier, Record mine) const {
    if ((earlier.bytes() & mine.bytes()) == 0 || precedes(earlier, mine)) return false;
    return horizon_.acquired == 0 || !log_.isReleased(earlier.moment(), earlier.place() >> laneBits_, storage_,
                                                      !horizon_.isOfWorkgroup(earlier.moment()), horizon_.acquired);
  }

  DispatchLog& log_;
  WorkgroupOrder::Horizon horizon_;
  uint32_t laneBits_;
  uint8_t storage_;
};

void WorkgroupWatch::handle(const Event& event) {
  if (watchOfDispatch != nullptr) return watchOfDispatch->see(event);
  // The workgroup of a task or a mesh shader is watched on its own.
  struct Alone {
    DispatchLog log{1};
    WorkgroupWatch watch{log, nullptr, 0};
  };
  thread_local std::unique_ptr<Alone> alone;
  if (event.site.role == Role::Begin && event.subgroup() == 0) {
    alone.reset();
    alone = std::make_unique<Alone>();
  }
  if (alone) alone->watch.see(event);
}

/// Subgroups run in order, each up to its next barrier. So the first that is heard of after one ends the round.
void WorkgroupWatch::see(const Event& event) {
  if (event.site.role == Role::Begin) return begin(event);
  const uint32_t subgroup = event.subgroup();
  if (subgroup >= subgroups_.size()) return;
  if (subgroups_[subgroup].round > round_) endRound(event);
  switch (event.site.role) {
    case Role::Barrier: return arrive(event);
    case Role::Fence: return order_.fence(subgroup, event.site.order);
    case Role::Access: return accessMemory(event);
    case Role::TexelAccess: return accessTexels(event);
    default: return;
  }
}

void WorkgroupWatch::begin(const Event& event) {
  const spirv::Shader& shader = event.checks.shader();
  const uint32_t lanes = event.checks.lanes();
  if (event.subgroup() == 0) {
    const uint32_t subgroups = divideRoundingUp(shader.interface.workgroupInvocations(), lanes);
    subgroups_.clear();
    workgroup_ = {event[0][0], event[1][0], event[2][0]};
    order_.beginWorkgroup(subgroups);
    localIndices_.resize(size_t{subgroups} * lanes);
    round_ = 0;
    if (event.checks.checks(Check::Race)) {
      log_.addWorkgroup(order_.start(), workgroup_);
      thread_local std::vector<Cell> cells;
      cells.assign(shader.interface.sharedBytes / 4, {});
      shared_ = cells;
    }
    if (event.checks.checks(Check::Uninitialized) && shader.interface.sharedBytes != 0) {
      std::memset(std::bit_cast<std::byte*>(event.pointer(4, 0) + spirv::kSharedMirrorOffset), 0xff,
                  shader.interface.sharedBytes);
    }
    subgroups_.resize(subgroups);
  }
  if (event.subgroup() < subgroups_.size())
    std::copy_n(event[3].begin(), lanes, &localIndices_[size_t{event.subgroup()} * lanes]);
}

void WorkgroupWatch::arrive(const Event& event) {
  if ((event.site.flags & spirv::kOfSubgroup) != 0) return order_.subgroupBarrier(event.subgroup(), event.site.order);
  subgroups_[event.subgroup()] = {round_ + 1, &event.site, event.lanes()};
  order_.arrive(event.site.order);
}

void WorkgroupWatch::endRound(const Event& event) {
  ++round_;
  order_.endRound();
  if (!event.checks.checks(Check::Barrier)) return;
  for (const Subgroup& subgroup : subgroups_) {
    if (subgroup.barrier != nullptr) pass(event, *subgroup.barrier);
  }
}

void WorkgroupWatch::pass(const Event& event, const spirv::Site& barrier) {
  const uint32_t invocations = event.checks.shader().interface.workgroupInvocations();
  const uint32_t lanes = event.checks.lanes();
  uint32_t arrived = 0;
  uint32_t firstMissing = invocations;
  for (uint32_t subgroup = 0; subgroup < subgroups_.size(); ++subgroup) {
    Subgroup& own = subgroups_[subgroup];
    const uint32_t present = own.barrier == &barrier ? own.arrived : 0;
    if (present != 0) own.barrier = nullptr;
    arrived += std::popcount(present);
    if (present != lowBits(lanes)) firstMissing = std::min(firstMissing, subgroup * lanes + std::countr_one(present));
  }
  if (arrived == invocations) return;
  event.checks.report(Check::Barrier, barrier, event.origin, invocations - arrived, [&] {
    return Witness{.invocation = invocationAt(event, workgroup_, firstMissing),
                   .deed = concat("does not reach this barrier, where ", arrived, " of ", invocations, " wait")};
  });
}

void WorkgroupWatch::accessMemory(const Event& event) {
  Addresses addresses;
  const bool hasBase = !isShared(event.site);
  for (uint32_t lane = 0; lane < ir::kMaxLanes; ++lane)
    addresses[lane] = (hasBase ? event.pointer(0, lane) : 0) + event[2][lane];
  access(event, addresses, event.lanes(), event.site.number);
}

/// A texel is known by its address, so that different views of an image meet.
void WorkgroupWatch::accessTexels(const Event& event) {
  const auto image = read<ImageDescriptor>(std::bit_cast<const std::byte*>(event.pointer(5, event.firstLane())));
  if (image.key.format == 0 || image.key.format >= allFormats().size() || image.key.sparse != 0) return;
  const uint32_t bytes = allFormats()[image.key.format].bytes;
  Addresses addresses{};
  uint32_t inside = 0;
  for (const uint32_t lane : SetBits(event.lanes())) {
    const auto [x, y, layer, sample] = std::array{event[1][lane], event[2][lane], event[3][lane], event[4][lane]};
    if (x >= image.width || y >= image.height || layer >= image.layers || sample >= image.samples) continue;
    const uint64_t row = (uint64_t{layer} * image.samples + sample) * image.height + y;
    addresses[lane] =
        reinterpret_cast<uintptr_t>(image.data) + image.offsetOf(0) + row * image.rowPitchOf(0) + uint64_t{x} * bytes;
    inside |= 1U << lane;
  }
  access(event, addresses, inside, bytes);
}

Cell* WorkgroupWatch::cellOf(uint64_t word, bool isShared) {
  if (isShared) return word < shared_.size() ? &shared_[word] : nullptr;
  const uint64_t number = word / kCellsInPage;
  CachedPage& cached = pages_[(number ^ number >> 7) % pages_.size()];
  if (cached.number != number) cached = {number, memory_ != nullptr ? memory_->page(number) : nullptr};
  return cached.page != nullptr ? &(*cached.page)[word % kCellsInPage] : nullptr;
}

void WorkgroupWatch::access(const Event& event, const Addresses& addresses, uint32_t lanes, uint32_t bytes) {
  const uint32_t subgroup = event.subgroup();
  const Action action = event.site.action;
  if (action == Action::Acquire) {
    for (const uint32_t lane : SetBits(lanes)) order_.observe(subgroup, log_.observe(addresses[lane]));
    return;
  }
  if (order_.isClockSpent()) return;
  if (const uint32_t number = action == Action::AtomicWrite ? order_.release(subgroup) : 0) {
    for (const uint32_t lane : SetBits(lanes)) log_.publish(addresses[lane], number);
  }
  if (event.accessNumber >= Record::kMaxSites) return;

  const Comparison comparison(*this, event);
  const bool inShared = isShared(event.site);
  const Record first = Record::of(comparison.now(), subgroup * event.checks.lanes(), event.accessNumber, action);
  const auto visitAll = [&]<Action kAction>() {
    for (const uint32_t lane : SetBits(lanes)) {
      const uint64_t end = addresses[lane] + bytes;
      Record rival;
      for (uint64_t byte = addresses[lane]; byte < end; byte = (byte | 3) + 1) {
        // Two bytes from an address that ends in 1 give 0b0110.
        const uint32_t mask = lowBits(std::min<uint64_t>(end - byte, 4)) << byte % 4 & 15;
        Cell* cell = cellOf(byte / 4, inShared);
        if (cell == nullptr) continue;
        const Record found = comparison.visit<kAction>(*cell, {first.bits | lane << Record::kPlaceShift | mask});
        if (found.bits != 0) rival = found;
      }
      if (rival.bits != 0) [[unlikely]]
        reportRace(event, lane, rival);
    }
  };
  switch (action) {
    case Action::Read: return visitAll.operator()<Action::Read>();
    case Action::Write: return visitAll.operator()<Action::Write>();
    case Action::AtomicRead: return visitAll.operator()<Action::AtomicRead>();
    default: return visitAll.operator()<Action::AtomicWrite>();
  }
}

std::array<uint32_t, 3> WorkgroupWatch::invocationAt(const Event& event, const std::array<uint32_t, 3>& workgroup,
                                                     uint32_t place) const {
  const auto& size = event.checks.shader().interface.workgroupSize;
  const uint32_t index = localIndices_[place];
  return {workgroup[0] * size[0] + index % size[0], workgroup[1] * size[1] + index / size[0] % size[1],
          workgroup[2] * size[2] + index / size[0] / size[1]};
}

void WorkgroupWatch::reportRace(const Event& event, uint32_t lane, Record earlier) {
  const uint32_t sites = event.accessNumber * Record::kMaxSites + earlier.site();
  KnownRace& known = races_[(event.accessNumber * 3 + earlier.site()) % races_.size()];
  if (known.sites != sites) {
    const spirv::Shader& shader = event.checks.shader();
    const spirv::Site& site = event.site;
    Witness mine{&site, invocationAt(event, workgroup_, event.subgroup() * event.checks.lanes() + lane)};
    if (site.role == Role::TexelAccess) {
      for (uint32_t axis = 0; axis < std::min(site.number, 3U); ++axis) mine.index.push_back(event[1 + axis][lane]);
    } else if ((site.flags & spirv::kHasIndex) != 0) {
      mine.index = {event[3][lane]};
      if (event[4][lane] != 0) mine.size = {event[4][lane]};
    }
    mine.deed = describeAccess(shader, site, mine.index);
    if (!mine.size.empty()) mine.deed += concat(" (size ", mine.size[0], ')');

    const spirv::Site& other = event.checks.accessSite(earlier.site());
    Witness theirs{&other, invocationAt(event, log_.workgroupAt(earlier.moment()), earlier.place())};
    theirs.deed = describeAccess(shader, other) + " there";
    const bool missedByBarrier = order_.isBeforeLastBarrier(earlier.moment());
    known = {sites,
             &event.checks.findings().report(
                 {Check::Race, shader, event.origin, std::move(mine), std::move(theirs),
                  missedByBarrier ? "a barrier lies between them, but it does not cover this kind of memory" : ""})};
  }
  known.count->fetch_add(1, std::memory_order_relaxed);
}

DispatchWatch::DispatchWatch(Device& device)
    : watches_(std::min(device.slots(), kMaxWatchedThreads)),
      log_(static_cast<uint32_t>(watches_.size())),
      memory_(device.part<ShadowPages>()) {}

/// A thread beyond the limit watches each of its workgroups on its own.
DispatchWatch::Scope::Scope(DispatchWatch& dispatch, uint32_t slot) {
  if (slot >= dispatch.watches_.size()) return;
  std::unique_ptr<WorkgroupWatch>& watch = dispatch.watches_[slot];
  if (!watch) watch = std::make_unique<WorkgroupWatch>(dispatch.log_, &dispatch.memory_, slot);
  watchOfDispatch = watch.get();
}

DispatchWatch::Scope::~Scope() { watchOfDispatch = nullptr; }

}  // namespace pumice::rast
