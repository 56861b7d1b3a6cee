// Functions, branches, calls and fibers. A function is `void(table, work, frame)` in the System V convention.
#include "compiler/backend/x86/encoder.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;

namespace {

constexpr std::array<Gpq, 6> kCalleeSaved{rbx, rbp, r12, r13, r14, r15};
constexpr int32_t kSaveBytes = 64 * kMaxRegisters;

}  // namespace

std::unique_ptr<CodeGenerator> makeX86Generator(const TargetInfo& target, Listing listing) {
  return std::make_unique<X86Encoder>(target, listing);
}

X86Encoder::X86Encoder(const TargetInfo& target, Listing listing)
    : Encoder(asmjit::Arch::kX64, target, listing),
      as_(&code_),
      isAvx512_(target.jit->registers.hasMaskRegisters()),
      vectorPool_(as_.newLabel()),
      wordPool_(as_.newLabel()) {}

void X86Encoder::encodePrologue(uint32_t privateBytes, uint32_t fibers) {
  stackBytes_ = kSaveArea + 8 + (makesCalls() ? kSaveBytes : 0);
  for (const Gpq& reg : kCalleeSaved) as_.push(reg);
  as_.sub(rsp, stackBytes_);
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
}

void X86Encoder::exitIfLastFiber() {
  as_.dec(dword_ptr(rsp, kRunningFibersSlot));
  as_.jz(exit_);
}

void X86Encoder::encodeEpilogue() {
  as_.vzeroupper();
  as_.add(rsp, stackBytes_);
  for (size_t i = kCalleeSaved.size(); i-- > 0;) as_.pop(kCalleeSaved[i]);
  as_.ret();
}

// The wrap to the first fiber has a jump of its own, so that each jump nearly always goes to one place.
void X86Encoder::suspendFiber(const Label& resume) {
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

void X86Encoder::encode(const MachineInst& inst) {
  switch (inst.op) {
    // x86 orders every load as an acquire and every store as a release.
    case Op::Fence: return;
    case Op::Call: return encodeCall(inst);
    case Op::Double: return encodeDouble(inst);
    default: break;
  }
  if (!has(inst.op, kAlu)) return has(inst.op, kPure) ? encodeAcrossLanes(inst) : encodeAccess(inst);
  if (inst.type == Type::Vec) return encodeVector(inst);
  inst.type == Type::Mask ? encodeMaskLogic(inst) : encodeScalar(inst);
}

void X86Encoder::jumpIf(const MachineInst& inst, bool outcome, const Label& target) {
  const Condition condition = encodeTest(inst, inst.test);
  as_.j(outcome ? condition : negateCond(condition), target);
}

void X86Encoder::jumpUnlessCancelled(const Label& target) {
  as_.mov(rax, reinterpret_cast<uintptr_t>(cancel_));
  as_.cmp(dword_ptr(rax), 0);
  as_.je(target);
}

void X86Encoder::encodeCall(const MachineInst& inst) {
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
