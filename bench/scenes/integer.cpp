// Integer kernels. All their results are checked, exactly.
#include <algorithm>
#include <array>
#include <numeric>

#include "scenes/kernel.hpp"

namespace bench {
namespace {

constexpr uint32_t kValueCount = 1 << 21;

// For the shaders that include counting.glsl. `add` does for one value what the shader does.
Workload counting(Context& context, const char* shader, uint32_t groups, size_t totalCount,
                  void (*add)(uint32_t value, std::vector<uint32_t>& totals)) {
  const Buffer values = makeBuffer(context, context.randomWords(kValueCount));
  const Buffer totals = makeBuffer(context, totalCount * 4);
  const Kernel kernel(context, shader, {storage(values), storage(totals)});
  const auto record = [=](Commands& commands) {
    vkCmdFillBuffer(commands, totals.handle, 0, VK_WHOLE_SIZE, 0);
    commands.barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    kernel.dispatch(commands, {groups, 1, 1}, kValueCount);
  };
  const auto verify = [=] {
    std::vector<uint32_t> expected(totalCount);
    for (const uint32_t value : values.as<uint32_t>()) add(value, expected);
    expectEqual(totals, expected);
  };
  return {repeat(context, record), totals, verify};
}

void addToSum(uint32_t value, std::vector<uint32_t>& totals) { totals[0] += value; }

void countBrightness(uint32_t pixel, std::vector<uint32_t>& totals) {
  ++totals[((pixel & 255) * 77 + (pixel >> 8 & 255) * 150 + (pixel >> 16 & 255) * 29) >> 8];
}

void countCell(uint32_t position, std::vector<uint32_t>& totals) {
  ++totals[(position >> 24) * 256 + (position >> 8 & 255)];
}

// Scans the blocks, then their totals, then adds those to the blocks.
Workload prefixSum(Context& context) {
  constexpr uint32_t kBlock = 512;
  const Buffer values = makeBuffer(context, context.randomWords(size_t{kBlock} * kBlock));
  const Buffer prefixes = makeBuffer(context, values.size);
  const Buffer totals = makeBuffer(context, values.size / kBlock);
  const Buffer blockPrefixes = makeBuffer(context, totals.size);
  const Kernel scanBlocks(context, "scan.comp", {storage(values), storage(prefixes), storage(totals)});
  const Kernel scanTotals(context, "scan.comp",
                          {storage(totals), storage(blockPrefixes), storage(makeBuffer(context, 4))});
  const Kernel add(context, "scan_add.comp", {storage(prefixes), storage(blockPrefixes)});
  const auto record = [=](Commands& commands) {
    scanBlocks.dispatch(commands, {kBlock, 1, 1});
    scanTotals.dispatch(commands, {1, 1, 1});
    add.dispatch(commands, {kBlock * kBlock / 128, 1, 1});
  };
  const auto verify = [=] {
    std::vector<uint32_t> expected(values.size / 4);
    std::exclusive_scan(values.as<uint32_t>().begin(), values.as<uint32_t>().end(), expected.begin(), 0U);
    expectEqual(prefixes, expected);
  };
  return {repeat(context, record), prefixes, verify};
}

Workload bitonicSort(Context& context) {
  constexpr uint32_t kCount = 1 << 17;
  const Buffer unsorted = makeBuffer(context, context.randomWords(kCount));
  const Buffer keys = makeBuffer(context, unsorted.size);
  const Kernel kernel(context, "sort.comp", {storage(keys)});
  const auto record = [=](Commands& commands) {
    const VkBufferCopy all{0, 0, keys.size};
    vkCmdCopyBuffer(commands, unsorted.handle, keys.handle, 1, &all);
    commands.barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    kernel.dispatch(commands, {kCount / 512, 1, 1}, std::array{2U, 512U, 256U});
    for (uint32_t length = 1024; length <= kCount; length *= 2) {
      for (uint32_t gap = length / 2; gap >= 256; gap /= 2) {
        kernel.dispatch(commands, {kCount / 512, 1, 1}, std::array{length, length, gap});
      }
    }
  };
  const auto verify = [=] {
    std::vector<uint32_t> expected = unsorted.read<uint32_t>();
    std::sort(expected.begin(), expected.end());
    expectEqual(keys, expected);
  };
  return {repeat(context, record), keys, verify};
}

Workload quantisedLayer(Context& context) {
  require(context.features12.shaderInt8 && context.features12.storageBuffer8BitAccess, "8-bit integers");
  constexpr size_t kSize = 96;
  constexpr size_t kChannels = 16;
  const Buffer source = makeBuffer(context, context.randomWords((kSize + 2) * (kSize + 2) * kChannels / 4));
  const Buffer weights = makeBuffer(context, context.randomWords(kChannels * 9 * kChannels / 4));
  const Buffer result = makeBuffer(context, kSize * kSize * kChannels);
  const auto verify = [=] {
    for (size_t index = 0; index < result.size; ++index) {
      const size_t pixel = index / kChannels;
      int sum = 0;
      for (size_t tap = 0; tap < 9; ++tap) {
        const size_t neighbour = (pixel / kSize + tap / 3) * (kSize + 2) + pixel % kSize + tap % 3;
        const int8_t* inputs = &source.as<int8_t>()[neighbour * kChannels];
        const int8_t* factors = &weights.as<int8_t>()[(index % kChannels * 9 + tap) * kChannels];
        sum = std::inner_product(inputs, inputs + kChannels, factors, sum);
      }
      expectNear(result.as<uint8_t>()[index], std::clamp(sum >> 10, 0, 127), 0, index);
    }
  };
  const Dispatch dispatch{"convolve_int8.comp",
                          {storage(source), storage(weights), storage(result)},
                          {kSize / 16, kSize / 4, kChannels},
                          kSize};
  return {repeat(context, dispatch), result, verify};
}

}  // namespace

std::vector<Scene> integerKernels() {
  return {
      {"compute/reduce", [](Context& c) { return counting(c, "reduce.comp", kValueCount / 512, 1, addToSum); }},
      {"compute/reduce-subgroup", [](Context& c) { return counting(c, "reduce_subgroup.comp", 1024, 1, addToSum); }},
      {"compute/shared-atomics",
       [](Context& c) { return counting(c, "histogram.comp", kValueCount / 4096, 256, countBrightness); }},
      {"compute/global-atomics",
       [](Context& c) { return counting(c, "grid_count.comp", kValueCount / 64, 65536, countCell); }},
      {"compute/scan", prefixSum},
      {"compute/sort", bitonicSort},
      {"compute/int8", quantisedLayer}};
}

}  // namespace bench
