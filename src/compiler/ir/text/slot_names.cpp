#include "compiler/ir/text/slot_names.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "compiler/spirv/slots.hpp"
#include "util/error.hpp"

namespace pumice::ir {
namespace {

namespace slots = spirv::slot;

struct BuiltIn {
  uint32_t first;
  std::string_view name;
};

/// In order: each runs up to the next.
constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {slots::kPosition, "Position"},
    {slots::kPointSize, "PointSize"},
    {slots::kClipDistance, "ClipDistance"},
    {slots::kCullDistance, "CullDistance"},
    {slots::kLayer, "Layer"},
    {slots::kViewportIndex, "ViewportIndex"},
    {slots::kPrimitiveId, "PrimitiveId"},
    {slots::kViewIndex, "ViewIndex"},
    {slots::kVertexIndex, "VertexIndex"},
    {slots::kInstanceIndex, "InstanceIndex"},
    {slots::kBaseVertex, "BaseVertex"},
    {slots::kBaseInstance, "BaseInstance"},
    {slots::kDrawIndex, "DrawIndex"},
    {slots::kInvocationId, "InvocationId"},
    {slots::kPatchVertices, "PatchVertices"},
    {slots::kTessLevelOuter, "TessLevelOuter"},
    {slots::kTessLevelInner, "TessLevelInner"},
    {slots::kTessCoord, "TessCoord"},
    {slots::kFragCoord, "FragCoord"},
    {slots::kPointCoord, "PointCoord"},
    {slots::kFrontFacing, "FrontFacing"},
    {slots::kSampleId, "SampleId"},
    {slots::kSamplePosition, "SamplePosition"},
    {slots::kSampleMask, "SampleMask"},
    {slots::kAttachmentLayer, "AttachmentLayer"},
    {slots::kFragDepth, "FragDepth"},
    {slots::kStencilRef, "StencilRef"},
    {slots::kSecondColor, "SecondColor"},
    {slots::kLocalInvocationId, "LocalInvocationId"},
    {slots::kLocalInvocationIndex, "LocalInvocationIndex"},
    {slots::kGlobalInvocationId, "GlobalInvocationId"},
    {slots::kWorkgroupId, "WorkgroupId"},
    {slots::kNumWorkgroups, "NumWorkgroups"},
    {slots::kSubgroupId, "SubgroupId"},
    {slots::kCount, ""},
});
static_assert(std::is_sorted(kBuiltIns.begin(), kBuiltIns.end(),
                             [](BuiltIn a, BuiltIn b) { return a.first < b.first; }));

constexpr std::string_view kComponents = "xyzw";

}  // namespace

std::string nameOfSlot(uint32_t slot) {
  if (slot >= slots::kCount) return "no slot";
  if (slot < slots::kPosition) {
    return concat(slot < slots::kPatch ? "" : "patch ", "location ", slot % slots::kPatch / 4, '.',
                  kComponents[slot % 4]);
  }
  const auto* next =
      std::partition_point(kBuiltIns.begin(), kBuiltIns.end(), [&](BuiltIn row) { return row.first <= slot; });
  const auto [first, name] = next[-1];
  const uint32_t words = next->first - first;
  if (words == 1) return std::string(name);
  return words <= kComponents.size() ? concat(name, '.', kComponents[slot - first])
                                     : concat(name, '[', slot - first, ']');
}

}  // namespace pumice::ir
