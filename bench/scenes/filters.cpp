// Kernels that filter one storage image into another.
#include <algorithm>
#include <array>
#include <glm/glm.hpp>

#include "scenes/kernel.hpp"

namespace bench {
namespace {

using glm::ivec2;
using glm::vec4;
using Neighbours = std::function<vec4(int dx, int dy)>;

constexpr ivec2 kSize(1280, 720);

// `reference` gives a pixel's result from its neighbours.
Workload filter(Context& context, const char* shader, uint32_t tile, vec4 (*reference)(const Neighbours&)) {
  const ImageInfo info{
      .width = kSize.x,
      .height = kSize.y,
      .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  const Image source = makeImage(context, info);
  const Image result = makeImage(context, info);
  const std::vector<uint32_t> pixels = context.randomWords(size_t{info.width} * info.height);
  writeImage(context, source, pixels);
  const Buffer output = makeBuffer(context, pixels.size() * 4);
  const Kernel kernel(context, shader, {storage(source), storage(result)});
  const auto record = [=](Commands& commands) {
    kernel.dispatch(commands, {info.width / tile, info.height / tile, 1});
    commands.barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
    commands.copy(result, output);
  };
  const auto verify = [=] {
    for (size_t index = 0; index < pixels.size(); index += 37) {
      const vec4 expected = reference([&](int dx, int dy) {
        const ivec2 at = glm::clamp(ivec2(index % kSize.x, index / kSize.x) + ivec2(dx, dy), ivec2(0), kSize - 1);
        return glm::unpackUnorm4x8(pixels[at.y * kSize.x + at.x]);
      });
      const vec4 actual = glm::unpackUnorm4x8(output.as<uint32_t>()[index]);
      for (int channel = 0; channel < 4; ++channel) expectNear(actual[channel], expected[channel], 1 / 255.0, index);
    }
  };
  return {repeat(context, record), output, verify};
}

vec4 blur(const Neighbours& at) {
  constexpr std::array<float, 5> kWeights{1, 4, 6, 4, 1};
  vec4 sum(0);
  for (int tap = 0; tap < 25; ++tap) sum += at(tap % 5 - 2, tap / 5 - 2) * kWeights[tap % 5] * kWeights[tap / 5];
  return sum / 256.0F;
}

vec4 edges(const Neighbours& at) {
  glm::vec2 gradient(0);
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      gradient += glm::dot(at(x, y), vec4(1, 1, 1, 0)) / 3 * glm::vec2(x * (2 - std::abs(y)), y * (2 - std::abs(x)));
    }
  }
  return vec4(glm::length(gradient) / 6);
}

}  // namespace

std::vector<Scene> imageKernels() {
  return {{"compute/blur", [](Context& context) { return filter(context, "blur.comp", 8, blur); }},
          {"compute/edges", [](Context& context) { return filter(context, "edges.comp", 16, edges); }}};
}

}  // namespace bench
