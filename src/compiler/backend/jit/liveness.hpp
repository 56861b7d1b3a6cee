// When each value is needed. With structured control flow and values that stay in their construct, one interval
// of instruction positions is enough: a value from outside a loop lives to the loop's End.
#pragma once

#include <vector>

#include "compiler/backend/jit/machine.hpp"

namespace pumice::backend {

class Liveness {
 public:
  Liveness(const MachineFunction& function, const RegisterInfo& target);

  /// Where the value is defined. Unscoped values are there from the start.
  uint32_t definedAt(ir::Value value) const { return values_[value].definedAt; }
  /// The last position at which it is needed.
  uint32_t endOf(ir::Value value) const { return values_[value].end; }
  /// Its first use after `position`, or its end. For each value, positions must not decrease from call to call.
  uint32_t nextUse(ir::Value value, uint32_t position);
  /// The most values of a class that the loop defines and that are live at once.
  uint32_t pressureIn(uint32_t loop, RegisterClass registers) const {
    return pressure_[loop][static_cast<size_t>(registers)];
  }

 private:
  struct Interval {
    uint32_t definedAt = 0;
    uint32_t end = 0;
    uint32_t nextUse = 0;  ///< A cursor in `uses_`.
    uint32_t usesEnd = 0;
  };
  using Counts = std::array<int32_t, kRegisterClasses>;

  void findIntervals(const MachineFunction& function);
  void findPressure(const MachineFunction& function, const RegisterInfo& target);

  std::vector<Interval> values_;
  std::vector<uint32_t> uses_;
  std::vector<Counts> pressure_;
};

}  // namespace pumice::backend
