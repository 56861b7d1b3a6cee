#include "compiler/spirv/types.hpp"

#include <algorithm>

#include "compiler/spirv/context.hpp"
#include "compiler/spirv/cooperative_matrix.hpp"
#include "compiler/spirv/ray_query.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

/// SPIR-V's own limit on the nesting of structures. Walks over a type recurse this deep.
constexpr uint32_t kMaxTypeDepth = 255;

uint32_t saturateBytes(uint64_t bytes) { return static_cast<uint32_t>(std::min<uint64_t>(bytes, 1u << 31)); }
uint32_t saturateScalars(uint64_t count) { return static_cast<uint32_t>(std::min<uint64_t>(count, kMaxScalars + 1)); }

void makeScalar(Type& type, Kind kind, uint32_t bits) {
  if (bits != 16 && bits != 32 && bits != 64 && (bits != 8 || kind != Kind::Int)) fail(bits, " bits are not supported");
  type.kind = kind;
  type.bits = static_cast<uint8_t>(bits);
  type.isFloat = kind == Kind::Float;
  type.scalars = 1;
  type.bytes = type.alignment = bits / 8;
}

const Type& partOf(Context& c, Type& whole, Id id) {
  const Type& part = c.type(id);
  if (part.kind == Kind::Void) fail("it holds void");
  whole.holdsArray |= part.holdsArray;
  whole.alignment = std::max(whole.alignment, part.alignment);
  whole.depth = std::max(whole.depth, part.depth + 1);
  if (whole.depth > kMaxTypeDepth) fail("types nest deeper than ", kMaxTypeDepth);
  return part;
}

/// Empty structures hold no scalars, but a walk over a value still meets them.
void countParts(Type& type, uint64_t parts) {
  constexpr uint32_t kMaxParts = 4 * kMaxScalars;
  type.parts = static_cast<uint32_t>(std::min<uint64_t>(type.parts + parts, kMaxParts));
  if (type.parts == kMaxParts) type.scalars = kMaxScalars + 1;
}

void makeSequence(Context& c, Type& type, Kind kind, uint32_t length) {
  const Type& element = partOf(c, type, type.definition[2]);
  type.kind = kind;
  type.element = &element;
  type.length = length;
  type.scalars = length == 0 ? kMaxScalars + 1 : saturateScalars(uint64_t{length} * element.scalars);
  countParts(type, uint64_t{length} * element.parts);
  type.stride = c.module.decoration(type.id(), spv::DecorationArrayStride).value_or(element.bytes);
  type.bytes = saturateBytes(uint64_t{length} * type.stride);
  if (kind == Kind::Array) {
    type.holdsArray = true;
    return;
  }
  const bool fits = kind == Kind::Vector ? element.isScalar() : element.kind == Kind::Vector && element.isFloat;
  if (!fits || length < 2 || (length > 4 && !isCooperativeMatrix(type)))
    fail("its components are of a wrong type or number");
  type.bits = element.bits;
  type.isSigned = element.isSigned;
  type.isFloat = element.isFloat;
}

uint32_t arrayLength(Context& c, Id id) {
  const uint64_t length = c.constantValue(id);
  if (length == 0 || length > UINT32_MAX) fail("an array cannot have ", length, " elements");
  return static_cast<uint32_t>(length);
}

uint32_t bytesOf(const Member& member) {
  const Type& type = *member.type;
  if (type.kind != Kind::Matrix || member.matrix.stride == 0) return type.bytes;
  return saturateBytes(uint64_t{member.matrix.stride} * (member.matrix.rowMajor ? type.element->length : type.length));
}

void makeStruct(Context& c, Type& type) {
  const auto ids = type.definition.from(2);
  const std::span members = c.scratch.array<Member>(ids.size());
  for (Member& member : members) member.offset = kNone;
  c.module.forEachAnnotation(type.id(), [&](const Annotation& annotation) {
    if (annotation.member >= members.size()) return;
    Member& member = members[annotation.member];
    if (annotation.decoration == spv::DecorationOffset) member.offset = annotation.operand();
    if (annotation.decoration == spv::DecorationMatrixStride) member.matrix.stride = annotation.operand();
    if (annotation.decoration == spv::DecorationRowMajor) member.matrix.rowMajor = true;
    member.isCoherent |= makesCoherent(annotation.decoration);
  });
  for (size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    member.type = &partOf(c, type, ids[i]);
    member.firstScalar = type.scalars;
    if (member.offset == kNone) member.offset = alignUp(type.bytes, member.type->alignment);
    type.scalars = saturateScalars(uint64_t{type.scalars} + member.type->scalars);
    countParts(type, member.type->parts);
    type.bytes = std::max(type.bytes, saturateBytes(uint64_t{member.offset} + bytesOf(member)));
  }
  type.kind = Kind::Struct;
  type.bytes = alignUp(type.bytes, type.alignment);
  type.length = static_cast<uint32_t>(members.size());
  type.members = members;
}

void makePointer(Context& c, Type& type) {
  type.kind = Kind::Pointer;
  type.scalars = type.isPhysicalPointer() ? 1 : 3;
  type.bits = 64;
  type.bytes = type.alignment = 8;
  type.stride = c.module.decoration(type.id(), spv::DecorationArrayStride).value_or(0);
}

void makeHandle(Type& type, Kind kind) {
  type.kind = kind;
  type.scalars = kind == Kind::SampledImage ? 4 : 2;
}

}  // namespace

const Type& buildType(Context& c, Instruction definition) {
  Type& type = c.scratch.make<Type>({definition});
  switch (definition.op()) {
    case spv::OpTypeVoid: break;
    case spv::OpTypeBool: makeScalar(type, Kind::Bool, 32); break;
    case spv::OpTypeInt:
      makeScalar(type, Kind::Int, definition[2]);
      type.isSigned = definition[3] != 0;
      break;
    case spv::OpTypeFloat:
      if (definition.size() > 3) unsupported();
      makeScalar(type, Kind::Float, definition[2]);
      break;
    case spv::OpTypeVector: makeSequence(c, type, Kind::Vector, definition[3]); break;
    case spv::OpTypeCooperativeMatrixKHR: makeSequence(c, type, Kind::Vector, cooperativeLength(c, definition)); break;
    case spv::OpTypeMatrix: makeSequence(c, type, Kind::Matrix, definition[3]); break;
    case spv::OpTypeArray: makeSequence(c, type, Kind::Array, arrayLength(c, definition[3])); break;
    case spv::OpTypeRuntimeArray: makeSequence(c, type, Kind::Array, 0); break;
    case spv::OpTypeStruct: makeStruct(c, type); break;
    case spv::OpTypePointer: makePointer(c, type); break;
    case spv::OpTypeImage: makeHandle(type, Kind::Image); break;
    case spv::OpTypeSampler: makeHandle(type, Kind::Sampler); break;
    case spv::OpTypeAccelerationStructureKHR: makeScalar(type, Kind::AccelerationStructure, 64); break;
    case spv::OpTypeRayQueryKHR:
      type.kind = Kind::RayQuery;
      type.scalars = kQueryWords;
      break;
    case spv::OpTypeSampledImage:
      makeHandle(type, Kind::SampledImage);
      type.element = &c.type(definition[2]);
      if (type.element->kind != Kind::Image) fail("its operand is not an image");
      break;
    default: unsupported();
  }
  return type;
}

const Type& pointeeOf(Context& c, const Type& pointer) {
  if (pointer.kind != Kind::Pointer) fail("a pointer is expected");
  return c.type(pointer.definition[3]);
}

std::span<const ir::Type> buildLeaves(Context& c, const Type& type) {
  if (type.scalars > kMaxScalars) fail("a value has no size, or more than ", kMaxScalars, " scalars");
  const std::span leaves = c.scratch.array<ir::Type>(type.scalars);
  if (type.isComposite()) {
    for (uint32_t i = 0; i < type.length; ++i) {
      const auto part = leavesOf(c, type.child(i));
      std::copy(part.begin(), part.end(), leaves.begin() + type.firstScalarOf(i));
    }
  } else {
    std::fill(leaves.begin(), leaves.end(), ir::Type::I32);
    if (type.bits == 64) leaves[0] = ir::Type::I64;
    if (type.kind == Kind::Bool) leaves[0] = ir::Type::Bool;
  }
  return type.leaves = leaves;
}

}  // namespace pumice::spirv
