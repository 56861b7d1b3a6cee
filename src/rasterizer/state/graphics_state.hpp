// All the fixed-function state of a draw, as plain data. Any of it may change between two draws, and what Vulkan
// says is ignored may hold any value of its type.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

namespace pumice::rast {

inline constexpr uint32_t kMaxVertexAttributes = 32;
inline constexpr uint32_t kMaxVertexBindings = 32;
inline constexpr uint32_t kMaxColorAttachments = 8;
inline constexpr uint32_t kMaxViewports = 16;
inline constexpr uint32_t kMaxSamples = 8;
inline constexpr uint32_t kMaxViews = 32;
inline constexpr uint32_t kMaxFramebufferSize = 16384;
inline constexpr uint32_t kMaxFramebufferLayers = 2048;
inline constexpr uint32_t kSubPixelBits = 8;
/// Custom sample locations repeat in every pixel, on a grid of this many bits.
inline constexpr uint32_t kSampleLocationBits = 4;
/// Point sizes and line widths run from 1 to these.
inline constexpr float kMaxPointSize = 256;
inline constexpr float kMaxLineWidth = 256;

struct VertexAttribute {
  VkFormat format = VK_FORMAT_UNDEFINED;  ///< Undefined at a location without an attribute.
  uint16_t binding = 0;
  uint16_t offset = 0;
};

struct VertexBinding {
  uint32_t stride = 0;
  uint32_t divisor = 1;  ///< Of an instanced binding. Zero repeats the first instance's element.
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
};

struct VertexInputState {
  std::array<VertexAttribute, kMaxVertexAttributes> attributes;  ///< By location.
  std::array<VertexBinding, kMaxVertexBindings> bindings;
};

struct AssemblyState {
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitiveRestart = false;
  bool provokingVertexLast = false;
  uint32_t patchControlPoints = 0;
  VkTessellationDomainOrigin domainOrigin = VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT;
};

struct ViewportState {
  uint32_t count = 1;
  bool unrestrictedDepth = false;  ///< Float depth buffers take values outside zero to one.
  std::array<VkViewport, kMaxViewports> viewports{};
  std::array<VkRect2D, kMaxViewports> scissors{};
};

/// `UnlessClamped` is core Vulkan's rule, for when depth clipping is not given explicitly.
enum class DepthClip : uint8_t { UnlessClamped, Enabled, Disabled };

struct RasterState {
  bool discard = false;
  bool depthClamp = false;
  DepthClip depthClip = DepthClip::UnlessClamped;
  bool depthNegativeOneToOne = false;
  VkPolygonMode polygonMode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cullMode = VK_CULL_MODE_NONE;
  VkFrontFace frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  bool depthBias = false;
  float depthBiasConstant = 0;
  float depthBiasClamp = 0;
  float depthBiasSlope = 0;
  float lineWidth = 1;
  VkLineRasterizationModeEXT lineMode = VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT;
  bool lineStipple = false;
  uint16_t lineStipplePattern = 0xffff;
  uint32_t lineStippleFactor = 1;
  uint32_t stream = 0;  ///< The geometry shader's stream that is rasterized.
};

struct MultisampleState {
  uint32_t samples = 1;
  uint32_t sampleMask = ~0u;
  bool sampleShading = false;
  float minSampleShading = 0;
  bool alphaToCoverage = false;
  bool alphaToOne = false;
  bool customLocations = false;
  std::array<VkSampleLocationEXT, kMaxSamples> locations{};
};

struct DepthStencilState {
  bool depthTest = false;
  bool depthWrite = false;
  bool depthBoundsTest = false;
  bool stencilTest = false;
  VkCompareOp depthCompare = VK_COMPARE_OP_LESS;
  float minDepthBounds = 0;
  float maxDepthBounds = 1;
  VkStencilOpState front{};
  VkStencilOpState back{};
};

struct BlendState {
  bool logicOpEnable = false;
  VkLogicOp logicOp = VK_LOGIC_OP_COPY;
  uint32_t colorWriteEnables = ~0u;  ///< Bit n is for attachment n.
  std::array<VkPipelineColorBlendAttachmentState, kMaxColorAttachments> attachments{};
  std::array<float, 4> constants{};
};

struct GraphicsState {
  VertexInputState vertexInput;
  AssemblyState assembly;
  ViewportState viewport;
  RasterState raster;
  MultisampleState multisample;
  DepthStencilState depthStencil;
  BlendState blend;
};

}  // namespace pumice::rast
