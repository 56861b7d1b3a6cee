// Which samples points, lines and triangles cover. Each fragment adds one, so a pixel counts what covers it.
#include <rapidcheck.h>

#include <cmath>

#include "harness.hpp"

namespace api {
namespace {

using Position = std::array<float, 4>;
constexpr uint32_t kSide = 128;

// Four tiles, and clip coordinates that are exact for any point on the sub-pixel grid.
Position atPixel(float x, float y) { return {x * 2 / kSide - 1, y * 2 / kSide - 1, 0.5F, 1}; }

Draw counting(Gpu& gpu, const std::vector<Position>& positions,
              VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST) {
  return {.vertex = "layout(location = 0) in vec4 p; void main() { gl_Position = p; gl_PointSize = 5; }",
          .fragment = "layout(location = 0) out vec4 count; void main() { count = vec4(1); }",
          .vertexBuffers = {makeBuffer(gpu, positions)},
          .vertexCount = static_cast<uint32_t>(positions.size()),
          .target = {.format = VK_FORMAT_R32_SFLOAT, .width = kSide, .height = kSide},
          .pipeline = {
              .streams = {{16, {{VK_FORMAT_R32G32B32A32_SFLOAT, 0}}}}, .topology = topology, .blend = Blend::Additive}};
}

// In 256ths of a pixel.
struct Point {
  int64_t x;
  int64_t y;
};

using Triangle = std::array<Point, 3>;

bool covers(Triangle corners, Point sample) {
  const auto side = [](Point a, Point b, Point p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); };
  if (side(corners[0], corners[1], corners[2]) < 0) std::swap(corners[1], corners[2]);
  for (size_t i = 0; i < 3; ++i) {
    const Point a = corners[i];
    const Point b = corners[(i + 1) % 3];
    const bool isTopOrLeft = b.y < a.y || (b.y == a.y && b.x > a.x);
    if (side(a, b, sample) < (isTopOrLeft ? 0 : 1)) return false;
  }
  return true;
}

// Tiny to far larger than the target. Half have their corners on a coarse grid, so that many samples lie on edges.
Triangle anyTriangle() {
  const int64_t pixels = *rc::gen::element(1, 3, 7, 20, 45, 90, 200, 3000);
  const int64_t grid = *rc::gen::element(~0, ~31);
  const auto within = [&](int64_t reach) {
    return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, reach * 256)) & grid;
  };
  const Point centre{within(kSide), within(kSide)};
  Triangle triangle;
  for (Point& corner : triangle) {
    corner = {centre.x + within(2 * pixels) - pixels * 256, centre.y + within(2 * pixels) - pixels * 256};
  }
  return triangle;
}

void addCoverage(const Triangle& triangle, const std::vector<Point>& locations, std::vector<float>& pixels) {
  const auto first = [&](int64_t Point::*axis) {
    return std::max<int64_t>(std::ranges::min(triangle, {}, axis).*axis / 256, 0);
  };
  const auto last = [&](int64_t Point::*axis) {
    return std::min<int64_t>(std::ranges::max(triangle, {}, axis).*axis / 256, kSide - 1);
  };
  for (int64_t y = first(&Point::y), lastY = last(&Point::y); y <= lastY; ++y) {
    for (int64_t x = first(&Point::x), lastX = last(&Point::x); x <= lastX; ++x) {
      for (const Point at : locations) {
        if (covers(triangle, {x * 256 + at.x * 16, y * 256 + at.y * 16}))
          pixels[y * kSide + x] += 1 / float(locations.size());
      }
    }
  }
}

TEST(Coverage, TrianglesFollowTheTopLeftRuleAtEverySample) {
  const std::vector<std::vector<Point>> standardLocations{
      {{8, 8}},
      {{6, 2}, {14, 6}, {2, 10}, {10, 14}},
      {{9, 5}, {7, 11}, {13, 9}, {5, 3}, {3, 13}, {1, 7}, {11, 15}, {15, 1}}};
  Gpu gpu;
  EXPECT_TRUE(rc::check([&] {
    const Device::Scope scope(gpu);
    const std::vector<Point>& locations = standardLocations[*rc::gen::element(0, 1, 2)];
    std::vector<Position> positions;
    std::vector<float> expected(kSide * kSide);
    for (int count = *rc::gen::inRange(1, 20); count > 0; --count) {
      const Triangle triangle = anyTriangle();
      for (const Point corner : triangle) positions.push_back(atPixel(float(corner.x) / 256, float(corner.y) / 256));
      addCoverage(triangle, locations, expected);
    }
    Draw draw = counting(gpu, positions);
    draw.target.samples = static_cast<VkSampleCountFlagBits>(locations.size());
    return gpu.draw<float>(draw).texels == expected;
  }));
}

TEST(Coverage, AMeshThatIsClippedEverywhereIsWatertight) {
  // A floor that runs from behind the eye to the far distance, and far to either side, under a steep view.
  constexpr int kCells = 24;
  const auto corner = [](int column, int row) {
    const auto spread = [](int i) { return std::sinh((float(i) - kCells / 2.0F) * 0.7F) * 0.3F; };
    const float x = spread(column) + 0.02F * std::sin(float(row * 7));
    const float y = spread(row) + 0.02F * std::sin(float(column * 5));
    const float w = 1 + 0.4F * y + 0.1F * x;
    return Position{x, y, w - 0.01F, w};
  };
  std::vector<Position> positions;
  for (int row = 0; row < kCells; ++row) {
    for (int column = 0; column < kCells; ++column) {
      positions.insert(positions.end(),
                       {corner(column, row), corner(column + 1, row), corner(column, row + 1), corner(column + 1, row),
                        corner(column + 1, row + 1), corner(column, row + 1)});
    }
  }
  Gpu gpu;
  Draw draw = counting(gpu, positions);
  draw.target.samples = VK_SAMPLE_COUNT_4_BIT;
  EXPECT_EQ(gpu.draw<float>(draw).count(1), kSide * kSide);
}

TEST(Coverage, HugeTrianglesDrawAndThoseThatAreNotFiniteDoNot) {
  std::vector<Position> positions{{-1e12F, -1e12F, 0, 1}, {1e12F, -1e12F, 0, 1}, {0, 1e12F, 0, 1}};
  for (const Position& bad :
       std::vector<Position>{{NAN, 0, 0, 1}, {0, 0, 0, NAN}, {INFINITY, 0, 0, 1}, {0, 0, 0, 0}, {-1, -1, 0, 1}}) {
    positions.insert(positions.end(), {{-1, -1, 0, 1}, {1, -1, 0, 1}, bad});
  }
  Gpu gpu;
  EXPECT_EQ(gpu.draw<float>(counting(gpu, positions)).count(1), kSide * kSide);
}

TEST(Coverage, PointsAreSquares) {
  Gpu gpu;
  const auto pixels = gpu.draw<float>(
      counting(gpu, {atPixel(64, 63.5), atPixel(0.5, 10.5), atPixel(-1, 40)}, VK_PRIMITIVE_TOPOLOGY_POINT_LIST));
  EXPECT_EQ(pixels.count(1), 25U + 15);
  EXPECT_EQ((std::vector{pixels.at(61, 61), pixels.at(65, 65), pixels.at(66, 65)}), (std::vector<float>{1, 1, 0}));
}

TEST(Coverage, ALongLineHasNoGapAndNoOverlap) {
  Gpu gpu;
  for (const float endY : {20.5F, 33.3F, 61.7F}) {
    const Device::Scope scope(gpu);
    // A line of slope 3/4 and width 4 is 5 pixels tall, and no slope here is steeper.
    Draw draw = counting(gpu, {atPixel(-50, 20.5), atPixel(170, endY)}, VK_PRIMITIVE_TOPOLOGY_LINE_LIST);
    draw.pipeline.edit = [](GraphicsState& state) { state.raster.lineWidth = 4; };
    const auto pixels = gpu.draw<float>(draw);
    EXPECT_EQ(pixels.count(0) + pixels.count(1), kSide * kSide);
    for (uint32_t x = 0; x < kSide; ++x) {
      float covered = 0;
      for (uint32_t y = 0; y < kSide; ++y) covered += pixels.at(x, y);
      EXPECT_TRUE(covered == 4 || covered == 5) << covered << " in column " << x;
    }
  }
}

TEST(Coverage, WideLinesStayInTheViewport) {
  Gpu gpu;
  Draw draw = counting(gpu, {{-1, 0, 0, 1}, {1, 0, 0, 1}}, VK_PRIMITIVE_TOPOLOGY_LINE_LIST);
  draw.pipeline.edit = [](GraphicsState& state) { state.raster.lineWidth = 100; };
  draw.record = [](Commands& commands) {
    const VkViewport viewport{0, 0, 32, 16, 0, 1};
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdDraw(commands, 2, 1, 0, 0);
  };
  EXPECT_EQ(gpu.draw<float>(draw).count(1), 32U * 16);
}

TEST(Coverage, BresenhamStripHasOnePixelAStepAndItsStippleRunsOn) {
  VkPhysicalDeviceLineRasterizationFeaturesEXT features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_EXT,
      .bresenhamLines = VK_TRUE,
      .stippledBresenhamLines = VK_TRUE};
  Gpu gpu({.extensions = {VK_EXT_LINE_RASTERIZATION_EXTENSION_NAME}, .features = &features});
  Draw draw =
      counting(gpu, {atPixel(0.5, 0.5), atPixel(50.5, 20.5), atPixel(60.5, 98.5)}, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP);
  VkPipelineRasterizationLineStateCreateInfoEXT lines{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT,
      .lineRasterizationMode = VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT,
      .lineStippleFactor = 2,
      .lineStipplePattern = 0x001f};
  draw.pipeline.edit = [&](GraphicsState& state) { state.raster.pNext = &lines; };
  EXPECT_EQ(gpu.draw<float>(draw).count(1), 50U + 78);
  lines.stippledLineEnable = VK_TRUE;
  EXPECT_EQ(gpu.draw<float>(draw).count(1), 40U);

  // A restart begins the pattern anew, even at the vertex where the last strip ended.
  const Buffer indices = makeBuffer(gpu, std::vector<uint32_t>{0, 1, UINT32_MAX, 1, 2});
  draw.pipeline.edit = [&](GraphicsState& state) {
    state.raster.pNext = &lines;
    state.assembly.primitiveRestartEnable = VK_TRUE;
  };
  draw.record = [&](Commands& commands) {
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, 5, 1, 0, 0, 0);
  };
  EXPECT_EQ(gpu.draw<float>(draw).count(1), 20U + 30);
}

}  // namespace
}  // namespace api
