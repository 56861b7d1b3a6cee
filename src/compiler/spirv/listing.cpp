#include "compiler/spirv/listing.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "compiler/spirv/slots.hpp"
#include "util/error.hpp"

namespace pumice::spirv {
namespace {

struct BuiltIn {
  uint32_t first;
  std::string_view name;
};

/// In order: each runs up to the next.
constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {slot::kPosition, "Position"},
    {slot::kPointSize, "PointSize"},
    {slot::kClipDistance, "ClipDistance"},
    {slot::kCullDistance, "CullDistance"},
    {slot::kLayer, "Layer"},
    {slot::kViewportIndex, "ViewportIndex"},
    {slot::kPrimitiveId, "PrimitiveId"},
    {slot::kViewIndex, "ViewIndex"},
    {slot::kPrimitiveShadingRate, "PrimitiveShadingRate"},
    {slot::kVertexIndex, "VertexIndex"},
    {slot::kInstanceIndex, "InstanceIndex"},
    {slot::kBaseVertex, "BaseVertex"},
    {slot::kBaseInstance, "BaseInstance"},
    {slot::kDrawIndex, "DrawIndex"},
    {slot::kInvocationId, "InvocationId"},
    {slot::kPatchVertices, "PatchVertices"},
    {slot::kTessLevelOuter, "TessLevelOuter"},
    {slot::kTessLevelInner, "TessLevelInner"},
    {slot::kTessCoord, "TessCoord"},
    {slot::kFragCoord, "FragCoord"},
    {slot::kPointCoord, "PointCoord"},
    {slot::kFrontFacing, "FrontFacing"},
    {slot::kSampleId, "SampleId"},
    {slot::kSamplePosition, "SamplePosition"},
    {slot::kSampleMask, "SampleMask"},
    {slot::kAttachmentLayer, "AttachmentLayer"},
    {slot::kBarycentric, "BaryCoord"},
    {slot::kLinearBarycentric, "BaryCoordNoPersp"},
    {slot::kShadingRate, "ShadingRate"},
    {slot::kFullyCovered, "FullyCovered"},
    {slot::kFragDepth, "FragDepth"},
    {slot::kStencilRef, "StencilRef"},
    {slot::kSecondColor, "SecondColor"},
    {slot::kLocalInvocationId, "LocalInvocationId"},
    {slot::kLocalInvocationIndex, "LocalInvocationIndex"},
    {slot::kGlobalInvocationId, "GlobalInvocationId"},
    {slot::kWorkgroupId, "WorkgroupId"},
    {slot::kNumWorkgroups, "NumWorkgroups"},
    {slot::kSubgroupId, "SubgroupId"},
    {slot::kMeshVertexCount, "MeshVertexCount"},
    {slot::kMeshPrimitiveCount, "MeshPrimitiveCount"},
    {slot::kCullPrimitive, "CullPrimitive"},
    {slot::kPrimitiveIndices, "PrimitiveIndices"},
    {slot::kCount, ""},
});
static_assert(std::is_sorted(kBuiltIns.begin(), kBuiltIns.end(),
                             [](BuiltIn a, BuiltIn b) { return a.first < b.first; }));

constexpr std::string_view kComponents = "xyzw";

std::string nameOfSlot(uint32_t index) {
  if (index >= slot::kCount) return "no slot";
  if (index < slot::kPosition) {
    return concat(index < slot::kPatch ? "" : "patch ", "location ", index % slot::kPatch / 4, '.',
                  kComponents[index % 4]);
  }
  const auto* next =
      std::partition_point(kBuiltIns.begin(), kBuiltIns.end(), [&](BuiltIn row) { return row.first <= index; });
  const auto [first, name] = next[-1];
  const uint32_t words = next->first - first;
  if (words == 1) return std::string(name);
  return words <= kComponents.size() ? concat(name, '.', kComponents[index - first])
                                     : concat(name, '[', index - first, ']');
}

}  // namespace

std::string describeSlot(const ir::Inst& inst) {
  return ir::takesSlot(inst.op) ? nameOfSlot(static_cast<uint32_t>(inst.imm)) : std::string();
}

}  // namespace pumice::spirv
