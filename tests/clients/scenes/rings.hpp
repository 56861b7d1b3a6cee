#pragma once
// The scene that the Direct3D and SDL programs draw with rings.hlsl, and the loop that saves and times it.

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <vector>

constexpr uint32_t kWidth = 1280;
constexpr uint32_t kHeight = 720;
constexpr uint32_t kShadowSize = 1024;
constexpr uint32_t kPatternSize = 256;
constexpr uint32_t kPatternLevels = 9;
constexpr float kSky[] = {0.4F, 0.6F, 0.8F, 1};

struct Vertex {
  std::array<float, 3> position;
  std::array<float, 3> normal;
  std::array<float, 2> uv;
};

/// The floor's six indices, then a ring's.
struct Mesh {
  std::vector<Vertex> vertices = {{{-20, 0, -20}, {0, 1, 0}, {0, 0}},
                                  {{-20, 0, 20}, {0, 1, 0}, {0, 8}},
                                  {{20, 0, -20}, {0, 1, 0}, {8, 0}},
                                  {{20, 0, 20}, {0, 1, 0}, {8, 8}}};
  std::vector<uint32_t> indices = {0, 1, 2, 2, 1, 3};

  Mesh() {
    constexpr uint32_t kAround = 32;
    constexpr uint32_t kAcross = 16;
    for (uint32_t i = 0; i <= kAround; ++i) {
      for (uint32_t j = 0; j <= kAcross; ++j) {
        const float u = float(i) / kAround;
        const float v = float(j) / kAcross;
        const float around = u * 2 * std::numbers::pi_v<float>;
        const float across = v * 2 * std::numbers::pi_v<float>;
        const std::array n = {std::cos(around) * std::cos(across), std::sin(across),
                              std::sin(around) * std::cos(across)};
        const auto at = uint32_t(vertices.size());
        vertices.push_back(
            {{0.7F * std::cos(around) + 0.3F * n[0], 0.3F * n[1], 0.7F * std::sin(around) + 0.3F * n[2]}, n, {u, v}});
        const uint32_t next = at + kAcross + 1;
        if (i < kAround && j < kAcross) indices.insert(indices.end(), {at, at + 1, next, next, at + 1, next + 1});
      }
    }
  }

  [[nodiscard]] uint32_t vertexBytes() const { return vertices.size() * sizeof(Vertex); }
  [[nodiscard]] uint32_t indexBytes() const { return indices.size() * sizeof(uint32_t); }
};

/// The constant buffer of rings.hlsl.
struct Constants {
  std::array<float, 4> placement;
  std::array<float, 4> tint;
};

/// Calls `draw(constants, indexCount, firstIndex)` for the floor and for 48 rings.
void forEachDraw(const Mesh& mesh, int frame, auto draw) {
  const float turn = 0.3F + float(frame) / 100;
  draw(Constants{{0, 0, 0, 0}, {0.8F, 0.8F, 0.8F, turn}}, 6, 0);
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < 8; ++column) {
      const auto x = float(column);
      const auto z = float(row);
      draw(Constants{{x * 2.4F - 8.4F, 1.2F, z * 2.4F - 6, x + z * 0.4F}, {1 - x / 8, 0.3F + z / 8, x / 7, turn}},
           uint32_t(mesh.indices.size() - 6), 6);
    }
  }
}

/// One level of a checkerboard in RGBA8. The levels that are too small for it are its mean.
inline std::vector<uint32_t> patternLevel(uint32_t level) {
  const uint32_t size = kPatternSize >> level;
  std::vector<uint32_t> texels(size * size, 0xffc8c8c8);
  for (uint32_t i = 0; size >= 8 && i < texels.size(); ++i) {
    texels[i] = ((i % size * 8 / size) ^ (i / size * 8 / size)) & 1 ? 0xffffffff : 0xff919191;
  }
  return texels;
}

inline void savePicture(const void* rgba) {
  std::ofstream file("picture.ppm", std::ios::binary);
  file << "P6\n" << kWidth << ' ' << kHeight << "\n255\n";
  for (size_t i = 0; i < size_t{kWidth} * kHeight; ++i) file.write(static_cast<const char*>(rgba) + 4 * i, 3);
}

/// Prints the frames a second. `drawFrame(frame)` lets at most a few frames queue up.
void reportRate(const char* device, auto drawFrame) {
  const auto drawFor = [&](double seconds) {
    const auto start = std::chrono::steady_clock::now();
    for (int frame = 1;; ++frame) {
      drawFrame(frame);
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      if (elapsed.count() > seconds) return frame / elapsed.count();
    }
  };
  drawFor(1);
  std::printf("RESULT rate=%f on %s\n", drawFor(2), device);
}
