// Held-out frames in two dimensions: a street map, a game of tiles, and a video player.
#include <stb_easy_font.h>

#include <algorithm>
#include <array>

#include "scenes/holdout/holdout.hpp"
#include "scenes/world.hpp"

namespace bench {
namespace {

constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
constexpr vec2 kPage(1280, 720);  // As in page.glsl.

vec2 direction(float angle) { return {std::cos(angle), std::sin(angle)}; }
vec2 randomPlace(Context& context) { return vec2{context.random(-0.05F, 1.1F), context.random(-0.05F, 1.1F)} * kPage; }
VkSampler clamped(Context& context) { return makeSampler(context, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE}); }

// As in card.vert.
struct Card {
  vec4 place;   // The centre and the size.
  vec4 region;  // Of the texture: a corner and the size.
  float angle = 0;
  uint32_t tint = ~0U;
};

// Cards that one instanced draw blends into some targets.
struct Deck {
  Deck(Context& context, const std::vector<Card>& contents, const std::string& fragment,
       const std::vector<Binding>& textures, const std::vector<VkFormat>& targets, Blend blend = Blend::Alpha)
      : cards(makeBuffer(context, contents)), set(makeSet(context, textures)) {
    const VertexStream stream{sizeof(Card),
                              {{VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(Card, place)},
                               {VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(Card, region)},
                               {VK_FORMAT_R32_SFLOAT, offsetof(Card, angle)},
                               {VK_FORMAT_R8G8B8A8_UNORM, offsetof(Card, tint)}},
                              VK_VERTEX_INPUT_RATE_INSTANCE};
    pipeline = makePipeline(context, {.vertex = context.shader("holdout.card.vert"),
                                      .fragment = context.shader(fragment),
                                      .sets = {set},
                                      .streams = {stream},
                                      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                                      .colors = targets,
                                      .blend = blend});
  }

  void draw(Commands& commands, vec2 scroll) const {
    commands.bind(pipeline, {set});
    commands.push(scroll);
    commands.bindVertices(cards);
    vkCmdDraw(commands, 4, uint32_t(cards.size / sizeof(Card)), 0, 0);
  }

  Buffer cards;
  Set set;
  Pipeline pipeline;
};

// The distance fields of ASCII, in 16x8 cells of 32 texels. A unit of the font is two texels.
Image makeGlyphAtlas(Context& context) {
  std::vector<uint8_t> texels(512 * 256);
  for (int code = '!'; code <= '~'; ++code) {
    std::array<char, 2> text{char(code)};
    std::array<std::array<vec4, 4>, 32> quads{};
    const int count = stb_easy_font_print(5, 4, text.data(), nullptr, quads.data(), sizeof(quads));
    for (int i = 0; i < 1024; ++i) {
      const vec2 point = (vec2(i % 32, i / 32) + 0.5F) / 2.0F;
      float nearest = 2;
      for (const auto& quad : std::span(quads.data(), count)) {
        nearest =
            std::min(nearest, glm::distance(point, glm::clamp(point, vec2(quad[0]) + 0.5F, vec2(quad[2]) - 0.5F)));
      }
      texels[(code / 16 * 32 + i / 32) * 512 + code % 16 * 32 + i % 32] = uint8_t(std::max(180 - 80 * nearest, 0.0F));
    }
  }
  const Image atlas = makeImage(context, {VK_FORMAT_R8_UNORM, 512, 256});
  writeImage(context, atlas, texels);
  return atlas;
}

void typeset(std::vector<Card>& glyphs, std::string_view text, vec2 pen, float size, float angle, uint32_t tint) {
  for (const char code : text) {
    if (code != ' ')
      glyphs.push_back({{pen, size, size}, vec4(code % 16, code / 16, 1, 1) / vec4(16, 8, 16, 8), angle, tint});
    std::array<char, 2> letter{code};
    pen += direction(angle) * size * float(stb_easy_font_width(letter.data()) + 1) / 16.0F;
  }
}

Deck makeText(Context& context, const std::vector<Card>& glyphs) {
  return {context, glyphs, "holdout.glyph.frag", {sampled(makeGlyphAtlas(context), clamped(context))}, {kFormat}};
}

// As in map.vert.
struct MapVertex {
  vec2 position;
  vec4 extrusion{0};
};

struct MapStyle {
  vec2 scroll;
  float halfWidth;
  float dashes;
  vec4 paint;
};

// A run of the map's vertices, as triangles.
struct MapLayer {
  uint32_t first;
  uint32_t count;
};

MapLayer addAreas(Context& context, std::vector<MapVertex>& vertices, int count, int corners, float radius) {
  const size_t first = vertices.size();
  for (int area = 0; area < count; ++area) {
    const vec2 centre = randomPlace(context);
    const auto corner = [&](int index) {
      const vec2 way = direction(6.2832F * float(index % corners) / float(corners) + 9 * noise(centre / 9000.0F));
      return MapVertex{centre + way * radius * 2.0F * noise(centre + way * 0.1F)};
    };
    for (int i = 0; i < corners; ++i) vertices.insert(vertices.end(), {{centre}, corner(i), corner(i + 1)});
  }
  return {uint32_t(first), uint32_t(vertices.size() - first)};
}

MapLayer addLines(Context& context, std::vector<MapVertex>& vertices, int count, int segments) {
  const size_t first = vertices.size();
  for (int line = 0; line < count; ++line) {
    vec2 point = randomPlace(context);
    float angle = 9 * noise(point / 9000.0F) + 1.5708F * float(line % 4);
    const auto side = [&](float sign, int i) { return MapVertex{point, {direction(angle + 1.5708F), sign, i * 12}}; };
    for (int i = 0; i < segments; ++i) {
      const MapVertex left = side(-1, i);
      const MapVertex right = side(1, i);
      point += direction(angle) * 12.0F;
      angle += context.random(-0.1F, 0.1F);
      vertices.insert(vertices.end(), {left, right, side(1, i + 1), left, side(1, i + 1), side(-1, i + 1)});
    }
  }
  return {uint32_t(first), uint32_t(vertices.size() - first)};
}

// Parks, water, buildings, roads with casings, dashed paths and turned labels.
Workload streetMap(Context& context) {
  std::vector<MapVertex> vertices;
  const MapLayer parks = addAreas(context, vertices, 50, 40, 70);
  const MapLayer water = addAreas(context, vertices, 8, 120, 110);
  const MapLayer buildings = addAreas(context, vertices, 5000, 4, 6);
  const MapLayer streets = addLines(context, vertices, 500, 14);
  const MapLayer highways = addLines(context, vertices, 24, 80);
  const MapLayer paths = addLines(context, vertices, 150, 20);
  const std::vector<std::pair<MapLayer, MapStyle>> layers{
      {parks, {{}, 1, 0, {0.6, 0.85, 0.55, 0.6}}},   {water, {{}, 1, 0, {0.6, 0.78, 0.95, 1}}},
      {buildings, {{}, 1, 0, {0.8, 0.76, 0.72, 1}}}, {paths, {{}, 0.7F, 0.12F, {0.7, 0.4, 0.3, 0.8}}},
      {streets, {{}, 3, 0, {0.7, 0.7, 0.7, 1}}},     {streets, {{}, 2, 0, {1, 1, 1, 1}}},
      {highways, {{}, 6, 0, {0.8, 0.55, 0.2, 1}}},   {highways, {{}, 4.5F, 0, {1, 0.85, 0.5, 1}}}};
  constexpr std::array kNames{"Mill Lane", "Station Road", "Harbour Street", "Old Market", "Quarry Way"};
  std::vector<Card> glyphs;
  for (uint32_t label = 0; label < 125; ++label) {
    const MapVertex& anchor = vertices[streets.first + label * streets.count / 125];
    const float angle = std::atan(-anchor.extrusion.x / anchor.extrusion.y);
    typeset(glyphs, kNames[label % kNames.size()], anchor.position, label % 9 ? 20 : 34, angle, 0xff403030);
  }
  const Deck labels = makeText(context, glyphs);
  const Buffer buffer = makeBuffer(context, vertices);
  const Pipeline pipeline = makePipeline(
      context, {.vertex = context.shader("holdout.map.vert"),
                .fragment = context.shader("holdout.map.frag"),
                .streams = {{sizeof(MapVertex), {{VK_FORMAT_R32G32_SFLOAT, 0}, {VK_FORMAT_R32G32B32A32_SFLOAT, 8}}}},
                .blend = Blend::Premultiplied});
  const Image screen = makeTarget(context, kFormat);
  return animate(context, screen, [=](Commands& commands, float time) {
    const vec2 scroll = vec2(130, 50) * time;
    commands.beginPass({.colors = {{.image = &screen, .clear = {{0.95F, 0.94F, 0.9F, 1}}}}});
    commands.bind(pipeline);
    commands.bindVertices(buffer);
    for (auto [layer, style] : layers) {
      style.scroll = scroll;
      commands.push(style);
      vkCmdDraw(commands, layer.count, 1, layer.first, 0);
    }
    labels.draw(commands, scroll);
    commands.endPass();
  });
}

// Floors, walls and creatures are drawn with their normals, and 60 torches then add their light.
Workload dungeon(Context& context) {
  // The atlas has 8x8 tiles: squares in its upper half, and round things in its lower.
  const auto height = [](vec2 uv) {
    const vec2 offset = glm::abs(glm::fract(uv * 8.0F) - 0.5F);
    return uv.y < 0.5F ? std::min(0.5F - std::max(offset.x, offset.y), 0.1F) + 0.2F * noise(uv * 4.0F)
                       : 0.42F - glm::length(offset);
  };
  const Image colors = makeTexture(context, 256, kFormat, [&](vec2 uv) {
    return vec4(vec3(0.9, 0.8, 0.7) * (0.3F + noise(uv * 2.0F)), height(uv) > 0);
  });
  const Image normals = makeTexture(context, 256, kFormat, [&](vec2 uv) {
    const vec2 slope = height(uv) - vec2(height(uv + vec2(0.001, 0)), height(uv + vec2(0, 0.001)));
    return vec4(glm::normalize(vec3(slope, 0.01)) * 0.5F + 0.5F, 1);
  });
  const auto tile = [&](uint32_t first) {
    const uint32_t index = first + context.randomBits() % 32;
    return vec4(index % 8, index / 8, 1, 1) / 8.0F;
  };
  const auto tint = [&] { return glm::packUnorm4x8(vec4(randomTint(context), 1)); };
  std::vector<Card> cards;
  for (int i = 0; i < 2 * 44 * 25; ++i) {
    const vec2 centre = vec2(i % 44, i / 44 % 25) * 32.0F;
    const bool wall = i >= 44 * 25;
    if (!wall || noise(centre / 900.0F) > 0.55F)
      cards.push_back({{centre, 32, 32}, tile(0), 0, wall ? 0xff906050 : ~0U});
  }
  const size_t firstCreature = cards.size();
  for (int i = 0; i < 400; ++i) cards.push_back({{randomPlace(context), 32, 40}, tile(32), 0, tint()});
  std::vector<Card> lights(60);
  for (Card& light : lights)
    light = {{randomPlace(context), vec2(context.random(200, 450))}, {-1, -1, 2, 2}, 0, tint()};

  VkSampler nearest = makeSampler(context, {VK_FILTER_NEAREST});
  VkSampler linear = clamped(context);
  const Image albedo = makeTarget(context, kFormat);
  const Image relief = makeTarget(context, kFormat);
  const Image screen = makeTarget(context, kFormat);
  const Deck tiles(context, cards, "holdout.tile.frag", {sampled(colors, nearest), sampled(normals, nearest)},
                   {kFormat, kFormat});
  const Deck torches(context, lights, "holdout.torch.frag", {sampled(albedo, linear), sampled(relief, linear)},
                     {kFormat}, Blend::Additive);
  return animate(context, screen, [=](Commands& commands, float time) {
    for (Card& creature : tiles.cards.as<Card>().subspan(firstCreature)) creature.angle = time * 4 + creature.place.x;
    const vec2 scroll = vec2(200, 60) * time + 0.3F;
    commands.beginPass({.colors = {{&albedo}, {&relief}}});
    tiles.draw(commands, scroll);
    commands.endPass();
    finishAttachments(commands);
    commands.beginPass({.colors = {{.image = &screen, .clear = {{0.02F, 0.02F, 0.05F, 1}}}}});
    torches.draw(commands, scroll);
    commands.endPass();
  });
}

// Each frame uploads the two planes of a 540p picture, scales and converts it, and adds subtitles.
Workload videoPlayer(Context& context) {
  std::vector<Image> planes;
  std::vector<Buffer> decoded;
  for (const uint32_t channels : {1, 2}) {
    constexpr VkImageUsageFlags kUsage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    planes.push_back(makeImage(context, {.format = channels == 1 ? VK_FORMAT_R8_UNORM : VK_FORMAT_R8G8_UNORM,
                                         .width = 960 / channels,
                                         .height = 540 / channels,
                                         .usage = kUsage}));
    std::vector<uint8_t> bytes(960 * 540 / channels);
    for (uint32_t i = 0; i < bytes.size(); ++i) {
      const vec2 uv = vec2(i % 960, i / 960 * channels) / 960.0F;
      bytes[i] = uint8_t(channels == 1 ? 16 + 219 * pavingAlbedo(uv).g * noise(uv)
                                       : 78 + 100 * noise(uv * 0.5F + float(i % 2) / 3));
    }
    decoded.push_back(makeBuffer(context, bytes));
  }
  std::vector<Card> glyphs;
  typeset(glyphs, "The ferry leaves at a quarter past six,", {220, 600}, 56, 0, ~0U);
  typeset(glyphs, "and it will not wait for either of us.", {250, 650}, 56, 0, ~0U);
  const Deck subtitles = makeText(context, glyphs);
  const Image screen = makeTarget(context, kFormat);
  VkSampler sampler = clamped(context);
  const ScreenPass convert(context, "holdout.video.frag", screen,
                           {makeSet(context, {sampled(planes[0], sampler), sampled(planes[1], sampler)})});
  return animate(context, screen, [=](Commands& commands, float /*time*/) {
    for (size_t plane = 0; plane < planes.size(); ++plane) commands.copy(decoded[plane], planes[plane]);
    commands.barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT);
    convert.record(commands);
    finishAttachments(commands);
    commands.beginPass({.colors = {{&screen, VK_ATTACHMENT_LOAD_OP_LOAD}}});
    subtitles.draw(commands, vec2(0));
    commands.endPass();
  });
}

}  // namespace

std::vector<Scene> holdoutFlatScenes() {
  return {{"holdout-frames/street-map", streetMap},
          {"holdout-frames/dungeon", dungeon},
          {"holdout-frames/video-player", videoPlayer}};
}

}  // namespace bench
