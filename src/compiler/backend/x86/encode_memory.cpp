// Loads, stores and atomics. Per-lane accesses read their offsets from the stack and use ordinary instructions,
// which on current processors beats the gather instructions, and moves several words at a time.
#include <cassert>

#include "compiler/backend/x86/encoder.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;
namespace X = x86::Inst;

namespace {

constexpr KReg kScratchMask = k7;

Gp ofSize(const Gp& reg, uint32_t bytes) {
  return bytes == 1 ? Gp(reg.r8()) : bytes == 2 ? Gp(reg.r16()) : bytes == 4 ? Gp(reg.r32()) : Gp(reg.r64());
}

}  // namespace

Gp X86Encoder::pointerOf(const MachineInst& inst) const {
  return inst.args[0].inRegister() ? gp(inst.args[0]) : Gp(rbp);
}

Mem X86Encoder::addressOf(const MachineInst& inst, uint32_t bytes) {
  const int32_t displacement = LinearAccess::decode(inst.imm).displacement;
  const Allocation offset = inst.args[1];
  if (offset.inRegister()) return ptr(pointerOf(inst), gp(offset).r64(), 0, displacement, bytes);
  return ptr(pointerOf(inst), displacement + static_cast<int32_t>(instOf(offset).imm), bytes);
}

void X86Encoder::encodeAccess(const MachineInst& inst) {
  const uint32_t bytes = LinearAccess::decode(inst.imm).bytes;
  switch (inst.op) {
    case Op::LoadScalar:
      if (inst.type == Type::Vec) {
        as_.vbroadcastss(vector(inst.result), addressOf(inst, 4));
      } else {
        as_.emit(bytes < 4 ? X::kIdMovzx : X::kIdMov, gp(inst.result), addressOf(inst, bytes));
      }
      break;
    case Op::LoadVector: return encodeLoadVector(inst);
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
    case Op::Prefetch: return encodePrefetch(inst);
    case Op::Scatter: return encodeScatter(inst);
    default: fail(info(inst.op).name, " is not linear IR");
  }
}

void X86Encoder::encodeLoadVector(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Vec result = vector(inst.result);
  if (access.lanes == 0) {
    as_.emit(access.bytes == 1   ? X::kIdVpmovzxbd
             : access.bytes == 2 ? X::kIdVpmovzxwd
                                 : X::kIdVmovups,
             result, addressOf(inst, access.bytes * target_.lanes));
    return;
  }
  const Mem first = addressOf(inst, 16);
  as_.vmovups(result.xmm(), first);
  for (uint32_t quad = 1; quad < target_.lanes / 4; ++quad)
    as_.emit(either(X::kIdVinsertf32x4, X::kIdVinsertf128), result, result,
             first.cloneAdjusted(int64_t{quad} * access.lanes), quad);
}

void X86Encoder::encodeLoadChunks(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Vec result = vector(inst.result);
  uint32_t lanes = access.lanes;
  const auto nextChunk = [&] {
    const uint32_t lane = std::countr_zero(lanes);
    lanes &= lanes - 1;
    as_.mov(eax, laneOf(inst.args[1], lane));
    if (instOf(inst.args[0]).type != Type::Vec) return ptr(pointerOf(inst), rax, 0, access.displacement, access.bytes);
    as_.mov(edx, laneOf(inst.args[0], lane));
    as_.shl(rdx, 32);
    return ptr(rdx, rax, 0, access.displacement, access.bytes);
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

/// The register that has `count` lanes of `value` from `first` on at its low end: vector 0, unless it is `value`.
Vec X86Encoder::partOf(const Vec& value, uint32_t first, uint32_t count) {
  const auto sized = [&](const Vec& reg) { return count == 4 ? Vec(reg.xmm()) : count == 8 ? Vec(reg.ymm()) : reg; };
  if (first == 0) return sized(value);
  as_.emit(count == 8 ? X::kIdVextractf32x8 : either(X::kIdVextractf32x4, X::kIdVextractf128), sized(vector(0)), value,
           first / count);
  return sized(vector(0));
}

void X86Encoder::storeLane(const Mem& address, const Vec& four, uint32_t lane) {
  const uint32_t bytes = address.size();
  if (bytes == 8) {
    as_.emit(lane == 0 ? X::kIdVmovlps : X::kIdVmovhps, address, four);
  } else if (bytes == 4 && lane == 0) {
    as_.vmovss(address, four.xmm());
  } else {
    as_.emit(bytes == 1   ? X::kIdVpextrb
             : bytes == 2 ? X::kIdVpextrw
                          : X::kIdVextractps,
             address, four, lane * 4 / bytes);
  }
}

void X86Encoder::encodeStoreVector(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const uint32_t bytes = access.bytes;
  const uint32_t first = access.lanes == 0 ? 0 : std::countr_zero(access.lanes);
  const uint32_t count = access.lanes == 0 ? target_.lanes : std::popcount(access.lanes);
  const Mem address = addressOf(inst, bytes * count);
  const Allocation lanes = inst.args[3];
  const Vec value = vector(inst.args[2]);
  if (isAvx512_) {
    const Vec part = partOf(value, first, count);
    if (lanes.inRegister() && first != 0) as_.kshiftrw(kScratchMask, mask(lanes), first);
    if (lanes.inRegister()) as_.k(first != 0 ? kScratchMask : mask(lanes));
    as_.emit(bytes == 1 ? X::kIdVpmovdb : bytes == 2 ? X::kIdVpmovdw : X::kIdVmovups, address, part);
    return;
  }

  if (lanes.inRegister() && bytes == 4 && (inst.flags & kMayRewrite) != 0) {
    const Vec chosen = first != 0 ? Vec(xmm1) : partOf(vector(lanes), 0, count);
    if (first != 0) as_.vextractf128(xmm1, vector(lanes), 1);
    const Vec part = partOf(value, first, count);
    const Vec merged = partOf(vector(0), 0, count);
    // The blend takes memory where its mask is set.
    if (!inst.invertsMask)
      as_.emit(X::kIdVpxor, partOf(vector(1), 0, count), chosen, constantSplat(UINT32_MAX).cloneResized(4 * count));
    as_.emit(X::kIdVblendvps, merged, part, address, inst.invertsMask ? chosen : partOf(vector(1), 0, count));
    as_.vmovups(address, merged);
    return;
  }
  // A masked store is slow on AVX2, and there is none for narrow elements, so a full mask gets its own path.
  const Label done = as_.newLabel();
  if (lanes.inRegister()) {
    const Label partial = as_.newLabel();
    as_.vmovmskps(edx, vector(lanes));
    if (!inst.invertsMask) as_.not_(edx);
    as_.test(edx, lowBits(count) << first);
    as_.jne(partial);
    later([=, this] {
      as_.bind(partial);
      if (bytes == 4) {
        const Vec upright = inst.invertsMask ? vector(1) : vector(lanes);
        if (inst.invertsMask) as_.vpxor(upright, vector(lanes), constantSplat(UINT32_MAX));
        if (first != 0) as_.vextractf128(xmm1, upright, 1);
        as_.emit(X::kIdVmaskmovps, address, first != 0 ? Vec(xmm1) : partOf(upright, 0, count),
                 partOf(value, first, count));
      }
      for (uint32_t lane = 0; lane < count && bytes < 4; ++lane) {
        const Label skip = as_.newLabel();
        as_.test(edx, 1 << (first + lane));
        as_.short_().jnz(skip);
        storeLane(address.cloneAdjusted(int64_t{lane} * bytes).cloneResized(bytes),
                  partOf(value, (first + lane) & 4, 4), lane % 4);
        as_.bind(skip);
      }
      as_.jmp(done);
    });
  }
  const Vec part = partOf(value, first, count);
  if (bytes == 4) {
    as_.vmovups(address, part);
  } else {
    packHalves(ymm0, part.ymm());
    if (bytes == 1) as_.vpshufb(xmm0, xmm0, constant({0x06040200, 0x0e0c0a08}).cloneResized(16));
    as_.emit(address.size() == 4 ? X::kIdVmovd : address.size() == 8 ? X::kIdVmovq : X::kIdVmovups, address, xmm0);
  }
  as_.bind(done);
}

void X86Encoder::encodeScatter(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Gp pointer = pointerOf(inst);
  const bool isByLane = instOf(inst.args[1]).type == Type::Vec;
  if (isByLane && target_.scatterTakesMask(access.bytes)) {
    // The instruction's offsets are signed, and it clears its mask.
    inst.args[2].inRegister() ? as_.kmovw(kScratchMask, mask(inst.args[2])) : as_.kxnorw(kScratchMask, k0, k0);
    as_.vpxord(zmm0, vector(inst.args[1]), constantSplat(0x80000000));
    as_.mov(rax, pointer);
    as_.sub(rax, INT32_MIN);
    as_.k(kScratchMask).vscatterdps(ptr(rax, zmm0, 0, access.displacement), vector(inst.args[3]));
    return;
  }
  assert(isConstant(inst.args[2]) && "this form stores every lane");
  // Chunks of 8 bytes with no gap between them go two at a time.
  const uint32_t together = !isByLane && access.bytes == 8 && access.lanes == 8 ? 2 : 1;
  const uint32_t bytes = together * access.bytes;
  Vec four;
  ChunkPosition extracted{UINT32_MAX, 0};
  for (uint32_t lane = 0; lane < target_.lanes; lane += together) {
    const ChunkPosition chunk = ChunkPosition::of(lane, access.bytes);
    const Vec value = vector(inst.args[3 + chunk.vector]);
    if (isByLane) as_.mov(eax, laneOf(inst.args[1], lane));
    const Mem address = isByLane ? ptr(pointer, rax, 0, access.displacement, bytes)
                                 : addressOf(inst, bytes).cloneAdjusted(int64_t{lane} * access.lanes);
    if (bytes == 16) {
      lane < 4 ? as_.vmovups(address, value.xmm())
               : as_.emit(either(X::kIdVextractf32x4, X::kIdVextractf128), address, value, lane / 4);
      continue;
    }
    if (chunk.vector != extracted.vector || chunk.word / 4 != extracted.word / 4)
      four = partOf(value, chunk.word & ~3u, 4);
    extracted = chunk;
    storeLane(address, four, chunk.word % 4);
  }
}

void X86Encoder::encodePrefetch(const MachineInst& inst) {
  const Id id = inst.imm != 0 ? X::kIdPrefetchw : X::kIdPrefetcht0;
  const bool isByLane = instOf(inst.args[1]).type == Type::Vec;
  if (!isByLane) as_.emit(id, addressOf(inst, 0));
  for (uint32_t lane = 0; isByLane && lane < target_.lanes; ++lane) {
    as_.mov(eax, laneOf(inst.args[1], lane));
    as_.emit(id, ptr(pointerOf(inst), rax));
  }
}

}  // namespace pumice::backend
