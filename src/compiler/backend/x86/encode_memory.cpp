// Loads, stores and atomics. Per-lane accesses read their offsets from the stack and use ordinary instructions,
// which on current processors beats the gather and scatter instructions, and AVX2 has no scatter at all.
#include "compiler/backend/x86/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;
namespace X = x86::Inst;

namespace {

Gp ofSize(const Gp& reg, uint32_t bytes) {
  return bytes == 1 ? Gp(reg.r8()) : bytes == 2 ? Gp(reg.r16()) : bytes == 4 ? Gp(reg.r32()) : Gp(reg.r64());
}

}  // namespace

Gp Encoder::pointerOf(const MachineInst& inst) const { return inst.args[0].inRegister() ? gp(inst.args[0]) : Gp(rbp); }

Mem Encoder::addressOf(const MachineInst& inst, uint32_t bytes) {
  const int32_t displacement = LinearAccess::decode(inst.imm).displacement;
  const Place offset = inst.args[1];
  if (offset.inRegister()) return ptr(pointerOf(inst), gp(offset).r64(), 0, displacement, bytes);
  return ptr(pointerOf(inst), displacement + static_cast<int32_t>(source(offset).imm), bytes);
}

void Encoder::encodeAccess(const MachineInst& inst) {
  const uint32_t bytes = LinearAccess::decode(inst.imm).bytes;
  switch (inst.op) {
    case Op::LoadScalar:
      if (inst.type == Type::Vec) {
        as_.vbroadcastss(vector(inst.result), addressOf(inst, 4));
      } else {
        as_.emit(bytes < 4 ? X::kIdMovzx : X::kIdMov, gp(inst.result), addressOf(inst, bytes));
      }
      break;
    case Op::LoadVector:
      as_.emit(bytes == 1   ? X::kIdVpmovzxbd
               : bytes == 2 ? X::kIdVpmovzxwd
                            : X::kIdVmovups,
               vector(inst.result), addressOf(inst, bytes * target_.lanes));
      break;
    case Op::StoreScalar:
      if (inst.type == Type::Vec) {
        as_.vmovss(addressOf(inst, 4), vector(inst.args[2]).xmm());
      } else {
        as_.mov(addressOf(inst, bytes), ofSize(gp(inst.args[2]), bytes));
      }
      break;
    case Op::FetchAdd:
      loadScalar(gp(inst.result), inst.args[2]);
      as_.lock().xadd(addressOf(inst, bytes), gp(inst.result));
      break;
    case Op::CompareSwap:
      loadScalar(rax, inst.args[3]);
      as_.lock().cmpxchg(addressOf(inst, bytes), gp(inst.args[2]), ofSize(rax, bytes));
      as_.mov(gp(inst.result), ofSize(rax, bytes));
      break;
    case Op::LoadChunks: return encodeLoadChunks(inst);
    case Op::StoreVector: return encodeStoreVector(inst);
    case Op::Scatter: return encodeScatter(inst);
    default: fail(info(inst.op).name, " is not linear IR");
  }
}

void Encoder::encodeLoadChunks(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Vec result = vector(inst.result);
  uint32_t lanes = access.lanes;
  const auto nextChunk = [&] {
    as_.mov(eax, laneOf(inst.args[1], std::countr_zero(lanes)));
    lanes &= lanes - 1;
    return ptr(pointerOf(inst), rax, 0, access.displacement, access.bytes);
  };
  const uint32_t vectorBytes = 4 * target_.lanes;
  if (access.bytes == vectorBytes) {
    as_.vmovups(result, nextChunk());
    return;
  }
  if (access.bytes == 32) {
    as_.vmovups(result.ymm(), nextChunk());
    as_.vinsertf32x8(result, result, nextChunk(), 1);
    return;
  }

  const Id insert = either(X::kIdVinsertf32x4, X::kIdVinsertf128);
  for (uint32_t quarter = 0; quarter < vectorBytes / 16; ++quarter) {
    if (access.bytes == 16 && quarter > 0) {
      as_.emit(insert, result, result, nextChunk(), quarter);
      continue;
    }
    const Xmm part = quarter == 0 ? result.xmm() : xmm0;
    as_.emit(access.bytes == 16 ? X::kIdVmovups : access.bytes == 8 ? X::kIdVmovsd : X::kIdVmovss, part, nextChunk());
    if (access.bytes == 8) as_.vmovhps(part, part, nextChunk());
    for (uint32_t word = 1; word < 4 && access.bytes == 4; ++word) as_.vinsertps(part, part, nextChunk(), word << 4);
    if (quarter > 0) as_.emit(insert, result, result, part, quarter);
  }
}

void Encoder::encodeStoreVector(const MachineInst& inst) {
  const uint32_t bytes = LinearAccess::decode(inst.imm).bytes;
  const Mem address = addressOf(inst, bytes * target_.lanes);
  const Vec value = vector(inst.args[2]);
  const Place lanes = inst.args[3];
  if (wide_) {
    if (lanes.inRegister()) as_.k(mask(lanes));
    as_.emit(bytes == 1 ? X::kIdVpmovdb : bytes == 2 ? X::kIdVpmovdw : X::kIdVmovups, address, value);
    return;
  }

  // A masked store is slow on AVX2, and there is none for narrow elements, so a full mask gets its own path.
  const Label done = as_.newLabel();
  if (lanes.inRegister()) {
    const Label partial = as_.newLabel();
    as_.vmovmskps(edx, vector(lanes));
    as_.cmp(edx, 0xff);
    as_.jne(partial);
    later([=, this] {
      as_.bind(partial);
      if (bytes == 4) as_.vmaskmovps(address, vector(lanes), value);
      for (uint32_t lane = 0; lane < target_.lanes && bytes < 4; ++lane) {
        const Label skip = as_.newLabel();
        if (lane % 4 == 0) as_.vextracti128(xmm0, value, lane / 4);
        as_.test(dl, 1 << lane);
        as_.short_().jz(skip);
        as_.emit(bytes == 1 ? X::kIdVpextrb : X::kIdVpextrw,
                 address.cloneAdjusted(int64_t{lane} * bytes).cloneResized(bytes), xmm0, lane % 4 * 4 / bytes);
        as_.bind(skip);
      }
      as_.jmp(done);
    });
  }
  if (bytes == 4) {
    as_.vmovups(address, value);
  } else {
    truncateToWords(ymm0, value);
    if (bytes == 1) as_.vpshufb(xmm0, xmm0, constant({0x06040200, 0x0e0c0a08}).cloneResized(16));
    as_.emit(bytes == 1 ? X::kIdVmovq : X::kIdVmovups, address, xmm0);
  }
  as_.bind(done);
}

void Encoder::encodeScatter(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Gp pointer = pointerOf(inst);
  const auto storeLane = [&](uint32_t lane) {
    as_.mov(eax, laneOf(inst.args[1], lane));
    for (uint32_t i = 3; i < inst.count; ++i) {
      as_.mov(edx, laneOf(inst.args[i], lane));
      as_.mov(ptr(pointer, rax, 0, access.displacement + static_cast<int32_t>((i - 3) * access.bytes)),
              ofSize(rdx, access.bytes));
    }
  };
  if (inst.count == 4 && !inst.args[2].inRegister()) {
    for (uint32_t lane = 0; lane < target_.lanes; ++lane) storeLane(lane);
    return;
  }

  // The loop needs four registers: two are borrowed for its duration.
  const Gp left = pointer == rcx ? rdi : rcx;
  const Gp target = pointer == rsi ? rdi : rsi;
  const Label next = as_.newLabel();
  const Label done = as_.newLabel();
  as_.mov(qword_ptr(rsp, kSaveArea), left);
  as_.mov(qword_ptr(rsp, kSaveArea + 8), target);
  encodeBallot(left.r32(), inst.args[2]);
  as_.test(left.r32(), left.r32());
  as_.jz(done);
  as_.bind(next);
  as_.tzcnt(edx, left.r32());
  as_.mov(target.r32(), laneOf(inst.args[1], rdx));
  for (uint32_t i = 3; i < inst.count; ++i) {
    as_.mov(eax, laneOf(inst.args[i], rdx));
    as_.mov(ptr(pointer, target, 0, access.displacement + static_cast<int32_t>((i - 3) * access.bytes)),
            ofSize(rax, access.bytes));
  }
  as_.blsr(left.r32(), left.r32());
  as_.jnz(next);
  as_.bind(done);
  as_.mov(left, qword_ptr(rsp, kSaveArea));
  as_.mov(target, qword_ptr(rsp, kSaveArea + 8));
}

}  // namespace pumice::backend
