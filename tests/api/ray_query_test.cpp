// Acceleration structures and ray queries, on input that dEQP does not try.
#include <rapidcheck.h>

#include <cmath>
#include <numbers>
#include <random>

#include "../util/support.hpp"
#include "harness.hpp"
#include "kit/acceleration.hpp"

namespace api {
namespace {

constexpr std::array<VkBuildAccelerationStructureFlagsKHR, 2> kBuilders{
    VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
    VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR};

struct Ray {
  Vertex3 origin;
  Vertex3 direction;
};

/// What a ray finds with one query for the nearest hit, and with another that confirms no candidate.
struct Found {
  float t;  ///< -1 for a miss.
  uint32_t primitive;
  uint32_t candidates;
  uint32_t sumOfCandidates;  ///< Of their primitives.
};

constexpr const char* kShader = R"(
  #extension GL_EXT_ray_query : require
  #extension GL_EXT_scalar_block_layout : require
  layout(local_size_x = 32) in;
  struct Ray { vec3 origin, direction; };
  struct Found { float t; uint primitive, candidates, sumOfCandidates; };
  layout(binding = 0) uniform accelerationStructureEXT world;
  layout(binding = 1, scalar) buffer Rays { Ray rays[]; };
  layout(binding = 2) buffer Results { Found results[]; };
  void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= results.length()) return;
    Found found = Found(-1.0, 0, 0, 0);
    rayQueryEXT nearest, every;
    rayQueryInitializeEXT(nearest, world, gl_RayFlagsOpaqueEXT, 0xff, rays[id].origin, 0.0, rays[id].direction, 1e30);
    rayQueryInitializeEXT(every, world, gl_RayFlagsNoOpaqueEXT, 0xff, rays[id].origin, 0.0, rays[id].direction, 1e30);
    while (rayQueryProceedEXT(every)) {
      rayQueryProceedEXT(nearest);
      ++found.candidates;
      found.sumOfCandidates += rayQueryGetIntersectionPrimitiveIndexEXT(every, false);
    }
    if (rayQueryGetIntersectionTypeEXT(nearest, true) == gl_RayQueryCommittedIntersectionTriangleEXT) {
      found.t = rayQueryGetIntersectionTEXT(nearest, true);
      found.primitive = rayQueryGetIntersectionPrimitiveIndexEXT(nearest, true);
    }
    results[id] = found;
  })";

/// A triangle across the z axis.
void addTriangle(std::vector<Vertex3>& vertices, float z, float size = 1, float x = 0) {
  vertices.insert(vertices.end(), {{x - size, -size, z}, {x + size, -size, z}, {x, size, z}});
}

constexpr Ray kAlongZ{{0, 0, 0}, {0, 0, 1}};

class RayQueries : public testing::Test {
 protected:
  Structure topOf(const std::vector<VkAccelerationStructureInstanceKHR>& list) {
    return makeStructure(gpu, {instances(gpu, list)});
  }

  std::vector<Found> trace(const Structure& top, const std::vector<Ray>& rays) {
    const Buffer results = makeBuffer(gpu, rays.size() * sizeof(Found));
    gpu.compute(code, {accelerationStructure(top), storage(makeBuffer(gpu, rays)), storage(results)},
                {uint32_t(rays.size() + 31) / 32, 1, 1});
    return results.read<Found>();
  }

  /// With each builder.
  void expectAlongZ(const std::vector<Vertex3>& vertices, float t, uint32_t candidates, uint32_t sumOfCandidates) {
    for (const auto builder : kBuilders) {
      const Found found =
          trace(topOf({makeStructure(gpu, {triangles(gpu, vertices)}, builder).instance()}), {kAlongZ})[0];
      EXPECT_FLOAT_EQ(found.t, t);
      EXPECT_EQ(found.candidates, candidates);
      EXPECT_EQ(found.sumOfCandidates, sumOfCandidates);
    }
  }

  VkPhysicalDeviceRayQueryFeaturesKHR queries{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, nullptr,
                                              VK_TRUE};
  VkPhysicalDeviceAccelerationStructureFeaturesKHR features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &queries, VK_TRUE};
  DeviceOptions options{.extensions = {VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                       VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_RAY_QUERY_EXTENSION_NAME},
                        .features = &features};
  Gpu gpu{options};
  Spirv code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, kShader);
};

/// A closed, bumpy ball whose every face can be seen from its centre.
struct Ball {
  Ball(uint32_t sectors, uint32_t rings, Vertex3 centre, Vertex3 radii, uint32_t seed) {
    std::mt19937 random(seed);
    const auto add = [&](float latitude, float longitude) {
      const float bump = 1 + float(random() % 1000) / 10000;
      vertices.push_back({centre[0] + bump * radii[0] * std::sin(latitude) * std::cos(longitude),
                          centre[1] + bump * radii[1] * std::sin(latitude) * std::sin(longitude),
                          centre[2] + bump * radii[2] * std::cos(latitude)});
    };
    constexpr float kPi = std::numbers::pi_v<float>;
    add(0, 0);
    add(kPi, 0);
    const auto at = [&](uint32_t ring, uint32_t sector) {
      return ring == 0 ? 0 : ring == rings ? 1 : 2 + (ring - 1) * sectors + sector % sectors;
    };
    for (uint32_t ring = 0; ring < rings; ++ring) {
      for (uint32_t s = 0; s < sectors; ++s) {
        if (ring != 0) add(kPi * float(ring) / float(rings), 2 * kPi * float(s) / float(sectors));
        indices.insert(indices.end(), {at(ring, s), at(ring + 1, s), at(ring + 1, s + 1), at(ring, s),
                                       at(ring + 1, s + 1), at(ring, s + 1)});
      }
    }
  }

  std::vector<Vertex3> vertices;
  std::vector<uint32_t> indices;
};

TEST_F(RayQueries, ARayThroughASharedEdgeOrVertexHitsExactlyOnce) {
  EXPECT_TRUE(rc::check([&] {
    const Device::Scope scope(gpu);
    const float size = std::ldexp(1.0F, *rc::gen::resize(100, rc::gen::inRange(-20, 21)));
    const auto offset = [&] { return size * *rc::gen::element(0.0F, 0.0F, 0.37F, -91.3F); };
    const auto radius = [&] { return size * *rc::gen::element(1.0F, 1.0F, 0.1F, 23.0F); };
    const Vertex3 centre{offset(), offset(), offset()};
    const Ball ball(*rc::gen::element(4U, 7U, 16U), *rc::gen::element(2U, 5U, 12U), centre,
                    {radius(), radius(), radius()}, *rc::gen::arbitrary<uint32_t>());
    std::vector<Ray> rays;
    for (size_t corner = 0; corner < ball.indices.size(); ++corner) {
      const Vertex3 a = ball.vertices[ball.indices[corner]];
      const Vertex3 b = ball.vertices[ball.indices[corner / 3 * 3 + (corner + 1) % 3]];
      for (const float part : {0.0F, 0.5F, 0.013F}) {
        Ray& ray = rays.emplace_back(Ray{centre});
        for (size_t axis = 0; axis < 3; ++axis) ray.direction[axis] = std::lerp(a[axis], b[axis], part) - centre[axis];
      }
    }
    const Structure bottom =
        makeStructure(gpu, {triangles(gpu, ball.vertices, ball.indices)}, *rc::gen::elementOf(kBuilders));
    for (const Found& found : trace(topOf({bottom.instance()}), rays)) {
      RC_ASSERT(found.candidates == 1U);
      RC_ASSERT(std::abs(found.t - 1) < 0.01F);
    }
  }));
}

TEST_F(RayQueries, InactiveAndDegenerateTrianglesAreNeverHitButKeepTheirIndices) {
  std::vector<Vertex3> vertices;
  for (uint32_t i = 0; i < 10000; ++i) {
    addTriangle(vertices, 1, 1, NAN);
    addTriangle(vertices, 2, 0);
  }
  expectAlongZ(vertices, -1, 0, 0);
  addTriangle(vertices, 3);
  expectAlongZ(vertices, 3, 1, 20000);
  expectAlongZ({}, -1, 0, 0);
}

TEST_F(RayQueries, EachOfManyCoincidentTrianglesIsACandidateOnce) {
  std::vector<Vertex3> vertices;
  for (uint32_t i = 0; i < 20000; ++i) addTriangle(vertices, 2);
  expectAlongZ(vertices, 2, 20000, 20000 * 19999 / 2);
}

TEST_F(RayQueries, HugeTrianglesAreHitAndInfiniteOnesDoNoHarm) {
  std::vector<Vertex3> vertices;
  addTriangle(vertices, 5, 1e37F);
  addTriangle(vertices, 4, 1e-15F);
  for (uint32_t i = 0; i < 50; ++i) {
    addTriangle(vertices, -1, INFINITY);
    addTriangle(vertices, NAN);
    addTriangle(vertices, 1, 1, 3e38F);
  }
  expectAlongZ(vertices, 4, 2, 1);
}

/// Each is larger than all before it together, so a tree would grow as deep as they are many.
TEST_F(RayQueries, PrimitivesThatDoubleInSizeOverflowNoStack) {
  std::vector<Vertex3> vertices;
  constexpr uint32_t kCount = 1600;
  for (uint32_t i = 0; i < kCount; ++i)
    addTriangle(vertices, std::ldexp(1.0F, int(i / 10) - 80), std::ldexp(1.0F, int(i / 10) - 80));
  expectAlongZ(vertices, 0x1p-80F, kCount, kCount * (kCount - 1) / 2);
}

TEST_F(RayQueries, InstancesThatAreNullEmptyOrFlatAreSkipped) {
  const Structure bottom =
      makeStructure(gpu, {boxes(gpu, {{NAN, -1, 1, 1, 1, 2}, {-1, -1, 3, 1, 1, 3}, {2, 2, 1, 3, 3, 2}})});
  std::vector list(300, bottom.instance());
  list[0].accelerationStructureReference = 0;
  list[1] = makeStructure(gpu, {boxes(gpu, {})}).instance();
  list[2].transform = {};
  list[3].mask = 0;
  const Found found = trace(topOf(list), {kAlongZ})[0];
  EXPECT_EQ(found.candidates, 296);
  EXPECT_EQ(found.sumOfCandidates, 296);
}

TEST_F(RayQueries, AnUpdateAndThenACopyFindMovedTriangles) {
  std::vector<Vertex3> vertices;
  for (uint32_t i = 0; i < 5000; ++i) addTriangle(vertices, 1, 0.4F, float(i));
  const Structure bottom =
      makeStructure(gpu, {triangles(gpu, vertices)}, VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR);
  for (Vertex3& vertex : bottom.geometries[0].data.as<Vertex3>()) vertex = {vertex[0] - 4321, vertex[1], 7};
  const Structure copy = makeStructure(gpu, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, bottom.storage.size);
  const VkCopyAccelerationStructureInfoKHR info{VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR, nullptr,
                                                bottom.handle, copy.handle};
  run(gpu, [&](Commands& commands) {
    bottom.build(gpu, commands, VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR);
    KIT_FUNCTION(gpu, vkCmdCopyAccelerationStructureKHR)(commands, &info);
  });
  std::ranges::fill(bottom.storage.as<uint8_t>(), 0xff);
  const Found found = trace(topOf({copy.instance()}), {kAlongZ})[0];
  EXPECT_FLOAT_EQ(found.t, 7);
  EXPECT_EQ(found.primitive, 4321);
}

TEST_F(RayQueries, AStructureHasTheSameBytesOnAnyNumberOfThreads) {
  const Ball ball(300, 100, {1, 2, 3}, {4, 5, 6}, 1);
  for (const auto builder : kBuilders) {
    const auto bytesOn = [&](const char* threads) {
      const pumice::test::ScopedVariable setting("PUMICE_THREADS", threads);
      const Instance instance;
      Gpu own(instance, options);
      return makeStructure(own, {triangles(own, ball.vertices, ball.indices)}, builder).storage.read<uint32_t>();
    };
    EXPECT_TRUE(bytesOn("1") == bytesOn("5"));
  }
}

TEST_F(RayQueries, AMillionTrianglesNeedAtMostAHundredBytesEach) {
  constexpr uint32_t kCount = 1000000;
  const Geometry geometry = triangles(gpu, {});
  const VkAccelerationStructureBuildGeometryInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
      .geometryCount = 1,
      .pGeometries = &geometry.info};
  VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  const auto getSizes = KIT_FUNCTION(gpu, vkGetAccelerationStructureBuildSizesKHR);
  getSizes(gpu, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &kCount, &sizes);
  EXPECT_LE(sizes.accelerationStructureSize, 100 * kCount);
}

}  // namespace
}  // namespace api
