#include "compiler/spirv/pointers.hpp"

#include <numeric>
#include <utility>

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/numbers.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

/// A larger constant part of a device address goes into its base.
constexpr uint32_t kMaxConstantOffset = 1 << 24;

uint8_t robustness(const Context& c) { return c.options.robustBuffers ? ir::kRobust : 0; }

/// The element may differ by lane, with or without NonUniform: a vector can hold several workgroups, and programs often
/// leave the decoration out.
ir::Address bufferAddress(Context& c, const Deref& deref, U32 offset) {
  const Descriptor& descriptor = c.shader.descriptors[deref.variable->descriptor];
  const ir::Value buffer = c.b.emit(Op::Buffer, ir::Type::Tuple, {deref.element.in(c.b)}, deref.variable->descriptor);
  uint8_t flags = robustness(c);
  if (descriptor.kind == DescriptorKind::UniformBuffer) {
    flags |= descriptor.isArray ? ir::kReadOnly : ir::kReadOnly | ir::kInvariant;
  }
  const ir::Pointer base(c.b, c.b.emit(Op::Result, ir::Type::I64, {buffer}, 0));
  return {base, offset, flags, U32(c.b, c.b.emit(Op::Result, ir::Type::I32, {buffer}, 1))};
}

Deref derefFromScalars(Context& c, const Item& pointer) {
  Deref deref{.type = &pointeeOf(c, *pointer.type), .storage = pointer.type->storage(), .base = pointer.scalars[0]};
  if (pointer.type->isPhysicalPointer()) return deref;
  if (deref.storage != spv::StorageClassStorageBuffer && deref.storage != spv::StorageClassWorkgroup) {
    fail("a pointer of the storage class ", nameOfStorageClass(deref.storage), " cannot be variable");
  }
  deref.size = pointer.scalars[1];
  deref.dynamic = U32(c.b, pointer.scalars[2]);
  return deref;
}

void advance(Deref& deref, U32 index, uint32_t stride) {
  if (const auto known = index.constant(); known && (deref.space == Space::Memory || *known < deref.type->length)) {
    deref.offset += static_cast<uint32_t>(*known) * stride;
    return;
  }
  deref.dynamic += index * stride;
  deref.step = std::gcd(deref.step, stride);
  deref.reach += (deref.type->length - 1) * stride;
}

uint32_t bytesBetweenChildren(const Deref& deref) {
  const Type& type = *deref.type;
  if (type.kind == Kind::Vector && deref.componentStride != 0) return deref.componentStride;
  if (type.kind != Kind::Matrix || deref.matrix.stride == 0) return type.stride;
  return deref.matrix.rowMajor ? type.bits / 8 : deref.matrix.stride;
}

void enterMember(Deref& deref, U32 index) {
  const auto known = index.constant();
  if (!known || *known >= deref.type->length) fail("a member's index is not a constant in range");
  const Member& member = deref.type->members[*known];
  deref.offset += deref.space == Space::Memory ? member.offset : member.firstScalar;
  deref.matrix = member.matrix;
  deref.isCoherent |= member.isCoherent;
  deref.type = member.type;
}

/// Indices are signed, and addresses are 64 bits wide.
U64 bytesOfSteps(const Object& index, uint32_t stride) {
  return U64(convertInteger(index[0], index.type().bits, 64, true)) * stride;
}

void moveBase(Context& c, Deref& deref, U64 bytes) { deref.base = (U64(c.b, deref.base) + bytes).in(c.b); }

/// `enter`, for a device address. A 32-bit offset from a base is much faster than a 64-bit sum in each lane. It is
/// exact if all buffers are small: the base of an access chain and its result lie in one buffer. The kernel's key
/// decides.
void enterPhysical(Context& c, Deref& deref, const Object& index) {
  if (deref.type->kind != Kind::Array) {
    enter(deref, asIndex(index));
  } else {
    const U64 bytes = bytesOfSteps(index, deref.type->stride);
    Bool isFar = index.type().bits == 64;
    if (const auto known = bytes.constant()) {
      isFar = *known >= kMaxConstantOffset;
    } else {
      isFar |= Bool(c.b, c.b.emit(Op::FarAddresses, ir::Type::Bool));
    }
    moveBase(c, deref, select(isFar, bytes, U64(0)));
    enter(deref, select(isFar, U32(0), asIndex(index)));
  }
  if (deref.offset >= kMaxConstantOffset) moveBase(c, deref, std::exchange(deref.offset, 0));
}

/// The first index of OpPtrAccessChain, which steps over whole objects.
void stepOver(Context& c, Deref& deref, const Type& pointer, const Object& index) {
  if (index[0].constant() == 0) return;
  if (deref.space != Space::Memory) fail("only pointers into memory have neighbours");
  deref.steps = nullptr;
  uint32_t stride = pointer.stride != 0 ? pointer.stride : deref.type->bytes;
  // The layout of workgroup memory is ours to choose, whatever a pointer's type claims.
  if (pointer.storage() == spv::StorageClassWorkgroup && deref.neighbourStride != 0) stride = deref.neighbourStride;
  const Variable* variable = deref.variable;
  if (pointer.isPhysicalPointer()) {
    moveBase(c, deref, bytesOfSteps(index, stride));
  } else if (variable != nullptr && variable->descriptor != kNone && deref.type == &variable->type->innermost()) {
    deref.element += asIndex(index);
  } else {
    deref.dynamic += asIndex(index) * stride;
  }
}

}  // namespace

Deref derefOf(Context& c, Id pointer) {
  const Item& item = c.item(pointer);
  Deref deref = item.deref != nullptr ? *item.deref : derefFromScalars(c, item);
  if (deref.variable != nullptr) deref.variable->isAccessed = true;
  return deref;
}

ir::Address addressOf(Context& c, const Deref& deref) {
  if (deref.space != Space::Memory || deref.needsElement) fail("the pointer does not point into memory");
  const U32 offset = deref.dynamic + deref.offset;
  const uint32_t storage = deref.storageClass();
  if (storage == spv::StorageClassWorkgroup) {
    return {{c.b, c.b.emit(Op::SharedMemory, ir::Type::I64)}, offset, ir::kShared};
  }
  if (storage == spv::StorageClassTaskPayloadWorkgroupEXT) {
    if (!c.stageHas(kLaunchesMeshes)) c.require(kMakesMeshes);
    const uint8_t flags = c.stageHas(kMakesMeshes) ? ir::kReadOnly : 0;
    return {{c.b, c.b.emit(Op::TaskPayload, ir::Type::I64)}, offset, flags, deref.variable->type->bytes};
  }
  if (storage == spv::StorageClassPushConstant) {
    return {
        {c.b, c.b.emit(Op::PushConstants, ir::Type::I64)}, offset, ir::kReadOnly | ir::kInvariant, kPushConstantBytes};
  }
  if (storage == spv::StorageClassShaderRecordBufferKHR) {
    c.require(kInRayPipeline);
    return {{c.b, c.b.emit(Op::ShaderRecord, ir::Type::I64)}, offset, ir::kReadOnly};
  }
  if (deref.variable != nullptr) return bufferAddress(c, deref, offset);
  if (deref.size == ir::kNoValue) {
    // Offsets are unsigned and indices are not, so the base moves down by half their range.
    const uint32_t bias = offset.constant() ? 0 : 1u << 31;
    return {ir::Pointer(c.b, deref.base) - bias, offset + bias};
  }
  // Even a load that is out of bounds reads at its base, which a null pointer lacks.
  const U32 size(c.b, deref.size);
  const ir::Pointer harmless(c.b, c.b.emit(Op::PushConstants, ir::Type::I64));
  return {select(size == 0, harmless, ir::Pointer(c.b, deref.base)), offset, robustness(c), size};
}

Item pointerAsScalars(Context& c, const Item& pointer) {
  const Deref& deref = *pointer.deref;
  if (deref.variable != nullptr) deref.variable->isAccessed = true;
  const ir::Address address = addressOf(c, deref);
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

void enter(Deref& deref, U32 index) {
  const Type& type = *deref.type;
  if (!type.isComposite()) fail("it indexes what is not a composite");
  deref.neighbourStride = type.stride;
  if (type.kind == Kind::Struct) return enterMember(deref, index);
  if (deref.needsElement) {
    deref.element = deref.element * type.length + index;
    deref.needsElement = type.element->kind == Kind::Array && !deref.variable->isPerVertex;
  } else {
    advance(deref, index, deref.space == Space::Memory ? bytesBetweenChildren(deref) : type.element->scalars);
    if (type.kind == Kind::Matrix && deref.matrix.rowMajor) deref.componentStride = deref.matrix.stride;
  }
  deref.type = type.element;
}

Item accessChain(Context& c, Instruction inst) {
  Deref& deref = c.scratch.make(derefOf(c, inst[3]));
  const Type& pointer = *c.item(inst[3]).type;
  auto indices = inst.from(4);
  if (inst.op() == spv::OpPtrAccessChain || inst.op() == spv::OpInBoundsPtrAccessChain) {
    stepOver(c, deref, pointer, c.object(inst[4]));
    indices = inst.from(5);
  }
  for (const Id id : indices) {
    const Object index = c.object(id);
    if (c.sites) noteIndex(c, deref, inst, index);
    if (pointer.isPhysicalPointer()) {
      enterPhysical(c, deref, index);
    } else {
      enter(deref, asIndex(index));
    }
  }
  const Type& type = c.type(inst[1]);
  if (type.kind != Kind::Pointer) fail("its result is not a pointer");
  return {&type, nullptr, &deref};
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
  Deref deref = derefOf(c, inst[3]);
  enter(deref, inst[4]);
  const ir::Address address = addressOf(c, deref);
  if (!address.size || deref.type->stride == 0) fail("the array's length cannot be known");
  const U32 length = (max(*address.size, address.offset) - address.offset) / deref.type->stride;
  return generate(c, inst, [&](uint32_t) { return convertInteger(length, 32, c.type(inst[1]).bits, false); });
}

}  // namespace pumice::spirv
