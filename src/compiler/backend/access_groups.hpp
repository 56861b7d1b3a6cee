// Groups the loads, and the stores, that differ only by a constant in their offset.
//
// The IR is scalar, so reading `positions[i].xyz` is three loads, at `16 * i`, `16 * i + 4` and `16 * i + 8`. Taken as
// a group they share one bounds check, and move as whole vectors or as one chunk for each lane. This file finds the
// groups; group_address.hpp addresses one; lower_loads.cpp and lower_stores.cpp choose the instructions.
//
// A group's loads may all be made at its first, and its stores are all made at its last. That is exact because:
// - no control flow, fence or other effect lies between two members, nor a store between loads;
// - no other access at all lies between two stores, and no two of them overlap;
// - no member is volatile, so no other thread can tell in which order they were made.
// Workgroup memory overlaps no other, so there the first two count only accesses to it, and elsewhere only the rest.
#pragma once

#include <vector>

#include "compiler/ir/memory_access.hpp"

namespace pumice::backend {

// How far the elements that share an anchor may lie apart, in bytes. A load may begin that far outside its buffer and
// read a whole vector from there, so the members' span, the lanes' span and a vector add up to the padding.
inline constexpr int32_t kMaxPaddedSpan = ir::kOverread - 4 * ir::kMaxLanes;
inline constexpr int32_t kMaxLaneSpan = 512;
inline constexpr int32_t kMaxMemberSpan = kMaxPaddedSpan - kMaxLaneSpan;
/// The limit of each span where no padding is relied on.
inline constexpr int32_t kMaxWideSpan = 32 * 1024;

/// Member m is at `pointer + root + lowest + m.at`.
struct AccessGroup {
  struct Member {
    ir::Value inst;
    int32_t at;  ///< Bytes from the lowest member.
  };

  /// The member that comes first in the function. All share its opcode, Access, pointer and size.
  ir::MemoryAccess common;
  ir::Value root;               ///< The offset less its constant, or kNoValue if it is all constant.
  uint32_t lowest;              ///< The constant of the lowest member.
  ir::Value last;               ///< The member that comes last in the function.
  std::vector<Member> members;  ///< Lowest first.

  /// From the lowest member to the highest.
  int32_t span() const { return members.back().at; }
  int32_t elementBytes() const { return common.access.bytes; }
  bool isLoad() const { return common.op == ir::Op::Load; }
  bool isChecked() const { return common.isChecked(); }
  bool has(uint8_t anyOf) const { return common.access.has(anyOf); }
};

class AccessGroups {
 public:
  explicit AccessGroups(const ir::Function& function);

  /// Of a Load or Store. One without neighbours has a group to itself.
  const AccessGroup& of(ir::Value access) const { return groups_[groupOf_[access]]; }

 private:
  /// Puts the access in one of the candidates, or in a new group. Gives the group's index.
  uint32_t add(ir::Value inst, const ir::MemoryAccess& access, ir::Sum offset, std::span<const uint32_t> candidates);

  std::vector<AccessGroup> groups_;
  std::vector<uint32_t> groupOf_;
};

}  // namespace pumice::backend
