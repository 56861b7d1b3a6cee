// The interpreter's instructions.
#pragma once

#include "compiler/ir/function.hpp"

namespace pumice::backend {

/// A virtual register, which holds any value. A Mask has all ones or zero in each lane.
union alignas(64) Register {
  ir::Pattern lanes;
  uint64_t scalar;
};

struct Step;

/// Stands at the Frame pointer, and the registers follow it.
struct alignas(64) FiberState {
  const Step* resume;
  const void* table;
  void* work;
  const ir::Pattern* patterns;
  const volatile uint32_t* cancel;
  uint32_t index;

  /// Steps name registers by their offsets from here.
  Register& reg(uint32_t offset) { return *reinterpret_cast<Register*>(reinterpret_cast<std::byte*>(this) + offset); }
  static constexpr uint32_t offsetOf(uint32_t number) { return sizeof(FiberState) + number * sizeof(Register); }
};

struct Step {
  /// Runs steps up to a jump, and gives the step after that, or null to stop this fiber.
  using Handler = const Step* (*)(const Step*, FiberState&);

  Handler run;
  uint64_t imm;  ///< Of a jump: how many steps ahead it goes.
  uint32_t result;
  uint32_t count;
  std::array<uint32_t, 7> args;
};

/// The handler for an instruction of linear IR. If, Else, Break and the End of a Loop are jumps.
Step::Handler handlerFor(const ir::Function& function, ir::Value value, uint32_t lanes);

}  // namespace pumice::backend
