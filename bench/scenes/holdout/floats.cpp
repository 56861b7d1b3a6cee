// Held-out kernels with float results: layers of neural networks, simulations, and a codec's transform.
#include <algorithm>
#include <glm/glm.hpp>
#include <numbers>
#include <numeric>

#include "scenes/holdout/holdout.hpp"
#include "scenes/kernel.hpp"

namespace bench {
namespace {

using glm::ivec2;
using glm::uint;
using glm::vec2;
using glm::vec3;
using glm::vec4;
#include "shaders/wide/hash.glsl"

Buffer randomBuffer(Context& context, size_t floats) { return makeBuffer(context, context.randomFloats(floats)); }
double at(const Buffer& buffer, size_t index) { return buffer.as<float>()[index]; }
bool inside(ivec2 cell, int size) { return cell == glm::clamp(cell, 0, size - 1); }

Workload layerNorm(Context& context) {
  constexpr uint32_t kRows = 2048;
  constexpr uint32_t kColumns = 768;
  const Buffer in = randomBuffer(context, kRows * kColumns);
  const Buffer weights = randomBuffer(context, kColumns * 2);
  const Buffer out = makeBuffer(context, in.size);
  const Dispatch dispatch{
      "holdout.layer_norm.comp", {storage(in), storage(weights), storage(out)}, {kRows, 1, 1}, kColumns};
  Workload workload = checked(repeat(context, dispatch), out, 1e-4, [=](size_t index) {
    const size_t column = index % kColumns;
    const auto row = in.as<float>().subspan(index - column, kColumns);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / kColumns;
    const double variance = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / kColumns - mean * mean;
    return (row[column] - mean) / std::sqrt(variance + 1e-5) * at(weights, column * 2) + at(weights, column * 2 + 1);
  });
  workload.hashed = false;
  return workload;
}

Workload attention(Context& context) {
  constexpr uint32_t kHeads = 8;
  constexpr uint32_t kTokens = 256;
  const Buffer queries = randomBuffer(context, kHeads * kTokens * 64);
  const Buffer keys = randomBuffer(context, queries.size / 4);
  const Buffer values = randomBuffer(context, queries.size / 4);
  const Buffer out = makeBuffer(context, queries.size);
  const Dispatch dispatch{"holdout.attention.comp",
                          {storage(queries), storage(keys), storage(values), storage(out)},
                          {kTokens / 32, kHeads, 1},
                          kTokens};
  return checked(repeat(context, dispatch), out, 1e-4, [=](size_t index) {
    const size_t query = index / 64;
    double sum = 0;
    double total = 0;
    for (size_t key = query - query % kTokens; key <= query; ++key) {
      double score = 0;
      for (size_t d = 0; d < 64; ++d) score += at(queries, query * 64 + d) * at(keys, key * 64 + d) / 8;
      sum += std::exp(score) * at(values, key * 64 + index % 64);
      total += std::exp(score);
    }
    return sum / total;
  });
}

Workload fourBitProduct(Context& context) {
  constexpr uint32_t kRows = 2048;
  constexpr uint32_t kBlocks = 128;
  std::vector<uint32_t> words = context.randomWords(kRows * kBlocks * 5);
  for (size_t i = 0; i < words.size(); i += 5) words[i] = glm::packHalf2x16(vec2(0.02F, -0.15F) * context.random());
  const Buffer matrix = makeBuffer(context, words);
  const Buffer in = randomBuffer(context, kBlocks * 32);
  const Buffer out = makeBuffer(context, kRows * 4);
  const Dispatch dispatch{
      "holdout.matvec_4bit.comp", {storage(matrix), storage(in), storage(out)}, {kRows, 1, 1}, kBlocks};
  return checked(repeat(context, dispatch), out, 1e-3, [=](size_t row) {
    double sum = 0;
    for (uint32_t i = 0; i < kBlocks * 32; ++i) {
      const uint32_t* block = &matrix.as<uint32_t>()[(row * kBlocks + i / 32) * 5];
      const vec2 range = glm::unpackHalf2x16(block[0]);
      sum += (float(block[1 + i % 32 / 8] >> i % 8 * 4 & 15) * range.x + range.y) * at(in, i);
    }
    return sum;
  });
}

Workload imageToColumns(Context& context) {
  constexpr int kSize = 56;
  constexpr int kChannels = 64;
  const Buffer in = randomBuffer(context, kSize * kSize * kChannels);
  const Buffer out = makeBuffer(context, in.size * 9);
  const Buffer shape = makeBuffer(context, std::vector{kSize, kChannels, 3, 1});
  const Dispatch dispatch{
      "holdout.im2col.comp", {storage(in), storage(out), uniform(shape)}, {uint32_t(out.size / 4 / 256), 1, 1}};
  return checked(repeat(context, dispatch), out, 0, [=](size_t index) {
    const size_t pixel = index / 9 / kChannels;
    const ivec2 cell = ivec2(pixel % kSize + index % 3, pixel / kSize + index / 3 % 3) - 1;
    return inside(cell, kSize) ? at(in, (index / 9 % kChannels * kSize + cell.y) * kSize + cell.x) : 0;
  });
}

Workload depthwise(Context& context) {
  constexpr uint32_t kSize = 56;
  constexpr uint32_t kSlices = 32;
  const std::vector<float> in = context.randomFloats(kSize * kSize * kSlices * 4);
  const Image features = makeImage(context, {VK_FORMAT_R32G32B32A32_SFLOAT, kSize, kSize, kSlices, 1, 1,
                                             VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_VIEW_TYPE_3D});
  writeImage(context, features, in);
  const Buffer weights = randomBuffer(context, kSlices * 100);
  const Buffer out = makeBuffer(context, in.size() * 4);
  const Dispatch dispatch{
      "holdout.depthwise.comp",
      {sampled(features, makeSampler(context, {VK_FILTER_NEAREST})), storage(weights), storage(out)},
      {kSize / 8, kSize / 8, kSlices}};
  return checked(repeat(context, dispatch), out, 1e-4, [=](size_t index) {
    const size_t slice = index / 4 / kSize / kSize;
    double sum = 0;
    for (size_t tap = 0; tap < 25; ++tap) {
      const ivec2 cell = ivec2(index / 4 % kSize + tap % 5, index / 4 / kSize % kSize + tap / 5) - 2;
      if (!inside(cell, kSize)) continue;
      sum += in[((slice * kSize + cell.y) * kSize + cell.x) * 4 + index % 4] *
             at(weights, slice * 100 + tap * 4 + index % 4);
    }
    return sum * std::clamp(sum / 6 + 0.5, 0.0, 1.0);
  });
}

Workload monteCarlo(Context& context) {
  constexpr uint32_t kPaths = 1 << 14;
  constexpr uint32_t kSteps = 64;
  const Buffer out = makeBuffer(context, kPaths * 4);
  const Dispatch dispatch{"holdout.monte_carlo.comp", {storage(out)}, {kPaths / 64, 1, 1}, kSteps};
  return checked(repeat(context, dispatch), out, 0.02, [](size_t path) {
    auto state = uint32_t(path);
    const auto random = [&] {
      state = hash(state);
      return ((state >> 8) + 1) * 0x1p-24;
    };
    double price = 100;
    double sum = 0;
    for (uint32_t step = 0; step < kSteps; ++step) {
      const double radius = std::sqrt(-2 * std::log(random()));
      price *= std::exp(0.0005 + 0.02 * radius * std::cos(2 * std::numbers::pi * random()));
      sum += price;
    }
    return std::max(sum / kSteps - 95, 0.0);
  });
}

Workload latticeBoltzmann(Context& context) {
  constexpr int kSize = 400;
  constexpr int kCells = kSize * kSize;
  const Buffer in = makeBuffer(context, kCells * 9 * 4);
  for (float& share : in.as<float>()) share = context.random(0.05F, 0.15F);
  std::vector<uint32_t> solid(kCells);
  for (int i = 0; i < kCells; ++i) solid[i] = glm::length(vec2(i % kSize % 80, i / kSize % 80) - 40.0F) < 14;
  const Buffer out = makeBuffer(context, in.size);
  const Dispatch dispatch{"holdout.lattice_boltzmann.comp",
                          {storage(in), storage(makeBuffer(context, solid)), storage(out)},
                          {kSize / 16, kSize / 16, 1},
                          kSize};
  return checked(repeat(context, dispatch), out, 1e-5, [=](size_t index) -> double {
    const auto velocity = [](size_t i) { return ivec2(i % 3, i / 3) - 1; };
    const auto arriving = [&](size_t i) {
      const ivec2 from = (ivec2(index % kSize, index % kCells / kSize) - velocity(i) + kSize) % kSize;
      return in.as<float>()[(i * kSize + from.y) * kSize + from.x];
    };
    const size_t own = index / kCells;
    if (solid[index % kCells]) return arriving(8 - own);
    vec3 moments(0);
    for (size_t i = 0; i < 9; ++i) moments += arriving(i) * vec3(velocity(i), 1);
    const vec2 flow = vec2(moments) / moments.z;
    const double along = 3 * glm::dot(vec2(velocity(own)), flow);
    const double weight = (velocity(own).x ? 1 : 4) * (velocity(own).y ? 1 : 4) / 36.0;
    return 1.6 * weight * moments.z * (1 + along + along * along / 2 - 1.5 * glm::dot(flow, flow)) -
           0.6 * arriving(own);
  });
}

Workload spatialHash(Context& context) {
  constexpr uint32_t kCount = 1 << 14;
  constexpr uint32_t kBuckets = 16381;
  std::vector<std::vector<vec4>> buckets(kBuckets);
  for (uint32_t i = 0; i < kCount; ++i) {
    const vec4 particle{context.random(1, 17), context.random(1, 17), context.random(1, 17), context.random(1, 2)};
    const glm::uvec3 mixed = glm::uvec3(particle) * glm::uvec3(73856093, 19349663, 83492791);
    buckets[(mixed.x ^ mixed.y ^ mixed.z) % kBuckets].push_back(particle);
  }
  std::vector<vec4> particles;
  std::vector<uint32_t> starts{0};
  for (const auto& bucket : buckets) {
    particles.insert(particles.end(), bucket.begin(), bucket.end());
    starts.push_back(uint32_t(particles.size()));
  }
  const Buffer out = makeBuffer(context, kCount * 4);
  const Dispatch dispatch{"holdout.spatial_hash.comp",
                          {storage(makeBuffer(context, particles)), storage(makeBuffer(context, starts)), storage(out)},
                          {kCount / 128, 1, 1},
                          kBuckets};
  return checked(repeat(context, dispatch), out, 1e-4, [=](size_t index) {
    double density = 0;
    for (const vec4& other : particles) {
      const vec3 apart = other - particles[index];
      const double near = std::max(1 - glm::dot(apart, apart), 0.0F);
      density += other.w * near * near * near;
    }
    return density;
  });
}

Workload cosineTransform(Context& context) {
  constexpr uint32_t kSize = 1024;
  const Buffer in = randomBuffer(context, kSize * kSize);
  const Buffer out = makeBuffer(context, in.size);
  const Dispatch dispatch{"holdout.dct.comp", {storage(in), storage(out)}, {kSize / 8, kSize / 8, 1}, kSize};
  return checked(repeat(context, dispatch), out, 1e-3, [=](size_t index) {
    const auto basis = [](size_t wave, size_t i) {
      return wave == 0 ? std::sqrt(0.125) : std::cos(double((2 * i + 1) * wave) * std::numbers::pi / 16) / 2;
    };
    const size_t u = index % 8;
    const size_t v = index / kSize % 8;
    double sum = 0;
    for (size_t i = 0; i < 64; ++i) {
      sum += at(in, index - v * kSize - u + i / 8 * kSize + i % 8) * basis(u, i % 8) * basis(v, i / 8);
    }
    return sum / double(1 + u + v);
  });
}

}  // namespace

std::vector<Scene> holdoutFloatKernels() {
  return {{"holdout-kernels/layer-norm", layerNorm},
          {"holdout-kernels/attention", attention},
          {"holdout-kernels/matvec-4bit", fourBitProduct},
          {"holdout-kernels/im2col", imageToColumns},
          {"holdout-kernels/depthwise", depthwise},
          {"holdout-kernels/monte-carlo", monteCarlo},
          {"holdout-kernels/lattice-boltzmann", latticeBoltzmann},
          {"holdout-kernels/spatial-hash", spatialHash},
          {"holdout-kernels/dct", cosineTransform}};
}

}  // namespace bench
