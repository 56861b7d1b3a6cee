// Ray queries through the forest, and builds of its ground.
#include "scenes/kernel.hpp"
#include "scenes/rays/built_forest.hpp"

namespace bench {
namespace {

// Of SPIR-V.
constexpr uint32_t kOpaque = 1;
constexpr uint32_t kTerminateOnFirstHit = 4;

constexpr VkBuildAccelerationStructureFlagsKHR kFastTrace = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR;
constexpr VkBuildAccelerationStructureFlagsKHR kFastBuild = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR;

Workload tracing(Context& context, const BuiltForest& forest, const std::vector<Forest::Ray>& rays, uint32_t flags) {
  const Buffer distances = makeBuffer(context, rays.size() * sizeof(float));
  const Dispatch dispatch{"ray_queries.comp",
                          {accelerationStructure(forest.top), storage(makeBuffer(context, rays)), storage(distances)},
                          {Forest::kRays / 64, 1, 1},
                          flags};
  const auto verify = [=] {
    for (size_t index = 0; index < rays.size(); index += 1777) {
      const double t = forest.trace(rays[index], (flags & kOpaque) == 0);
      expectNear(distances.as<float>()[index], (flags & kTerminateOnFirstHit) != 0 ? std::min(t, 0.0) : t, 0.01, index);
    }
  };
  return {repeat(context, dispatch), distances, verify};
}

auto queries(std::vector<Forest::Ray> (*rays)(), uint32_t flags) {
  return [=](Context& context) { return tracing(context, BuiltForest(context, kFastTrace), rays(), flags); };
}

// The ground is built again and again, and then checked by tracing.
auto builds(VkBuildAccelerationStructureFlagsKHR flags, VkBuildAccelerationStructureModeKHR mode) {
  return [=](Context& context) {
    const BuiltForest forest(context, flags);
    Workload workload = tracing(context, forest, Forest::randomRays(), kOpaque);
    workload.readBack = [&context, top = forest.top, trace = workload.step] {
      run(context, [&](Commands& commands) { top.build(context, commands); });
      trace(0);
    };
    workload.step = repeat(context, [&context, ground = forest.bottoms[0], mode](Commands& commands) {
      ground.build(context, commands, mode);
    });
    return workload;
  };
}

}  // namespace

std::vector<Scene> rayQueryScenes() {
  const Needs needs{.extension = VK_KHR_RAY_QUERY_EXTENSION_NAME,
                    .features = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR,
                    .featureOffset = offsetof(VkPhysicalDeviceRayQueryFeaturesKHR, rayQuery),
                    .accelerationStructures = true};
  constexpr auto kBuild = VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR;
  return {{"rays/coherent", queries(Forest::cameraRays, kOpaque), needs},
          {"rays/random", queries(Forest::randomRays, kOpaque), needs},
          {"rays/cut-out-coherent", queries(Forest::cameraRays, 0), needs},
          {"rays/cut-out-random", queries(Forest::randomRays, 0), needs},
          {"rays/cut-out-shadows", queries(Forest::shadowRays, kTerminateOnFirstHit), needs},
          {"rays/quick-build", builds(kFastBuild, kBuild), needs},
          {"rays/good-build", builds(kFastTrace, kBuild), needs},
          {"rays/refit",
           builds(kFastTrace | VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR,
                  VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR),
           needs}};
}

}  // namespace bench
