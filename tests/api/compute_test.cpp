// Dispatches, from the pipeline to the values in memory.
#include <numeric>

#include "harness.hpp"

namespace api {
namespace {

TEST(Compute, EachInvocationOfAnOddGridRunsOnce) {
  Gpu gpu;
  constexpr size_t kCount = size_t{3 * 2} * (5 * 3) * (2 * 2);
  const Buffer visits = makeBuffer(gpu, kCount * 4);
  gpu.compute(R"(
    layout(local_size_x = 3, local_size_y = 5, local_size_z = 2) in;
    layout(binding = 0) buffer Visits { uint visits[]; };
    void main() {
      uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, id = gl_GlobalInvocationID;
      visits[(id.z * size.y + id.y) * size.x + id.x] += 1;
    })",
              {storage(visits)}, {2, 3, 2});
  EXPECT_EQ(visits.read<uint32_t>(), std::vector<uint32_t>(kCount, 1));
}

TEST(Compute, AHistogramAddsToWhatItsRangeHeldAndToNothingElse) {
  Gpu gpu;
  const Buffer bins = makeBuffer(gpu, std::vector<uint32_t>(192, 5));
  gpu.compute(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Bins { uint total; uint bins[]; };
    void main() {
      atomicAdd(total, 2);
      atomicAdd(bins[gl_GlobalInvocationID.x * 37 % 128], gl_GlobalInvocationID.x % 2 == 0 ? 3 : -1);
    })",
              {storage(bins, 256, 256)}, {1024, 1, 1});
  std::vector<uint32_t> expected(192, 5);
  expected[64] += 2 * 65536;
  for (uint32_t bin = 0; bin < 63; ++bin) expected[65 + bin] += bin % 2 == 0 ? 3 * 512 : -512;
  EXPECT_EQ(bins.read<uint32_t>(), expected);
}

TEST(Compute, AnInvocationSeesItsOwnAtomicAdd) {
  Gpu gpu;
  for (const std::string seen : {"counter", "alias", "atomicAdd(counter, 0)"}) {
    const Buffer counter = makeBuffer(gpu, 4);
    const Buffer positive = makeBuffer(gpu, 4 * 65536);
    gpu.compute(R"(
      layout(local_size_x = 64) in;
      layout(binding = 0) buffer Counter { uint counter; };
      layout(binding = 1) buffer Alias { uint alias; };
      layout(binding = 2) buffer Positive { uint positive[]; };
      void main() {
        atomicAdd(counter, 1);
        positive[gl_GlobalInvocationID.x] = min()" +
                    seen + ", 1); }",
                {storage(counter), storage(counter), storage(positive)}, {1024, 1, 1});
    EXPECT_EQ(counter.as<uint32_t>()[0], 65536U) << seen;
    EXPECT_TRUE(positive.read<uint32_t>() == std::vector<uint32_t>(65536, 1)) << seen;
  }
}

TEST(Compute, SharedMemoryAndBarriersReduceEachWorkgroup) {
  Gpu gpu;
  std::vector<uint32_t> values(512);
  std::iota(values.begin(), values.end(), 0);
  const Buffer sums = makeBuffer(gpu, 8);
  gpu.compute(R"(
    layout(local_size_x = 256) in;
    layout(binding = 0) buffer Values { uint values[]; };
    layout(binding = 1) buffer Sums { uint sums[]; };
    shared uint partial[256];
    void main() {
      uint id = gl_LocalInvocationIndex;
      partial[id] = values[gl_GlobalInvocationID.x];
      for (uint stride = 128; stride > 0; stride /= 2) {
        barrier();
        if (id < stride) partial[id] += partial[id + stride];
      }
      if (id == 0) sums[gl_WorkGroupID.x] = partial[0];
    })",
              {storage(makeBuffer(gpu, values)), storage(sums)}, {2, 1, 1});
  EXPECT_EQ(sums.read<uint32_t>(), (std::vector<uint32_t>{32640, 98176}));
}

TEST(Compute, DivergentLoopsRunToTheirEnd) {
  Gpu gpu;
  const Buffer numbers = makeBuffer(gpu, std::vector<uint32_t>{1, 6, 27, 97, 871});
  gpu.compute(R"(
    layout(local_size_x = 5) in;
    layout(binding = 0) buffer Numbers { uint numbers[]; };
    void main() {
      uint steps = 0;
      for (uint n = numbers[gl_LocalInvocationIndex]; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
      numbers[gl_LocalInvocationIndex] = steps;
    })",
              {storage(numbers)});
  EXPECT_EQ(numbers.read<uint32_t>(), (std::vector<uint32_t>{0, 8, 111, 118, 178}));
}

TEST(Compute, AtomicsCountAcrossWorkgroupsOfASpecializedSize) {
  Gpu gpu;
  const Buffer counts = makeBuffer(gpu, 12);
  gpu.compute(R"(
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Counts { uint counts[3]; };
    void main() { atomicAdd(counts[gl_GlobalInvocationID.x % 3], 1); })",
              {storage(counts)}, {1000, 1, 1}, {33});
  EXPECT_EQ(counts.read<uint32_t>(), std::vector<uint32_t>(3, 11000));
}

// As its times suggest, a dispatch that contends runs on all threads, on one, or on one and then on all.
TEST(Compute, EachInvocationAppendsOnceHoweverTheThreadsShareTheDispatch) {
  Gpu gpu;
  constexpr uint32_t kGroups = 4096;
  constexpr uint32_t kCount = kGroups * 64;
  const Buffer list = makeBuffer(gpu, size_t{kCount + 1} * 4);
  const Set set = makeSet(gpu, {storage(list)});
  const Pipeline pipeline = makePipeline(gpu, ComputeInfo{gpu.shader(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer List { uint count; uint items[]; };
    void main() { items[atomicAdd(count, 1)] = gl_GlobalInvocationID.x; })"),
                                                          {set}});
  for (int round = 0; round < 24; ++round) {
    list.as<uint32_t>()[0] = 0;
    run(gpu, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, kGroups, 1, 1);
    });
    const std::vector<uint32_t> words = list.read<uint32_t>();
    ASSERT_EQ(words[0], kCount);
    std::vector<bool> seen(kCount);
    for (uint32_t item = 1; item <= kCount; ++item) seen.at(words[item]) = true;
    ASSERT_EQ(seen, std::vector<bool>(kCount, true));
  }
}

}  // namespace
}  // namespace api
