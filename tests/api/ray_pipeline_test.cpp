// Ray tracing pipelines: which shaders run, what they see, and what they hand each other.
#include "harness.hpp"
#include "kit/acceleration.hpp"
#include "kit/ray_pipelines.hpp"

namespace api {
namespace {

using Numbers = std::vector<float>;

// `shoot` sends a ray along z from (x, 0.25, 0).
constexpr const char* kPrologue = R"(#version 460
  #extension GL_EXT_ray_tracing : require
  layout(binding = 0) uniform accelerationStructureEXT world;
  layout(binding = 1) buffer Out { float results[]; };
  #define id gl_LaunchIDEXT.x
  #define shoot(x, flags, record, miss) \
    traceRayEXT(world, flags, 0xff, record, 1, miss, vec3(x, 0.25, 0), 0.5, vec3(0, 0, 1), 100, 0)
)";
constexpr const char* kOut = "layout(location = 0) rayPayloadEXT float value;";
constexpr const char* kIn = "layout(location = 0) rayPayloadInEXT float value;";
constexpr const char* kRecord = "layout(shaderRecordEXT) buffer Record { uint record; };";

struct RayOptions : DeviceOptions {
  explicit RayOptions(bool withGroupHandles) {
    extensions = {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME, VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
                  VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME};
    features = withGroupHandles ? static_cast<void*>(&handles) : &pipelines;
    if (withGroupHandles) extensions.push_back(VK_EXT_PIPELINE_LIBRARY_GROUP_HANDLES_EXTENSION_NAME);
  }

  VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, nullptr, VK_TRUE};
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
      .pNext = &structures,
      .rayTracingPipeline = VK_TRUE,
      .rayTracingPipelineTraceRaysIndirect = VK_TRUE,
      .rayTraversalPrimitiveCulling = VK_TRUE};
  VkPhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT handles{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_LIBRARY_GROUP_HANDLES_FEATURES_EXT, &pipelines, VK_TRUE};
};

class Tracer : public Gpu {
 public:
  Tracer() : Gpu(RayOptions(false)) {}
  explicit Tracer(const Instance& own) : Gpu(own, RayOptions(true)) {}

  VkShaderModule generation(const std::string& text) { return stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, text); }
  VkShaderModule miss(const std::string& text) { return stage(VK_SHADER_STAGE_MISS_BIT_KHR, text); }
  VkShaderModule closestHit(const std::string& text) { return stage(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, text); }
  VkShaderModule anyHit(const std::string& text) { return stage(VK_SHADER_STAGE_ANY_HIT_BIT_KHR, text); }
  VkShaderModule intersection(const std::string& text) { return stage(VK_SHADER_STAGE_INTERSECTION_BIT_KHR, text); }
  VkShaderModule callable(const std::string& text) { return stage(VK_SHADER_STAGE_CALLABLE_BIT_KHR, text); }

  // A triangle at each depth, which is not opaque.
  Geometry sheets(const Numbers& depths) {
    std::vector<Vertex3> vertices;
    for (const float z : depths) vertices.insert(vertices.end(), {{0, 0, z}, {1, 0, z}, {0, 1, z}});
    return triangles(*this, vertices, {}, VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR);
  }

  // Instance n is moved by n along x, and has the record offset n and the custom index 100 + n.
  void place(const std::vector<Geometry>& geometries, uint32_t copies, size_t resultCount) {
    const Structure bottom = makeStructure(*this, geometries);
    std::vector list(copies, bottom.instance());
    for (uint32_t n = 0; n < copies; ++n) {
      list[n].transform.matrix[0][3] = float(n);
      list[n].instanceShaderBindingTableRecordOffset = n;
      list[n].instanceCustomIndex = 100 + n;
    }
    results = makeBuffer(*this, resultCount * sizeof(float));
    set = makeSet(*this, {accelerationStructure(makeStructure(*this, {instances(*this, list)})), storage(results)});
  }

  Numbers trace(RayPipelineInfo info, VkExtent3D size) {
    info.sets = {set};
    const Pipeline pipeline = makePipeline(*this, info);
    return trace(pipeline, makeTables(*this, pipeline, info), size);
  }

  Numbers trace(const Pipeline& pipeline, const ShaderTables& tables, VkExtent3D size) {
    run(*this, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      tables.trace(*this, commands, size);
    });
    return results.read<float>();
  }

  Buffer results;
  Set set;

 private:
  VkShaderModule stage(VkShaderStageFlagBits bit, const std::string& text) { return shader(bit, kPrologue + text); }
};

std::string withMain(const std::string& declarations, const std::string& body) {
  return declarations + "void main() {" + body + "}";
}

// Each invocation writes the payload that comes back from `call`, which starts as zero.
VkShaderModule shooting(Tracer& gpu, const std::string& call) {
  return gpu.generation(withMain(kOut, "value = 0;" + call + "; results[id] = value;"));
}

TEST(RayPipeline, EachLaunchIdRunsOnceWhateverTheSize) {
  Tracer gpu;
  for (const VkExtent3D size : {VkExtent3D{37, 1, 1}, {5, 7, 3}, {1, 19, 1}}) {
    const size_t count = size_t{size.width} * size.height * size.depth;
    gpu.place({gpu.sheets({1})}, 1, count + 64);
    const RayPipelineInfo info{.generation = gpu.generation(withMain("", R"(
      uvec3 at = gl_LaunchIDEXT, size = gl_LaunchSizeEXT;
      results[(at.z * size.y + at.y) * size.x + at.x] += size.z;)")),
                               .sets = {gpu.set}};
    const Pipeline pipeline = makePipeline(gpu, info);
    const ShaderTables tables = makeTables(gpu, pipeline, info);
    const VkDeviceAddress arguments = addressOf(gpu, makeBuffer(gpu, std::vector{size}));
    run(gpu, [&](Commands& commands) {
      commands.bind(pipeline, {gpu.set});
      const auto traceIndirect = KIT_FUNCTION(gpu, vkCmdTraceRaysIndirectKHR);
      traceIndirect(commands, &tables.generation, &tables.miss, &tables.hit, &tables.callable, arguments);
    });
    Numbers expected(count, float(2 * size.depth));
    expected.resize(count + 64);
    EXPECT_EQ(gpu.trace(pipeline, tables, size), expected);
  }
}

TEST(RayPipeline, LanesFindTheirOwnRecordsAmongMany) {
  constexpr uint32_t kInstances = 200;
  Tracer gpu;
  gpu.place({gpu.sheets({1})}, kInstances, kInstances + 2);
  RayPipelineInfo info{.generation = shooting(gpu, "shoot(id + 0.25, gl_RayFlagsOpaqueEXT, 1, id % 2)"),
                       .misses = {gpu.miss(withMain(kIn, "value = -1;")), gpu.miss(withMain(kIn, "value = -2;"))}};
  const std::array shaders{gpu.closestHit(withMain(std::string(kIn) + kRecord, "value = record;")),
                           gpu.closestHit(withMain(kIn, "value = 1000 + gl_InstanceID;")), VkShaderModule()};
  Numbers expected;
  for (uint32_t record = 0; record <= kInstances; ++record) {
    info.hits.push_back({shaders.at(record % 3)});
    if (record > 0) expected.push_back(float(std::array{record, 999 + record, 0U}.at(record % 3)));
  }
  expected.insert(expected.end(), {-1, -2});
  EXPECT_EQ(gpu.trace(info, {kInstances + 2, 1, 1}), expected);
}

TEST(RayPipeline, AClosestHitShaderSeesItsRayAndItsHit) {
  Tracer gpu;
  gpu.place({gpu.sheets({9}), gpu.sheets({8, 7, 4})}, 4, 14);
  const HitGroup hit{gpu.closestHit(withMain(std::string(kIn) + kRecord + "hitAttributeEXT vec2 uv;", R"(
    results[0] = gl_HitTEXT; results[1] = gl_RayTminEXT; results[2] = uv.x; results[3] = uv.y;
    results[4] = gl_PrimitiveID; results[5] = gl_GeometryIndexEXT; results[6] = gl_InstanceCustomIndexEXT;
    results[7] = gl_WorldRayOriginEXT.x; results[8] = gl_ObjectRayOriginEXT.x; results[9] = gl_ObjectToWorldEXT[3].x;
    results[10] = gl_WorldToObjectEXT[3].x; results[11] = gl_HitKindEXT; results[12] = gl_IncomingRayFlagsEXT;
    results[13] = record;)"))};
  EXPECT_EQ(gpu.trace({.generation = gpu.generation(withMain(kOut, "shoot(3.5, gl_RayFlagsOpaqueEXT, 2, 0);")),
                       .hits = std::vector(7, hit)},
                      {1, 1, 1}),
            (Numbers{4, 0.5, 0.5, 0.25, 2, 1, 103, 3.5, 0.5, 3, -3, 0xff, 1, 6}));
}

TEST(RayPipeline, AnyHitShadersIgnoreHitsOrEndTheSearch) {
  Tracer gpu;
  gpu.place({gpu.sheets({3, 1, 4, 2})}, 1, 5);
  const auto trace = [&](const std::string& anyHit, const std::string& closestHit) {
    return gpu.trace({.generation = shooting(gpu, "shoot(0.25, 0, 0, 0)"),
                      .misses = {gpu.miss(withMain(kIn, "value -= 100;"))},
                      .hits = {{gpu.closestHit(withMain(kIn, closestHit)), gpu.anyHit(withMain(kIn, anyHit))}}},
                     {5, 1, 1});
  };
  EXPECT_EQ(trace("if (gl_HitTEXT <= id) ignoreIntersectionEXT;", "value = gl_HitTEXT;"), (Numbers{1, 2, 3, 4, -100}));
  EXPECT_EQ(trace("value += gl_HitTEXT; ignoreIntersectionEXT;", ""), Numbers(5, -90));
  EXPECT_EQ(trace("value += 1; terminateRayEXT;", "value += 10;"), Numbers(5, 11));
}

TEST(RayPipeline, TheNearestAcceptedReportKeepsItsAttributes) {
  Tracer gpu;
  gpu.place({boxes(gpu, {{0, 0, 1, 1, 1, 9}})}, 1, 4);
  const std::string attributes = "hitAttributeEXT float tag;";
  const HitGroup group{
      gpu.closestHit(withMain(kIn + attributes, "value = 100 * gl_HitKindEXT + 10 * gl_HitTEXT + tag;")),
      gpu.anyHit(withMain(attributes, "if (tag == id) ignoreIntersectionEXT;")),
      gpu.intersection(withMain(attributes, R"(
        tag = 1; bool first = reportIntersectionEXT(6, 1);
        tag = 2; reportIntersectionEXT(first ? gl_RayTmaxEXT - 2 : 8, 2);
        tag = 3; reportIntersectionEXT(7, 3);
        tag = 4; reportIntersectionEXT(0.25, 4);)"))};
  RayPipelineInfo info{.generation = shooting(gpu, "shoot(0.25, 0, 0, 0)"),
                       .misses = {gpu.miss(withMain(kIn, "value = -1;"))},
                       .hits = {group}};
  EXPECT_EQ(gpu.trace(info, {4, 1, 1}), (Numbers{242, 373, 161, 242}));
  info.flags = VK_PIPELINE_CREATE_RAY_TRACING_SKIP_AABBS_BIT_KHR;
  EXPECT_EQ(gpu.trace(info, {4, 1, 1}), Numbers(4, -1));
}

TEST(RayPipeline, EachLaneRecursesToItsOwnDepth) {
  Tracer gpu;
  gpu.place({gpu.sheets({1})}, 1, 31);
  Numbers expected;
  for (uint32_t n = 0; n < 31; ++n) expected.push_back(float(n * (n + 1)) / 2);
  const HitGroup hit{gpu.closestHit(withMain(kIn, R"(
    float own = value;
    if (own > 0) { value -= 1; shoot(0.25, 0, 0, 0); value += own; })"))};
  EXPECT_EQ(
      gpu.trace({.generation = shooting(gpu, "value = id; shoot(0.25, 0, 0, 0)"), .hits = {hit}, .recursionDepth = 31},
                {31, 1, 1}),
      expected);
}

TEST(RayPipeline, CallableShadersPassEveryKindOfData) {
  Tracer gpu;
  gpu.place({gpu.sheets({1})}, 1, 20);
  const std::string data = "struct Data { bool flag; double wide; float list[300]; };";
  const std::string incoming = data + "layout(location = 0) callableDataInEXT Data data;";
  Numbers expected;
  for (uint32_t n = 0; n < 20; ++n) expected.push_back(n % 2 == 0 ? float(3 * n + 1) : -float(n));
  EXPECT_EQ(
      gpu.trace({.generation = gpu.generation(withMain(data + "layout(location = 0) callableDataEXT Data data;", R"(
                         data.flag = false; data.wide = 1e15lf; data.list[id * 9] = id;
                         executeCallableEXT(id % 2, 0);
                         results[id] = (data.flag ? -1 : 1) * data.list[id * 9] + float(data.wide - 1e15lf);)")),
                 .callables = {gpu.callable(withMain(incoming, "data.list[id * 9] *= 3; data.wide += 1;")),
                               gpu.callable(withMain(incoming, "data.flag = !data.flag;"))}},
                {20, 1, 1}),
      expected);
}

TEST(RayPipeline, EndlessRecursionLosesTheDeviceAndNotTheProcess) {
  const Instance own;
  Tracer gpu(own);
  gpu.place({gpu.sheets({1})}, 1, 1);
  const auto countDown = [&](const std::string& depth) {
    return gpu.trace(
        {.generation = gpu.generation(
             withMain("layout(location = 0) callableDataEXT vec2 state;",
                      "state = vec2(" + depth + ", 0); executeCallableEXT(0, 0); results[0] = state.y;")),
         .callables = {gpu.callable(withMain("layout(location = 0) callableDataInEXT vec2 state;",
                                             "if (state.x-- > 0) { executeCallableEXT(0, 0); ++state.y; }"))}},
        {1, 1, 1});
  };
  EXPECT_EQ(countDown("200"), Numbers{200});
  EXPECT_THROW(countDown("1e30"), std::runtime_error);
}

// The validation layer is older than the extension.
TEST(RayPipeline, TheHandlesOfALibraryServeItsPipelines) {
  const Instance own;
  Tracer gpu(own);
  gpu.place({gpu.sheets({2})}, 1, 2);
  const RayPipelineInfo info{.generation = shooting(gpu, "shoot(id + 0.25, 0, 0, 0)"),
                             .misses = {gpu.miss(withMain(kIn, "value = -1;"))},
                             .hits = {{gpu.closestHit(withMain(kIn, "value = gl_HitTEXT;"))}},
                             .sets = {gpu.set},
                             .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR};
  const Pipeline library = makePipeline(gpu, info);
  const Pipeline pipeline = makePipeline(
      gpu, RayPipelineInfo{.generation = shooting(gpu, "value = 7"), .sets = {gpu.set}, .libraries = {library.handle}});
  EXPECT_EQ(gpu.trace(pipeline, makeTables(gpu, library, info), {2, 1, 1}), (Numbers{2, -1}));
  EXPECT_EQ(gpu.trace(pipeline, makeTables(gpu, pipeline, {}), {2, 1, 1}), (Numbers{7, 7}));
}

TEST(RayPipeline, AGroupMayNameTheStageOfALibrary) {
  const Instance own;
  Tracer gpu(own);
  gpu.place({gpu.sheets({2})}, 1, 2);
  const auto makeLibrary = [&](const char* statement) {
    return makePipeline(gpu, RayPipelineInfo{.generation = shooting(gpu, statement),
                                             .sets = {gpu.set},
                                             .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR});
  };
  Pipeline pipeline = makeLibrary("value = 5");
  const std::array handles{pipeline.handle, makeLibrary("value = 7").handle};
  const VkPipelineLibraryCreateInfoKHR libraries{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 2,
                                                 handles.data()};
  const VkRayTracingPipelineInterfaceCreateInfoKHR sizes{
      VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, nullptr, 64, 32};
  const VkRayTracingShaderGroupCreateInfoKHR group{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                   .type = VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                                                   .generalShader = 1,
                                                   .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                   .anyHitShader = VK_SHADER_UNUSED_KHR,
                                                   .intersectionShader = VK_SHADER_UNUSED_KHR};
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .groupCount = 1,
                                               .pGroups = &group,
                                               .maxPipelineRayRecursionDepth = 1,
                                               .pLibraryInfo = &libraries,
                                               .pLibraryInterface = &sizes,
                                               .layout = pipeline.layout};
  const auto make = KIT_FUNCTION(gpu, vkCreateRayTracingPipelinesKHR);
  check(make(gpu, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle), "creating a ray pipeline");
  gpu.own(pipeline.handle, vkDestroyPipeline);
  EXPECT_EQ(gpu.trace(pipeline, makeTables(gpu, pipeline, {}), {2, 1, 1}), (Numbers{7, 7}));
}

}  // namespace
}  // namespace api
