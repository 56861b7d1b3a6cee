// What instruction selection has in common on every target. It runs backwards, so that a value is dropped once its
// users have absorbed it, as a branch absorbs its comparison.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/backend/jit/code_generator.hpp"
#include "compiler/backend/jit/mask_polarity.hpp"

namespace pumice::backend {

class Selector {
 public:
  virtual ~Selector() = default;
  MachineFunction run();

 protected:
  /// `compare` is null where masks have registers of their own.
  Selector(const ir::Function& linear, const TargetInfo& target, MaskPolarity::Compare compare);

  // What an instruction set decides. Each gives `m` its operands, and may change what it does.
  virtual void selectScalar(MachineInst& m, ir::Value value) = 0;
  virtual void selectVector(MachineInst& m, ir::Value value) = 0;
  virtual void selectMask(MachineInst& m, ir::Value value) = 0;
  virtual void selectAcrossLanes(MachineInst& m, ir::Value value) = 0;
  virtual void useForm(MachineInst& m, const MaskPolarity::Form& form) = 0;
  virtual void useBlended(MachineInst& m, ir::Value chosen, ir::Value other) = 0;
  virtual void useCompared(MachineInst& m, ir::Value scalar) = 0;

  // How an operand is used.
  static constexpr uint32_t kRegister = 0, kOrHome = 1, kHome = 2, kShare = 4;

  static void use(MachineInst& m, ir::Value value, uint32_t how);
  /// Uses a mask, or whatever holds its opposite.
  void useEither(MachineInst& m, ir::Value mask, uint32_t how) const;

  static bool isComparison(ir::Op op) { return info(op).result == ir::ResultRule::Bool; }
  bool isConstant(ir::Value value) const { return in_[value].op == ir::Op::Const; }
  bool is(ir::Value value, uint64_t bits) const { return isConstant(value) && in_[value].imm == bits; }
  /// Whether `user` may do the work of `value` without moving it far.
  bool isBeside(ir::Value value, ir::Value user) const;
  /// Whether it is a Pack64 of a word and its sign.
  bool extendsSign(ir::Value value) const;

  void select(MachineInst& m, ir::Value value);
  void selectTest(MachineInst& m, ir::Value condition, ir::Value user);
  void selectAccess(MachineInst& m, std::span<const ir::Value> args);
  /// Makes one PickBytes of `x >> 8 & 0xff` and the like.
  bool selectField(MachineInst& m, ir::Value value);
  /// Where the mask is a vector, a choice of zero or of all ones is plain logic.
  void selectBlendByVector(MachineInst& m, ir::Value value);

  const ir::Function& in_;
  const TargetInfo& target_;
  /// By value: its uses among the instructions that are selected or still to be, less those of the current one.
  std::vector<uint32_t> uses_;
  std::optional<MaskPolarity> polarity_;  ///< Where masks are vectors.

 private:
  void add(ir::Value value);
  void linkControl();

  std::vector<ir::Value> phiOf_;
  std::vector<MachineInst> out_;
};

}  // namespace pumice::backend
