#include "compiler/backend/lowering.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;

Lowering::Lowering(const Function& function, const LaneAnalysis& analysis, const TargetInfo& targetInfo)
    : in(function), shapes(analysis), target(targetInfo), lanes(target.lanes), out(lanes), forms_(function.size()) {
  out.reserve(2 * function.size());
  out.followSources(function);
  mask_ = out.declare(Type::Mask);
  setMask(out.constant(Type::Mask, 1));
}

const LaneAnalysis& Lowering::guesses() const {
  if (!guesses_) guesses_.emplace(in, lanes, LaneAnalysis::Mode::Guess);
  return *guesses_;
}

Value Lowering::scalarOf(Value old) {
  const Forms& forms = forms_[old];
  const Inst& inst = in[old];
  if (forms.scalar != kNoValue) return forms.scalar;
  if (shapes[old].known) return out.constant(inst.type, shapes[old].base);
  if (inst.op == Op::Table && inst.type == Type::Bool) {
    return out.alu(Op::Ne, {out.emit(Op::Table, Type::I32, {}, inst.imm), word(0)});
  }
  if (has(inst.op, kUnscoped)) return out.emit(inst.op, inst.type, {}, inst.imm);
  // Lane 0 may be inactive, which does no harm only if the shape says what every lane holds.
  assert(shapes.hasScalarBase(old) && forms.vector != kNoValue);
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
  const Value base = inst.type == Type::I64 ? out.alu(Op::Low32, {scalarOf(old)}) : scalarOf(old);
  if (shape.pattern == 0) return splatOf(base);
  // The base's constant joins the pattern, so that `i - 1`, `i` and `i + 1` share one Splat.
  const Sum sum = splitConstant(out.function(), base);
  Pattern offsets = shapes.pattern(shape.pattern);
  for (uint32_t l = 0; l < lanes; ++l) offsets[l] += sum.constant;
  return sum.root == kNoValue ? pattern(offsets) : out.alu(Op::Add, {splatOf(sum.root), pattern(offsets)});
}

Value Lowering::highOf(Value old) {
  if (forms_[old].high != kNoValue) return forms_[old].high;
  if (in[old].op == Op::Table) return out.emit(Op::Table, Type::Vec, {}, in[old].imm + 4);
  return splatOf(out.alu(Op::High32, {scalarOf(old)}));
}

Value Lowering::zippedOf(Value old, uint32_t half) {
  if (in[old].op == Op::Const) return splatDouble(in[old].imm);
  const Value low = vectorOf(old);
  const Value high = in[old].type == Type::I64 ? highOf(old) : low;
  return out.emit(Op::Zip, Type::Vec, {low, high}, shapes.isUniform(old) ? 0 : half);
}

Lowering::Forms Lowering::unzip(Value first, Value second) {
  return {.vector = out.emit(Op::Unzip, Type::Vec, {first, second}, 0),
          .high = out.emit(Op::Unzip, Type::Vec, {first, second}, 1)};
}

Value Lowering::splatDouble(uint64_t bits) {
  Pattern words{};
  for (uint32_t lane = 0; lane < lanes; ++lane) words[lane] = static_cast<uint32_t>(bits >> lane % 2 * 32);
  return pattern(words);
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

Value Lowering::activeRuns(uint32_t run) {
  if (run == 1) return mask();
  // Each bit takes in the `run - 1` bits above it: with runs of four, 0b0100'0000 becomes 0b0111'1000.
  Value bits = out.emit(Op::Ballot, Type::I32, {mask()});
  for (uint32_t reach = 1; reach < run; reach *= 2)
    bits = out.alu(Op::Or, {bits, out.alu(Op::LShr, {bits, word(reach)})});
  return out.emit(Op::LaneBit, Type::Mask, {bits});
}

Value Lowering::fillFromFirst(Value vector, Value lanesMask) {
  if (out.constantOf(lanesMask) == 1) return vector;
  Pattern ids{};
  std::iota(ids.begin(), ids.begin() + lanes, 0);
  const Value from = out.alu(Op::Select, {lanesMask, pattern(ids), splatOf(firstOf(lanesMask))});
  return out.emit(Op::Shuffle, Type::Vec, {vector, from});
}

void Lowering::scatter(Value pointer, Value offsets, Value lanesMask, std::span<const Value> values,
                       LinearAccess access) {
  assert(std::has_single_bit(values.size()) && values.size() <= 4);
  std::array<Value, 7> args{pointer, offsets, lanesMask};
  const std::span<Value> chunks = std::span(args).subspan(3, values.size());
  std::copy(values.begin(), values.end(), chunks.begin());
  access.bytes *= values.size();

  // Without a mask, the lanes that are left out repeat the store of one that is not. That takes no branch per lane,
  // and is exact as long as no other thread writes there too.
  const bool repeats = !target.scatterTakesMask(access.bytes) && out.constantOf(lanesMask) != 1;
  if (repeats) {
    out.beginIf(any(lanesMask, AnyKind::Guard));
    args[1] = fillFromFirst(offsets, lanesMask);
    args[2] = out.constant(Type::Mask, 1);
    for (Value& chunk : chunks) chunk = fillFromFirst(chunk, lanesMask);
  }
  for (size_t zipped = 1; zipped < chunks.size(); zipped *= 2) {
    std::array<Value, 4> next{};
    for (size_t i = 0; i < chunks.size(); ++i) {
      next[i] = out.emit(Op::Zip, Type::Vec, {chunks[i / 2], chunks[i / 2 + chunks.size() / 2]}, i % 2);
    }
    std::copy_n(next.begin(), chunks.size(), chunks.begin());
  }
  out.emit(Op::Scatter, Type::Void, std::span(args).first(3 + chunks.size()), access.encode(),
           repeats ? kNeedsLane : 0);
  if (repeats) out.end();
}

Value Lowering::assemble(std::span<const Value> vectors, const LaneSources& sources) {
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

  assert(pending != 0);
  Value result = takeNext(0);
  while (pending != 0 || indices != identity) {
    const Value other = pending != 0 ? takeNext(lanes) : result;
    result = out.emit(Op::Permute, Type::Vec, {result, other}, out.addPattern(indices));
    indices = identity;
  }
  return result;
}

int32_t Lowering::reservePrivate(uint64_t bytes) {
  constexpr uint64_t kMaxBytes = 256 << 20;
  const uint64_t total = privateBytes_ + alignUp(bytes, 64);
  if (total > kMaxBytes) fail("a kernel's arrays need over ", kMaxBytes, " bytes");
  privateBytes_ = static_cast<uint32_t>(total);
  return -static_cast<int32_t>(total);
}

}  // namespace pumice::backend
