#include "scenes/wide/canvas.hpp"

#include <bit>
#include <cstddef>

#include "scenes/textures.hpp"
#include "scenes/wide/texels.hpp"

namespace bench::wide {
namespace {

constexpr VkClearColorValue kBackground{{0.125F, 0.25F, 0.375F, 1}};

struct Vertex {
  vec3 position;
  vec2 uv;
  uint32_t tint;
};

uint32_t cornersOf(VkPrimitiveTopology topology) {
  if (topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST) return 1;
  return topology == VK_PRIMITIVE_TOPOLOGY_LINE_LIST ? 2 : 3;
}

// Odd sixteenths of a pixel. Every driver has that precision, so all cover the same pixels, and no edge of a point
// meets a pixel's centre.
vec2 snap(vec2 pixels) { return (glm::floor(pixels * 8.0F) + 0.5F) / 8.0F; }

std::vector<Vertex> scatter(Context& context, const Geometry& geometry, vec2 screen) {
  const vec2 room = geometry.window ? vec2(float(geometry.window)) : screen;
  const vec2 reach = glm::min(vec2(geometry.size), room) * 0.5F;
  std::vector<Vertex> vertices;
  for (uint32_t primitive = 0; primitive < geometry.primitives; ++primitive) {
    const vec2 centre = reach + vec2{context.random(), context.random()} * (room - reach * 2.0F);
    const float depth = context.random(0.05F, 0.95F);
    const uint32_t tint = context.randomBits();
    // A triangle in a square, with its corners on three sides, in one of four turns. Unlike sines, this rounds alike
    // everywhere.
    const uint32_t turn = context.randomBits();
    const vec2 corners[] = {{-1, context.random(-1, 0)}, {1, context.random(-1, 1)}, {context.random(-1, 0), 1}};
    for (uint32_t corner = 0; corner < cornersOf(geometry.topology); ++corner) {
      const bool moved = corner == 2 && geometry.mesh == Mesh::Slivers;
      const vec2 upright = (moved ? corners[0] + vec2(0, 1.5F) / reach : corners[corner]) * (turn & 1 ? 1.0F : -1.0F);
      const vec2 pixels = snap(centre + reach * (turn & 2 ? upright : vec2(upright.y, upright.x)));
      vertices.push_back({{pixels / screen * 2.0F - 1.0F, depth}, vec2(corner & 1, corner >> 1), tint});
    }
  }
  return vertices;
}

double areaOf(const std::vector<Vertex>& triangles, vec2 screen) {
  double area = 0;
  for (size_t first = 0; first + 2 < triangles.size(); first += 3) {
    const vec3 origin = triangles[first].position;
    area += std::abs(glm::cross(triangles[first + 1].position - origin, triangles[first + 2].position - origin).z);
  }
  return area * screen.x * screen.y / 8;
}

std::vector<Vertex> gridVertices(glm::uvec2 cells) {
  std::vector<Vertex> vertices;
  for (uint32_t y = 0; y <= cells.y; ++y) {
    for (uint32_t x = 0; x <= cells.x; ++x) {
      const vec2 uv = vec2(x, y) / vec2(cells);
      const vec4 waves = glm::abs(glm::fract(vec4(uv.x * 9, uv.y * 5, (uv.x + uv.y) * 3, uv.x)) * 2.0F - 1.0F);
      vertices.push_back({{uv * 2.0F - 1.0F, 0.5F}, uv, glm::packUnorm4x8(waves)});
    }
  }
  return vertices;
}

Buffer gridIndices(Context& context, glm::uvec2 cells, Mesh mesh) {
  const uint32_t pitch = cells.x + 1;
  std::vector<uint32_t> indices;
  for (uint32_t row = 0; row < cells.y * pitch; row += pitch) {
    if (mesh == Mesh::Strips) {
      for (uint32_t at = row; at < row + pitch; ++at) indices.insert(indices.end(), {at, at + pitch});
      indices.push_back(~0U);
      continue;
    }
    for (uint32_t at = row; at < row + cells.x; ++at) {
      indices.insert(indices.end(), {at, at + pitch, at + 1, at + 1, at + pitch, at + pitch + 1});
    }
  }
  if (mesh != Mesh::ShuffledGrid) return makeBuffer(context, std::vector<uint16_t>(indices.begin(), indices.end()));
  for (size_t last = indices.size() / 3 - 1; last > 0; --last) {
    std::swap_ranges(&indices[last * 3], &indices[last * 3] + 3, &indices[context.randomBits() % last * 3]);
  }
  return makeBuffer(context, indices);
}

}  // namespace

Canvas::Canvas(Context& context, Drawing drawing, const std::vector<Set>& moreSets)
    : context_(&context), drawing_(std::move(drawing)) {
  require(!drawing_.feature || context.features.features.*drawing_.feature, "a feature of this state");
  require(context.instance.properties.limits.framebufferColorSampleCounts & drawing_.samples, "this sample count");
  const Image pattern = makeNoise(context, {.width = 64, .height = 64});
  const Buffer palette = makeBuffer(context, context.randomFloats(size_t{256} * 16));
  sets_ = {makeSet(context, {sampled(pattern, makeSampler(context)), storage(palette)})};
  sets_.insert(sets_.end(), moreSets.begin(), moreSets.end());
  makeAttachments();
  makeGeometry();
  pipeline = makeVariant(1);
  if (!drawing_.load) return;
  run(context, [&](Commands& commands) {
    beginPass(commands, false);
    commands.endPass();
  });
}

void Canvas::makeAttachments() {
  const auto make = [&](VkFormat format, VkSampleCountFlagBits samples) {
    const bool color = aspectsOf(format) == VK_IMAGE_ASPECT_COLOR_BIT;
    requireFormat(*context_, format,
                  color ? VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT : VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT);
    const VkImageUsageFlags usage =
        color ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    return makeImage(*context_, {.format = format,
                                 .width = drawing_.size.width,
                                 .height = drawing_.size.height,
                                 .layers = drawing_.layers,
                                 .samples = samples,
                                 .type = drawing_.layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
                                 .usage = usage | VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
  };
  for (const VkFormat format : drawing_.colors) {
    colors.push_back(make(format, drawing_.samples));
    if (drawing_.samples != VK_SAMPLE_COUNT_1_BIT) resolved.push_back(make(format, VK_SAMPLE_COUNT_1_BIT));
  }
  if (drawing_.depth) depth = make(drawing_.depth, drawing_.samples);
}

void Canvas::makeGeometry() {
  const Geometry& geometry = drawing_.geometry;
  const vec2 screen(drawing_.size.width, drawing_.size.height);
  std::vector<Vertex> vertices;
  if (geometry.mesh == Mesh::Scattered || geometry.mesh == Mesh::Slivers) {
    vertices = scatter(*context_, geometry, screen);
    count_ = uint32_t(vertices.size());
    area = areaOf(vertices, screen);
  } else {
    const glm::uvec2 cells(screen / geometry.size);
    vertices = gridVertices(cells);
    indices_ = gridIndices(*context_, cells, geometry.mesh);
    count_ = uint32_t(indices_.size / (geometry.mesh == Mesh::ShuffledGrid ? 4 : 2));
  }
  vertexBuffers_ = {makeBuffer(*context_, vertices)};
  streams_ = {{sizeof(Vertex),
               {{VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)},
                {VK_FORMAT_R32G32_SFLOAT, offsetof(Vertex, uv)},
                {kRgba8, offsetof(Vertex, tint)}}}};
  for (const VkFormat format : drawing_.attributes) {
    vertexBuffers_.push_back(makeBuffer(*context_, randomTexels(*context_, format, {uint32_t(vertices.size()), 1, 1})));
    streams_.push_back({bytesOf(format), {{format, 0}}});
  }
}

Pipeline Canvas::makeVariant(float shade, const std::function<void(GraphicsState&)>& edit) const {
  Context& context = *context_;
  const auto editAll = [&](GraphicsState& state) {
    if (!drawing_.evaluation.empty()) {
      state.addStage(VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, loadShader(context, "patches.tesc"));
      state.addStage(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, loadShader(context, drawing_.evaluation));
    }
    if (!drawing_.geometryShader.empty()) {
      state.addStage(VK_SHADER_STAGE_GEOMETRY_BIT, loadShader(context, drawing_.geometryShader));
    }
    state.assembly.primitiveRestartEnable = drawing_.geometry.mesh == Mesh::Strips;
    state.rendering.viewMask = drawing_.viewMask;
    if (drawing_.edit) drawing_.edit(state);
    if (edit) edit(state);
  };
  return makePipeline(context,
                      {.vertex = loadShader(context, drawing_.vertex),
                       .fragment = drawing_.fragment.empty() ? VK_NULL_HANDLE : loadShader(context, drawing_.fragment),
                       .sets = sets_,
                       .constants = {std::bit_cast<uint32_t>(drawing_.parameter), std::bit_cast<uint32_t>(shade)},
                       .streams = streams_,
                       .topology = drawing_.geometry.topology,
                       .samples = drawing_.samples,
                       .colors = drawing_.colors,
                       .blend = drawing_.blend,
                       .depth = drawing_.depth,
                       .edit = editAll});
}

void Canvas::beginPass(Commands& commands, bool load, VkRenderingFlags flags) const {
  const VkAttachmentLoadOp start = load ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR;
  Pass pass{.depth = {depth.handle ? &depth : nullptr, start}, .edit = [&](VkRenderingInfo& info) {
              info.flags = flags;
              info.viewMask = drawing_.viewMask;
            }};
  for (size_t index = 0; index < colors.size(); ++index) {
    pass.colors.push_back({.image = &colors[index],
                           .load = start,
                           .clear = kBackground,
                           .resolve = resolved.empty() ? nullptr : &resolved[index]});
  }
  commands.beginPass(pass);
}

void Canvas::bind(Commands& commands) const {
  commands.bind(pipeline, {sets_[0]});
  bindGeometry(commands);
}

void Canvas::bindGeometry(Commands& commands) const {
  for (uint32_t stream = 0; stream < vertexBuffers_.size(); ++stream)
    commands.bindVertices(vertexBuffers_[stream], stream);
  if (!indices_.handle) return;
  vkCmdBindIndexBuffer(commands, indices_.handle, 0,
                       drawing_.geometry.mesh == Mesh::ShuffledGrid ? VK_INDEX_TYPE_UINT32 : VK_INDEX_TYPE_UINT16);
}

void Canvas::draw(Commands& commands, uint32_t part, uint32_t parts) const {
  const uint32_t share = count_ / parts;
  if (indices_.handle) {
    vkCmdDrawIndexed(commands, share, drawing_.geometry.instances, part * share, 0, 0);
  } else {
    vkCmdDraw(commands, share, drawing_.geometry.instances, part * share, 0);
  }
}

void Canvas::record(Commands& commands) const {
  for (uint32_t pass = 0; pass < drawing_.passes; ++pass) {
    if (pass > 0) commands.barrier();
    beginPass(commands, drawing_.load || pass > 0);
    bind(commands);
    for (uint32_t index = 0; index < drawing_.draws; ++index) {
      draw(commands, pass * drawing_.draws + index, drawing_.passes * drawing_.draws);
    }
    commands.endPass();
  }
}

Workload Canvas::show(Step step) const {
  std::vector<Image> images = resolved.empty() ? colors : resolved;
  if (depth.handle && resolved.empty()) images.push_back(depth);
  // With a margin, to show that nothing was drawn there.
  const uint32_t window = drawing_.geometry.instances > 1 ? 0 : drawing_.geometry.window * 5 / 4;
  return shown(*context_, std::move(step), images, window);
}

Workload paint(Context& context, const Drawing& drawing) {
  const Canvas canvas(context, drawing);
  return canvas.show(repeat(context, [canvas](Commands& commands) { canvas.record(commands); }));
}

Image makeMultisampled(Context& context, const ImageInfo& info) {
  const Canvas canvas(context, {.size = {info.width, info.height}, .colors = {info.format}, .samples = info.samples});
  run(context, [&](Commands& commands) { canvas.record(commands); });
  return canvas.colors[0];
}

}  // namespace bench::wide
