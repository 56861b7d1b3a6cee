// Where values are, as x86 operands, and the moves between those places.
#include <algorithm>

#include "compiler/backend/x86/encoder.hpp"
#include "compiler/ir/evaluate.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;

Gp X86Encoder::gp(Allocation where) const {
  return sized(where.inRegister() ? gpq(where.reg) : rdx, instOf(where).type);
}

Mem X86Encoder::constant(const Pattern& lanes) {
  const uint32_t bytes = 4 * target_.lanes;
  const uint32_t offset = vectorOffsets_.try_emplace(lanes, vectorOffsets_.size() * bytes).first->second;
  return ptr(vectorPool_, static_cast<int32_t>(offset), bytes);
}

Mem X86Encoder::constantWord(uint32_t bits) {
  return dword_ptr(wordPool_,
                   static_cast<int32_t>(wordOffsets_.try_emplace(bits, 4 * wordOffsets_.size()).first->second));
}

Mem X86Encoder::constantSplat(uint32_t bits, bool mayBroadcast) {
  if (isAvx512_ && mayBroadcast) return constantWord(bits)._1to16();
  Pattern lanes{};
  lanes.fill(bits);
  return constant(lanes);
}

void X86Encoder::encodeConstants() {
  std::vector<uint32_t> words(vectorOffsets_.size() * target_.lanes);
  for (const auto& [lanes, offset] : vectorOffsets_) std::copy_n(lanes.begin(), target_.lanes, &words[offset / 4]);
  as_.align(asmjit::AlignMode::kZero, 64);
  as_.bind(vectorPool_);
  as_.embed(words.data(), 4 * words.size());

  words.resize(wordOffsets_.size());
  for (const auto& [bits, offset] : wordOffsets_) words[offset / 4] = bits;
  as_.bind(wordPool_);
  as_.embed(words.data(), 4 * words.size());
}

Mem X86Encoder::home(Allocation where, bool* isOneWord) {
  const ir::Inst& inst = instOf(where);
  const bool isVector = classOf(where) == RegisterClass::Vector;
  const uint32_t wordBytes = inst.type == Type::I64 ? 8 : 4;
  if (isOneWord != nullptr) *isOneWord = inst.op == Op::Table || inst.op == Op::Const || inst.op == Op::Undef;
  switch (inst.op) {
    case Op::Undef:
    case Op::Const: return constantWord(inst.type == Type::Mask ? -inst.imm : inst.imm);
    case Op::Pattern: return constant(function_->linear->patterns[inst.imm]);
    case Op::Table: return ptr(rbx, static_cast<int32_t>(inst.imm), wordBytes);
    case Op::Work: return qword_ptr(rsp, kWorkSlot);
    case Op::Fiber: return dword_ptr(rbp, kFiberSlot);
    default:
      return ptr(rbp, static_cast<int32_t>(function_->slots[where.value]), isVector ? 4 * target_.lanes : wordBytes);
  }
}

asmjit::Operand X86Encoder::scalarOperand(Allocation where, const Gp& scratch) {
  if (where.reg != Allocation::kHome) return gp(where);
  const ir::Inst& inst = instOf(where);
  switch (inst.op) {
    case Op::Constants: return rbx;
    case Op::Frame: return rbp;
    case Op::Undef: return asmjit::imm(0);
    case Op::Const: {
      const auto narrow = static_cast<int32_t>(inst.imm);
      if (inst.type != Type::I64 || static_cast<int64_t>(inst.imm) == narrow) return asmjit::imm(narrow);
      as_.mov(scratch.r64(), inst.imm);
      return scratch.r64();
    }
    default: return home(where);
  }
}

asmjit::Operand X86Encoder::scalarRegisterOrMemory(Allocation where, const Gp& scratch) {
  const bool isImmediate = isConstant(where) || instOf(where).op == Op::Undef;
  return isImmediate ? Operand(scalarRegister(where, scratch)) : scalarOperand(where, scratch);
}

Gp X86Encoder::scalarRegister(Allocation where, const Gp& scratch) {
  if (where.inRegister()) return gp(where);
  loadScalar(scratch, where);
  return sized(scratch, instOf(where).type);
}

// This leaves the flags alone.
void X86Encoder::loadScalar(const Gp& to, Allocation from) {
  const Gp reg = sized(to, instOf(from).type);
  const Operand operand = scalarOperand(from, to);
  if (operand != reg) as_.emit(x86::Inst::kIdMov, reg, operand);
}

asmjit::Operand X86Encoder::vectorOperand(Allocation where, bool mayBroadcast) {
  if (where.reg != Allocation::kHome) return vector(where);
  const ir::Inst& inst = instOf(where);
  if (inst.op == Op::Const || inst.op == Op::Undef)
    return constantSplat(inst.type == Type::Mask ? -inst.imm : inst.imm, mayBroadcast);
  if (inst.op != Op::Table) return home(where);
  if (isAvx512_ && mayBroadcast) return home(where)._1to16();
  loadVector(vector(0), where);
  return vector(0);
}

void X86Encoder::loadVector(const Vec& to, Allocation from) {
  if (from.reg != Allocation::kHome) {
    if (vector(from) != to) as_.vmovaps(to, vector(from));
  } else if (isConstant(from) && instOf(from).imm == 0) {
    as_.vxorps(to.xmm(), to.xmm(), to.xmm());
  } else if (instOf(from).op != Op::Undef) {
    bool isOneWord = false;
    const Mem memory = home(from, &isOneWord);
    as_.emit(isOneWord ? x86::Inst::kIdVbroadcastss : x86::Inst::kIdVmovaps, to, memory);
  }
}

void X86Encoder::loadMask(const KReg& to, Allocation from) {
  if (from.reg != Allocation::kHome) {
    as_.kmovw(to, mask(from));
  } else {
    as_.kmovw(to, home(from).cloneResized(2));
  }
}

void X86Encoder::encodeMove(Allocation to, Allocation from) {
  const bool fromRegister = from.reg != Allocation::kHome;
  const bool toRegister = to.reg != Allocation::kHome;
  switch (classOf(to)) {
    case RegisterClass::Scalar:
      if (toRegister) return loadScalar(gp(to), from);
      as_.mov(home(to), fromRegister ? gp(from) : scalarRegister(from, rax));
      break;
    case RegisterClass::Vector:
      if (toRegister) return loadVector(vector(to), from);
      if (!fromRegister) loadVector(vector(0), from);
      as_.vmovaps(home(to), fromRegister ? vector(from) : vector(0));
      break;
    case RegisterClass::Mask:
      if (toRegister) return loadMask(mask(to), from);
      if (fromRegister) {
        as_.kmovw(home(to).cloneResized(2), mask(from));
      } else {
        as_.movzx(eax, home(from).cloneResized(2));
        as_.mov(home(to), eax);
      }
  }
}

}  // namespace pumice::backend
