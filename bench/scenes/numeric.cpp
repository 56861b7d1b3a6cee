// Floating-point kernels. Each is checked against the same sums on the host, for a spread of its results.
#include <algorithm>
#include <complex>
#include <glm/glm.hpp>
#include <glm/gtc/packing.hpp>
#include <numbers>

#include "scenes/kernel.hpp"

namespace bench {
namespace {

using glm::vec2;
using glm::vec3;
using glm::vec4;
using Repeat = Step (*)(Context&, const Dispatch&);

Workload matrixProduct(Context& context, const char* shader, uint32_t tile) {
  constexpr uint32_t kSize = 384;
  const Buffer a = makeBuffer(context, context.randomFloats(size_t{kSize} * kSize));
  const Buffer b = makeBuffer(context, context.randomFloats(size_t{kSize} * kSize));
  const Buffer c = makeBuffer(context, a.size);
  const Dispatch dispatch{shader, {storage(a), storage(b), storage(c)}, {kSize / tile, kSize / tile, 1}, kSize};
  return checked(repeat(context, dispatch), c, 1e-3, [=](size_t index) {
    double sum = 0;
    for (size_t k = 0; k < kSize; ++k) {
      sum += a.as<float>()[index / kSize * kSize + k] * b.as<float>()[k * kSize + index % kSize];
    }
    return sum;
  });
}

Workload nBody(Context& context, uint32_t count, Repeat repeatDispatch) {
  const Buffer bodies = makeBuffer(context, context.randomFloats(size_t{count} * 4));
  const Buffer accelerations = makeBuffer(context, bodies.size);
  const Dispatch dispatch{"nbody.comp", {storage(bodies), storage(accelerations)}, {count / 256, 1, 1}, count};
  return checked(repeatDispatch(context, dispatch), accelerations, 0.05, [=](size_t index) {
    double sum = 0;
    for (const vec4 other : bodies.as<vec4>()) {
      const vec4 offset(vec3(other - bodies.as<vec4>()[index / 4]), 0);
      sum += offset[int(index % 4)] * other.w * std::pow(glm::dot(offset, offset) + 0.01, -1.5);
    }
    return sum;
  });
}

Workload fourier(Context& context) {
  constexpr uint32_t kRows = 1024;
  constexpr size_t kLength = 512;
  const Buffer signal = makeBuffer(context, context.randomFloats(kRows * kLength * 2));
  const Buffer spectrum = makeBuffer(context, signal.size);
  const Dispatch dispatch{"fft.comp", {storage(signal), storage(spectrum)}, {kRows, 1, 1}};
  // Vulkan allows sin and cos an error of 2^-11, and results are about 13 in size.
  return checked(repeat(context, dispatch), spectrum, 0.1, [=](size_t index) {
    const size_t frequency = index / 2 % kLength;
    std::complex<double> sum;
    for (size_t k = 0; k < kLength; ++k) {
      const vec2 value = signal.as<vec2>()[index / 2 - frequency + k];
      sum += std::complex<double>(value.x, value.y) *
             std::polar(1.0, -2 * std::numbers::pi * double(k * frequency) / kLength);
    }
    return index % 2 ? sum.imag() : sum.real();
  });
}

// Rows have 4 to 27 entries, near the diagonal as in a mesh.
Workload sparseProduct(Context& context) {
  constexpr uint32_t kRows = 1 << 17;
  std::vector<uint32_t> starts{0};
  std::vector<uint32_t> columns;
  for (uint32_t row = 0; row < kRows; ++row) {
    for (uint32_t count = 4 + context.randomBits() % 24; count > 0; --count) {
      columns.push_back((row + context.randomBits() % 4096 - 2048) % kRows);
    }
    starts.push_back(uint32_t(columns.size()));
  }
  const Buffer startBuffer = makeBuffer(context, starts);
  const Buffer columnBuffer = makeBuffer(context, columns);
  const Buffer values = makeBuffer(context, context.randomFloats(columns.size()));
  const Buffer x = makeBuffer(context, context.randomFloats(kRows));
  const Buffer y = makeBuffer(context, x.size);
  const Dispatch dispatch{"sparse.comp",
                          {storage(startBuffer), storage(columnBuffer), storage(values), storage(x), storage(y)},
                          {kRows / 64, 1, 1}};
  return checked(repeat(context, dispatch), y, 1e-4, [=](size_t row) {
    double sum = 0;
    for (uint32_t i = starts[row]; i < starts[row + 1]; ++i) {
      sum += values.as<float>()[i] * x.as<float>()[columnBuffer.as<uint32_t>()[i]];
    }
    return sum;
  });
}

Workload halfFloatProduct(Context& context) {
  require(context.features12.shaderFloat16, "half floats");
  constexpr uint32_t kRows = 2048;
  constexpr uint32_t kColumns = 2048;
  const auto randomHalves = [&](size_t count) {
    const Buffer buffer = makeBuffer(context, count * 2);
    for (uint16_t& half : buffer.as<uint16_t>()) half = glm::packHalf1x16(context.random(-1, 1));
    return buffer;
  };
  const Buffer weights = randomHalves(size_t{kRows} * kColumns);
  const Buffer x = randomHalves(kColumns);
  const Buffer y = makeBuffer(context, kRows * sizeof(float));
  const Dispatch dispatch{"matvec_half.comp", {storage(weights), storage(x), storage(y)}, {kRows, 1, 1}, kColumns};
  return checked(repeat(context, dispatch), y, 0.1, [=](size_t row) {
    double sum = 0;
    for (size_t i = 0; i < kColumns; ++i) {
      sum += glm::unpackHalf1x16(weights.as<uint16_t>()[row * kColumns + i]) * glm::unpackHalf1x16(x.as<uint16_t>()[i]);
    }
    return sum;
  });
}

// As in traversal.comp.
struct Node {
  vec3 lower;
  uint32_t first;
  vec3 upper;
  uint32_t count;
};

// Halves each box along its longest side, which reorders the spheres.
std::vector<Node> buildHierarchy(std::vector<vec4>& spheres) {
  std::vector<Node> nodes{{.count = uint32_t(spheres.size())}};
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node node{vec3(10), nodes[index].first, vec3(-10), nodes[index].count};
    const std::span<vec4> members = std::span(spheres).subspan(node.first, node.count);
    for (const vec4 sphere : members) {
      node.lower = glm::min(node.lower, vec3(sphere) - sphere.w);
      node.upper = glm::max(node.upper, vec3(sphere) + sphere.w);
    }
    if (node.count > 4) {
      const vec3 size = node.upper - node.lower;
      const int axis = size.x > std::max(size.y, size.z) ? 0 : 1 + int(size.z > size.y);
      std::stable_sort(members.begin(), members.end(), [&](vec4 a, vec4 b) { return a[axis] < b[axis]; });
      nodes.push_back({.first = node.first, .count = node.count / 2});
      nodes.push_back({.first = node.first + node.count / 2, .count = node.count - node.count / 2});
      node.first = uint32_t(nodes.size() - 2);
      node.count = 0;
    }
    nodes[index] = node;
  }
  return nodes;
}

Workload traversal(Context& context, uint32_t size, Repeat repeatDispatch) {
  std::vector<vec4> spheres(4096);
  for (vec4& sphere : spheres) {
    sphere = {context.random(-1, 1), context.random(-1, 1), context.random(-1, 1), context.random(0.01F, 0.03F)};
  }
  const Buffer nodes = makeBuffer(context, buildHierarchy(spheres));
  const Buffer distances = makeBuffer(context, sizeof(float) * size * size);
  const Dispatch dispatch{"traversal.comp",
                          {storage(nodes), storage(makeBuffer(context, spheres)), storage(distances)},
                          {size / 8, size / 4, 1},
                          size};
  return checked(repeatDispatch(context, dispatch), distances, 1e-3, [=](size_t index) {
    const vec3 ray = glm::normalize(vec3((vec2(index % size, index / size) + 0.5F) / float(size) - 0.5F, 1));
    float nearest = 10;
    for (const vec4 sphere : spheres) {
      const vec3 centre = vec3(sphere) + vec3(0, 0, 2.5F);
      const vec3 aside = centre - glm::dot(centre, ray) * ray;
      const float inside = sphere.w * sphere.w - glm::dot(aside, aside);
      if (inside > 0) nearest = std::min(nearest, glm::dot(centre, ray) - std::sqrt(inside));
    }
    return nearest;
  });
}

Workload limited(Workload workload) {
  workload.maxSteps = kMaxNewPipelines;
  return workload;
}

}  // namespace

std::vector<Scene> numericKernels() {
  return {
      {"compute/matmul", [](Context& context) { return matrixProduct(context, "matmul.comp", 16); }},
      {"compute/matmul-blocked", [](Context& context) { return matrixProduct(context, "matmul_blocked.comp", 32); }},
      {"compute/nbody", [](Context& context) { return nBody(context, 4096, repeat); }},
      {"compute/fft", fourier},
      {"compute/sparse", sparseProduct},
      {"compute/half-float", halfFloatProduct},
      {"compute/traversal", [](Context& context) { return traversal(context, 384, repeat); }},
      {"pipeline/new-nbody", [](Context& context) { return limited(nBody(context, 256, repeatWithNewPipelines)); }},
      {"pipeline/new-traversal",
       [](Context& context) { return limited(traversal(context, 8, repeatWithNewPipelines)); }}};
}

}  // namespace bench
