// SPIR-V's scalars of 8 to 64 bits on the IR's two widths: their form in registers and in memory, and conversions.
#pragma once

#include "compiler/spirv/context.hpp"
#include "compiler/spirv/fast_math.hpp"

namespace pumice::spirv {

/// Brings the result of a wider operation to its type: wraps a narrow integer, and rounds a 16-bit float.
Operand narrow(const Type& type, const Operand& value);
/// Gives a narrow integer's sign to the whole register.
Operand signExtend(const Operand& value, uint32_t bits);
/// An integer of any width as 32 bits, taken as signed. It serves for indices and coordinates.
U32 asIndex(const Object& object, uint32_t component = 0);

/// A component of the type as memory holds it, zero-extended.
Operand toBits(const Type& type, const Operand& value);
Operand fromBits(const Type& type, const Operand& bits);

Operand convertInteger(const Operand& value, uint32_t fromWidth, uint32_t toWidth, bool isSigned);
Operand convertFloat(const Operand& value, uint32_t toWidth, bool towardZero = false);
Operand integerToFloat(const Operand& value, uint32_t fromWidth, uint32_t toWidth, bool isSigned);
Operand floatToInteger(const Operand& value, uint32_t toWidth, bool isSigned);

/// `select`, for operands of any one type.
Operand choose(Bool condition, const Operand& a, const Operand& b);

const Type& floatResultType(Context& c, Instruction inst);

/// Rounds the operands and the result of a sum or a product, unless it may fuse with its neighbours.
class Contraction {
 public:
  Contraction(Context& c, Instruction inst) : c_(c), isAllowed_(FastMath(c, inst).contracts()) {}

  bool isAllowed() const { return isAllowed_; }
  Object operand(Id id) const { return isAllowed_ ? c_.unrounded(id) : c_.object(id); }
  Operand result(const Type& type, const Operand& value) const { return isAllowed_ ? value : narrow(type, value); }

 private:
  Context& c_;
  bool isAllowed_;
};

/// a * b + c, fused unless it must be `exact`.
template <typename F>
F multiplyAdd(F a, F b, F c, bool exact) {
  return exact ? a * b + c : fma(a, b, c);
}

/// The sum of `a(i) * b(i)` for i below `count`.
template <typename F>
F sumOfProducts(uint32_t count, bool exact, FunctionRef<Operand(uint32_t)> a, FunctionRef<Operand(uint32_t)> b) {
  F sum = as<F>(a(0)) * as<F>(b(0));
  for (uint32_t i = 1; i < count; ++i) sum = multiplyAdd(as<F>(a(i)), as<F>(b(i)), sum, exact);
  return sum;
}

}  // namespace pumice::spirv
