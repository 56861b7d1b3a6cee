// Arithmetic, bit, relational and logical instructions.
#include <limits>

#include "compiler/spirv/cooperative_matrix.hpp"
#include "compiler/spirv/integers.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

template <typename F>
Bool isUnordered(F a, F b) {
  return (a != a) | (b != b);  // NOLINT(misc-redundant-expression)
}

template <typename F>
Operand floatOperation(spv::Op op, F a, F b) {
  switch (op) {
    case spv::OpFNegate: return -a;
    case spv::OpFDiv: return a / b;
    case spv::OpFRem: return a - b * trunc(a / b);
    case spv::OpFMod: return a - b * floor(a / b);
    case spv::OpIsNan: return isUnordered(a, a);
    case spv::OpIsInf: return abs(a) == std::numeric_limits<double>::infinity();
    case spv::OpFOrdEqual: return a == b;
    case spv::OpFUnordEqual: return !((a < b) | (a > b));
    case spv::OpFOrdNotEqual: return (a < b) | (a > b);
    case spv::OpFUnordNotEqual: return a != b;
    case spv::OpFOrdLessThan: return a < b;
    case spv::OpFUnordLessThan: return !(a >= b);
    case spv::OpFOrdGreaterThan: return a > b;
    case spv::OpFUnordGreaterThan: return !(a <= b);
    case spv::OpFOrdLessThanEqual: return a <= b;
    case spv::OpFUnordLessThanEqual: return !(a > b);
    case spv::OpFOrdGreaterThanEqual: return a >= b;
    case spv::OpFUnordGreaterThanEqual: return !(a < b);
    default: unsupported();
  }
}

Bool logicalOperation(spv::Op op, Bool a, Bool b) {
  switch (op) {
    case spv::OpLogicalEqual: return !(a ^ b);
    case spv::OpLogicalNotEqual: return a ^ b;
    case spv::OpLogicalOr: return a | b;
    case spv::OpLogicalAnd: return a & b;
    case spv::OpLogicalNot: return !a;
    default: unsupported();
  }
}

/// An instruction of one or two operands that works on each component alone. Their type tells what kind it is.
Item componentwise(Context& c, Instruction inst) {
  const Type& type = c.type(inst[1]);
  const Object a = c.object(inst[3]);
  const Object b = inst.size() > 4 ? c.object(inst[4]) : a;
  const uint32_t bits = a.type().bits;
  if (bits == 0 || type.bits == 0) fail("it works on what is not a number");
  return generate(c, type, [&](uint32_t i) -> Operand {
    const Operand x = a[i];
    if (x.type == ir::Type::Bool) return logicalOperation(inst.op(), Bool(x), as<Bool>(b[i]));
    if (!a.type().isFloat) return narrow(type, integerOperation(inst.op(), bits, x, b[i]));
    if (bits == 64) return floatOperation(inst.op(), F64(x), as<F64>(b[i]));
    return narrow(type, floatOperation(inst.op(), F32(x), as<F32>(b[i])));
  });
}

/// Addition, subtraction and multiplication, which the builder may fuse.
Item fusable(Context& c, Instruction inst, Op op) {
  const Type& type = floatResultType(c, inst);
  const Contraction contraction(c, inst);
  // A difference keeps the roundings of its operands, so that equal values give zero.
  const auto operand = [&](Id id) { return op == Op::FSub ? c.object(id) : contraction.operand(id); };
  const Object a = operand(inst[3]);
  const Object b = operand(inst[4]);
  if (!a.type().isFloat || !b.type().isFloat || a.type().bits != b.type().bits) fail("an operand has the wrong type");
  const uint8_t flags = contraction.isAllowed() ? ir::kContract : 0;
  return generate(c, type, [&](uint32_t i) {
    return contraction.result(type, c.operand(c.b.alu(op, {a[i].in(c.b), b.component(i).in(c.b)}, 0, flags)));
  });
}

/// The product of `a`, with `inner` columns, and `b`, with as many rows. A vector is whichever shape fits.
Item product(Context& c, Instruction inst, uint32_t inner) {
  const Type& type = floatResultType(c, inst);
  const Contraction contraction(c, inst);
  const Object a = contraction.operand(inst[3]);
  const Object b = contraction.operand(inst[4]);
  if (inner == 0 || a.size() < inner) fail("the operands' shapes do not match");
  const uint32_t rows = a.size() / inner;
  const bool exact = !contraction.isAllowed();
  return generate(c, type, [&](uint32_t i) -> Operand {
    const auto left = [&](uint32_t k) { return a[k * rows + i % rows]; };
    const auto right = [&](uint32_t k) { return b[i / rows * inner + k]; };
    if (type.bits == 64) return sumOfProducts<F64>(inner, exact, left, right);
    return contraction.result(type, sumOfProducts<F32>(inner, exact, left, right));
  });
}

/// An instruction whose first operand is an integer, with `scalar` giving each component.
Item onIntegers(Context& c, Instruction inst, FunctionRef<Operand(const Operand&, uint32_t)> scalar) {
  const Type& type = c.type(inst[1]);
  const Object base = c.object(inst[3]);
  if (type.bits == 0 || base.type().bits == 0 || base[0].type == ir::Type::Bool) fail("it works on integers alone");
  return generate(c, type, [&](uint32_t i) { return narrow(type, scalar(base[i], i)); });
}

U32 countOperand(Context& c, Id id, uint32_t component = 0) {
  const Object count = c.object(id);
  return U32(convertInteger(count[component], count.type().bits, 32, false));
}

Item shift(Context& c, Instruction inst, Op op) {
  const uint32_t bits = c.type(inst[1]).bits;
  return onIntegers(c, inst, [&](const Operand& base, uint32_t i) {
    const U32 count = countOperand(c, inst[4], i);
    return ir::apply(op, {op == Op::AShr ? signExtend(base, bits) : base, bits < 32 ? count & (bits - 1) : count});
  });
}

Item extended(Context& c, Instruction inst) {
  const Object a = c.object(inst[3]);
  const Object b = c.object(inst[4]);
  if (a.type().bits == 0) fail("it works on integers alone");
  return generate(c, inst, [&](uint32_t i) {
    const auto halves = extendedOperation(inst.op(), a.type().bits, a[i % a.size()], b[i % a.size()]);
    return narrow(a.type(), i < a.size() ? halves.first : halves.second);
  });
}

Item reduceBooleans(Context& c, Instruction inst, spv::Op op) {
  const Object vector = c.object(inst[3]);
  Bool result = as<Bool>(vector[0]);
  for (uint32_t i = 1; i < vector.size(); ++i) result = logicalOperation(op, result, as<Bool>(vector[i]));
  return generate(c, inst, [&](uint32_t) { return result; });
}

Item selection(Context& c, Instruction inst) {
  const Object condition = c.object(inst[3]);
  const Object a = c.unrounded(inst[4]);
  const Object b = c.unrounded(inst[5]);
  return generate(c, inst, [&](uint32_t i) { return choose(as<Bool>(condition.component(i)), a[i], b[i]); });
}

}  // namespace

Item translateArithmetic(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpFAdd: return fusable(c, inst, Op::FAdd);
    case spv::OpFSub: return fusable(c, inst, Op::FSub);
    case spv::OpFMul:
    case spv::OpVectorTimesScalar: return fusable(c, inst, Op::FMul);
    case spv::OpMatrixTimesScalar:
      if (c.type(inst[1]).isFloat) return fusable(c, inst, Op::FMul);
      return onIntegers(c, inst, [&](const Operand& element, uint32_t) {
        return integerOperation(spv::OpIMul, c.type(inst[1]).bits, element, c.object(inst[4])[0]);
      });
    case spv::OpCooperativeMatrixMulAddKHR: return multiplyAddMatrices(c, inst);
    case spv::OpDot:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix: return product(c, inst, c.item(inst[3]).type->length);
    case spv::OpOuterProduct: return product(c, inst, 1);
    case spv::OpIAddCarry:
    case spv::OpISubBorrow:
    case spv::OpUMulExtended:
    case spv::OpSMulExtended: return extended(c, inst);
    case spv::OpSDot:
    case spv::OpUDot:
    case spv::OpSUDot:
    case spv::OpSDotAccSat:
    case spv::OpUDotAccSat:
    case spv::OpSUDotAccSat: return integerDotProduct(c, inst);
    case spv::OpShiftRightLogical: return shift(c, inst, Op::LShr);
    case spv::OpShiftRightArithmetic: return shift(c, inst, Op::AShr);
    case spv::OpShiftLeftLogical: return shift(c, inst, Op::Shl);
    case spv::OpBitFieldInsert:
      return onIntegers(c, inst, [&](const Operand& base, uint32_t i) {
        return insertBits(base, c.object(inst[4])[i], countOperand(c, inst[5]), countOperand(c, inst[6]));
      });
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract:
      return onIntegers(c, inst, [&](const Operand& base, uint32_t) {
        const bool isSigned = inst.op() == spv::OpBitFieldSExtract;
        return extractBits(base, countOperand(c, inst[4]), countOperand(c, inst[5]), isSigned);
      });
    case spv::OpBitCount:
      return onIntegers(c, inst, [&](const Operand& base, uint32_t) {
        return convertInteger(countBits(base), 32, c.type(inst[1]).bits, false);
      });
    case spv::OpAny: return reduceBooleans(c, inst, spv::OpLogicalOr);
    case spv::OpAll: return reduceBooleans(c, inst, spv::OpLogicalAnd);
    case spv::OpSelect: return selection(c, inst);
    default: return componentwise(c, inst);
  }
}

}  // namespace pumice::spirv
