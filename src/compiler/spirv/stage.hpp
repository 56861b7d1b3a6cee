// The shader stages, as one table. Code asks a stage's traits where it can, so that a new stage is mostly a new row.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pumice::spirv {

/// A row of kStages. The number means nothing to Vulkan, SPIR-V or a cache file: the row says what they call it.
enum class Stage : uint8_t {
  Vertex,
  TessControl,
  TessEvaluation,
  Geometry,
  Task,
  Mesh,
  Fragment,
  Compute,
  RayGeneration,
  AnyHit,
  ClosestHit,
  Miss,
  Intersection,
  Callable,
};

enum StageTrait : uint32_t {
  kHasWorkgroups = 1 << 0,    ///< It has a workgroup size, and may have workgroup memory.
  kArrayedInputs = 1 << 1,    ///< The outermost array of an input is over vertices.
  kArrayedOutputs = 1 << 2,   ///< Likewise for outputs, which are then memory that its invocations share.
  kEmitsVertices = 1 << 3,    ///< It hands its outputs on at each EmitVertex, and not when it ends.
  kHasDerivatives = 1 << 4,   ///< Its lanes form 2x2 quads, so it has derivatives and implicit levels of detail.
  kShadesFragments = 1 << 5,  ///< It has interpolation, input attachments, helper invocations and discards.
  kLaunchesMeshes = 1 << 6,   ///< It writes a task payload, and ends by launching the workgroups of a mesh shader.
  kMakesMeshes = 1 << 7,      ///< It reads a task payload, and each output is an array over vertices or primitives.
  kInRayPipeline = 1 << 16,   ///< It is called with a shader record, and has the built-ins of a launch and a ray.
  kCallsShaders = 1 << 17,    ///< It may trace rays or execute callable shaders.
};

inline constexpr uint32_t kMaxPatchVertices = 32;
inline constexpr uint32_t kMaxGeometryVertices = 1024;
inline constexpr uint32_t kMaxMeshOutputs = 256;  ///< Of vertices, and of primitives.

struct StageInfo {
  Stage stage;
  const char* name;
  std::string_view suffix;      ///< Of a GLSL file.
  std::string_view otherNames;  ///< What else users may call it, parted by spaces.
  uint32_t executionModel;      ///< A spv::ExecutionModel.
  uint32_t vulkanBit;           ///< A VkShaderStageFlagBits.
  uint32_t traits;
  uint32_t maxOutputVertices;  ///< For the execution mode OutputVertices.
};

/// Graphics stages stand in the order in which they run. The stages of ray pipelines come last.
// clang-format off
inline constexpr auto kStages = std::to_array<StageInfo>({
    {Stage::Vertex,         "vertex",          "vert", "",                                  0, 0x01, 0, 0},
    {Stage::TessControl,    "tess-control",    "tesc", "tessellation-control",              1, 0x02, kArrayedInputs | kArrayedOutputs, kMaxPatchVertices},
    {Stage::TessEvaluation, "tess-evaluation", "tese", "tess-eval tessellation-evaluation", 2, 0x04, kArrayedInputs, kMaxPatchVertices},
    {Stage::Geometry,       "geometry",        "geom", "",                                  3, 0x08, kArrayedInputs | kEmitsVertices, kMaxGeometryVertices},
    {Stage::Task,           "task",            "task", "amplification",                  5364, 0x40, kHasWorkgroups | kLaunchesMeshes, 0},
    {Stage::Mesh,           "mesh",            "mesh", "",                               5365, 0x80, kHasWorkgroups | kArrayedOutputs | kMakesMeshes, kMaxMeshOutputs},
    {Stage::Fragment,       "fragment",        "frag", "",                                  4, 0x10, kHasDerivatives | kShadesFragments, 0},
    {Stage::Compute,        "compute",         "comp", "",                                  5, 0x20, kHasWorkgroups, 0},
    {Stage::RayGeneration,  "ray-generation",  "rgen", "raygen",                         5313, 0x0100, kInRayPipeline | kCallsShaders, 0},
    {Stage::AnyHit,         "any-hit",         "rahit", "",                              5315, 0x0200, kInRayPipeline, 0},
    {Stage::ClosestHit,     "closest-hit",     "rchit", "",                              5316, 0x0400, kInRayPipeline | kCallsShaders, 0},
    {Stage::Miss,           "miss",            "rmiss", "",                              5317, 0x0800, kInRayPipeline | kCallsShaders, 0},
    {Stage::Intersection,   "intersection",    "rint", "",                               5314, 0x1000, kInRayPipeline, 0},
    {Stage::Callable,       "callable",        "rcall", "",                              5318, 0x2000, kInRayPipeline | kCallsShaders, 0},
});
// clang-format on

/// For an array with one element for each row of kStages.
constexpr size_t indexOf(Stage stage) { return static_cast<size_t>(stage); }
/// How many rows come before those of ray pipelines: the stages of which a draw or a dispatch binds one shader each.
inline constexpr size_t kBoundStageCount = indexOf(Stage::RayGeneration);
constexpr const StageInfo& infoOf(Stage stage) { return kStages.at(indexOf(stage)); }
constexpr const char* nameOf(Stage stage) { return infoOf(stage).name; }
constexpr bool has(Stage stage, StageTrait trait) { return (infoOf(stage).traits & trait) != 0; }

/// The stage with `value` in a column, as in `findStage(&StageInfo::vulkanBit, VK_SHADER_STAGE_VERTEX_BIT)`.
constexpr std::optional<Stage> findStage(uint32_t StageInfo::*column, uint32_t value) {
  for (const StageInfo& row : kStages) {
    if (row.*column == value) return row.stage;
  }
  return std::nullopt;
}

}  // namespace pumice::spirv
