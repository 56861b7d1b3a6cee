#include "rasterizer/tiles/plane_copy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "rasterizer/tiles/tile_layout.hpp"

namespace pumice::rast {
namespace {

TEST(PlaneCopy, PixelIndicesAndCoordinatesAreInverses) {
  for (int32_t index = 0; index < kTileWidth * kTileHeight; ++index)
    ASSERT_EQ(pixelIndex(pixelX(index), pixelY(index)), index);
}

TEST(PlaneCopy, MovesTheTexelsOfTheBoxAndNoOthers) {
  std::mt19937 random(1);
  for (const uint32_t bytes : {1, 2, 3, 4, 6, 8, 12, 16}) {
    for (const PixelBox& box : {PixelBox{0, 0, 63, 63}, PixelBox{3, 5, 41, 22}, PixelBox{5, 7, 6, 7}}) {
      const size_t pitch = size_t{kTileWidth} * bytes + 5;
      std::vector<std::byte> image(pitch * kTileHeight);
      std::ranges::generate(image, [&] { return static_cast<std::byte>(random()); });
      std::vector<std::byte> planes(size_t{4} * kPlaneBytes, std::byte{0xff});
      std::vector<std::byte> stored(image.size());
      loadPlanes({image.data(), pitch, bytes, planes.data(), box});
      storePlanes({stored.data(), pitch, bytes, planes.data(), box});

      std::vector<std::byte> expected(image.size());
      for (int32_t y = box.minY; y <= box.maxY; ++y) {
        const size_t first = y * pitch + size_t{bytes} * box.minX;
        std::copy_n(image.begin() + first, (box.maxX - box.minX + 1) * bytes, expected.begin() + first);
        uint32_t word = 0;
        std::memcpy(&word, &image[first], std::min(bytes, 4U));
        EXPECT_EQ(std::memcmp(&word, &planes[size_t{4} * pixelIndex(box.minX, y)], 4), 0);
      }
      EXPECT_TRUE(stored == expected) << bytes << " bytes";
    }
  }
}

}  // namespace
}  // namespace pumice::rast
