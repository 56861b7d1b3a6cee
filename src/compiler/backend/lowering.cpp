#include "compiler/backend/lowering.hpp"

#include <algorithm>

#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;

Lowering::Lowering(const Function& function, const LaneAnalysis& analysis, uint32_t laneCount)
    : in(function), shapes(analysis), lanes(laneCount), out(laneCount), forms_(function.size()) {
  out.reserve(2 * function.size());
  mask_ = out.declare(Type::Mask);
  setMask(out.constant(Type::Mask, 1));
}

Value Lowering::scalarOf(Value old) {
  const Forms& forms = forms_[old];
  const Inst& inst = in[old];
  if (forms.scalar != kNoValue) return forms.scalar;
  if (shapes[old].known) return out.constant(inst.type, shapes[old].base);
  if (inst.op == Op::Table && inst.type == Type::Bool) {
    return out.alu(Op::Ne, {out.emit(Op::Table, Type::I32, {}, inst.imm), word(0)});
  }
  if (has(inst.op, kFloating)) return out.emit(inst.op, inst.type, {}, inst.imm);
  if (inst.type == Type::Bool) return any(forms.vector);
  const Value low = extract(forms.vector, word(0));
  if (inst.type == Type::I64) return out.alu(Op::Pack64, {low, extract(forms.high, word(0))});
  return out.alu(Op::Sub, {low, word(shapes.pattern(shapes[old].pattern)[0])});
}

Value Lowering::vectorOf(Value old) {
  if (forms_[old].vector != kNoValue) return forms_[old].vector;
  const Inst& inst = in[old];
  const Shape& shape = shapes[old];
  const Type type = inst.type == Type::Bool ? Type::Mask : Type::Vec;
  if (inst.op == Op::Undef || inst.op == Op::Table) return out.emit(inst.op, type, {}, inst.imm);
  if (shape.known && shape.pattern != 0) {
    const Pattern values = shapes.knownLanes(shape);
    if (type == Type::Vec) return pattern(values);
    uint32_t bits = 0;
    for (uint32_t l = 0; l < lanes; ++l) bits |= values[l] << l;
    return laneBits(bits);
  }
  const Value base = splatOf(inst.type == Type::I64 ? out.alu(Op::Low32, {scalarOf(old)}) : scalarOf(old));
  return shape.pattern == 0 ? base : out.alu(Op::Add, {base, pattern(shapes.pattern(shape.pattern))});
}

Value Lowering::highOf(Value old) {
  if (forms_[old].high != kNoValue) return forms_[old].high;
  if (in[old].op == Op::Table) return out.emit(Op::Table, Type::Vec, {}, in[old].imm + 4);
  return splatOf(out.alu(Op::High32, {scalarOf(old)}));
}

Value Lowering::splatOf(Value scalar) {
  return out.emit(Op::Splat, out.typeOf(scalar) == Type::Bool ? Type::Mask : Type::Vec, {scalar});
}

Value Lowering::pattern(const Pattern& values) {
  if (std::all_of(values.begin(), values.begin() + lanes, [&](uint32_t lane) { return lane == values[0]; })) {
    return splat(values[0]);
  }
  return out.emit(Op::Pattern, Type::Vec, {}, out.addPattern(values));
}

Value Lowering::firstActive(Value vector) {
  return extract(vector, out.alu(Op::Ctz, {out.emit(Op::Ballot, Type::I32, {mask()})}));
}

Value Lowering::assemble(std::span<const Value> vectors, const Sources& sources) {
  uint32_t pending = 0;
  for (uint32_t l = 0; l < lanes; ++l) pending |= sources[l] != kAnyWord ? 1u << l : 0;
  Pattern indices{};
  for (uint32_t l = 0; l < lanes; ++l) indices[l] = l;
  const Pattern identity = indices;
  // Takes every pending lane that comes from the same vector as the first one.
  const auto takeNext = [&](uint32_t bias) {
    const uint32_t vector = sources[std::countr_zero(pending)] / lanes;
    for (uint32_t l = 0; l < lanes; ++l) {
      if ((pending >> l & 1) == 0 || sources[l] / lanes != vector) continue;
      indices[l] = sources[l] % lanes + bias;
      pending &= ~(1u << l);
    }
    return vectors[vector];
  };

  Value result = takeNext(0);
  while (pending != 0 || indices != identity) {
    const Value other = pending != 0 ? takeNext(lanes) : result;
    result = out.emit(Op::Permute, Type::Vec, {result, other}, out.addPattern(indices));
    indices = identity;
  }
  return result;
}

int32_t Lowering::reservePrivate(uint64_t bytes) {
  constexpr uint64_t kMaxBytesPerLane = 4 << 20;
  const uint64_t total = privateBytes_ + alignUp(bytes, 64);
  if (total > kMaxBytesPerLane * lanes)
    fail("the shader's arrays need over ", kMaxBytesPerLane, " bytes per invocation");
  privateBytes_ = static_cast<uint32_t>(total);
  return -static_cast<int32_t>(total);
}

}  // namespace pumice::backend
