// Instructions that move data between lanes, or between lanes and scalars.
#include <algorithm>

#include "compiler/backend/arm/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace a64;
using A = a64::Inst;
using enum Element;

namespace {

/// A permutation of two registers that needs no table. Lanes 4 to 7 are the second register's.
struct FixedPermutation {
  std::array<uint32_t, 4> lanes;
  asmjit::InstId id;
  Element element = Word;
  int bytes = -1;  ///< Of `ext`.
};

constexpr FixedPermutation kFixedPermutations[] = {
    {{0, 4, 1, 5}, A::kIdZip1_v},         {{2, 6, 3, 7}, A::kIdZip2_v},          {{0, 2, 4, 6}, A::kIdUzp1_v},
    {{1, 3, 5, 7}, A::kIdUzp2_v},         {{0, 4, 2, 6}, A::kIdTrn1_v},          {{1, 5, 3, 7}, A::kIdTrn2_v},
    {{0, 1, 4, 5}, A::kIdZip1_v, Double}, {{2, 3, 6, 7}, A::kIdZip2_v, Double},  {{1, 2, 3, 4}, A::kIdExt_v, Byte, 4},
    {{2, 3, 4, 5}, A::kIdExt_v, Byte, 8}, {{3, 4, 5, 6}, A::kIdExt_v, Byte, 12},
};

/// The four byte indices of word 0 in a table look-up, and what each further word adds.
constexpr uint32_t kFirstWord = 0x03020100;
constexpr uint32_t kNextWord = 0x04040404;

}  // namespace

void NeonEncoder::encodeAcrossLanes(const MachineInst& inst) {
  switch (inst.op) {
    case Op::Any: as_.cset(gp(inst.result), asmjit::imm(inFlags(encodeTest(inst, Op::Any)))); break;
    case Op::Ballot: return encodeBallot(inst);
    case Op::Splat: {
      const bool isMask = instOf(inst.result).type == Type::Mask;
      if (isMask) as_.neg(w16, gp(inst.args[0]));
      return forEachHalf(
          inst, [&](const Vec& result, uint32_t) { as_.dup(result.s4(), isMask ? Gp(w16) : gp(inst.args[0])); });
    }
    case Op::LaneBit: return encodeLaneBit(inst);
    case Op::Extract: return encodeExtract(inst);
    case Op::Shuffle:
    case Op::Shuffle2: return encodeShuffle(inst);
    case Op::Permute: return encodePermute(inst);
    case Op::Zip: return encodeEach(inst, inst.imm == 0 ? A::kIdZip1_v : A::kIdZip2_v, Word);
    case Op::Unzip: return encodeEach(inst, inst.imm == 0 ? A::kIdUzp1_v : A::kIdUzp2_v, Word);
    default: fail(info(inst.op).name, " is not linear IR");
  }
}

void NeonEncoder::narrowMask(const Pair& mask) {
  const Vec narrow = temporary();
  as_.uzp1(narrow.h8(), mask[0].h8(), mask[1].h8());
  as_.xtn(narrow.b8(), narrow.h8());
  as_.fmov(x17, narrow.d());
}

NeonEncoder::Outcome NeonEncoder::testAny(const MachineInst& inst) {
  const Pair mask = pair(inst.args[0]);
  if (inst.invertsMask) {
    narrowMask(mask);
    as_.cmn(x17, 1);
    return {Condition::kNE};
  }
  // The sum of two lanes is 0, -1 or -2, and its high half is zero only for the first.
  const Vec sums = temporary();
  as_.addhn(sums.h4(), mask[0].s4(), mask[1].s4());
  as_.fmov(x17, sums.d());
  return {Condition::kNE, x17};
}

void NeonEncoder::encodeBallot(const MachineInst& inst) {
  const Pair mask = pair(inst.args[0]);
  const Vec ownBits = constant({0x00020001, 0x00080004, 0x00200010, 0x00800040});
  const Vec bits = temporary();
  as_.uzp1(bits.h8(), mask[0].h8(), mask[1].h8());
  as_.emit(inst.invertsMask ? A::kIdBic_v : A::kIdAnd_v, bits.b16(), ownBits.b16(), bits.b16());
  as_.addv(bits.h(), bits.h8());
  as_.fmov(gp(inst.result), bits.s());
}

void NeonEncoder::encodeLaneBit(const MachineInst& inst) {
  const Pair result = pair(inst.result);
  if (isConstant(inst.args[0])) {
    std::array<uint32_t, 8> lanes{};
    for (const uint32_t lane : SetBits(instOf(inst.args[0]).imm & 0xff)) lanes[lane] = UINT32_MAX;
    as_.ldp(result[0].q(), result[1].q(), reach(inPool(lanes), 16, 2));
    return;
  }
  as_.dup(result[0].s4(), gp(inst.args[0]));
  as_.cmtst(result[1].s4(), result[0].s4(), constant({16, 32, 64, 128}).s4());
  as_.cmtst(result[0].s4(), result[0].s4(), constant({1, 2, 4, 8}).s4());
}

void NeonEncoder::encodeExtract(const MachineInst& inst) {
  const Gp result = gp(inst.result);
  const Allocation vector = inst.args[0];
  const Allocation lane = inst.args[1];
  if (vector.inRegister()) {
    as_.umov(result, pair(vector)[instOf(lane).imm / 4 % 2].s(instOf(lane).imm % 4));
  } else if (isUnscopedSplat(instOf(vector).op)) {
    as_.ldr(result, laneOf(vector, 0));
  } else {
    as_.ldr(result, ptr(exactly(home(vector)), gp(lane).x(), asmjit::arm::lsl(2)));
  }
}

// Lane numbers become byte indices, which are kept, since several values are often shuffled alike.
void NeonEncoder::encodeShuffle(const MachineInst& inst) {
  const bool hasTwoSources = inst.op == Op::Shuffle2;
  const Allocation lanes = inst.args[inst.count - 1];
  const Pair low = wholePair(inst.args[0]);
  const Pair high = hasTwoSources ? wholePair(inst.args[1]) : low;
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    const uint64_t which = uint64_t{lanes.value} << 2 | (hasTwoSources ? 2 : 0) | half;
    const Vec indices = cached({Held::ByteIndices, which}, [&](const Vec& to) {
      const auto step = [&](Id id, Element element, const Vec& from, uint32_t bits) {
        const Vec operand = constantSplat(bits);
        as_.emit(id, as(element, to), as(element, from), as(element, operand));
        vectors_.release(operand.id());
      };
      step(A::kIdAnd_v, Byte, pair(lanes)[half], hasTwoSources ? 15 : 7);
      step(A::kIdMul_v, Word, to, kNextWord);
      step(A::kIdOrr_v, Byte, to, kFirstWord);
    });
    as_.tbl(result.b16(), low[0].b16(), low[1].b16(), indices.b16());
    if (!hasTwoSources) return;
    // An index that is out of range leaves its byte as it is.
    const Vec flipped = cached({Held::FlippedIndices, which}, [&](const Vec& to) {
      as_.movi(to.b16(), 32);
      as_.eor(to.b16(), to.b16(), indices.b16());
    });
    as_.tbx(result.b16(), high[0].b16(), high[1].b16(), flipped.b16());
  });
}

/// Each of `lanes` is in the register that `sources` has in the same place.
bool NeonEncoder::permuteAtOnce(const Vec& result, const std::array<Vec, 4>& sources, const Row& lanes) {
  if (std::ranges::count(sources, sources[0]) == 4) {
    const bool isAlike = std::ranges::count(lanes, lanes[0]) == 4;
    const bool stays = lanes == Row{0, 1, 2, 3};
    const bool swapsNeighbours = lanes == Row{1, 0, 3, 2};
    if (isAlike) as_.dup(result.s4(), sources[0].s(lanes[0]));
    if (stays) copy(result, sources[0]);
    if (swapsNeighbours) as_.rev64(result.s4(), sources[0].s4());
    if (isAlike || stays || swapsNeighbours) return true;
  }
  for (const FixedPermutation& fixed : kFixedPermutations) {
    // In every row, the first lane is from the first register and the last from the second.
    const Pair operands{sources[0], sources[3]};
    bool matches = true;
    for (uint32_t i = 0; i < 4; ++i)
      matches = matches && lanes[i] == fixed.lanes[i] % 4 && sources[i] == operands[fixed.lanes[i] / 4];
    if (!matches) continue;
    as_.emit(fixed.id, as(fixed.element, result), as(fixed.element, operands[0]), as(fixed.element, operands[1]),
             fixed.bytes < 0 ? Operand() : Operand(asmjit::imm(fixed.bytes)));
    return true;
  }
  return false;
}

void NeonEncoder::encodePermute(const MachineInst& inst) {
  const Pattern& indices = function_->linear->patterns[inst.imm];
  const std::array<Pair, 2> operands{pair(inst.args[0]), pair(inst.args[1])};
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    std::array<Vec, 4> sources;
    Row lanes{};
    for (uint32_t i = 0; i < 4; ++i) {
      const uint32_t index = indices[4 * half + i];
      sources[i] = operands[index / 8 % 2][index / 4 % 2];
      lanes[i] = index % 4;
    }
    if (permuteAtOnce(result, sources, lanes)) return;

    // One look-up for each operand, in those of its registers that are wanted. The second fills in what the first left.
    Id id = A::kIdTbl_v;
    for (const Pair& operand : std::span(operands).first(operands[0] == operands[1] ? 1 : 2)) {
      const auto isWanted = [&](const Vec& reg) { return std::ranges::count(sources, reg) != 0; };
      const Vec& first = operand[isWanted(operand[0]) ? 0 : 1];
      if (!isWanted(first)) continue;
      Row bytes{};
      for (uint32_t i = 0; i < 4; ++i) {
        const uint32_t word = lanes[i] + (sources[i] == first ? 0 : 4);
        bytes[i] = sources[i] == operand[0] || sources[i] == operand[1] ? kFirstWord + word * kNextWord : UINT32_MAX;
      }
      if (first != operand[1] && isWanted(operand[1])) {
        as_.emit(id, result.b16(), first.b16(), operand[1].b16(), constant(bytes).b16());
      } else {
        as_.emit(id, result.b16(), first.b16(), constant(bytes).b16());
      }
      id = A::kIdTbx_v;
    }
  });
}

}  // namespace pumice::backend
