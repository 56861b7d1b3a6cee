#include "rasterizer/geometry/linkage.hpp"

#include <algorithm>

#include "rasterizer/geometry/mesh_kernels.hpp"
#include "util/error.hpp"

namespace pumice::rast {
namespace {

namespace slot = spirv::slot;
using spirv::Interface;
using spirv::SlotSet;
using spirv::Stage;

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
    if (!fragment->interface.inputs[i]) continue;
    if (slot::isBarycentric(i) && i >= slot::kLinearBarycentric) kept.set(kClipWSlot);
    if (!written[i]) continue;
    kept.set(i);
    if ((fragment->interface.interpolation[i] & spirv::kNoPerspective) != 0) kept.set(kClipWSlot);
  }
  kept[slot::kPrimitiveShadingRate] = fragment != nullptr && written[slot::kPrimitiveShadingRate];
  // Nothing numbers the primitives of meshes, so an id that the shader does not give is zero.
  if (has(shader.interface.stage, spirv::kMakesMeshes) && fragment != nullptr)
    kept[slot::kPrimitiveId] = fragment->interface.inputs[slot::kPrimitiveId];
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
  if (!stages[Stage::TessControl] != !stages[Stage::TessEvaluation]) fail("tessellation needs both of its shaders");
  for (const auto& shader : stages) {
    if (!shader) continue;
    links[shader->interface.stage] = std::make_unique<StageLink>();
    if (has(shader->interface.stage, spirv::kLaunchesMeshes)) {
      taskShader = &shader->interface;
    } else if (!has(shader->interface.stage, spirv::kShadesFragments)) {
      append(*shader);
    }
  }
  if (lastShader == nullptr || has(source, spirv::kArrayedInputs))
    fail("a graphics pipeline needs a vertex shader or a mesh shader");
  if (taskShader != nullptr && meshShader == nullptr) fail("a task shader needs a mesh shader");

  const spirv::Shader* const fragment = stages[Stage::Fragment].get();
  links[lastStage_]->outputs = lastOutputs(*lastShader, fragment);
  if (fragment != nullptr) links[Stage::Fragment]->inputs = last().record;
  if (meshShader != nullptr) meshVertices = storedVertices(*meshShader, last());
  needsPrimitiveIds =
      fragment != nullptr && fragment->interface.inputs[slot::kPrimitiveId] && geometryShader == nullptr;
}

/// Links a stage to the one before it.
void Linkage::append(const spirv::Shader& shader) {
  const Interface& own = shader.interface;
  if (lastShader == nullptr) {
    source = own.stage;
  } else if (has(own.stage, spirv::kMakesMeshes)) {
    fail("a mesh shader cannot follow a ", nameOf(lastStage_), " shader");
  } else if (const Interface& before = lastShader->interface; has(before.stage, spirv::kArrayedOutputs)) {
    links[before.stage]->patches = links[own.stage]->patches = patchLayout(before, own);
    tessellation = tessellationMode(before, own);
    corners = tessellation.cornersEach();
  } else {
    links[before.stage]->outputs.record.add(before.outputs & own.inputs);
    links[own.stage]->inputs = links[before.stage]->outputs.record;
  }
  if (has(own.stage, spirv::kEmitsVertices)) geometryShader = &own;
  if (has(own.stage, spirv::kMakesMeshes)) meshShader = &own;
  if (geometryShader != nullptr || meshShader != nullptr) corners = outputCorners(own);
  writesMemory |= own.usesStores;
  usesSubgroups |= own.observes.subgroup;
  lastShader = &shader;
  lastStage_ = own.stage;
}

uint32_t Linkage::amplification() const {
  if (meshShader != nullptr) return std::max({meshShader->outputPrimitives, meshShader->outputVertices, 1U});
  const uint32_t emitted = geometryShader != nullptr ? geometryShader->invocations * geometryShader->outputVertices : 0;
  // Jobs that cannot be run again must be small even at their worst.
  const uint32_t ofPatch = writesMemory ? 2 * kMaxTessellationLevel * kMaxTessellationLevel : kPrimitivesOfTypicalPatch;
  return (links[Stage::TessControl] ? ofPatch : 1) * std::max(emitted / 2, 1U);
}

}  // namespace pumice::rast
