#include "rasterizer/geometry/linkage.hpp"

#include <algorithm>

#include "util/error.hpp"

namespace pumice::rast {
namespace {

namespace slot = spirv::slot;
using spirv::Interface;
using spirv::SlotSet;

constexpr uint32_t kPrimitivesOfTypicalPatch = 64;

SlotSet slotRange(uint32_t first, uint32_t limit) {
  SlotSet slots;
  for (uint32_t i = first; i < limit; ++i) slots.set(i);
  return slots;
}

OutputLayout lastOutputs(const spirv::Shader& shader, const spirv::Shader* fragment) {
  const SlotSet& written = shader.interface.outputs;
  OutputLayout layout{.isLast = true,
                      .hasPointSize = written[slot::kPointSize],
                      .hasLayer = written[slot::kLayer],
                      .hasViewport = written[slot::kViewportIndex]};
  for (uint32_t i = 0; i < spirv::kMaxDistances; ++i) {
    if (written[slot::kClipDistance + i]) layout.clipDistances = i + 1;
  }
  SlotSet kept;
  for (uint32_t i = 0; fragment != nullptr && i < slot::kCount; ++i) {
    if (!fragment->interface.inputs[i] || !written[i]) continue;
    kept.set(i);
    if ((fragment->interface.interpolation[i] & spirv::kNoPerspective) != 0) kept.set(kClipWSlot);
  }
  for (const spirv::FeedbackWord& word : shader.feedback) kept.set(word.slot);
  layout.record.add(kept);
  return layout;
}

PatchLayout patchLayout(const Interface& control, const Interface& evaluation) {
  const SlotSet levels = slotRange(slot::kTessLevelOuter, slot::kTessCoord);
  const SlotSet perPatch = levels | slotRange(slot::kPatch, slot::kPosition);
  PatchLayout layout{.vertices = std::max(control.outputVertices, evaluation.outputVertices)};
  if (layout.vertices == 0) fail("neither tessellation shader gives the number of output vertices");
  layout.patch.add(levels);
  layout.patch.add(control.outputs & perPatch);
  layout.vertex.add(control.outputs & ~perPatch);
  return layout;
}

/// Either stage may give each part of the mode.
TessellationMode tessellationMode(const Interface& control, const Interface& evaluation) {
  return {std::max(control.inputPrimitive, evaluation.inputPrimitive),
          std::max({control.spacing, evaluation.spacing, spirv::Spacing::Equal}),
          std::max(control.winding, evaluation.winding) == spirv::Winding::Clockwise,
          control.pointMode || evaluation.pointMode};
}

}  // namespace

Linkage::Linkage(const GraphicsStages& stages) {
  if (!stages.vertex) fail("a graphics pipeline needs a vertex shader");
  if (!stages.tessellationControl != !stages.tessellationEvaluation) fail("tessellation needs both of its shaders");

  lastShader = stages.vertex.get();
  OutputLayout* outputs = &vertex;
  const auto append = [&](const spirv::Shader& shader) {
    outputs->record.add(lastShader->interface.outputs & shader.interface.inputs);
  };
  if (stages.tessellationControl && stages.tessellationEvaluation) {
    append(*stages.tessellationControl);
    patches = patchLayout(stages.tessellationControl->interface, stages.tessellationEvaluation->interface);
    tessellation = tessellationMode(stages.tessellationControl->interface, stages.tessellationEvaluation->interface);
    corners = tessellation.cornersEach();
    lastShader = stages.tessellationEvaluation.get();
    outputs = &evaluation;
  }
  if (stages.geometry) {
    append(*stages.geometry);
    geometryShader = &stages.geometry->interface;
    const spirv::Primitive output = geometryShader->outputPrimitive;
    corners = output == spirv::Primitive::Points ? 1 : output == spirv::Primitive::Lines ? 2 : 3;
    lastShader = stages.geometry.get();
    outputs = &geometry;
  }
  *outputs = lastOutputs(*lastShader, stages.fragment.get());
  for (const auto& shader :
       {stages.vertex, stages.tessellationControl, stages.tessellationEvaluation, stages.geometry}) {
    writesMemory |= shader && shader->interface.usesStores;
    usesSubgroups |= shader && shader->interface.observes.subgroup;
  }
  needsPrimitiveIds = stages.fragment && stages.fragment->interface.inputs[slot::kPrimitiveId] && !stages.geometry;
}

uint32_t Linkage::amplification() const {
  const uint32_t emitted = geometryShader != nullptr ? geometryShader->invocations * geometryShader->outputVertices : 0;
  // Jobs that cannot be run again must be small even at their worst.
  const uint32_t ofPatch = writesMemory ? 2 * kMaxTessellationLevel * kMaxTessellationLevel : kPrimitivesOfTypicalPatch;
  return (patches.vertices != 0 ? ofPatch : 1) * std::max(emitted / 2, 1U);
}

}  // namespace pumice::rast
