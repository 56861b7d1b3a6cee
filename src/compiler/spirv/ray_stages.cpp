#include "compiler/spirv/ray_stages.hpp"

#include <algorithm>

#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/ray_interface.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

struct RayBuiltIn {
  uint32_t builtIn;
  uint32_t first;
  uint32_t words;
};

constexpr auto kBuiltIns = std::to_array<RayBuiltIn>({
    {spv::BuiltInLaunchIdKHR, ray_input::kLaunchId, 3},
    {spv::BuiltInLaunchSizeKHR, ray_input::kLaunchSize, 3},
    {spv::BuiltInWorldRayOriginKHR, ray_input::kWorldOrigin, 3},
    {spv::BuiltInWorldRayDirectionKHR, ray_input::kWorldDirection, 3},
    {spv::BuiltInRayTminKHR, ray_input::kTMin, 1},
    {spv::BuiltInRayTmaxKHR, ray_input::kTMax, 1},
    {spv::BuiltInIncomingRayFlagsKHR, ray_input::kFlags, 1},
    {spv::BuiltInCullMaskKHR, ray_input::kCullMask, 1},
    {spv::BuiltInHitKindKHR, ray_input::kHitKind, 1},
    {spv::BuiltInPrimitiveId, ray_input::kPrimitiveId, 1},
    {spv::BuiltInRayGeometryIndexKHR, ray_input::kGeometryIndex, 1},
    {spv::BuiltInInstanceId, ray_input::kInstanceId, 1},
    {spv::BuiltInInstanceCustomIndexKHR, ray_input::kInstanceCustomIndex, 1},
    {spv::BuiltInObjectRayOriginKHR, ray_input::kObjectOrigin, 3},
    {spv::BuiltInObjectRayDirectionKHR, ray_input::kObjectDirection, 3},
    {spv::BuiltInObjectToWorldKHR, ray_input::kObjectToWorld, 12},
    {spv::BuiltInWorldToObjectKHR, ray_input::kWorldToObject, 12},
    {spv::BuiltInHitTriangleVertexPositionsKHR, ray_input::kVertexPositions, 9},
});

bool isIncoming(uint32_t storage) {
  return storage == spv::StorageClassIncomingRayPayloadKHR || storage == spv::StorageClassIncomingCallableDataKHR;
}

/// Numbers the words of a payload.
class PayloadCursor {
 public:
  explicit PayloadCursor(Payload payload) : next_{0, payload} {}

  uint64_t take() {
    if (!next_.isValid()) {
      fail(next_.payload == Payload::Attributes ? "hit attributes have" : "a payload has", " more than ", next_.index,
           " words");
    }
    const uint64_t word = next_.encode();
    ++next_.index;
    return word;
  }

 private:
  PayloadWord next_;
};

void copyIn(Context& c, Payload payload, const Deref& deref) {
  PayloadCursor cursor(payload);
  const auto read = [&] { return U32(c.b, c.b.emit(Op::ReadPayload, ir::Type::I32, {}, cursor.take())); };
  const auto leaves = leavesOf(c, *deref.type);
  storeTo(c, deref, c.object(generate(c, *deref.type, [&](uint32_t index) -> Operand {
    const U32 first = read();
    if (leaves[index] == ir::Type::I64) return pack64(first, read());
    return leaves[index] == ir::Type::Bool ? Operand(first != 0) : Operand(first);
  })));
}

void copyOut(Context& c, Payload payload, const Deref& deref) {
  PayloadCursor cursor(payload);
  const auto write = [&](U32 word) { c.b.emit(Op::WritePayload, ir::Type::Void, {word.in(c.b)}, cursor.take()); };
  const Object value = c.object(loadFrom(c, deref));
  for (uint32_t index = 0; index < value.size(); ++index) {
    const Operand scalar = value[index];
    if (scalar.type == ir::Type::I64) {
      write(low32(U64(scalar)));
      write(high32(U64(scalar)));
    } else {
      write(scalar.type == ir::Type::Bool ? select(Bool(scalar), U32(1), U32(0)) : U32(scalar));
    }
  }
}

void call(Context& c, Op op, std::span<const ir::Value> operands, Id payload) {
  c.require(kCallsShaders);
  const Deref deref = derefOf(c, payload);
  copyOut(c, Payload::Outgoing, deref);
  c.b.emit(op, ir::Type::Void, operands);
  copyIn(c, Payload::Outgoing, deref);
}

/// Programs still ship shaders for which an old DXC wrote OpTraceNV. It differs only in naming its payload by location.
Id payloadOf(Context& c, Instruction inst) {
  if (inst.op() != spv::OpTraceNV) return inst[11];
  const uint64_t location = c.constantValue(inst[11]);
  for (const Variable* variable : c.variables) {
    if (isPayload(variable->storage) && variable->storage != spv::StorageClassCallableDataKHR &&
        c.module.decoration(variable->id, spv::DecorationLocation) == location)
      return variable->id;
  }
  fail("no payload that the shader uses has the location ", location);
}

void traceRay(Context& c, Instruction inst) {
  const U64 structure = as<U64>(c.object(inst[1])[0]);
  std::vector<ir::Value> operands{low32(structure).in(c.b), high32(structure).in(c.b)};
  for (uint32_t word = 2; word < 11; ++word) {
    const Object operand = c.object(inst[word]);
    for (uint32_t i = 0; i < operand.size(); ++i) operands.push_back(as<U32>(operand[i]).in(c.b));
  }
  if (operands.size() != kTraceOperandCount) fail("an operand has the wrong type");
  call(c, Op::TraceRay, operands, payloadOf(c, inst));
}

void requireStage(const Context& c, Stage stage) {
  if (c.options.stage != stage) fail("it is not allowed in this stage");
}

Item reportIntersection(Context& c, Instruction inst) {
  requireStage(c, Stage::Intersection);
  for (const Variable* variable : c.variables) {
    if (variable->storage == spv::StorageClassHitAttributeKHR)
      copyOut(c, Payload::Attributes, derefOf(c, variable->id));
  }
  const ir::Value distance = as<F32>(c.object(inst[3])[0]).in(c.b);
  const ir::Value kind = as<U32>(c.object(inst[4])[0]).in(c.b);
  const U32 verdict(c.b, c.b.emit(Op::ReportIntersection, ir::Type::I32, {distance, kind}));
  c.b.breakIf((verdict == Verdict::EndsSearch).in(c.b), c.exit);
  return generate(c, inst, [&](uint32_t) { return verdict != Verdict::Ignored; });
}

}  // namespace

bool isPayload(uint32_t storage) {
  return isIncoming(storage) || storage == spv::StorageClassRayPayloadKHR ||
         storage == spv::StorageClassCallableDataKHR || storage == spv::StorageClassHitAttributeKHR;
}

void receivePayload(Context& c, const Deref& deref) {
  c.require(kInRayPipeline);
  const uint32_t storage = deref.variable->storage;
  if (isIncoming(storage)) copyIn(c, Payload::Incoming, deref);
  if (storage == spv::StorageClassHitAttributeKHR && c.options.stage != Stage::Intersection)
    copyIn(c, Payload::Attributes, deref);
}

void returnPayload(Context& c) {
  for (const Variable* variable : c.variables) {
    if (isIncoming(variable->storage) && variable->isAccessed) copyOut(c, Payload::Incoming, derefOf(c, variable->id));
  }
}

U32 readRayBuiltIn(Context& c, uint32_t builtIn, uint32_t word) {
  const auto* row = std::ranges::find(kBuiltIns, builtIn, &RayBuiltIn::builtIn);
  if (row == kBuiltIns.end() || word >= row->words)
    fail("the built-in ", nameOfBuiltIn(builtIn), " is not supported, or not of this size");
  return {c.b, c.b.emit(Op::RayInput, ir::Type::I32, {}, row->first + word)};
}

Item translateShaderCall(Context& c, Instruction inst) {
  if (inst.op() == spv::OpReportIntersectionKHR) return reportIntersection(c, inst);
  if (inst.op() != spv::OpExecuteCallableKHR) {
    traceRay(c, inst);
  } else {
    call(c, Op::ExecuteCallable, std::array{as<U32>(c.object(inst[1])[0]).in(c.b)}, inst[2]);
  }
  return {};
}

void translateVerdict(Context& c, Instruction inst) {
  requireStage(c, Stage::AnyHit);
  const Verdict verdict = inst.op() == spv::OpTerminateRayKHR ? Verdict::EndsSearch : Verdict::Ignored;
  c.b.emit(Op::JudgeHit, ir::Type::Void, {}, static_cast<uint64_t>(verdict));
  c.b.breakTo(c.exit);
}

}  // namespace pumice::spirv
