// Functions, branches, calls and fibers. A function is `void(table, work, frame)` in the System V convention.
#include <algorithm>
#include <utility>

#include "compiler/backend/kernel.hpp"
#include "compiler/backend/x86/encoder.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;

namespace {

constexpr std::array<Gpq, 6> kCalleeSaved{rbx, rbp, r12, r13, r14, r15};
constexpr int32_t kSaveBytes = 64 * kMaxRegisters;

void callThrough(const Callable* callable, const void* context, void* slots) { callable->run(context, slots); }

}  // namespace

Encoder::Encoder(asmjit::CodeHolder& code, const TargetInfo& target)
    : as_(&code),
      target_(target),
      isAvx512_(target.jit->registers.hasMaskRegisters()),
      vectorPool_(as_.newLabel()),
      wordPool_(as_.newLabel()) {}

size_t Encoder::addFunction(const MachineFunction& function, uint32_t privateBytes, uint32_t fibers,
                            const volatile uint32_t* cancel) {
  const auto count = static_cast<uint32_t>(function.insts.size());
  function_ = &function;
  cancel_ = cancel;
  exit_ = as_.newLabel();
  labels_.assign(count, Label());
  firstMove_.assign(count + 2, 0);
  for (const Move& move : function.moves) ++firstMove_[move.before + 1];
  for (uint32_t position = 0; position <= count; ++position) firstMove_[position + 1] += firstMove_[position];
  // An odd number of cache lines, so that the fibers' frames do not compete for the same cache sets.
  frameStride_ = (privateBytes + function.frameBytes) | 64;
  const size_t frameBytes = size_t{frameStride_} * fibers;

  const auto isCall = [](const MachineInst& inst) { return inst.op == Op::Call; };
  const int32_t stackBytes =
      kSaveArea + 8 + (std::any_of(function.insts.begin(), function.insts.end(), isCall) ? kSaveBytes : 0);
  for (const Gpq& reg : kCalleeSaved) as_.push(reg);
  as_.sub(rsp, stackBytes);
  as_.mov(rbx, rdi);
  as_.mov(qword_ptr(rsp, kWorkSlot), rsi);
  as_.lea(rbp, ptr(rdx, static_cast<int32_t>(privateBytes)));
  as_.mov(dword_ptr(rbp, kFiberSlot), 0);
  if (fibers > 1) {
    const Label start = as_.newLabel();
    const Label next = as_.newLabel();
    as_.mov(qword_ptr(rsp, kFirstFrameSlot), rbp);
    as_.mov(dword_ptr(rsp, kRunningFibersSlot), fibers);
    as_.lea(rax, ptr(start));
    as_.mov(rdx, rbp);
    as_.xor_(ecx, ecx);
    as_.bind(next);
    as_.mov(qword_ptr(rdx, kResumeSlot), rax);
    as_.mov(dword_ptr(rdx, kFiberSlot), ecx);
    as_.add(rdx, frameStride_);
    as_.inc(ecx);
    as_.cmp(ecx, fibers);
    as_.jb(next);
    as_.mov(qword_ptr(rsp, kFramesEndSlot), rdx);
    as_.bind(start);
  }

  encodeRange(0, count);

  if (fibers > 1) {
    const Label finished = as_.newLabel();
    as_.dec(dword_ptr(rsp, kRunningFibersSlot));
    as_.jz(exit_);
    as_.bind(finished);
    suspendFiber(finished);
  }
  as_.bind(exit_);
  as_.vzeroupper();
  as_.add(rsp, stackBytes);
  for (size_t i = kCalleeSaved.size(); i-- > 0;) as_.pop(kCalleeSaved[i]);
  as_.ret();
  while (!coldCode_.empty()) {
    for (const std::function<void()>& encode : std::exchange(coldCode_, {})) encode();
  }
  return frameBytes;
}

// The wrap to the first fiber has a jump of its own, so that each jump nearly always goes to one place.
void Encoder::suspendFiber(const Label& resume) {
  const Label wrap = as_.newLabel();
  as_.lea(rax, ptr(resume));
  as_.mov(qword_ptr(rbp, kResumeSlot), rax);
  as_.add(rbp, frameStride_);
  as_.cmp(rbp, qword_ptr(rsp, kFramesEndSlot));
  as_.short_().jae(wrap);
  as_.jmp(qword_ptr(rbp, kResumeSlot));
  as_.bind(wrap);
  as_.mov(rbp, qword_ptr(rsp, kFirstFrameSlot));
  as_.jmp(qword_ptr(rbp, kResumeSlot));
}

const asmjit::Label& Encoder::labelAt(uint32_t position) {
  if (!labels_[position].isValid()) labels_[position] = as_.newLabel();
  return labels_[position];
}

void Encoder::encodeMovesBefore(uint32_t position) {
  for (uint32_t i = firstMove_[position]; i < firstMove_[position + 1]; ++i)
    encodeMove(function_->moves[i].to, function_->moves[i].from);
}

/// Encodes the instructions up to `limit`, and the moves before it.
void Encoder::encodeRange(uint32_t first, uint32_t limit) {
  const std::vector<MachineInst>& insts = function_->insts;
  for (uint32_t position = first; position < limit; ++position) {
    encodeMovesBefore(position);
    const MachineInst& inst = insts[position];
    switch (inst.op) {
      case Op::Block:
      case Op::Set:
      case Op::Get:
      // x86 orders every load as an acquire and every store as a release.
      case Op::Fence: break;
      case Op::If: position = encodeIf(position); break;
      case Op::Loop: as_.bind(labelAt(position)); break;
      case Op::Break: as_.jmp(labelAt(inst.imm)); break;
      case Op::End:
        if (insts[inst.imm].op == Op::Loop) {
          encodeBackEdge(labelAt(inst.imm), (insts[inst.imm].flags & kBounded) == 0);
        } else {
          as_.bind(labelAt(inst.imm));
        }
        break;
      case Op::Barrier:
        suspendFiber(labelAt(position));
        as_.bind(labelAt(position));
        break;
      case Op::Call: encodeCall(inst); break;
      case Op::Double: encodeDouble(inst); break;
      default:
        if (!has(inst.op, kAlu)) {
          has(inst.op, kPure) ? encodeAcrossLanes(inst) : encodeAccess(inst);
        } else if (inst.type == Type::Vec) {
          encodeVector(inst);
        } else {
          inst.type == Type::Mask ? encodeMaskLogic(inst) : encodeScalar(inst);
        }
    }
  }
  encodeMovesBefore(limit);
}

/// Whether the instructions from `first` up to `limit` need no code, given that they need no moves.
bool Encoder::isEmpty(uint32_t first, uint32_t limit) const {
  const auto isSet = [](const MachineInst& inst) { return inst.op == Op::Set; };
  return std::all_of(function_->insts.begin() + first, function_->insts.begin() + limit, isSet);
}

/// Gives the position of the End.
uint32_t Encoder::encodeIf(uint32_t position) {
  const std::vector<MachineInst>& insts = function_->insts;
  const MachineInst& inst = insts[position];
  const auto middle = static_cast<uint32_t>(inst.imm);
  const auto end = static_cast<uint32_t>(insts[middle].imm);
  const auto hasMoves = [&](uint32_t first, uint32_t last) { return firstMove_[first] != firstMove_[last + 1]; };
  const bool thenLeaves = insts[middle - 1].op == Op::Break;
  const bool thenOnlyLeaves = thenLeaves && isEmpty(position + 1, middle - 1);
  const Condition condition = encodeTest(inst, inst.test);

  if (thenOnlyLeaves && !hasMoves(position + 1, middle)) {
    as_.j(condition, labelAt(insts[middle - 1].imm));
    encodeRange(middle + 1, end);
    return end;
  }
  const Label join = as_.newLabel();
  const auto encodeAside = [&](Condition taken, uint32_t first, uint32_t limit, bool returns) {
    const Label aside = as_.newLabel();
    as_.j(taken, aside);
    later([=, this] {
      as_.bind(aside);
      encodeRange(first, limit);
      if (returns) as_.jmp(join);
    });
  };
  if (thenOnlyLeaves || (inst.flags & kCold) != 0) {
    encodeAside(condition, position + 1, middle, !thenLeaves);
    encodeRange(middle + 1, end);
  } else if (isEmpty(middle + 1, end)) {
    if (hasMoves(middle + 1, end)) {
      encodeAside(negateCond(condition), middle + 1, end, true);
    } else {
      as_.j(negateCond(condition), join);
    }
    encodeRange(position + 1, middle);
  } else {
    as_.j(negateCond(condition), labelAt(middle));
    encodeRange(position + 1, middle);
    if (!thenLeaves) as_.jmp(join);
    as_.bind(labelAt(middle));
    encodeRange(middle + 1, end);
  }
  as_.bind(join);
  return end;
}

void Encoder::encodeBackEdge(const Label& top, bool polls) {
  if (!polls || cancel_ == nullptr) {
    as_.jmp(top);
    return;
  }
  as_.mov(rax, reinterpret_cast<uintptr_t>(cancel_));
  as_.cmp(dword_ptr(rax), 0);
  as_.je(top);
  as_.jmp(exit_);
}

void Encoder::encodeCall(const MachineInst& inst) {
  const auto forEachSaved = [&](auto transfer) {
    // r12 to r15 survive a call.
    for (const uint32_t number : SetBits(inst.live & ~RegisterSet{0xf000})) {
      const Mem slot = ptr(rsp, kSaveArea + 64 * number);
      if (number >= kFirstMask) {
        transfer(x86::Inst::kIdKmovw, KReg(number - kFirstMask), slot);
      } else if (number >= kFirstVector) {
        transfer(x86::Inst::kIdVmovups, vector(number - kFirstVector), slot);
      } else {
        transfer(x86::Inst::kIdMov, gpq(number), slot);
      }
    }
  };
  forEachSaved([&](Id id, const Operand& reg, const Mem& slot) { as_.emit(id, slot, reg); });
  loadScalar(rax, inst.args[0]);
  loadScalar(rsi, inst.args[1]);
  as_.mov(rdi, rax);
  as_.lea(rdx, ptr(rbp, LinearAccess::decode(inst.imm).displacement));
  as_.vzeroupper();
  as_.mov(rax, reinterpret_cast<uintptr_t>(&callThrough));
  as_.call(rax);
  forEachSaved([&](Id id, const Operand& reg, const Mem& slot) { as_.emit(id, reg, slot); });
}

}  // namespace pumice::backend
