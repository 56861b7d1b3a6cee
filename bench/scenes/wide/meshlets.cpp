// Mesh and task shaders, on a grid of small triangles that is cut into meshlets. For comparison, a vertex shader draws
// the same triangles.
#include <cstddef>

#include "scenes/textures.hpp"
#include "scenes/wide/wide.hpp"

namespace bench::wide {
namespace {

constexpr uint32_t kSide = 7;  // Of a meshlet, in cells of two triangles.
constexpr glm::uvec2 kMeshlets{64, 32};
constexpr glm::uvec2 kCells = kMeshlets * kSide;
constexpr uint32_t kMeshletsOfTask = 32;

struct Vertex {
  vec4 position;
  vec4 tint;
};

struct Meshlet {
  vec2 centre;
  float radius;
  uint32_t firstVertex;
  uint32_t vertexCount;
  uint32_t firstTriangle;
  uint32_t triangleCount;
  uint32_t padding;
};

struct Model {
  explicit Model(Context& context) {
    const vec2 screen(kScreen.width, kScreen.height);
    for (uint32_t y = 0; y <= kCells.y; ++y) {
      for (uint32_t x = 0; x <= kCells.x; ++x) {
        // On eighths of a pixel, so that all drivers cover the same pixels.
        const vec2 pixels = glm::floor(vec2(x, y) / vec2(kCells) * screen * 8.0F) / 8.0F;
        vertices.push_back({{pixels / screen * 2.0F - 1.0F, 0.5F, 1}, {context.random(), pixels / screen, 1}});
      }
    }
    for (uint32_t y = 0; y < kMeshlets.y; ++y) {
      for (uint32_t x = 0; x < kMeshlets.x; ++x) addMeshlet({x, y});
    }
  }

  void addMeshlet(glm::uvec2 place) {
    constexpr uint32_t kRow = kSide + 1;
    const auto firstVertex = uint32_t(vertexIndices.size());
    meshlets.push_back({(vec2(place) + 0.5F) / vec2(kMeshlets) * 2.0F - 1.0F, 1.0F / kMeshlets.y, firstVertex,
                        kRow * kRow, uint32_t(triangles.size()), 2 * kSide * kSide});
    for (uint32_t i = 0; i < kRow * kRow; ++i)
      vertexIndices.push_back((place.y * kSide + i / kRow) * (kCells.x + 1) + place.x * kSide + i % kRow);
    for (uint32_t cell = 0; cell < kSide * kSide; ++cell) {
      const uint32_t at = cell / kSide * kRow + cell % kSide;
      for (const glm::uvec3 corners : {glm::uvec3(at, at + 1, at + kRow), {at + 1, at + kRow + 1, at + kRow}}) {
        triangles.push_back(corners.x | corners.y << 8 | corners.z << 16);
        for (int i = 0; i < 3; ++i) indices.push_back(vertexIndices[firstVertex + corners[i]]);
      }
    }
  }

  std::vector<Vertex> vertices;
  std::vector<Meshlet> meshlets;
  std::vector<uint32_t> vertexIndices;
  std::vector<uint32_t> triangles;
  std::vector<uint32_t> indices;  // For the vertex shader.
};

struct Way {
  const char* mesh = nullptr;  // Null for the vertex shader.
  const char* task = nullptr;
  const char* fragment = "meshlets.plain.frag";
  float zoom = 1;
};

Workload drawMeshlets(Context& context, const Way& way) {
  const Model model(context);
  const Buffer vertices = makeBuffer(context, model.vertices);
  const Buffer indices = makeBuffer(context, model.indices);
  const Set set = makeSet(
      context, {storage(vertices), storage(makeBuffer(context, model.meshlets)),
                storage(makeBuffer(context, model.vertexIndices)), storage(makeBuffer(context, model.triangles))});
  const auto edit = [&](GraphicsState& state) {
    if (!way.mesh) return;
    state.pipeline.pVertexInputState = nullptr;
    if (way.task) state.addStage(VK_SHADER_STAGE_TASK_BIT_EXT, loadShader(context, way.task));
    state.addStage(VK_SHADER_STAGE_MESH_BIT_EXT, loadShader(context, way.mesh));
  };
  const Pipeline pipeline =
      makePipeline(context, {.vertex = way.mesh ? VK_NULL_HANDLE : loadShader(context, "meshlets.vert"),
                             .fragment = loadShader(context, way.fragment),
                             .sets = {set},
                             .streams = {{sizeof(Vertex), {{kRgba32f, 0}, {kRgba32f, offsetof(Vertex, tint)}}}},
                             .edit = edit});
  const Image target = makeImage(context, {.width = kScreen.width,
                                           .height = kScreen.height,
                                           .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT});
  const auto record = [=, &context](Commands& commands) {
    commands.beginPass({.colors = {{&target}}});
    commands.bind(pipeline, {set});
    commands.push(way.zoom);
    if (way.mesh) {
      const uint32_t groups = kMeshlets.x * kMeshlets.y / (way.task ? kMeshletsOfTask : 1);
      KIT_FUNCTION(context, vkCmdDrawMeshTasksEXT)(commands, groups, 1, 1);
    } else {
      commands.bindVertices(vertices);
      vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
      vkCmdDrawIndexed(commands, 6 * kCells.x * kCells.y, 1, 0, 0, 0);
    }
    commands.endPass();
  };
  return shown(context, repeat(context, record), {target});
}

}  // namespace

void addMeshlets(Scenes& scenes) {
  addRows(scenes, drawMeshlets, {{"meshlets-as-vertices", {}}, {"meshlets-as-vertices-zoomed", {.zoom = 8}}});
  addRows(scenes, drawMeshlets,
          {
              {"meshlets-plain", {"meshlets.plain.mesh"}},
              {"meshlets-plain-zoomed", {.mesh = "meshlets.plain.mesh", .zoom = 8}},
              {"meshlets-faceted", {.mesh = "meshlets.faceted.mesh", .fragment = "meshlets.faceted.frag"}},
              {"meshlets-tasks", {.mesh = "meshlets.launched.mesh", .task = "meshlets.task", .zoom = 1.5F}},
          },
          {VK_EXT_MESH_SHADER_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
           offsetof(VkPhysicalDeviceMeshShaderFeaturesEXT, taskShader)});
}

}  // namespace bench::wide
