// Addresses the elements of an access group: its members, in every lane.
//
// Lane analysis splits the lanes into aligned *runs*, each with one unknown base and known distances from it. Every
// element of a run is then a constant displacement from one offset, the run's *anchor*. With two members, and runs of
// two lanes that lie 16 bytes apart:
//
//     bytes    0    4              16   20
//              x0   y0   .    .    x1   y1 <- the anchor; x0 is at displacement -20
//
// The anchor is the highest element, for two reasons. Offsets are unsigned, so where the low elements have wrapped
// below zero, as `i - 1` does at the start of a buffer, it is still right for the rest. And one unsigned minimum on it
// keeps all of a load within the padding around the buffer, with no branch.
#pragma once

#include <optional>

#include "compiler/backend/access_groups.hpp"
#include "compiler/backend/lowering.hpp"

namespace pumice::backend {

/// Where each lane's element lies, within its run.
struct RunLayout {
  uint32_t run;                           ///< The lanes of each run. With 1, every lane has its own anchor.
  std::array<int32_t, ir::kMaxLanes> at;  ///< By lane, in bytes. The least, over all runs, is 0.
  int32_t span;                           ///< The greatest of `at`.
  int32_t stride;                         ///< The least distance between two lanes of a run that differ, or INT32_MAX.
  int32_t origin;                         ///< From a run's base to where `at` is 0.

  /// Whether each run is an array of elements of that size.
  bool isContiguous(int32_t bytes, uint32_t lanes) const;
  /// How many bytes each lane's element lies above that of the lane `step` below it, or 0 unless that is always the
  /// same.
  int32_t distanceOver(uint32_t step, uint32_t lanes) const;
};

struct Anchor {
  /// A scalar if the run is all lanes. Otherwise a vector, which counts only at the first lane of each run.
  ir::Value offset;
  int32_t toLowest;  ///< The displacement of the lowest member where RunLayout::at is 0.

  /// The immediate for `bytes` bytes that lie `at` above that lowest element.
  LinearAccess access(int32_t at, uint32_t bytes, uint32_t lanes = 0) const {
    return {static_cast<uint16_t>(bytes), static_cast<uint16_t>(lanes), toLowest + at};
  }
};

class GroupAddress {
 public:
  /// `shapes` gives the shape that the group's root is known to have here: see withBestShape.
  GroupAddress(Lowering& lowering, const AccessGroup& group, const LaneAnalysis& shapes);

  /// Where the lanes' pointers differ, this has their high words, and the anchor their low words.
  ir::Value pointer() const { return pointer_; }
  /// The most lanes that can share an anchor.
  uint32_t longestRun() const { return longestRun_; }
  bool isUniform() const { return longestRun_ == l_.lanes && isFlat_; }
  /// For a power of two up to `longestRun`. Nothing if the lanes lie too far apart, which with 1 they never do.
  std::optional<RunLayout> layout(uint32_t run) const;

  /// Every run may be read from this, whatever its offsets are and whether or not its lanes are active.
  Anchor loadAnchor(const RunLayout& layout);
  /// This is not clamped, so a store must be masked by `inBounds`.
  Anchor storeAnchor(const RunLayout& layout);

  /// The offset of the element `at` bytes above the lowest member: as the scalar base, or in every lane.
  ir::Value scalarOffset(int32_t at);
  ir::Value vectorOffset(int32_t at);
  /// Whether all of an element at `offset`, a scalar or a vector, lies inside the buffer.
  ir::Value inBounds(ir::Value offset);

 private:
  int32_t baseToAnchor(const RunLayout& layout) const;
  Anchor exactAnchor(const RunLayout& layout);
  Anchor reuseNearbyAnchor(const RunLayout& layout, Anchor own);
  ir::Value limitFromSize(ir::Type type, FunctionRef<ir::Value(ir::Value)> compute);

  Lowering& l_;
  const AccessGroup& group_;
  ir::Value pointer_ = ir::kNoValue;
  ir::Value lowWords_ = ir::kNoValue;  ///< Of pointers that differ by lane.
  uint32_t longestRun_;
  bool isFlat_ = true;                   ///< The lanes of a run have the same offset.
  ir::Value scalarRoot_ = ir::kNoValue;  ///< The root's base, if all lanes share one.
  ir::Pattern pattern_{};
};

/// Whether the group's offsets probably have longer runs than can be proved, as after clamping or wrapping an index.
bool hasBetterGuess(const Lowering& lowering, const AccessGroup& group);
/// Emits an access by `lower`, for the proved shape. If there is a better guess, it emits it for that too, behind a
/// test at run time.
void withBestShape(Lowering& lowering, const AccessGroup& group, FunctionRef<void(const LaneAnalysis&)> lower);

/// Each is called for every member of a group, in the function's order.
void lowerLoad(Lowering& lowering, const AccessGroup& group, ir::Value load);
void lowerStore(Lowering& lowering, const AccessGroup& group, ir::Value store);

}  // namespace pumice::backend
