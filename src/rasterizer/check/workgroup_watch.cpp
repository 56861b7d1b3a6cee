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

// Threads share records without a lock. Two that meet in a word at the same instant may miss each other.
Record load(const Record& record) { return {__atomic_load_n(&record.bits, __ATOMIC_RELAXED)}; }
void store(Record& record, Record value) { __atomic_store_n(&record.bits, value.bits, __ATOMIC_RELAXED); }

bool isShared(const spirv::Site& site) { return site.order.storage() == ir::kWorkgroupMemory; }

}  // namespace

/// Compares the accesses of one event with those that the shadow memory remembers.
class WorkgroupWatch::Comparison {
 public:
  Comparison(WorkgroupWatch& watch, const Event& event)
      : log_(watch.log_),
        horizon_(watch.order_.horizon(event.subgroup(), event.site)),
        laneBits_(std::countr_zero(event.checks.lanes())),
        storage_(event.site.order.storage()) {
    // What a thread's earlier workgroups did to their shared memory is over.
    const Moment first = isShared(event.site) ? Moment{watch.thread_} << kClockBits : horizon_.start;
    settledFrom_ = first << Record::kMomentShift;
    settledSpan_ = (horizon_.workgroupBefore - first) << Record::kMomentShift;
  }

  Moment now() const { return horizon_.now; }

  /// Enters the access into its word's records. Gives an earlier one that it races with, or none.
  template <Action kAction>
  [[gnu::always_inline]] Record visit(ShadowPage& page, size_t word, Record mine) const {
    Record rival{};
    const auto compare = [&](Record earlier) {
      if (!plainlyPrecedes(earlier, mine) && races(earlier, mine)) [[unlikely]]
        rival = earlier;
    };
    std::array<Record, 2>& others = page.others[word];
    if (kAction == Action::Write) {
      if (page.hasOthers.load(std::memory_order_acquire)) {
        compare(load(others[1]));
        compare(load(others[0]));
      }
      compare(load(page.writes[word]));
      store(page.writes[word], mine);
      return rival;
    }
    const Record first = load(others[0]);
    for (const Record other : {load(others[1]), first}) {
      if (kAction == Action::Read ? other.action() == Action::AtomicWrite
                                  : kAction == Action::AtomicWrite && other.action() == Action::Read)
        compare(other);
    }
    compare(load(page.writes[word]));
    store(others[plainlyPrecedes(first, mine) || precedesInSubgroup(first, mine) ? 0 : 1], mine);
    return rival;
  }

 private:
  /// It is none, or a workgroup barrier orders it, or the same invocation has only just made it.
  bool plainlyPrecedes(Record earlier, Record mine) const {
    return earlier.bits == 0 || earlier.bits - settledFrom_ < settledSpan_ ||
           (earlier.bits ^ mine.bits) >> Record::kPlaceShift == 0;
  }

  /// By a subgroup barrier, or by the order of one invocation's instructions.
  bool precedesInSubgroup(Record earlier, Record mine) const {
    const uint32_t difference = earlier.place() ^ mine.place();
    if (difference == 0) return horizon_.isOfWorkgroup(earlier.moment());
    return difference >> laneBits_ == 0 && earlier.moment() - horizon_.start < horizon_.subgroupBefore - horizon_.start;
  }

  [[gnu::noinline]] bool races(Record earlier, Record mine) const {
    if ((earlier.bytes() & mine.bytes()) == 0 || precedesInSubgroup(earlier, mine)) return false;
    return horizon_.acquired == 0 || !log_.isReleased(earlier.moment(), earlier.place() >> laneBits_, storage_,
                                                      !horizon_.isOfWorkgroup(earlier.moment()), horizon_.acquired);
  }

  DispatchLog& log_;
  WorkgroupOrder::Horizon horizon_;
  uint32_t laneBits_;
  uint8_t storage_;
  /// The records that are ordered before all that the workgroup does from now on, as a range of their bits.
  uint64_t settledFrom_;
  uint64_t settledSpan_;
};

void WorkgroupWatch::handle(const Event& event) {
  watchOfDispatch != nullptr ? watchOfDispatch->see(event) : watchAlone(event);
}

/// For task and mesh shaders, whose workgroups share nothing that is watched. The log must not grow for ever.
void WorkgroupWatch::watchAlone(const Event& event) {
  constexpr uint32_t kMaxWorkgroups = 1024;
  struct Alone {
    DispatchLog log{1};
    ShadowPages pages{spirv::kMaxSharedBytes / 4 / ShadowPage::kWords};
    ShadowMemory memory{pages};
    WorkgroupWatch watch{log, memory, 0};
    uint32_t workgroups = 0;
  };
  thread_local std::unique_ptr<Alone> alone;
  if (event.site.role == Role::Begin && event.subgroup() == 0) {
    if (!alone || ++alone->workgroups == kMaxWorkgroups) alone = std::make_unique<Alone>();
    alone->watch.races_ = {};
  }
  const bool isAccess = event.site.role >= Role::Access;
  if (alone && (!isAccess || isShared(event.site))) alone->watch.see(event);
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
    if (event.checks.checks(Check::Race)) log_.addWorkgroup(order_.start(), workgroup_);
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

/// Each thread's shared memory is given addresses that no real memory has.
void WorkgroupWatch::accessMemory(const Event& event) {
  const Event::Slot& low = event[0];
  const Event::Slot& high = event[1];
  const Event::Slot& offsets = event[2];
  Addresses addresses;
  if (isShared(event.site)) {
    const uint64_t base = (uint64_t{1} << 63) + uint64_t{thread_} * spirv::kMaxSharedBytes;
    for (uint32_t lane = 0; lane < ir::kMaxLanes; ++lane)
      addresses[lane] = base + offsets[lane] % spirv::kMaxSharedBytes;
  } else {
    for (uint32_t lane = 0; lane < ir::kMaxLanes; ++lane)
      addresses[lane] = (uint64_t{high[lane]} << 32 | low[lane]) + offsets[lane];
  }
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

ShadowPage* WorkgroupWatch::pageOf(uint64_t number, bool needsOthers) {
  CachedPage& cached = pages_[(number ^ number >> 8) % pages_.size()];
  if (cached.number != number || (needsOthers && !cached.hasOthers)) [[unlikely]]
    cached = {number, memory_.page(number, needsOthers), needsOthers};
  return cached.page;
}

template <Action kAction>
void WorkgroupWatch::compare(const Event& event, const Addresses& addresses, uint32_t lanes, uint32_t bytes) {
  constexpr uint32_t kWords = ShadowPage::kWords;
  const Comparison comparison(*this, event);
  const Record first =
      Record::of(comparison.now(), event.subgroup() * event.checks.lanes(), event.accessNumber, kAction);
  uint64_t number = UINT64_MAX;
  ShadowPage* page = nullptr;
  for (const uint32_t lane : SetBits(lanes)) {
    const uint64_t mine = first.bits | lane << Record::kPlaceShift;
    const uint64_t address = addresses[lane];
    Record rival{};
    const auto visit = [&](uint64_t word, uint32_t mask) __attribute__((always_inline)) {
      if (word / kWords != number) [[unlikely]]
        page = pageOf(number = word / kWords, kAction != Action::Write);
      if (page == nullptr) return;
      if (const Record found = comparison.visit<kAction>(*page, word % kWords, {mine | mask}); found.bits != 0)
        rival = found;
    };
    if ((address | bytes) % 4 == 0) [[likely]] {
      for (uint32_t word = 0; word < bytes / 4; ++word) visit(address / 4 + word, 15);
    } else {
      // Two bytes at an address that ends in 1 give 0b0110.
      for (uint64_t byte = address; byte < address + bytes; byte = (byte | 3) + 1)
        visit(byte / 4, lowBits(std::min<uint64_t>(address + bytes - byte, 4)) << byte % 4 & 15);
    }
    if (rival.bits != 0) [[unlikely]]
      reportRace(event, lane, rival);
  }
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
  switch (action) {
    case Action::Read: return compare<Action::Read>(event, addresses, lanes, bytes);
    case Action::Write: return compare<Action::Write>(event, addresses, lanes, bytes);
    case Action::AtomicRead: return compare<Action::AtomicRead>(event, addresses, lanes, bytes);
    default: return compare<Action::AtomicWrite>(event, addresses, lanes, bytes);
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
    theirs.deed = describeAccess(shader, other) + " at the same bytes";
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

/// A thread beyond the limit watches only its shared memory.
DispatchWatch::Scope::Scope(DispatchWatch& dispatch, uint32_t slot) {
  if (slot >= dispatch.watches_.size()) return;
  std::unique_ptr<WorkgroupWatch>& watch = dispatch.watches_[slot];
  if (!watch) watch = std::make_unique<WorkgroupWatch>(dispatch.log_, dispatch.memory_, slot);
  watchOfDispatch = watch.get();
}

DispatchWatch::Scope::~Scope() { watchOfDispatch = nullptr; }

}  // namespace pumice::rast
