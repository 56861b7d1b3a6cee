// Ray tracing pipelines: the forest's rays through shaders, and a picture of marbles.
#include "kit/ray_pipelines.hpp"
#include "scenes/frames.hpp"
#include "scenes/kernel.hpp"
#include "scenes/rays/built_forest.hpp"

namespace bench {
namespace {

// Of SPIR-V.
constexpr uint32_t kOpaque = 1;

// As shadowed.rchit.
double shadowed(const Forest& forest, const Forest::Ray& ray, double t) {
  if (t < 0) return t;
  const Forest::Ray toSun{ray.origin + ray.direction * float(t - 0.05), 100, {0.48F, 0.6F, 0.64F}};
  return forest.trace(toSun, true) < 0 ? t : t + 1000;
}

auto tracing(std::vector<Forest::Ray> (*makeRays)(), uint32_t flags, bool castsShadows = false) {
  return [=](Context& context) -> Workload {
    const BuiltForest forest(context, VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR);
    const std::vector<Forest::Ray> rays = makeRays();
    const Buffer distances = makeBuffer(context, rays.size() * sizeof(float));
    const Set set =
        makeSet(context, {accelerationStructure(forest.top), storage(makeBuffer(context, rays)), storage(distances)});
    const RayPipelineInfo info{.generation = context.shader("rays.list.rgen"),
                               .misses = {context.shader("rays.distance.rmiss")},
                               .hits = {{context.shader(castsShadows ? "rays.shadowed.rchit" : "rays.distance.rchit"),
                                         context.shader("rays.leaf.rahit")}},
                               .sets = {set},
                               .recursionDepth = castsShadows ? 2U : 1U};
    const Pipeline pipeline = makePipeline(context, info);
    const auto record = [=, &context, tables = makeTables(context, pipeline, info)](Commands& commands) {
      commands.bind(pipeline, {set});
      commands.push(flags);
      tables.trace(context, commands, {640, Forest::kRays / 640, 1});
    };
    const auto verify = [=] {
      for (size_t index = 0; index < rays.size(); index += 1777) {
        const double t = forest.trace(rays[index], (flags & kOpaque) == 0);
        expectNear(distances.as<float>()[index], castsShadows ? shadowed(forest, rays[index], t) : t, 0.01, index);
      }
    };
    return {repeat(context, record), distances, verify};
  };
}

// Three large marbles, and a spiral of small ones around them.
Structure makeMarbles(Context& context) {
  enum Record : uint32_t { Paint = 1, Metal, Glass };
  const Structure floor = makeStructure(context, {triangles(context, {{-400, 0, 200}, {400, 0, 200}, {0, 0, -400}})});
  const Structure sphere = makeStructure(context, {boxes(context, {{-1, -1, -1, 1, 1, 1}})});
  std::vector<VkAccelerationStructureInstanceKHR> list{floor.instance()};
  const auto add = [&](float x, float z, float radius, Record record) {
    list.push_back(sphere.instance());
    list.back().transform = {{{radius, 0, 0, x}, {0, radius, 0, radius}, {0, 0, radius, z}}};
    list.back().instanceShaderBindingTableRecordOffset = record;
  };
  add(0, 1.2F, 1.1F, Glass);
  add(2.1F, -0.6F, 1.25F, Metal);
  add(-2.1F, -0.6F, 1.15F, Paint);
  for (uint32_t i = 28; i < 400; ++i) {
    const float distance = 0.68F * std::sqrt(float(i));
    const float angle = 2.39996F * float(i);
    add(distance * std::cos(angle), distance * std::sin(angle), context.random(0.16F, 0.36F),
        i % 7 == 0   ? Glass
        : i % 5 == 0 ? Metal
                     : Paint);
  }
  return makeStructure(context, {instances(context, list)});
}

Workload marbles(Context& context) {
  const Image target = makeImage(context, {.width = context.width, .height = context.height});
  const Set set = makeSet(context, {accelerationStructure(makeMarbles(context)), storage(target)});
  const HitGroup marble{.closestHit = context.shader("rays.marble.rchit"),
                        .intersection = context.shader("rays.sphere.rint")};
  const RayPipelineInfo info{.generation = context.shader("rays.marbles.rgen"),
                             .misses = {context.shader("rays.sky.rmiss"), context.shader("rays.distance.rmiss")},
                             .hits = {{context.shader("rays.floor.rchit")}, marble, marble, marble},
                             .sets = {set},
                             .recursionDepth = 7};
  const Pipeline pipeline = makePipeline(context, info);
  const ShaderTables tables = makeTables(context, pipeline, info);
  return animate(context, target, [=, &context](Commands& commands, float time) {
    commands.bind(pipeline, {set});
    commands.push(time);
    tables.trace(context, commands, target.extent());
    commands.barrier();
  });
}

}  // namespace

std::vector<Scene> rayPipelineScenes() {
  const Needs needs{.extension = VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME,
                    .features = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
                    .featureOffset = offsetof(VkPhysicalDeviceRayTracingPipelineFeaturesKHR, rayTracingPipeline),
                    .accelerationStructures = true};
  return {{"rays/pipeline-coherent", tracing(Forest::cameraRays, kOpaque), needs},
          {"rays/pipeline-random", tracing(Forest::randomRays, kOpaque), needs},
          {"rays/pipeline-cut-out", tracing(Forest::randomRays, 0), needs},
          {"rays/pipeline-shadows", tracing(Forest::cameraRays, 0, true), needs},
          {"demo/marbles", marbles, needs}};
}

}  // namespace bench
