// Where values are, as x86 operands, and the moves between those places.
#include "compiler/backend/x86/encoder.hpp"
#include "compiler/ir/evaluate.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;

Gp Encoder::gp(Place place) const { return sized(place.inRegister() ? gpq(place.reg) : rdx, source(place).type); }

Mem Encoder::constant(const Pattern& lanes) {
  const uint32_t bytes = 4 * target_.lanes;
  const uint32_t offset = vectorOffsets_.try_emplace(lanes, vectorOffsets_.size() * bytes).first->second;
  return ptr(vectorPool_, static_cast<int32_t>(offset), bytes);
}

Mem Encoder::constantWord(uint32_t bits) {
  return dword_ptr(wordPool_,
                   static_cast<int32_t>(wordOffsets_.try_emplace(bits, 4 * wordOffsets_.size()).first->second));
}

Mem Encoder::constantSplat(uint32_t bits, bool mayBroadcast) {
  if (wide_ && mayBroadcast) return constantWord(bits)._1to16();
  Pattern lanes{};
  lanes.fill(bits);
  return constant(lanes);
}

void Encoder::finish() {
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

Mem Encoder::home(Place place, bool* isOneWord) {
  const ir::Inst& inst = source(place);
  const bool isVector = classOf(place) == RegisterClass::Vector;
  const uint32_t wordBytes = inst.type == Type::I64 ? 8 : 4;
  if (isOneWord != nullptr) *isOneWord = inst.op == Op::Table || inst.op == Op::Const || inst.op == Op::Undef;
  switch (inst.op) {
    case Op::Undef:
    case Op::Const: return constantWord(inst.type == Type::Mask ? -inst.imm : inst.imm);
    case Op::Pattern: return constant(function_->source->patterns[inst.imm]);
    case Op::Table: return ptr(rbx, static_cast<int32_t>(inst.imm), wordBytes);
    case Op::Work: return qword_ptr(rsp, kWorkSlot);
    case Op::Fiber: return dword_ptr(rbp, kFiberSlot);
    default:
      return ptr(rbp, static_cast<int32_t>(function_->slots[place.value]), isVector ? 4 * target_.lanes : wordBytes);
  }
}

asmjit::Operand Encoder::scalarOperand(Place place, const Gp& scratch) {
  if (place.reg != Place::kHome) return gp(place);
  const ir::Inst& inst = source(place);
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
    default: return home(place);
  }
}

asmjit::Operand Encoder::scalarRegisterOrMemory(Place place, const Gp& scratch) {
  const bool isImmediate = isConstant(place) || source(place).op == Op::Undef;
  return isImmediate ? Operand(scalarRegister(place, scratch)) : scalarOperand(place, scratch);
}

Gp Encoder::scalarRegister(Place place, const Gp& scratch) {
  if (place.inRegister()) return gp(place);
  loadScalar(scratch, place);
  return sized(scratch, source(place).type);
}

// This leaves the flags alone.
void Encoder::loadScalar(const Gp& to, Place from) {
  const Gp reg = sized(to, source(from).type);
  const Operand operand = scalarOperand(from, to);
  if (operand != reg) as_.emit(x86::Inst::kIdMov, reg, operand);
}

asmjit::Operand Encoder::vectorOperand(Place place, bool mayBroadcast) {
  if (place.reg != Place::kHome) return vector(place);
  const ir::Inst& inst = source(place);
  if (inst.op == Op::Const || inst.op == Op::Undef)
    return constantSplat(inst.type == Type::Mask ? -inst.imm : inst.imm, mayBroadcast);
  if (inst.op != Op::Table) return home(place);
  if (wide_ && mayBroadcast) return home(place)._1to16();
  loadVector(vector(0), place);
  return vector(0);
}

void Encoder::loadVector(const Vec& to, Place from) {
  if (from.reg != Place::kHome) {
    if (vector(from) != to) as_.vmovaps(to, vector(from));
  } else if (isConstant(from) && source(from).imm == 0) {
    as_.vxorps(to.xmm(), to.xmm(), to.xmm());
  } else if (source(from).op != Op::Undef) {
    bool isOneWord = false;
    const Mem memory = home(from, &isOneWord);
    as_.emit(isOneWord ? x86::Inst::kIdVbroadcastss : x86::Inst::kIdVmovaps, to, memory);
  }
}

void Encoder::loadMask(const KReg& to, Place from) {
  if (from.reg != Place::kHome) {
    as_.kmovw(to, mask(from));
  } else {
    as_.kmovw(to, home(from).cloneResized(2));
  }
}

void Encoder::encodeMove(Place to, Place from) {
  const bool fromRegister = from.reg != Place::kHome;
  const bool toRegister = to.reg != Place::kHome;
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
