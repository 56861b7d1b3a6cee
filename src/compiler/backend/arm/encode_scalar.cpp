// Scalar arithmetic. An I32 or Bool in a register has its upper bits clear, and a Bool is 0 or 1.
#include "compiler/backend/arm/encoder.hpp"
// This header relies on the rest of asmjit, and has had its second name since Debian 13.
#if __has_include(<asmjit/arm/a64utils.h>)
#include <asmjit/arm/a64utils.h>
#else
#include <asmjit/arm/armutils.h>
#endif

#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace a64;
using A = a64::Inst;

namespace {

asmjit::arm::CondCode conditionOf(Op comparison) {
  using enum asmjit::arm::CondCode;
  switch (comparison) {
    case Op::Eq: return kEQ;
    case Op::Ne: return kNE;
    case Op::ULt:
    case Op::UMin: return kLO;
    case Op::ULe: return kLS;
    case Op::UMax: return kHI;
    case Op::SLt:
    case Op::SMin: return kLT;
    case Op::SLe: return kLE;
    default: return kGT;
  }
}

}  // namespace

bool isLogicalImmediate(uint64_t bits, Type type) { return Utils::isLogicalImm(bits, type == Type::I64 ? 64 : 32); }

/// Tests the leading operands.
NeonEncoder::Outcome NeonEncoder::encodeTest(const MachineInst& inst, Op test) {
  const Allocation a = inst.args[0];
  const Allocation b = inst.args[1];
  Outcome outcome{conditionOf(test)};
  if (test == Op::Const) {
    outcome = {Condition::kNE, gp(a)};
  } else if (test == Op::Any) {
    outcome = testAny(inst);
  } else if (!isConstant(b)) {
    as_.cmp(gp(a), gp(b));
  } else if (const int64_t number = signedValue(instOf(b)); number != 0 || (test != Op::Eq && test != Op::Ne)) {
    number < 0 ? as_.cmn(gp(a), -number) : as_.cmp(gp(a), number);
  } else {
    outcome.zeroTested = gp(a);
  }
  if (inst.inverted) outcome.condition = negateCond(outcome.condition);
  return outcome;
}

NeonEncoder::Condition NeonEncoder::inFlags(const Outcome& outcome) {
  if (outcome.zeroTested.isValid()) as_.cmp(outcome.zeroTested, 0);
  return outcome.condition;
}

void NeonEncoder::encodeScalar(const MachineInst& inst) {
  const Gp result = gp(inst.result);
  const auto select = [&](Op test, uint32_t first) {
    as_.csel(result, gp(inst.args[first]), gp(inst.args[first + 1]), asmjit::imm(inFlags(encodeTest(inst, test))));
  };
  if (inst.op == Op::Select) return select(inst.test, inst.count - 2);
  if (info(inst.op).result == ResultRule::Bool && !has(inst.op, kFloat)) {
    as_.cset(result, asmjit::imm(inFlags(encodeTest(inst, inst.op))));
    return;
  }
  const Gp a = gp(inst.args[0]);
  const Allocation b = inst.args[1];
  const auto binary = [&](Id id) {
    const uint64_t bits = has(inst.op, kShift) ? instOf(b).imm % (8 * uint64_t{a.size()}) : instOf(b).imm;
    as_.emit(id, result, a, isConstant(b) ? Operand(asmjit::imm(bits)) : Operand(sized(gp(b), inst.type)));
  };
  switch (inst.op) {
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax: return select(inst.op, 0);
    case Op::Add: return isConstant(b) ? addConstant(result, a, signedValue(instOf(b))) : binary(A::kIdAdd);
    case Op::Sub: return isConstant(b) ? addConstant(result, a, -signedValue(instOf(b))) : binary(A::kIdSub);
    case Op::And: return binary(A::kIdAnd);
    case Op::Or: return binary(A::kIdOrr);
    case Op::Xor: return binary(A::kIdEor);
    case Op::Shl: return binary(A::kIdLsl);
    case Op::LShr: return binary(A::kIdLsr);
    case Op::AShr: return binary(A::kIdAsr);
    case Op::Mul: as_.mul(result, a, gp(b)); break;
    case Op::AndNot: as_.bic(result, a, gp(b)); break;
    case Op::Not: inst.type == Type::Bool ? as_.eor(result, a, 1) : as_.mvn(result, a); break;
    case Op::UDiv:
      as_.cmp(gp(b), sized(xzr, inst.type));
      as_.udiv(result, a, gp(b));
      as_.csinv(result, result, sized(xzr, inst.type), asmjit::imm(Condition::kNE));
      break;
    case Op::UMulHi:
      as_.umull(result.x(), a, gp(b));
      as_.lsr(result.x(), result.x(), 32);
      break;
    case Op::PopCount: {
      const Vec bytes = temporary();
      as_.fmov(bytes.s(), a);
      as_.cnt(bytes.b8(), bytes.b8());
      as_.addv(bytes.b(), bytes.b8());
      as_.fmov(result, bytes.s());
      break;
    }
    case Op::Clz: as_.clz(result, a); break;
    case Op::Ctz:
      as_.rbit(result, a);
      as_.clz(result, result);
      break;
    case Op::Pack64:
      inst.count == 1 ? as_.sxtw(result, a) : as_.orr(result, a.x(), gp(b).x(), asmjit::arm::lsl(32));
      break;
    case Op::Low32: as_.mov(result, a.w()); break;
    case Op::High32: as_.lsr(result.x(), a, 32); break;
    default: fail("no scalar form of ", info(inst.op).name);
  }
}

}  // namespace pumice::backend
