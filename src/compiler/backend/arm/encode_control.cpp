// Functions, branches, calls, fences and fibers. A function is `void(table, work, frame)` in the AAPCS64 convention.
#include "compiler/backend/arm/encoder.hpp"

namespace pumice::backend {

using namespace ir;
using namespace a64;

namespace {

// The machine stack, after the frame record.
constexpr int32_t kFirstFrameSlot = 16;
constexpr int32_t kFramesEndSlot = 24;
constexpr int32_t kRunningFibersSlot = 32;
constexpr int32_t kSavedFloats = 48;
constexpr int32_t kSavedScalars = kSavedFloats + 8 * 8;
constexpr int32_t kScalarsAroundCall = kSavedScalars + 10 * 8;
constexpr int32_t kPairsAroundCall = kScalarsAroundCall + 16 * 8;
constexpr int32_t kStackBytes = kPairsAroundCall + kPairs * 32;

}  // namespace

std::unique_ptr<CodeGenerator> makeNeonGenerator(const TargetInfo& target, Listing listing) {
  return std::make_unique<NeonEncoder>(target, listing);
}

NeonEncoder::NeonEncoder(const TargetInfo& target, Listing listing)
    : Encoder(asmjit::Arch::kAArch64, target, listing), as_(&code_), findPool_(as_.newLabel()) {}

void NeonEncoder::encodePrologue(uint32_t privateBytes, uint32_t fibers) {
  findSingles();
  usedRegisters_ = 0;
  const auto note = [&](Allocation where) { usedRegisters_ |= where.inRegister() ? RegisterSet{1} << where.reg : 0; };
  for (const MachineInst& inst : function_->insts) note(inst.result);
  for (const Move& move : function_->moves) note(move.to);
  // A conditional branch reaches 1 MiB.
  constexpr size_t kMostBytesOfInstruction = 384;
  constexpr size_t kMostBytesOfMove = 48;
  branchesMayBeFar_ =
      function_->insts.size() * kMostBytesOfInstruction + function_->moves.size() * kMostBytesOfMove > 1'000'000;

  as_.sub(sp, sp, kStackBytes);
  as_.stp(x29, x30, ptr(sp));
  as_.mov(x29, sp);
  transferCalleeSaved(false);
  as_.bl(findPool_);
  addConstant(kFrame, kFrame, privateBytes);
  const Label start = newLabel();
  if (fibers == 1) {
    as_.str(wzr, ptr(kFrame, kFiberSlot));
  } else {
    const Label next = newLabel();
    as_.adr(x16, start);
    as_.mov(w17, 0);
    as_.mov(x4, kFrame);
    as_.mov(w5, fibers);
    bind(next);
    static_assert(kFiberSlot == kResumeSlot + 8);
    as_.stp(x16, x17, ptr(x4, kResumeSlot));
    addConstant(x4, x4, frameStride_);
    as_.add(w17, w17, 1);
    as_.cmp(w17, w5);
    as_.b(Condition::kLO, next);
    static_assert(kFramesEndSlot == kFirstFrameSlot + 8);
    as_.stp(kFrame, x4, ptr(sp, kFirstFrameSlot));
    as_.str(w5, ptr(sp, kRunningFibersSlot));
  }
  bind(start);
}

// Of v8 to v15, the caller keeps only the low 64 bits.
void NeonEncoder::transferCalleeSaved(bool restores) {
  for (int32_t i = 0; i < 8; i += 2) {
    as_.emit(restores ? a64::Inst::kIdLdp_v : a64::Inst::kIdStp_v, v(8 + i).d(), v(9 + i).d(),
             ptr(sp, kSavedFloats + 8 * i));
  }
  for (int32_t i = 0; i < 10; i += 2) {
    if ((usedRegisters_ >> (19 + i) & 3) == 0) continue;
    as_.emit(restores ? a64::Inst::kIdLdp : a64::Inst::kIdStp, x(19 + i), x(20 + i), ptr(sp, kSavedScalars + 8 * i));
  }
}

void NeonEncoder::encodeEpilogue() {
  transferCalleeSaved(true);
  as_.ldp(x29, x30, ptr(sp));
  as_.add(sp, sp, kStackBytes);
  as_.ret(x30);
}

void NeonEncoder::exitIfLastFiber() {
  as_.ldr(w16, ptr(sp, kRunningFibersSlot));
  as_.sub(w16, w16, 1);
  as_.str(w16, ptr(sp, kRunningFibersSlot));
  as_.cbz(w16, exit_);
}

// The wrap to the first fiber has a jump of its own, so that each jump nearly always goes to one place.
void NeonEncoder::suspendFiber(const Label& resume) {
  const Label wrap = newLabel();
  const auto resumeFrame = [&] {
    as_.ldr(x16, ptr(kFrame, kResumeSlot));
    as_.br(x16);
  };
  as_.adr(x16, resume);
  as_.str(x16, ptr(kFrame, kResumeSlot));
  addConstant(kFrame, kFrame, frameStride_);
  as_.ldr(x16, ptr(sp, kFramesEndSlot));
  as_.cmp(kFrame, x16);
  as_.b(Condition::kHS, wrap);
  resumeFrame();
  bind(wrap);
  as_.ldr(kFrame, ptr(sp, kFirstFrameSlot));
  resumeFrame();
}

void NeonEncoder::encode(const MachineInst& inst) {
  offerSpareRegisters(inst);
  switch (inst.op) {
    case Op::Fence: return encodeFence(MemoryOrder::decode(inst.imm));
    case Op::Call: return encodeCall(inst);
    case Op::Double: return encodeDouble(inst);
    default: break;
  }
  if (!has(inst.op, kAlu)) return has(inst.op, kPure) ? encodeAcrossLanes(inst) : encodeAccess(inst);
  hasLanes(inst.type) ? encodeVector(inst) : encodeScalar(inst);
}

// To acquire, earlier loads must come before all that follows, which is what ISHLD does. To release, earlier loads and
// stores must come before later stores. ISHST would leave the loads out, so that takes the full barrier.
void NeonEncoder::encodeFence(MemoryOrder order) {
  if (order.ordersThreads()) as_.dmb(order.releases() ? Predicate::DB::kISH : Predicate::DB::kISHLD);
}

void NeonEncoder::bind(const Label& label) {
  as_.bind(label);
  vectors_.forget();
  addresses_.forget();
}

void NeonEncoder::jumpIf(const MachineInst& inst, bool outcome, const Label& target) {
  offerSpareRegisters(inst);
  Outcome when = encodeTest(inst, inst.test);
  if (!outcome) when.condition = negateCond(when.condition);
  branch(when, target);
}

void NeonEncoder::branch(Outcome when, const Label& target) {
  const Label near = branchesMayBeFar_ ? newLabel() : target;
  if (branchesMayBeFar_) when.condition = negateCond(when.condition);
  if (when.zeroTested.isValid()) {
    when.condition == Condition::kEQ ? as_.cbz(when.zeroTested, near) : as_.cbnz(when.zeroTested, near);
  } else {
    as_.b(when.condition, near);
  }
  if (!branchesMayBeFar_) return;
  as_.b(target);
  as_.bind(near);
}

void NeonEncoder::jumpUnlessCancelled(const Label& target) {
  const auto address = reinterpret_cast<uintptr_t>(cancel_);
  as_.ldr(x16, reach(inPool(Row{static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)}), 8));
  as_.ldr(w16, ptr(x16));
  branch({Condition::kEQ, w16}, target);
}

void NeonEncoder::encodeCall(const MachineInst& inst) {
  const auto transferLive = [&](bool restores) {
    // x0 to x3 are always live, and x19 to x28 survive a call.
    for (int32_t i = 0; i < 16; i += 2) {
      if (((inst.live | 0xf) >> i & 3) == 0) continue;
      as_.emit(restores ? a64::Inst::kIdLdp : a64::Inst::kIdStp, x(i), x(i + 1), ptr(sp, kScalarsAroundCall + 8 * i));
    }
    for (const uint32_t number : SetBits(inst.live >> kFirstPair)) {
      const Pair saved = pairNumbered(number);
      as_.emit(restores ? a64::Inst::kIdLdp_v : a64::Inst::kIdStp_v, saved[0].q(), saved[1].q(),
               ptr(sp, kPairsAroundCall + 32 * static_cast<int32_t>(number)));
    }
  };
  transferLive(false);
  loadScalar(x16, inst.args[0]);
  loadScalar(x1, inst.args[1]);
  as_.mov(x0, x16);
  addConstant(x2, kFrame, LinearAccess::decode(inst.imm).displacement);
  as_.mov(x16, reinterpret_cast<uintptr_t>(&callThrough));
  as_.blr(x16);
  transferLive(true);
  vectors_.forget();
  addresses_.forget();
}

}  // namespace pumice::backend
