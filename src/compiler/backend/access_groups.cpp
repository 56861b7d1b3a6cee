#include "compiler/backend/access_groups.hpp"

#include <algorithm>

#include "compiler/ir/memory_access.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

// A load reads up to a vector past its anchor, and the anchor may lie this far past the end of the buffer.
constexpr int32_t kMaxSpan = kOverread - 4 * kMaxLanes;
constexpr int32_t kMaxMemberSpan = kMaxSpan - GroupAddress::kMaxLaneSpan;
// Workgroup memory has a wide window around it, into which masking an anchor keeps every access.
constexpr int32_t kMaxSharedSpan = 32 * 1024;
constexpr uint32_t kSharedAnchorMask = 128 * 1024 - 1;
static_assert(kSharedAnchorMask + 4 * kMaxLanes < kSharedWindow);
// How many groups of loads are open at once, and how large one grows.
constexpr size_t kMaxOpenGroups = 16;
constexpr size_t kMaxMembers = 64;

AccessGroup describe(const Function& function, Value value) {
  const MemoryAccess memory = MemoryAccess::of(function, value);
  const Sum offset = splitConstant(function, memory.offset);
  return {memory.pointer, offset.root, memory.size, memory.access, offset.constant, value};
}

bool tryJoin(AccessGroup& group, const AccessGroup& single, bool isStore) {
  if (group.root != single.root || group.pointer != single.pointer || group.size != single.size ||
      group.access.encode() != single.access.encode() || group.has(kVolatile | kHuge) ||
      group.members.size() == kMaxMembers) {
    return false;
  }
  const int64_t at = static_cast<int32_t>(single.lowest - group.lowest);
  const int64_t limit = group.isChecked() ? kMaxMemberSpan : kMaxSharedSpan;
  if (std::max<int64_t>(at, group.span()) - std::min<int64_t>(at, 0) > limit) return false;
  // Stores within a group may be reordered, so they must not overlap.
  const auto overlaps = [&](const AccessGroup::Member& member) {
    return std::abs(member.at - at) < group.access.bytes;
  };
  if (isStore && std::any_of(group.members.begin(), group.members.end(), overlaps)) return false;

  const auto above =
      std::find_if(group.members.begin(), group.members.end(), [&](const auto& member) { return member.at > at; });
  group.members.insert(above, {single.last, static_cast<int32_t>(at)});
  if (at < 0) {
    for (AccessGroup::Member& member : group.members) member.at -= static_cast<int32_t>(at);
    group.lowest = single.lowest;
  }
  group.last = single.last;
  return true;
}

}  // namespace

AccessGroups::AccessGroups(const Function& function) : groupOf_(function.size()) {
  // Groups from this index on may still grow. A group of stores is open only while it is the newest.
  size_t firstOpen = 0;
  bool storing = false;
  for (Value value = 0; value < function.size(); ++value) {
    const Op op = function[value].op;
    if (op != Op::Load && op != Op::Store) {
      if (has(op, kControl | kEffect)) firstOpen = groups_.size();
      continue;
    }
    const bool isStore = op == Op::Store;
    if (isStore != storing) firstOpen = groups_.size();
    storing = isStore;

    AccessGroup single = describe(function, value);
    const size_t oldest = std::max(firstOpen, groups_.size() - std::min(groups_.size(), isStore ? 1 : kMaxOpenGroups));
    size_t index = groups_.size();
    while (index > oldest && !tryJoin(groups_[index - 1], single, isStore)) --index;
    if (index == oldest) {
      single.members.push_back({value, 0});
      groups_.push_back(std::move(single));
      index = groups_.size();
    }
    groupOf_[value] = static_cast<uint32_t>(index - 1);
  }
}

bool hasBetterGuess(const Lowering& lowering, const AccessGroup& group) {
  constexpr size_t kMaxGuessedMembers = 16;
  constexpr uint32_t kShortestRun = 4;
  if (group.root == kNoValue || group.members.size() > kMaxGuessedMembers) return false;
  const uint32_t proved = lowering.shapes[group.root].group;
  return proved < kShortestRun && lowering.guesses()[group.root].group >= kShortestRun;
}

void withBestShape(Lowering& l, const AccessGroup& group, FunctionRef<void(const LaneAnalysis&)> lower) {
  if (!hasBetterGuess(l, group)) return lower(l.shapes);
  l.needsPromotion = true;
  const Shape& guess = l.guesses()[group.root];
  const Pattern& pattern = l.guesses().pattern(guess.pattern);
  Lowering::Sources firstOfRun{};
  Pattern steps{};
  for (uint32_t lane = 0; lane < l.lanes; ++lane) {
    firstOfRun[lane] = static_cast<int32_t>(lane / guess.group * guess.group);
    steps[lane] = pattern[lane] - pattern[firstOfRun[lane]];
  }
  const Value root = l.vectorOf(group.root);
  const Value expected = l.out.alu(Op::Add, {l.assemble({&root, 1}, firstOfRun), l.pattern(steps)});
  l.out.beginIf(l.any(l.out.alu(Op::Ne, {root, expected}), AnyKind::Hint), kCold);
  lower(l.shapes);
  l.out.beginElse();
  lower(l.guesses());
  l.out.end();
}

GroupAddress::GroupAddress(Lowering& lowering, const AccessGroup& group, const LaneAnalysis& shapes)
    : l_(lowering), group_(group), pointer_(lowering.scalarOf(group.pointer)), laneGroup_(lowering.lanes) {
  if (group.root != kNoValue) {
    const Shape& shape = shapes[group.root];
    laneGroup_ = shape.group;
    isFlat_ = shape.pattern == 0;
    pattern_ = shapes.pattern(shape.pattern);
    if (l_.shapes.hasScalarBase(group.root)) {
      scalarRoot_ = l_.scalarOf(group.root);
    } else if (laneGroup_ == l_.lanes) {
      scalarRoot_ = l_.out.alu(Op::Sub, {l_.extract(l_.vectorOf(group.root), l_.word(0)), l_.word(pattern_[0])});
    }
  }
  if (group.isChecked() && (!l_.shapes.isUniform(group.size) || (group.has(kHuge) && !isFlat_))) laneGroup_ = 1;
}

bool GroupAddress::Layout::isContiguous(int32_t bytes, uint32_t lanes) const {
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    if (at[lane] != bytes * static_cast<int32_t>(lane % run)) return false;
  }
  return true;
}

std::optional<GroupAddress::Layout> GroupAddress::layout(uint32_t run) const {
  Layout layout{.run = run, .stride = INT32_MAX};
  if (isFlat_ || run == 1) return layout;
  std::array<int64_t, kMaxLanes> at{};
  for (uint32_t lane = 0; lane < l_.lanes; ++lane)
    at[lane] = static_cast<int32_t>(pattern_[lane] - pattern_[lane & ~(run - 1)]);
  const auto [low, high] = std::minmax_element(at.begin(), at.begin() + l_.lanes);
  const bool isLoad = l_.in[group_.last].op == Op::Load;
  const bool needsPadding = isLoad && !group_.has(kShared | kAnyLane);
  if (*high - *low > (needsPadding ? kMaxLaneSpan : kMaxSharedSpan)) return std::nullopt;

  layout.span = static_cast<int32_t>(*high - *low);
  layout.origin = static_cast<int32_t>(*low + (run == l_.lanes ? pattern_[0] : 0));
  for (uint32_t lane = 0; lane < l_.lanes; ++lane) {
    layout.at[lane] = static_cast<int32_t>(at[lane] - *low);
    for (uint32_t other = lane & ~(run - 1); other < lane; ++other) {
      if (at[lane] != at[other]) layout.stride = std::min(layout.stride, std::abs(layout.at[lane] - layout.at[other]));
    }
  }
  return layout;
}

Value GroupAddress::scalarOffset(int32_t at) {
  const Value constant = l_.word(group_.lowest + at);
  return group_.root == kNoValue ? constant : l_.out.alu(Op::Add, {scalarRoot_, constant});
}

Value GroupAddress::vectorOffset(int32_t at) {
  const Value constant = l_.splat(group_.lowest + at);
  return group_.root == kNoValue ? constant : l_.out.alu(Op::Add, {l_.vectorOf(group_.root), constant});
}

Value GroupAddress::sizeAs(Type type, FunctionRef<Value(Value)> adjust) {
  if (!l_.shapes.isUniform(group_.size)) return adjust(l_.vectorOf(group_.size));
  const Value adjusted = adjust(l_.scalarOf(group_.size));
  return type == Type::Vec ? l_.splatOf(adjusted) : adjusted;
}

Value GroupAddress::anchor(const Layout& layout, bool isLoad) {
  Builder& out = l_.out;
  const int32_t top = static_cast<int32_t>(static_cast<uint32_t>(layout.origin) + layout.span + group_.span());
  const Value offset = layout.run == l_.lanes ? scalarOffset(top) : vectorOffset(top);
  bias_ = 0;
  if (isLoad && layout.run < l_.lanes && layout.span == 0 && !group_.isChecked() && group_.has(kAnyLane)) {
    // Any valid offset near by will do, and an earlier one is already on the stack.
    Lowering::Anchor& shared = l_.anchorOf(group_.root);
    const auto distance = static_cast<int32_t>(group_.lowest + top - shared.constant);
    if (shared.offsets == kNoValue || !out.inScope(shared.offsets) || std::abs(int64_t{distance}) > kMaxSharedSpan) {
      shared = {offset, group_.lowest + top};
    } else {
      bias_ = distance;
    }
    return shared.offsets;
  }
  const Type type = out.typeOf(offset);
  if (group_.has(kShared)) return out.alu(Op::And, {offset, out.constant(type, kSharedAnchorMask)});
  if (!isLoad) return offset;
  if (group_.isChecked()) {
    const Value limit = sizeAs(type, [&](Value size) {
      const Value span = out.constant(out.typeOf(size), kMaxSpan);
      return out.alu(Op::Add, {out.alu(Op::UMin, {size, out.alu(Op::Not, {span})}), span});
    });
    return out.alu(Op::UMin, {offset, limit});
  }
  if (type != Type::Vec || group_.has(kAnyLane | kInvariant)) return offset;
  // A run without an active lane may point anywhere, so it reads where the first active lane does.
  return out.alu(Op::Select, {l_.activeRuns(layout.run), offset, l_.splatOf(l_.firstActive(offset))});
}

Value GroupAddress::inBounds(Value offset) {
  Builder& out = l_.out;
  const Value limit = sizeAs(out.typeOf(offset), [&](Value size) {
    const Value slack = out.constant(out.typeOf(size), group_.access.bytes - 1);
    return out.alu(Op::Sub, {out.alu(Op::UMax, {size, slack}), slack});
  });
  return out.alu(Op::ULt, {offset, limit});
}

size_t GroupAddress::clusterSize(size_t first, int32_t bytes) const {
  size_t limit = first + 1;
  for (; limit < group_.members.size(); ++limit) {
    const int32_t at = group_.members[limit].at - group_.members[first].at;
    if (at + group_.access.bytes > bytes || at % 4 + group_.access.bytes > 4) break;
  }
  return limit - first;
}

}  // namespace pumice::backend
