#include "compiler/spirv/pointers.hpp"

#include <numeric>

#include "compiler/spirv/numbers.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

bool looksUniform(const ir::Function& function, ir::Value value, uint32_t& budget) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::Const || inst.op == Op::PushConstants) return true;
  const bool followsOperands =
      has(inst.op, ir::kAlu) || inst.op == Op::Buffer || inst.op == Op::Result || inst.op == Op::Load;
  if (!followsOperands || budget == 0) return false;
  --budget;
  const auto args = function.args(value);
  return std::all_of(args.begin(), args.end(), [&](ir::Value arg) { return looksUniform(function, arg, budget); });
}

uint8_t robustness(const Context& c) { return c.options.robustBuffers ? ir::kRobust : 0; }

ir::Address bufferAddress(Context& c, const Place& place, U32 offset) {
  const Descriptor& descriptor = c.shader.descriptors[place.variable->descriptor];
  U32 element = place.element;
  if (!place.isNonUniform && !isPlainlyUniform(c, element)) element = shuffle(element, firstActiveLane(c.b));
  const ir::Value buffer = c.b.emit(Op::Buffer, ir::Type::Tuple, {element.in(c.b)}, place.variable->descriptor);
  uint8_t flags = robustness(c);
  if (descriptor.kind == DescriptorKind::UniformBuffer) {
    flags |= descriptor.isArray ? ir::kReadOnly : ir::kReadOnly | ir::kInvariant;
  }
  const ir::Pointer base(c.b, c.b.emit(Op::Result, ir::Type::I64, {buffer}, 0));
  return {base, offset, flags, U32(c.b, c.b.emit(Op::Result, ir::Type::I32, {buffer}, 1))};
}

/// A pointer that is a uniform base plus an unsigned word, as pointer arithmetic in GLSL makes it, keeps that form.
void splitAddress(Context& c, Place& place) {
  const ir::Function& function = c.b.function();
  if (function[place.base].op != Op::Add) return;
  for (const uint32_t side : {0, 1}) {
    const ir::Value addend = function.arg(place.base, side);
    if (function[addend].op != Op::Pack64 || c.b.constantOf(function.arg(addend, 1)) != 0) continue;
    place.dynamic = U32(c.b, function.arg(addend, 0));
    place.base = function.arg(place.base, 1 - side);
    return;
  }
}

Place placeFromScalars(Context& c, const Item& pointer) {
  Place place{.type = &pointeeOf(c, *pointer.type), .storage = pointer.type->storage(), .base = pointer.scalars[0]};
  if (pointer.type->isPhysicalPointer()) {
    splitAddress(c, place);
    return place;
  }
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
  place.qualifiers |= member.qualifiers;
  place.type = member.type;
}

/// Makes a physical pointer's base the whole address, and adds a number of bytes that may not fit an offset.
void moveBase(Context& c, Place& place, const Object& index, uint32_t stride) {
  const U64 bytes = U64(convertInteger(index[0], index.type().bits, 64, true)) * stride;
  place.base = (U64(c.b, place.base) + bytes).in(c.b);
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
    moveBase(c, place, index, stride);
  } else if (variable != nullptr && variable->descriptor != kNone && place.type == &variable->type->innermost()) {
    place.element += asIndex(index);
  } else {
    place.dynamic += asIndex(index) * stride;
  }
}

}  // namespace

bool isPlainlyUniform(const Context& c, const Operand& value) {
  uint32_t budget = 16;
  return value.builder == nullptr || looksUniform(c.b.function(), static_cast<ir::Value>(value.payload), budget);
}

Place placeOf(Context& c, Id pointer) {
  const Item& item = c.item(pointer);
  Place place = item.place != nullptr ? *item.place : placeFromScalars(c, item);
  if (place.variable != nullptr) place.variable->isAccessed = true;
  place.isNonUniform |= c.hasFlag(pointer, kNonUniform);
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
  if (place.size == ir::kNoValue) return {{c.b, place.base}, offset};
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
    place.isNonUniform |= c.hasFlag(id, kNonUniform);
    if (pointer.isPhysicalPointer() && index.type().bits == 64 && place.type->kind == Kind::Array) {
      moveBase(c, place, index, place.type->stride);
      enter(place, 0);
    } else {
      enter(place, asIndex(index));
    }
  }
  place.isNonUniform |= c.hasFlag(inst[2], kNonUniform);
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
