// Buffers so large that 32-bit offsets wrap.
#include <numeric>

#include "huge.hpp"

namespace api {
namespace {

constexpr VkBufferUsageFlags kUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

TEST(HugeBuffer, ItsLastWordsAreReadAndWritten) {
  Gpu gpu;
  ASSERT_EQ(gpu.instance.properties.limits.maxStorageBufferRange, UINT32_MAX - 3) << "whole words, as WebGPU needs";
  if (!hasRoomFor(gpu, 4 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 4 GiB";
  const Buffer buffer = makeUntouchedBuffer(gpu, UINT32_MAX - 3, kUsage);
  const std::span<uint32_t> last = buffer.as<uint32_t>().last(30);
  std::iota(last.begin(), last.end(), 100);
  gpu.compute(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Words { uint words[]; };
    void main() {
      uint id = gl_LocalInvocationIndex, at = 0x3fffffffu - 30 + 3 * id;
      if (id < 10) words[at + 2] = words[at] + words[at + 1];
    })",
              {storage(buffer)});
  for (uint32_t id = 0; id < 10; ++id) EXPECT_EQ(last[3 * id + 2], 201 + 6 * id) << id;
}

TEST(HugeBuffer, AddressSumsAreSixtyFourBitsWide) {
  Gpu gpu;
  if (!hasRoomFor(gpu, 4 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 4 GiB";
  const Buffer buffer = makeUntouchedBuffer(gpu, 4 * kGibibyte + 256, kUsage);
  const std::span<uint32_t> words = buffer.as<uint32_t>();
  std::iota(words.begin(), words.begin() + 16, 100);
  std::iota(words.begin() + kGibibyte, words.end(), 200);
  struct Data {
    uint64_t base;
    uint32_t start = 3 * kGibibyte;
    uint32_t index = kGibibyte / 4;
    std::array<std::array<uint32_t, 16>, 3> seen{};
  };
  const Buffer data = makeBuffer(gpu, std::vector<Data>{{addressOf(gpu, buffer)}});
  gpu.compute(R"(
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(local_size_x = 16) in;
    layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint v[]; };
    layout(binding = 0) buffer Data { uint64_t base; uint start, index, seen[3][16]; };
    void main() {
      uint id = gl_LocalInvocationIndex;
      seen[0][id] = Words(base + uint64_t(start)).v[index + id];
      seen[1][id] = Words(base).v[4 * index + id];
      seen[2][id] = Words(base).v[id % 2 * 4 * index + id];
      Words(base).v[4 * index + 32 + id] = id;
    })",
              {storage(data)});
  for (uint32_t id = 0; id < 16; ++id) {
    const auto& seen = data.as<Data>()[0].seen;
    EXPECT_EQ(seen[0][id], 200 + id);
    EXPECT_EQ(seen[1][id], 200 + id);
    EXPECT_EQ(seen[2][id], 100 + id % 2 * 100 + id);
    EXPECT_EQ(words[kGibibyte + 32 + id], id);
  }
}

TEST(HugeBuffer, AVertexFourGibibytesInHasItsValue) {
  Gpu gpu;
  if (!hasRoomFor(gpu, 4 * kGibibyte)) GTEST_SKIP() << "this machine cannot reserve 4 GiB";
  const Buffer buffer = makeUntouchedBuffer(gpu, 4 * kGibibyte + 8192, kUsage);
  constexpr uint32_t kStride = 2048;
  buffer.as<uint32_t>()[kGibibyte] = 77;
  const auto pixels = gpu.draw(
      {.vertex = R"(
        layout(location = 0) in uint value;
        layout(location = 0) out uint passed;
        void main() { passed = value; gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; })",
       .fragment = R"(
        layout(location = 0) flat in uint passed;
        layout(location = 0) out uint color;
        void main() { color = passed; })",
       .vertexBuffers = {buffer},
       .target = {.format = VK_FORMAT_R32_UINT},
       .pipeline = {.streams = {{kStride, {{VK_FORMAT_R32_UINT, 0}}}}, .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
       .record = [](Commands& commands) { vkCmdDraw(commands, 1, 1, 4 * kGibibyte / kStride, 0); }});
  EXPECT_EQ(pixels.at(0, 0), 77);
}

}  // namespace
}  // namespace api
