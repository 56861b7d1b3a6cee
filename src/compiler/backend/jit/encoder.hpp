// What encoding has in common on every target: asmjit's buffer, listing and errors, and the layout of a function. The
// likely path runs straight through, and all else comes after the return.
#pragma once

#include <asmjit/core.h>

#include <functional>
#include <vector>

#include "compiler/backend/jit/code_generator.hpp"

namespace pumice::backend {

class Callable;

class Encoder : public CodeGenerator {
 public:
  EntryPoint add(const MachineFunction& function, uint32_t privateBytes, uint32_t fibers,
                 const volatile uint32_t* cancel) final;
  Code finish() final;

 protected:
  using Id = asmjit::InstId;
  using Operand = asmjit::Operand;
  using Label = asmjit::Label;

  Encoder(asmjit::Arch architecture, const TargetInfo& target, Listing listing);

  // What an instruction set provides.
  virtual asmjit::BaseAssembler& assembler() = 0;
  /// Sets up each fiber's frame, and starts the first.
  virtual void encodePrologue(uint32_t privateBytes, uint32_t fibers) = 0;
  virtual void encodeEpilogue() = 0;
  virtual void encodeConstants() = 0;
  /// Any instruction but control flow, a phi or a Barrier.
  virtual void encode(const MachineInst& inst) = 0;
  virtual void encodeMove(Allocation to, Allocation from) = 0;
  virtual void bind(const Label& label) { assembler().bind(label); }
  virtual void jump(const Label& target) = 0;
  /// Jumps if the test of an If has that outcome.
  virtual void jumpIf(const MachineInst& inst, bool outcome, const Label& target) = 0;
  virtual void jumpUnlessCancelled(const Label& target) = 0;
  /// Goes on with the next fiber. This one will resume at a label that is bound just before or after.
  virtual void suspendFiber(const Label& resume) = 0;
  /// Counts this fiber as finished, and jumps to `exit_` if all are.
  virtual void exitIfLastFiber() = 0;

  Label newLabel() { return assembler().newLabel(); }
  void later(std::function<void()> coldCode) { coldCode_.push_back(std::move(coldCode)); }
  const ir::Inst& instOf(Allocation where) const { return (*function_->linear)[where.value]; }
  bool isConstant(Allocation where) const { return !where.inRegister() && instOf(where).op == ir::Op::Const; }
  RegisterClass classOf(Allocation where) const { return target_.jit->registers.classOf(instOf(where).type); }
  bool makesCalls() const;
  /// What a Call calls.
  static void callThrough(const Callable* callable, const void* context, void* slots);

  // The frame's header.
  static constexpr int32_t kResumeSlot = 0;
  static constexpr int32_t kFiberSlot = 8;

  asmjit::CodeHolder code_;
  const TargetInfo& target_;

  const MachineFunction* function_ = nullptr;
  Label exit_;
  uint32_t frameStride_ = 0;
  const volatile uint32_t* cancel_ = nullptr;

 private:
  class Thrower final : public asmjit::ErrorHandler {
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;
  };

  const Label& labelAt(uint32_t position);
  void encodeMovesBefore(uint32_t position);
  void encodeRange(uint32_t first, uint32_t limit);
  bool isEmpty(uint32_t first, uint32_t limit) const;
  uint32_t encodeIf(uint32_t position);

  Thrower thrower_;
  asmjit::StringLogger logger_;
  std::vector<uint32_t> firstMove_;  ///< By position.
  std::vector<Label> labels_;        ///< By position.
  std::vector<std::function<void()>> coldCode_;
};

}  // namespace pumice::backend
