// Chooses between the scalar and the vector unit for each ALU and cross-lane instruction.
#include "compiler/backend/lowering.hpp"
#include "compiler/ir/evaluate.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

bool involvesWide(const Function& in, Value value) {
  return in[value].type == Type::I64 || in[in.arg(value, 0)].type == Type::I64;
}

void lowerDouble(Lowering& l, Value value) {
  const Inst& inst = l.in[value];
  const std::span<const Value> args = l.in.args(value);
  std::array<Value, 2> results{};
  for (uint32_t half = 0; half < 2; ++half) {
    std::array<Value, 3> zipped{};
    for (size_t i = 0; i < args.size(); ++i) zipped[i] = l.zippedOf(args[i], half);
    results[half] = inst.op == Op::FNeg ? l.out.alu(Op::Xor, {zipped[0], l.splatDouble(uint64_t{1} << 63)})
                                        : l.out.emit(Op::Double, Type::Vec, std::span(zipped).first(args.size()),
                                                     static_cast<uint64_t>(inst.op));
  }
  l[value] = l.unzip(results[0], results[1]);
  if (inst.type != Type::I64) l[value].high = kNoValue;
  if (inst.type == Type::Bool) l[value].vector = l.vectorToMask(l[value].vector);
}

Value emulateSaturation(Lowering& l, Op op, Value x) {
  const auto alu = [&](Op step, auto... args) { return l.out.alu(step, {args...}); };
  const auto number = [&](float value) { return l.splat(std::bit_cast<uint32_t>(value)); };
  if (op == Op::FToSSat) {
    // FToS is right for all that is below 2^31, however far. NaN is neither below nor above.
    const Value tooLarge = alu(Op::Select, alu(Op::FLe, number(0x1p31f), x), l.splat(INT32_MAX), l.splat(0));
    const Value converted = alu(Op::FToS, x);
    return alu(Op::Select, alu(Op::FLt, x, number(0x1p31f)), converted, tooLarge);
  }
  // From 2^31 up the first conversion gives just the top bit, and the second the rest: 3e9 is 2^31 | (3e9 - 2^31).
  const Value positive = alu(Op::FMax, x, number(0));
  const Value low = alu(Op::FToS, positive);
  const Value isHigh = alu(Op::AShr, low, l.splat(31));
  const Value rest = alu(Op::And, alu(Op::FToS, alu(Op::FSub, positive, number(0x1p31f))), isHigh);
  const Value converted = alu(Op::Or, low, rest);
  return alu(Op::Select, alu(Op::FLe, number(0x1p32f), x), l.splat(UINT32_MAX), converted);
}

Value lowerVectorAlu(Lowering& l, Value value) {
  const Inst& inst = l.in[value];
  std::array<Value, 3> args{};
  for (uint32_t i = 0; i < inst.argCount; ++i) args[i] = l.vectorOf(l.in.arg(value, i));
  if ((inst.op == Op::FToSSat || inst.op == Op::FToUSat) && !l.target.hasSaturatingConversions)
    return emulateSaturation(l, inst.op, args[0]);
  if (has(inst.op, kShift)) args[1] = l.out.alu(Op::And, {args[1], l.splat(31)});
  // Some targets compare only signed numbers, which gives the same where both top bits are clear.
  const auto isSmall = [&](Value arg) { return l.out.upperBound(arg) <= INT32_MAX; };
  if ((inst.op == Op::ULt || inst.op == Op::ULe) && isSmall(args[0]) && isSmall(args[1]))
    return l.out.alu(inst.op == Op::ULt ? Op::SLt : Op::SLe, {args[0], args[1]});
  return l.out.alu(inst.op, std::span(args).first(inst.argCount), inst.imm);
}

void lowerAlu(Lowering& l, Value value) {
  const Inst& inst = l.in[value];
  const Shape& shape = l.shapes[value];
  const std::span<const Value> args = l.in.args(value);
  if (shape.known) return;
  const bool isWide = involvesWide(l.in, value);
  if (isWide && has(inst.op, kFloat)) return lowerDouble(l, value);

  const bool halvesAreVectors = isWide && l[args[0]].high != kNoValue;
  if (inst.op == Op::Pack64 && !l.shapes.isUniform(value)) {
    l[value] = {.vector = l.vectorOf(args[0]), .high = l.vectorOf(args[1])};
    return;
  }
  if ((inst.op == Op::Low32 || inst.op == Op::High32) && halvesAreVectors) {
    l[value].vector = inst.op == Op::Low32 ? l.vectorOf(args[0]) : l.highOf(args[0]);
    return;
  }

  if (!l.shapes.hasScalarBase(value) || has(inst.op, kFloat | kPacked) || (shape.inVector && !isWide)) {
    l[value].vector = lowerVectorAlu(l, value);
    return;
  }
  std::array<Value, 3> bases{};
  for (size_t i = 0; i < args.size(); ++i) bases[i] = l.scalarOf(args[i]);
  l[value].scalar = l.out.alu(inst.op, std::span(bases).first(args.size()), inst.imm);
}

void lowerShuffle(Lowering& l, Value value) {
  const std::span<const Value> args = l.in.args(value);
  const Value index = args.back();
  if (args.size() == 2 && l.shapes.isUniform(args[0])) {
    if (l.shapes[args[0]].known) return;
    const bool isInVector = l[args[0]].vector != kNoValue || l.in[args[0]].op == Op::Table;
    l[value] = {.scalar = l.scalarOf(args[0]),
                .vector = isInVector && l.in[value].type != Type::I64 ? l.vectorOf(args[0]) : kNoValue};
    return;
  }
  const bool isBoolean = l.in[value].type == Type::Bool;
  std::array<Value, 3> vectors{};
  const size_t count = args.size() - 1;
  for (size_t i = 0; i < count; ++i) vectors[i] = isBoolean ? l.maskToVector(l.vectorOf(args[i])) : l.vectorOf(args[i]);

  Value result = kNoValue;
  if (l.shapes[index].known) {
    const Pattern indices = l.shapes.knownLanes(l.shapes[index]);
    Lowering::LaneSources sources{};
    for (uint32_t lane = 0; lane < l.lanes; ++lane)
      sources[lane] = static_cast<int32_t>(indices[lane] % (count * l.lanes));
    result = l.assemble(vectors, sources);
  } else {
    vectors[count] = l.vectorOf(index);
    result = l.out.emit(l.in[value].op, Type::Vec, std::span(vectors).first(args.size()));
  }
  l[value].vector = isBoolean ? l.vectorToMask(result) : result;
  if (l.shapes.isUniform(value) && !isBoolean) {
    l[value].scalar = l.extract(vectors[0], l.out.alu(Op::And, {l.scalarOf(index), l.word(l.lanes - 1)}));
  }
}

Value lowerLaneBit(Lowering& l, Value bits) {
  if (l.shapes.isUniform(bits)) return l.out.emit(Op::LaneBit, Type::Mask, {l.scalarOf(bits)});
  Pattern ownBit{};
  for (uint32_t lane = 0; lane < l.lanes; ++lane) ownBit[lane] = 1u << lane;
  return l.vectorToMask(l.out.alu(Op::And, {l.vectorOf(bits), l.pattern(ownBit)}));
}

}  // namespace

void lowerOperation(Lowering& l, Value value) {
  const Inst& inst = l.in[value];
  if (has(inst.op, kAlu)) return lowerAlu(l, value);
  switch (inst.op) {
    case Op::Active: l[value].vector = l.mask(); break;
    case Op::Any: {
      const Value arg = l.in.arg(value, 0);
      l[value].scalar =
          l.shapes.isUniform(arg) ? l.scalarOf(arg) : l.any(l.vectorOf(arg), static_cast<AnyKind>(inst.imm));
      break;
    }
    case Op::Ballot: l[value].scalar = l.out.emit(inst.op, inst.type, {l.vectorOf(l.in.arg(value, 0))}); break;
    case Op::LaneBit: l[value].vector = lowerLaneBit(l, l.in.arg(value, 0)); break;
    case Op::Shuffle:
    case Op::Shuffle2: lowerShuffle(l, value); break;
    case Op::Prefetch: {
      const Value offset = l.in.arg(value, 1);
      const Value offsets = l.shapes.hasScalarBase(offset) ? l.scalarOf(offset) : l.vectorOf(offset);
      l.out.emit(inst.op, inst.type, {l.scalarOf(l.in.arg(value, 0)), offsets}, inst.imm);
      break;
    }
    case Op::FetchAdd:
    case Op::CompareSwap:
    case Op::Fence: {
      std::array<Value, 4> args{};
      for (uint32_t i = 0; i < inst.argCount; ++i) args[i] = l.scalarOf(l.in.arg(value, i));
      l[value].scalar = l.out.emit(inst.op, inst.type, std::span(args).first(inst.argCount), inst.imm);
      break;
    }
    default: fail(info(inst.op).name, " reached the back end without being expanded");
  }
}

}  // namespace pumice::backend
