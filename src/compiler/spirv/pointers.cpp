#include "compiler/spirv/pointers.hpp"

#include <numeric>
#include <utility>

#include "compiler/spirv/numbers.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

/// A larger constant part of a device address goes into its base.
constexpr uint32_t kMaxConstantOffset = 1 << 24;

uint8_t robustness(const Context& c) { return c.options.robustBuffers ? ir::kRobust : 0; }

/// The element may differ by lane, with or without NonUniform: a vector can hold several workgroups, and programs often
/// leave the decoration out.
ir::Address bufferAddress(Context& c, const Place& place, U32 offset) {
  const Descriptor& descriptor = c.shader.descriptors[place.variable->descriptor];
  const ir::Value buffer = c.b.emit(Op::Buffer, ir::Type::Tuple, {place.element.in(c.b)}, place.variable->descriptor);
  uint8_t flags = robustness(c);
  if (descriptor.kind == DescriptorKind::UniformBuffer) {
    flags |= descriptor.isArray ? ir::kReadOnly : ir::kReadOnly | ir::kInvariant;
  }
  const ir::Pointer base(c.b, c.b.emit(Op::Result, ir::Type::I64, {buffer}, 0));
  return {base, offset, flags, U32(c.b, c.b.emit(Op::Result, ir::Type::I32, {buffer}, 1))};
}

Place placeFromScalars(Context& c, const Item& pointer) {
  Place place{.type = &pointeeOf(c, *pointer.type), .storage = pointer.type->storage(), .base = pointer.scalars[0]};
  if (pointer.type->isPhysicalPointer()) return place;
  if (place.storage != spv::StorageClassStorageBuffer && place.storage != spv::StorageClassWorkgroup) {
    fail("a pointer of the storage class ", nameOfStorageClass(place.storage), " cannot be variable");
  }
  place.size = pointer.scalars[1];
  place.dynamic = U32(c.b, pointer.scalars[2]);
  return place;
}

void advance(Place& place, U32 index, uint32_t stride) {
  if (const auto known = index.constant(); known && (place.space == Space::Memory || *known < place.type->length)) {
    place.offset += static_cast<uint32_t>(*known) * stride;
    return;
  }
  place.dynamic += index * stride;
  place.step = std::gcd(place.step, stride);
  place.reach += (place.type->length - 1) * stride;
}

uint32_t bytesBetweenChildren(const Place& place) {
  const Type& type = *place.type;
  if (type.kind == Kind::Vector && place.componentStride != 0) return place.componentStride;
  if (type.kind != Kind::Matrix || place.matrix.stride == 0) return type.stride;
  return place.matrix.rowMajor ? type.bits / 8 : place.matrix.stride;
}

void enterMember(Place& place, U32 index) {
  const auto known = index.constant();
  if (!known || *known >= place.type->length) fail("a member's index is not a constant in range");
  const Member& member = place.type->members[*known];
  place.offset += place.space == Space::Memory ? member.offset : member.firstScalar;
  place.matrix = member.matrix;
  place.isCoherent |= member.isCoherent;
  place.type = member.type;
}

/// Indices are signed, and addresses are 64 bits wide.
U64 bytesOfSteps(const Object& index, uint32_t stride) {
  return U64(convertInteger(index[0], index.type().bits, 64, true)) * stride;
}

void moveBase(Context& c, Place& place, U64 bytes) { place.base = (U64(c.b, place.base) + bytes).in(c.b); }

/// `enter`, for a device address. A 32-bit offset from a base is much faster than a 64-bit sum in each lane. It is
/// exact if all buffers are small: the base of an access chain and its result lie in one buffer. The kernel's key
/// decides.
void enterPhysical(Context& c, Place& place, const Object& index) {
  if (place.type->kind != Kind::Array) {
    enter(place, asIndex(index));
  } else {
    const U64 bytes = bytesOfSteps(index, place.type->stride);
    Bool isFar = index.type().bits == 64;
    if (const auto known = bytes.constant()) {
      isFar = *known >= kMaxConstantOffset;
    } else {
      isFar |= Bool(c.b, c.b.emit(Op::FarAddresses, ir::Type::Bool));
    }
    moveBase(c, place, select(isFar, bytes, U64(0)));
    enter(place, select(isFar, U32(0), asIndex(index)));
  }
  if (place.offset >= kMaxConstantOffset) moveBase(c, place, std::exchange(place.offset, 0));
}

/// The first index of OpPtrAccessChain, which steps over whole objects.
void stepOver(Context& c, Place& place, const Type& pointer, const Object& index) {
  if (index[0].constant() == 0) return;
  if (place.space != Space::Memory) fail("only pointers into memory have neighbours");
  uint32_t stride = pointer.stride != 0 ? pointer.stride : place.type->bytes;
  // The layout of workgroup memory is ours to choose, whatever a pointer's type claims.
  if (pointer.storage() == spv::StorageClassWorkgroup && place.neighbourStride != 0) stride = place.neighbourStride;
  const Variable* variable = place.variable;
  if (pointer.isPhysicalPointer()) {
    moveBase(c, place, bytesOfSteps(index, stride));
  } else if (variable != nullptr && variable->descriptor != kNone && place.type == &variable->type->innermost()) {
    place.element += asIndex(index);
  } else {
    place.dynamic += asIndex(index) * stride;
  }
}

}  // namespace

Place placeOf(Context& c, Id pointer) {
  const Item& item = c.item(pointer);
  Place place = item.place != nullptr ? *item.place : placeFromScalars(c, item);
  if (place.variable != nullptr) place.variable->isAccessed = true;
  return place;
}

ir::Address addressOf(Context& c, const Place& place) {
  if (place.space != Space::Memory || place.needsElement) fail("the pointer does not point into memory");
  const U32 offset = place.dynamic + place.offset;
  const uint32_t storage = place.variable != nullptr ? place.variable->storage : place.storage;
  if (storage == spv::StorageClassWorkgroup) {
    return {{c.b, c.b.emit(Op::SharedMemory, ir::Type::I64)}, offset, ir::kShared};
  }
  if (storage == spv::StorageClassPushConstant) {
    return {
        {c.b, c.b.emit(Op::PushConstants, ir::Type::I64)}, offset, ir::kReadOnly | ir::kInvariant, kPushConstantBytes};
  }
  if (place.variable != nullptr) return bufferAddress(c, place, offset);
  if (place.size == ir::kNoValue) {
    // Offsets are unsigned and indices are not, so the base moves down by half their range.
    const uint32_t bias = offset.constant() ? 0 : 1u << 31;
    return {ir::Pointer(c.b, place.base) - bias, offset + bias};
  }
  // Even a load that is out of bounds reads at its base, which a null pointer lacks.
  const U32 size(c.b, place.size);
  const ir::Pointer harmless(c.b, c.b.emit(Op::PushConstants, ir::Type::I64));
  return {select(size == 0, harmless, ir::Pointer(c.b, place.base)), offset, robustness(c), size};
}

Item pointerAsScalars(Context& c, const Item& pointer) {
  const Place& place = *pointer.place;
  if (place.variable != nullptr) place.variable->isAccessed = true;
  const ir::Address address = addressOf(c, place);
  Result result(c, *pointer.type);
  if (pointer.type->isPhysicalPointer()) {
    result.add(address.pointer + widen(address.offset));
  } else {
    result.add(address.pointer);
    result.add(address.size.value_or(0));
    result.add(address.offset);
  }
  return result.finish();
}

void enter(Place& place, U32 index) {
  const Type& type = *place.type;
  if (!type.isComposite()) fail("it indexes what is not a composite");
  place.neighbourStride = type.stride;
  if (type.kind == Kind::Struct) return enterMember(place, index);
  if (place.needsElement) {
    place.element = place.element * type.length + index;
    place.needsElement = type.element->kind == Kind::Array && !place.variable->isPerVertex;
  } else {
    advance(place, index, place.space == Space::Memory ? bytesBetweenChildren(place) : type.element->scalars);
    if (type.kind == Kind::Matrix && place.matrix.rowMajor) place.componentStride = place.matrix.stride;
  }
  place.type = type.element;
}

Item accessChain(Context& c, Instruction inst) {
  Place& place = c.scratch.make(placeOf(c, inst[3]));
  const Type& pointer = *c.item(inst[3]).type;
  auto indices = inst.from(4);
  if (inst.op() == spv::OpPtrAccessChain || inst.op() == spv::OpInBoundsPtrAccessChain) {
    stepOver(c, place, pointer, c.object(inst[4]));
    indices = inst.from(5);
  }
  for (const Id id : indices) {
    const Object index = c.object(id);
    if (pointer.isPhysicalPointer()) {
      enterPhysical(c, place, index);
    } else {
      enter(place, asIndex(index));
    }
  }
  const Type& type = c.type(inst[1]);
  if (type.kind != Kind::Pointer) fail("its result is not a pointer");
  return {&type, nullptr, &place};
}

Item comparePointers(Context& c, Instruction inst) {
  const auto numberOf = [&](Id id) {
    const Object pointer = c.object(id);
    return pointer.size() == 1 ? as<I64>(pointer[0]) : as<I64>(pointer[0]) + widen(as<I32>(pointer[2]));
  };
  const I64 difference = numberOf(inst[3]) - numberOf(inst[4]);
  return generate(c, inst, [&](uint32_t) -> Operand {
    if (inst.op() != spv::OpPtrDiff) return inst.op() == spv::OpPtrEqual ? difference == 0 : difference != 0;
    const Type& pointer = *c.item(inst[3]).type;
    const uint32_t stride = pointer.stride != 0 ? pointer.stride : pointeeOf(c, pointer).bytes;
    return convertInteger(difference / stride, 64, c.type(inst[1]).bits, true);
  });
}

Item arrayLength(Context& c, Instruction inst) {
  Place place = placeOf(c, inst[3]);
  enter(place, inst[4]);
  const ir::Address address = addressOf(c, place);
  if (!address.size || place.type->stride == 0) fail("the array's length cannot be known");
  const U32 length = (max(*address.size, address.offset) - address.offset) / place.type->stride;
  return generate(c, inst, [&](uint32_t) { return convertInteger(length, 32, c.type(inst[1]).bits, false); });
}

}  // namespace pumice::spirv
