// Vector arithmetic, and the logic of masks.
#include <utility>

#include "compiler/backend/arm/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace a64;
using A = a64::Inst;
using enum Element;

namespace {

/// An opcode that is one instruction for each half.
struct Instruction {
  Op op = Op::Undef;
  asmjit::InstId id = 0;
  Element element = Word;  ///< For doubles, a Word becomes a Double.
};

constexpr Instruction kInstructions[] = {
    {Op::Add, A::kIdAdd_v},
    {Op::Sub, A::kIdSub_v},
    {Op::And, A::kIdAnd_v, Byte},
    {Op::Or, A::kIdOrr_v, Byte},
    {Op::Xor, A::kIdEor_v, Byte},
    {Op::AndNot, A::kIdBic_v, Byte},
    {Op::Not, A::kIdMvn_v, Byte},
    {Op::UMin, A::kIdUmin_v},
    {Op::UMax, A::kIdUmax_v},
    {Op::SMin, A::kIdSmin_v},
    {Op::SMax, A::kIdSmax_v},
    {Op::Clz, A::kIdClz_v},
    {Op::FAdd, A::kIdFadd_v},
    {Op::FSub, A::kIdFsub_v},
    {Op::FDiv, A::kIdFdiv_v},
    {Op::FNeg, A::kIdFneg_v},
    {Op::FSqrt, A::kIdFsqrt_v},
    {Op::FRound, A::kIdFrintn_v},
    {Op::FFloor, A::kIdFrintm_v},
    {Op::FCeil, A::kIdFrintp_v},
    {Op::FTrunc, A::kIdFrintz_v},
    {Op::SToF, A::kIdScvtf_v},
    {Op::UToF, A::kIdUcvtf_v},
    {Op::FToSSat, A::kIdFcvtzs_v},
    {Op::FToUSat, A::kIdFcvtzu_v},
    {Op::Add16, A::kIdAdd_v, Half},
    {Op::Sub16, A::kIdSub_v, Half},
    {Op::Mul16, A::kIdMul_v, Half},
    {Op::SubSat16, A::kIdUqsub_v, Half},
};

constexpr auto kInstructionOf = [] {
  std::array<Instruction, std::size(kOpInfo)> rows{};
  for (const Instruction& row : kInstructions) rows[static_cast<size_t>(row.op)] = row;
  return rows;
}();

/// `a < b` is `b > a`. With zero on the right there is also the "less" form; the unsigned have no form with zero.
struct Comparison {
  asmjit::InstId reversed;
  asmjit::InstId withZero = 0;
};

Comparison comparisonOf(Op op) {
  switch (op) {
    case Op::Eq: return {A::kIdCmeq_v, A::kIdCmeq_v};
    case Op::ULt: return {A::kIdCmhi_v};
    case Op::ULe: return {A::kIdCmhs_v};
    case Op::SLt: return {A::kIdCmgt_v, A::kIdCmlt_v};
    case Op::SLe: return {A::kIdCmge_v, A::kIdCmle_v};
    case Op::FEq:
    case Op::FNe: return {A::kIdFcmeq_v, A::kIdFcmeq_v};
    case Op::FLt: return {A::kIdFcmgt_v, A::kIdFcmlt_v};
    case Op::FLe: return {A::kIdFcmge_v, A::kIdFcmle_v};
    default: fail("no vector form of ", info(op).name);
  }
}

}  // namespace

void NeonEncoder::forEachHalf(const MachineInst& inst, FunctionRef<void(const Vec&, uint32_t)> encodeHalf) {
  const Pair result = pair(inst.result);
  if (result[1] != result[0]) encodeHalf(result[1], 1);
  encodeHalf(result[0], 0);
}

void NeonEncoder::encodeVector(const MachineInst& inst) {
  if (!encodeVariant(inst) && !encodeSequence(inst)) encodeRow(inst, inst.op, Word);
  if (inst.inverted) forEachHalf(inst, [&](const Vec& result, uint32_t) { as_.mvn(result.b16(), result.b16()); });
}

/// The opcodes that floats and doubles share, and the rows of the table.
void NeonEncoder::encodeRow(const MachineInst& inst, Op op, Element floats) {
  if (info(op).result == ResultRule::Bool) return encodeCompare(inst, op, floats);
  switch (op) {
    case Op::FMul: return encodeProduct(inst, A::kIdFmul_v, floats);
    case Op::Fma: return encodeProduct(inst, inst.negatesProduct ? A::kIdFmls_v : A::kIdFmla_v, floats);
    case Op::FMin:
    case Op::FMax: return encodeExtreme(inst, op, floats);
    case Op::FToS: return encodeConversion(inst, A::kIdFcvtzs_v, floats);
    case Op::FRoundToS: return encodeConversion(inst, A::kIdFcvtns_v, floats);
    default: break;
  }
  const Instruction& row = kInstructionOf[static_cast<size_t>(op)];
  if (row.id == 0) fail("no vector form of ", info(op).name);
  encodeEach(inst, row.id, row.element == Word ? floats : row.element);
}

void NeonEncoder::startSum(const MachineInst& inst) {
  const Allocation start = inst.args[inst.count - 1];
  if (start.inRegister() || instOf(start).op != Op::Table) return loadVector(pair(inst.result), start);
  const Vec lane = wordInLane(start);
  forEachHalf(inst, [&](const Vec& result, uint32_t) { as_.dup(result.s4(), lane); });
}

/// One instruction for each half, on the first operand and on `last`, or else on the second operand if there is one.
void NeonEncoder::encodeEach(const MachineInst& inst, Id id, Element element, const Operand& last) {
  const Pair a = source(inst.args[0]);
  const bool hasSecond = last.isNone() && inst.count > 1;
  const Pair b = hasSecond ? source(inst.args[1]) : a;
  if (inst.accumulates) startSum(inst);
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    as_.emit(id, as(element, result), as(element, a[half]), hasSecond ? as(element, b[half]) : last);
  });
}

// A factor that is the same in every lane needs no register of its own: the instruction takes it from one lane.
void NeonEncoder::encodeProduct(const MachineInst& inst, Id id, Element element) {
  const bool swaps = !inst.args[0].inRegister() && variantOf(inst) != NeonVariant::ByLane;
  const Allocation factor = inst.args[swaps ? 0 : 1];
  const Pair a = source(inst.args[swaps ? 1 : 0]);
  Pair b;
  if (!factor.inRegister() && element == Word) {
    b.fill(wordInLane(factor));
  } else {
    b = source(factor);
    for (Vec& half : b) half = variantOf(inst) == NeonVariant::ByLane ? Vec(half.s(inst.imm)) : as(element, half);
  }
  if (inst.accumulates) startSum(inst);
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    as_.emit(id, as(element, result), as(element, a[half]), b[half]);
  });
}

bool NeonEncoder::encodeVariant(const MachineInst& inst) {
  switch (variantOf(inst)) {
    case NeonVariant::TestBits: encodeEach(inst, A::kIdCmtst_v, Word); break;
    case NeonVariant::Absolute: encodeEach(inst, A::kIdFabs_v, Word); break;
    case NeonVariant::LowHalves: encodeEach(inst, A::kIdTrn1_v, Half); break;
    case NeonVariant::HighHalves: encodeEach(inst, A::kIdTrn2_v, Half); break;
    case NeonVariant::ShiftInsert: encodeEach(inst, A::kIdSli_v, Word, asmjit::imm(inst.imm)); break;
    case NeonVariant::ShiftAdd: encodeEach(inst, A::kIdUsra_v, Word, asmjit::imm(inst.imm)); break;
    case NeonVariant::MultiplyAdd: encodeProduct(inst, A::kIdMla_v, Word); break;
    case NeonVariant::UnsignedDot:
    case NeonVariant::SignedDot: {
      const Id id = variantOf(inst) == NeonVariant::SignedDot ? A::kIdSdot_v : A::kIdUdot_v;
      const Pair a = source(inst.args[0]);
      const Pair b = source(inst.args[1]);
      if (inst.accumulates) startSum(inst);
      forEachHalf(inst, [&](const Vec& result, uint32_t half) {
        if (!inst.accumulates) as_.movi(result.b16(), 0);
        as_.emit(id, result.s4(), a[half].b16(), b[half].b16());
      });
      break;
    }
    default: return false;
  }
  return true;
}

/// Encodes the opcodes on integers that are not just a row of the table.
bool NeonEncoder::encodeSequence(const MachineInst& inst) {
  const auto then = [&](Id id, Element to, Element from) {
    forEachHalf(inst, [&](const Vec& result, uint32_t) { as_.emit(id, as(to, result), as(from, result)); });
  };
  switch (inst.op) {
    case Op::Select: {
      const Pair mask = source(inst.args[0]);
      const Pair chosen = source(inst.args[1]);
      const Pair other = source(inst.args[2]);
      forEachHalf(inst,
                  [&](const Vec& result, uint32_t half) { blend(result, mask[half], chosen[half], other[half]); });
      break;
    }
    case Op::Mul: encodeProduct(inst, A::kIdMul_v, Word); break;
    case Op::Shl:
    case Op::LShr:
    case Op::AShr:
    case Op::Shl16:
    case Op::LShr16: encodeShift(inst); break;
    case Op::MulQ15:
      variantOf(inst) == NeonVariant::CannotSaturate ? encodeEach(inst, A::kIdSqrdmulh_v, Half)
                                                     : encodeWideProducts(inst);
      break;
    case Op::UMulHi:
    case Op::UMulHi16:
    case Op::Dot16: encodeWideProducts(inst); break;
    case Op::PickBytes: {
      // A look-up numbers bytes within 16, so lane 1 adds 4 to each pick. One that is out of range gives zero.
      const uint32_t picks = inst.imm & 0x83838383;
      const Vec indices = constant({picks, picks + 0x04040404, picks + 0x08080808, picks + 0x0c0c0c0c});
      encodeEach(inst, A::kIdTbl_v, Byte, indices.b16());
      break;
    }
    case Op::PopCount:
      encodeEach(inst, A::kIdCnt_v, Byte);
      then(A::kIdUaddlp_v, Half, Byte);
      then(A::kIdUaddlp_v, Word, Half);
      break;
    case Op::BitReverse:
    case Op::Ctz:
      encodeEach(inst, A::kIdRbit_v, Byte);
      then(A::kIdRev32_v, Byte, Byte);
      if (inst.op == Op::Ctz) then(A::kIdClz_v, Word, Word);
      break;
    case Op::HalfToF: encodeHalfToFloat(inst); break;
    case Op::FToHalf: {
      const Pair a = source(inst.args[0]);
      forEachHalf(inst, [&](const Vec& result, uint32_t half) {
        as_.fcvtn(result.h4(), a[half].s4());
        as_.uxtl(result.s4(), result.h4());
      });
      break;
    }
    default: return false;
  }
  return true;
}

// A shift to the right by a vector is one to the left by its negation.
void NeonEncoder::encodeShift(const MachineInst& inst) {
  const bool isPacked = has(inst.op, kPacked);
  if (isPacked || isConstant(inst.args[1])) {
    const uint64_t count = isPacked ? inst.imm % 16 : instOf(inst.args[1]).imm % 32;
    const bool isLeft = inst.op == Op::Shl || inst.op == Op::Shl16 || count == 0;
    const Id right = inst.op == Op::AShr ? A::kIdSshr_v : A::kIdUshr_v;
    return encodeEach(inst, isLeft ? A::kIdShl_v : right, isPacked ? Half : Word, asmjit::imm(count));
  }
  if (inst.op == Op::Shl) return encodeEach(inst, A::kIdUshl_v, Word);
  const Pair a = source(inst.args[0]);
  const Pair counts = source(inst.args[1]);
  const Vec negated = temporary();
  bool isNegated = false;
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    if (!std::exchange(isNegated, counts[0] == counts[1])) as_.neg(negated.s4(), counts[half].s4());
    as_.emit(inst.op == Op::AShr ? A::kIdSshl_v : A::kIdUshl_v, result.s4(), a[half].s4(), negated.s4());
  });
}

/// Multiplies to twice the width, which takes two registers, and then narrows again.
void NeonEncoder::encodeWideProducts(const MachineInst& inst) {
  std::array<Pair, 4> args;
  for (uint32_t i = 0; i < inst.count; ++i) args[i] = source(inst.args[i]);
  const Vec low = temporary();
  const Vec high = temporary();
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    const Vec a = args[0][half];
    const Vec b = args[1][half];
    if (inst.op == Op::UMulHi) {
      as_.umull(low.d2(), a.s2(), b.s2());
      as_.umull2(high.d2(), a.s4(), b.s4());
      as_.uzp2(result.s4(), low.s4(), high.s4());
      return;
    }
    const bool isSigned = inst.op != Op::UMulHi16;
    as_.emit(isSigned ? A::kIdSmull_v : A::kIdUmull_v, low.s4(), a.h4(), b.h4());
    as_.emit(isSigned ? A::kIdSmull2_v : A::kIdUmull2_v, high.s4(), a.h8(), b.h8());
    if (variantOf(inst) == NeonVariant::SumOfDots) {
      as_.smlal(low.s4(), args[2][half].h4(), args[3][half].h4());
      as_.smlal2(high.s4(), args[2][half].h8(), args[3][half].h8());
    }
    if (inst.op == Op::MulQ15) {
      as_.rshrn(result.h4(), low.s4(), 15);
      as_.rshrn2(result.h8(), high.s4(), 15);
    } else {
      isSigned ? as_.addp(result.s4(), low.s4(), high.s4()) : as_.uzp2(result.h8(), low.h8(), high.h8());
    }
  });
}

// The three forms differ in which operand they overwrite.
void NeonEncoder::blend(const Vec& result, const Vec& mask, const Vec& chosen, const Vec& other) {
  if (result == other) {
    as_.bit(result.b16(), chosen.b16(), mask.b16());
  } else if (result == chosen) {
    as_.bif(result.b16(), other.b16(), mask.b16());
  } else {
    copy(result, mask);
    as_.bsl(result.b16(), chosen.b16(), other.b16());
  }
}

void NeonEncoder::encodeCompare(const MachineInst& inst, Op op, Element element) {
  const Comparison comparison = comparisonOf(op);
  const auto isZero = [&](Allocation arg) {
    return comparison.withZero != 0 && isConstant(arg) && instOf(arg).imm == 0;
  };
  if (isZero(inst.args[1])) {
    encodeEach(inst, comparison.withZero, element, asmjit::imm(0));
  } else {
    MachineInst reversed = inst;
    std::swap(reversed.args[0], reversed.args[1]);
    encodeEach(reversed, comparison.reversed, element, isZero(inst.args[0]) ? Operand(asmjit::imm(0)) : Operand());
  }
  if (op == Op::FNe) forEachHalf(inst, [&](const Vec& result, uint32_t) { as_.mvn(result.b16(), result.b16()); });
}

void NeonEncoder::encodeExtreme(const MachineInst& inst, Op op, Element element) {
  const bool isMin = op == Op::FMin;
  if (variantOf(inst) == NeonVariant::OfNumbers)
    return encodeEach(inst, isMin ? A::kIdFminnm_v : A::kIdFmaxnm_v, element);
  const Pair a = source(inst.args[0]);
  const Pair b = source(inst.args[1]);
  const Vec spare = temporary();
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    const Vec leftWins = result == a[half] || result == b[half] ? spare : result;
    as_.fcmgt(as(element, leftWins), as(element, isMin ? b[half] : a[half]), as(element, isMin ? a[half] : b[half]));
    blend(result, leftWins, a[half], b[half]);
    // Any arithmetic flushes a denormal.
    if (variantOf(inst) != NeonVariant::Unflushed)
      as_.fmax(as(element, result), as(element, result), as(element, result));
  });
}

// Whatever does not fit is first replaced by -2^31.
void NeonEncoder::encodeConversion(const MachineInst& inst, Id id, Element element) {
  if (variantOf(inst) == NeonVariant::CannotSaturate) return encodeEach(inst, id, element);
  const Pair a = source(inst.args[0]);
  const Vec lowest = element == Word ? constantSplat(0xcf000000) : constant({0, 0xc1e00000, 0, 0xc1e00000});
  const Vec fitted = temporary();
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    as_.facgt(as(element, fitted), as(element, lowest), as(element, a[half]));
    as_.bsl(fitted.b16(), a[half].b16(), lowest.b16());
    as_.emit(id, as(element, result), as(element, fitted));
  });
}

void NeonEncoder::encodeHalfToFloat(const MachineInst& inst) {
  const Pair a = source(inst.args[0]);
  const Vec halves = temporary();
  if (inst.roundsToHalf) {
    as_.fcvtn(halves.h4(), a[0].s4());
    as_.fcvtn2(halves.h8(), a[1].s4());
  } else {
    as_.emit(inst.takesHighHalf ? A::kIdUzp2_v : A::kIdUzp1_v, halves.h8(), a[0].h8(), a[1].h8());
  }
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    half == 0 ? as_.fcvtl(result.s4(), halves.h4()) : as_.fcvtl2(result.s4(), halves.h8());
  });
}

void NeonEncoder::encodeDouble(const MachineInst& inst) {
  const auto op = static_cast<Op>(inst.imm);
  if (op == Op::FToS) {
    encodeRow(inst, op, Double);
    const Vec lowWords = constant({UINT32_MAX, 0, UINT32_MAX, 0});
    return forEachHalf(inst,
                       [&](const Vec& result, uint32_t) { as_.and_(result.b16(), result.b16(), lowWords.b16()); });
  }
  if (op != Op::FNarrow && op != Op::FWiden && op != Op::SToDouble) return encodeRow(inst, op, Double);
  const Pair a = source(inst.args[0]);
  forEachHalf(inst, [&](const Vec& result, uint32_t half) {
    as_.emit(op == Op::FNarrow ? A::kIdFcvtn_v : A::kIdXtn_v, result.s2(), a[half].d2());
    const Id widen = op == Op::FNarrow ? A::kIdUxtl_v : op == Op::FWiden ? A::kIdFcvtl_v : A::kIdSxtl_v;
    as_.emit(widen, result.d2(), result.s2());
    if (op == Op::SToDouble) as_.scvtf(result.d2(), result.d2());
  });
}

}  // namespace pumice::backend
