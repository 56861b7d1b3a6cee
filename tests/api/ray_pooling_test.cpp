// The shortcuts that trace the rays of many vectors together, against the general path, on random scenes.
#include <random>

#include "../util/support.hpp"
#include "harness.hpp"
#include "kit/acceleration.hpp"
#include "kit/ray_pipelines.hpp"

namespace api {
namespace {

constexpr uint32_t kWidth = 52;
constexpr uint32_t kHeight = 36;
constexpr uint32_t kSeeds = 4;

using Words = std::vector<uint32_t>;

// Each invocation hashes all that it sees, in order.
constexpr const char* kCommon = R"(
  layout(binding = 0) uniform accelerationStructureEXT world;
  uint state;
  uint see(uint word) { state = (state ^ word) * 0x9e3779b1u + 1; return state ^= state >> 15; }
  uint see(float real) { return see(floatBitsToUint(real)); }
  vec3 point() { return vec3(see(1u) % 999, see(2u) % 999, see(3u) % 999) / 200 - 2.5; }
  uint flags() { return see(4u) % 4 == 0 ? gl_RayFlagsTerminateOnFirstHitEXT : 0; }
)";

// The inner query takes the outer one's place now and then, so that both ways of resuming are reached.
constexpr const char* kQueries = R"(
  uint explore(uvec2 id) {
    state = id.y * 100 + id.x;
    for (uint left = see(0u) % 4; left > 0; --left) {
      rayQueryEXT outer, inner;
      rayQueryInitializeEXT(outer, world, flags(), 0xff, point(), 0.0, point(), 9.0);
      rayQueryInitializeEXT(inner, world, 0, 0xff, point(), 0.0, point(), 9.0);
      while (rayQueryProceedEXT(outer)) {
        see(uint(rayQueryGetIntersectionPrimitiveIndexEXT(outer, false)));
        uint choice = see(uint(rayQueryGetIntersectionInstanceIdEXT(outer, false))) % 8;
        float nearer = rayQueryGetIntersectionTypeEXT(outer, true) == 0 ? 2 : rayQueryGetIntersectionTEXT(outer, true);
        bool isBox = rayQueryGetIntersectionTypeEXT(outer, false) == gl_RayQueryCandidateIntersectionAABBEXT;
        if (choice == 0 && isBox) rayQueryGenerateIntersectionEXT(outer, 0.8 * nearer);
        if (choice == 1 && !isBox) rayQueryConfirmIntersectionEXT(outer);
        if (choice == 2 && rayQueryProceedEXT(inner)) see(uint(rayQueryGetIntersectionPrimitiveIndexEXT(inner, false)));
      }
      if (rayQueryGetIntersectionTypeEXT(outer, true) != 0) see(rayQueryGetIntersectionTEXT(outer, true));
    }
    return state;
  }
)";

std::string withQueries(const std::string& text) {
  return std::string("#version 460\n#extension GL_EXT_ray_query : require\n") + kCommon + kQueries + text;
}

std::string inPipeline(const std::string& text) {
  return std::string("#version 460\n#extension GL_EXT_ray_tracing : require\n") + kCommon + text;
}

Structure randomScene(Gpu& gpu, uint32_t seed) {
  std::mt19937 random(seed);
  const auto within = [&](float reach) { return reach * (float(random() % 2001) / 1000 - 1); };
  const auto soup = [&](uint32_t count, VkGeometryFlagsKHR flags) {
    std::vector<Vertex3> vertices;
    for (uint32_t i = 0; i < count; ++i) {
      const Vertex3 centre{within(1), within(1), within(1)};
      for (uint32_t corner = 0; corner < 3; ++corner)
        vertices.push_back({centre[0] + within(0.2F), centre[1] + within(0.2F), centre[2] + within(0.2F)});
    }
    return triangles(gpu, vertices, {}, flags);
  };
  std::vector<VkAabbPositionsKHR> bounds;
  for (uint32_t i = 0; i < 40; ++i) {
    const Vertex3 low{within(1), within(1), within(1)};
    bounds.push_back({low[0], low[1], low[2], low[0] + 0.2F, low[1] + 0.2F, low[2] + 0.2F});
  }
  const std::array bottoms{makeStructure(gpu, {soup(20, VK_GEOMETRY_OPAQUE_BIT_KHR), soup(100 + random() % 600, 0)}),
                           makeStructure(gpu, {boxes(gpu, bounds)})};
  std::vector<VkAccelerationStructureInstanceKHR> list;
  for (uint32_t i = 10 + random() % 60; i-- > 0;) {
    VkAccelerationStructureInstanceKHR& instance = list.emplace_back(bottoms.at(i % 2).instance());
    instance.instanceShaderBindingTableRecordOffset = i % 4;
    for (auto& row : instance.transform.matrix) {
      for (size_t column = 0; column < 4; ++column) row[column] += within(column == 3 ? 2.5F : 0.5F);
    }
  }
  return makeStructure(gpu, {instances(gpu, list)});
}

void expectSameAsGeneralPath(const std::function<Words(Gpu&, const Structure&)>& work) {
  VkPhysicalDeviceRayQueryFeaturesKHR queries{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, nullptr,
                                              VK_TRUE};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &queries, VK_TRUE};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &pipelines, VK_TRUE};
  const auto resultsWith = [&](const char* debug) {
    const pumice::test::ScopedVariable setting("PUMICE_DEBUG", debug);
    const Instance instance;
    Gpu gpu(instance, {.extensions = {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                      VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_RAY_QUERY_EXTENSION_NAME,
                                      VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME},
                       .features = &structures});
    std::vector<Words> results;
    for (uint32_t seed = 0; seed < kSeeds; ++seed) results.push_back(work(gpu, randomScene(gpu, seed)));
    return results;
  };
  const std::vector<Words> general = resultsWith("no-fast-paths");
  EXPECT_TRUE(general[0] != general[1]);
  EXPECT_TRUE(resultsWith("hot-variants") == general);
}

TEST(RayPooling, ComputeShadersSeeTheSameCandidatesInTheSameOrder) {
  const Spirv code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, withQueries(R"(
    layout(local_size_x = 4, local_size_y = 4) in;
    layout(binding = 1) buffer Out { uint results[]; };
    void main() {
      uvec2 id = gl_GlobalInvocationID.xy;
      results[id.y * 4 * gl_NumWorkGroups.x + id.x] = explore(id);
    })"));
  expectSameAsGeneralPath([&](Gpu& gpu, const Structure& top) {
    const Buffer results = makeBuffer(gpu, sizeof(uint32_t) * kWidth * kHeight);
    gpu.compute(code, {accelerationStructure(top), storage(results)}, {kWidth / 4, kHeight / 4, 1});
    return results.read<uint32_t>();
  });
}

TEST(RayPooling, SoDoFragmentShaders) {
  const std::string shader =
      withQueries("layout(location = 0) out uint result; void main() { result = explore(uvec2(gl_FragCoord.xy)); }");
  expectSameAsGeneralPath([&](Gpu& gpu, const Structure& top) {
    return gpu
        .draw({.fragment = shader,
               .bindings = {accelerationStructure(top)},
               .target = {.format = VK_FORMAT_R32_UINT, .width = kWidth, .height = kHeight}})
        .texels;
  });
}

TEST(RayPooling, APipelineRunsTheSameShadersInTheSameOrder) {
  // The low two bits of a payload count the bounces that are left.
  const std::string bounce = R"(
    layout(location = 0) rayPayloadEXT uint next;
    layout(location = 1) callableDataEXT uint data;
    void bounce(uint left) {
      for (uint rays = left == 0 ? 0 : see(5u) % 3; rays > 0; --rays) {
        next = see(6u) << 2 | (left - 1);
        traceRayEXT(world, flags(), 0xff, 0, 0, 0, point(), 0.0, point(), 9.0, 0);
        data = see(next);
        if (data % 3 == 0) executeCallableEXT(0, 1);
        see(data);
      }
    })";
  const std::string incoming = "layout(location = 2) rayPayloadInEXT uint seen;";
  expectSameAsGeneralPath([&](Gpu& gpu, const Structure& top) {
    const auto called = [&](VkShaderStageFlagBits stage, const std::string& declarations, const std::string& body) {
      return gpu.shader(stage, inPipeline(incoming + declarations + "void main() { state = seen;" + body + "}"));
    };
    const std::string bounceAndReturn = "bounce(seen & 3); seen = state;";
    const VkShaderModule plain =
        called(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, bounce, "see(gl_HitTEXT);" + bounceAndReturn);
    const VkShaderModule recorded =
        called(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, bounce + "layout(shaderRecordEXT) buffer Record { uint record; };",
               "see(record);" + bounceAndReturn);
    const VkShaderModule anyHit =
        called(VK_SHADER_STAGE_ANY_HIT_BIT_KHR, "",
               "seen = see(uint(gl_PrimitiveID)) << 2 | seen & 3; if (state % 4 != 0) ignoreIntersectionEXT;");
    const VkShaderModule box =
        gpu.shader(VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
                   inPipeline("void main() { reportIntersectionEXT(gl_PrimitiveID * 0.05, 0); }"));
    const Buffer results = makeBuffer(gpu, sizeof(uint32_t) * kWidth * kHeight);
    const RayPipelineInfo info{
        .generation = gpu.shader(VK_SHADER_STAGE_RAYGEN_BIT_KHR, inPipeline(bounce + R"(
          layout(binding = 1) buffer Out { uint results[]; };
          void main() {
            uint index = state = gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x;
            bounce(3);
            results[index] = state;
          })")),
        .misses = {called(VK_SHADER_STAGE_MISS_BIT_KHR, bounce, bounceAndReturn)},
        .hits = {{plain, anyHit}, {recorded, anyHit, box}, {recorded, anyHit}, {plain, anyHit, box}},
        .callables = {gpu.shader(
            VK_SHADER_STAGE_CALLABLE_BIT_KHR,
            inPipeline("layout(location = 0) callableDataInEXT uint data; void main() { ++data; }"))},
        .sets = {makeSet(gpu, {accelerationStructure(top), storage(results)})},
        .recursionDepth = 3};
    const Pipeline pipeline = makePipeline(gpu, info);
    const ShaderTables tables = makeTables(gpu, pipeline, info);
    run(gpu, [&](Commands& commands) {
      commands.bind(pipeline, info.sets);
      tables.trace(gpu, commands, {kWidth, kHeight, 1});
    });
    return results.read<uint32_t>();
  });
}

}  // namespace
}  // namespace api
