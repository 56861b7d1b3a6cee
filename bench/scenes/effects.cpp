// Scenes with techniques of their own: skinning with a cube map, alpha testing, a 3D texture, and stencilled paths.
#include <glm/ext/matrix_transform.hpp>

#include "scenes/world.hpp"

namespace bench {
namespace {

Image makeEnvironment(Context& context) {
  constexpr uint32_t kSize = 128;
  const Image cube = makeImage(context, {.format = kScreenFormat,
                                         .width = kSize,
                                         .height = kSize,
                                         .levels = 8,
                                         .layers = 6,
                                         .type = VK_IMAGE_VIEW_TYPE_CUBE});
  std::vector<uint32_t> texels(size_t{kSize} * kSize * 6);
  for (uint32_t index = 0; index < texels.size(); ++index) {
    const vec2 uv = vec2(index % kSize, index / kSize) / float(kSize);
    texels[index] = glm::packUnorm4x8(vec4(0.4F, 0.6F, 0.9F, 1) + (noise(uv * 0.7F) - 0.4F) * 2);
  }
  writeImage(context, cube, texels);
  run(context, [&](Commands& commands) { commands.generateMips(cube); });
  return cube;
}

// A crowd of 150 worms with eight joints each.
Workload skinning(Context& context) {
  constexpr uint32_t kCount = 150;
  constexpr uint32_t kJoints = 8;
  const World world(context);
  const Mesh worm =
      makeSurface(context, {16, 32}, vec2(1), [](vec2 uv) { return onSphere(uv) * vec3(0.4F, 1.6F, 0.4F); });
  std::vector<glm::uvec2> skins;
  for (const Vertex& vertex : worm.vertices.as<Vertex>()) {
    const float along = (vertex.position.y + 1.6F) * 1.5F;
    const float part = glm::fract(along);
    skins.emplace_back(0x03020100 + 0x01010101 * uint32_t(along),
                       glm::packUnorm4x8(vec4(1 - part, 2 - part, 1 + part, part) / 4.0F));
  }
  const Buffer skinBuffer = makeBuffer(context, skins);
  const Buffer poses = makeBuffer(context, sizeof(mat4) * kCount * kJoints);
  const Set set = makeSet(context, {storage(poses), sampled(makeEnvironment(context), makeSampler(context))});
  GraphicsInfo info = world.describePipeline(context, "skinned.vert", "chrome.frag", {set});
  info.streams.push_back({8, {{VK_FORMAT_R8G8B8A8_UINT, 0}, {VK_FORMAT_R8G8B8A8_UNORM, 4}}});
  const Pipeline pipeline = makePipeline(context, info);
  const Canvas canvas(context);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    for (uint32_t index = 0; index < kCount * kJoints; ++index) {
      const uint32_t instance = index / kJoints;
      const vec2 place = vec2(instance % 15, instance / 15) * 1.2F - vec2(8.4F, 6);
      const float angle = 0.4F * std::sin(time * 3 + float(instance) + float(index % kJoints) * 0.8F);
      poses.as<mat4>()[index] = glm::rotate(glm::translate(mat4(1), vec3(place.x, 1, place.y)), angle, vec3(0, 0, 1));
    }
    canvas.begin(commands);
    commands.bind(pipeline, info.sets);
    worm.bind(commands);
    commands.bindVertices(skinBuffer, 1);
    worm.draw(commands, kCount);
    commands.endPass();
  });
}

// Cards of leaves that are cut out by discard and write depth, several deep.
Workload foliage(Context& context) {
  World world(context);
  const Mesh card =
      makeSurface(context, {1, 2}, vec2(1), [](vec2 uv) { return vec3(uv.x - 0.5F, uv.y, -0.3F * uv.y * uv.y); });
  for (int index = 0; index < 1500; ++index) {
    const vec3 position{context.random(-14, 14), 0, context.random(-14, 7)};
    world.objects.push_back(
        {card, position, context.random(1.2F, 2.2F), vec3(context.random(0.6F, 1.6F)), context.random(-0.1F, 0.1F)});
  }
  const Image leaves = makeTexture(context, 256, kScreenFormat, [](vec2 uv) {
    return vec4(0.3F, 0.5F + 0.4F * noise(uv), 0.15F, noise(uv * 2.0F) + 0.45F - glm::length(uv - 0.5F) * 1.1F);
  });
  GraphicsInfo info = world.describePipeline(context, "mesh.vert", "foliage.frag",
                                             {makeSet(context, {sampled(leaves, makeSampler(context))})});
  info.cull = VK_CULL_MODE_NONE;
  return drawWorld(context, world, info);
}

Workload volume(Context& context) {
  constexpr uint32_t kSize = 128;
  const World world(context);
  const Image densities = makeImage(
      context,
      {.format = VK_FORMAT_R8_UNORM, .width = kSize, .height = kSize, .depth = kSize, .type = VK_IMAGE_VIEW_TYPE_3D});
  std::vector<uint8_t> voxels(size_t{kSize} * kSize * kSize);
  for (uint32_t index = 0; index < voxels.size(); ++index) {
    const vec3 p = vec3(index % kSize, index / kSize % kSize, index / kSize / kSize) / float(kSize);
    const float density = noise({p.x, p.y + p.z}) + noise({p.z, p.x - p.y}) - glm::length(p - 0.5F) * 1.5F;
    voxels[index] = uint8_t(glm::clamp(density, 0.0F, 1.0F) * 255);
  }
  writeImage(context, densities, voxels);
  const Image palette = makeTexture(context, 64, VK_FORMAT_R8G8B8A8_UNORM, [](vec2 uv) {
    return vec4(uv.x * 2, uv.x * uv.x * 2, 1 - uv.x * 2, uv.x * uv.x * 0.8F);
  });
  VkSampler sampler = makeSampler(context, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE});
  const Image screen = makeTarget(context, kScreenFormat);
  const ScreenPass pass(context, "volume.frag", screen,
                        {world.frame, makeSet(context, {sampled(densities, sampler), sampled(palette, sampler)})});
  return animate(context, screen, [=](Commands& commands, float time) {
    world.update(time);
    pass.record(commands);
  });
}

// As in path.vert.
struct Shape {
  vec4 tint;
  vec2 centre;
  vec2 size;
  float angle;
};

// Vector graphics: a fan of thin triangles marks a shape's inside in the stencil, and a quad then paints it.
Workload paths(Context& context) {
  constexpr uint32_t kPoints = 100;
  std::vector<vec2> points{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
  for (uint32_t index = 0; index < kPoints; ++index) {
    const float angle = float(index) * 6.2832F / kPoints;
    points.push_back(vec2(std::cos(angle), std::sin(angle)) * (0.7F + 0.3F * std::sin(angle * 7)));
  }
  const Buffer vertices = makeBuffer(context, points);
  std::vector<Shape> shapes(300);
  for (Shape& shape : shapes) {
    shape = {vec4(randomTint(context), 0.7F),
             {context.random(-1, 1), context.random(-1, 1)},
             vec2(float(context.height) / float(context.width), 1) * context.random(0.03F, 0.25F)};
  }
  const Image screen = makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM);
  const Image stencil = makeImage(context, {.format = VK_FORMAT_D32_SFLOAT_S8_UINT,
                                            .width = screen.width,
                                            .height = screen.height,
                                            .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT});
  const auto makeStep = [&](VkCompareOp compare, VkStencilOp pass, VkColorComponentFlags written) {
    return makePipeline(context, {.vertex = context.shader("path.vert"),
                                  .fragment = context.shader("path.frag"),
                                  .streams = {{sizeof(vec2), {{VK_FORMAT_R32G32_SFLOAT, 0}}}},
                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN,
                                  .blend = Blend::Alpha,
                                  .depth = stencil.format,
                                  .edit = [=](GraphicsState& state) {
                                    auto& tests = state.depthStencil;
                                    tests.depthTestEnable = VK_FALSE;
                                    tests.stencilTestEnable = VK_TRUE;
                                    tests.front = tests.back = {
                                        .passOp = pass, .compareOp = compare, .compareMask = 255, .writeMask = 255};
                                    state.attachments[0].colorWriteMask = written;
                                  }});
  };
  const Pipeline mark = makeStep(VK_COMPARE_OP_ALWAYS, VK_STENCIL_OP_INVERT, 0);
  const Pipeline paint = makeStep(VK_COMPARE_OP_NOT_EQUAL, VK_STENCIL_OP_ZERO, 0xf);
  return animate(context, screen, [=](Commands& commands, float time) {
    commands.beginPass({.colors = {{.image = &screen, .clear = kSky}},
                        .depth = {.image = &stencil, .store = VK_ATTACHMENT_STORE_OP_DONT_CARE}});
    commands.bindVertices(vertices);
    for (Shape shape : shapes) {
      shape.angle = time + shape.centre.x * 9;
      commands.bind(mark);
      commands.push(shape);
      vkCmdDraw(commands, kPoints, 1, 4, 0);
      commands.bind(paint);
      vkCmdDraw(commands, 4, 1, 0, 0);
    }
    commands.endPass();
  });
}

}  // namespace

std::vector<Scene> effectScenes() {
  return {{"graphics/skinning", skinning},
          {"graphics/foliage", foliage},
          {"graphics/volume", volume},
          {"graphics/paths", paths}};
}

}  // namespace bench
