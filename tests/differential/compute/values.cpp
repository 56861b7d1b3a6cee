// Random expressions. To add an operation, add a row to kOperations.
#include <algorithm>
#include <bit>

#include "compute/generator.hpp"

namespace differential::compute {
namespace {

constexpr uint32_t kMaxDepth = 3;

struct Operands {
  uint64_t a, b, c;
  const Type& type;

  int64_t signedA() const { return static_cast<int64_t>(a); }
  uint32_t shift() const { return b & (type.bits - 1); }
};

enum class For : uint8_t { All, Unsigned, Signed, Words, Uint };

/// The pattern has up to three operands of type {T}, which is also the type of the result.
struct Operation {
  uint32_t weight;
  For types;
  const char* pattern;
  uint64_t (*apply)(const Operands&);
};

#define RESULT(value) []([[maybe_unused]] const Operands& o) -> uint64_t { return value; }
// Floats hold only numbers that are exact, whether or not the driver fuses a product with a sum.
constexpr Operation kOperations[] = {
    {8, For::All, "({a} + {b})", RESULT(o.a + o.b)},
    {4, For::All, "({a} - {b})", RESULT(o.a - o.b)},
    {5, For::All, "({a} * {b})", RESULT(o.a* o.b)},
    {3, For::All, "({a} & {b})", RESULT(o.a& o.b)},
    {2, For::All, "({a} | {b})", RESULT(o.a | o.b)},
    {4, For::All, "({a} ^ {b})", RESULT(o.a ^ o.b)},
    {1, For::All, "(~{a})", RESULT(~o.a)},
    // Not for unsigned types, where spirv-opt wrongly turns -(x / 3u) into x / -3u.
    {1, For::Signed, "(-{a})", RESULT(-o.a)},
    {2, For::All, "({a} << (uint({b}) & {top}u))", RESULT(o.a << o.shift())},
    {3, For::All, "({a} >> (uint({b}) & {top}u))",
     RESULT(o.type.isSigned ? o.signedA() >> o.shift() : o.a >> o.shift())},
    {2, For::Unsigned, "({a} / max({b}, {T}(1)))", RESULT(o.a / o.type.max(o.b, 1))},
    // glslang folds a remainder wrongly if the divisor's low word is zero, so this one gets a 0 that is not a constant.
    {2, For::Unsigned, "(({a} | {T}(push.far & 1u)) % max({b}, {T}(1)))", RESULT(o.a % o.type.max(o.b, 1))},
    {3, For::Signed, "({a} / max({b}, {T}(1)))", RESULT(o.signedA() / static_cast<int64_t>(o.type.max(o.b, 1)))},
    // glslang folds a 16-bit remainder wrongly too, so this one also gets a 0 that is not a constant.
    {2, For::Signed, "(max({a}, {T}(push.far & 1u)) % max({b}, {T}(1)))",
     RESULT(o.type.max(o.a, 0) % o.type.max(o.b, 1))},
    {2, For::All, "min({a}, {b})", RESULT(o.type.min(o.a, o.b))},
    {2, For::All, "max({a}, {b})", RESULT(o.type.max(o.a, o.b))},
    // glslang folds these two wrongly unless the type has 32 bits, so they get a 1 that is not a constant.
    {2, For::Signed, "abs({a} | {T}(push.far >> 31))", RESULT(o.signedA() < 0 ? -(o.a | 1) : o.a | 1)},
    {2, For::Signed, "sign({a} * {T}(push.far >> 31))", RESULT((o.signedA() > 0) - (o.signedA() < 0))},
    {1, For::Words, "{T}(bitCount({a}))", RESULT(std::popcount(static_cast<uint32_t>(o.a)))},
    {1, For::Words, "{T}(findLSB({a}))", RESULT(o.a == 0 ? -1 : std::countr_zero(o.a))},
    {1, For::Uint, "uint(findMSB({a}))", RESULT(std::bit_width(o.a) - 1)},
    {1, For::Uint, "bitfieldExtract({a}, int({b} & 15u), int({c} & 15u))",
     RESULT(o.a >> (o.b & 15) & ((1U << (o.c & 15)) - 1))},
    {1, For::Words, "bitfieldInsert({a}, {b}, 5, 9)", RESULT((o.a & ~0x3fe0ULL) | (o.b << 5 & 0x3fe0))},
    {1, For::Uint, "uint(uint64_t({a}) * uint64_t({b}) >> 32)", RESULT(o.a* o.b >> 32)},
    {1, For::Uint, "uvec3({a}, {b}, 7u)[{c} % 3u]", RESULT((std::array<uint64_t, 3>{o.a, o.b, 7}[o.c % 3]))},
    {1, For::Uint, "uint(float({a} & 1023u) * float({b} & 1023u) + float({c} & 1023u))",
     RESULT((o.a & 1023) * (o.b & 1023) + (o.c & 1023))},
    {1, For::Uint, "uint(int(floor(float(int({a}) >> 12) * 0.125)))", RESULT(static_cast<int32_t>(o.a) >> 15)},
    {1, For::Uint, "floatBitsToUint(max(float({a} >> 8), float({b} & 0xffffu)))",
     RESULT(std::bit_cast<uint32_t>(static_cast<float>(std::max(o.a >> 8, o.b & 0xffff))))},
    {1, For::Uint, "uint(float16_t({a} & 31u) * float16_t({b} & 31u) + float16_t({c} & 511u))",
     RESULT((o.a & 31) * (o.b & 31) + (o.c & 511))},
    {1, For::Uint, "uint((double({a}) + double({b})) * 0.25lf)", RESULT((o.a + o.b) / 4)},
};

constexpr Operation kComparisons[] = {
    {4, For::All, "({a} < {b})", RESULT(o.type.less(o.a, o.b))},
    {2, For::All, "({a} >= {b})", RESULT(!o.type.less(o.a, o.b))},
    {1, For::All, "({a} == {b})", RESULT(o.a == o.b)},
    {1, For::All, "({a} != {b})", RESULT(o.a != o.b)},
    {4, For::All, "(({a} & {T}(1)) == {T}(0))", RESULT((o.a & 1) == 0)},
    {2, For::All, "(({a} & {T}(6)) != {T}(2))", RESULT((o.a & 6) != 2)},
    {1, For::All, "({a} > {T}(2) && {b} <= {c})", RESULT(o.type.less(2, o.a) && !o.type.less(o.c, o.b))},
    {1, For::All, "({a} == {T}(0) || {b} > {c})", RESULT(o.a == 0 || o.type.less(o.c, o.b))},
};
#undef RESULT

bool suits(For types, const Type& type) {
  switch (types) {
    case For::Unsigned: return !type.isSigned;
    case For::Signed: return type.isSigned;
    case For::Words: return type.bits == 32;
    case For::Uint: return &type == &kUint;
    default: return true;
  }
}

Expression apply(Generator& g, const Operation& operation, const Type& type, Spread spread) {
  const auto operand = [&](const char* name) {
    const bool isUsed = std::string_view(operation.pattern).find(name) != std::string_view::npos;
    return isUsed ? makeValue(g, type, spread) : Expression();
  };
  Expression a = operand("{a}");
  Expression b = operand("{b}");
  Expression c = operand("{c}");
  return {fmt::format(fmt::runtime(operation.pattern), fmt::arg("a", a.glsl), fmt::arg("b", b.glsl),
                      fmt::arg("c", c.glsl), fmt::arg("T", type.name), fmt::arg("top", type.bits - 1)),
          [&operation, &type, a = std::move(a.value), b = std::move(b.value),
           c = std::move(c.value)](const Invocation& self) {
            return type.wrap(operation.apply({a(self), b(self), c(self), type}));
          }};
}

using Made = std::optional<Expression>;

Made makeLiteral(Generator& g, const Type& type, Spread /*spread*/) {
  const uint32_t form = g.dice.below(6);
  if (form < 3) return literal(type, g.dice.below(10));
  // Beside a power of two lie the edges of most rules.
  const uint64_t bits = form == 3 ? noise(g.dice.word(), 0) : uint64_t{1} << g.dice.below(type.bits);
  const uint64_t near = bits - g.dice.below(2);
  return literal(type, g.dice.chance(25) ? ~near : near);
}

Made readId(Generator& g, const Type& type, Spread spread) {
  return convert(makeId(g, spread).expression, kUint, type);
}

Made readVariable(Generator& g, const Type& type, Spread spread) {
  if (g.scope.variables.empty()) return std::nullopt;
  const Variable& variable = g.dice.pick(g.scope.variables);
  if (spread == Spread::Uniform && !variable.isUniform) return std::nullopt;
  return convert(variable.read(), *variable.type, type);
}

/// A value that the driver learns only when it makes the pipeline or dispatches.
Made readParameter(Generator& g, const Type& type, Spread /*spread*/) {
  const Program& program = g.program;
  const uint32_t index = g.dice.below(program.push.word.size());
  std::vector<std::pair<std::string, uint32_t>> options = {
      {fmt::format("push.word[{}]", index), program.push.word[index]}, {"specialized", program.specialized}};
  if (program.launch != Launch::InTwoHalves) {
    options.emplace_back(fmt::format("gl_NumWorkGroups[{}]", index % 3), program.grid.count[index % 3]);
  }
  const auto& [glsl, value] = g.dice.pick(options);
  return convert({glsl, Expression(value).value}, kUint, type);
}

Made makeOperation(Generator& g, const Type& type, Spread spread) {
  const Operation& operation = g.dice.row(kOperations);
  return apply(g, suits(operation.types, type) ? operation : kOperations[0], type, spread);
}

Made makeConversion(Generator& g, const Type& type, Spread spread) {
  const Type& from = g.dice.row(kTypes);
  return convert(makeValue(g, from, spread), from, type);
}

Made makeSelection(Generator& g, const Type& type, Spread spread) {
  Expression condition = makeCondition(g, spread);
  Expression a = makeValue(g, type, spread);
  Expression b = makeValue(g, type, spread);
  // glslang makes a branch of the one and a select of the other.
  const char* pattern = g.dice.chance(50) ? "mix({2}, {1}, {0})" : "({0} ? {1} : {2})";
  return Expression(fmt::format(fmt::runtime(pattern), condition.glsl, a.glsl, b.glsl),
                    [condition = std::move(condition.value), a = std::move(a.value), b = std::move(b.value)](
                        const Invocation& self) { return condition(self) != 0 ? a(self) : b(self); });
}

struct Form {
  uint32_t weight;
  bool isLeaf;
  Made (*make)(Generator&, const Type&, Spread);
};

constexpr Form kForms[] = {
    {3, true, makeLiteral}, {4, true, readId},          {6, true, readVariable},    {2, true, readParameter},
    {6, false, makeLoad},   {10, false, makeOperation}, {1, false, makeConversion}, {1, false, makeSelection},
};

}  // namespace

Expression Variable::read() const {
  return {name(), [number = number](const Invocation& self) { return self.variables[number]; }};
}

Bounded makeId(Generator& g, Spread spread) {
  const Grid& grid = g.program.grid;
  const bool varies = spread == Spread::Varying;
  // Reading a local or workgroup id rules some shortcuts out, so a seed must be able to do without them.
  enum Source : uint8_t { kGlobal, kCounter, kLocal, kWorkgroup };
  struct Row {
    uint32_t weight;
    Source source;
  };
  static constexpr Row kRows[] = {{4, kGlobal}, {3, kCounter}, {2, kLocal}, {2, kWorkgroup}};
  const Source source = g.dice.row(kRows).source;
  const uint32_t axis = g.dice.pick<uint32_t>({0, 0, 1, 2, 3, 3});
  const auto along = [&](auto id) { return axis < 3 ? (grid.*id)(axis) : grid.linear(id); };
  if (source == kCounter) {
    const std::vector<Variable>& all = g.scope.variables;
    const auto innermost = std::find_if(all.rbegin(), all.rend(), [&](const Variable& variable) {
      return variable.limit != 0 && (varies || variable.isUniform);
    });
    if (innermost != all.rend()) return {innermost->read(), innermost->limit};
  }
  if (source == kWorkgroup || (!varies && source == kLocal)) return along(&Grid::workgroupId);
  if (!varies) return {axis, axis + 1};
  if (source == kLocal) return axis < 3 ? grid.localId(axis) : grid.localIndex();
  return along(&Grid::globalId);
}

Expression makeValue(Generator& g, const Type& type, Spread spread) {
  return g.dice.part("value", [&]() -> Expression {
    const Form& form = g.dice.row(kForms);
    ++g.expressionDepth;
    Made made = form.isLeaf || g.expressionDepth <= kMaxDepth ? form.make(g, type, spread) : std::nullopt;
    --g.expressionDepth;
    return made ? std::move(*made) : convert(makeId(g, spread).expression, kUint, type);
  });
}

Expression makeCondition(Generator& g, Spread spread) {
  return g.dice.part("condition", [&] {
    const Operation& comparison = g.dice.row(kComparisons);
    ++g.expressionDepth;
    Expression condition = apply(g, comparison, g.dice.row(kTypes), spread);
    --g.expressionDepth;
    return condition;
  });
}

}  // namespace differential::compute
