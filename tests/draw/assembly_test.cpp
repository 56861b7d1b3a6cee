// However a draw is cut into ranges, its primitives and their ids are those that Vulkan defines.
#include "rasterizer/geometry/assembly.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <vector>

namespace pumice::rast {
namespace {

using Indices = std::vector<uint32_t>;
constexpr uint32_t kRestart = ~0U;

DrawState stateOf(VkPrimitiveTopology topology, bool provokingLast = false) {
  return {.provokingLast = provokingLast ? 1U : 0U, .topology = topology, .primitiveRestart = true};
}

DrawCall callOf(const Indices& indices) {
  return {
      .count = static_cast<uint32_t>(indices.size()), .indexBytes = 4, .indices = {indices.data(), indices.size() * 4}};
}

/// The vertex index at each corner of each primitive, assembled `length` positions at a time.
Indices assemble(const DrawState& state, const DrawCall& call, uint32_t length, bool keepAdjacent = false) {
  const auto assembler = std::make_unique<Assembler>();
  Indices result;
  for (DrawRange range{0, std::min(length, call.count)};; range = range.next(state, call, length)) {
    assembler->assemble(state, call, range, keepAdjacent);
    if (assembler->primitiveCount() != 0) {
      EXPECT_EQ(assembler->firstPrimitiveId(), result.size() / assembler->cornersEach());
    }
    for (uint32_t i = 0; i < assembler->primitiveCount() * assembler->cornersEach(); ++i) {
      result.push_back(assembler->vertexIndices()[assembler->corners()[i]]);
    }
    if (range.limit == call.count) return result;
  }
}

TEST(Assembly, StripsAndFansKeepTheirWindingAndProvokingVertex) {
  const DrawCall call{.count = 5, .first = 10};
  EXPECT_EQ(assemble(stateOf(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP), call, 99),
            (Indices{10, 11, 12, 11, 13, 12, 12, 13, 14}));
  EXPECT_EQ(assemble(stateOf(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, true), call, 99),
            (Indices{10, 11, 12, 12, 11, 13, 12, 13, 14}));
  EXPECT_EQ(assemble(stateOf(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN), call, 99),
            (Indices{11, 12, 10, 12, 13, 10, 13, 14, 10}));
  EXPECT_EQ(assemble(stateOf(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, true), call, 99),
            (Indices{10, 11, 12, 10, 12, 13, 10, 13, 14}));
}

TEST(Assembly, AdjacentVerticesAreKeptOnlyOnRequest) {
  const DrawState state = stateOf(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY);
  EXPECT_EQ(assemble(state, {.count = 8}, 99), (Indices{0, 2, 4, 2, 6, 4}));
  EXPECT_EQ(assemble(state, {.count = 8}, 99, true), (Indices{0, 1, 2, 6, 4, 3, 2, 5, 6, 7, 4, 0}));
  EXPECT_EQ(assemble(stateOf(VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY), {.count = 5}, 99),
            (Indices{1, 2, 2, 3}));
}

TEST(Assembly, RestartDropsTheUnfinishedPrimitive) {
  const Indices indices{1, 2, kRestart, 3, 4, 5, 6, kRestart, kRestart, 7, 8, 9};
  EXPECT_EQ(assemble(stateOf(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST), callOf(indices), 99), (Indices{3, 4, 5, 7, 8, 9}));
}

TEST(Assembly, IndicesBeyondTheBufferAreZero) {
  const Indices indices{5, 6, 7, 8};
  DrawCall call = callOf(indices);
  call.count = 6;
  call.vertexOffset = 100;
  EXPECT_EQ(assemble({.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST}, call, 99),
            (Indices{105, 106, 107, 108, 100, 100}));
}

TEST(Assembly, CuttingADrawChangesNothing) {
  std::mt19937 random(1);
  for (uint32_t topology = 0; topology < VK_PRIMITIVE_TOPOLOGY_PATCH_LIST; ++topology) {
    for (const uint32_t spread : {40U, 0xfffffff0U}) {
      Indices indices(300);
      for (uint32_t& index : indices) index = random() % 17 == 0 ? kRestart : random() % spread;
      const DrawState state = stateOf(static_cast<VkPrimitiveTopology>(topology));
      const uint32_t step = PrimitiveShape::of(state.topology, 0).step;
      const Indices whole = assemble(state, callOf(indices), 300, true);
      for (const uint32_t primitives : {1, 2, 7})
        EXPECT_EQ(assemble(state, callOf(indices), primitives * step, true), whole);
    }
  }
}

TEST(Assembly, EachVertexOfAMeshIsListedOnce) {
  for (const uint32_t gap : {1, 101}) {
    Indices indices;
    for (uint32_t i = 0; i < 30; ++i) indices.insert(indices.end(), {i * gap, (i + 1) * gap, (i + 2) * gap});
    const auto assembler = std::make_unique<Assembler>();
    assembler->assemble({.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST}, callOf(indices), {0, 90}, false);
    EXPECT_EQ(assembler->vertexCount(), 32U);
  }
}

}  // namespace
}  // namespace pumice::rast
