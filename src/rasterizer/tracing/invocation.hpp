// The memory that the kernels of a ray pipeline share with the code that calls them. An invocation keeps its lane
// from its ray generation shader down through every call, so all of it is laid out as one word for each lane.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/ir/values.hpp"
#include "compiler/spirv/ray_interface.hpp"
#include "compiler/spirv/ray_query.hpp"
#include "rasterizer/rays/traversal.hpp"

namespace pumice::rast {

class Launch;
class RayShader;

using rays::LaneWords;
/// Bit n stands for lane n.
using LaneSet = uint32_t;

/// This lane's word of the LaneWords that lies `offset` bytes from `base`.
inline ir::Address laneWord(ir::Builder& b, ir::Pointer base, size_t offset) {
  return {base, laneId(b) * sizeof(uint32_t) + offset};
}
inline ir::U32 loadLaneWord(ir::Builder& b, ir::Pointer base, size_t offset) {
  ir::Address address = laneWord(b, base, offset);
  address.flags = ir::kAnyLane;
  return ir::load<ir::U32>(b, address);
}

/// What shaders see of a hit besides its primitive, whether the traversal found it or an intersection shader did.
struct HitReport {
  LaneWords t;
  LaneWords kind;  ///< The built-in HitKind.
  std::array<LaneWords, spirv::kMaxAttributeSize> attributes;
};

/// A vector of rays, from their trace call until their last shaders have returned.
struct Rays {
  rays::Queries query;
  /// Where a lane is at a candidate or has a hit, the index of that hit record. Otherwise that of its miss record.
  LaneWords record;
  HitReport candidate;
  HitReport committed;  ///< Its `t` is tMax until there is a hit.
  LaneWords judgement;  ///< The spirv::Verdict of the last any-hit shader.
  LaneWords verdict;    ///< The highest that the candidate has had. An intersection shader may report it many times.

  const LaneWords* operands;  ///< Those of TraceRay.
  LaneSet lanes;
  uint32_t pipelineFlags;  ///< Added to each ray's.

  // How far the traversal has come.
  LaneSet searching;
  LaneSet atTriangle;
  LaneSet atBox;
  LaneSet atOpaque;
  LaneSet endsAtFirstHit;
  LaneSet runsClosestHit;
  LaneSet runsMiss;
};

inline spirv::RayQuery loadQuery(ir::Builder& b, ir::Pointer rays) {
  spirv::RayQuery::Words words;
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = loadLaneWord(b, rays, offsetof(Rays, query) + i * sizeof(LaneWords));
  return spirv::RayQuery::of(words);
}

/// The work of a shader's kernel: one call, for the lanes that share a shader record. A shader that traces rays
/// is given a *wave*: an array of these, one for each of its fibers, so that their rays are traversed together.
struct Invocation {
  const Launch* launch;
  uintptr_t stackTop;               ///< The thread's, when it began with this vector.
  std::array<uint32_t, 3> firstId;  ///< The launch id of lane 0.
  uint32_t depth;                   ///< How many calls lead here.
  LaneSet lanes;
  uint32_t place;  ///< In its wave.
  uint32_t waveSize;
  const RayShader* shader;
  const std::byte* record;
  Rays* rays;           ///< Those that it is called for, if any.
  LaneWords* incoming;  ///< Payloads.
  LaneWords* outgoing;
  mutable bool awaitsRays;  ///< It has called for rays, which have not been traced yet.
};

}  // namespace pumice::rast
