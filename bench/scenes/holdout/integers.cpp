// Held-out kernels with integer results: sorting, searching, culling, and the steps of a video encoder.
#include <algorithm>
#include <array>
#include <bit>

#include "scenes/holdout/holdout.hpp"
#include "scenes/kernel.hpp"
#include "scenes/textures.hpp"

namespace bench {
namespace {

using glm::ivec2;
using glm::ivec3;
using glm::ivec4;
using glm::uint;
using Words = std::vector<uint32_t>;
#include "shaders/wide/hash.glsl"

// A workload that checks every word of its output.
Workload exact(Step step, const Buffer& output, const std::function<uint32_t(size_t)>& expected) {
  const auto verify = [=] {
    for (size_t i = 0; i < output.size / 4; ++i) expectNear(output.as<uint32_t>()[i], expected(i), 0, i);
  };
  return {std::move(step), output, verify};
}

// A step that zeroes a buffer's first bytes, which its dispatch then adds to.
Step repeatFromZero(Context& context, const Dispatch& dispatch, const Buffer& sums, VkDeviceSize bytes) {
  const Kernel kernel(context, dispatch.shader, dispatch.bindings);
  return repeat(context, [=](Commands& commands) {
    vkCmdFillBuffer(commands, sums.handle, 0, bytes, 0);
    commands.barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    kernel.dispatch(commands, dispatch.groups);
  });
}

template <class Texel>
Image upload(Context& context, const ImageInfo& info, const std::vector<Texel>& texels) {
  const Image image = makeImage(context, info);
  writeImage(context, image, texels);
  return image;
}

Binding fetched(Context& context, const Image& image) {
  return sampled(image, makeSampler(context, {VK_FILTER_NEAREST}));
}
ivec4 channels(uint32_t pixel) { return ivec4(glm::uvec4(pixel) >> glm::uvec4(0, 8, 16, 24) & 255U); }

// Smooth colours with some grain.
Words photograph(Context& context, uint32_t width, uint32_t height) {
  Words pixels(size_t{width} * height);
  for (uint32_t i = 0; i < pixels.size(); ++i) {
    const vec2 uv = vec2(i % width, i / width) / float(width);
    pixels[i] = glm::packUnorm4x8(vec4(noise(uv), noise(uv + 0.3F), noise(uv + 0.6F), 1) + context.random(0, 0.05F));
  }
  return pixels;
}

// Three dispatches: each workgroup counts its keys by bin, the counts become offsets, and the keys move there.
Workload scatter(Context& context, const std::string& shader, uint32_t bins, void (*arrange)(Words&)) {
  constexpr uint32_t kGroups = 2048;
  Words keys = context.randomWords(kGroups * 256);
  const Buffer offsets = makeBuffer(context, kGroups * bins * 4);
  const Buffer in = makeBuffer(context, keys);
  arrange(keys);
  const Buffer out = makeBuffer(context, keys.size() * 4);
  const Kernel move(context, shader, {storage(in), storage(offsets), storage(out)});
  const Kernel sum(context, "holdout.offsets.comp", {storage(offsets)});
  const Step step = repeat(context, [=](Commands& commands) {
    move.dispatch(commands, {kGroups, 1, 1}, VK_FALSE);
    sum.dispatch(commands, {1, 1, 1});
    move.dispatch(commands, {kGroups, 1, 1}, VK_TRUE);
  });
  return {step, out, [=] { expectEqual(out, keys); }};
}

Workload radixPass(Context& context) {
  return scatter(context, "holdout.radix_pass.comp", 16, [](Words& keys) {
    std::stable_sort(keys.begin(), keys.end(), [](uint32_t a, uint32_t b) { return a % 16 < b % 16; });
  });
}

Workload compaction(Context& context) {
  return scatter(context, "holdout.compaction.comp", 1,
                 [](Words& keys) { std::erase_if(keys, [](uint32_t key) { return key % 3 != 0; }); });
}

Workload kMeans(Context& context) {
  const Words pixels = photograph(context, 512, 512);
  std::vector<ivec4> centres(32);
  for (ivec4& centre : centres) centre = channels(pixels[context.randomBits() % pixels.size()]);
  Words expected(128);
  for (const uint32_t pixel : pixels) {
    const ivec4 color(ivec3(channels(pixel)), 1);
    const auto error = [&](ivec4 centre) { return glm::dot(vec3(centre - color), vec3(centre - color)); };
    const auto best = std::ranges::min_element(centres, {}, error) - centres.begin();
    for (int channel = 0; channel < 4; ++channel) expected[best * 4 + channel] += color[channel];
  }
  const Buffer out = makeBuffer(context, 512);
  const Dispatch dispatch{"holdout.k_means.comp",
                          {storage(makeBuffer(context, pixels)), uniform(makeBuffer(context, centres)), storage(out)},
                          {1024, 1, 1}};
  return {repeatFromZero(context, dispatch, out, out.size), out, [=] { expectEqual(out, expected); }};
}

Workload marchingCubes(Context& context) {
  constexpr uint32_t kCells = 96;
  constexpr uint32_t kSize = kCells + 1;
  std::vector<float> field(kSize * kSize * kSize);
  for (uint32_t i = 0; i < field.size(); ++i) {
    const vec3 p = vec3(i % kSize, i / kSize % kSize, i / kSize / kSize) / 200.0F;
    field[i] = (noise({p.x, p.y}) + noise({p.z, p.x + p.y})) / 2;
  }
  Words crossedEdges(256);
  for (uint32_t c = 0; c < 256; ++c) {
    crossedEdges[c] =
        std::popcount((c ^ c >> 1) & 0x55) + std::popcount((c ^ c >> 2) & 0x33) + std::popcount((c ^ c >> 4) & 15);
  }
  const Image image = upload(
      context,
      {.format = VK_FORMAT_R32_SFLOAT, .width = kSize, .height = kSize, .depth = kSize, .type = VK_IMAGE_VIEW_TYPE_3D},
      field);
  const Buffer out = makeBuffer(context, kCells * kCells * kCells * 4);
  const Dispatch dispatch{"holdout.marching_cubes.comp",
                          {storage(image), storage(makeBuffer(context, crossedEdges)), storage(out)},
                          {kCells / 8, kCells / 8, kCells / 4}};
  return exact(repeat(context, dispatch), out, [=](size_t cell) {
    uint32_t corners = 0;
    for (uint32_t i = 0; i < 8; ++i) {
      const size_t row = (cell / kCells / kCells + i / 4) * kSize + cell / kCells % kCells + i / 2 % 2;
      corners |= uint32_t(field[row * kSize + cell % kCells + i % 2] < 0.5F) << i;
    }
    return corners | crossedEdges[corners] << 8;
  });
}

// All numbers have few bits, so that no rounding decides what is visible.
Workload frustumCull(Context& context) {
  constexpr uint32_t kCount = 1 << 19;
  using Draw = std::array<uint32_t, 5>;
  const std::vector<vec4> planes{{0.75F, 0, 0.625F, 0}, {-0.75F, 0, 0.625F, 0}, {0, 0.875F, 0.5F, 0},
                                 {0, -0.875F, 0.5F, 0}, {0, 0, 1, -1},          {0, 0, -1, 120}};
  std::vector<vec4> spheres(kCount);
  std::vector<Draw> expected;
  for (uint32_t i = 0; i < kCount; ++i) {
    const vec4 sphere = spheres[i] =
        (vec4(channels(context.randomBits())) - vec4(128, 128, 128, 0)) / vec4(1, 4, 1, 64);
    const auto outside = [&](vec4 plane) { return glm::dot(plane, vec4(vec3(sphere), 1)) < -sphere.w; };
    const uint32_t level = (sphere.z >= 16) + (sphere.z >= 32) + (sphere.z >= 64);
    if (std::ranges::none_of(planes, outside)) expected.push_back({3072U >> level, 1, level * 3072, 0, i});
  }
  const Buffer out = makeBuffer(context, 4 + kCount * sizeof(Draw));
  const Dispatch dispatch{"holdout.frustum_cull.comp",
                          {storage(makeBuffer(context, spheres)), uniform(makeBuffer(context, planes)), storage(out)},
                          {kCount / 64, 1, 1}};
  const auto verify = [=] {
    expectNear(out.as<uint32_t>()[0], double(expected.size()), 0, 0);
    for (size_t i = 0; i < expected.size() * 5; ++i)
      expectNear(out.as<uint32_t>()[1 + i], expected[i / 5][i % 5], 0, 1 + i);
  };
  const auto putInOrder = [=] {
    auto* draws = reinterpret_cast<Draw*>(&out.as<uint32_t>()[1]);
    std::sort(draws, draws + expected.size(), [](const Draw& a, const Draw& b) { return a[4] < b[4]; });
  };
  return {.step = repeatFromZero(context, dispatch, out, 4), .output = out, .verify = verify, .readBack = putInOrder};
}

Workload checksums(Context& context) {
  constexpr uint32_t kPackets = 4096;
  constexpr uint32_t kWords = 250;
  const Buffer in = makeBuffer(context, context.randomWords(kPackets * kWords));
  const Buffer out = makeBuffer(context, kPackets * 4);
  const Dispatch dispatch{"holdout.crc32.comp", {storage(in), storage(out)}, {kPackets / 256, 1, 1}, kWords};
  return exact(repeat(context, dispatch), out, [=](size_t packet) {
    uint32_t crc = ~0U;
    for (const uint32_t word : in.as<uint32_t>().subspan(packet * kWords, kWords)) {
      crc ^= word;
      for (int bit = 0; bit < 32; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    }
    return ~crc;
  });
}

Workload editDistance(Context& context) {
  constexpr uint32_t kCount = 1 << 14;
  std::vector<uint8_t> words(kCount * 32);
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = uint8_t(i % 32 ? context.random('a', 'i') : context.random(6, 31));
  words[0] = 16;  // The first word is the query.
  const Buffer out = makeBuffer(context, kCount * 4);
  const Dispatch dispatch{
      "holdout.edit_distance.comp", {storage(makeBuffer(context, words)), storage(out)}, {kCount / 64, 1, 1}};
  return exact(repeat(context, dispatch), out, [=](size_t index) {
    const uint8_t* word = &words[index * 32];
    uint32_t costs[32][32]{};
    for (uint32_t i = 0; i <= words[0]; ++i) {
      for (uint32_t j = 0; j <= word[0]; ++j) {
        costs[i][j] =
            i == 0 || j == 0
                ? i + j
                : std::min({costs[i - 1][j] + 1, costs[i][j - 1] + 1, costs[i - 1][j - 1] + (words[i] != word[j])});
      }
    }
    return costs[words[0]][word[0]];
  });
}

// The table is half full, with the even keys up to its size.
Workload hashJoin(Context& context) {
  constexpr uint32_t kSlots = 1 << 18;
  constexpr uint32_t kRows = 1 << 19;
  std::vector<glm::uvec2> table(kSlots, glm::uvec2(0));
  for (uint32_t key = 2; key <= kSlots; key += 2) {
    uint32_t slot = hash(key);
    while (table[slot % kSlots].x != 0) ++slot;
    table[slot % kSlots] = {key, key * 7};
  }
  Words keys = context.randomWords(kRows);
  for (uint32_t& key : keys) key = key % kSlots + 1;
  const Buffer out = makeBuffer(context, kRows * 4);
  const Dispatch dispatch{"holdout.hash_join.comp",
                          {storage(makeBuffer(context, table)), storage(makeBuffer(context, keys)), storage(out)},
                          {kRows / 128, 1, 1},
                          kSlots - 1};
  return exact(repeat(context, dispatch), out, [=](size_t row) { return keys[row] % 2 ? ~0U : keys[row] * 7; });
}

Workload median(Context& context) {
  constexpr int kSize = 512;
  const Words pixels = photograph(context, kSize, kSize);
  const Buffer out = makeBuffer(context, pixels.size() * 4);
  const Dispatch dispatch{"holdout.median.comp",
                          {storage(upload(context, {.width = kSize, .height = kSize}, pixels)), storage(out)},
                          {kSize / 16, kSize / 16, 1}};
  return exact(repeat(context, dispatch), out, [=](size_t index) {
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8) {
      std::array<uint32_t, 9> window{};
      for (size_t i = 0; i < 9; ++i) {
        const ivec2 at = glm::clamp(ivec2(index % kSize + i % 3, index / kSize + i / 3) - 1, 0, kSize - 1);
        window[i] = pixels[at.y * kSize + at.x] & 255U << shift;
      }
      std::sort(window.begin(), window.end());
      result |= window[4];
    }
    return result;
  });
}

Workload toNv12(Context& context) {
  constexpr uint32_t kWidth = 1920;
  constexpr uint32_t kHeight = 1080;
  const Words pixels = photograph(context, kWidth, kHeight);
  const Buffer out = makeBuffer(context, pixels.size() * 3 / 2);
  const Dispatch dispatch{
      "holdout.rgb_to_nv12.comp",
      {fetched(context, upload(context, {.width = kWidth, .height = kHeight}, pixels)), storage(out)},
      {kWidth / 32, (kHeight + 15) / 16, 1}};
  const auto expected = [=](size_t index) {
    const auto rgb = [&](size_t pixel) { return vec3(channels(pixels[pixel])); };
    if (index < pixels.size()) return 16 + glm::dot(rgb(index), vec3(0.1826, 0.6142, 0.0620));
    const size_t first = (index / kWidth - kHeight) * 2 * kWidth + index % kWidth / 2 * 2;
    const vec3 mean = (rgb(first) + rgb(first + 1) + rgb(first + kWidth) + rgb(first + kWidth + 1)) / 4.0F;
    return 128 + glm::dot(mean, index % 2 ? vec3(0.4392, -0.3989, -0.0403) : vec3(-0.1006, -0.3386, 0.4392));
  };
  const auto verify = [=] {
    for (size_t i = 0; i < out.size; ++i) expectNear(out.as<uint8_t>()[i], expected(i), 0.6, i);
  };
  return {repeat(context, dispatch), out, verify};
}

Workload motionSearch(Context& context) {
  constexpr int kSize = 320;
  constexpr uint32_t kBlocks = kSize / 16;
  const Words scene = photograph(context, kSize, kSize + 3);
  const std::vector<uint8_t> previous(scene.begin(), scene.begin() + kSize * kSize);
  const std::vector<uint8_t> current(scene.end() - kSize * kSize - 2, scene.end() - 2);
  const ImageInfo info{VK_FORMAT_R8_UINT, kSize, kSize};
  const Buffer out = makeBuffer(context, kBlocks * kBlocks * 4);
  const Dispatch dispatch{"holdout.motion_search.comp",
                          {fetched(context, upload(context, info, current)),
                           fetched(context, upload(context, info, previous)), storage(out)},
                          {kBlocks, kBlocks, 1}};
  return exact(repeat(context, dispatch), out, [=](size_t block) {
    const ivec2 corner = ivec2(block % kBlocks, block / kBlocks) * 16;
    uint32_t best = ~0U;
    for (uint32_t trial = 0; trial < 64; ++trial) {
      const ivec2 moved = glm::clamp(corner + ivec2(trial % 8, trial / 8) - 4, 0, kSize - 16);
      uint32_t cost = 0;
      for (int i = 0; i < 256; ++i) {
        cost += std::abs(current[(corner.y + i / 16) * kSize + corner.x + i % 16] -
                         previous[(moved.y + i / 16) * kSize + moved.x + i % 16]);
      }
      best = std::min(best, cost << 6 | trial);
    }
    return best;
  });
}

}  // namespace

std::vector<Scene> holdoutIntegerKernels() {
  return {{"holdout-kernels/radix-pass", radixPass},
          {"holdout-kernels/stream-compaction", compaction},
          {"holdout-kernels/k-means", kMeans},
          {"holdout-kernels/marching-cubes", marchingCubes},
          {"holdout-kernels/frustum-cull", frustumCull},
          {"holdout-kernels/crc32", checksums},
          {"holdout-kernels/edit-distance", editDistance},
          {"holdout-kernels/hash-join", hashJoin},
          {"holdout-kernels/median-filter", median},
          {"holdout-kernels/rgb-to-nv12", toNv12},
          {"holdout-kernels/motion-search", motionSearch}};
}

}  // namespace bench
