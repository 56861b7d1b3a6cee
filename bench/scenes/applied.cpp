// Kernels from applications: hashing, a neural network's softmax, and two simulations.
#include <algorithm>
#include <array>
#include <bit>
#include <glm/glm.hpp>

#include "scenes/kernel.hpp"

namespace bench {
namespace {

using glm::vec3;
using glm::vec4;

// As in sha256.comp.
std::array<uint32_t, 8> compress(const uint32_t* block, const uint32_t* constants) {
  const auto mix = [](uint32_t x, int a, int b) { return std::rotr(x, a) ^ std::rotr(x, b); };
  std::vector<uint32_t> w(block, block + 16);
  for (size_t i = 16; i < 64; ++i) {
    w.push_back(w[i - 16] + (mix(w[i - 15], 7, 18) ^ w[i - 15] >> 3) + w[i - 7] +
                (mix(w[i - 2], 17, 19) ^ w[i - 2] >> 10));
  }
  std::array<uint32_t, 8> s{};
  std::copy_n(constants, 8, s.begin());
  for (size_t i = 0; i < 64; ++i) {
    const uint32_t first =
        s[7] + (mix(s[4], 6, 11) ^ std::rotr(s[4], 25)) + ((s[4] & s[5]) ^ (~s[4] & s[6])) + constants[8 + i] + w[i];
    const uint32_t second = (mix(s[0], 2, 13) ^ std::rotr(s[0], 22)) + ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
    s = {first + second, s[0], s[1], s[2], s[3] + first, s[4], s[5], s[6]};
  }
  for (size_t i = 0; i < 8; ++i) s[i] += constants[i];
  return s;
}

// The constants are random, which makes no difference to the work.
Workload hashing(Context& context) {
  constexpr uint32_t kBlocks = 1 << 16;
  const Buffer blocks = makeBuffer(context, context.randomWords(size_t{kBlocks} * 16));
  const Buffer constants = makeBuffer(context, context.randomWords(72));
  const Buffer digests = makeBuffer(context, blocks.size / 2);
  const Dispatch dispatch{
      "sha256.comp", {storage(blocks), storage(constants), storage(digests)}, {kBlocks / 128, 1, 1}};
  const auto verify = [=] {
    for (size_t word = 0; word < size_t{kBlocks} * 8; word += 509) {
      const auto expected = compress(&blocks.as<uint32_t>()[word / 8 * 16], constants.as<uint32_t>().data());
      expectNear(digests.as<uint32_t>()[word], expected[word % 8], 0, word);
    }
  };
  return {repeat(context, dispatch), digests, verify};
}

Workload softmax(Context& context) {
  constexpr uint32_t kRows = 1024;
  constexpr uint32_t kColumns = 1000;
  const Buffer scores = makeBuffer(context, context.randomFloats(size_t{kRows} * kColumns));
  const Buffer result = makeBuffer(context, scores.size);
  const Dispatch dispatch{"softmax.comp", {storage(scores), storage(result)}, {kRows, 1, 1}, kColumns};
  return checked(repeat(context, dispatch), result, 1e-6, [=](size_t index) {
    double sum = 0;
    for (const float score : scores.as<float>().subspan(index - index % kColumns, kColumns)) sum += std::exp(score);
    return std::exp(scores.as<float>()[index]) / sum;
  });
}

Workload diffusion(Context& context) {
  constexpr uint32_t kSize = 96;
  const Buffer before = makeBuffer(context, context.randomFloats(size_t{kSize} * kSize * kSize));
  const Buffer after = makeBuffer(context, before.size);
  const Dispatch dispatch{
      "diffusion.comp", {storage(before), storage(after)}, {kSize / 4, kSize / 4, kSize / 4}, kSize};
  return checked(repeat(context, dispatch), after, 1e-5, [=](size_t index) {
    double sum = 0.4 * before.as<float>()[index];
    for (const size_t pitch : {1U, kSize, kSize * kSize}) {
      const size_t along = index / pitch % kSize;
      for (const size_t step : {1U, kSize - 1}) {
        sum += 0.1 * before.as<float>()[index - along * pitch + (along + step) % kSize * pitch];
      }
    }
    return sum;
  });
}

Workload cloth(Context& context) {
  constexpr int kSize = 400;
  const Buffer before = makeBuffer(context, context.randomFloats(size_t{kSize} * kSize * 8));
  const Buffer after = makeBuffer(context, before.size);
  const Dispatch dispatch{"cloth.comp", {storage(before), storage(after)}, {kSize / 10, kSize / 10, 1}, kSize};
  return checked(repeat(context, dispatch), after, 1e-4, [=](size_t index) {
    const glm::ivec2 cell(index / 8 % kSize, index / 8 / kSize);
    const vec4 position = before.as<vec4>()[index / 8 * 2];
    const vec4 velocity = before.as<vec4>()[index / 8 * 2 + 1];
    vec3 force = vec3(0, -9.8F, 0) - 0.25F * vec3(velocity);
    for (int neighbour = 0; neighbour < 9; ++neighbour) {
      const glm::ivec2 other = cell + glm::ivec2(neighbour % 3, neighbour / 3) - 1;
      if (other == cell || other != glm::clamp(other, 0, kSize - 1)) continue;
      const vec3 spring = before.as<vec4>()[(size_t(other.y) * kSize + other.x) * 2] - position;
      force += glm::normalize(spring) * 20.0F * (glm::length(spring) - 0.1F * glm::length(glm::vec2(other - cell)));
    }
    const vec4 newVelocity = velocity + vec4(force * 0.01F, 0);
    return (index % 8 < 4 ? position + vec4(vec3(newVelocity) * 0.01F, 0) : newVelocity)[int(index % 4)];
  });
}

}  // namespace

std::vector<Scene> appliedKernels() {
  return {{"compute/sha256", hashing},
          {"compute/softmax", softmax},
          {"compute/diffusion", diffusion},
          {"compute/cloth", cloth}};
}

}  // namespace bench
