// Scenes without meshes: a user interface, particles and ray marching.
#include "scenes/world.hpp"

namespace bench {
namespace {

struct SpriteVertex {
  vec2 position;
  vec2 uv;
  uint32_t tint;
};

// Windows of scrolling text, as an immediate-mode toolkit emits them: one list of quads, and a scissor for each draw.
class Interface {
 public:
  struct Batch {
    VkRect2D scissor;
    uint32_t firstQuad;
    uint32_t quads;
  };

  // The atlas has 16 by 16 cells. The first is solid, and the others look like letters from afar.
  static vec4 paintAtlas(vec2 uv) {
    const vec2 inCell = glm::abs(glm::fract(uv * 16.0F) - 0.5F);
    const float stroke = 1 - glm::smoothstep(0.02F, 0.06F, std::abs(noise(uv * 5.0F) - 0.5F));
    return {1, 1, 1, uv.x < 1 / 16.0F && uv.y < 1 / 16.0F ? 1 : stroke * float(inCell.x < 0.4F && inCell.y < 0.35F)};
  }

  explicit Interface(Context& context) {
    const vec2 screen(context.width, context.height);
    const vec2 size = glm::min(vec2(300, 220), screen * 0.6F);
    for (uint32_t count = std::max(4U, context.width * context.height / 50'000); count > 0; --count) {
      const vec2 corner = glm::floor(vec2{context.random(), context.random()} * (screen - size));
      addWindow(context, corner, size);
    }
  }

  std::vector<SpriteVertex> vertices;
  std::vector<uint32_t> indices;
  std::vector<Batch> batches;

 private:
  void addQuad(vec2 corner, vec2 size, uint32_t tint, uint32_t glyph = 0) {
    for (const uint32_t index : {0, 1, 3, 0, 3, 2}) indices.push_back(uint32_t(vertices.size()) + index);
    for (const vec2 part : {vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1)}) {
      const vec2 uv = (vec2(glyph % 16, glyph / 16) + (glyph ? part : vec2(0.5F))) / 16.0F;
      vertices.push_back({corner + part * size, uv, tint});
    }
    ++batches.back().quads;
  }

  void beginBatch(vec2 corner, vec2 size) {
    batches.push_back({{{int32_t(corner.x), int32_t(corner.y)}, {uint32_t(size.x), uint32_t(size.y)}},
                       uint32_t(vertices.size() / 4)});
  }

  void addWindow(Context& context, vec2 corner, vec2 size) {
    beginBatch(corner, size);
    addQuad(corner, size, 0xe8282420);
    addQuad(corner, {size.x, 20}, 0xff000000 | glm::packUnorm4x8(vec4(randomTint(context) * 0.6F, 0)));
    for (int panel = 0; panel < 2; ++panel) {
      const vec2 inner(size.x / 2 - 8, size.y - 28);
      const vec2 origin = corner + vec2(4 + float(panel) * size.x / 2, 24);
      beginBatch(origin, inner);
      for (int line = 0; float(line) * 16 < inner.y; ++line) {
        const vec2 start = origin + vec2(0, float(line) * 16);
        if (line % 3 == 0) addQuad(start, {inner.x * context.random(), 15}, 0x60fa9642);
        for (uint32_t column = 0, length = 8 + context.randomBits() % 14; column < length; ++column) {
          addQuad(start + vec2(float(column) * 8, 0), {8, 16}, 0xfff0f0f0, 1 + context.randomBits() % 255);
        }
      }
    }
  }
};

Workload userInterface(Context& context) {
  const Interface interface(context);
  const Buffer vertices = makeBuffer(context, interface.vertices);
  const Buffer indices = makeBuffer(context, interface.indices);
  const Image atlas = makeTexture(context, 256, VK_FORMAT_R8G8B8A8_UNORM, Interface::paintAtlas);
  const Set set = makeSet(
      context, {sampled(makeView(context, atlas, atlas.type, {atlas.aspects, 0, 1, 0, 1}), makeSampler(context))});
  const Pipeline pipeline =
      makePipeline(context, {.vertex = context.shader("sprite.vert"),
                             .fragment = context.shader("sprite.frag"),
                             .sets = {set},
                             .streams = {{sizeof(SpriteVertex),
                                          {{VK_FORMAT_R32G32_SFLOAT, offsetof(SpriteVertex, position)},
                                           {VK_FORMAT_R32G32_SFLOAT, offsetof(SpriteVertex, uv)},
                                           {VK_FORMAT_R8G8B8A8_UNORM, offsetof(SpriteVertex, tint)}}}},
                             .blend = Blend::Alpha});
  const Image screen = makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM);
  return animate(context, screen, [=](Commands& commands, float time) {
    const vec2 scale = 2.0F / vec2(screen.width, screen.height);
    commands.beginPass({.colors = {{.image = &screen, .clear = kSky}}});
    commands.bind(pipeline, {set});
    commands.bindVertices(vertices);
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
    commands.push(vec4(scale, -1, -1 - time * 20 * scale.y));
    for (const Interface::Batch& batch : interface.batches) {
      vkCmdSetScissor(commands, 0, 1, &batch.scissor);
      vkCmdDrawIndexed(commands, batch.quads * 6, 1, batch.firstQuad * 6, 0, 0);
    }
    commands.endPass();
  });
}

// Each pixel is blended about eight times.
Workload particles(Context& context) {
  constexpr uint32_t kCount = 300;
  std::vector<float> seeds(size_t{kCount} * 4);
  for (float& seed : seeds) seed = context.random();
  const Buffer instances = makeBuffer(context, seeds);
  const Image smoke = makeTexture(context, 256, VK_FORMAT_R8G8B8A8_UNORM, [](vec2 uv) {
    return vec4(vec3(0.6F + 0.4F * noise(uv * 2.0F)), noise(uv) * 1.5F * (1 - 2 * glm::length(uv - 0.5F)));
  });
  const Set set = makeSet(context, {sampled(smoke, makeSampler(context))});
  const Pipeline pipeline =
      makePipeline(context, {.vertex = context.shader("particle.vert"),
                             .fragment = context.shader("particle.frag"),
                             .sets = {set},
                             .streams = {{16, {{VK_FORMAT_R32G32B32A32_SFLOAT, 0}}, VK_VERTEX_INPUT_RATE_INSTANCE}},
                             .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                             .blend = Blend::Alpha});
  const Image screen = makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM);
  return animate(context, screen, [=](Commands& commands, float time) {
    commands.beginPass({.colors = {{&screen}}});
    commands.bind(pipeline, {set});
    commands.bindVertices(instances);
    commands.push(vec2(time, float(screen.width) / float(screen.height)));
    vkCmdDraw(commands, 4, kCount, 0, 0);
    commands.endPass();
  });
}

Workload rayMarching(Context& context) {
  World world(context);
  world.eye = {3, 4, 11};
  const Image screen = makeTarget(context, kScreenFormat);
  const ScreenPass pass(context, "raymarch.frag", screen, {world.frame});
  return animate(context, screen, [=](Commands& commands, float time) {
    world.update(time);
    pass.record(commands);
  });
}

}  // namespace

std::vector<Scene> screenScenes() {
  return {{"graphics/interface", userInterface}, {"graphics/particles", particles}, {"graphics/raymarch", rayMarching}};
}

}  // namespace bench
