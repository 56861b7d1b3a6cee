#include "compiler/backend/access_groups.hpp"

#include <algorithm>

namespace pumice::backend {

using namespace ir;

namespace {

// These keep the search linear in the size of the function.
constexpr size_t kMaxOpenLoadGroups = 16;
constexpr size_t kMaxMembers = 64;

bool differsOnlyByConstant(const AccessGroup& group, const MemoryAccess& access, Sum offset) {
  const MemoryAccess& common = group.common;
  return group.root == offset.root && common.pointer == access.pointer && common.size == access.size &&
         common.access.encode() == access.access.encode();
}

/// `at` counts from the group's lowest member, and may be negative.
bool hasRoomAt(const AccessGroup& group, int64_t at) {
  // In a huge buffer the shared 32-bit offset could wrap between two members.
  if (group.has(kVolatile | kHuge) || group.members.size() == kMaxMembers) return false;
  const int64_t span = std::max<int64_t>(at, group.span()) - std::min<int64_t>(at, 0);
  if (span > (group.isChecked() ? kMaxMemberSpan : kMaxWideSpan)) return false;
  const auto overlaps = [&](AccessGroup::Member member) { return std::abs(member.at - at) < group.elementBytes(); };
  return group.isLoad() || std::ranges::none_of(group.members, overlaps);
}

void insert(AccessGroup& group, Value inst, int32_t at) {
  group.members.insert(std::ranges::upper_bound(group.members, at, {}, &AccessGroup::Member::at), {inst, at});
  group.last = inst;
  if (at >= 0) return;
  group.lowest += at;
  for (AccessGroup::Member& member : group.members) member.at -= at;
}

}  // namespace

AccessGroups::AccessGroups(const Function& function) : groupOf_(function.size()) {
  // The groups that may still grow, in buffers and in workgroup memory. The rest are closed: something that their
  // members must not move across has come since.
  std::array<std::vector<uint32_t>, 2> open;
  for (Value value = 0; value < function.size(); ++value) {
    const Op op = function[value].op;
    if (op != Op::Load && op != Op::Store) {
      if (!has(op, kControl | kEffect)) continue;
      for (std::vector<uint32_t>& groups : open) groups.clear();
      continue;
    }
    const MemoryAccess access = MemoryAccess::of(function, value);
    std::vector<uint32_t>& rivals = open[access.access.has(kShared) ? 1 : 0];
    if (!rivals.empty() && groups_[rivals.back()].common.op != op) rivals.clear();
    // Loads may pass each other. Stores through two pointers may alias, so only the newest group of them can grow.
    const size_t candidates = std::min(rivals.size(), op == Op::Load ? kMaxOpenLoadGroups : 1);
    const size_t before = groups_.size();
    groupOf_[value] = add(value, access, splitConstant(function, access.offset), std::span(rivals).last(candidates));
    if (groups_.size() != before) rivals.push_back(groupOf_[value]);
  }
}

uint32_t AccessGroups::add(Value inst, const MemoryAccess& access, Sum offset, std::span<const uint32_t> candidates) {
  for (size_t i = candidates.size(); i-- > 0;) {
    const uint32_t index = candidates[i];
    AccessGroup& group = groups_[index];
    // Constants wrap as offsets do, so 0xfffffffc lies 4 bytes below 0.
    const auto at = static_cast<int32_t>(offset.constant - group.lowest);
    if (!differsOnlyByConstant(group, access, offset) || !hasRoomAt(group, at)) continue;
    insert(group, inst, at);
    return index;
  }
  groups_.push_back({access, offset.root, offset.constant, inst, {{inst, 0}}});
  return static_cast<uint32_t>(groups_.size() - 1);
}

}  // namespace pumice::backend
