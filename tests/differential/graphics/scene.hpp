// A scene is a sequence of passes and image commands over one set of images, as plain data. It is generated, printed,
// rewritten and run by separate files.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "graphics/state.hpp"

namespace differential::graphics {

struct Format {
  uint32_t weight;
  VkFormat format;
  const char* name;
  uint32_t bytes;      ///< Of a texel.
  uint32_t precision;  ///< The bits of its coarsest fraction, or 0 for integers.
  const char* prefix;  ///< Of GLSL's vectors and samplers for it.

  bool isInteger() const { return precision == 0; }
};

/// One aspect of one of the scene's images. Colours come first, then depth, then stencil.
struct Target {
  uint32_t image;
  VkImageAspectFlags aspect;
  const Format* format;

  bool isColor() const { return aspect == VK_IMAGE_ASPECT_COLOR_BIT; }
  const char* prefix() const { return aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? "u" : format->prefix; }
  std::string name() const;
};

struct Texture {
  const Format* format = nullptr;
  VkExtent2D extent{};
  uint32_t levels = 1;
  kit::SamplerInfo sampler;
};

struct Program {
  std::string vertex;
  std::string fragment;           ///< Empty if there is none.
  std::string fragmentWithInput;  ///< The same, with an input attachment in place of a sampled target.
  std::optional<uint32_t> reads;  ///< The target of which each fragment reads its own sample.
  bool isOptimised = false;
};

struct Vertex {
  std::array<float, 4> position;
  std::array<float, 2> uv;
  uint32_t color;
  uint32_t id;
};

struct Mesh {
  static constexpr uint32_t kRestart = UINT32_MAX;

  std::string description;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  std::vector<Vertex> vertices;
  std::vector<uint32_t> indices;  ///< Empty for a draw without.
};

/// How a program gets at the target that it reads.
enum class Read : uint8_t { Sampled, InputAttachment, Snapshot };
enum class Linking : uint8_t { Monolithic, Libraries, OptimisedLibraries };

/// The push constants.
struct Pushed {
  std::array<float, 4> color{};
  /// 1 if the vertex shader may count its invocations. Vulkan lets a vertex be shaded any number of times, but Pumice
  /// shades each vertex of a list without indices once, even when the geometry heap fills.
  uint32_t count = 0;
};

struct Draw {
  uint32_t program = 0;
  State state;
  MemberMask dynamic = 0;
  Linking linking = Linking::Monolithic;
  Mesh mesh;
  uint32_t firstInstance = 0;
  uint32_t instances = 1;
  bool isIndirect = false;
  bool hasShortIndices = false;
  Pushed pushed;
  Read read = Read::Sampled;
  bool followsBarrier = false;
  std::optional<uint32_t> query;  ///< An occlusion query, which neighbouring draws may share.
};

/// Within a pass it clears a rectangle, and outside one the whole target.
struct Clear {
  uint32_t target;
  VkClearValue value;
  VkRect2D rect{};
};

struct Attachment {
  bool isPresent = true;
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_LOAD;
  VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
  VkClearValue clear{};
  bool resolves = false;
  bool isFeedbackLoop = false;  ///< A draw of the pass samples its image.
};

struct Pass {
  VkRect2D area{};
  bool isObject = false;                ///< A VkRenderPass, not dynamic rendering.
  std::vector<Attachment> attachments;  ///< One for each target.
  std::vector<std::variant<Draw, Clear>> commands;
  bool ordersReads = false;  ///< Its input attachments are read in rasterization order, and need no barrier.
};

/// vkCmdResolveImage, into the image that a pass would resolve to.
struct Resolve {
  uint32_t target;
  VkRect2D rect;
};

/// Copies a target, for later draws to read with Read::Snapshot.
struct Snapshot {
  uint32_t target;
};

using Step = std::variant<Pass, Clear, Resolve, Snapshot>;

struct Scene {
  VkExtent2D extent{};
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  bool isSparse = false;  ///< The texture, and the targets that have one sample, are laid out in pages.
  std::vector<Target> targets;
  Texture texture;
  std::vector<Program> programs;
  std::vector<Step> steps;
  std::vector<uint32_t> sumOfQuery;  ///< For each query, the result that it is added to.

  uint32_t colors() const;
  bool isMultisampled() const { return samples != VK_SAMPLE_COUNT_1_BIT; }
  VkRect2D whole() const { return {{}, extent}; }
};

/// The vertex shader marks each id in the first words of the scene's storage buffer. One word for each pixel follows.
inline constexpr uint32_t kVertexMarks = 64;

/// For std::visit.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

Scene generateScene(Dice& dice);
Program makeProgram(Dice& dice, const Scene& scene);
/// With `isDisjoint`, no sample is covered twice.
Mesh makeMesh(Dice& dice, VkExtent2D extent, bool isDisjoint);
bool isPortable(const Scene& scene);
std::string textOf(const Scene& scene);
/// Other commands that must give the same result.
Scene plainFormOf(const Scene& scene);

}  // namespace differential::graphics
