#include "compiler/backend/group_address.hpp"

#include <algorithm>
#include <cassert>

namespace pumice::backend {

using namespace ir;

namespace {

// An anchor in workgroup memory is confined by this mask instead of a clamp. It keeps every offset that is in bounds,
// even with both spans added, and whatever it leaves lies in the window around that memory.
constexpr uint32_t kSharedAnchorMask = 128 * 1024 - 1;
static_assert(kSharedAnchorMask + 4 * kMaxLanes < kSharedWindow && 2 * kMaxWideSpan <= kSharedWindow);

}  // namespace

bool RunLayout::isContiguous(int32_t bytes, uint32_t lanes) const {
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    if (at[lane] != bytes * static_cast<int32_t>(lane % run)) return false;
  }
  return true;
}

int32_t RunLayout::distanceOver(uint32_t step, uint32_t lanes) const {
  const int32_t distance = at[step] - at[0];
  for (uint32_t lane = step; lane < lanes; ++lane) {
    if (at[lane] - at[lane - step] != distance) return 0;
  }
  return std::max(distance, 0);
}

GroupAddress::GroupAddress(Lowering& lowering, const AccessGroup& group, const LaneAnalysis& shapes)
    : l_(lowering), group_(group), longestRun_(lowering.lanes) {
  const Value pointer = group.common.pointer;
  if (!l_.shapes.isUniform(pointer)) {
    assert(group.isLoad() && group.root == kNoValue && !group.isChecked());
    // An inactive lane may point anywhere, so it reads where the first active lane does.
    const Value active = l_.mask();
    pointer_ = l_.fillFromFirst(l_.highOf(pointer), active);
    lowWords_ = l_.fillFromFirst(l_.vectorOf(pointer), active);
    longestRun_ = 1;
    return;
  }
  pointer_ = l_.scalarOf(pointer);
  if (group.root != kNoValue) {
    const Shape& shape = shapes[group.root];
    longestRun_ = shape.group;
    isFlat_ = shape.pattern == 0;
    pattern_ = shapes.pattern(shape.pattern);
    if (l_.shapes.hasScalarBase(group.root)) {
      scalarRoot_ = l_.scalarOf(group.root);
    } else if (longestRun_ == l_.lanes) {
      // A guess, which has been tested in every lane. So lane 0 gives the base even if it is inactive.
      scalarRoot_ = l_.out.alu(Op::Sub, {l_.extract(l_.vectorOf(group.root), l_.word(0)), l_.word(pattern_[0])});
    }
  }
  if (!group.isChecked()) {
    if (group.has(kHuge) && !isUniform()) longestRun_ = 1;
    return;
  }
  // Lanes share a clamp only if they have one size, and if no offset can wrap between two that are in bounds.
  if (!l_.shapes.isUniform(group.common.size) || (group.has(kHuge) && !isFlat_)) longestRun_ = 1;
}

std::optional<RunLayout> GroupAddress::layout(uint32_t run) const {
  assert(std::has_single_bit(run) && run <= longestRun_);
  RunLayout layout{.run = run, .stride = INT32_MAX};
  if (isFlat_ || run == 1) return layout;

  const auto firstOfRun = [&](uint32_t lane) { return lane & ~(run - 1); };
  std::array<int64_t, kMaxLanes> fromFirst{};
  for (uint32_t lane = 0; lane < l_.lanes; ++lane)
    fromFirst[lane] = static_cast<int32_t>(pattern_[lane] - pattern_[firstOfRun(lane)]);
  const auto [low, high] = std::ranges::minmax(std::span(fromFirst).first(l_.lanes));
  // A load also reads for the lanes that are inactive or out of bounds, which only the padding makes safe.
  const bool reliesOnPadding = group_.isLoad() && !group_.has(kShared | kAnyLane);
  if (high - low > (reliesOnPadding ? kMaxLaneSpan : kMaxWideSpan)) return std::nullopt;

  layout.span = static_cast<int32_t>(high - low);
  // The base of a shorter run is its first lane's offset. That of a whole vector lacks the pattern.
  layout.origin = static_cast<int32_t>(low + (run == l_.lanes ? pattern_[0] : 0));
  for (uint32_t lane = 0; lane < l_.lanes; ++lane) {
    layout.at[lane] = static_cast<int32_t>(fromFirst[lane] - low);
    for (uint32_t other = firstOfRun(lane); other < lane; ++other) {
      const int32_t distance = std::abs(layout.at[lane] - layout.at[other]);
      if (distance != 0) layout.stride = std::min(layout.stride, distance);
    }
  }
  return layout;
}

Value GroupAddress::scalarOffset(int32_t at) {
  assert(group_.root == kNoValue || scalarRoot_ != kNoValue);
  const Value constant = l_.word(group_.lowest + at);
  return group_.root == kNoValue ? constant : l_.out.alu(Op::Add, {scalarRoot_, constant});
}

Value GroupAddress::vectorOffset(int32_t at) {
  const Value constant = l_.splat(group_.lowest + at);
  return group_.root == kNoValue ? constant : l_.out.alu(Op::Add, {l_.vectorOf(group_.root), constant});
}

int32_t GroupAddress::baseToAnchor(const RunLayout& layout) const {
  return static_cast<int32_t>(static_cast<uint32_t>(layout.origin) + layout.span + group_.span());
}

Anchor GroupAddress::exactAnchor(const RunLayout& layout) {
  const int32_t at = baseToAnchor(layout);
  return {layout.run == l_.lanes ? scalarOffset(at) : vectorOffset(at), -layout.span - group_.span()};
}

Anchor GroupAddress::storeAnchor(const RunLayout& layout) {
  Anchor anchor = exactAnchor(layout);
  if (group_.has(kShared))
    anchor.offset =
        l_.out.alu(Op::And, {anchor.offset, l_.out.constant(l_.out.typeOf(anchor.offset), kSharedAnchorMask)});
  return anchor;
}

Anchor GroupAddress::loadAnchor(const RunLayout& layout) {
  if (group_.has(kShared)) return storeAnchor(layout);
  if (lowWords_ != kNoValue) return {lowWords_, static_cast<int32_t>(group_.lowest)};
  Builder& out = l_.out;
  // Where every lane's address is valid, none has wrapped. So the root itself can serve, which saves an addition.
  const bool rootIsValid = group_.has(kAnyLane) && !group_.isChecked() && group_.root != kNoValue &&
                           group_.lowest == 0 && layout.origin == 0;
  if (rootIsValid) return {layout.run == l_.lanes ? scalarOffset(0) : vectorOffset(0), 0};
  Anchor anchor = exactAnchor(layout);
  const Type type = out.typeOf(anchor.offset);
  if (group_.isChecked()) {
    // An anchor above `size + kMaxPaddedSpan` has no element in bounds, so moving it down there spoils none.
    assert(group_.has(kAnyLane) || -anchor.toLowest <= kMaxPaddedSpan);
    const Value limit = limitFromSize(type, [&](Value size) {
      // A sum that saturates: min(size, ~span) + span.
      const Value span = out.constant(out.typeOf(size), kMaxPaddedSpan);
      return out.alu(Op::Add, {out.alu(Op::UMin, {size, out.alu(Op::Not, {span})}), span});
    });
    anchor.offset = out.alu(Op::UMin, {anchor.offset, limit});
    return anchor;
  }
  // Some lane is active wherever an unchecked load runs, and one anchor keeps the other lanes within reach of it.
  if (layout.run == l_.lanes) return anchor;
  if (group_.has(kAnyLane) && layout.span == 0) return reuseNearbyAnchor(layout, anchor);
  if (group_.has(kAnyLane | kInvariant)) return anchor;
  // A run without an active lane may point anywhere, so it reads where the first active lane does. Any other run keeps
  // its anchor, though that stands in its first lane, which may be inactive.
  anchor.offset =
      out.alu(Op::Select, {l_.activeRuns(layout.run), anchor.offset, l_.splatOf(l_.firstActive(anchor.offset))});
  return anchor;
}

// Chunks are loaded through offsets that are first stored to the stack. The taps of a filter are groups with one root,
// and can all use the offsets of the first, since those are valid in every lane and need no clamp.
Anchor GroupAddress::reuseNearbyAnchor(const RunLayout& layout, Anchor own) {
  const uint32_t constant = group_.lowest + baseToAnchor(layout);
  Lowering::KnownOffsets& earlier = l_.knownOffsetsOf(group_.root);
  const auto distance = static_cast<int32_t>(constant - earlier.constant);
  if (earlier.offsets != kNoValue && l_.out.inScope(earlier.offsets) && std::abs(int64_t{distance}) <= kMaxWideSpan)
    return {earlier.offsets, own.toLowest + distance};
  earlier = {own.offset, constant};
  return own;
}

/// Applies `compute` to the size, as a scalar if that is uniform, and gives the result as `type`.
Value GroupAddress::limitFromSize(Type type, FunctionRef<Value(Value)> compute) {
  const Value size = group_.common.size;
  assert(size != kNoValue && (type == Type::Vec || l_.shapes.isUniform(size)));
  if (!l_.shapes.isUniform(size)) return compute(l_.vectorOf(size));
  const Value limit = compute(l_.scalarOf(size));
  return type == Type::Vec ? l_.splatOf(limit) : limit;
}

Value GroupAddress::inBounds(Value offset) {
  Builder& out = l_.out;
  // `offset + bytes <= size`, in a form that cannot wrap: a word fits 10 bytes if its offset is below 10 - 3.
  const Value limit = limitFromSize(out.typeOf(offset), [&](Value size) {
    const Value slack = out.constant(out.typeOf(size), group_.elementBytes() - 1);
    return out.alu(Op::Sub, {out.alu(Op::UMax, {size, slack}), slack});
  });
  return out.alu(Op::ULt, {offset, limit});
}

bool hasBetterGuess(const Lowering& lowering, const AccessGroup& group) {
  // The access is emitted twice, which must be worth its size.
  constexpr size_t kMaxGuessedMembers = 16;
  constexpr uint32_t kShortestRun = 4;
  if (group.root == kNoValue || group.members.size() > kMaxGuessedMembers) return false;
  return lowering.shapes[group.root].group < kShortestRun && lowering.guesses()[group.root].group >= kShortestRun;
}

// A guess is exact because the test compares every lane, active or not, with its run's first lane plus the pattern.
// Behind the test the shape holds just as a proved one does.
void withBestShape(Lowering& l, const AccessGroup& group, FunctionRef<void(const LaneAnalysis&)> lower) {
  if (!hasBetterGuess(l, group)) return lower(l.shapes);
  l.needsPromotion = true;
  const Shape& guess = l.guesses()[group.root];
  const Pattern& pattern = l.guesses().pattern(guess.pattern);
  Lowering::LaneSources firstOfRun{};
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

}  // namespace pumice::backend
