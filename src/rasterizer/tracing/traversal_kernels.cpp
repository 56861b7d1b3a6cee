#include "rasterizer/tracing/traversal_kernels.hpp"

#include <spirv/unified1/spirv.hpp>

#include "rasterizer/device/fields.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::U32;
using spirv::RayHit;
using spirv::RayQuery;
using spirv::Verdict;

constexpr uint32_t kFrontFacingTriangle = 0xfe;
constexpr uint32_t kBackFacingTriangle = 0xff;

/// It needs no mask: a lane without a ray holds a query that has finished.
class TraversalBuilder {
 public:
  explicit TraversalBuilder(uint32_t lanes)
      : b_(lanes), fields_(Fields::work(b_)), hasRay_(laneBit(b_, fields_.get(offsetof(Rays, lanes)))) {}

  ir::Function begin() {
    const auto vector = [&](uint32_t first) {
      return spirv::Vector3{F32(operand(first)), F32(operand(first + 1)), F32(operand(first + 2))};
    };
    RayQuery query =
        RayQuery::begin(pack64(operand(spirv::kTraceStructure), operand(spirv::kTraceStructure + 1)),
                        operand(spirv::kTraceFlags) | fields_.get(offsetof(Rays, pipelineFlags)),
                        operand(spirv::kTraceCullMask), vector(spirv::kTraceOrigin), F32(operand(spirv::kTraceTMin)),
                        vector(spirv::kTraceDirection), F32(operand(spirv::kTraceTMax)));
    endSearch(query, !hasRay_);
    return prepareTraversal(query, spirv::kQueryWords);
  }

  ir::Function report() {
    const RayQuery query = loadQuery(b_, workPointer(b_));
    const Bool atCandidate = query.phase == spirv::kAtCandidate;
    set(offsetof(Rays, record), recordOf(query, atCandidate));
    describe(offsetof(Rays, committed), query.committed);

    const auto hasFlag = [&](uint32_t flag) { return (query.flags & flag) != 0; };
    const Bool hasHit = query.committed.kind != spirv::kNoHit;
    setLanes(offsetof(Rays, atTriangle), atCandidate & (query.candidate.kind == spirv::kTriangleHit));
    setLanes(offsetof(Rays, atBox), atCandidate & (query.candidate.kind == spirv::kBoxHit));
    setLanes(offsetof(Rays, runsClosestHit), hasHit & !hasFlag(spv::RayFlagsSkipClosestHitShaderKHRMask));
    setLanes(offsetof(Rays, runsMiss), !hasHit);
    when(any(atCandidate), [&] {
      describe(offsetof(Rays, candidate), query.candidate);
      set(offsetof(Rays, verdict), U32(Verdict::Ignored));
      setLanes(offsetof(Rays, atOpaque), query.candidate.isOpaque != 0);
      setLanes(offsetof(Rays, endsAtFirstHit), hasFlag(spv::RayFlagsTerminateOnFirstHitKHRMask));
    });
    return b_.finish();
  }

  ir::Function resume() {
    RayQuery query = loadQuery(b_, workPointer(b_));
    const U32 verdict = get(offsetof(Rays, verdict));
    const Bool isAccepted = verdict != Verdict::Ignored;
    const Bool isTriangle = query.candidate.kind == spirv::kTriangleHit;
    query.confirm(isAccepted & isTriangle);
    query.generate(F32(get(offsetof(Rays, committed.t))), isAccepted & !isTriangle);
    endSearch(query, verdict == Verdict::EndsSearch);
    return prepareTraversal(query, spirv::kTraversedWords);
  }

 private:
  U32 operand(uint32_t index) {
    return loadLaneWord(b_, fields_.pointer(offsetof(Rays, operands)), index * sizeof(LaneWords));
  }
  U32 get(size_t offset) { return loadLaneWord(b_, workPointer(b_), offset); }
  void set(size_t offset, U32 value) { store(b_, laneWord(b_, workPointer(b_), offset), value); }
  void setLanes(size_t offset, Bool condition) { fields_.set(offset, ballot(b_, condition & hasRay_)); }

  static void endSearch(RayQuery& query, Bool condition) {
    query.phase = select(condition, U32(spirv::kFinished), query.phase);
  }

  ir::Function prepareTraversal(const RayQuery& query, size_t changedWords) {
    const RayQuery::Words words = query.words();
    for (size_t i = 0; i < changedWords; ++i) set(offsetof(Rays, query) + i * sizeof(LaneWords), words[i]);
    setLanes(offsetof(Rays, searching), query.phase != spirv::kFinished);
    return b_.finish();
  }

  /// Only the low bits of the operands count.
  U32 recordOf(const RayQuery& query, Bool atCandidate) {
    RayHit hit = query.committed;
    for (size_t half = 0; half < 2; ++half)
      hit.instance[half] = select(atCandidate, query.candidate.instance[half], hit.instance[half]);
    const U32 geometry = select(atCandidate, query.candidate.geometry, hit.geometry);
    const U32 hitRecord = hit.recordOffset(b_) + geometry * (operand(spirv::kTraceRecordStride) & 0xf) +
                          (operand(spirv::kTraceRecordOffset) & 0xf);
    return select(atCandidate | (hit.kind != spirv::kNoHit), hitRecord, operand(spirv::kTraceMissIndex) & 0xffff);
  }

  /// A box keeps what its intersection shader reported.
  void describe(size_t first, const RayHit& hit) {
    const auto setOfTriangle = [&](size_t offset, U32 value) {
      set(first + offset, select(hit.kind == spirv::kTriangleHit, value, get(first + offset)));
    };
    set(first + offsetof(HitReport, t), hit.t);
    setOfTriangle(offsetof(HitReport, kind),
                  select(hit.isFrontFace != 0, U32(kFrontFacingTriangle), U32(kBackFacingTriangle)));
    for (size_t i = 0; i < hit.barycentrics.size(); ++i)
      setOfTriangle(offsetof(HitReport, attributes) + i * sizeof(LaneWords), hit.barycentrics[i]);
  }

  ir::Builder b_;
  Fields fields_;
  Bool hasRay_;
};

}  // namespace

TraversalKernels::TraversalKernels(Device& device)
    : begin_(device.compile(TraversalBuilder(device.lanes()).begin(), {.name = "trace", .preamble = false})),
      report_(device.compile(TraversalBuilder(device.lanes()).report(), {.name = "report trace", .preamble = false})),
      resume_(device.compile(TraversalBuilder(device.lanes()).resume(), {.name = "resume trace", .preamble = false})) {}

}  // namespace pumice::rast
