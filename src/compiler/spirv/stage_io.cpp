#include "compiler/spirv/stage_io.hpp"

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/ray_stages.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

U32 localId(Context& c, uint32_t axis) {
  return c.shader.interface.workgroupSize[axis] == 1 ? U32(0) : readSlot(c, slot::kLocalInvocationId + axis);
}

U32 subgroupMask(Context& c, uint32_t builtIn) {
  const U32 own = U32(1) << laneId(c.b);
  const U32 below = own - 1;
  const U32 all = lowBits(c.options.subgroupSize);
  switch (builtIn) {
    case spv::BuiltInSubgroupEqMask: return own;
    case spv::BuiltInSubgroupLtMask: return below;
    case spv::BuiltInSubgroupLeMask: return below | own;
    case spv::BuiltInSubgroupGeMask: return all ^ below;
    default: return all ^ (below | own);
  }
}

/// A word of a built-in that has no slot.
U32 derive(Context& c, uint32_t builtIn, uint32_t word) {
  Interface& interface = c.shader.interface;
  switch (builtIn) {
    case spv::BuiltInDeviceIndex:
    case spv::BuiltInSampleMask: return 0;
    case spv::BuiltInHelperInvocation: return select(isHelper(c), U32(1), U32(0));
    case spv::BuiltInWorkgroupSize: return interface.workgroupSize[word % 3];
    default: break;
  }
  const bool isSubgroupMask = builtIn >= spv::BuiltInSubgroupEqMask && builtIn <= spv::BuiltInSubgroupLtMask;
  if (c.stageHas(kInRayPipeline) && !isSubgroupMask && builtIn != spv::BuiltInSubgroupSize &&
      builtIn != spv::BuiltInSubgroupLocalInvocationId)
    return readRayBuiltIn(c, builtIn, word);
  interface.observes.subgroup = true;
  switch (builtIn) {
    case spv::BuiltInSubgroupSize: return c.options.subgroupSize;
    case spv::BuiltInSubgroupLocalInvocationId: return laneId(c.b);
    case spv::BuiltInNumSubgroups: return divideRoundingUp(workgroupInvocations(c), c.options.subgroupSize);
    case spv::BuiltInSubgroupEqMask:
    case spv::BuiltInSubgroupGeMask:
    case spv::BuiltInSubgroupGtMask:
    case spv::BuiltInSubgroupLeMask:
    case spv::BuiltInSubgroupLtMask: return word == 0 ? subgroupMask(c, builtIn) : U32(0);
    default: fail("the built-in ", nameOfBuiltIn(builtIn), " is not supported, or not of this size");
  }
}

Operand fromWords(const IoScalar& io, FunctionRef<U32(uint32_t)> word) {
  const U32 first = word(0);
  if (io.words() == 2) return pack64(first, word(1));
  return io.type->kind == Kind::Bool ? Operand(first != 0) : narrow(*io.type, first);
}

}  // namespace

U32 readSlot(Context& c, uint32_t slot) { return {c.b, c.b.emit(Op::Input, ir::Type::I32, {}, slot)}; }

Operand readIo(Context& c, const Variable& variable, uint32_t position, U32 vertex) {
  const IoScalar& io = variable.io[position];
  const Op op = variable.space == Space::Input ? Op::Input : Op::ReadOutput;
  return fromWords(io, [&](uint32_t word) -> U32 {
    if (io.slot == kNone || c.stageHas(kInRayPipeline)) return derive(c, io.builtIn, io.word + word);
    if (io.builtIn == spv::BuiltInViewIndex && c.options.viewIndexIsDeviceIndex) return 0;
    if (io.builtIn == spv::BuiltInLocalInvocationId) return localId(c, io.word + word);
    if (variable.isPerVertex) return {c.b, c.b.emit(op, ir::Type::I32, {vertex.in(c.b)}, io.slot + word)};
    return {c.b, c.b.emit(op, ir::Type::I32, {}, io.slot + word)};
  });
}

void writeIo(Context& c, const Variable& variable, uint32_t position, U32 vertex, const Operand& value) {
  const IoScalar& io = variable.io[position];
  if (io.slot == kNone) {
    if (io.isWritten && io.builtIn != spv::BuiltInSampleMask) {
      fail("the output ", nameOfBuiltIn(io.builtIn), " is not supported, or not of this size");
    }
    return;
  }
  const auto emit = [&](uint32_t slot, const Operand& word) {
    const std::array<ir::Value, 2> args{word.in(c.b), vertex.in(c.b)};
    c.b.emit(Op::Output, ir::Type::Void, std::span(args).first(variable.isPerVertex ? 2 : 1), slot);
  };
  if (io.words() == 2) {
    emit(io.slot, low32(U64(value)));
    emit(io.slot + 1, high32(U64(value)));
  } else {
    emit(io.slot, io.type->isFloat    ? narrow(*io.type, value)
                  : io.type->isSigned ? signExtend(value, io.type->bits)
                                      : toBits(*io.type, value));
  }
}

Item interpolate(Context& c, Id pointer, ir::Op op, std::span<const ir::Value> where) {
  c.require(kShadesFragments);
  const Deref deref = derefOf(c, pointer);
  if (deref.space != Space::Input) fail("only an input can be interpolated");
  if (c.sites) checkRead(c, deref);
  return readByPosition(c, deref, [&](uint32_t position) {
    const IoScalar& io = deref.variable->io[position];
    const bool isVarying = io.builtIn == kNone || (io.slot >= slot::kClipDistance && io.slot < slot::kLayer) ||
                           slot::isBarycentric(io.slot);
    if (!isVarying) return readIo(c, *deref.variable, position, 0);
    return fromWords(io, [&](uint32_t word) { return U32(c.b, c.b.emit(op, ir::Type::I32, where, io.slot + word)); });
  });
}

void emitOutputs(Context& c, uint32_t stream) {
  // A geometry shader's loop may write an output below the place where it emits a vertex.
  const bool mayBeWrittenLater = c.stageHas(kEmitsVertices);
  for (Variable* variable : c.variables) {
    if (variable->storage != spv::StorageClassOutput || variable->space != Space::Cells) continue;
    for (uint32_t position = 0; position < variable->io.size(); ++position) {
      const IoScalar& io = variable->io[position];
      if ((io.isWritten || mayBeWrittenLater) && io.stream == stream) {
        const ir::Value value = variable->cells[position].get(c);
        if (c.sites) checkOutput(c, io.slot, value);
        writeIo(c, *variable, position, 0, c.operand(value));
      }
    }
  }
}

void emitMeshCounts(Context& c, Instruction inst) {
  const bool launches = inst.op() == spv::OpEmitMeshTasksEXT;
  c.require(launches ? kLaunchesMeshes : kMakesMeshes);
  std::array<ir::Value, 3> counts{};
  const uint32_t used = launches ? 3 : 2;
  for (uint32_t i = 0; i < used; ++i) counts[i] = asIndex(c.object(inst[1 + i])).in(c.b);
  when(readSlot(c, slot::kLocalInvocationIndex) == 0, [&] {
    for (uint32_t i = 0; i < used; ++i)
      c.b.emit(Op::Output, ir::Type::Void, {counts[i]}, (launches ? slot::kNumWorkgroups : slot::kMeshVertexCount) + i);
  });
}

Bool isHelper(Context& c) {
  c.require(kShadesFragments);
  return {c.b, c.b.emit(Op::IsHelper, ir::Type::Bool)};
}

uint32_t workgroupInvocations(const Context& c) { return c.shader.interface.workgroupInvocations(); }

}  // namespace pumice::spirv
