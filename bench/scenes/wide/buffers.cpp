// Kernels on buffers of random words: access patterns, device addresses, atomics and subgroup operations. Each row has
// a model that does on the host what one invocation does.
#include <algorithm>
#include <bit>
#include <cstddef>

#include "scenes/wide/wide.hpp"

namespace bench::wide {
namespace {

constexpr uint32_t kKilo = 1024;
constexpr uint32_t kMega = kKilo * kKilo;

// What a model works on. The results start as zeros.
struct Host {
  std::span<const uint32_t> in;
  std::span<uint32_t> out;
  VkDeviceAddress inputAddress;
  uint32_t subgroupSize;

  uint32_t& slot(uint32_t word) const { return out[word & (out.size() - 1)]; }
  uint32_t inputByte(uint32_t index) const { return in[index / 4] >> index % 4 * 8 & 255; }
  uint32_t inputShort(uint32_t index) const { return in[index / 2] >> index % 2 * 16 & 65535; }
};

struct Row {
  const char* shader;
  uint32_t invocations;
  std::function<void(const Host&, uint32_t i)> model;
  uint32_t groupSize = 64;
  uint32_t inputWords = invocations;
  uint32_t resultWords = invocations;
  bool accumulates = false;  // So each step first clears the results.
  bool unordered = false;    // So the results are compared after sorting.
  bool linked = false;       // The inputs are nodes of four words, which start with the address of another.
  uint32_t dispatches = 1;
  bool indirect = false;
  bool hashed = true;
};

void linkNodes(const Buffer& nodes, VkDeviceAddress base) {
  const std::span<uint64_t> halves = nodes.as<uint64_t>();
  for (size_t half = 0; half < halves.size(); half += 2) halves[half] = base + halves[half] % (halves.size() / 2) * 16;
}

Workload compute(Context& context, const Row& row) {
  require(row.groupSize <= context.instance.properties.limits.maxComputeWorkGroupInvocations, "large workgroups");
  VkShaderModule shader = loadShader(context, row.shader);
  const Buffer inputs = makeBuffer(context, context.randomWords(row.inputWords));
  const Buffer results = makeBuffer(context, row.resultWords * sizeof(uint32_t));
  const struct {
    VkDeviceAddress inputs, results;
    uint32_t inputMask, resultMask;
  } pushed{addressOf(context, inputs), addressOf(context, results), row.inputWords - 1, row.resultWords - 1};
  if (row.linked) linkNodes(inputs, pushed.inputs);
  const uint32_t groups = row.invocations / row.groupSize;
  const Buffer command = makeBuffer(context, std::vector<uint32_t>{groups, 1, 1});
  const Kernel kernel(
      context, shader,
      {storage(inputs), storage(results), uniform(inputs, 0, std::min<VkDeviceSize>(inputs.size, 16384))});

  const auto record = [=](Commands& commands) {
    if (row.accumulates) vkCmdFillBuffer(commands, results.handle, 0, VK_WHOLE_SIZE, 0);
    commands.bind(kernel.pipeline, {kernel.set});
    commands.push(pushed);
    for (uint32_t index = 0; index < row.dispatches; ++index) {
      commands.barrier();
      if (row.indirect) {
        vkCmdDispatchIndirect(commands, command.handle, 0);
      } else {
        vkCmdDispatch(commands, groups, 1, 1);
      }
    }
  };
  const auto settle = [=](std::span<uint32_t> words) {
    if (row.unordered) std::sort(words.begin(), words.end());
  };
  const auto verify = [=, &context] {
    std::vector<uint32_t> expected(row.resultWords);
    const Host host{inputs.as<uint32_t>(), expected, pushed.inputs, subgroupProperties(context).subgroupSize};
    for (uint32_t i = 0; i < row.invocations * row.dispatches; ++i) row.model(host, i % row.invocations);
    settle(expected);
    expectEqual(results, expected);
  };
  return {.step = repeat(context, record),
          .output = results,
          .verify = verify,
          .readBack = [=] { settle(results.as<uint32_t>()); },
          .hashed = row.hashed};
}

void scale(const Host& h, uint32_t i) { h.out[i] = h.in[i] * 3 + 1; }
void gather(const Host& h, uint32_t i) { h.out[i] = h.in[h.in[i] % h.in.size()]; }

void accumulate(const Host& h, uint32_t i) {
  for (uint32_t shift = 0; shift < h.in.size() / 128; ++shift) h.out[i] += h.in[i] >> shift;
}

void moveRecord(const Host& h, uint32_t i) {
  for (uint32_t word = i * 7; word < i * 7 + 7; ++word) h.out[word] = h.in[word] + (word % 7 < 3 ? h.in[word + 3] : 0);
}

void toGrey(const Host& h, uint32_t i) {
  h.out[i / 4] |= (h.inputByte(i * 3) + h.inputByte(i * 3 + 1) * 2 + h.inputByte(i * 3 + 2)) / 4 << i % 4 * 8;
}

void descend(const Host& h, uint32_t i) {
  uint32_t node = 1;
  while (node < h.in.size()) node = node * 2 + (h.in[node] < h.in[i] * node);
  h.out[i] = node;
}

void mixPalette(const Host& h, uint32_t i) {
  for (uint32_t part = 0; part < 4; ++part)
    h.out[i] ^= h.in[(h.in[i] & 1023) * 4 + part] + h.in[(h.in[i] >> 22) * 4 + part];
}

void lookUp(const Host& h, uint32_t i) {
  h.out[i] = h.in[i];
  for (int turn = 0; turn < 8; ++turn) h.out[i] = h.in[h.out[i] & 255] ^ h.out[i] >> 8;
}

void followList(const Host& h, uint32_t i) {
  uint32_t word = i * 4;
  for (int hop = 0; hop < 8; ++hop) {
    word = (h.in[word] - uint32_t(h.inputAddress)) / 4;
    h.out[i] += h.in[word + 2] ^ h.in[word + 3] >> hop;
  }
}

void addMemory(Scenes& scenes) {
  const auto rotate = [](const Host& h, uint32_t i) {
    for (uint32_t part = 0; part < 4; ++part) h.out[i * 4 + part] = h.in[i * 4 + (part + 1) % 4] * 3 + 1;
  };
  const auto smooth = [](const Host& h, uint32_t i) {
    h.out[i / 2] |= (h.inputShort(i) + h.inputShort(i + 1)) / 2 << i % 2 * 16;
  };
  const auto scatter = [](const Host& h, uint32_t i) { h.slot(i * 40503) = h.in[i]; };
  const auto sumRow = [](const Host& h, uint32_t i) {
    for (const uint32_t word : h.in.subspan(size_t{i} * 256, 256)) h.out[i] += word;
  };
  const auto transpose = [](const Host& h, uint32_t i) { h.out[i % kKilo * kKilo + i / kKilo] = h.in[i]; };
  const auto scan = [](const Host& h, uint32_t i) { h.out[i] = h.in[i] + (i % kKilo ? h.out[i - 1] : 0); };
  const Row gathers{"memory.gather.comp", 512 * kKilo, gather, 64, 2 * kMega};
  const Row records{"memory.structures.comp", 128 * kKilo, moveRecord, 64, 896 * kKilo, 896 * kKilo};
  addRows(scenes, compute,
          {
              {"memory-vectors", {"memory.vectors.comp", 512 * kKilo, rotate, 64, 2 * kMega, 2 * kMega}},
              {"memory-structures", records},
              {"memory-bytes", {"memory.bytes.comp", 2 * kMega, toGrey, 64, 2 * kMega, kMega / 2}},
              {"memory-shorts", {"memory.shorts.comp", 2 * kMega, smooth, 64, kMega + 1, kMega}},
              {"memory-gather", gathers},
              {"memory-scatter", {"memory.scatter.comp", 512 * kKilo, scatter}},
              {"memory-rows", {"memory.rows.comp", 4 * kKilo, sumRow, 64, kMega}},
              {"memory-tree", {"memory.tree.comp", 64 * kKilo, descend}},
              {"memory-uniform-array", {"memory.palette.comp", 512 * kKilo, mixPalette}},
              {"group-lookup", {"memory.lookup.comp", 256 * kKilo, lookUp, 256}},
              {"group-transpose", {"memory.transpose.comp", kMega, transpose, 256}},
              {"group-barriers", {"memory.barriers.comp", 256 * kKilo, scan, 1024}},
              {"group-of-one",
               {.shader = "memory.single.comp",
                .invocations = 60 * kKilo,
                .model = scale,
                .groupSize = 1,
                .dispatches = 8}},
              {"dispatch-tiny",
               {.shader = "memory.accumulate.comp",
                .invocations = 512,
                .model = accumulate,
                .accumulates = true,
                .dispatches = 400}},
              {"dispatch-indirect",
               {.shader = "memory.accumulate.comp",
                .invocations = 2048,
                .model = accumulate,
                .accumulates = true,
                .dispatches = 100,
                .indirect = true}},
              {"address-array", {"memory.addresses.comp", 2 * kMega, scale}},
              {"address-list",
               {.shader = "memory.list.comp",
                .invocations = 64 * kKilo,
                .model = followList,
                .inputWords = 256 * kKilo,
                .linked = true}},
          });
  addRows(scenes, compute, {{"robust-gather", gathers}, {"robust-structures", records}}, {.robust = true});
}

Row atomics(const char* shader, uint32_t invocations, uint32_t resultWords, void (*model)(const Host&, uint32_t),
            bool unordered = false) {
  return {shader, invocations, model, 256, invocations, resultWords, true, unordered};
}

void addAtomics(Scenes& scenes) {
  const auto add = [](const Host& h, uint32_t i) { h.slot(h.in[i]) += h.in[i] >> 24; };
  const auto addFloat = [](const Host& h, uint32_t i) {
    h.slot(h.in[i]) = std::bit_cast<uint32_t>(std::bit_cast<float>(h.slot(h.in[i])) + float(h.in[i] >> 28));
  };
  const auto bound = [](const Host& h, uint32_t i) {
    uint32_t* box = &h.out[i / 1024 * 4];
    box[0] = std::max(box[0], h.in[i]);
    box[1] = std::max(box[1], ~h.in[i]);
    box[2] |= 1U << (h.in[i] >> 27) & i;
    box[3] ^= h.in[i];
  };
  const auto append = [](const Host& h, uint32_t i) {
    if (h.in[i] % 4 == 0) h.out[++h.out[0]] = i;
  };
  const auto insert = [](const Host& h, uint32_t i) {
    const uint32_t key = h.in[i] | 1;
    uint32_t place = key >> 8;
    while (h.slot(place) != 0 && h.slot(place) != key) ++place;
    h.slot(place) = key;
  };
  const auto keepNearest = [](const Host& h, uint32_t i) {
    uint32_t* pixel = &h.slot(h.in[i] * 2);
    if (h.in[i] < pixel[1]) return;
    pixel[0] = i;
    pixel[1] = h.in[i];
  };
  const auto count = [](const Host& h, uint32_t i) {
    for (uint32_t part = 0; part < 4; ++part) ++h.out[(i & ~255U) + h.inputByte(i * 4 + part)];
  };
  const auto range = [](const Host& h, uint32_t i) {
    if (i % 256 == 0)
      h.out[i / 256] = *std::max_element(&h.in[i], &h.in[i] + 256) - *std::min_element(&h.in[i], &h.in[i] + 256);
  };
  addRows(scenes, compute,
          {
              {"atomic-one-counter", atomics("atomics.add.comp", 512 * kKilo, 1, add)},
              {"atomic-few-counters", atomics("atomics.add.comp", 512 * kKilo, 64, add)},
              {"atomic-many-counters", atomics("atomics.add.comp", 256 * kKilo, 256 * kKilo, add)},
              {"atomic-bounds", atomics("atomics.bounds.comp", 128 * kKilo, 512, bound)},
              {"atomic-append", atomics("atomics.append.comp", 256 * kKilo, 128 * kKilo, append, true)},
              {"atomic-swap", atomics("atomics.swap.comp", 64 * kKilo, 4 * kKilo, addFloat)},
              {"atomic-hash-set", atomics("atomics.insert.comp", 64 * kKilo, 128 * kKilo, insert, true)},
              {"atomic-max64", atomics("atomics.max64.comp", 128 * kKilo, 128 * kKilo, keepNearest)},
              {"atomic-shared-bins", atomics("atomics.histogram.comp", 256 * kKilo, 256 * kKilo, count)},
              {"atomic-shared-range", atomics("atomics.tile.comp", 512 * kKilo, 2 * kKilo, range)},
          });
  addRows(
      scenes, compute, {{"atomic-float", atomics("atomics.floats.comp", 128 * kKilo, 4 * kKilo, addFloat)}},
      {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
       offsetof(VkPhysicalDeviceShaderAtomicFloatFeaturesEXT, shaderBufferFloat32AtomicAdd)});
}

using Lanes = std::span<const uint32_t>;

// The model of subgroups.comp, from what its combine() gives in one lane.
Row subgroups(const char* shader, uint32_t (*combine)(Lanes x, uint32_t lane)) {
  const auto model = [combine](const Host& h, uint32_t i) {
    if (i % h.subgroupSize != 0) return;
    std::vector<uint32_t> x(&h.in[i], &h.in[i] + h.subgroupSize);
    for (int turn = 0; turn < 4; ++turn) {
      for (uint32_t lane = 0; lane < x.size(); ++lane) h.out[i + lane] = x[lane] * 747796405 + combine(x, lane);
      std::copy_n(&h.out[i], x.size(), x.begin());
    }
  };
  return {.shader = shader, .invocations = 512 * kKilo, .model = model, .hashed = false};
}

uint32_t sum(Lanes x, uint32_t shift = 0) {
  uint32_t total = 0;
  for (const uint32_t value : x) total += value >> shift;
  return total;
}

uint32_t least(Lanes x) { return *std::min_element(x.begin(), x.end()); }

void addSubgroups(Scenes& scenes) {
  const auto reduce = [](Lanes x, uint32_t /*lane*/) { return sum(x) ^ least(x); };
  const auto floats = [](Lanes x, uint32_t /*lane*/) {
    return sum(x, 20) + (*std::max_element(x.begin(), x.end()) >> 20);
  };
  const auto scan = [](Lanes x, uint32_t lane) { return sum(x.first(lane + 1)); };
  const auto divergent = [](Lanes x, uint32_t lane) {
    uint32_t total = 0;
    for (const uint32_t value : x.first(lane)) total += value * (value >> 31);
    return total * (x[lane] >> 31);
  };
  const auto ballot = [](Lanes x, uint32_t lane) { return sum(x.first(lane), 31) + (least(x) < 1U << 28); };
  const auto shuffle = [](Lanes x, uint32_t lane) { return x[(x[lane] >> 20) % x.size()]; };
  const auto neighbours = [](Lanes x, uint32_t lane) { return x[lane ^ 2] + (lane ? x[lane - 1] : 0); };
  const auto quad = [](Lanes x, uint32_t lane) { return x[lane ^ 1] + x[lane ^ 3] + x[(lane & ~3U) + 2]; };
  const auto clustered = [](Lanes x, uint32_t lane) { return sum(x.subspan(lane & ~3U, 4)); };
  const auto waterfall = [](Lanes x, uint32_t lane) {
    uint32_t seen = 0;
    for (uint32_t other = 0; !(seen >> (x[lane] >> 30) & 1); ++other) seen |= 1U << (x[other] >> 30);
    return uint32_t(std::popcount(seen));
  };
  addRows(scenes, compute,
          {
              {"subgroup-reduce", subgroups("subgroups.reduce.comp", reduce)},
              {"subgroup-floats", subgroups("subgroups.floats.comp", floats)},
              {"subgroup-scan", subgroups("subgroups.scan.comp", scan)},
              {"subgroup-divergent", subgroups("subgroups.divergent.comp", divergent)},
              {"subgroup-ballot", subgroups("subgroups.ballot.comp", ballot)},
              {"subgroup-shuffle", subgroups("subgroups.shuffle.comp", shuffle)},
              {"subgroup-neighbours", subgroups("subgroups.neighbours.comp", neighbours)},
              {"subgroup-quad", subgroups("subgroups.quad.comp", quad)},
              {"subgroup-clustered", subgroups("subgroups.clustered.comp", clustered)},
              {"subgroup-waterfall", subgroups("subgroups.waterfall.comp", waterfall)},
          });
}

}  // namespace

void addBuffers(Scenes& scenes) {
  addMemory(scenes);
  addAtomics(scenes);
  addSubgroups(scenes);
}

}  // namespace bench::wide
