// What an instruction set gives the JIT: its registers, a selector and an encoder. Allocation, its check and the
// kernel around the code are shared.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "compiler/backend/jit/machine.hpp"
#include "compiler/backend/target.hpp"

namespace pumice::backend {

enum class Listing : uint8_t { None, Assembly, AssemblyWithBytes };

/// Encodes the functions of one kernel into one piece of position-independent code.
class CodeGenerator {
 public:
  /// A function is `void(const void* table, void* work, void* frame)` in the host's C convention.
  struct EntryPoint {
    size_t offset = 0;
    size_t frameBytes = 0;
  };
  struct Code {
    std::span<const uint8_t> bytes;  ///< Instructions, then constants. The generator owns them.
    size_t instructionBytes = 0;
    std::string listing;
  };

  virtual ~CodeGenerator() = default;
  /// `function` has its registers. Its loops poll `cancel`, if that is given.
  virtual EntryPoint add(const MachineFunction& function, uint32_t privateBytes, uint32_t fibers,
                         const volatile uint32_t* cancel) = 0;
  virtual Code finish() = 0;
};

struct JitTarget {
  RegisterInfo registers;
  /// Turns linear IR into machine instructions, and says where each may have its operands.
  MachineFunction (*select)(const ir::Function& linear, const TargetInfo& target);
  std::unique_ptr<CodeGenerator> (*makeGenerator)(const TargetInfo& target, Listing listing);
};

}  // namespace pumice::backend
