// Turns allocated machine instructions into AVX-512 or AVX2 code, through asmjit's Assembler.
#pragma once

#include <asmjit/x86.h>

#include <map>
#include <unordered_map>

#include "compiler/backend/jit/encoder.hpp"
#include "compiler/backend/linear.hpp"
#include "compiler/backend/x86/targets.hpp"

namespace pumice::backend {

namespace x86 = asmjit::x86;

/// Sixteen bytes, for vpshufb to look up.
using ByteTable = std::array<uint32_t, 4>;

/// Outside allocation: rax, rdx, vectors 0 and 1, k0 and k7 are for the encoder's own use within one instruction; rbx
/// is the table and rbp the frame.
class X86Encoder final : public Encoder {
 public:
  X86Encoder(const TargetInfo& target, Listing listing);

 private:
  using Condition = x86::CondCode;

  // encode_control.cpp
  asmjit::BaseAssembler& assembler() override { return as_; }
  void encodePrologue(uint32_t privateBytes, uint32_t fibers) override;
  void encodeEpilogue() override;
  void encode(const MachineInst& inst) override;
  void jump(const Label& target) override { as_.jmp(target); }
  void jumpIf(const MachineInst& inst, bool outcome, const Label& target) override;
  void jumpUnlessCancelled(const Label& target) override;
  void suspendFiber(const Label& resume) override;
  void exitIfLastFiber() override;
  void encodeCall(const MachineInst& inst);

  // encode_operands.cpp
  void encodeConstants() override;
  static x86::Gp sized(const x86::Gp& reg, ir::Type type) {
    return type == ir::Type::I64 ? x86::Gp(reg.r64()) : x86::Gp(reg.r32());
  }
  x86::Gp gp(Allocation where) const;
  x86::Vec vector(uint32_t number) const { return isAvx512_ ? x86::Vec(x86::zmm(number)) : x86::Vec(x86::ymm(number)); }
  x86::Vec vector(Allocation where) const { return vector(where.inRegister() ? where.reg - kFirstVector : 1); }
  static x86::KReg mask(Allocation where) { return x86::KReg(where.inRegister() ? where.reg - kFirstMask : 0); }
  /// A value that is at home, as memory of its own size; for a vector, all its lanes, or else the one word.
  x86::Mem home(Allocation where, bool* isOneWord = nullptr);
  /// A register, memory or a 32-bit immediate. Anything else is loaded into `scratch`.
  Operand scalarOperand(Allocation where, const x86::Gp& scratch);
  Operand scalarRegisterOrMemory(Allocation where, const x86::Gp& scratch);
  x86::Gp scalarRegister(Allocation where, const x86::Gp& scratch);
  /// A register or memory, with an embedded broadcast if that is allowed. It may use vector 0.
  Operand vectorOperand(Allocation where, bool mayBroadcast = true);
  x86::Mem constant(const ir::Pattern& lanes);
  x86::Mem constantWord(uint32_t bits);
  x86::Mem constantSplat(uint32_t bits, bool mayBroadcast = true);
  void loadScalar(const x86::Gp& to, Allocation from);
  void loadVector(const x86::Vec& to, Allocation from);
  void loadMask(const x86::KReg& to, Allocation from);
  void encodeMove(Allocation to, Allocation from) override;

  // encode_scalar.cpp
  Condition encodeTest(const MachineInst& inst, ir::Op test);
  void encodeScalar(const MachineInst& inst);
  void encodeScalarBinary(const MachineInst& inst, Id id);
  void encodeScalarSelect(const MachineInst& inst, Condition condition, Allocation ifTrue, Allocation ifFalse);
  void encodeScalarShift(const MachineInst& inst);
  void encodeScalarDivide(const MachineInst& inst);

  // encode_vector.cpp
  Id either(Id avx512, Id avx2) const { return isAvx512_ ? avx512 : avx2; }
  x86::Assembler& masked(const MachineInst& inst);
  void encodeVector(const MachineInst& inst);
  void encodeVectorOperation(const MachineInst& inst);
  bool encodeVectorSequence(const MachineInst& inst);
  void pickBytes(const x86::Vec& to, const x86::Vec& from, uint32_t picks);
  void sumNibbles(const x86::Vec& to, const x86::Vec& from, const ByteTable& low, const ByteTable& high);
  void encodeMultiplyHigh(const MachineInst& inst);
  void encodeFma(const MachineInst& inst);
  void encodeTernary(const MachineInst& inst);
  void encodeBlend(const MachineInst& inst);
  void encodeCompare(const MachineInst& inst);
  void encodeMaskLogic(const MachineInst& inst);
  void encodeDouble(const MachineInst& inst);
  void packHalves(const x86::Vec& to, const x86::Vec& from, bool high = false);
  x86::Vec halfOf(const x86::Vec& reg) const { return isAvx512_ ? x86::Vec(reg.ymm()) : x86::Vec(reg.xmm()); }

  // encode_lanes.cpp
  void encodeAcrossLanes(const MachineInst& inst);
  void encodeSplat(const MachineInst& inst);
  void encodePermute(const MachineInst& inst);
  void encodeShuffle2(const MachineInst& inst);
  x86::Mem laneOf(Allocation where, uint32_t lane);
  x86::Mem laneOf(Allocation where, const x86::Gp& lane);

  // encode_memory.cpp
  x86::Gp pointerOf(const MachineInst& inst) const;
  x86::Mem addressOf(const MachineInst& inst, uint32_t bytes);
  void encodeAccess(const MachineInst& inst);
  void encodeLoadVector(const MachineInst& inst);
  void encodeLoadChunks(const MachineInst& inst);
  x86::Vec partOf(const x86::Vec& value, uint32_t first, uint32_t count);
  void storeLane(const x86::Mem& address, const x86::Vec& four, uint32_t lane);
  void encodePrefetch(const MachineInst& inst);
  void encodeStoreVector(const MachineInst& inst);
  void encodeScatter(const MachineInst& inst);

  // The machine stack.
  static constexpr int32_t kWorkSlot = 0;
  static constexpr int32_t kFirstFrameSlot = 8;
  static constexpr int32_t kFramesEndSlot = 16;
  static constexpr int32_t kRunningFibersSlot = 24;
  static constexpr int32_t kSaveArea = 32;

  x86::Assembler as_;
  bool isAvx512_;
  int32_t stackBytes_ = 0;

  Label vectorPool_;
  Label wordPool_;
  std::map<ir::Pattern, uint32_t> vectorOffsets_;
  std::unordered_map<uint32_t, uint32_t> wordOffsets_;
};

}  // namespace pumice::backend
