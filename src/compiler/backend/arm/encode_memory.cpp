// Loads, stores and atomics. NEON has no gather, scatter or masked access, so per-lane accesses read their offsets from
// the stack and use ordinary instructions.
#include "compiler/backend/arm/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace a64;
using A = a64::Inst;

namespace {

/// The low `bytes` of a register.
Vec lowPart(const Vec& reg, uint32_t bytes) {
  switch (bytes) {
    case 1: return reg.b();
    case 2: return reg.h();
    case 4: return reg.s();
    case 8: return reg.d();
    default: return reg.q();
  }
}

/// The element of `bytes` that starts at byte `at`.
Vec elementAt(const Vec& reg, uint32_t at, uint32_t bytes) {
  return bytes == 1 ? reg.b(at) : bytes == 2 ? reg.h(at / 2) : bytes == 4 ? reg.s(at / 4) : reg.d(at / 8);
}

/// The lanes that a StoreVector may store.
struct StoredLanes {
  uint32_t first;
  uint32_t count;

  explicit StoredLanes(LinearAccess access)
      : first(access.lanes == 0 ? 0 : std::countr_zero(access.lanes)),
        count(access.lanes == 0 ? 8 : std::popcount(access.lanes)) {}
  /// Their registers: for four lanes, one twice.
  std::array<Vec, 2> of(const std::array<Vec, 2>& pair) const {
    return {pair[first / 4], pair[(first + count - 1) / 4]};
  }
};

}  // namespace

NeonEncoder::Address NeonEncoder::baseOf(const MachineInst& inst) const {
  const Allocation pointer = inst.args[0];
  return {gp(pointer), inst.op == Op::Prefetch ? 0 : LinearAccess::decode(inst.imm).displacement,
          pointer.inRegister() ? pointer.value : kNoValue};
}

NeonEncoder::Address NeonEncoder::addressOf(const MachineInst& inst) const {
  Address address = baseOf(inst);
  if (!inst.args[1].inRegister()) return address + static_cast<int64_t>(instOf(inst.args[1]).imm);
  address.index = inst.args[1];
  return address;
}

void NeonEncoder::encodeAccess(const MachineInst& inst) {
  const uint32_t bytes = LinearAccess::decode(inst.imm).bytes;
  switch (inst.op) {
    case Op::LoadScalar:
      if (inst.type == Type::Vec) {
        const Pair result = pair(inst.result);
        as_.ld1r(result[0].s4(), ptr(exactly(addressOf(inst))));
        copy(result[1], result[0]);
      } else {
        as_.emit(bytes == 1   ? A::kIdLdrb
                 : bytes == 2 ? A::kIdLdrh
                              : A::kIdLdr,
                 gp(inst.result), reach(addressOf(inst), bytes));
      }
      break;
    case Op::StoreScalar:
      if (inst.type == Type::Vec) {
        as_.str(pair(inst.args[2])[0].s(), reach(addressOf(inst), 4));
      } else {
        const Gp value = gp(inst.args[2]);
        as_.emit(bytes == 1   ? A::kIdStrb
                 : bytes == 2 ? A::kIdStrh
                              : A::kIdStr,
                 bytes == 8 ? value : value.w(), reach(addressOf(inst), bytes));
      }
      break;
    case Op::FetchAdd:
    case Op::CompareSwap: return encodeAtomic(inst);
    case Op::LoadVector:
      return variantOf(inst) == NeonVariant::Structure ? encodeLoadStructure(inst) : encodeLoadVector(inst);
    case Op::LoadChunks: return encodeLoadChunks(inst);
    case Op::StoreVector: return encodeStoreVector(inst);
    case Op::Scatter: return encodeScatter(inst);
    case Op::Prefetch: return encodePrefetch(inst);
    default: fail(info(inst.op).name, " is not linear IR");
  }
}

// These are relaxed: what orders them is a Fence. The result shares no register with an operand.
void NeonEncoder::encodeAtomic(const MachineInst& inst) {
  const Gp result = gp(inst.result);
  const Gp value = gp(inst.args[2]);
  const bool adds = inst.op == Op::FetchAdd;
  // An atomic that is not aligned would fault. Only an invalid shader has one.
  as_.and_(x16, exactly(addressOf(inst)), -uint64_t{result.size()});
  if (armFeatures().atomics) {
    if (!adds) as_.mov(result, gp(inst.args[3]));
    adds ? as_.ldadd(value, result, ptr(x16)) : as_.cas(result, value, ptr(x16));
    return;
  }
  const Label retry = newLabel();
  const Label done = newLabel();
  as_.bind(retry);
  as_.ldxr(result, ptr(x16));
  if (adds) {
    as_.add(sized(x17, inst.type), result, value);
  } else {
    as_.cmp(result, gp(inst.args[3]));
    as_.b(Condition::kNE, done);
  }
  as_.stxr(w30, adds ? sized(x17, inst.type) : value, ptr(x16));
  as_.cbnz(w30, retry);
  as_.bind(done);
}

void NeonEncoder::encodeLoadVector(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Address address = addressOf(inst);
  const auto [low, high] = pair(inst.result);
  if (access.lanes != 0) {
    as_.ldr(low.q(), reach(address, 16));
    as_.ldr(high.q(), reach(address + access.lanes, 16));
  } else if (access.bytes == 4) {
    as_.ldp(low.q(), high.q(), reach(address, 16, 2));
  } else {
    as_.ldr(lowPart(low, 8 * access.bytes), reach(address, 8 * access.bytes));
    if (access.bytes == 1) as_.uxtl(low.h8(), low.b8());
    as_.uxtl2(high.s4(), low.h8());
    as_.uxtl(low.s4(), low.h4());
  }
}

// One instruction gives all words of four structures, in spare registers. The others stay there for their own turn.
void NeonEncoder::encodeLoadStructure(const MachineInst& inst) {
  const auto wanted = std::bit_cast<StructureWord>(inst.imm);
  MachineInst load = inst;
  load.imm = (*function_->linear)[wanted.firstLoad].imm;
  const uint32_t halfBytes = LinearAccess::decode(load.imm).lanes;
  const uint32_t words = halfBytes / 16;
  for (uint32_t half = 0; half < 2; ++half) {
    const auto member = [&](uint32_t word) {
      return Held{Held::Member, uint64_t{wanted.firstLoad} << 3 | half << 2 | word};
    };
    std::optional<uint32_t> reg = vectors_.find([&](const Held& held) { return held == member(wanted.word); });
    if (!reg) {
      const uint32_t first = vectors_.fillRun(words, member);
      std::array<Operand, 5> operands;
      for (uint32_t word = 0; word < words; ++word) operands[word] = v(first + word).s4();
      operands[words] = ptr(exactly(addressOf(load) + int64_t{half} * halfBytes));
      as_.emitOpArray(std::array{A::kIdLd2_v, A::kIdLd3_v, A::kIdLd4_v}[words - 2], operands.data(), words + 1);
      reg = first + wanted.word;
    }
    copy(pair(inst.result)[half], v(*reg));
    vectors_.forget(1u << *reg);
  }
}

/// One lane of a vector that is at home.
Mem NeonEncoder::laneOf(Allocation where, uint32_t lane) {
  return reach(home(where) + (isUnscopedSplat(instOf(where).op) ? 0 : 4 * lane), 4);
}

// It uses x16 and x17.
void NeonEncoder::forEachOffset(const Gp& base, Allocation offsets, uint32_t lanes,
                                FunctionRef<void(uint32_t, const Gp&)> visit) {
  addresses_.pin(1u << base.id());
  while (lanes != 0) {
    const uint32_t lane = std::countr_zero(lanes);
    const bool takesTwo = (lanes >> lane & 3) == 3 && !isUnscopedSplat(instOf(offsets).op);
    takesTwo ? as_.ldp(w16, w17, reach(home(offsets) + 4 * int64_t{lane}, 4, 2)) : as_.ldr(w16, laneOf(offsets, lane));
    visit(lane, x16);
    if (takesTwo) visit(lane + 1, x17);
    lanes &= ~((takesTwo ? 3u : 1u) << lane);
  }
  addresses_.pin(0);
}

// Only the low end of a register can be reached with an index, and loading it clears the rest. It overwrites `offset`.
void NeonEncoder::transferChunk(bool stores, const Vec& reg, uint32_t at, uint32_t bytes, const Gp& base,
                                const Gp& offset) {
  if (at == 0) {
    as_.emit(stores ? A::kIdStr_v : A::kIdLdr_v, lowPart(reg, bytes), ptr(base, offset));
    return;
  }
  as_.add(offset, base, offset);
  as_.emit(stores ? A::kIdSt1_v : A::kIdLd1_v, elementAt(reg, at, bytes), ptr(offset));
}

void NeonEncoder::encodeLoadChunks(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const Pair result = pair(inst.result);
  const bool hasHighWords = instOf(inst.args[0]).type == Type::Vec;
  // Where each lane has a whole address, the displacement takes the place of the pointer.
  addresses_.offer(kAddressRegisters);
  const Gp base = hasHighWords ? x(addresses_.take()) : exactly(baseOf(inst));
  if (hasHighWords) as_.mov(base, access.displacement);
  uint32_t at = 0;
  forEachOffset(base, inst.args[1], access.lanes, [&](uint32_t lane, const Gp& offset) {
    if (hasHighWords) {
      as_.ldr(w30, laneOf(inst.args[0], lane));
      as_.add(offset, offset, x30, asmjit::arm::lsl(32));
    }
    if (access.bytes == 32) {
      as_.add(offset, base, offset);
      as_.ldp(result[0].q(), result[1].q(), ptr(offset));
    } else {
      transferChunk(false, result[at / 16], at % 16, access.bytes, base, offset);
    }
    at += access.bytes;
  });
}

void NeonEncoder::encodeStoreVector(const MachineInst& inst) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const StoredLanes lanes(access);
  const uint32_t bytes = access.bytes * lanes.count;
  const Mem address = bytes == 32 ? reach(addressOf(inst), 16, 2) : reach(addressOf(inst), bytes);
  const bool isMasked = inst.args[3].inRegister();
  Pair value = lanes.of(pair(inst.args[2]));

  Label done;
  if (isMasked && access.bytes == 4 && (inst.flags & kMayRewrite) != 0) {
    const Pair mask = lanes.of(pair(inst.args[3]));
    const Pair merged{temporary(), temporary()};
    bytes == 32 ? as_.ldp(merged[0].q(), merged[1].q(), address) : as_.ldr(merged[0].q(), address);
    for (uint32_t half = 0; half < lanes.count / 4; ++half)
      as_.emit(inst.invertsMask ? A::kIdBif_v : A::kIdBit_v, merged[half].b16(), value[half].b16(), mask[half].b16());
    value = merged;
  } else if (isMasked) {
    done = newLabel();
    storeActiveLanes(inst, address, done);
  }
  if (access.bytes < 4) {
    const Vec narrow = temporary();
    as_.uzp1(narrow.h8(), value[0].h8(), value[1].h8());
    if (access.bytes == 1) as_.xtn(narrow.b8(), narrow.h8());
    value[0] = narrow;
  }
  bytes == 32 ? as_.stp(value[0].q(), value[1].q(), address) : as_.str(lowPart(value[0], bytes), address);
  // The other path touches no spare register, so what they hold stays known.
  if (done.isValid()) as_.bind(done);
}

/// Unless every lane is active, goes aside to store them one by one, and then to `done`.
void NeonEncoder::storeActiveLanes(const MachineInst& inst, const Mem& address, const Label& done) {
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const StoredLanes lanes(access);
  const Pair value = lanes.of(pair(inst.args[2]));
  const Label partial = newLabel();
  narrowMask(lanes.of(pair(inst.args[3])));
  if (!inst.invertsMask) as_.mvn(x17, x17);
  branch({Condition::kNE, x17}, partial);
  later([=, this] {
    bind(partial);
    if (address.hasIndex()) {
      as_.add(x16, x(address.baseId()), x(address.indexId()));
    } else {
      addConstant(x16, x(address.baseId()), address.offset());
    }
    for (uint32_t lane = 0; lane < lanes.count; ++lane) {
      const Label skip = newLabel();
      if (lane != 0) as_.add(x16, x16, access.bytes);
      as_.tbnz(x17, 8 * lane, skip);
      as_.st1(elementAt(value[lane / 4], lane % 4 * 4, access.bytes), ptr(x16));
      as_.bind(skip);
    }
    as_.b(done);
  });
}

void NeonEncoder::encodeScatter(const MachineInst& inst) {
  assert(instOf(inst.args[2]).op == Op::Const && "this form stores every lane");
  const LinearAccess access = LinearAccess::decode(inst.imm);
  const auto registerOf = [&](uint32_t lane) {
    return pair(inst.args[3 + ChunkPosition::of(lane, access.bytes).vector])[lane / 4];
  };
  const auto byteOf = [&](uint32_t lane) { return ChunkPosition::of(lane, access.bytes).word % 4 * 4; };
  if (instOf(inst.args[1]).type == Type::Vec) {
    const Gp base = exactly(baseOf(inst));
    return forEachOffset(base, inst.args[1], lowBits(target_.lanes), [&](uint32_t lane, const Gp& offset) {
      transferChunk(true, registerOf(lane), byteOf(lane), access.bytes, base, offset);
    });
  }
  // Chunks of 8 or 16 bytes with no gap between them go two registers at a time.
  const uint32_t perRegister = 16 / access.bytes;
  const bool isDense = access.bytes >= 8 && access.lanes == access.bytes;
  for (uint32_t lane = 0; lane < target_.lanes; lane += isDense ? 2 * perRegister : 1) {
    const Address address = addressOf(inst) + int64_t{lane} * access.lanes;
    if (isDense) {
      as_.stp(registerOf(lane).q(), registerOf(lane + perRegister).q(), reach(address, 16, 2));
    } else if (byteOf(lane) == 0) {
      as_.str(lowPart(registerOf(lane), access.bytes), reach(address, access.bytes));
    } else {
      as_.st1(elementAt(registerOf(lane), byteOf(lane), access.bytes), ptr(exactly(address)));
    }
  }
}

// Debian 12's asmjit lacks this instruction, so it is spelled out: `prfm pldl1keep, [base, index]`, or pstl1keep.
void NeonEncoder::encodePrefetch(const MachineInst& inst) {
  const auto prefetch = [&](const Gp& base, const Gp& index) {
    as_.embedUInt32(0xf8a06800 | index.id() % 32 << 16 | base.id() << 5 | (inst.imm != 0 ? 0x10 : 0));
  };
  if (instOf(inst.args[1]).type != Type::Vec) return prefetch(exactly(addressOf(inst)), xzr);
  const Gp base = gp(inst.args[0]);
  forEachOffset(base, inst.args[1], lowBits(target_.lanes),
                [&](uint32_t, const Gp& offset) { prefetch(base, offset); });
}

}  // namespace pumice::backend
