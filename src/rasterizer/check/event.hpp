// One call from a kernel to the checker.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "compiler/ir/function.hpp"
#include "compiler/spirv/check/site.hpp"

namespace pumice::rast {

class ShaderChecks;
struct Origin;

/// The first slot of the call has a bit for each lane that counts. The rest are the operands of the Check, a pointer
/// as two words, and after them what kernels/check_calls.cpp adds.
struct Event {
  using Slot = std::array<uint32_t, ir::kMaxLanes>;

  uint32_t lanes() const { return slots[0][0]; }
  uint32_t firstLane() const { return std::countr_zero(lanes()); }
  uint32_t subgroup() const { return slots[1][firstLane()]; }
  std::array<uint32_t, 3> invocation(uint32_t lane) const { return {slots[1][lane], slots[2][lane], slots[3][lane]}; }

  /// Counted from the first operand of its role.
  const Slot& operator[](uint32_t word) const { return slots[firstOperandOf(site.role) + word]; }
  uint64_t pointer(uint32_t word, uint32_t lane) const {
    return uint64_t{(*this)[word + 1][lane]} << 32 | (*this)[word][lane];
  }

  const ShaderChecks& checks;
  const spirv::Site& site;
  uint32_t accessNumber;  ///< For Record::site.
  const Origin* origin;
  Slot* slots;
};

}  // namespace pumice::rast
