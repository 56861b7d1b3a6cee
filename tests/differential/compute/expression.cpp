// Literals, conversions, the arithmetic of indices, and the built-in ids.
#include "compute/expression.hpp"

#include <algorithm>

namespace differential::compute {
namespace {

template <class Operation>
Expression binary(const char* pattern, Expression a, Expression b, Operation operation) {
  return {fmt::format(fmt::runtime(pattern), a.glsl, b.glsl),
          [operation, a = std::move(a.value), b = std::move(b.value)](const Invocation& self) {
            return static_cast<uint32_t>(operation(a(self), b(self)));
          }};
}

std::string component(const char* vector, uint32_t axis) { return fmt::format("{}.{}", vector, "xyz"[axis]); }

}  // namespace

Expression::Expression(uint32_t number) : Expression(literal(kUint, number)) {}

Expression literal(const Type& type, uint64_t value) {
  value = type.wrap(value);
  std::string digits = value < 0x10000 ? fmt::format("{}u", value) : fmt::format("{:#x}u", kUint.wrap(value));
  if (type.bits == 64) digits = fmt::format("{:#x}ul", value);
  return {&type == &kUint ? digits : fmt::format("{}({})", type.name, digits),
          [value](const Invocation& /*self*/) { return value; }};
}

Expression convert(Expression operand, const Type& from, const Type& to) {
  if (&from == &to) return operand;
  return {fmt::format("{}({})", to.name, operand.glsl),
          [&to, value = std::move(operand.value)](const Invocation& self) { return to.wrap(value(self)); }};
}

// Sums with 0 and products with 1 are left out, to keep shrunk programs readable.
Expression operator+(Expression a, Expression b) {
  if (a.glsl == "0u") return b;
  if (b.glsl == "0u") return a;
  return binary("({} + {})", std::move(a), std::move(b), std::plus());
}

Expression operator*(Expression a, Expression b) {
  if (b.glsl == "1u" || a.glsl == "0u") return a;
  return binary("({} * {})", std::move(a), std::move(b), std::multiplies());
}

Expression operator-(Expression a, Expression b) {
  if (b.glsl == "0u") return a;
  return binary("({} - {})", std::move(a), std::move(b), std::minus());
}

Expression operator/(Expression a, Expression b) {
  return binary("({} / {})", std::move(a), std::move(b), std::divides());
}

Expression operator%(Expression a, Expression b) {
  return binary("({} % {})", std::move(a), std::move(b), std::modulus());
}

Expression operator&(Expression a, Expression b) {
  return binary("({} & {})", std::move(a), std::move(b), std::bit_and());
}

Expression operator^(Expression a, Expression b) {
  return binary("({} ^ {})", std::move(a), std::move(b), std::bit_xor());
}

Expression min(Expression a, Expression b) {
  return binary("min({}, {})", std::move(a), std::move(b), [](uint64_t x, uint64_t y) { return std::min(x, y); });
}

Expression clampSigned(Expression a, uint32_t most) {
  return binary("uint(clamp(int({}), 0, int({})))", std::move(a), most,
                [](uint64_t x, uint64_t y) { return std::clamp<int64_t>(static_cast<int32_t>(x), 0, y); });
}

Bounded Grid::localId(uint32_t axis) const {
  return {{component("gl_LocalInvocationID", axis), [axis](const Invocation& self) { return self.local[axis]; }},
          size[axis]};
}

Bounded Grid::workgroupId(uint32_t axis) const {
  return {{component("gl_WorkGroupID", axis), [axis](const Invocation& self) { return self.workgroup[axis]; }},
          count[axis]};
}

Bounded Grid::globalId(uint32_t axis) const {
  return {
      {component("gl_GlobalInvocationID", axis),
       [axis, size = size[axis]](const Invocation& self) { return self.workgroup[axis] * size + self.local[axis]; }},
      size[axis] * count[axis]};
}

Bounded Grid::localIndex() const {
  return {{"gl_LocalInvocationIndex", [](const Invocation& self) { return self.localIndex; }}, workgroupSize()};
}

Bounded Grid::linear(Bounded (Grid::*id)(uint32_t) const, Triple axes) const {
  Bounded sum;
  for (const uint32_t axis : axes) {
    const Bounded next = (this->*id)(axis);
    if (next.limit > 1) sum = {sum.expression + next.expression * sum.limit, sum.limit * next.limit};
  }
  return sum;
}

}  // namespace differential::compute
