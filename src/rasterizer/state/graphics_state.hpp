// All the fixed-function state of a draw, as plain data. Any of it may change between two draws, and what Vulkan
// says is ignored may hold any value of its type. What Vulkan lets change on its own is one field, and has one row in
// vk/graphics_state.def.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

namespace pumice::rast {

inline constexpr uint32_t kMaxVertexAttributes = 32;
inline constexpr uint32_t kMaxVertexBindings = 32;
inline constexpr uint32_t kMaxVertexAttributeOffset = 4095;
inline constexpr uint32_t kMaxColorAttachments = 8;
inline constexpr uint32_t kMaxViewports = 16;
inline constexpr uint32_t kMaxSamples = 8;
/// With more samples than this, a fragment is always one pixel. Otherwise it may be up to two wide and two high.
inline constexpr uint32_t kMaxCoarseSamples = 4;
inline constexpr uint32_t kMaxViews = 32;
inline constexpr uint32_t kMaxFramebufferSize = 16384;
inline constexpr uint32_t kMaxFramebufferLayers = 2048;
inline constexpr uint32_t kSubPixelBits = 8;
/// Custom sample locations repeat in every pixel, on a grid of this many bits.
inline constexpr uint32_t kSampleLocationBits = 4;
/// Point sizes and line widths run from 1 to these.
inline constexpr float kMaxPointSize = 256;
inline constexpr float kMaxLineWidth = 256;
/// In pixels: how much further than it must conservative rasterization can be asked to reach.
inline constexpr float kMaxExtraOverestimation = 0.75F;

struct VertexAttribute {
  VkFormat format = VK_FORMAT_UNDEFINED;  ///< Undefined at a location without an attribute.
  uint16_t binding = 0;
  uint16_t offset = 0;
};

struct VertexBinding {
  uint32_t divisor = 1;  ///< Of an instanced binding. Zero repeats the first instance's element.
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
};

struct VertexInputState {
  std::array<VertexAttribute, kMaxVertexAttributes> attributes;  ///< By location.
  std::array<VertexBinding, kMaxVertexBindings> bindings;
};

using VertexStrides = std::array<uint32_t, kMaxVertexBindings>;

struct AssemblyState {
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitiveRestart = false;
  bool provokingVertexLast = false;
  uint32_t patchControlPoints = 0;
  VkTessellationDomainOrigin domainOrigin = VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT;
};

struct ViewportState {
  uint32_t count = 1;
  std::array<VkViewport, kMaxViewports> viewports{};
  std::array<VkRect2D, kMaxViewports> scissors{};
};

/// `UnlessClamped` is core Vulkan's rule, for when depth clipping is not given explicitly.
enum class DepthClip : uint8_t { UnlessClamped, Enabled, Disabled };

struct DepthBiasFactors {
  float constant = 0;
  float clamp = 0;
  float slope = 0;
  VkDepthBiasRepresentationEXT representation = VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORMAT_EXT;
  VkBool32 exact = VK_FALSE;  ///< The unit of `constant` is the least that Vulkan allows.
};

struct LineStipple {
  uint32_t factor = 1;
  uint32_t pattern = 0xffff;  ///< In the low 16 bits. The struct has no padding, so that it compares as bytes.
};

struct RasterState {
  bool discard = false;
  bool depthClamp = false;
  DepthClip depthClip = DepthClip::UnlessClamped;
  bool depthNegativeOneToOne = false;
  VkPolygonMode polygonMode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cullMode = VK_CULL_MODE_NONE;
  VkFrontFace frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  bool depthBiasEnable = false;
  DepthBiasFactors depthBias;
  float lineWidth = 1;
  VkLineRasterizationModeEXT lineMode = VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT;
  bool lineStippleEnable = false;
  LineStipple lineStipple;
  uint32_t stream = 0;  ///< The geometry shader's stream that is rasterized.
  VkConservativeRasterizationModeEXT conservativeMode = VK_CONSERVATIVE_RASTERIZATION_MODE_DISABLED_EXT;
  float extraOverestimation = 0;
};

struct ShadingRateState {
  VkExtent2D size{1, 1};
  /// With the primitive's rate, and then with the attachment's.
  std::array<VkFragmentShadingRateCombinerOpKHR, 2> combiners{};
};

using SampleLocations = std::array<VkSampleLocationEXT, kMaxSamples>;

struct MultisampleState {
  uint32_t samples = 1;
  uint32_t sampleMask = ~0u;
  bool sampleShading = false;
  float minSampleShading = 0;
  bool alphaToCoverage = false;
  bool alphaToOne = false;
  bool customLocations = false;
  SampleLocations locations{};
};

struct DepthBounds {
  float min = 0;
  float max = 1;
};

struct StencilOps {
  VkStencilOp onFail;
  VkStencilOp onPass;
  VkStencilOp onDepthFail;
  VkCompareOp compare;
};

inline constexpr uint32_t kFront = 0;
inline constexpr uint32_t kBack = 1;
template <typename T>
using PerFace = std::array<T, 2>;

struct DepthStencilState {
  bool depthTest = false;
  bool depthWrite = false;
  bool depthBoundsTest = false;
  bool stencilTest = false;
  VkCompareOp depthCompare = VK_COMPARE_OP_LESS;
  DepthBounds depthBounds;
  PerFace<StencilOps> stencilOps{};
  PerFace<uint32_t> stencilCompareMasks{};
  PerFace<uint32_t> stencilWriteMasks{};
  PerFace<uint32_t> stencilReferences{};
  /// The aspects whose input attachments show what earlier fragments wrote, with no barrier.
  VkImageAspectFlags orderedReads = 0;

  VkStencilOpState stencil(uint32_t face) const {
    const auto [onFail, onPass, onDepthFail, compare] = stencilOps[face];
    return {onFail,
            onPass,
            onDepthFail,
            compare,
            stencilCompareMasks[face],
            stencilWriteMasks[face],
            stencilReferences[face]};
  }
};

/// What an equation needs besides its operation, if that is an advanced one.
struct AdvancedBlend {
  bool sourcePremultiplied = true;
  bool destinationPremultiplied = true;
  bool clampsResult = false;
  uint8_t overlap = VK_BLEND_OVERLAP_UNCORRELATED_EXT;
};

struct BlendState {
  bool logicOpEnable = false;
  VkLogicOp logicOp = VK_LOGIC_OP_COPY;
  uint32_t colorWriteEnables = ~0u;  ///< Bit n is for attachment n.
  std::array<bool, kMaxColorAttachments> enables{};
  std::array<VkColorBlendEquationEXT, kMaxColorAttachments> equations{};
  std::array<AdvancedBlend, kMaxColorAttachments> advanced{};
  std::array<VkColorComponentFlags, kMaxColorAttachments> writeMasks{};
  std::array<float, 4> constants{};
  bool orderedReads = false;  ///< Input attachments show the colours that earlier fragments wrote, with no barrier.

  VkPipelineColorBlendAttachmentState attachment(uint32_t index) const {
    const auto [sourceColor, targetColor, colorOp, sourceAlpha, targetAlpha, alphaOp] = equations[index];
    return {enables[index], sourceColor, targetColor, colorOp, sourceAlpha, targetAlpha, alphaOp, writeMasks[index]};
  }
};

/// The attachments that a pipeline was made for. It leaves any others of the pass alone.
struct UsedAttachments {
  uint8_t colors = 0xff;  ///< Bit n is for attachment n.
  bool depth = true;
  bool stencil = true;
};

/// For each colour attachment, the location of the shader's output that it takes, or kNoLocation.
using ColorLocations = std::array<uint8_t, kMaxColorAttachments>;
inline constexpr uint8_t kNoLocation = kMaxColorAttachments;
inline constexpr ColorLocations kOwnLocations{0, 1, 2, 3, 4, 5, 6, 7};

struct GraphicsState {
  VertexInputState vertexInput;
  VertexStrides vertexStrides{};
  AssemblyState assembly;
  ViewportState viewport;
  RasterState raster;
  ShadingRateState shadingRate;
  MultisampleState multisample;
  DepthStencilState depthStencil;
  BlendState blend;
  UsedAttachments used;
  /// This belongs to the pass. A pipeline only repeats it.
  ColorLocations colorLocations = kOwnLocations;
  /// Float depth buffers take values outside zero to one. The device decides this, and no pipeline or command.
  bool unrestrictedDepth = false;
};

}  // namespace pumice::rast
