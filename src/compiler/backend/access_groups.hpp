// Finds the loads, and the stores, that lie at one offset plus different constants, so that they can share a bounds
// check and move as whole vectors.
#pragma once

#include <optional>
#include <vector>

#include "compiler/backend/lowering.hpp"

namespace pumice::backend {

struct AccessGroup {
  struct Member {
    ir::Value inst;
    int32_t at;  ///< Bytes from the lowest member.
  };

  ir::Value pointer;
  ir::Value root;  ///< The offset less its constant, or kNoValue if it is all constant.
  ir::Value size;  ///< Or kNoValue.
  ir::Access access;
  uint32_t lowest;              ///< The constant of the lowest member.
  ir::Value last;               ///< The member that comes last in the function.
  std::vector<Member> members;  ///< Lowest first.

  int32_t span() const { return members.back().at; }
  bool isChecked() const { return size != ir::kNoValue; }
  bool has(uint8_t flags) const { return (access.flags & flags) != 0; }
};

class AccessGroups {
 public:
  explicit AccessGroups(const ir::Function& function);

  const AccessGroup& of(ir::Value access) const { return groups_[groupOf_[access]]; }

 private:
  std::vector<AccessGroup> groups_;
  std::vector<uint32_t> groupOf_;
};

/// Addressing for one group. Every access is a negative displacement from an anchor, the offset of the group's
/// highest element. So an offset that has wrapped below zero in some lanes or members still serves the others,
/// and clamping the anchor alone keeps all of a load within the padding around its buffer.
class GroupAddress {
 public:
  /// How far apart the lanes of one vector access may lie.
  static constexpr int32_t kMaxLaneSpan = 512;

  /// `shapes` gives the shape that the group's root is known to have here.
  GroupAddress(Lowering& lowering, const AccessGroup& group, const LaneAnalysis& shapes);

  const AccessGroup& group() const { return group_; }
  ir::Value pointer() const { return pointer_; }
  /// How many lanes share an unknown base.
  uint32_t laneGroup() const { return laneGroup_; }
  bool isUniform() const { return laneGroup_ == l_.lanes && isFlat_; }

  /// The lanes' offsets within each aligned run of `run` lanes, counted from the lowest of any run.
  struct Layout {
    uint32_t run;
    std::array<int32_t, ir::kMaxLanes> at;
    int32_t span;
    int32_t stride;  ///< The least distance between two lanes of a run that differ, or INT32_MAX.
    int32_t origin;  ///< What a run's base needs added to become `at` 0.
    bool isContiguous(int32_t bytes, uint32_t lanes) const;
  };
  /// Nothing if the lanes lie too far apart. `run` is at most `laneGroup()`.
  std::optional<Layout> layout(uint32_t run) const;

  /// A scalar if the layout's run is all lanes, or else a vector that is meant at the first lane of each run.
  ir::Value anchor(const Layout& layout, bool isLoad);
  /// From the last anchor to the element `at` bytes above the lowest one.
  int32_t displacement(const Layout& layout, int32_t at) const { return at - group_.span() - layout.span + bias_; }
  /// Whether an element at `offset`, a scalar or a vector, lies inside the buffer.
  ir::Value inBounds(ir::Value offset);
  /// The offset of the element `at` bytes above the lowest one: as a scalar base, or in every lane.
  ir::Value scalarOffset(int32_t at);
  ir::Value vectorOffset(int32_t at);

  /// How many members, from `first` on, fit in `bytes` without an element straddling two words.
  size_t clusterSize(size_t first, int32_t bytes) const;

 private:
  ir::Value sizeAs(ir::Type type, FunctionRef<ir::Value(ir::Value)> adjust);

  Lowering& l_;
  const AccessGroup& group_;
  ir::Value pointer_;
  uint32_t laneGroup_;
  int32_t bias_ = 0;
  bool isFlat_ = true;
  ir::Value scalarRoot_ = ir::kNoValue;
  ir::Pattern pattern_{};
};

/// Whether the group's offsets probably have a better shape than can be proved, as after clamping or wrapping.
bool hasBetterGuess(const Lowering& lowering, const AccessGroup& group);
/// Emits an access by `lower`: for the proved shape and, behind a test at run time, for a better guess.
void withBestShape(Lowering& lowering, const AccessGroup& group, FunctionRef<void(const LaneAnalysis&)> lower);

/// Each is called for every member of a group, in order.
void lowerLoad(Lowering& lowering, const AccessGroup& group, ir::Value load);
void lowerStore(Lowering& lowering, const AccessGroup& group, ir::Value store);

}  // namespace pumice::backend
