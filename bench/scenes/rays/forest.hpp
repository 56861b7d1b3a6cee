// A world for ray tracing, as plain data: hills of 262,144 triangles, with instanced rocks and bushes of cut-out
// leaves.
#pragma once

#include <array>
#include <cstdint>
#include <glm/glm.hpp>
#include <vector>

namespace bench {

struct Forest {
  struct Mesh {
    std::vector<std::array<float, 3>> vertices;
    std::vector<uint32_t> indices;
    bool isOpaque = true;
  };
  struct Placement {
    uint32_t mesh;
    glm::mat4 transform;
  };
  struct Ray {
    glm::vec3 origin;
    float tMax;
    glm::vec3 direction;
    uint32_t unused = 0;
  };

  static constexpr uint32_t kRays = 640 * 360;

  Forest();

  // From a camera, row by row.
  static std::vector<Ray> cameraRays();
  // From just above the ground, anywhere and in any direction.
  static std::vector<Ray> randomRays();
  // From where the camera sees the ground, towards the sun.
  static std::vector<Ray> shadowRays();

  // Whether a leaf is there at a point of its triangle.
  static bool isSolid(double u, double v) {
    return (u - 1.0 / 3) * (u - 1.0 / 3) + (v - 1.0 / 3) * (v - 1.0 / 3) < 0.08;
  }
  // The distance of the nearest hit, or -1, by testing every triangle that is near the ray.
  double trace(const Ray& ray, bool cutsOut) const;

  std::vector<Mesh> meshes;           // The first is the ground. The others lie within 1.5 of their origins.
  std::vector<Placement> placements;  // The first is the ground's.
};

}  // namespace bench
