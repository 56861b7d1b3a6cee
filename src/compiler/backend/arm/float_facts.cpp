#include "compiler/backend/arm/float_facts.hpp"

#include <algorithm>
#include <cmath>

namespace pumice::backend {

using namespace ir;

FloatFacts::FloatFacts(const Function& linear) : linear_(linear), facts_(linear.size()), isReadAsBits_(linear.size()) {
  for (Value value = 0; value < linear.size(); ++value) {
    const Op op = linear[value].op;
    const bool flushesOperands =
        has(op, kFloat) && op != Op::FNeg && op != Op::SToF && op != Op::UToF && op != Op::HalfToF;
    if (flushesOperands) continue;
    for (const Value arg : linear.args(value)) isReadAsBits_[arg] = true;
  }
  for (Value value = 0; value < linear.size(); ++value) {
    if (linear[value].type == Type::Vec) facts_[value] = derive(value);
  }
}

bool FloatFacts::isOfNumbers(Value extreme) const {
  const Value bound = linear_.arg(extreme, 1);
  const Facts& right = facts_[bound];
  constexpr double kSmallestNormal = 0x1p-126;
  const uint64_t winningZero = linear_[extreme].op == Op::FMax ? 0 : 0x80000000;
  const bool settlesZeros = right.low >= kSmallestNormal || right.high <= -kSmallestNormal ||
                            (linear_[bound].op == Op::Const && linear_[bound].imm == winningZero);
  const Facts& left = facts_[linear_.arg(extreme, 0)];
  return settlesZeros && !right.mayBeNan && (left.isComputed || !left.mayBeNan);
}

bool FloatFacts::needsFlush(Value extreme) const {
  return isReadAsBits_[extreme] &&
         !(facts_[linear_.arg(extreme, 0)].isComputed && facts_[linear_.arg(extreme, 1)].isComputed);
}

// Where the left is NaN the result is the right, which therefore bounds it on one side whatever the left is.
FloatFacts::Facts FloatFacts::deriveExtreme(Value value) const {
  const Facts& a = facts_[linear_.arg(value, 0)];
  const Facts& b = facts_[linear_.arg(value, 1)];
  const bool isComputed = isOfNumbers(value) || needsFlush(value) || (a.isComputed && b.isComputed);
  if (b.mayBeNan) return {.isComputed = isComputed};
  if (linear_[value].op == Op::FMin) return {std::min(a.low, b.low), b.high, false, isComputed};
  return {b.low, std::max(a.high, b.high), false, isComputed};
}

FloatFacts::Facts FloatFacts::derive(Value value) const {
  const Inst& inst = linear_[value];
  const auto of = [&](uint32_t index) -> const Facts& { return facts_[linear_.arg(value, index)]; };
  const auto size = [&](uint32_t index) {
    return of(index).mayBeNan ? INFINITY : std::max(-of(index).low, of(index).high);
  };
  // The margin covers rounding. What is not small, or is NaN, says nothing.
  const auto atMost = [](double magnitude) {
    return magnitude < 0x1p100 ? Facts{-magnitude * 1.001, magnitude * 1.001, false, true} : Facts{.isComputed = true};
  };
  switch (inst.op) {
    case Op::Const: {
      const auto bits = static_cast<uint32_t>(inst.imm);
      const auto number = std::bit_cast<float>(bits);
      const bool isDenormal = (bits & 0x7f800000) == 0 && (bits & 0x7fffff) != 0;
      return std::isnan(number) || isDenormal ? Facts{} : Facts{number, number, false, true};
    }
    case Op::FMin:
    case Op::FMax: return deriveExtreme(value);
    case Op::FNeg: return {-of(0).high, -of(0).low, of(0).mayBeNan, of(0).isComputed};
    case Op::And: {
      const Inst& mask = linear_[linear_.arg(value, 1)];
      return {.isComputed = mask.op == Op::Const && mask.imm == INT32_MAX && of(0).isComputed};
    }
    case Op::Select:
      return {std::min(of(1).low, of(2).low), std::max(of(1).high, of(2).high), of(1).mayBeNan || of(2).mayBeNan,
              of(1).isComputed && of(2).isComputed};
    case Op::FAdd:
    case Op::FSub: return atMost(size(0) + size(1));
    case Op::FMul: return atMost(size(0) * size(1));
    case Op::Fma: return atMost(size(0) * size(1) + size(2));
    case Op::FFloor:
    case Op::FCeil:
    case Op::FTrunc:
    case Op::FRound: return atMost(size(0) + 1);
    case Op::SToF:
    case Op::UToF: return atMost(0x1p32);
    case Op::FDiv:
    case Op::FSqrt:
    case Op::HalfToF: return {.isComputed = true};
    default: return {};
  }
}

}  // namespace pumice::backend
