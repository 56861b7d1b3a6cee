#include "scenes/world.hpp"

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <numbers>

namespace bench {
namespace {

constexpr float kTurn = 2 * std::numbers::pi_v<float>;
constexpr vec3 kUp(0, 1, 0);

mat4 flipY() { return glm::scale(mat4(1), vec3(1, -1, 1)); }

Vertex surfaceVertex(const std::function<vec3(vec2)>& shape, vec2 uv, vec2 step, vec2 textureRepeats) {
  const vec2 inside(uv.x, glm::clamp(uv.y, step.y, 1 - step.y));  // A sphere has no derivative at its poles.
  const vec3 du = shape(inside + vec2(step.x, 0)) - shape(inside - vec2(step.x, 0));
  const vec3 dv = shape(inside + vec2(0, step.y)) - shape(inside - vec2(0, step.y));
  return {shape(uv), glm::normalize(glm::cross(du, dv)), glm::normalize(du), uv * textureRepeats};
}

vec3 knotCentre(float u) {
  const float radius = 0.7F + 0.3F * std::cos(3 * kTurn * u);
  return {radius * std::cos(2 * kTurn * u), radius * std::sin(2 * kTurn * u), 0.4F * std::sin(3 * kTurn * u)};
}

}  // namespace

void Mesh::bind(Commands& commands) const {
  commands.bindVertices(vertices);
  vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
}

void Mesh::draw(Commands& commands, uint32_t instances) const {
  vkCmdDrawIndexed(commands, uint32_t(indices.size / 4), instances, 0, 0, 0);
}

Mesh makeSurface(Context& context, glm::uvec2 quads, vec2 textureRepeats, const std::function<vec3(vec2)>& shape) {
  const uint32_t row = quads.x + 1;
  const Mesh mesh{makeBuffer(context, sizeof(Vertex) * row * (quads.y + 1)),
                  makeBuffer(context, sizeof(uint32_t) * 6 * quads.x * quads.y)};
  uint32_t* indices = mesh.indices.as<uint32_t>().data();
  for (uint32_t i = 0; i < row * (quads.y + 1); ++i) {
    const glm::uvec2 cell(i % row, i / row);
    mesh.vertices.as<Vertex>()[i] = surfaceVertex(shape, vec2(cell) / vec2(quads), 0.5F / vec2(quads), textureRepeats);
    if (cell.x == quads.x || cell.y == quads.y) continue;
    for (const uint32_t index : {i, i + 1, i + row + 1, i, i + row + 1, i + row}) *indices++ = index;
  }
  return mesh;
}

vec3 onSphere(vec2 uv) {
  const float ring = std::sin(uv.y * kTurn / 2);
  return {ring * std::cos(uv.x * kTurn), std::cos(uv.y * kTurn / 2), ring * std::sin(uv.x * kTurn)};
}

Mesh makeSphere(Context& context, glm::uvec2 quads) { return makeSurface(context, quads, {2, 1}, onSphere); }

Mesh makeKnot(Context& context, glm::uvec2 quads) {
  return makeSurface(context, quads, {6, 1}, [](vec2 uv) {
    const vec3 centre = knotCentre(uv.x);
    const vec3 along = glm::normalize(knotCentre(uv.x + 0.001F) - centre);
    const vec3 side = glm::normalize(glm::cross(along, vec3(0, 0, 1)));
    return centre + 0.24F * (side * std::sin(uv.y * kTurn) + glm::cross(along, side) * std::cos(uv.y * kTurn));
  });
}

Mesh makeFloor(Context& context, float size) {
  return makeSurface(context, {16, 16}, vec2(size / 4),
                     [=](vec2 uv) { return vec3(uv.x - 0.5F, 0, 0.5F - uv.y) * size; });
}

Placement Object::at(float time) const {
  const mat4 turned = glm::rotate(glm::translate(mat4(1), position), spin * (time + 10), kUp);
  return {glm::scale(turned, vec3(scale)), tint, material};
}

vec3 randomTint(Context& context) { return 0.6F + 0.4F * glm::cos(kTurn * (context.random() + vec3(0, 1, 2) / 3.0F)); }

World::World(Context& context)
    : uniforms(makeBuffer(context, sizeof(FrameUniforms))),
      frame(makeSet(context, {uniform(uniforms)})),
      aspect(float(context.width) / float(context.height)) {}

FrameUniforms& World::update(float time) const {
  FrameUniforms& values = uniforms.as<FrameUniforms>()[0];
  values.eye = glm::rotate(mat4(1), time * 0.1F, kUp) * vec4(eye, 1);
  values.viewProjection =
      flipY() * glm::perspectiveRH_ZO(0.8F, aspect, 0.5F, 400.0F) * glm::lookAt(values.eye, focus, kUp);
  values.inverseViewProjection = glm::inverse(values.viewProjection);
  values.shadowMatrix =
      flipY() * glm::orthoRH_ZO(-16.0F, 16.0F, -16.0F, 16.0F, 0.0F, 120.0F) * glm::lookAt(sun * 50.0F, vec3(0), kUp);
  values.time = time;
  values.sun = sun;
  values.lightCount = lightCount;
  for (uint32_t index = 0; index < lightCount; ++index) {
    const float angle = float(index) * 2.4F + time;
    const float reach = 2 + 7 * float(index) / float(lightCount);
    values.lights[index] = {vec3(reach * std::cos(angle), 3, reach * std::sin(angle)),
                            24 / std::sqrt(float(lightCount)), 4.0F + 4.0F * glm::cos(float(index) + vec4(0, 2, 4, 0))};
  }
  return values;
}

void World::draw(Commands& commands, float time) const {
  for (const Object& object : objects) {
    commands.push(object.at(time));
    object.mesh.bind(commands);
    object.mesh.draw(commands);
  }
}

GraphicsInfo World::describePipeline(Context& context, const std::string& vertex, const std::string& fragment,
                                     const std::vector<Set>& sets) const {
  GraphicsInfo info{.vertex = context.shader(vertex),
                    .fragment = fragment.empty() ? VK_NULL_HANDLE : context.shader(fragment),
                    .sets = sets,
                    .streams = {{sizeof(Vertex),
                                 {{VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
                                  {VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)},
                                  {VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, tangent)},
                                  {VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)}}}},
                    .cull = VK_CULL_MODE_BACK_BIT,
                    .colors = {kScreenFormat},
                    .depth = kDepthFormat};
  info.sets.insert(info.sets.begin(), frame);
  return info;
}

World makeCourtyard(Context& context) {
  World world(context);
  const Mesh knot = makeKnot(context, {128, 16});
  const Mesh sphere = makeSphere(context, {64, 32});
  world.objects.push_back({makeFloor(context, 100)});
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 6; ++column) {
      const vec3 position((float(column) - 2.5F) * 3, 1.3F, (float(row) - 1.5F) * 3);
      world.objects.push_back(
          {(row + column) % 2 ? knot : sphere, position, 1.1F, randomTint(context), context.random()});
    }
  }
  return world;
}

Canvas::Canvas(Context& context, VkFormat format, VkSampleCountFlagBits samples)
    : color(makeTarget(context, format)),
      depth(makeTarget(context, kDepthFormat, {}, samples)),
      multisampled(samples == VK_SAMPLE_COUNT_1_BIT ? Image{} : makeTarget(context, format, {}, samples)) {}

void Canvas::begin(Commands& commands) const {
  const Attachment resolved{&multisampled, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_STORE_OP_DONT_CARE, kSky, &color};
  commands.beginPass({.colors = {multisampled.handle ? resolved : Attachment{.image = &color, .clear = kSky}},
                      .depth = {.image = &depth, .store = VK_ATTACHMENT_STORE_OP_DONT_CARE}});
}

void Canvas::draw(Commands& commands, const World& world, float time, const Pipeline& pipeline,
                  const std::vector<Set>& sets) const {
  begin(commands);
  commands.bind(pipeline, sets);
  world.draw(commands, time);
  commands.endPass();
}

Workload drawWorld(Context& context, const World& world, const GraphicsInfo& info) {
  const Canvas canvas(context, kScreenFormat, info.samples);
  const Pipeline pipeline = makePipeline(context, info);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    canvas.draw(commands, world, time, pipeline, info.sets);
  });
}

ShadowMap::ShadowMap(Context& context, const World& world, uint32_t size)
    : depth(makeTarget(context, kDepthFormat, {size, size})),
      binding(sampled(depth, makeSampler(context, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                                   .compare = VK_COMPARE_OP_LESS_OR_EQUAL,
                                                   .edit = [](VkSamplerCreateInfo& info) {
                                                     info.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
                                                   }}))) {
  GraphicsInfo info = world.describePipeline(context, "shadow.vert", "", {});
  info.colors = {};
  info.edit = [](GraphicsState& state) {
    state.raster.depthBiasEnable = VK_TRUE;
    state.raster.depthBiasConstantFactor = 4;
    state.raster.depthBiasSlopeFactor = 3;
  };
  pipeline_ = makePipeline(context, info);
}

void ShadowMap::record(Commands& commands, const World& world, float time) const {
  commands.beginPass({.depth = {&depth}});
  commands.bind(pipeline_, {world.frame});
  world.draw(commands, time);
  commands.endPass();
  finishAttachments(commands);
}

}  // namespace bench
