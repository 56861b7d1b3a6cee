// Meshes, the objects that place them, and the camera and lights of the 3D scenes.
#pragma once

#include <array>

#include "scenes/frames.hpp"
#include "scenes/textures.hpp"

namespace bench {

struct Vertex {
  vec3 position;
  vec3 normal;
  vec3 tangent;
  vec2 uv;
};

struct Mesh {
  Buffer vertices;
  Buffer indices;

  void bind(Commands& commands) const;
  void draw(Commands& commands, uint32_t instances = 1) const;
};

// A grid of quads over a function of u and v from 0 to 1. Its front is the side of the cross product of du and dv.
Mesh makeSurface(Context& context, glm::uvec2 quads, vec2 textureRepeats, const std::function<vec3(vec2)>& shape);
Mesh makeSphere(Context& context, glm::uvec2 quads);
Mesh makeKnot(Context& context, glm::uvec2 quads);
Mesh makeFloor(Context& context, float size);
vec3 onSphere(vec2 uv);

// As in mesh_outputs.glsl.
struct Placement {
  mat4 model;
  vec3 tint;
  uint32_t material;
};

struct Object {
  Mesh mesh;
  vec3 position{0};
  float scale = 1;
  vec3 tint{1};
  float spin = 0;  // In radians a second.
  uint32_t material = 0;

  Placement at(float time) const;
};

vec3 randomTint(Context& context);

// As in frame.glsl.
struct FrameUniforms {
  struct Light {
    vec3 position;
    float radius;
    vec4 color;
  };
  mat4 viewProjection;
  mat4 inverseViewProjection;
  mat4 shadowMatrix;
  vec3 eye;
  float time;
  vec3 sun;
  uint32_t lightCount;
  std::array<Light, 16> lights;
};

class World {
 public:
  explicit World(Context& context);

  // Moves the camera and the lights.
  FrameUniforms& update(float time) const;
  // Draws the objects with the bound pipeline, whose vertex shader takes a Placement as push constants.
  void draw(Commands& commands, float time) const;
  // For a vertex shader that includes mesh_outputs.glsl. The frame is set 0, and `sets` follow it.
  GraphicsInfo describePipeline(Context& context, const std::string& vertex, const std::string& fragment,
                                const std::vector<Set>& sets) const;

  Buffer uniforms;
  Set frame;
  float aspect;
  vec3 eye{0, 7, 11};
  vec3 focus{0, 0, 0.5F};
  vec3 sun = glm::normalize(vec3(0.6F, 0.7F, 0.3F));
  uint32_t lightCount = 0;
  std::vector<Object> objects;
};

// A floor with 24 knots and spheres: 99,000 triangles.
World makeCourtyard(Context& context);

// The colour and depth of a pass that draws a world. With several samples, `color` receives the resolved picture.
struct Canvas {
  explicit Canvas(Context& context, VkFormat format = kScreenFormat,
                  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT);
  void begin(Commands& commands) const;
  // A whole pass: the world's objects through one pipeline.
  void draw(Commands& commands, const World& world, float time, const Pipeline& pipeline,
            const std::vector<Set>& sets) const;

  Image color;
  Image depth;
  Image multisampled;
};

// Frames that draw the world in one pass, through one pipeline.
Workload drawWorld(Context& context, const World& world, const GraphicsInfo& info);

// A depth picture of the world's objects as the sun sees them.
class ShadowMap {
 public:
  ShadowMap(Context& context, const World& world, uint32_t size);
  void record(Commands& commands, const World& world, float time) const;

  Image depth;
  Binding binding;  // For a sampler2DShadow.

 private:
  Pipeline pipeline_;
};

}  // namespace bench
