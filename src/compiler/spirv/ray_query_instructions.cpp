// The instructions of SPV_KHR_ray_query. Each loads the query's words from its variable, and stores what it changes.
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/ray_query.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

Deref queryAt(Context& c, Id pointer) {
  const Deref deref = derefOf(c, pointer);
  if (deref.type->kind != Kind::RayQuery) fail("its operand is not a ray query");
  return deref;
}

RayQuery loadQuery(Context& c, Id pointer) {
  const Object value = c.object(loadFrom(c, queryAt(c, pointer)));
  RayQuery::Words words;
  for (uint32_t i = 0; i < kQueryWords; ++i) words[i] = U32(value[i]);
  return RayQuery::of(words);
}

Item storeQuery(Context& c, Id pointer, const RayQuery& query) {
  const Deref deref = queryAt(c, pointer);
  const RayQuery::Words words = query.words();
  storeTo(c, deref, c.object(generate(c, *deref.type, [&](uint32_t i) { return words[i]; })));
  return {};
}

Item change(Context& c, Id pointer, FunctionRef<void(RayQuery&)> operation) {
  RayQuery query = loadQuery(c, pointer);
  operation(query);
  return storeQuery(c, pointer, query);
}

Item initialise(Context& c, Instruction inst) {
  const auto vector = [&](Id id) {
    const Object value = c.object(id);
    return Vector3{as<F32>(value[0]), as<F32>(value[1]), as<F32>(value[2])};
  };
  const auto scalar = [&](uint32_t operand) { return as<U32>(c.object(inst[operand])[0]); };
  return storeQuery(c, inst[1],
                    RayQuery::begin(as<U64>(c.object(inst[2])[0]), scalar(3), scalar(4), vector(inst[5]),
                                    F32(scalar(6)), vector(inst[7]), F32(scalar(8))));
}

template <typename T, size_t kCount>
Item resultOf(Context& c, Instruction inst, const std::array<T, kCount>& scalars) {
  Result result(c, inst);
  for (const T& scalar : scalars) result.add(scalar);
  return result.finish();
}

Item resultOf(Context& c, Instruction inst, const Operand& scalar) { return resultOf(c, inst, std::array{scalar}); }

/// SPIR-V's matrices are lists of columns.
Item matrixOf(Context& c, Instruction inst, const Transform& rows) {
  Transform columns;
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = rows[i % 3 * 4 + i / 3];
  return resultOf(c, inst, columns);
}

Item readIntersection(Context& c, Instruction inst) {
  const RayQuery query = loadQuery(c, inst[3]);
  const bool isCommitted = c.constantValue(inst[4]) != 0;
  const RayHit& hit = isCommitted ? query.committed : query.candidate;
  switch (inst.op()) {
    case spv::OpRayQueryGetIntersectionTypeKHR: return resultOf(c, inst, isCommitted ? hit.kind : hit.kind >> 1);
    case spv::OpRayQueryGetIntersectionTKHR: return resultOf(c, inst, hit.t);
    case spv::OpRayQueryGetIntersectionInstanceCustomIndexKHR: return resultOf(c, inst, hit.customIndex(c.b));
    case spv::OpRayQueryGetIntersectionInstanceIdKHR: return resultOf(c, inst, hit.instanceId(c.b));
    case spv::OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR:
      return resultOf(c, inst, hit.recordOffset(c.b));
    case spv::OpRayQueryGetIntersectionGeometryIndexKHR: return resultOf(c, inst, hit.geometry);
    case spv::OpRayQueryGetIntersectionPrimitiveIndexKHR: return resultOf(c, inst, hit.primitive);
    case spv::OpRayQueryGetIntersectionBarycentricsKHR: return resultOf(c, inst, hit.barycentrics);
    case spv::OpRayQueryGetIntersectionFrontFaceKHR: return resultOf(c, inst, hit.isFrontFace != 0);
    case spv::OpRayQueryGetIntersectionObjectRayDirectionKHR: return resultOf(c, inst, query.objectDirection(c.b, hit));
    case spv::OpRayQueryGetIntersectionObjectRayOriginKHR: return resultOf(c, inst, query.objectOrigin(c.b, hit));
    case spv::OpRayQueryGetIntersectionObjectToWorldKHR: return matrixOf(c, inst, hit.objectToWorld(c.b));
    case spv::OpRayQueryGetIntersectionWorldToObjectKHR: return matrixOf(c, inst, hit.worldToObject(c.b));
    case spv::OpRayQueryGetIntersectionTriangleVertexPositionsKHR:
      return resultOf(c, inst, std::bit_cast<std::array<F32, 9>>(hit.vertexPositions(c.b)));
    default: unsupported();
  }
}

}  // namespace

Item translateRayQuery(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpConvertUToAccelerationStructureKHR: {
      const Object address = c.object(inst[3]);
      return resultOf(c, inst, address.size() == 1 ? address[0] : pack64(as<U32>(address[0]), as<U32>(address[1])));
    }
    case spv::OpRayQueryInitializeKHR: return initialise(c, inst);
    case spv::OpRayQueryTerminateKHR: return change(c, inst[1], [](RayQuery& query) { query.terminate(); });
    case spv::OpRayQueryConfirmIntersectionKHR: return change(c, inst[1], [](RayQuery& query) { query.confirm(); });
    case spv::OpRayQueryGenerateIntersectionKHR:
      return change(c, inst[1], [&](RayQuery& query) { query.generate(as<F32>(c.object(inst[2])[0])); });
    case spv::OpRayQueryProceedKHR: {
      Bool hasCandidate;
      change(c, inst[3], [&](RayQuery& query) { hasCandidate = query.proceed(c.b); });
      return resultOf(c, inst, hasCandidate);
    }
    case spv::OpRayQueryGetRayTMinKHR: return resultOf(c, inst, loadQuery(c, inst[3]).tMin);
    case spv::OpRayQueryGetRayFlagsKHR: return resultOf(c, inst, loadQuery(c, inst[3]).flags);
    case spv::OpRayQueryGetWorldRayDirectionKHR: return resultOf(c, inst, loadQuery(c, inst[3]).direction);
    case spv::OpRayQueryGetWorldRayOriginKHR: return resultOf(c, inst, loadQuery(c, inst[3]).origin);
    case spv::OpRayQueryGetIntersectionCandidateAABBOpaqueKHR:
      return resultOf(c, inst, loadQuery(c, inst[3]).candidate.isOpaque != 0);
    default: return readIntersection(c, inst);
  }
}

}  // namespace pumice::spirv
