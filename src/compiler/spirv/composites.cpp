// Instructions that only rearrange scalars.
#include "compiler/spirv/cooperative_matrix.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

Item partOf(const Object& whole, std::span<const uint32_t> indices) {
  Item part{&whole.type(), whole.scalars().data()};
  for (const uint32_t index : indices) {
    if (!part.type->isComposite() || index >= part.type->length) fail("index ", index, " is out of range");
    part = {&part.type->child(index), part.scalars + part.type->firstScalarOf(index)};
  }
  return part;
}

Item construct(Context& c, Instruction inst) {
  Result result(c, inst);
  for (const Id id : inst.from(3)) result.add(c.unrounded(id).scalars());
  return result.finish();
}

Item replicate(Context& c, Instruction inst) {
  const Object part = c.unrounded(inst[3]);
  return generate(c, inst, [&](uint32_t i) { return part[i % std::max(part.size(), 1U)]; });
}

Item insert(Context& c, Instruction inst) {
  const Object whole = c.unrounded(inst[4]);
  const Item part = partOf(whole, inst.from(5));
  const size_t first = part.scalars - whole.scalars().data();
  Result result(c, inst);
  result.add(whole.scalars().first(first));
  result.add(c.unrounded(inst[3]).scalars());
  result.add(whole.scalars().subspan(first + part.type->scalars));
  return result.finish();
}

Item shuffleVectors(Context& c, Instruction inst) {
  const Object first = c.unrounded(inst[3]);
  const Object second = c.unrounded(inst[4]);
  return generate(c, inst, [&](uint32_t i) {
    const uint32_t index = inst[5 + i];
    if (index == kNone) return Operand{nullptr, 0, first[0].type};
    return index < first.size() ? first[index] : second[index - first.size()];
  });
}

Item extractDynamic(Context& c, Instruction inst) {
  const Object vector = c.unrounded(inst[3]);
  const U32 index = asIndex(c.object(inst[4]));
  Operand chosen = vector[0];
  for (uint32_t i = 1; i < vector.size(); ++i) chosen = choose(index == i, vector[i], chosen);
  return generate(c, inst, [&](uint32_t) { return chosen; });
}

Item insertDynamic(Context& c, Instruction inst) {
  const Object vector = c.unrounded(inst[3]);
  const Operand component = c.unrounded(inst[4])[0];
  const U32 index = asIndex(c.object(inst[5]));
  return generate(c, inst, [&](uint32_t i) { return choose(index == i, component, vector[i]); });
}

Item transpose(Context& c, Instruction inst) {
  const Object matrix = c.unrounded(inst[3]);
  if (matrix.type().kind != Kind::Matrix) fail("its operand is not a matrix");
  const uint32_t columns = matrix.type().length;
  const uint32_t rows = matrix.type().element->length;
  return generate(c, inst, [&](uint32_t i) { return matrix[i % columns * rows + i / columns]; });
}

}  // namespace

Item translateComposite(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case spv::OpCompositeConstruct:
    case spv::OpCopyLogical: return isCooperativeMatrix(c.type(inst[1])) ? replicate(c, inst) : construct(c, inst);
    case spv::OpConstantCompositeReplicateEXT:
    case spv::OpSpecConstantCompositeReplicateEXT:
    case spv::OpCompositeConstructReplicateEXT: return replicate(c, inst);
    case spv::OpCompositeExtract: return partOf(c.unrounded(inst[3]), inst.from(4));
    case spv::OpCompositeInsert: return insert(c, inst);
    case spv::OpCopyObject: return c.item(inst[3]);
    case spv::OpVectorShuffle: return shuffleVectors(c, inst);
    case spv::OpVectorExtractDynamic: return extractDynamic(c, inst);
    case spv::OpVectorInsertDynamic: return insertDynamic(c, inst);
    case spv::OpTranspose: return transpose(c, inst);
    default: unsupported();
  }
}

}  // namespace pumice::spirv
