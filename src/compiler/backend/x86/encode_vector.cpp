// Vector arithmetic. On AVX2 a Mask is a vector with all ones or zero in each lane.
#include <algorithm>

#include "compiler/backend/x86/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;
namespace X = x86::Inst;

namespace {

/// An opcode that is one instruction.
struct Row {
  Op op = Op::Undef;
  asmjit::InstId avx512 = 0;
  asmjit::InstId avx2 = 0;  ///< Zero if it is the same.
  asmjit::InstId forDoubles = 0;
  int imm = -1;
};

constexpr int kQuiet = 8;  // Rounding raises no precision exception.
constexpr Row kRows[] = {
    {Op::Add, X::kIdVpaddd},
    {Op::Sub, X::kIdVpsubd},
    {Op::Mul, X::kIdVpmulld},
    {Op::And, X::kIdVpandd, X::kIdVpand},
    {Op::Or, X::kIdVpord, X::kIdVpor},
    {Op::Xor, X::kIdVpxord, X::kIdVpxor},
    {Op::AndNot, X::kIdVpandnd, X::kIdVpandn},
    {Op::Shl, X::kIdVpsllvd},
    {Op::LShr, X::kIdVpsrlvd},
    {Op::AShr, X::kIdVpsravd},
    {Op::UMin, X::kIdVpminud},
    {Op::UMax, X::kIdVpmaxud},
    {Op::SMin, X::kIdVpminsd},
    {Op::SMax, X::kIdVpmaxsd},
    {Op::FAdd, X::kIdVaddps, 0, X::kIdVaddpd},
    {Op::FSub, X::kIdVsubps, 0, X::kIdVsubpd},
    {Op::FMul, X::kIdVmulps, 0, X::kIdVmulpd},
    {Op::FDiv, X::kIdVdivps, 0, X::kIdVdivpd},
    {Op::FSqrt, X::kIdVsqrtps, 0, X::kIdVsqrtpd},
    {Op::FMin, X::kIdVminps, 0, X::kIdVminpd},
    {Op::FMax, X::kIdVmaxps, 0, X::kIdVmaxpd},
    {Op::FRound, X::kIdVrndscaleps, X::kIdVroundps, 0, kQuiet | 0},
    {Op::FFloor, X::kIdVrndscaleps, X::kIdVroundps, 0, kQuiet | 1},
    {Op::FCeil, X::kIdVrndscaleps, X::kIdVroundps, 0, kQuiet | 2},
    {Op::FTrunc, X::kIdVrndscaleps, X::kIdVroundps, 0, kQuiet | 3},
    {Op::SToF, X::kIdVcvtdq2ps},
    {Op::UToF, X::kIdVcvtudq2ps},
    {Op::FToS, X::kIdVcvttps2dq, 0, X::kIdVcvttpd2dq},
    {Op::FRoundToS, X::kIdVcvtps2dq},
    {Op::FNarrow, 0, 0, X::kIdVcvtpd2ps},
    {Op::SToDouble, 0, 0, X::kIdVcvtdq2pd},
    {Op::FWiden, 0, 0, X::kIdVcvtps2pd},
    {Op::Add16, X::kIdVpaddw},
    {Op::Sub16, X::kIdVpsubw},
    {Op::Mul16, X::kIdVpmullw},
    {Op::UMulHi16, X::kIdVpmulhuw},
    {Op::MulQ15, X::kIdVpmulhrsw},
    {Op::Dot16, X::kIdVpmaddwd},
    {Op::SubSat16, X::kIdVpsubusw},
};

constexpr auto kRowOf = [] {
  std::array<Row, std::size(kOpInfo)> rows{};
  for (const Row& row : kRows) rows[static_cast<size_t>(row.op)] = row;
  return rows;
}();

constexpr ByteTable kBitsInNibble{0x02010100, 0x03020201, 0x03020201, 0x04030302};
constexpr ByteTable kReversedToLowNibble{0x0c040800, 0x0e060a02, 0x0d050901, 0x0f070b03};
constexpr ByteTable kReversedToHighNibble{0xc0408000, 0xe060a020, 0xd0509010, 0xf070b030};

/// The predicate of vcmpps or vpcmpd, for the operands as they are or swapped.
int predicateOf(Op op, bool swapped) {
  switch (op) {
    case Op::Eq:
    case Op::FEq: return 0;
    case Op::Ne:
    case Op::FNe: return 4;
    case Op::FLt: return swapped ? 0x1e : 0x11;
    case Op::FLe: return swapped ? 0x1d : 0x12;
    case Op::ULt:
    case Op::SLt: return swapped ? 6 : 1;
    default: return swapped ? 5 : 2;
  }
}

}  // namespace

/// The assembler, set to apply the instruction's mask to what is emitted next.
Assembler& X86Encoder::masked(const MachineInst& inst) {
  if (inst.masking == Masking::None) return as_;
  if (inst.masking == Masking::Merge) {
    loadVector(vector(inst.result), inst.args[inst.count - 1]);
    return as_.k(mask(inst.args[inst.count - 2]));
  }
  as_.k(mask(inst.args[inst.count - 1]));
  return classOf(inst.result) == RegisterClass::Mask ? as_ : as_.z();
}

void X86Encoder::encodeVector(const MachineInst& inst) {
  encodeVectorOperation(inst);
  if (inst.inverted) as_.vpxor(vector(inst.result), vector(inst.result), constantSplat(UINT32_MAX));
}

void X86Encoder::encodeVectorOperation(const MachineInst& inst) {
  if (info(inst.op).result == ResultRule::Bool) return encodeCompare(inst);
  if (inst.isTernary) return encodeTernary(inst);
  if (encodeVectorSequence(inst)) return;
  const Row& row = kRowOf[static_cast<size_t>(inst.op)];
  const Id id = either(row.avx512, row.avx2 != 0 ? row.avx2 : row.avx512);
  if (id == 0) fail("no vector form of ", info(inst.op).name);
  const Vec result = vector(inst.result);
  if (info(inst.op).operands == 1) {
    const Operand a = vectorOperand(inst.args[0]);
    row.imm < 0 ? masked(inst).emit(id, result, a) : masked(inst).emit(id, result, a, row.imm);
    return;
  }
  const bool swaps = inst.op == Op::AndNot || !inst.args[0].inRegister();
  const Operand last = vectorOperand(inst.args[swaps ? 0 : 1], !has(inst.op, kPacked));
  masked(inst).emit(id, result, vector(inst.args[swaps ? 1 : 0]), last);
}

/// Encodes the opcodes that are not just a row of the table.
bool X86Encoder::encodeVectorSequence(const MachineInst& inst) {
  const Vec result = vector(inst.result);
  const Vec a = vector(inst.args[0]);
  const Vec first = vector(0);
  const Vec second = vector(1);
  const Id exclusiveOr = either(X::kIdVpxord, X::kIdVpxor);
  switch (inst.op) {
    case Op::Select: encodeBlend(inst); break;
    case Op::Fma: encodeFma(inst); break;
    case Op::Or: {
      if (!inst.joinsHalves) return false;
      const bool swaps = !inst.args[0].inRegister();
      as_.emit(X::kIdVpblendw, result, vector(inst.args[swaps ? 1 : 0]), vectorOperand(inst.args[swaps ? 0 : 1]),
               swaps ? 0x55 : 0xaa);
      break;
    }
    case Op::Not: as_.emit(exclusiveOr, result, a, constantSplat(UINT32_MAX)); break;
    case Op::FNeg: masked(inst).emit(X::kIdVxorps, result, a, constantSplat(0x80000000)); break;
    case Op::Shl16: as_.vpsllw(result, a, inst.imm % 16); break;
    case Op::LShr16: as_.vpsrlw(result, a, inst.imm % 16); break;
    case Op::Shl:
    case Op::LShr:
    case Op::AShr:
      if (!isConstant(inst.args[1])) return false;
      masked(inst).emit(inst.op == Op::Shl    ? X::kIdVpslld
                        : inst.op == Op::LShr ? X::kIdVpsrld
                                              : X::kIdVpsrad,
                        result, a, instOf(inst.args[1]).imm % 32);
      break;
    case Op::PickBytes: pickBytes(result, a, inst.imm); break;
    case Op::UMulHi: encodeMultiplyHigh(inst); break;
    case Op::PopCount:
      // The two products add up each lane's four bytes.
      sumNibbles(result, a, kBitsInNibble, kBitsInNibble);
      as_.vpmaddubsw(result, result, constantSplat(0x01010101, false));
      as_.vpmaddwd(result, result, constantSplat(0x00010001, false));
      break;
    case Op::BitReverse:
      pickBytes(result, a, 0x00010203);
      sumNibbles(result, result, kReversedToHighNibble, kReversedToLowNibble);
      break;
    case Op::UToF:
      if (isAvx512_) return false;
      // Each half converts exactly, so `high * 65536 + low` rounds once.
      as_.vpsrld(first, a, 16);
      as_.vpand(second, a, constantSplat(0xffff));
      as_.vcvtdq2ps(first, first);
      as_.vcvtdq2ps(result, second);
      as_.vfmadd231ps(result, first, constantSplat(std::bit_cast<uint32_t>(65536.0f)));
      break;
    case Op::HalfToF:
      if (inst.roundsToHalf) {
        as_.vcvtps2ph(halfOf(first), a, kQuiet);
      } else {
        packHalves(first, a, inst.takesHighHalf);
      }
      as_.vcvtph2ps(result, halfOf(first));
      break;
    case Op::FToHalf:
      as_.vcvtps2ph(halfOf(first), a, kQuiet);
      as_.vpmovzxwd(result, halfOf(first));
      break;
    default: return false;
  }
  return true;
}

// vpshufb numbers bytes within 16, so lane 1 adds 4 to each pick. Bit 7 gives zero.
void X86Encoder::pickBytes(const Vec& to, const Vec& from, uint32_t picks) {
  Pattern lanes{};
  for (uint32_t lane = 0; lane < target_.lanes; ++lane) lanes[lane] = (picks & 0x83838383) + lane % 4 * 0x04040404;
  as_.vpshufb(to, from, constant(lanes));
}

/// Replaces each byte with the sum of what two tables give for its low and its high four bits.
void X86Encoder::sumNibbles(const Vec& to, const Vec& from, const ByteTable& low, const ByteTable& high) {
  const auto lookUp = [&](const Vec& looked, const Vec& bytes, const ByteTable& table) {
    Pattern lanes{};
    for (uint32_t lane = 0; lane < target_.lanes; ++lane) lanes[lane] = table[lane % 4];
    as_.emit(either(X::kIdVpandd, X::kIdVpand), looked, bytes, constantSplat(0x0f0f0f0f));
    as_.vmovaps(vector(1), constant(lanes));
    as_.vpshufb(looked, vector(1), looked);
  };
  as_.vpsrld(vector(0), from, 4);
  lookUp(vector(0), vector(0), high);
  lookUp(to, from, low);
  as_.vpaddb(to, to, vector(0));
}

// vpmuludq multiplies the even lanes. The high words come out as lanes 0 2 1 3, which the last step sorts.
void X86Encoder::encodeMultiplyHigh(const MachineInst& inst) {
  const Vec result = vector(inst.result);
  const Vec a = vector(inst.args[0]);
  const Vec b = vector(inst.args[1]);
  const Op source = instOf(inst.args[1]).op;
  const bool lanesAreAlike = source == Op::Const || source == Op::Table || source == Op::Splat;
  as_.vmovshdup(vector(0), a);
  if (!lanesAreAlike) as_.vmovshdup(vector(1), b);
  as_.vpmuludq(vector(0), vector(0), lanesAreAlike ? b : vector(1));
  as_.vpmuludq(vector(1), a, b);
  as_.vshufps(result, vector(1), vector(0), 0xdd);
  as_.vpshufd(result, result, 0xd8);
}

/// Packs the low 16 bits of each lane, or on AVX2 if asked the high ones, into the low half of `to`.
void X86Encoder::packHalves(const Vec& to, const Vec& from, bool high) {
  if (isAvx512_) {
    as_.vpmovdw(to.ymm(), from);
    return;
  }
  const uint32_t first = high ? 0x07060302 : 0x05040100;
  const uint32_t second = first + 0x08080808;
  as_.vpshufb(to, from, constant({first, second, 0, 0, first, second}));
  as_.vpermq(to, to, 0x08);
}

void X86Encoder::encodeFma(const MachineInst& inst) {
  // By negation of the product, negation of the addend, and which operand the result replaces.
  constexpr Id kIds[2][2][3] = {{{X::kIdVfmadd231ps, X::kIdVfmadd213ps, X::kIdVfmadd132ps},
                                 {X::kIdVfmsub231ps, X::kIdVfmsub213ps, X::kIdVfmsub132ps}},
                                {{X::kIdVfnmadd231ps, X::kIdVfnmadd213ps, X::kIdVfnmadd132ps},
                                 {X::kIdVfnmsub231ps, X::kIdVfnmsub213ps, X::kIdVfnmsub132ps}}};
  constexpr Id kForDoubles[3] = {X::kIdVfmadd231pd, X::kIdVfmadd213pd, X::kIdVfmadd132pd};
  const bool isSingle = inst.op != Op::Double;
  const Id* const ids = isSingle ? kIds[inst.negatesProduct ? 1 : 0][inst.negatesAddend ? 1 : 0] : kForDoubles;
  const Vec result = vector(inst.result);
  Allocation a = inst.args[0];
  Allocation b = inst.args[1];
  const Allocation c = inst.args[2];
  if (b.reg == inst.result.reg || !a.inRegister()) std::swap(a, b);
  if (a.reg != inst.result.reg || c.reg == inst.result.reg || inst.masking != Masking::None) {
    if (inst.masking == Masking::None) loadVector(result, c);
    const Operand last = vectorOperand(b, isSingle);
    masked(inst).emit(ids[0], result, vector(a), last);
  } else if (b.inRegister()) {
    as_.emit(ids[1], result, vector(b), vectorOperand(c, isSingle));
  } else {
    as_.emit(ids[2], result, vector(c), vectorOperand(b, isSingle));
  }
}

void X86Encoder::encodeTernary(const MachineInst& inst) {
  // The instruction overwrites its first operand, and only its last may be memory.
  std::array<uint32_t, 3> order{0, 1, 2};
  const auto rank = [&](uint32_t i) {
    return inst.args[i].reg == inst.result.reg ? 0 : inst.args[i].inRegister() ? 1 : 2;
  };
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return rank(a) < rank(b); });
  uint32_t table = 0;
  for (uint32_t row = 0; row < 8; ++row) {
    uint32_t original = 0;
    for (uint32_t i = 0; i < 3; ++i) original |= (row >> (2 - i) & 1) << (2 - order[i]);
    table |= (inst.imm >> original & 1) << row;
  }
  loadVector(vector(inst.result), inst.args[order[0]]);
  as_.emit(X::kIdVpternlogd, vector(inst.result), vector(inst.args[order[1]]), vectorOperand(inst.args[order[2]]),
           table);
}

void X86Encoder::encodeBlend(const MachineInst& inst) {
  const Vec result = vector(inst.result);
  const bool zeroes = !inst.args[2].inRegister();
  const Operand chosen = vectorOperand(inst.args[1], !zeroes);
  if (!isAvx512_) {
    as_.emit(X::kIdVblendvps, result, vector(inst.args[2]), chosen, vector(inst.args[0]));
  } else if (zeroes) {
    as_.k(mask(inst.args[0])).z().emit(X::kIdVmovaps, result, chosen);
  } else {
    as_.k(mask(inst.args[0])).emit(X::kIdVblendmps, result, vector(inst.args[2]), chosen);
  }
}

void X86Encoder::encodeCompare(const MachineInst& inst) {
  const Op op = inst.op;
  const bool swaps = !inst.args[0].inRegister();
  const Vec a = vector(inst.args[swaps ? 1 : 0]);
  const Operand b = vectorOperand(inst.args[swaps ? 0 : 1]);
  const bool isUnsigned = op == Op::ULt || op == Op::ULe;
  if (isAvx512_ || has(op, kFloat)) {
    const Id id = has(op, kFloat) ? X::kIdVcmpps : isUnsigned ? X::kIdVpcmpud : X::kIdVpcmpd;
    masked(inst).emit(id, isAvx512_ ? Operand(mask(inst.result)) : Operand(vector(inst.result)), a, b,
                      predicateOf(op, swaps));
    return;
  }

  // Selection leaves only these three. With a minimum or maximum, "equal" gives "at most" or "at least".
  const Vec result = vector(inst.result);
  if (op == Op::Eq) {
    as_.emit(X::kIdVpcmpeqd, result, a, b);
  } else if (op == Op::ULe) {
    as_.emit(swaps ? X::kIdVpmaxud : X::kIdVpminud, vector(1), a, b);
    as_.vpcmpeqd(result, a, vector(1));
  } else if (swaps) {
    as_.emit(X::kIdVpcmpgtd, result, a, b);
  } else {
    if (b.isMem()) loadVector(vector(1), inst.args[1]);
    as_.emit(X::kIdVpcmpgtd, result, b.isMem() ? Operand(vector(1)) : b, a);
  }
}

void X86Encoder::encodeMaskLogic(const MachineInst& inst) {
  if (!isAvx512_) return encodeVector(inst);
  const KReg result = mask(inst.result);
  const KReg a = mask(inst.args[0]);
  const KReg b = mask(inst.args[1]);
  switch (inst.op) {
    case Op::And: as_.kandw(result, a, b); break;
    case Op::Or: as_.korw(result, a, b); break;
    case Op::Xor: as_.kxorw(result, a, b); break;
    case Op::AndNot: as_.kandnw(result, b, a); break;
    case Op::Not: as_.knotw(result, a); break;
    default: fail("no mask form of ", info(inst.op).name);
  }
}

void X86Encoder::encodeDouble(const MachineInst& inst) {
  const auto op = static_cast<Op>(inst.imm);
  if (op == Op::Fma) return encodeFma(inst);
  const Row& row = kRowOf[inst.imm];
  const Vec result = vector(inst.result);
  const Vec a = vector(inst.args[0]);
  const Operand b = inst.count == 2 ? vectorOperand(inst.args[1], false) : Operand();
  const Vec half = halfOf(vector(0));
  if (info(op).result == ResultRule::Bool) {
    as_.emit(X::kIdVcmppd, isAvx512_ ? Operand(k0) : Operand(result), a, b, predicateOf(op, false));
    if (isAvx512_) as_.vpmovm2q(result, k0);
  } else if (info(op).result == ResultRule::I32) {
    as_.emit(row.forDoubles, half, a);
    as_.vpmovzxdq(result, half);
  } else if (info(op).result == ResultRule::I64) {
    as_.vmovaps(vector(0), constant({0, 2, 4, 6, 8, 10, 12, 14}));
    as_.vpermd(vector(0), vector(0), a);
    as_.emit(row.forDoubles, result, half);
  } else if (row.imm >= 0) {
    as_.emit(either(X::kIdVrndscalepd, X::kIdVroundpd), result, a, row.imm);
  } else {
    inst.count == 1 ? as_.emit(row.forDoubles, result, a) : as_.emit(row.forDoubles, result, a, b);
  }
}

}  // namespace pumice::backend
