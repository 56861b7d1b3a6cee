// Held-out frames in three dimensions.
#include <algorithm>
#include <numeric>

#include "scenes/holdout/holdout.hpp"
#include "scenes/kernel.hpp"
#include "scenes/world.hpp"

namespace bench {
namespace {

using glm::ivec3;

// As in voxel.vert.
struct VoxelVertex {
  glm::u8vec4 corner;
  glm::u8vec4 paint;
};

enum Block : uint8_t { Grass, Soil, Leaves, Water, Air };
constexpr ivec3 kChunk(16, 40, 16);

Block blockAt(ivec3 at) {
  const auto ground = [](int x, int z) { return std::max(int(noise(vec2(x, z) / 300.0F) * 44) - 8, 2); };
  const int above = at.y - ground(at.x, at.z);
  if (above <= 0) return above == 0 ? Grass : Soil;
  if (at.y < 11) return Water;
  const ivec3 root((at.x & ~15) + 8, ground((at.x & ~15) + 8, (at.z & ~15) + 8), (at.z & ~15) + 8);
  if (root.y < 11) return Air;
  if (at.x == root.x && at.z == root.z && above < 5) return Soil;
  return glm::length(vec3(at - root - ivec3(0, 6, 0))) < 3.1F ? Leaves : Air;
}

// Adds the visible faces of one block, with ambient occlusion at their corners.
void addFaces(std::vector<VoxelVertex>& vertices, ivec3 origin, ivec3 at, Block block) {
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const int side = face % 2;
    ivec3 front = at;
    front[axis] += side * 2 - 1;
    const Block facing = front.y < 0 ? Soil : blockAt(origin + front);
    if (facing <= block || facing < Leaves) continue;
    for (int i = 0; i < 4; ++i) {
      ivec3 corner = at;
      corner[axis] += side;
      int light = 255;
      for (const int turn : {0, 1}) {
        const int along = (axis + 1 + (turn ^ side ^ 1)) % 3;
        const int far = (i ^ i >> 1) >> turn & 1;
        corner[along] += far;
        ivec3 beside = front;
        beside[along] += far * 2 - 1;
        if (blockAt(origin + beside) < Water) light -= 80;
      }
      vertices.push_back({glm::u8vec4(corner, axis), glm::u8vec4(block, light, 0, 0)});
    }
  }
}

Image makeBlockTextures(Context& context) {
  constexpr vec4 kColors[]{{0.35, 0.65, 0.25, 1}, {0.55, 0.4, 0.28, 1}, {0.2, 0.5, 0.2, 1}, {0.2, 0.4, 0.8, 0.65}};
  std::vector<uint32_t> texels(16 * 16 * 4);
  for (size_t i = 0; i < texels.size(); ++i) {
    const float grain = context.random(0.8F, 1.1F);
    texels[i] = glm::packUnorm4x8(kColors[i / 256] * vec4(vec3(grain), i / 256 != Leaves || grain > 0.9F));
  }
  const Image image = makeImage(context, {.format = kScreenFormat,
                                          .width = 16,
                                          .height = 16,
                                          .levels = 5,
                                          .layers = 4,
                                          .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  writeImage(context, image, texels);
  run(context, [&](Commands& commands) { commands.generateMips(image); });
  return image;
}

// 100 chunks of cubes with packed vertices: the solid ones from near to far, then the water.
Workload voxels(Context& context) {
  struct Chunk {
    vec3 origin;
    uint32_t first;
    uint32_t quads;
  };
  World world(context);
  world.eye = {3, 36, 72};
  world.focus = {0, 12, 25};
  std::vector<VoxelVertex> vertices;
  std::array<std::vector<Chunk>, 2> passes;
  for (int chunk = 0; chunk < 100; ++chunk) {
    const ivec3 origin = ivec3(chunk % 10 - 5, 0, 3 - chunk / 10) * kChunk;
    std::array<std::vector<VoxelVertex>, 2> faces;
    for (int i = 0; i < kChunk.x * kChunk.y * kChunk.z; ++i) {
      const ivec3 at(i % kChunk.x, i / kChunk.x / kChunk.z, i / kChunk.x % kChunk.z);
      const Block block = blockAt(origin + at);
      const bool buried = block == Soil && blockAt(origin + at + ivec3(0, 7, 0)) == Soil;
      if (block != Air && !buried) addFaces(faces[block == Water], origin, at, block);
    }
    for (const int pass : {0, 1}) {
      if (faces[pass].empty()) continue;
      passes[pass].push_back({origin, uint32_t(vertices.size()), uint32_t(faces[pass].size() / 4)});
      vertices.insert(vertices.end(), faces[pass].begin(), faces[pass].end());
    }
  }
  std::vector<uint16_t> indices(6 << 14);
  for (size_t i = 0; i < indices.size(); ++i) indices[i] = uint16_t(i / 6 * 4 + std::array{0, 1, 2, 0, 2, 3}[i % 6]);
  const Mesh mesh{makeBuffer(context, vertices), makeBuffer(context, indices)};
  VkSampler sampler = makeSampler(
      context, {.edit = [](VkSamplerCreateInfo& info) { info.magFilter = info.minFilter = VK_FILTER_NEAREST; }});
  GraphicsInfo info = world.describePipeline(context, "holdout.voxel.vert", "holdout.voxel.frag",
                                             {makeSet(context, {sampled(makeBlockTextures(context), sampler)})});
  info.streams = {{sizeof(VoxelVertex), {{VK_FORMAT_R8G8B8A8_UINT, 0}, {VK_FORMAT_R8G8B8A8_UINT, 4}}}};
  std::vector pipelines{makePipeline(context, info)};
  info.blend = Blend::Alpha;
  pipelines.push_back(makePipeline(context, info));
  const Canvas canvas(context);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    canvas.begin(commands);
    commands.bindVertices(mesh.vertices);
    vkCmdBindIndexBuffer(commands, mesh.indices.handle, 0, VK_INDEX_TYPE_UINT16);
    for (const int pass : {0, 1}) {
      commands.bind(pipelines[pass], info.sets);
      for (const Chunk& chunk : passes[pass]) {
        commands.push(chunk.origin);
        vkCmdDrawIndexed(commands, chunk.quads * 6, 1, 0, int32_t(chunk.first), 0);
      }
    }
    commands.endPass();
  });
}

// 131,000 triangles that a height map raises, with five layers of ground.
Workload terrain(Context& context) {
  World world(context);
  world.eye = {0, 38, 110};
  world.focus = {0, 0, 40};
  const Image relief = makeTexture(context, 512, VK_FORMAT_R8G8B8A8_UNORM, [](vec2 uv) {
    const vec2 slope = noise(uv) - vec2(noise(uv + vec2(0.004, 0)), noise(uv + vec2(0, 0.004)));
    return vec4(glm::normalize(vec3(slope.x * 70, 1, slope.y * 70)) * 0.5F + 0.5F, noise(uv));
  });
  const Image splat = makeTexture(context, 512, VK_FORMAT_R8G8B8A8_UNORM, [](vec2 uv) {
    return vec4(noise(uv * 3.0F), noise(uv * 2.0F + 0.4F) - 0.1F, 4.4F - 10 * noise(uv), 10 * noise(uv) - 6);
  });
  std::vector<Image> layers;
  for (const vec3 color : {vec3(0.3, 0.55, 0.2), vec3(0.5, 0.4, 0.25), vec3(0.85, 0.75, 0.55), vec3(0.95), vec3(0.5)}) {
    layers.push_back(makeTexture(context, 512, kScreenFormat, [&](vec2 uv) {
      const float height = noise(uv * 2.0F + color.r);
      return vec4(color * (0.5F + height), height);
    }));
  }
  VkSampler sampler = makeSampler(context);
  const Set set = makeSet(context, {sampled(relief, sampler), sampled(splat, sampler), sampled(layers, sampler)});
  GraphicsInfo info = world.describePipeline(context, "holdout.terrain.vert", "holdout.terrain.frag", {set});
  info.streams[0].attributes.resize(1);
  const Pipeline pipeline = makePipeline(context, info);
  const Mesh patch = makeFloor(context, 1);
  const Canvas canvas(context);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    canvas.begin(commands);
    commands.bind(pipeline, info.sets);
    patch.bind(commands);
    patch.draw(commands, 256);
    commands.endPass();
  });
}

// 192 turned parts with their edges as lines, cut by a plane, with four samples.
Workload assembly(Context& context) {
  constexpr uint32_t kAround = 48;
  constexpr std::array<vec2, 9> kProfile{
      {{0.25, 0.5}, {0.45, 0.5}, {0.5, 0.4}, {0.5, 0}, {0.9, 0}, {1, -0.1}, {1, -0.3}, {0.25, -0.3}, {0.25, 0.5}}};
  const Mesh flange = makeSurface(context, {kAround, 8}, vec2(1), [&](vec2 uv) {
    const float along = std::clamp(uv.y * 8, 0.0F, 7.999F);
    const vec2 point = glm::mix(kProfile[size_t(along)], kProfile[size_t(along) + 1], glm::fract(along));
    return onSphere({uv.x, 0.5F}) * point.x + vec3(0, point.y, 0);
  });
  std::vector<uint32_t> lines;
  for (uint32_t i = 0; i < (kAround + 1) * 8; ++i) {
    const uint32_t column = i % (kAround + 1);
    if (column < kAround) lines.insert(lines.end(), {i, i + 1});
    if (column < kAround && column % 12 == 0) lines.insert(lines.end(), {i, i + kAround + 1});
  }
  World faces(context);
  faces.eye = {5, 5.5, 8.5};
  for (int i = 0; i < 192; ++i) {
    const vec3 position = (vec3(i % 8, i / 48, i / 8 % 6) - vec3(3.5, 1.5, 2.5)) * vec3(1.9, 1, 1.9);
    faces.objects.push_back({flange, position, context.random(0.6F, 0.95F), randomTint(context), context.random()});
  }
  World edges = faces;
  const Buffer lineIndices = makeBuffer(context, lines);
  for (Object& object : edges.objects) object.mesh.indices = lineIndices;

  GraphicsInfo info = faces.describePipeline(context, "holdout.cad.vert", "holdout.cad.frag", {});
  info.cull = VK_CULL_MODE_NONE;
  info.samples = VK_SAMPLE_COUNT_4_BIT;
  info.edit = [](GraphicsState& state) {
    state.raster.depthBiasEnable = VK_TRUE;
    state.raster.depthBiasConstantFactor = state.raster.depthBiasSlopeFactor = 1;
  };
  const Pipeline shade = makePipeline(context, info);
  info.fragment = context.shader("holdout.cad_edge.frag");
  info.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
  info.edit = {};
  const Pipeline outline = makePipeline(context, info);
  const Canvas canvas(context, kScreenFormat, info.samples);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    faces.update(time);
    canvas.begin(commands);
    commands.bind(shade, info.sets);
    faces.draw(commands, time);
    commands.bind(outline, info.sets);
    edges.draw(commands, time);
    commands.endPass();
  });
}

// 60,000 Gaussians on the courtyard's surfaces. They are sorted once, as viewers do while the camera moves little.
Workload gaussians(Context& context) {
  struct Gaussian {
    vec4 centre;
    vec4 color;
    glm::mat3x4 axes;
  };
  const World world = makeCourtyard(context);
  std::vector<Gaussian> cloud(60000);
  for (size_t i = 0; i < cloud.size(); ++i) {
    const size_t which = i % 5 ? i / 5 % 24 + 1 : 0;
    const Object& object = world.objects[which];
    const std::span<Vertex> vertices = object.mesh.vertices.as<Vertex>();
    Vertex vertex = vertices[context.randomBits() % vertices.size()];
    if (which == 0) vertex.position = {context.random(-16, 16), 0, context.random(-14, 8)};
    const mat4 model = object.at(0).model;
    const glm::mat3 axes{vertex.tangent * context.random(0.03F, 0.08F),
                         glm::cross(vertex.normal, vertex.tangent) * context.random(0.01F, 0.04F),
                         vertex.normal * 0.005F};
    const float light = 0.55F + 0.4F * glm::dot(glm::mat3(model) * vertex.normal, world.sun) * context.random(0.7F, 1);
    cloud[i] = {model * vec4(vertex.position, 1), vec4(object.tint * light, context.random(0.3F, 0.95F)),
                glm::mat3x4(glm::mat3(model) * axes * (which == 0 ? 4.5F : 1.0F))};
  }
  std::vector<uint32_t> order(cloud.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return glm::dot(vec3(cloud[i].centre), world.eye); });
  const Buffer sorted = makeBuffer(context, order);
  const std::vector sets{world.frame, makeSet(context, {storage(makeBuffer(context, cloud))})};
  const Pipeline pipeline =
      makePipeline(context, {.vertex = context.shader("holdout.gaussian.vert"),
                             .fragment = context.shader("holdout.gaussian.frag"),
                             .sets = sets,
                             .streams = {{4, {{VK_FORMAT_R32_UINT, 0}}, VK_VERTEX_INPUT_RATE_INSTANCE}},
                             .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                             .blend = Blend::Premultiplied});
  const Image screen = makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM);
  return animate(context, screen, [=](Commands& commands, float time) {
    world.update(time);
    commands.beginPass({.colors = {{.image = &screen, .clear = kSky}}});
    commands.bind(pipeline, sets);
    commands.push(vec2(screen.width, screen.height));
    commands.bindVertices(sorted);
    vkCmdDraw(commands, 4, uint32_t(sorted.size / 4), 0, 0);
    commands.endPass();
  });
}

// Screen-space reflections, traced at half the size and blurred.
Workload reflections(Context& context) {
  const World world = makeCourtyard(context);
  const Image radiance = makeTarget(context, VK_FORMAT_B10G11R11_UFLOAT_PACK32);
  const Image surfaces = makeTarget(context, VK_FORMAT_A2B10G10R10_UNORM_PACK32);
  const Image depth = makeTarget(context, kDepthFormat);
  const Image traced = makeTarget(context, kHdrFormat, {context.width / 2, context.height / 2});
  const Image screen = makeTarget(context, kScreenFormat);
  GraphicsInfo info =
      world.describePipeline(context, "mesh.vert", "holdout.glossy.frag", {makeSet(context, {pavingTexture(context)})});
  info.colors = {radiance.format, surfaces.format};
  const Pipeline geometry = makePipeline(context, info);
  VkSampler linear = makeSampler(context, {VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE});
  VkSampler nearest = makeSampler(context, {VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE});
  const Set inputs = makeSet(context, {sampled(radiance, linear), sampled(surfaces, nearest), sampled(depth, nearest)});
  const ScreenPass trace(context, "holdout.reflect.frag", traced, {world.frame, inputs});
  const ScreenPass add(context, "holdout.add_reflections.frag", screen,
                       {makeSet(context, {sampled(radiance, linear), sampled(traced, linear)})});
  return animate(context, screen, [=](Commands& commands, float time) {
    world.update(time);
    commands.beginPass({.colors = {{.image = &radiance, .clear = kSky}, {&surfaces}}, .depth = {&depth}});
    commands.bind(geometry, info.sets);
    world.draw(commands, time);
    commands.endPass();
    for (const ScreenPass* pass : {&trace, &add}) {
      finishAttachments(commands);
      pass->record(commands);
    }
  });
}

// A depth pass, a kernel that sorts 256 lights into tiles, and a pass that shades with them.
Workload forwardPlus(Context& context) {
  const World world = makeCourtyard(context);
  std::vector<FrameUniforms::Light> lamps(256);
  for (auto& lamp : lamps) {
    lamp = {{context.random(-16, 16), context.random(0.4F, 3), context.random(-16, 8)},
            context.random(1.5F, 3),
            vec4(randomTint(context), 0)};
  }
  const VkExtent3D grid{(context.width + 15) / 16, (context.height + 15) / 16, 1};
  const Binding lights = storage(makeBuffer(context, lamps));
  const Binding tiles = storage(makeBuffer(context, grid.width * grid.height * 32));
  const Canvas canvas(context);
  const Kernel cull(
      context, "holdout.light_tiles.comp",
      {uniform(world.uniforms), sampled(canvas.depth, makeSampler(context, {VK_FILTER_NEAREST})), lights, tiles});
  const Set set =
      makeSet(context, {pavingTexture(context), lights, tiles, uniform(makeBuffer(context, std::vector{grid}))});
  GraphicsInfo info = world.describePipeline(context, "mesh.vert", "", {set});
  info.colors = {};
  const Pipeline prepass = makePipeline(context, info);
  info = world.describePipeline(context, "mesh.vert", "holdout.tiled_lights.frag", {set});
  info.depthWrite = false;
  const Pipeline shade = makePipeline(context, info);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    commands.beginPass({.depth = {&canvas.depth}});
    commands.bind(prepass, info.sets);
    world.draw(commands, time);
    commands.endPass();
    commands.barrier();
    cull.dispatch(commands, grid);
    commands.barrier();
    commands.beginPass({.colors = {{&canvas.color}}, .depth = {&canvas.depth, VK_ATTACHMENT_LOAD_OP_LOAD}});
    commands.bind(shade, info.sets);
    world.draw(commands, time);
    commands.endPass();
  });
}

// Order-independent transparency: both sides of 60 glass shapes over an opaque floor.
Workload glassware(Context& context) {
  World opaque(context);
  World glass = opaque;
  opaque.objects.push_back({makeFloor(context, 100)});
  const std::array shapes{makeKnot(context, {64, 10}), makeSphere(context, {32, 16})};
  for (int i = 0; i < 60; ++i) {
    const vec3 position{context.random(-8, 8), context.random(0.5F, 3), context.random(-6, 4)};
    glass.objects.push_back(
        {shapes[i % 2], position, context.random(0.8F, 1.7F), randomTint(context), context.random()});
  }
  const Canvas canvas(context);
  const Image sums = makeTarget(context, kHdrFormat);
  const Image coverage = makeTarget(context, VK_FORMAT_R8_UNORM);
  GraphicsInfo info =
      opaque.describePipeline(context, "mesh.vert", "lit.frag", {makeSet(context, {pavingTexture(context)})});
  const Pipeline floor = makePipeline(context, info);
  info.fragment = context.shader("holdout.glass.frag");
  info.colors = {sums.format, coverage.format};
  info.cull = VK_CULL_MODE_NONE;
  info.depthWrite = false;
  info.edit = [](GraphicsState& state) {
    state.attachments = {blendState(Blend::Additive), blendState(Blend::Premultiplied)};
  };
  const Pipeline accumulate = makePipeline(context, info);
  VkSampler nearest = makeSampler(context, {VK_FILTER_NEAREST});
  const ScreenPass resolve(context, "holdout.resolve_glass.frag", canvas.color,
                           {makeSet(context, {sampled(sums, nearest), sampled(coverage, nearest)})}, Blend::Alpha);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    opaque.update(time);
    commands.beginPass({.colors = {{.image = &canvas.color, .clear = kSky}}, .depth = {&canvas.depth}});
    commands.bind(floor, info.sets);
    opaque.draw(commands, time);
    commands.endPass();
    commands.barrier();
    commands.beginPass({.colors = {{&sums}, {&coverage}}, .depth = {&canvas.depth, VK_ATTACHMENT_LOAD_OP_LOAD}});
    commands.bind(accumulate, info.sets);
    glass.draw(commands, time);
    commands.endPass();
    finishAttachments(commands);
    resolve.record(commands);
  });
}

}  // namespace

std::vector<Scene> holdoutWorlds() {
  return {{"holdout-frames/voxels", voxels},
          {"holdout-frames/terrain", terrain},
          {"holdout-frames/cad", assembly},
          {"holdout-frames/gaussians", gaussians},
          {"holdout-frames/reflections", reflections},
          {"holdout-frames/forward-plus", forwardPlus},
          {"holdout-frames/glassware", glassware}};
}

}  // namespace bench
