// What an invocation may observe of the others, however the driver regroups them into vectors.
#include <numeric>

#include "../util/support.hpp"
#include "harness.hpp"

namespace api {
namespace {

using Words = std::vector<uint32_t>;

Words ascending(size_t count, uint32_t first) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

TEST(Neighbours, AnIndexThatIsUniformInAWorkgroupPicksItsBuffer) {
  Gpu gpu;
  const Buffer seen = makeBuffer(gpu, 8 * sizeof(uint32_t));
  std::vector<Buffer> buffers;
  Binding array{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
  for (const uint32_t value : ascending(8, 100)) {
    buffers.push_back(makeBuffer(gpu, Words{value, 0, 0}));
    array.buffers.push_back({buffers.back().handle, 0, VK_WHOLE_SIZE});
  }
  gpu.compute(R"(
    layout(binding = 0) buffer O { uint o[]; };
    layout(binding = 1) buffer B { uint read, written, added; } b[8];
    void main() {
      uint i = gl_WorkGroupID.x;
      o[i] = b[i].read;
      b[i].written = i;
      atomicAdd(b[i].added, 2 * i);
    })",
              {storage(seen), array}, {8, 1, 1});
  EXPECT_EQ(seen.read<uint32_t>(), ascending(8, 100));
  for (uint32_t i = 0; i < 8; ++i) EXPECT_EQ(buffers[i].read<uint32_t>(), (Words{100 + i, i, 2 * i}));
}

TEST(Neighbours, ABarrierHoldsInASmallWorkgroupWithoutSharedMemory) {
  for (const std::string barrier : {"memoryBarrierBuffer(); barrier();", "subgroupBarrier();"}) {
    Gpu gpu;
    const Buffer seen = makeBuffer(gpu, 64 * sizeof(uint32_t));
    gpu.compute(R"(
      #extension GL_KHR_shader_subgroup_basic : require
      layout(local_size_x = 2, local_size_y = 2) in;
      layout(binding = 0) buffer O { uint o[]; };
      layout(binding = 1) coherent buffer B { uint b[]; };
      void main() {
        uvec2 id = gl_GlobalInvocationID.xy;
        b[id.y * 32 + id.x] = 1;)" +
                    barrier + R"(
        o[id.y * 32 + id.x] = b[(id.y ^ 1) * 32 + (id.x ^ 1)];
      })",
                {storage(seen), storage(makeBuffer(gpu, seen.size))}, {16, 1, 1});
    EXPECT_EQ(seen.read<uint32_t>(), Words(64, 1)) << barrier;
  }
}

TEST(Neighbours, WorkgroupsAreCountedPastSixteenBits) {
  Gpu gpu;
  ASSERT_EQ(gpu.instance.properties.limits.maxComputeWorkGroupCount[0], INT32_MAX);
  const Buffer seen = makeBuffer(gpu, 200'000 * sizeof(uint32_t));
  gpu.compute("layout(binding = 0) buffer O { uint o[]; }; void main() { o[gl_WorkGroupID.x] = gl_WorkGroupID.x; }",
              {storage(seen)}, {200'000, 1, 1});
  EXPECT_TRUE(seen.read<uint32_t>() == ascending(200'000, 0));
}

TEST(Neighbours, TheLastWorkgroupsKeepTheirIdsWhereGlobalIdsWrap) {
  Gpu gpu;
  const Buffer seen = makeBuffer(gpu, 32 * sizeof(uint32_t));
  const Set set = makeSet(gpu, {storage(seen)});
  VkShaderModule shader = gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer O { uint o[]; };
    void main() { o[gl_WorkGroupID.x % 8 * 4 + gl_LocalInvocationID.x] = gl_WorkGroupID.x; })");
  const Pipeline pipeline =
      makePipeline(gpu, ComputeInfo{.shader = shader, .sets = {set}, .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
  constexpr uint32_t kFirst = 0x7ffffff0;
  run(gpu, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatchBase(commands, kFirst, 0, 0, 8, 1, 1);
  });
  for (uint32_t i = 0; i < 32; ++i) EXPECT_EQ(seen.as<uint32_t>()[i], kFirst + i / 4) << i;
}

// Several lanes release the lock's neighbour at once. A lane that stored twice could release what another thread holds.
TEST(Neighbours, ALockBetweenWorkgroupsLosesNoUpdate) {
  const pumice::test::ScopedVariable threads("PUMICE_THREADS", "4");
  const Instance instance;
  Device device(instance);
  const Buffer buffer = makeBuffer(device, 16 * sizeof(uint32_t));
  const Set set = makeSet(device, {storage(buffer)});
  const Spirv code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 3) in;
    layout(binding = 0) coherent volatile buffer B { uint locks[8], counts[8]; };
    void main() {
      uint i = gl_LocalInvocationIndex * gl_LocalInvocationIndex;
      for (bool done = false; !done;) {
        if (atomicCompSwap(locks[i], 0, 1) == 0) {
          counts[i] += 1;
          memoryBarrierBuffer();
          locks[i] = 0;
          done = true;
        }
      }
    })");
  const Pipeline pipeline = makePipeline(device, ComputeInfo{makeModule(device, code), {set}});
  run(device, [&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 60'000, 1, 1);
  });
  for (const uint32_t i : {0, 1, 4}) EXPECT_EQ(buffer.as<uint32_t>()[8 + i], 60'000) << i;
}

TEST(Neighbours, ASixtyFourBitTexelIsNeverTorn) {
  VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT, nullptr, VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_SHADER_IMAGE_ATOMIC_INT64_EXTENSION_NAME}, .features = &atomics});
  const Image image = makeImage(
      gpu, {.format = VK_FORMAT_R64_UINT, .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  writeImage(gpu, image, std::vector<uint64_t>{0});
  const Buffer torn = makeBuffer(gpu, 4);
  gpu.compute(R"(
    #extension GL_EXT_shader_image_int64 : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(binding = 0, r64ui) uniform u64image2D image;
    layout(binding = 1) buffer B { uint torn; };
    void main() {
      for (uint i = 0; i < 200; ++i) {
        uint word = gl_WorkGroupID.x * 200 + i;
        imageAtomicStore(image, ivec2(0), packUint2x32(uvec2(word)), gl_ScopeDevice, 0, 0);
        uvec2 seen = unpackUint2x32(imageAtomicLoad(image, ivec2(0), gl_ScopeDevice, 0, 0));
        if (seen.x != seen.y) atomicAdd(torn, 1);
      }
    })",
              {storage(image), storage(torn)}, {4000, 1, 1});
  EXPECT_EQ(torn.as<uint32_t>()[0], 0);
}

}  // namespace
}  // namespace api
