// One space of 32-bit slots for all that enters and leaves a stage, so that stages link by number.
//
// A 64-bit value takes two slots, low word first. A 16-bit float travels as a 32-bit one, a narrow integer extended as
// its type says, and a boolean as zero or not. The front end derives the built-ins that are missing here.
#pragma once

#include <bitset>
#include <cstdint>

namespace pumice::spirv {

inline constexpr uint32_t kMaxLocations = 32;
inline constexpr uint32_t kMaxDistances = 8;
inline constexpr uint32_t kMaxDualSources = 2;

namespace slot {

enum : uint32_t {
  kGeneric = 0,                           ///< Plus location * 4 + component: attributes, varyings and colours.
  kPatch = kGeneric + 4 * kMaxLocations,  ///< The same, for per-patch variables.
  kPosition = kPatch + 4 * kMaxLocations,
  kPointSize = kPosition + 4,
  kClipDistance,
  kCullDistance = kClipDistance + kMaxDistances,
  kLayer = kCullDistance + kMaxDistances,
  kViewportIndex,
  kPrimitiveId,
  kViewIndex,
  kPrimitiveShadingRate,

  kVertexIndex,
  kInstanceIndex,
  kBaseVertex,
  kBaseInstance,
  kDrawIndex,

  kInvocationId,
  kPatchVertices,
  kTessLevelOuter,
  kTessLevelInner = kTessLevelOuter + 4,
  kTessCoord = kTessLevelInner + 2,

  kFragCoord = kTessCoord + 3,
  kPointCoord = kFragCoord + 4,
  kFrontFacing = kPointCoord + 2,
  kSampleId,
  kSamplePosition,
  kSampleMask = kSamplePosition + 2,
  kAttachmentLayer,  ///< The layer that input attachments are read at: the view with multiview, else the layer.
  kBarycentric,
  kLinearBarycentric = kBarycentric + 3,
  kShadingRate = kLinearBarycentric + 3,
  kFullyCovered,
  kFragDepth,
  kStencilRef,
  kSecondColor,  ///< The colours of Index 1, for dual-source blending.

  kLocalInvocationId = kSecondColor + 4 * kMaxDualSources,
  kLocalInvocationIndex = kLocalInvocationId + 3,
  kGlobalInvocationId,
  kWorkgroupId = kGlobalInvocationId + 3,  ///< With the dispatch's base added.
  kNumWorkgroups = kWorkgroupId + 3,       ///< As a task shader's output, those of the mesh shader.
  kSubgroupId = kNumWorkgroups + 3,

  kMeshVertexCount,
  kMeshPrimitiveCount,
  kCullPrimitive,
  kPrimitiveIndices,
  kCount = kPrimitiveIndices + 3
};

constexpr bool isBarycentric(uint32_t slot) { return slot >= kBarycentric && slot < kLinearBarycentric + 3; }

}  // namespace slot

using SlotSet = std::bitset<slot::kCount>;

}  // namespace pumice::spirv
