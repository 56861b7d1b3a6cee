// Work at the driver's limits, and values that no sane program passes.
#include <cmath>
#include <fstream>
#include <numbers>

#include "harness.hpp"

namespace api {
namespace {

constexpr const char* kPositionShader =
    "layout(location = 0) in vec4 position; void main() { gl_Position = position; }";
constexpr const char* kOneShader = "layout(location = 0) out vec4 color; void main() { color = vec4(1.0 / 255); }";
constexpr uint32_t kOnce = 0x01010101;

using Position = std::array<float, 4>;

/// Each pixel counts the triangles that cover it.
Pixels<uint32_t> countCoverage(Gpu& gpu, const std::vector<Position>& corners) {
  return gpu.draw(
      {.vertex = kPositionShader,
       .fragment = kOneShader,
       .vertexBuffers = {makeBuffer(gpu, corners)},
       .vertexCount = uint32_t(corners.size()),
       .target = {.width = 128, .height = 128},
       .pipeline = {.streams = {{sizeof(Position), {{VK_FORMAT_R32G32B32A32_SFLOAT, 0}}}}, .blend = Blend::Additive}});
}

uint64_t peakKibibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  uint64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes;
}

TEST(HardInput, AFanOfHugeTrianglesCoversEachPixelOnce) {
  Gpu gpu;
  constexpr int kSpokes = 97;
  for (const float radius : {3.0F, 1e3F, 1e6F}) {
    const auto rim = [&](int spoke) {
      const double angle = 2 * std::numbers::pi * (spoke % kSpokes) / kSpokes;
      const auto w = float(1 + spoke % kSpokes % 3);
      return Position{float(std::cos(angle)) * radius * w, float(std::sin(angle)) * radius * w, 0, w};
    };
    std::vector<Position> corners;
    for (int spoke = 0; spoke < kSpokes; ++spoke)
      corners.insert(corners.end(), {{0.1F, -0.3F, 0, 1}, rim(spoke), rim(spoke + 1)});
    EXPECT_EQ(countCoverage(gpu, corners).count(kOnce), 128U * 128) << radius;
  }
}

TEST(HardInput, TrianglesThatAreNotFiniteCoverNoPixelTwiceAndHarmNoOther) {
  Gpu gpu;
  const std::vector<Position> whole{{-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};
  for (const float odd : {NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 1e-42F, 0.0F}) {
    for (size_t component = 0; component < 4; ++component) {
      const Device::Scope scope(gpu);
      std::vector<Position> corners = whole;
      corners[1][component] = odd;
      corners.insert(corners.end(), 3, {odd, odd, odd, odd});
      corners.insert(corners.end(), whole.begin(), whole.end());
      const auto pixels = countCoverage(gpu, corners);
      EXPECT_EQ(pixels.count(kOnce) + pixels.count(2 * kOnce), 128U * 128) << odd << " in component " << component;
    }
  }
}

TEST(HardInput, TheWidestAndTheTallestTargetsAreDrawnToTheirEnds) {
  Gpu gpu;
  for (const VkExtent2D size : {VkExtent2D{16384, 8}, VkExtent2D{8, 16384}}) {
    const auto pixels = gpu.draw({.fragment = kOneShader, .target = {.width = size.width, .height = size.height}});
    EXPECT_EQ(pixels.count(kOnce), 16384U * 8);
  }
}

TEST(HardInput, TenMillionTrianglesInOneDrawNeedBoundedMemory) {
  Gpu gpu;
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const uint64_t before = peakKibibytes();
  const auto pixels = gpu.draw<float>({.vertex = R"(
    void main() {
      int triangle = gl_VertexIndex / 3, corner = gl_VertexIndex % 3;
      vec2 pixel = vec2(triangle % 256, triangle / 256 % 256) + 1.5 * vec2(corner & 1, corner >> 1);
      gl_Position = vec4(pixel / 128 - 1, 0, 1);
    })",
                                       .fragment = "layout(location = 0) out float count; void main() { count = 1; }",
                                       .vertexCount = 3 * 153 * 256 * 256,
                                       .target = {VK_FORMAT_R32_SFLOAT, 256, 256},
                                       .pipeline = {.blend = Blend::Additive}});
  EXPECT_EQ(pixels.count(153), 256U * 256);
  const uint64_t growth = (peakKibibytes() - before) / 1024;
  RecordProperty("mebibytes", int(growth));
  EXPECT_LT(growth, 128U);
}

TEST(HardInput, AThreeGibibyteBufferIsAddressedAtItsEnd) {
  constexpr VkDeviceSize kBytes = 3ULL << 30;
  Gpu gpu;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(gpu.instance.physical, &memory);
  if (memory.memoryHeaps[0].size < 4ULL << 30) GTEST_SKIP() << "the machine has too little memory";
  // Unlike makeBuffer, this touches none of the pages.
  const Buffer huge{gpu.create(vkCreateBuffer, vkDestroyBuffer,
                               VkBufferCreateInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBytes,
                                                  VK_BUFFER_USAGE_STORAGE_BUFFER_BIT}),
                    kBytes};
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu, huge.handle, &needs);
  VkDeviceMemory pages = gpu.allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
  check(vkBindBufferMemory(gpu, huge.handle, pages, 0), "vkBindBufferMemory");
  void* tail = nullptr;
  check(vkMapMemory(gpu, pages, kBytes - 256, 256, 0, &tail), "vkMapMemory");
  const std::span words(static_cast<uint32_t*>(tail), 64);
  std::fill(words.begin(), words.end(), 1000);
  gpu.compute(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Words { uint words[]; };
    void main() { words[uint(words.length()) - 64 + gl_LocalInvocationIndex] += gl_LocalInvocationIndex; })",
              {storage(huge)});
  for (uint32_t index = 0; index < words.size(); ++index) EXPECT_EQ(words[index], 1000 + index);
}

TEST(HardInput, EachInvocationHasItsOwnLargePrivateArray) {
  Gpu gpu;
  const Buffer results = makeBuffer(gpu, 64 * sizeof(uint32_t));
  gpu.compute(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Results { uint results[]; };
    void main() {
      uint id = gl_LocalInvocationIndex, own[16384];
      for (uint i = 0; i < 16384; ++i) own[i] = i * id;
      barrier();
      results[id] = own[16383 - id];
    })",
              {storage(results)});
  for (uint32_t id = 0; id < 64; ++id) EXPECT_EQ(results.as<uint32_t>()[id], (16383 - id) * id);
}

TEST(HardInput, WildIndicesWithoutRobustnessStayInsideTheirResources) {
  Gpu gpu;
  const Buffer words = makeBuffer(gpu, 4096);
  const Image image = makeImage(gpu, {.format = VK_FORMAT_R32_UINT, .width = 4, .height = 4});
  gpu.compute(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Words { uint words[]; };
    layout(binding = 1, r32ui) uniform uimage2D picture;
    shared uint common_[8];
    void main() {
      uint wild = (gl_GlobalInvocationID.x + 1) * 0x9e3779b9u, own[8];
      own[wild] = common_[wild >> 3] = words[wild >> 1];
      imageStore(picture, ivec2(wild, wild >> 9), uvec4(own[wild >> 5]));
      words[wild] = words[wild >> 20] = imageLoad(picture, ivec2(wild >> 7, wild)).x + common_[wild] | 1;
    })",
              {storage(words, 1024, 1024), storage(image)}, {64, 1, 1});
  const std::span<uint32_t> all = words.as<uint32_t>();
  EXPECT_EQ(std::count(all.begin(), all.begin() + 256, 0) + std::count(all.begin() + 512, all.end(), 0), 768);
}

TEST(HardInput, WildVertexIndicesDoNotStopTheDraw) {
  Gpu gpu;
  const Buffer indices = makeBuffer(gpu, std::vector<uint32_t>{0xfffffff0, 0xfffffff0, 0x7fffffff, 0, 1, 2});
  const auto pixels = gpu.draw({.vertex = kPositionShader,
                                .fragment = kOneShader,
                                .vertexBuffers = {makeBuffer(gpu, std::vector<float>{-1, -1, 3, -1, -1, 3})},
                                .pipeline = {.streams = {{8, {{VK_FORMAT_R32G32_SFLOAT, 0}}}}},
                                .record = [&](Commands& commands) {
                                  vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
                                  vkCmdDrawIndexed(commands, 6, 1, 0, 0, 0);
                                }});
  EXPECT_EQ(pixels.count(kOnce), 256U);
}

}  // namespace
}  // namespace api
