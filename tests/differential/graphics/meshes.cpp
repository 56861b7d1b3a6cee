// Random geometry. A mesh takes only a few decisions, and its vertices come from noise.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graphics/scene.hpp"

namespace differential::graphics {
namespace {

/// Few, so that depths often tie.
constexpr float kDepths[] = {0.3F, 0.1F, 0.45F, 0.7F, 0.9F};

enum class Depth : uint8_t { Flat, Sloped, Perspective, Clipped };
constexpr const char* kDepthNames[] = {"flat", "sloped", "in perspective", "through the near and far planes"};

struct Builder {
  Dice& dice;
  VkExtent2D extent;
  Depth depth;
  float flatDepth;
  uint64_t seed;
  uint64_t used = 0;
  Mesh mesh;

  float fraction() { return static_cast<float>(noise(seed, used++) % 4096) / 4096; }

  /// `x` and `y` go from 0 to 1 across the target. They are snapped, so that drivers agree on what is covered.
  void add(float x, float y) {
    const auto snapped = [](float at, float size) { return std::round(at * size * 8) / (4 * size) - 1; };
    const float z = depth == Depth::Flat ? flatDepth : depth == Depth::Clipped ? 2 * fraction() - 0.5F : fraction();
    const float w = depth >= Depth::Perspective ? 0.5F + 2 * fraction() : 1;
    mesh.vertices.push_back({{snapped(x, extent.width) * w, snapped(y, extent.height) * w, z * w, w},
                             {1.9F * x - 0.33F + 0.2F * y, 1.3F * y - 0.21F},
                             static_cast<uint32_t>(noise(seed, used++)),
                             static_cast<uint32_t>(mesh.vertices.size())});
  }

  /// `count` groups of vertices, each group within a square of a random place.
  void scatter(uint32_t count, uint32_t corners) {
    const float size = count > 12 ? dice.pick({0.1F, 0.02F, 0.4F}) : dice.pick({1.0F, 0.3F, 2.5F, 300.0F});
    for (uint32_t group = 0; group < count; ++group) {
      const std::array centre = {fraction(), fraction()};
      for (uint32_t corner = 0; corner < corners; ++corner) {
        const std::array offset = {fraction() - 0.5F, fraction() - 0.5F};
        add(centre[0] + size * offset[0], centre[1] + size * offset[1]);
      }
    }
  }

  /// Now and then there are enough for several geometry jobs.
  uint32_t count() { return dice.between(1, dice.chance(15) ? dice.pick<uint32_t>({300, 300, 300, 2500}) : 8); }
};

void addCover(Builder& b) {
  b.add(0, 0);
  b.add(2, 0);
  b.add(0, 2);
}

void addGrid(Builder& b) {
  const VkRect2D rect = makeRect(b.dice, {{}, b.extent});
  const uint32_t most = b.dice.chance(25) ? 24 : 2;
  const uint32_t columns = b.dice.between(1, most);
  const uint32_t rows = b.dice.between(1, most);
  for (uint32_t y = 0; y <= rows; ++y) {
    for (uint32_t x = 0; x <= columns; ++x) {
      b.add((rect.offset.x + static_cast<float>(rect.extent.width * x) / columns) / b.extent.width,
            (rect.offset.y + static_cast<float>(rect.extent.height * y) / rows) / b.extent.height);
      if (x == columns || y == rows) continue;
      const uint32_t first = y * (columns + 1) + x;
      const uint32_t below = first + columns + 1;
      b.mesh.indices.insert(b.mesh.indices.end(), {first, first + 1, below, below, first + 1, below + 1});
    }
  }
}

void addStrips(Builder& b) {
  const uint32_t count = b.count();
  const uint32_t length = b.dice.between(3, 7);
  b.scatter(count, length);
  for (uint32_t index = 0; count > 1 && index < count * length; ++index) {
    if (index != 0 && index % length == 0) b.mesh.indices.push_back(Mesh::kRestart);
    b.mesh.indices.push_back(index);
  }
}

struct Shape {
  uint32_t weight;
  const char* name;
  VkPrimitiveTopology topology;
  bool isDisjoint;
  void (*add)(Builder&);
};

constexpr Shape kShapes[] = {
    {5, "a triangle over everything", VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, true, addCover},
    {8, "a grid", VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, true, addGrid},
    {10, "triangles", VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, false, [](Builder& b) { b.scatter(b.count(), 3); }},
    {2, "triangle strips", VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, false, addStrips},
    {1, "triangle fans", VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, false, addStrips},
    {1, "lines", VK_PRIMITIVE_TOPOLOGY_LINE_LIST, false, [](Builder& b) { b.scatter(b.count(), 2); }},
    {1, "line strips", VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, false, addStrips},
    {1, "points", VK_PRIMITIVE_TOPOLOGY_POINT_LIST, false, [](Builder& b) { b.scatter(b.count(), 1); }},
};

}  // namespace

Mesh makeMesh(Dice& dice, VkExtent2D extent, bool isDisjoint) {
  const Shape& wanted = dice.row(kShapes);
  const Shape& shape = wanted.isDisjoint || !isDisjoint ? wanted : kShapes[1];
  Builder builder{dice, extent,
                  dice.pick({Depth::Flat, Depth::Flat, Depth::Sloped, Depth::Perspective, Depth::Clipped}),
                  dice.pick(kDepths), dice.below(50)};
  // Clipping moves corners a little, so that thin neighbours might overlap.
  if (isDisjoint) builder.depth = std::min(builder.depth, Depth::Perspective);
  shape.add(builder);
  Mesh& mesh = builder.mesh;
  mesh.topology = shape.topology;
  mesh.description =
      fmt::format("{}, {}: {} vertices, {} indices", shape.name, kDepthNames[static_cast<size_t>(builder.depth)],
                  mesh.vertices.size(), mesh.indices.size());
  return std::move(mesh);
}

}  // namespace differential::graphics
