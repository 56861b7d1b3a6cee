// Scalar arithmetic. An I32 or Bool in a register has its upper bits clear, and a Bool is 0 or 1.
#include "compiler/backend/x86/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;
using namespace x86;
namespace X = x86::Inst;

namespace {

CondCode conditionOf(Op comparison) {
  switch (comparison) {
    case Op::Eq: return CondCode::kEqual;
    case Op::Ne: return CondCode::kNotEqual;
    case Op::ULt:
    case Op::UMin: return CondCode::kB;
    case Op::ULe: return CondCode::kBE;
    case Op::UMax: return CondCode::kA;
    case Op::SLt:
    case Op::SMin: return CondCode::kL;
    case Op::SLe: return CondCode::kLE;
    default: return CondCode::kG;
  }
}

}  // namespace

/// Sets the flags from the leading operands, and gives the condition under which the test holds.
CondCode X86Encoder::encodeTest(const MachineInst& inst, Op test) {
  const Allocation a = inst.args[0];
  CondCode condition = CondCode::kNotZero;
  if (test == Op::Const) {
    as_.test(gp(a), gp(a));
  } else if (test == Op::Any && inst.invertsMask) {
    // The carry says that the second operand has no lane that the first lacks.
    as_.vtestps(vector(a), constantSplat(UINT32_MAX));
    condition = CondCode::kNC;
  } else if (test == Op::Any) {
    isAvx512_ ? as_.kortestw(mask(a), mask(a)) : as_.vtestps(vector(a), vector(a));
  } else {
    const bool swaps = !a.inRegister() && inst.args[1].inRegister();
    const Allocation left = swaps ? inst.args[1] : a;
    const Operand right = scalarOperand(swaps ? a : inst.args[1], rdx);
    as_.emit(X::kIdCmp, right.isImm() ? scalarRegisterOrMemory(left, rax) : Operand(scalarRegister(left, rax)), right);
    condition = swaps ? reverseCond(conditionOf(test)) : conditionOf(test);
  }
  return inst.inverted ? negateCond(condition) : condition;
}

void X86Encoder::encodeScalarSelect(const MachineInst& inst, CondCode condition, Allocation ifTrue,
                                    Allocation ifFalse) {
  if (ifTrue.reg == inst.result.reg || (isConstant(ifTrue) && ifFalse.reg != inst.result.reg)) {
    std::swap(ifTrue, ifFalse);
    condition = negateCond(condition);
  }
  loadScalar(gp(inst.result), ifFalse);
  as_.emit(X::cmovccFromCond(condition), gp(inst.result), scalarRegisterOrMemory(ifTrue, rax));
}

void X86Encoder::encodeScalarBinary(const MachineInst& inst, Id id) {
  const Gp result = gp(inst.result);
  const bool swaps = inst.args[1].reg == inst.result.reg && has(inst.op, kCommutative);
  const Allocation a = inst.args[swaps ? 1 : 0];
  const Operand b = scalarOperand(inst.args[swaps ? 0 : 1], rax);
  if (inst.op == Op::Add && a.inRegister() && a.reg != inst.result.reg && !b.isMem()) {
    as_.lea(result,
            b.isImm() ? ptr(gp(a).r64(), b.as<asmjit::Imm>().valueAs<int32_t>()) : ptr(gp(a).r64(), b.as<Gp>().r64()));
  } else if (inst.op == Op::Mul && b.isImm()) {
    as_.emit(id, result, scalarRegisterOrMemory(a, rdx), b);
  } else {
    loadScalar(result, a);
    as_.emit(id, result, b);
  }
}

void X86Encoder::encodeScalarShift(const MachineInst& inst) {
  const Gp result = gp(inst.result);
  const auto choose = [&](Id left, Id logical, Id arithmetic) {
    return inst.op == Op::Shl ? left : inst.op == Op::LShr ? logical : arithmetic;
  };
  if (isConstant(inst.args[1])) {
    loadScalar(result, inst.args[0]);
    as_.emit(choose(X::kIdShl, X::kIdShr, X::kIdSar), result, instOf(inst.args[1]).imm % 64);
  } else {
    const Gp count = sized(scalarRegister(inst.args[1], rdx), inst.type);
    as_.emit(choose(X::kIdShlx, X::kIdShrx, X::kIdSarx), result, scalarRegisterOrMemory(inst.args[0], rax), count);
  }
}

// It computes the quotient plus one and then takes one away, so that the zero of a skipped division gives all ones.
void X86Encoder::encodeScalarDivide(const MachineInst& inst) {
  const Gp result = gp(inst.result);
  const Label done = as_.newLabel();
  loadScalar(rax, inst.args[0]);
  loadScalar(result, inst.args[1]);
  as_.test(result, result);
  as_.short_().jz(done);
  as_.xor_(edx, edx);
  as_.div(sized(rdx, inst.type), sized(rax, inst.type), result);
  as_.lea(result, ptr(rax, 1));
  as_.bind(done);
  as_.dec(result);
}

void X86Encoder::encodeScalar(const MachineInst& inst) {
  const Gp result = gp(inst.result);
  const Allocation a = inst.args[0];
  const Allocation b = inst.args[1];
  switch (inst.op) {
    case Op::Select:
      return encodeScalarSelect(inst, encodeTest(inst, inst.test), inst.args[inst.count - 2],
                                inst.args[inst.count - 1]);
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax: return encodeScalarSelect(inst, encodeTest(inst, inst.op), a, b);
    case Op::Add: return encodeScalarBinary(inst, X::kIdAdd);
    case Op::Sub: return encodeScalarBinary(inst, X::kIdSub);
    case Op::Mul: return encodeScalarBinary(inst, X::kIdImul);
    case Op::And: return encodeScalarBinary(inst, X::kIdAnd);
    case Op::Or: return encodeScalarBinary(inst, X::kIdOr);
    case Op::Xor: return encodeScalarBinary(inst, X::kIdXor);
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: return encodeScalarShift(inst);
    case Op::UDiv: return encodeScalarDivide(inst);
    case Op::AndNot: {
      const Gp inverted = scalarRegister(b, rdx);
      as_.emit(X::kIdAndn, result, inverted, scalarRegisterOrMemory(a, rax));
      break;
    }
    case Op::Not:
      loadScalar(result, a);
      as_.xor_(result, inst.type == Type::Bool ? 1 : -1);
      break;
    case Op::UMulHi:
      loadScalar(rdx, b);
      as_.emit(X::kIdMulx, result, result, scalarRegisterOrMemory(a, rax), edx);
      break;
    case Op::PopCount: as_.emit(X::kIdPopcnt, result, scalarRegisterOrMemory(a, rax)); break;
    case Op::Clz: as_.emit(X::kIdLzcnt, result, scalarRegisterOrMemory(a, rax)); break;
    case Op::Ctz: as_.emit(X::kIdTzcnt, result, scalarRegisterOrMemory(a, rax)); break;
    case Op::Pack64:
      if (inst.count == 1) {
        as_.emit(X::kIdMovsxd, result, scalarRegisterOrMemory(a, rax));
        break;
      }
      loadScalar(result, a);
      if (isConstant(b) && instOf(b).imm == 0) break;
      loadScalar(rax, b);
      as_.shl(rax, 32);
      as_.or_(result, rax);
      break;
    case Op::Low32: as_.mov(result, scalarRegister(a, rax).r32()); break;
    case Op::High32:
      loadScalar(result, a);
      as_.shr(result.r64(), 32);
      break;
    default:
      if (info(inst.op).result != ResultRule::Bool || has(inst.op, kFloat))
        fail("no scalar form of ", info(inst.op).name);
      as_.set(encodeTest(inst, inst.op), al);
      as_.movzx(result, al);
  }
}

}  // namespace pumice::backend
