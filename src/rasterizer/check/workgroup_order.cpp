#include "rasterizer/check/workgroup_order.hpp"

#include <algorithm>
#include <utility>

#include "util/bits.hpp"

namespace pumice::rast {

void WorkgroupOrder::beginWorkgroup(uint32_t subgroups) {
  tick();
  group_ = {.start = now_, .roundStart = now_, .orderedBefore = {now_, now_, now_}};
  subgroups_.assign(subgroups, {});
}

void WorkgroupOrder::noteRelease(ir::MemoryOrder order) {
  group_.releasesRound = true;
  group_.releasedBefore = group_.roundStart;
  group_.toWorkgroup |= order.storage();
  if (order.scope() == ir::Scope::Device) group_.toDevice |= order.storage();
}

/// GLSL's barrier() covers only shared memory, and programs put a fence for other memory on either side of it.
void WorkgroupOrder::fence(uint32_t subgroup, ir::MemoryOrder order) {
  Subgroup& own = subgroups_[subgroup];
  group_.fenced |= order.storage();
  for (const uint32_t storage : SetBits(uint32_t{order.storage()})) group_.orderedBefore[storage] = group_.roundStart;
  if (order.ordering() != ir::Ordering::Release) own.acquired = std::max(own.observed, group_.observed);
  if (order.ordering() == ir::Ordering::Acquire) return;
  tick();
  own.fence = now_;
  noteRelease(order);
}

void WorkgroupOrder::subgroupBarrier(uint32_t subgroup, ir::MemoryOrder order) {
  Subgroup& own = subgroups_[subgroup];
  if (order.scope() == ir::Scope::Device) fence(subgroup, order);
  tick();
  for (const uint32_t storage : SetBits(uint32_t{order.storage()} | group_.fenced)) own.orderedBefore[storage] = now_;
  if (order.acquires()) own.acquired = std::max(own.observed, group_.observed);
}

void WorkgroupOrder::arrive(ir::MemoryOrder order) {
  group_.fenced |= order.storage();
  group_.acquiresRound |= order.acquires();
  if (order.scope() == ir::Scope::Device) noteRelease(order);
}

void WorkgroupOrder::endRound() {
  tick();
  group_.roundStart = now_;
  for (const uint32_t storage : SetBits(uint32_t{std::exchange(group_.fenced, 0)}))
    group_.orderedBefore[storage] = now_;
  if (std::exchange(group_.releasesRound, false)) group_.releasedBefore = now_;
  for (const Subgroup& subgroup : subgroups_) {
    group_.observed = std::max(group_.observed, subgroup.observed);
    group_.acquired = std::max(group_.acquired, subgroup.acquired);
  }
  if (std::exchange(group_.acquiresRound, false)) group_.acquired = group_.observed;
}

uint32_t WorkgroupOrder::release(uint32_t subgroup) {
  Subgroup& own = subgroups_[subgroup];
  // One that has acquired passes on what others released to it, which may be anything that its workgroup has done.
  const Moment workgroupBefore = std::max(group_.releasedBefore, own.acquired != 0 ? own.fence : 0);
  if (own.fence != own.last.subgroupBefore || workgroupBefore != own.last.workgroupBefore) {
    own.last = {group_.start, workgroupBefore, own.fence, now_, subgroup, 0, group_.toWorkgroup, group_.toDevice};
    own.last.number = log_.addRelease(own.last);
  }
  return own.last.number;
}

void WorkgroupOrder::observe(uint32_t subgroup, uint32_t number) {
  subgroups_[subgroup].observed = std::max(subgroups_[subgroup].observed, number);
}

WorkgroupOrder::Horizon WorkgroupOrder::horizon(uint32_t subgroup, const spirv::Site& site) const {
  const Subgroup& own = subgroups_[subgroup];
  Horizon horizon{group_.start, group_.start, group_.start, now_, std::max(own.acquired, group_.acquired)};
  if ((site.flags & spirv::kAcquiresByItself) != 0) horizon.acquired = std::max(own.observed, group_.observed);
  for (const uint32_t storage : SetBits(uint32_t{site.order.storage()})) {
    horizon.workgroupBefore = std::max(horizon.workgroupBefore, group_.orderedBefore[storage]);
    horizon.subgroupBefore = std::max(horizon.subgroupBefore, own.orderedBefore[storage]);
  }
  return horizon;
}

}  // namespace pumice::rast
