// The picture in the README: glowing pumice over an island of basalt columns, at dusk. It has a shadow map, a mirrored
// pass for the water, 4x MSAA into half floats, and bloom.
#include <stb_perlin.h>

#include <glm/ext/matrix_transform.hpp>
#include <numbers>

#include "scenes/world.hpp"

namespace bench {
namespace {

constexpr vec3 kStoneCentre(2.2F, 7.1F, 0);

float hill(vec2 position, vec2 centre, float radius, float height) {
  const vec2 offset = (position - centre) / radius;
  return height * std::exp(-glm::dot(offset, offset));
}

// A low island under the stone, cliffs to its right, and stacks far out.
float landHeight(vec2 position) {
  const float hills = hill(position, {2.2F, 0}, 6, 3.1F) + hill(position, {13.5F, -4}, 4.2F, 9) +
                      hill(position, {22, -12}, 6, 13) + hill(position, {-6.5F, -2}, 2.4F, 3.4F) +
                      hill(position, {7, 12}, 4.5F, 1.6F) + hill(position, {-7.5F, 15}, 2.6F, 1.4F) +
                      hill(position, {-21, -52}, 4, 8) + hill(position, {-30, -60}, 3, 4);
  return hills * (0.55F + 0.9F * noise(position * 0.03F)) - 0.55F;
}

// Six-sided columns with bevelled tops, in one mesh.
class Columns {
 public:
  explicit Columns(Context& context) {
    constexpr float kPitch = 0.82F;
    for (int row = -100; row < 30; ++row) {
      for (int column = -50; column < 50; ++column) {
        const vec2 centre = vec2(float(column) + float(row & 1) / 2, float(row) * 0.866F) * kPitch;
        const float land = landHeight(centre);
        const float height = land + context.random(-1, 1) * (0.25F + 0.1F * std::max(land, 0.0F));
        if (height > 0.1F) addColumn(vec3(centre.x, height, centre.y), kPitch * 0.555F, context.random());
      }
    }
    mesh = {makeBuffer(context, vertices_), makeBuffer(context, indices_)};
  }

  Mesh mesh;

 private:
  // The fourth coordinate of a corner is how open it is to the sky.
  void addFace(const std::vector<vec4>& corners, float seed) {
    const auto first = uint32_t(vertices_.size());
    const vec3 normal = glm::normalize(glm::cross(vec3(corners[1] - corners[0]), vec3(corners[2] - corners[0])));
    for (const vec4 corner : corners) vertices_.push_back({corner, normal, {}, {corner.w, seed}});
    for (uint32_t i = 2; i < corners.size(); ++i) indices_.insert(indices_.end(), {first, first + i - 1, first + i});
  }

  void addColumn(vec3 top, float radius, float seed) {
    const auto corner = [&](int index, float scale, float drop, float openness) {
      const float angle = (float(index) + 0.5F + (seed - 0.5F) * 0.15F) * std::numbers::pi_v<float> / 3;
      const vec2 offset = vec2(std::cos(angle), -std::sin(angle)) * radius * scale;
      const float tilt = glm::dot(offset, glm::sin(seed * vec2(91, 57))) * 0.07F;
      return vec4(top.x + offset.x, std::max(top.y - drop + tilt, 0.0F), top.z + offset.y, openness);
    };
    std::vector<vec4> cap;
    for (int i = 0; i < 6; ++i) {
      cap.push_back(corner(i, 0.9F, 0, 1));
      addFace({corner(i, 1, 0.04F, 1), corner(i + 1, 1, 0.04F, 1), corner(i + 1, 0.9F, 0, 1), corner(i, 0.9F, 0, 1)},
              seed);
      addFace({corner(i + 1, 1, 0.04F, 0.9F), corner(i, 1, 0.04F, 0.9F), corner(i, 1, 99, 0.1F),
               corner(i + 1, 1, 99, 0.1F)},
              seed);
    }
    addFace(cap, seed);
  }

  std::vector<Vertex> vertices_;
  std::vector<uint32_t> indices_;
};

Mesh makeStone(Context& context, glm::uvec2 quads, float seed) {
  return makeSurface(context, quads, vec2(1), [=](vec2 uv) {
    const vec3 direction = onSphere(uv);
    const vec3 p = direction * 1.1F + seed;
    const float lumps = stb_perlin_fbm_noise3(p.x, p.y, p.z, 2.1F, 0.45F, 5);
    return direction * (1 + 0.27F * lumps) * vec3(1 + 0.14F * direction.y, 1.04F, 1);
  });
}

// Slopes in red and green, and the noise itself in blue.
vec4 paintNoise(vec2 uv) {
  const auto height = [&](vec2 offset) { return noise(uv + offset) + 0.12F * (noise((uv + offset) * 5.0F) - 0.5F); };
  const vec2 slope = vec2(height({0.004F, 0}), height({0, 0.004F})) - height({0, 0});
  return {0.5F + slope * 7.0F, height({0, 0}), 1};
}

// The world, in parts that have a fragment shader each.
struct Island {
  explicit Island(Context& context) : all(context) {
    all.eye = {-1.5F, 2.8F, 27.5F};
    all.focus = {0.5F, 3.1F, 0};
    all.sun = glm::normalize(vec3(-0.42F, 0.055F, -1));
    parts.assign(3, all);
    parts[0].objects = {{Columns(context).mesh}};
    parts[1].objects = {{makeStone(context, {256, 128}, 3.3F), kStoneCentre, 3.1F}};
    const std::array pebbles{makeStone(context, {32, 16}, 1.2F), makeStone(context, {32, 16}, 7.7F)};
    for (int index = 0; index < 34; ++index) {
      const float angle = float(index) * 2.4F;
      const vec2 around = vec2(std::cos(angle), std::sin(angle)) * context.random(4.4F, 7);
      const vec3 offset(around.x, around.x * 0.22F - around.y * 0.16F + context.random(-0.5F, 0.5F), around.y);
      const float size = 0.1F + 0.55F * std::pow(context.random(), 3.0F);
      parts[1].objects.push_back({pebbles[index % 2], kStoneCentre + offset, size, vec3(1), context.random()});
    }
    const Mesh spark = makeSphere(context, {4, 3});
    for (int index = 0; index < 160; ++index) {
      const vec3 offset{context.random(-1, 1), context.random(-1, 1), context.random(-1, 1)};
      const vec3 position = kStoneCentre + offset * vec3(context.random(2, 8), 4.5F, 6) - vec3(0, 1, 0);
      parts[2].objects.push_back({spark, position, context.random(0.008F, 0.028F), vec3(context.random(4, 30))});
    }
    for (const World& part : {parts[0], parts[1]}) {
      all.objects.insert(all.objects.end(), part.objects.begin(), part.objects.end());
    }
  }

  World all;  // What casts shadows.
  std::vector<World> parts;
};

// The island and the sky, seen directly or in the water.
class View {
 public:
  View(Context& context, const Island& island, const Set& textures, bool mirrored)
      : canvas(context, kHdrFormat, mirrored ? VK_SAMPLE_COUNT_1_BIT : VK_SAMPLE_COUNT_4_BIT),
        camera(context),
        sets_{camera.frame, textures},
        mirrored_(mirrored) {
    for (const char* fragment : {"basalt.frag", "stone.frag", "spark.frag"}) {
      pipelines_.push_back(makeMeshPipeline(context, fragment, textures));
    }
    sky_ = makePipeline(context, {.vertex = context.shader("fullscreen.vert"),
                                  .fragment = context.shader("sky.frag"),
                                  .sets = sets_,
                                  .samples = canvas.depth.samples,
                                  .colors = {kHdrFormat},
                                  .depth = kDepthFormat});
    camera.eye = island.all.eye;
    camera.focus = island.all.focus;
    camera.sun = island.all.sun;
  }

  Pipeline makeMeshPipeline(Context& context, const char* fragment, const Set& textures) const {
    GraphicsInfo info = camera.describePipeline(context, "mesh.vert", fragment, {textures});
    info.colors = {kHdrFormat};
    info.samples = canvas.depth.samples;
    info.cull = mirrored_ ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT;
    return makePipeline(context, info);
  }

  void beginAndDraw(Commands& commands, const Island& island, float time) const {
    const mat4 mirror = glm::scale(mat4(1), vec3(1, mirrored_ ? -1 : 1, 1));
    FrameUniforms& frame = camera.update(time);
    frame.viewProjection *= mirror;
    frame.inverseViewProjection = glm::inverse(frame.viewProjection);
    frame.eye = mirror * vec4(frame.eye, 1);
    frame.lights[0].position = kStoneCentre;
    canvas.begin(commands);
    for (size_t part = 0; part < pipelines_.size(); ++part) {
      commands.bind(pipelines_[part], sets_);
      island.parts[part].draw(commands, time);
    }
  }

  void drawSkyAndEnd(Commands& commands) const {
    commands.bind(sky_, sets_);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
    finishAttachments(commands);
  }

  Canvas canvas;
  World camera;

 private:
  std::vector<Set> sets_;
  bool mirrored_;
  std::vector<Pipeline> pipelines_;
  Pipeline sky_;
};

Workload island(Context& context) {
  const Island island(context);
  const ShadowMap shadowMap(context, island.all, 2048);
  const Binding noiseMap =
      sampled(makeTexture(context, 512, VK_FORMAT_R8G8B8A8_UNORM, paintNoise), makeSampler(context, {.anisotropy = 4}));
  const Set textures = makeSet(context, {noiseMap, shadowMap.binding});
  const View mirrored(context, island, textures, true);
  const View direct(context, island, textures, false);

  World sea = direct.camera;
  sea.objects = {{makeFloor(context, 1000)}};
  VkSampler folded = makeSampler(context, {.address = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT});
  const Set seaTextures = makeSet(context, {noiseMap, shadowMap.binding, sampled(mirrored.canvas.color, folded)});
  const Pipeline water = direct.makeMeshPipeline(context, "water.frag", seaTextures);
  const PostChain post(context, direct.canvas.color, 0.7F);

  return animate(context, post.result, [=](Commands& commands, float time) {
    island.all.update(time);
    shadowMap.record(commands, island.all, time);
    mirrored.beginAndDraw(commands, island, time);
    mirrored.drawSkyAndEnd(commands);
    direct.beginAndDraw(commands, island, time);
    commands.bind(water, {sea.frame, seaTextures});
    sea.draw(commands, time);
    direct.drawSkyAndEnd(commands);
    post.record(commands);
  });
}

}  // namespace

std::vector<Scene> demoScenes() { return {{"demo/island", island}}; }

}  // namespace bench
