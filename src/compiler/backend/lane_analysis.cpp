// The analysis is optimistic: phis start unknown and only lose information, and the function is swept until no loop
// has seen a stale answer.
#include "compiler/backend/lane_analysis.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/memory_access.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

constexpr Shape kVarying{.group = 1};
// Patterns are searched linearly. A shader with more than this loses some fast addressing.
constexpr size_t kMaxPatterns = 256;

template <typename Combine>
Pattern combine(const Pattern& a, const Pattern& b, Combine lane) {
  Pattern result{};
  for (size_t l = 0; l < kMaxLanes; ++l) result[l] = lane(a[l], b[l]);
  return result;
}

}  // namespace

LaneAnalysis::LaneAnalysis(const Function& function, uint32_t lanes, Mode mode)
    : function_(function),
      lanes_(lanes),
      guesses_(mode == Mode::Guess),
      shapes_(function.size()),
      control_(function.size()) {
  assert(std::has_single_bit(lanes) && lanes >= kMinLanes && lanes <= kMaxLanes);
  patterns_.push_back({{}, 0, lanes_});
  Pattern ids{};
  std::iota(ids.begin(), ids.end(), 0);
  laneIds_ = make(lanes_, 32, ids);
  laneIds_.known = true;
  while (sweep()) {
  }
}

Pattern LaneAnalysis::knownLanes(const Shape& shape) const {
  assert(shape.known);
  Pattern values = pattern(shape.pattern);
  for (uint32_t l = 0; l < lanes_; ++l) values[l] += shape.base;
  return values;
}

bool LaneAnalysis::sweep() {
  bool stale = false;
  std::vector<Value> constructs;
  Value lastMerge = kNoValue;
  Value lastDirectBreak = 0;
  std::vector<bool> wasRead(function_.size());
  for (Value value = 0; value < function_.size(); ++value) {
    const Inst& inst = function_[value];
    switch (inst.op) {
      case Op::If: control_[value].divergent = !isUniform(function_.arg(value, 0)); [[fallthrough]];
      case Op::Block:
      case Op::Loop:
        constructs.push_back(value);
        lastMerge = value;
        break;
      case Op::End:
        constructs.pop_back();
        lastMerge = inst.imm;
        break;
      case Op::Break: stale |= visitBreak(value, constructs, lastDirectBreak); break;
      case Op::Else:
      case Op::Var: break;
      case Op::Set: {
        const Value var = function_.arg(value, 0);
        const Inst& source = function_[function_.arg(value, 1)];
        if (source.op == Op::Undef) break;
        control_[var].holdsDouble |= source.type == Type::I64 && has(source.op, kFloat);
        const Shape met = meet(shapes_[var], shapes_[function_.arg(value, 1)]);
        stale |= wasRead[var] && met != shapes_[var];
        shapes_[var] = met;
        break;
      }
      case Op::Get: {
        const Value var = function_.arg(value, 0);
        control_[var].divergent = control_[lastMerge].divergent;
        if (control_[var].divergent) shapes_[var] = kVarying;
        if (shapes_[var].group == 0) shapes_[var] = uniform(32);
        wasRead[var] = true;
        shapes_[value] = shapes_[var];
        break;
      }
      default: shapes_[value] = transfer(value);
    }
  }
  return stale;
}

// A Break can be a real jump only if no lanes are waiting in any construct that it leaves.
bool LaneAnalysis::visitBreak(Value value, std::span<const Value> constructs, Value& lastDirectBreak) {
  const auto target = static_cast<Value>(function_[value].imm);
  const auto left =
      constructs.subspan(std::lower_bound(constructs.begin(), constructs.end(), target) - constructs.begin());
  if (std::none_of(left.begin(), left.end(), [&](Value opener) { return control_[opener].divergent; })) {
    lastDirectBreak = value;
    return false;
  }
  for (const Value opener : left.subspan(1)) control_[opener].losesLanes = true;
  const bool wasDivergent = control_[target].divergent;
  control_[target].divergent = true;
  return !wasDivergent && lastDirectBreak > target;
}

Shape LaneAnalysis::constant(uint32_t bits) const {
  return {.group = lanes_, .zeros = static_cast<uint8_t>(std::countr_zero(bits)), .known = true, .base = bits};
}

Shape LaneAnalysis::make(uint32_t group, uint32_t zeros, Pattern values) {
  if (group == 1) return kVarying;
  for (uint32_t l = kMaxLanes; l-- > 0;) {
    // A partial group has no scalar base, so only differences from its first lane matter.
    values[l] = l >= lanes_ ? 0 : group == lanes_ ? values[l] : values[l] - values[l & ~(group - 1)];
  }
  Shape shape{.group = static_cast<uint8_t>(group),
              .zeros = static_cast<uint8_t>(group == lanes_ ? std::min(zeros, 32u) : 0)};
  while (shape.pattern < patterns_.size() && pattern(shape.pattern) != values) ++shape.pattern;
  if (shape.pattern < patterns_.size()) return shape;

  uint32_t bits = 0;
  // A value with a pattern is never uniform, even if the pattern's lanes are equal: its base is not its value.
  uint32_t flat = lanes_ / 2;
  for (uint32_t l = 0; l < lanes_; ++l) {
    bits |= values[l];
    // A change between lanes 5 and 6 (0b110) lies on a boundary of groups of at most 2, its lowest set bit.
    if (l > 0 && values[l] != values[l - 1]) flat = std::min(flat, l & -l);
  }
  if (patterns_.size() >= kMaxPatterns) return kVarying;
  patterns_.push_back({values, bits, static_cast<uint8_t>(flat)});
  return shape;
}

Shape LaneAnalysis::meet(const Shape& a, const Shape& b) {
  Shape result = b;
  if (a.group == lanes_ && b.group == lanes_ && a.pattern == b.pattern) {
    result.zeros = std::min(a.zeros, b.zeros);
  } else if (a.group != 0) {
    for (uint32_t group = std::min<uint32_t>({a.group, b.group, lanes_ / 2u});; group /= 2) {
      result = make(group, 0, pattern(a.pattern));
      if (result == make(group, 0, pattern(b.pattern))) break;
    }
  }
  result.known = false;
  result.base = 0;
  result.inVector = isUniform(result) && (a.inVector || b.inVector);
  return result;
}

Shape LaneAnalysis::transfer(Value value) {
  const Inst& inst = function_[value];
  const std::span<const Value> args = function_.args(value);
  switch (inst.op) {
    case Op::Const: return inst.type == Type::I64 ? uniform() : constant(inst.imm);
    case Op::Undef: return uniform(32);
    case Op::LaneId: return laneIds_;
    case Op::Any:
    case Op::Ballot:
    case Op::FetchAdd:
    case Op::CompareSwap: return uniform();
    case Op::Shuffle: return isUniform(args[0]) ? shapes_[args[0]] : isUniform(args[1]) ? uniform() : kVarying;
    case Op::Load: {
      const Shape shape = transferOpaque(value);
      return isUniform(shape) || MemoryAccess::of(inst, args).isSafeInAnyLane() ? shape : kVarying;
    }
    default: break;
  }
  if (has(inst.op, kUnscoped)) return uniform();
  if (!has(inst.op, kAlu)) return kVarying;

  if (const std::optional<Shape> likely = guesses_ ? guess(value) : std::nullopt) return *likely;

  bool allKnown = inst.type != Type::I64;
  for (const Value arg : args) {
    if (shapes_[arg].group == 1) return kVarying;
    allKnown = allKnown && shapes_[arg].known;
  }
  const Shape opaque = transferOpaque(value);
  if (inst.type == Type::I32 && args.size() == 2 && !has(inst.op, kFloat) && !(allKnown && inst.op != Op::Add)) {
    if (std::optional<Shape> shape = transferAffine(inst.op, shapes_[args[0]], shapes_[args[1]])) {
      shape->inVector = opaque.inVector;
      return *shape;
    }
  }
  if (allKnown) return evaluateLanes(value);
  if (inst.op == Op::ULt || inst.op == Op::SLt) {
    if (liesBetweenMultiples(shapes_[args[0]], shapes_[args[1]])) return uniform();
  } else if (inst.op == Op::ULe || inst.op == Op::SLe) {
    if (liesBetweenMultiples(shapes_[args[1]], shapes_[args[0]])) return uniform();
  }
  if (inst.op == Op::Select && isUniform(args[0]) && !isUniform(opaque) && inst.type == Type::I32) {
    return meet(shapes_[args[1]], shapes_[args[2]]);
  }
  return opaque;
}

std::optional<Shape> LaneAnalysis::guess(Value value) {
  const Op op = function_[value].op;
  const std::span<const Value> args = function_.args(value).last(std::min<size_t>(function_[value].argCount, 2));
  Shape a = shapes_[args.front()];
  Shape b = shapes_[args.back()];
  if (isUniform(a) && (has(op, kCommutative) || op == Op::Select)) std::swap(a, b);
  if (a.pattern == 0 || (a.known && b.known) || (!isUniform(b) && op != Op::SMax)) return std::nullopt;

  const auto eachLane = [&](auto lane) { return make(a.group, 0, combine(pattern(a.pattern), {}, lane)); };
  a = {.group = a.group, .pattern = a.pattern};
  switch (op) {
    case Op::Select:
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax:
    case Op::Xor: return a;
    case Op::And: return b.known ? eachLane([&](uint32_t lane, uint32_t) { return lane & b.base; }) : a;
    case Op::LShr:
    case Op::AShr: return eachLane([&](uint32_t lane, uint32_t) { return b.known ? lane >> b.base % 32 : 0; });
    // A division, whose quotient seldom changes within a vector.
    case Op::UMulHi: return Shape{.group = a.group};
    default: return std::nullopt;
  }
}

// If so, all lanes are on the same side of the bound as their base: `16 * i + lane < 64 * n` is `16 * i < 64 * n`.
bool LaneAnalysis::liesBetweenMultiples(const Shape& value, const Shape& bound) const {
  const uint32_t width = std::bit_width(patterns_[value.pattern].bits);
  return value.group == lanes_ && value.pattern != 0 && isUniform(bound) &&
         width <= std::min<uint32_t>({value.zeros, bound.zeros, 31});
}

// Equal operands give equal results, and that is all that is known.
Shape LaneAnalysis::transferOpaque(Value value) const {
  const Inst& inst = function_[value];
  Shape shape = uniform();
  for (const Value arg : function_.args(value)) {
    shape.group = std::min(shape.group, flatGroup(shapes_[arg]));
    shape.inVector |= shapes_[arg].inVector;
  }
  const bool needsScalarUnit = inst.op == Op::Load || inst.op == Op::UDiv || inst.op == Op::PopCount ||
                               inst.op == Op::Clz || inst.op == Op::Ctz || inst.op == Op::FToS ||
                               inst.op == Op::FRoundToS || inst.type == Type::I64;
  shape.inVector = isUniform(shape) && !needsScalarUnit && (shape.inVector || has(inst.op, kFloat | kPacked));
  return shape;
}

Shape LaneAnalysis::evaluateLanes(Value value) {
  const Inst& inst = function_[value];
  const std::span<const Value> args = function_.args(value);
  std::array<Pattern, 3> operands{};
  for (size_t i = 0; i < args.size(); ++i) operands[i] = knownLanes(shapes_[args[i]]);
  const Type type = function_[args[typedOperand(inst.op)]].type;
  Pattern result{};
  for (uint32_t l = 0; l < lanes_; ++l) {
    result[l] = evaluate(inst.op, type, operands[0][l], operands[1][l], operands[2][l], inst.imm);
  }
  if (std::all_of(result.begin(), result.begin() + lanes_, [&](uint32_t lane) { return lane == result[0]; })) {
    return constant(result[0]);
  }
  Shape shape = make(lanes_, 32, result);
  shape.known = shape.group == lanes_;
  return shape;
}

// Wherever these rules give a shape with a scalar base, that base is the same opcode applied to the operands' bases.
std::optional<Shape> LaneAnalysis::transferAffine(Op op, const Shape& a, const Shape& b) {
  const uint32_t group = std::min(a.group, b.group);
  const bool isFlat = a.pattern == 0 && b.pattern == 0;
  const auto shaped = [&](uint32_t zeros, auto lane) {
    if (isFlat && group == lanes_) return uniform(std::min(zeros, 32u));
    return make(group, zeros, combine(pattern(a.pattern), pattern(b.pattern), lane));
  };
  const bool byConstant = b.known && b.pattern == 0;
  switch (op) {
    case Op::Add: {
      Shape sum = shaped(std::min(a.zeros, b.zeros), std::plus<>());
      sum.known = a.known && b.known && sum.group == lanes_;
      sum.base = sum.known ? a.base + b.base : 0;
      return sum;
    }
    case Op::Sub: return shaped(std::min(a.zeros, b.zeros), std::minus<>());
    case Op::Mul:
      if (!byConstant && !isFlat) return std::nullopt;
      return shaped(a.zeros + b.zeros, [&](uint32_t lane, uint32_t) { return lane * b.base; });
    case Op::Shl:
      if (!byConstant) return std::nullopt;
      return shaped(a.zeros + b.base % 32, [&](uint32_t lane, uint32_t) { return lane << b.base % 32; });
    default: return group == lanes_ ? transferBitwise(op, a, b) : std::nullopt;
  }
}

// Where a pattern lies wholly in the zero bits of its base, "base + pattern" is "base | pattern", and bitwise
// operations work on the two apart: `(16 * i + lane) >> 2` is `4 * i + (lane >> 2)`.
std::optional<Shape> LaneAnalysis::transferBitwise(Op op, const Shape& a, const Shape& b) {
  const auto fitsIn = [&](const Shape& shape, uint32_t zeros) {
    return static_cast<uint32_t>(std::bit_width(patterns_[shape.pattern].bits)) <= zeros;
  };
  const auto shaped = [&](uint32_t zeros, auto lane) {
    return make(lanes_, zeros, combine(pattern(a.pattern), pattern(b.pattern), lane));
  };
  if (op == Op::Or || op == Op::Xor) {
    const uint32_t zeros = std::min(a.zeros, b.zeros);
    if (!fitsIn(a, zeros) || !fitsIn(b, zeros)) return std::nullopt;
    return op == Op::Or ? shaped(zeros, std::bit_or<>()) : shaped(zeros, std::bit_xor<>());
  }
  if (!b.known || b.pattern != 0 || !fitsIn(a, a.zeros)) return std::nullopt;
  if (op == Op::And) {
    Shape masked = shaped(std::max(a.zeros, b.zeros), [&](uint32_t lane, uint32_t) { return lane & b.base; });
    masked.known = masked.group == lanes_ && static_cast<uint32_t>(std::bit_width(b.base)) <= a.zeros;
    if (masked.known) masked.zeros = 32;
    return masked;
  }
  if (op == Op::LShr || (op == Op::AShr && fitsIn(a, 31))) {
    const uint32_t count = b.base % 32;
    return shaped(a.zeros - std::min<uint32_t>(a.zeros, count), [&](uint32_t lane, uint32_t) { return lane >> count; });
  }
  return std::nullopt;
}

}  // namespace pumice::backend
