// Attachments, a pipeline and generated geometry, from one description.
#pragma once

#include "scenes/wide/wide.hpp"

namespace bench::wide {

enum class Mesh {
  Scattered,     // Separate primitives at random places and depths.
  Slivers,       // The same, but each triangle is a pixel wide.
  Grid,          // An indexed mesh that covers the target.
  ShuffledGrid,  // The same triangles in random order, with 32-bit indices.
  Strips,        // The same triangles as strips with restarts.
};

struct Geometry {
  uint32_t primitives = 2000;  // Ignored for a grid.
  float size = 40;             // Of a primitive or a cell, in pixels.
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  Mesh mesh = Mesh::Scattered;
  uint32_t window = 0;  // If not zero, primitives lie in a square of this size in the corner.
  uint32_t instances = 1;
};

struct Drawing {
  Geometry geometry;
  std::string vertex = "shapes.plain.vert";
  std::string evaluation;  // Of tessellation.
  std::string geometryShader;
  std::string fragment = "paint.tinted.frag";  // May be empty.
  float parameter = 1;                         // Specialization constant 0.
  std::vector<VkFormat> attributes;            // More of them, each with a buffer of its own.
  VkExtent2D size = kScreen;
  uint32_t layers = 1;
  uint32_t viewMask = 0;
  std::vector<VkFormat> colors{kRgba8};
  VkFormat depth = VK_FORMAT_UNDEFINED;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;  // Colours are resolved at the end of each pass.
  Blend blend = Blend::None;
  bool load = false;  // Even the first pass loads, so drawing twice must give the same picture.
  uint32_t passes = 1;
  uint32_t draws = 1;  // In each pass. Passes and draws share the primitives between them.
  VkBool32 VkPhysicalDeviceFeatures::*feature = nullptr;  // One that the state needs.
  std::function<void(GraphicsState&)> edit;
};

class Canvas {
 public:
  // Shaders see a texture and a palette of matrices as set 0, and then `moreSets`.
  Canvas(Context& context, Drawing drawing, const std::vector<Set>& moreSets = {});

  // Another pipeline, which differs by a factor of the colour and by `edit`.
  Pipeline makeVariant(float shade, const std::function<void(GraphicsState&)>& edit = {}) const;

  void beginPass(Commands& commands, bool load, VkRenderingFlags flags = 0) const;
  // Binds the pipeline, set 0 and the geometry.
  void bind(Commands& commands) const;
  void bindGeometry(Commands& commands) const;
  const std::vector<VertexStream>& streams() const { return streams_; }
  // Draws one of `parts` equal shares of the primitives.
  void draw(Commands& commands, uint32_t part = 0, uint32_t parts = 1) const;
  // All that the description asks for.
  void record(Commands& commands) const;
  Workload show(Step step) const;

  std::vector<Image> colors;
  std::vector<Image> resolved;
  Image depth;
  Pipeline pipeline;
  double area = 0;  // Of all scattered triangles, in pixels.

 private:
  void makeAttachments();
  void makeGeometry();

  Context* context_;
  Drawing drawing_;
  std::vector<Set> sets_;
  std::vector<VertexStream> streams_;
  std::vector<Buffer> vertexBuffers_;
  Buffer indices_;
  uint32_t count_ = 0;  // Of vertices, or of indices if there are any.
};

// The workload that a description stands for.
Workload paint(Context& context, const Drawing& drawing);

// An image with triangles in it, since samples cannot be uploaded.
Image makeMultisampled(Context& context, const ImageInfo& info);

}  // namespace bench::wide
