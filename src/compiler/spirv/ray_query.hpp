// A ray query as plain words, and its operations as IR. Ray queries in SPIR-V and ray tracing pipelines both use them.
//
// The words are the whole state: a traversal that stopped at a candidate finds its place again from `position`. So a
// query lives in registers, variables or arrays like any other value, and any number may be open at once.
//
//   RayQuery query = RayQuery::begin(structure, flags, cullMask, origin, tMin, direction, tMax);
//   while (query.proceed(b))                                 // in IR: a loop, with words() in Variables
//     if (query.candidate.kind == kTriangleHit) query.confirm(); else query.generate(t);
//   ... query.committed.kind, .t, .primitive, .instanceId(b) ...
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "compiler/ir/values.hpp"

namespace pumice::spirv {

/// As SPIR-V numbers committed intersections.
enum HitKind : uint32_t { kNoHit, kTriangleHit, kBoxHit };

enum QueryPhase : uint32_t {
  kFinished,  ///< Also what a query that was never initialised reads as.
  kFresh,
  kAtCandidate,
};

/// An instance, as a top-level structure holds it and shaders read it. Matrices are four columns of three.
struct RayInstance {
  std::array<float, 12> worldToObject;
  uint64_t structure;
  uint32_t customIndexAndMask;    ///< 24 and 8 bits.
  uint32_t recordOffsetAndFlags;  ///< 24 bits, and the VkGeometryInstanceFlagsKHR.
  std::array<float, 12> objectToWorld;
  uint32_t index;
  uint32_t link;  ///< For the traversal: where it hangs in the tree.
  std::array<uint32_t, 2> unused;
};

// `Word` is an ir::U32 while code is generated, and one word for each lane while the traversal runs.

template <typename Word>
struct HitWords {
  Word kind;  ///< HitKind
  Word t;     ///< Of the committed hit, tMax until there is one.
  std::array<Word, 2> barycentrics;
  Word isFrontFace;
  Word isOpaque;
  Word primitive;
  Word geometry;
  std::array<Word, 2> instance;  ///< The address of a RayInstance, or zero.
  /// The address of a triangle's first coordinate, or zero. Coordinate `axis` of vertex `v` lies
  /// `(3 * axis + v) * vertexStride` bytes on.
  std::array<Word, 2> vertices;
  Word vertexStride;
};

template <typename Word, typename Hit = HitWords<Word>>
struct QueryWords {
  // What a traversal changes.
  Word phase;                    ///< QueryPhase
  std::array<Word, 3> position;  ///< Of the candidate, in terms that only the traversal knows.
  Hit committed;
  Hit candidate;

  // What it only reads.
  std::array<Word, 2> structure;  ///< The address of a top-level structure. Every ray misses zero.
  Word flags;                     ///< spv::RayFlagsMask
  Word cullMask;
  std::array<Word, 3> origin;
  std::array<Word, 3> direction;
  Word tMin;
};

inline constexpr uint32_t kQueryWords = sizeof(QueryWords<uint32_t>) / 4;
inline constexpr uint32_t kTraversedWords = offsetof(QueryWords<uint32_t>, structure) / 4;

using Vector3 = std::array<ir::F32, 3>;
/// Three rows of four.
using Transform = std::array<ir::F32, 12>;

/// What lies in memory reads as zero where there is no hit.
struct RayHit : HitWords<ir::U32> {
  ir::U32 instanceId(ir::Builder& b) const;
  ir::U32 customIndex(ir::Builder& b) const;
  ir::U32 recordOffset(ir::Builder& b) const;
  Transform objectToWorld(ir::Builder& b) const;
  Transform worldToObject(ir::Builder& b) const;
  std::array<Vector3, 3> vertexPositions(ir::Builder& b) const;
};

struct RayQuery : QueryWords<ir::U32, RayHit> {
  using Words = std::array<ir::U32, kQueryWords>;

  static RayQuery begin(ir::Pointer topLevel, ir::U32 rayFlags, ir::U32 mask, const Vector3& from, ir::F32 start,
                        const Vector3& towards, ir::F32 end);
  static RayQuery of(const Words& words) { return std::bit_cast<RayQuery>(words); }
  Words words() const { return std::bit_cast<Words>(*this); }

  /// Commits opaque triangles on the way to the next candidate, and gives whether there is one. It emits the Traverse
  /// intrinsic.
  ir::Bool proceed(ir::Builder& b);
  /// These two do nothing in lanes where `condition` is false.
  void confirm(ir::Bool condition = true);
  void generate(ir::F32 t, ir::Bool condition = true);
  void terminate() { phase = kFinished; }

  Vector3 objectOrigin(ir::Builder& b, const RayHit& hit) const;
  Vector3 objectDirection(ir::Builder& b, const RayHit& hit) const;
};

}  // namespace pumice::spirv
