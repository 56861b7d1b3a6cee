#include "scenes/rays/forest.hpp"

#include <cmath>
#include <functional>
#include <glm/gtc/matrix_transform.hpp>
#include <numbers>
#include <random>

namespace bench {
namespace {

using glm::dvec3;
using glm::vec2;
using glm::vec3;

constexpr float kPi = std::numbers::pi_v<float>;
constexpr float kReach = 60;  // Of the ground, to each side.
constexpr float kFar = 1000;

class Random {
 public:
  float between(float low, float high) { return low + (high - low) * float(generator_() >> 8) * 0x1p-24F; }
  vec3 direction() {
    const float y = between(-1, 1);
    const float angle = between(0, 2 * kPi);
    return {std::sqrt(1 - y * y) * std::cos(angle), y, std::sqrt(1 - y * y) * std::sin(angle)};
  }
  vec2 place() { return vec2{between(-kReach, kReach), between(-kReach, kReach)}; }

 private:
  std::mt19937 generator_{1};
};

vec3 groundAt(vec2 p) {
  return {p.x, 2 * std::sin(p.x * 0.15F) * std::cos(p.y * 0.11F) + 0.2F * std::sin(p.x * 1.3F + p.y * 0.9F), p.y};
}

// `surface` takes coordinates from 0 to 1.
Forest::Mesh grid(uint32_t columns, uint32_t rows, const std::function<vec3(vec2)>& surface) {
  Forest::Mesh mesh;
  for (uint32_t y = 0; y <= rows; ++y) {
    for (uint32_t x = 0; x <= columns; ++x) {
      const vec3 p = surface(vec2(x, y) / vec2(columns, rows));
      mesh.vertices.push_back({p.x, p.y, p.z});
      const uint32_t i = y * (columns + 1) + x;
      if (x < columns && y < rows)
        mesh.indices.insert(mesh.indices.end(), {i, i + 1, i + columns + 1, i + 1, i + columns + 2, i + columns + 1});
    }
  }
  return mesh;
}

vec3 rockAt(vec2 p) {
  const vec3 n(std::sin(p.y * kPi) * std::cos(p.x * 2 * kPi), std::cos(p.y * kPi),
               std::sin(p.y * kPi) * std::sin(p.x * 2 * kPi));
  return n * (1 + 0.15F * std::sin(5 * n.x + 3 * n.y) * std::cos(7 * n.z));
}

Forest::Mesh bush(Random& random) {
  Forest::Mesh mesh{.isOpaque = false};
  for (uint32_t leaf = 0; leaf < 600; ++leaf) {
    const float distance = random.between(0.4F, 1.2F);
    const vec3 centre = random.direction() * distance;
    for (uint32_t corner = 0; corner < 3; ++corner) {
      const vec3 p = centre + random.direction() * 0.2F;
      mesh.indices.push_back(uint32_t(mesh.vertices.size()));
      mesh.vertices.push_back({p.x, p.y, p.z});
    }
  }
  return mesh;
}

double traceMesh(const Forest::Mesh& mesh, dvec3 origin, dvec3 direction, double nearest, bool cutsOut) {
  const auto vertex = [&](size_t index) {
    const auto& [x, y, z] = mesh.vertices[mesh.indices[index]];
    return dvec3(x, y, z);
  };
  for (size_t first = 0; first < mesh.indices.size(); first += 3) {
    const dvec3 along = vertex(first + 1) - vertex(first);
    const dvec3 across = vertex(first + 2) - vertex(first);
    const dvec3 normal = cross(along, across);
    const dvec3 moment = cross(vertex(first) - origin, direction);
    const double scale = 1 / dot(normal, direction);
    const double u = dot(moment, across) * scale;
    const double v = -dot(moment, along) * scale;
    const double t = dot(vertex(first) - origin, normal) * scale;
    if (u >= 0 && v >= 0 && u + v <= 1 && t > 0 && t < nearest && (!cutsOut || Forest::isSolid(u, v))) nearest = t;
  }
  return nearest;
}

}  // namespace

Forest::Forest() {
  Random random;
  meshes = {grid(512, 256, [](vec2 p) { return groundAt((2.0F * p - 1.0F) * kReach); }), grid(64, 48, rockAt),
            bush(random)};
  placements.push_back({0, glm::mat4(1)});
  for (uint32_t i = 0; i < 1500; ++i) {
    const bool isBush = i % 3 == 0;
    const float size = isBush ? random.between(0.8F, 1.6F) : random.between(0.3F, 1.2F);
    glm::mat4 transform = translate(glm::mat4(1), groundAt(random.place()) + vec3(0, isBush ? size : 0, 0));
    transform = rotate(transform, float(i), random.direction());
    placements.push_back({isBush ? 2U : 1U, scale(transform, vec3(size))});
  }
}

std::vector<Forest::Ray> Forest::cameraRays() {
  std::vector<Ray> rays;
  for (uint32_t y = 0; y < 360; ++y) {
    for (uint32_t x = 0; x < 640; ++x)
      rays.push_back({{0.3F, 12, -kReach}, kFar, normalize(vec3(float(x) - 319.5F, -40 - float(y), 500))});
  }
  return rays;
}

std::vector<Forest::Ray> Forest::randomRays() {
  Random random;
  std::vector<Ray> rays;
  for (uint32_t i = 0; i < kRays; ++i)
    rays.push_back({groundAt(random.place()) + vec3(0, 1.5F, 0), kFar, random.direction()});
  return rays;
}

std::vector<Forest::Ray> Forest::shadowRays() {
  std::vector<Ray> rays = cameraRays();
  for (Ray& ray : rays) {
    const vec3 flat = ray.origin - ray.direction * (ray.origin.y / ray.direction.y);
    ray = {groundAt({flat.x, flat.z}) + vec3(0, 0.05F, 0), kFar, normalize(vec3(0.7F, 0.5F, 0.4F))};
  }
  return rays;
}

double Forest::trace(const Ray& ray, bool cutsOut) const {
  double nearest = ray.tMax;
  for (const Placement& placement : placements) {
    const glm::dmat4 toObject = inverse(glm::dmat4(placement.transform));
    const dvec3 origin(toObject * glm::dvec4(ray.origin, 1));
    const dvec3 direction(toObject * glm::dvec4(ray.direction, 0));
    const Mesh& mesh = meshes[placement.mesh];
    if (placement.mesh == 0 || length(cross(origin, normalize(direction))) < 1.5)
      nearest = traceMesh(mesh, origin, direction, nearest, cutsOut && !mesh.isOpaque);
  }
  return nearest < ray.tMax ? nearest : -1;
}

}  // namespace bench
