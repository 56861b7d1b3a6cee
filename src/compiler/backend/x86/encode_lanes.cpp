// Instructions that move data between lanes, or between lanes and scalars.
#include <algorithm>

#include "compiler/backend/x86/encoder.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;
namespace X = x86::Inst;

/// One lane of a vector that is at home.
Mem X86Encoder::laneOf(Allocation where, uint32_t lane) {
  bool isOneWord = false;
  const Mem memory = home(where, &isOneWord).cloneResized(4);
  return isOneWord ? memory : memory.cloneAdjusted(int64_t{4} * lane);
}

/// It may use rax, which `lane` must not be.
Mem X86Encoder::laneOf(Allocation where, const Gp& lane) {
  bool isOneWord = false;
  Mem memory = home(where, &isOneWord).cloneResized(4);
  if (isOneWord) return memory;
  if (memory.hasBaseLabel()) {
    as_.lea(rax, memory);
    memory = dword_ptr(rax);
  }
  memory.setIndex(lane.r64(), 2);
  return memory;
}

void X86Encoder::encodeAcrossLanes(const MachineInst& inst) {
  const Allocation a = inst.args[0];
  const Allocation b = inst.args[1];
  switch (inst.op) {
    case Op::Any:
      as_.set(encodeTest(inst, Op::Any), al);
      as_.movzx(gp(inst.result), al);
      break;
    case Op::Ballot:
      isAvx512_ ? as_.kmovw(gp(inst.result), mask(a)) : as_.vmovmskps(gp(inst.result), vector(a));
      if (inst.invertsMask) as_.xor_(gp(inst.result), lowBits(target_.lanes));
      break;
    case Op::Splat:
    case Op::LaneBit: encodeSplat(inst); break;
    case Op::Extract:
      if (a.inRegister()) {
        as_.vmovd(gp(inst.result), vector(a).xmm());
      } else {
        as_.mov(gp(inst.result), b.inRegister() ? laneOf(a, gp(b)) : laneOf(a, instOf(b).imm));
      }
      break;
    case Op::Shuffle: as_.emit(X::kIdVpermd, vector(inst.result), vector(b), vectorOperand(a)); break;
    case Op::Shuffle2: encodeShuffle2(inst); break;
    case Op::Permute: encodePermute(inst); break;
    case Op::Zip:
      as_.emit(inst.imm == 0 ? X::kIdVunpcklps : X::kIdVunpckhps, vector(inst.result), vector(a), vectorOperand(b));
      break;
    case Op::Unzip:
      as_.emit(X::kIdVshufps, vector(inst.result), vector(a), vectorOperand(b), inst.imm == 0 ? 0x88 : 0xdd);
      break;
    default: fail(info(inst.op).name, " is not linear IR");
  }
}

void X86Encoder::encodeSplat(const MachineInst& inst) {
  if (inst.op == Op::LaneBit && !isAvx512_ && isConstant(inst.args[0])) {
    Pattern lanes{};
    for (const uint32_t lane : SetBits(instOf(inst.args[0]).imm & lowBits(target_.lanes))) lanes[lane] = UINT32_MAX;
    as_.vmovaps(vector(inst.result), constant(lanes));
    return;
  }
  Operand word = scalarRegisterOrMemory(inst.args[0], rax);
  if (inst.op == Op::Splat && instOf(inst.result).type == Type::Mask) {
    as_.emit(X::kIdImul, eax, word, -1);
    word = eax;
  }
  if (classOf(inst.result) == RegisterClass::Mask) {
    as_.emit(X::kIdKmovw, mask(inst.result), word.isMem() ? Operand(word.as<Mem>().cloneResized(2)) : word);
    return;
  }
  const Vec result = vector(inst.result);
  if (!isAvx512_ && word.isReg()) {
    as_.vmovd(result.xmm(), word.as<Gp>());
    word = result.xmm();
  }
  masked(inst).emit(X::kIdVpbroadcastd, result, word);
  if (inst.op == Op::LaneBit) {
    const Mem ownBits = constant({1, 2, 4, 8, 16, 32, 64, 128});
    as_.vpand(result, result, ownBits);
    as_.vpcmpeqd(result, result, ownBits);
  }
}

void X86Encoder::encodeShuffle2(const MachineInst& inst) {
  const Vec result = vector(inst.result);
  const Vec low = vector(inst.args[0]);
  const Operand high = vectorOperand(inst.args[1]);
  const Vec indices = vector(inst.args[2]);
  if (!isAvx512_) {
    as_.emit(X::kIdVpermd, vector(0), indices, high);
    as_.vpermd(vector(1), indices, low);
    // Bit 3 of an index picks the source, and the blend looks at bit 31.
    as_.vpslld(result, indices, 28);
    as_.vblendvps(result, vector(1), vector(0), result);
  } else if (result == low) {
    as_.emit(X::kIdVpermt2d, result, indices, high);
  } else {
    loadVector(result, inst.args[2]);
    as_.emit(X::kIdVpermi2d, result, low, high);
  }
}

void X86Encoder::encodePermute(const MachineInst& inst) {
  const uint32_t lanes = target_.lanes;
  const Pattern& indices = function_->linear->patterns[inst.imm];
  const Vec result = vector(inst.result);
  const Vec low = vector(inst.args[0]);

  // A permutation that is the same within every four lanes needs no vector of indices.
  uint32_t selector = 0;
  uint32_t fromHigh = 0;
  bool repeats = true;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    repeats = repeats && indices[lane] % lanes == (lane & ~3u) + indices[lane % 4] % 4;
    selector |= indices[lane % 4] % 4 << lane % 4 * 2;
    fromHigh |= indices[lane] / lanes % 2 << lane;
  }
  const auto permuteOne = [&](const Vec& to, const Operand& from) {
    if (repeats) {
      as_.emit(X::kIdVpermilps, to, from, selector);
    } else {
      as_.vmovaps(vector(1), constant(indices));
      as_.emit(X::kIdVpermd, to, vector(1), from);
    }
  };
  if (inst.count == 1 &&
      std::all_of(indices.begin(), indices.begin() + lanes, [](uint32_t index) { return index == 0; })) {
    as_.vpbroadcastd(result, low.xmm());
    return;
  }
  if (inst.count == 1) return permuteOne(result, low);

  const Operand high = vectorOperand(inst.args[1]);
  if (repeats && fromHigh == (0xcccc & lowBits(lanes))) {
    as_.emit(X::kIdVshufps, result, low, high, selector);
    return;
  }
  if (isAvx512_) {
    as_.vmovaps(result == low ? vector(1) : result, constant(indices));
    result == low ? as_.emit(X::kIdVpermt2d, result, vector(1), high) : as_.emit(X::kIdVpermi2d, result, low, high);
    return;
  }
  bool lowStays = true;
  for (uint32_t lane = 0; lane < lanes; ++lane)
    lowStays = lowStays && (indices[lane] >= lanes || indices[lane] == lane);
  permuteOne(vector(0), high);
  if (!lowStays) permuteOne(result, low);
  as_.vblendps(result.ymm(), (lowStays ? low : result).ymm(), ymm0, fromHigh);
}

}  // namespace pumice::backend
