#include "compiler/spirv/variables.hpp"

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/globals_to_locals.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/memory_order.hpp"
#include "compiler/spirv/ray_stages.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

/// A longer array is zeroed by a loop, and so is never split.
constexpr uint32_t kMaxUnrolledZeroing = 256;

bool hasInitialiser(Instruction inst) { return inst.size() > 4; }

/// Whether the checker is to tell its zeros from those that the shader writes.
bool startsUnwritten(const Context& c, const Variable& variable) {
  return c.sites && (variable.storage == spv::StorageClassFunction || variable.storage == spv::StorageClassPrivate);
}

Object zerosFor(Context& c, const Variable& variable) {
  return c.object(startsUnwritten(c, variable) ? unwrittenValue(c, *variable.type, variable.id)
                                               : c.zero(*variable.type));
}

void zeroArray(Context& c, const Variable& variable) {
  const auto leaves = leavesOf(c, *variable.type);
  const auto store = [&](U32 slot, ir::Value zero) {
    c.b.emit(ir::Op::StoreArray, ir::Type::Void, {variable.array, slot.in(c.b), zero});
  };
  if (leaves.size() <= kMaxUnrolledZeroing) {
    const Object zeros = zerosFor(c, variable);
    for (uint32_t slot = 0; slot < leaves.size(); ++slot) store(slot, zeros.scalars()[slot]);
    return;
  }
  const ir::Type widest = std::max(ir::Type::I32, *std::max_element(leaves.begin(), leaves.end()));
  const ir::Value zero =
      startsUnwritten(c, variable) ? unwrittenScalar(c, widest, variable.id) : c.b.constant(widest, 0);
  forRange(c.b, 0, leaves.size(), 1, [&](U32 slot) { store(slot, zero); });
}

/// Gives each invocation its own copy.
void allocate(Context& c, Variable& variable, bool zeroed) {
  const uint8_t flags = storageFlags(c.settings);
  const auto leaves = leavesOf(c, *variable.type);
  if (variable.type->holdsArray && variable.storage != spv::StorageClassOutput && !leaves.empty()) {
    variable.space = Space::Array;
    variable.array = c.b.emit(ir::Op::Array, ir::Type::Void, {}, leaves.size(), flags);
    if (zeroed) zeroArray(c, variable);
    return;
  }
  variable.cells = declareCells(c, *variable.type, flags);
  if (zeroed && startsUnwritten(c, variable)) return setCells(c, variable.cells, zerosFor(c, variable));
  for (size_t i = 0; zeroed && i < leaves.size(); ++i) variable.cells[i].set(c, c.b.constant(leaves[i], 0));
}

DescriptorKind kindOfHandle(const Type& type) {
  if (type.kind == Kind::AccelerationStructure) return DescriptorKind::AccelerationStructure;
  if (type.kind == Kind::Sampler) return DescriptorKind::Sampler;
  if (type.kind != Kind::Image && type.kind != Kind::SampledImage) fail("a uniform constant must be opaque");
  const Instruction image = type.kind == Kind::Image ? type.definition : type.element->definition;
  const bool isStorage = image[7] == 2;
  if (image[3] == spv::DimSubpassData) return DescriptorKind::InputAttachment;
  if (image[3] == spv::DimBuffer) {
    return isStorage ? DescriptorKind::StorageTexelBuffer : DescriptorKind::UniformTexelBuffer;
  }
  if (type.kind == Kind::SampledImage) return DescriptorKind::CombinedImageSampler;
  return isStorage ? DescriptorKind::StorageImage : DescriptorKind::SampledImage;
}

DescriptorKind kindOfBlock(const Context& c, const Variable& variable) {
  const Type& block = variable.type->innermost();
  if (block.kind != Kind::Struct) fail("a buffer must be a structure");
  const bool isStorage = variable.storage == spv::StorageClassStorageBuffer ||
                         c.module.isDecorated(block.id(), spv::DecorationBufferBlock);
  return isStorage ? DescriptorKind::StorageBuffer : DescriptorKind::UniformBuffer;
}

void addDescriptor(Context& c, Variable& variable, DescriptorKind kind) {
  Descriptor descriptor{.kind = kind, .isArray = variable.type->kind == Kind::Array};
  c.module.forEachAnnotation(variable.id, [&](const Annotation& annotation) {
    if (annotation.decoration == spv::DecorationDescriptorSet) descriptor.set = annotation.operand();
    if (annotation.decoration == spv::DecorationBinding) descriptor.binding = annotation.operand();
    if (annotation.decoration == spv::DecorationInputAttachmentIndex) descriptor.attachment = annotation.operand();
    variable.isCoherent |= makesCoherent(annotation.decoration);
  });
  const Type* type = variable.type;
  for (; type->kind == Kind::Array; type = type->element) descriptor.count *= type->length;
  if (type->kind == Kind::Image) descriptor.format = type->definition[8];
  variable.descriptor = static_cast<uint32_t>(c.shader.descriptors.size());
  if (variable.descriptor > UINT16_MAX) fail("the shader uses more than ", UINT16_MAX, " descriptor variables");
  c.shader.descriptors.push_back(descriptor);
}

/// Gives the variable's offset. Blocks, which have an explicit layout, all alias each other.
uint32_t allocateShared(Context& c, const Variable& variable) {
  c.require(kHasWorkgroups);
  uint32_t& total = c.shader.interface.sharedBytes;
  const Type& type = *variable.type;
  const bool isBlock = c.module.isDecorated(type.innermost().id(), spv::DecorationBlock);
  const uint32_t offset = isBlock ? 0 : alignUp(total, type.alignment);
  total = std::max(total, alignUp(offset + type.bytes, 4u));
  if (total > kMaxSharedBytes) fail("workgroup memory exceeds ", kMaxSharedBytes, " bytes");
  return offset;
}

Variable& newVariable(Context& c, Instruction inst) {
  return c.scratch.make<Variable>({.id = inst[2], .storage = inst[3], .type = &pointeeOf(c, c.type(inst[1]))});
}

Item pointTo(Context& c, Instruction inst, Variable& variable, uint32_t offset = 0) {
  const bool isArray = variable.descriptor != kNone && variable.type->kind == Kind::Array;
  const Deref& deref = c.scratch.make<Deref>({.space = variable.space,
                                              .needsElement = isArray || variable.isPerVertex,
                                              .isCoherent = variable.isCoherent,
                                              .type = variable.type,
                                              .variable = &variable,
                                              .offset = offset});
  if (hasInitialiser(inst) && variable.space != Space::Memory) {
    storeTo(c, deref, c.object(inst[4]));
    if (variable.space == Space::ControlOutput)
      c.b.emit(ir::Op::Barrier, ir::Type::Void, {}, kWorkgroupBarrier.encode());
  }
  return {&c.type(inst[1]), nullptr, &deref};
}

void requireOutermost(const Context& c) {
  if (c.isInBody) fail("no reachable block was seen to use it");
}

Item makePayload(Context& c, Instruction inst, Variable& variable) {
  if (!isPayload(variable.storage))
    fail("the storage class ", nameOfStorageClass(variable.storage), " is not supported");
  requireOutermost(c);
  allocate(c, variable, true);
  const Item pointer = pointTo(c, inst, variable);
  receivePayload(c, *pointer.deref);
  return pointer;
}

}  // namespace

Item makeGlobal(Context& c, Instruction inst) {
  Variable& variable = newVariable(c, inst);
  c.variables.push_back(&variable);
  switch (variable.storage) {
    case spv::StorageClassPrivate:
      requireOutermost(c);
      allocate(c, variable, !hasInitialiser(inst));
      break;
    case spv::StorageClassInput:
      variable.space = Space::Input;
      assignSlots(c, variable);
      break;
    case spv::StorageClassOutput:
      if (c.stageHas(kInRayPipeline)) fail("this stage has no outputs");
      requireOutermost(c);
      assignSlots(c, variable);
      if (c.stageHas(kArrayedOutputs)) {
        variable.space = Space::ControlOutput;
      } else {
        allocate(c, variable, true);
      }
      break;
    case spv::StorageClassUniformConstant:
      variable.space = Space::Handles;
      addDescriptor(c, variable, kindOfHandle(variable.type->innermost()));
      break;
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
      variable.space = Space::Memory;
      addDescriptor(c, variable, kindOfBlock(c, variable));
      break;
    case spv::StorageClassPushConstant: variable.space = Space::Memory; break;
    case spv::StorageClassTaskPayloadWorkgroupEXT:
      variable.space = Space::Memory;
      c.shader.interface.taskPayloadBytes = std::max(c.shader.interface.taskPayloadBytes, variable.type->bytes);
      break;
    case spv::StorageClassWorkgroup:
      variable.space = Space::Memory;
      return pointTo(c, inst, variable, allocateShared(c, variable));
    case spv::StorageClassShaderRecordBufferKHR: variable.space = Space::Memory; break;
    default: return makePayload(c, inst, variable);
  }
  return pointTo(c, inst, variable);
}

Item makeLocal(Context& c, Instruction inst) {
  if (inst[3] != spv::StorageClassFunction) fail("a function's variables must be of the Function storage class");
  Variable& variable = newVariable(c, inst);
  allocate(c, variable, !hasInitialiser(inst));
  return pointTo(c, inst, variable);
}

void initialiseSharedMemory(Context& c) {
  const auto asksForZero = [&](const Variable* variable) {
    return variable->storage == spv::StorageClassWorkgroup && hasInitialiser(c.module.definition(variable->id));
  };
  if (std::none_of(c.variables.begin(), c.variables.end(), asksForZero)) return;
  const ir::Pointer shared(c.b, c.b.emit(ir::Op::SharedMemory, ir::Type::I64));
  const U32 first = readSlot(c, slot::kLocalInvocationIndex) * 4;
  forRange(c.b, 0, c.shader.interface.sharedBytes, 4 * workgroupInvocations(c), [&](U32 round) {
    const U32 offset = round + first;
    when(offset < c.shader.interface.sharedBytes, [&] { store(c.b, {shared, offset, ir::kShared}, U32(0)); });
  });
  c.b.emit(ir::Op::Barrier, ir::Type::Void, {}, kWorkgroupBarrier.encode());
}

}  // namespace pumice::spirv
