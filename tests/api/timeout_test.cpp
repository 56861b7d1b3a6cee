// PUMICE_TIMEOUT. The shaders that must time out never end, and the others have ten minutes, so no speed matters.
#include "kit/acceleration.hpp"
#include "kit/ray_pipelines.hpp"
#include "naming.hpp"

namespace api {
namespace {

// Lines 2 to 7 of each shader. `spin` never returns while the flag is zero.
constexpr const char* kPrelude = R"(
  layout(binding = 0) coherent buffer Flags { uint flag; uint rounds; uint count; };
  void spin() {
    while (atomicAdd(flag, 0) == 0) {
      for (uint i = 0; i < rounds; ++i) atomicAdd(count, 1);
    }
  }
)";

struct EveryStage : DeviceOptions {
  EveryStage() {
    extensions = {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME, VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
                  VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, VK_EXT_MESH_SHADER_EXTENSION_NAME};
    features = &meshes;
  }

  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, nullptr, VK_TRUE};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &structures, VK_TRUE};
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, &rays,
                                               VK_TRUE, VK_TRUE};
};

struct StageCase {
  VkShaderStageFlagBits bit;
  const char* name;
  const char* declarations;
  const char* body;
};

std::ostream& operator<<(std::ostream& stream, const StageCase& stage) { return stream << stage.name; }

constexpr auto kStages = std::to_array<StageCase>({
    {VK_SHADER_STAGE_COMPUTE_BIT, "compute", "layout(local_size_x = 64) in;", "barrier();"},
    {VK_SHADER_STAGE_VERTEX_BIT, "vertex", "", "gl_Position = vec4(0, 0, 0, 1);"},
    {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, "tess-control", "layout(vertices = 3) out;",
     "gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1);"},
    {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, "tess-evaluation", "layout(triangles) in;",
     "gl_Position = vec4(gl_TessCoord.xy * 4 - 1, 0, 1);"},
    {VK_SHADER_STAGE_GEOMETRY_BIT, "geometry", "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;",
     "for (int i = 0; i < 3; ++i) { gl_Position = gl_in[i].gl_Position; EmitVertex(); }"},
    {VK_SHADER_STAGE_FRAGMENT_BIT, "fragment", "layout(location = 0) out vec4 color;", "color = vec4(1);"},
    {VK_SHADER_STAGE_TASK_BIT_EXT, "task", "", "EmitMeshTasksEXT(1, 1, 1);"},
    {VK_SHADER_STAGE_MESH_BIT_EXT, "mesh", "layout(points, max_vertices = 1, max_primitives = 1) out;",
     "SetMeshOutputsEXT(0, 0);"},
    {VK_SHADER_STAGE_RAYGEN_BIT_KHR, "ray-generation",
     "layout(binding = 1) uniform accelerationStructureEXT world; layout(location = 0) rayPayloadEXT float value;"
     "layout(location = 1) callableDataEXT float data;",
     "for (int i = 0; i < 2; ++i) traceRayEXT(world, gl_RayFlagsNoOpaqueEXT, 0xff, 0, 0, 0, vec3(0.5 + 9 * i, 0.5, "
     "-1), 0, vec3(0, 0, 1), 9, 0);"
     "executeCallableEXT(0, 1);"},
    {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, "intersection", "", "reportIntersectionEXT(1.5, 0);"},
    {VK_SHADER_STAGE_ANY_HIT_BIT_KHR, "any-hit", "", ""},
    {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, "closest-hit", "", ""},
    {VK_SHADER_STAGE_MISS_BIT_KHR, "miss", "", ""},
    {VK_SHADER_STAGE_CALLABLE_BIT_KHR, "callable", "", ""},
});

/// A pipeline in which one stage spins, and a command that runs it.
class Spinner {
 public:
  Spinner(const char* timeout, VkShaderStageFlagBits spinning)
      : timeout_("PUMICE_TIMEOUT", timeout), spinning_(spinning) {}

  /// Gives what the wait does.
  VkResult run(DebugInfo debug = DebugInfo::OpLine) {
    debug_ = debug;
    commands = record(gpu, gpu.commandPool, [&](Commands& recorded) {
      gpu.beginLabel(recorded, "Frame");
      if (spinning_ == VK_SHADER_STAGE_COMPUTE_BIT) {
        dispatch(recorded);
      } else {
        spinning_ >= VK_SHADER_STAGE_RAYGEN_BIT_KHR ? trace(recorded) : draw(recorded);
      }
      gpu.endLabel(recorded);
    });
    VkFence fence = makeFence(gpu);
    testing::internal::CaptureStderr();
    submit(gpu.queue, {.commands = commands, .fence = fence});
    const VkResult result = vkWaitForFences(gpu, 1, &fence, VK_TRUE, UINT64_MAX);
    message = testing::internal::GetCapturedStderr();
    return result;
  }

 private:
  ScopedVariable timeout_;

 public:
  NamingGpu gpu{EveryStage()};
  Buffer flags = makeBuffer(gpu, std::vector<uint32_t>{0, 0, 0});
  VkCommandBuffer commands = VK_NULL_HANDLE;
  std::string message;

 private:
  VkShaderModule module(VkShaderStageFlagBits bit) {
    const StageCase& stage = *std::ranges::find(kStages, bit, &StageCase::bit);
    const std::string main = pumice::concat("void main() {", bit == spinning_ ? "spin();" : "", stage.body, '}');
    const char* extension = bit >= VK_SHADER_STAGE_RAYGEN_BIT_KHR ? "#extension GL_EXT_ray_tracing : require"
                            : bit >= VK_SHADER_STAGE_TASK_BIT_EXT ? "#extension GL_EXT_mesh_shader : require"
                                                                  : "";
    return gpu.shaderWithLines(bit, pumice::concat(extension, kPrelude, stage.declarations, main), debug_);
  }

  void dispatch(Commands& recorded) {
    const Set set = makeSet(gpu, {storage(flags)});
    recorded.bind(gpu.name(makePipeline(gpu, ComputeInfo{module(spinning_), {set}}), "Spinner"), {set});
    vkCmdDispatch(recorded, 8, 1, 1);
  }

  void draw(Commands& recorded) {
    const bool hasMeshes = spinning_ >= VK_SHADER_STAGE_TASK_BIT_EXT;
    const VkShaderStageFlags stages =
        hasMeshes ? VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT | VK_SHADER_STAGE_FRAGMENT_BIT
                  : VK_SHADER_STAGE_ALL_GRAPHICS;
    const Set set = makeSet(gpu, {storage(flags)});
    const auto edit = [&](GraphicsState& state) {
      for (const StageCase& stage : kStages) {
        if ((stage.bit & stages) != 0) state.addStage(stage.bit, module(stage.bit));
      }
    };
    target_ = makeImage(gpu, {.width = 16, .height = 16});
    recorded.beginPass({.colors = {{&target_}}});
    recorded.bind(
        gpu.name(makePipeline(gpu, {.sets = {set}, .topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, .edit = edit}),
                 "Spinner"),
        {set});
    hasMeshes ? KIT_FUNCTION(gpu, vkCmdDrawMeshTasksEXT)(recorded, 1, 1, 1) : vkCmdDraw(recorded, 3, 1, 0, 0);
    recorded.endPass();
  }

  void trace(Commands& recorded) {
    const Structure box = makeStructure(gpu, {boxes(gpu, {{0, 0, 0, 1, 1, 1}})});
    const Set set =
        makeSet(gpu, {storage(flags), accelerationStructure(makeStructure(gpu, {instances(gpu, {box.instance()})}))});
    const RayPipelineInfo info{
        .generation = module(VK_SHADER_STAGE_RAYGEN_BIT_KHR),
        .misses = {module(VK_SHADER_STAGE_MISS_BIT_KHR)},
        .hits = {{module(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR), module(VK_SHADER_STAGE_ANY_HIT_BIT_KHR),
                  module(VK_SHADER_STAGE_INTERSECTION_BIT_KHR)}},
        .callables = {module(VK_SHADER_STAGE_CALLABLE_BIT_KHR)},
        .sets = {set}};
    const Pipeline pipeline = gpu.name(makePipeline(gpu, info), "Spinner");
    recorded.bind(pipeline, {set});
    makeTables(gpu, pipeline, info).trace(gpu, recorded, {4, 4, 1});
  }

  VkShaderStageFlagBits spinning_;
  DebugInfo debug_{};
  Image target_;
};

class TimeoutInStage : public testing::TestWithParam<StageCase> {};

TEST_P(TimeoutInStage, NamesTheShaderAndTheLoopAndLosesTheDevice) {
  Spinner spinner("0.02", GetParam().bit);
  EXPECT_EQ(spinner.run(), VK_ERROR_DEVICE_LOST);
  EXPECT_TRUE(contains(spinner.message, pumice::concat("pumice: timeout: ", GetParam().name, " shader ")));
  EXPECT_TRUE(contains(spinner.message, "\n  in the loop at test.glsl:4 in spin, from test.glsl:8 in main\n"));
  EXPECT_TRUE(contains(spinner.message, R"(pipeline "Spinner", label "Frame")"));
}

INSTANTIATE_TEST_SUITE_P(Timeout, TimeoutInStage, testing::ValuesIn(kStages));

TEST(Timeout, NamesAnInnerLoopWithThoseAroundIt) {
  Spinner spinner("20 ms", VK_SHADER_STAGE_COMPUTE_BIT);
  static_cast<uint32_t*>(spinner.flags.mapped)[1] = UINT32_MAX;
  EXPECT_EQ(spinner.run(), VK_ERROR_DEVICE_LOST);
  EXPECT_TRUE(contains(spinner.message, "\n  in the loop at test.glsl:5 in spin"));
  EXPECT_TRUE(contains(spinner.message, "\n  within the loop at test.glsl:4 in spin"));
}

TEST(Timeout, NamesTheFunctionOfALoopWithoutLinesAndEveryLaterCallFails) {
  Spinner spinner("0.02", VK_SHADER_STAGE_COMPUTE_BIT);
  EXPECT_EQ(spinner.run(DebugInfo::None), VK_ERROR_DEVICE_LOST);
  EXPECT_TRUE(contains(spinner.message, "in the loop whose header is %"));
  EXPECT_TRUE(contains(spinner.message, " in spin, from main\n"));
  const VkSubmitInfo again{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &spinner.commands};
  EXPECT_EQ(vkQueueSubmit(spinner.gpu.queue, 1, &again, VK_NULL_HANDLE), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkQueueWaitIdle(spinner.gpu.queue), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkDeviceWaitIdle(spinner.gpu), VK_ERROR_DEVICE_LOST);
}

TEST(Timeout, LeavesShadersThatEndAlone) {
  for (const auto stage : {VK_SHADER_STAGE_COMPUTE_BIT, VK_SHADER_STAGE_FRAGMENT_BIT, VK_SHADER_STAGE_MISS_BIT_KHR}) {
    Spinner spinner("600", stage);
    static_cast<uint32_t*>(spinner.flags.mapped)[0] = 1;
    EXPECT_EQ(spinner.run(), VK_SUCCESS);
    EXPECT_EQ(spinner.message, "");
  }
}

TEST(Timeout, DoesNotCountAWaitForTheHost) {
  const ScopedVariable timeout("PUMICE_TIMEOUT", "0.005");
  NamingGpu gpu;
  VkEvent event = gpu.create(vkCreateEvent, vkDestroyEvent, VkEventCreateInfo{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkFence fence = makeFence(gpu);
  const auto wait = [&](Commands& commands) {
    vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, nullptr, 0,
                    nullptr, 0, nullptr);
  };
  submit(gpu.queue, {.commands = record(gpu, gpu.commandPool, wait), .fence = fence});
  EXPECT_EQ(vkWaitForFences(gpu, 1, &fence, VK_TRUE, 50'000'000), VK_TIMEOUT);
  check(vkSetEvent(gpu, event), "vkSetEvent");
  EXPECT_EQ(vkWaitForFences(gpu, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
}

}  // namespace
}  // namespace api
