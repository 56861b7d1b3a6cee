// Scenes that draw meshes in one pass.
#include "scenes/world.hpp"

namespace bench {
namespace {

Workload forward(Context& context, const World& world, const std::string& fragment, const std::vector<Set>& sets,
                 VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) {
  GraphicsInfo info = world.describePipeline(context, "mesh.vert", fragment, sets);
  info.samples = samples;
  return drawWorld(context, world, info);
}

Workload lit(Context& context, VkSampleCountFlagBits samples) {
  return forward(context, makeCourtyard(context), "lit.frag", {makeSet(context, {pavingTexture(context)})}, samples);
}

// Four textures and five lights on large objects in no order, so that a pixel is drawn several times.
Workload physicallyBased(Context& context) {
  World world = makeCourtyard(context);
  world.lightCount = 4;
  for (size_t index = 1; index <= 24; ++index) {
    Object object = world.objects[index];
    object.position = {context.random(-7, 7), context.random(1, 3), context.random(-3, 6)};
    object.scale = context.random(1.2F, 2);
    world.objects.push_back(object);
  }
  return forward(context, world, "pbr.frag", {makePavingMaterial(context)});
}

Workload compressed(Context& context) {
  require(context.features.features.textureCompressionBC, "BC textures");
  return forward(context, makeCourtyard(context), "pbr.frag", {makePavingMaterial(context, true)});
}

// The floor and a ceiling, at a grazing angle.
Workload anisotropic(Context& context) {
  World world(context);
  world.eye = {2, 1.5F, 11};
  world.focus = {0, 1.2F, 0};
  const Mesh ceiling =
      makeSurface(context, {16, 16}, vec2(50), [](vec2 uv) { return vec3(uv.x - 0.5F, 0.02F, uv.y - 0.5F) * 200.0F; });
  world.objects = {{makeFloor(context, 200)}, {.mesh = ceiling, .tint = vec3(5)}};
  return forward(context, world, "lit.frag", {makeSet(context, {pavingTexture(context, {.anisotropy = 16})})});
}

// 708 quads across are a million triangles, most of them about a pixel in size at 1080p.
Workload terrain(Context& context, uint32_t quadsAcross) {
  World world(context);
  const Mesh land = makeSurface(context, glm::uvec2(quadsAcross), vec2(1), [](vec2 uv) {
    return vec3((uv.x - 0.5F) * 22, noise(uv) * 4 - 2, (0.4F - uv.y) * 22);
  });
  world.objects = {{.mesh = land, .tint = {0.5F, 0.7F, 0.3F}}};
  return forward(context, world, "plain.frag", {});
}

void scatter(Context& context, World& world, const std::vector<Mesh>& meshes, uint32_t side, uint32_t materials) {
  const float pitch = 22 / float(side);
  for (uint32_t index = 0; index < side * side; ++index) {
    const vec2 cell = vec2(index % side, index / side) * pitch - vec2(11, 15);
    world.objects.push_back({meshes[context.randomBits() % meshes.size()], vec3(cell.x, context.random(), cell.y),
                             pitch * 0.7F, randomTint(context), context.random(), context.randomBits() % materials});
  }
}

std::vector<Image> makeSwatches(Context& context, uint32_t count, uint32_t size) {
  std::vector<Image> textures;
  for (uint32_t index = 0; index < count; ++index) {
    const vec4 tint(randomTint(context), 1);
    textures.push_back(makeTexture(context, size, kScreenFormat, [=](vec2 uv) { return pavingAlbedo(uv) * tint; }));
  }
  return textures;
}

// Each draw binds its mesh, texture and uniforms, and every 25th another pipeline.
Workload manyDraws(Context& context, uint32_t objectsAcross) {
  constexpr uint32_t kStride = 256;
  World world(context);
  scatter(context, world, {makeSphere(context, {4, 3}), makeSphere(context, {6, 4}), makeSphere(context, {3, 2})},
          objectsAcross, 16);
  VkSampler sampler = makeSampler(context);
  std::vector<Set> materials;
  for (const Image& texture : makeSwatches(context, 16, 64)) {
    materials.push_back(makeSet(context, {sampled(texture, sampler)}));
  }
  const Buffer placements = makeBuffer(context, world.objects.size() * kStride);
  const Set perObject = makeSet(context, {dynamicUniform(placements, sizeof(Placement))});
  std::vector<Pipeline> pipelines;
  for (const char* fragment : {"lit.frag", "plain.frag"}) {
    GraphicsInfo info = world.describePipeline(context, "mesh_uniform.vert", fragment, {materials[0], perObject});
    pipelines.push_back(makePipeline(context, info));
    info.cull = VK_CULL_MODE_NONE;
    pipelines.push_back(makePipeline(context, info));
  }
  const Canvas canvas(context);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    canvas.begin(commands);
    for (uint32_t index = 0; index < world.objects.size(); ++index) {
      const Object& object = world.objects[index];
      const uint32_t offset = index * kStride;
      const Placement placement = object.at(time);
      std::memcpy(&placements.as<std::byte>()[offset], &placement, sizeof placement);
      if (index % 25 == 0) commands.bind(pipelines[index / 25 % pipelines.size()], {world.frame});
      commands.bindSet(1, materials[object.material]);
      commands.bindSet(2, perObject, {&offset, 1});
      object.mesh.bind(commands);
      object.mesh.draw(commands);
    }
    commands.endPass();
  });
}

// One instanced draw, in which each instance picks one of 64 textures.
Workload bindless(Context& context) {
  require(context.features12.shaderSampledImageArrayNonUniformIndexing, "non-uniform indexing of textures");
  World world(context);
  const Mesh sphere = makeSphere(context, {12, 6});
  scatter(context, world, {sphere}, 24, 64);
  const Buffer placements = makeBuffer(context, world.objects.size() * sizeof(Placement));
  const Set textures = makeSet(context, {sampled(makeSwatches(context, 64, 128), makeSampler(context))});
  const GraphicsInfo info = world.describePipeline(context, "mesh_instanced.vert", "bindless.frag",
                                                   {textures, makeSet(context, {storage(placements)})});
  const Pipeline pipeline = makePipeline(context, info);
  const Canvas canvas(context);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    for (size_t i = 0; i < world.objects.size(); ++i) placements.as<Placement>()[i] = world.objects[i].at(time);
    canvas.begin(commands);
    commands.bind(pipeline, info.sets);
    sphere.bind(commands);
    sphere.draw(commands, uint32_t(world.objects.size()));
    commands.endPass();
  });
}

}  // namespace

std::vector<Scene> meshScenes() {
  return {{"graphics/lit", [](Context& context) { return lit(context, VK_SAMPLE_COUNT_1_BIT); }},
          {"graphics/msaa", [](Context& context) { return lit(context, VK_SAMPLE_COUNT_4_BIT); }},
          {"graphics/pbr", physicallyBased},
          {"graphics/compressed", compressed},
          {"graphics/anisotropic", anisotropic},
          {"graphics/tiny-triangles", [](Context& context) { return terrain(context, 708); }},
          {"scaling/100000-triangles", [](Context& context) { return terrain(context, 224); }},
          {"graphics/many-draws", [](Context& context) { return manyDraws(context, 100); }},
          {"scaling/1024-draws", [](Context& context) { return manyDraws(context, 32); }},
          {"graphics/bindless", bindless}};
}

}  // namespace bench
