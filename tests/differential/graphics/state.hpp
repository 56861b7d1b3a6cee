// The fixed-function state of a draw, as plain words with one member for each dynamic state. So a single table lets
// any member be printed, compared, left out of a pipeline and set by its command.
#pragma once

#include <array>
#include <span>
#include <string>

#include "dice.hpp"
#include "kit/pipelines.hpp"

namespace differential::graphics {

inline constexpr uint32_t kMaxColors = 3;

struct StencilOps {
  VkStencilOp fail, pass, depthFail;
  VkCompareOp compare;
};

struct ShadingRate {
  VkExtent2D size{1, 1};
  std::array<VkFragmentShadingRateCombinerOpKHR, 2> combiners{};
};

template <class T>
using PerFace = std::array<T, 2>;  ///< Front, then back.
template <class T>
using PerColor = std::array<T, kMaxColors>;

struct State {
  VkViewport viewport{0, 0, 1, 1, 0, 1};
  VkRect2D scissor{};
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  VkBool32 primitiveRestart = false;
  VkBool32 rasterizerDiscard = false;
  VkCullModeFlags cullMode = VK_CULL_MODE_NONE;
  VkFrontFace frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  VkPolygonMode polygonMode = VK_POLYGON_MODE_FILL;
  float lineWidth = 1;
  VkBool32 depthClamp = false;
  VkBool32 depthBiasEnable = false;
  std::array<float, 3> depthBias{};  ///< Constant, clamp and slope.
  VkConservativeRasterizationModeEXT conservativeMode = VK_CONSERVATIVE_RASTERIZATION_MODE_DISABLED_EXT;
  ShadingRate shadingRate;
  VkBool32 depthTest = false;
  VkBool32 depthWrite = false;
  VkCompareOp depthCompare = VK_COMPARE_OP_NEVER;
  VkBool32 depthBoundsTest = false;
  std::array<float, 2> depthBounds{0, 1};
  VkBool32 stencilTest = false;
  PerFace<StencilOps> stencilOps{};
  PerFace<uint32_t> stencilCompareMask{255, 255};
  PerFace<uint32_t> stencilWriteMask{255, 255};
  PerFace<uint32_t> stencilReference{};
  VkSampleMask sampleMask = 255;
  VkBool32 sampleShading = false;
  VkBool32 alphaToCoverage = false;
  VkBool32 alphaToOne = false;
  PerColor<VkBool32> blendEnable{};
  PerColor<VkColorBlendEquationEXT> blendEquation{};
  std::array<float, 4> blendConstants{};
  PerColor<VkColorComponentFlags> colorWriteMask{15, 15, 15};
  VkBool32 logicOpEnable = false;
  VkLogicOp logicOp = VK_LOGIC_OP_CLEAR;
};

struct Member {
  const char* name;
  size_t offset;
  size_t size;
  bool holdsFloats;
  VkDynamicState dynamic;
  void (*set)(VkDevice, VkCommandBuffer, const State&);  ///< Null if it cannot be dynamic.

  bool differs(const State& a, const State& b) const;
};

std::span<const Member> members();

/// A bit for each of members().
using MemberMask = uint64_t;

/// What a pipeline is made from: other values stand in for the dynamic members, and the driver must ignore them.
State staticPart(const State& state, MemberMask dynamic);
/// The members that must stay static with these values.
MemberMask staticMembers(const State& state);
/// Whether it needs conservative rasterization or shading rates, which peers lack.
bool usesRareStates(const State& state);
bool blendsAdvanced(const State& state);

/// The parts of a pipeline's description that extend others.
struct Extensions {
  VkPipelineRasterizationConservativeStateCreateInfoEXT conservative;
  VkPipelineFragmentShadingRateStateCreateInfoKHR shadingRate;
};

/// `pipeline` points into `state` and `extensions` afterwards.
void describe(const State& state, MemberMask dynamic, kit::GraphicsState& pipeline, Extensions& extensions);
/// The members of `state` that are not as `before`, with Vulkan's numbers for enumerations.
std::string describeChanges(const State& before, const State& state);

/// Changes a few related members.
void changeState(Dice& dice, State& state, VkExtent2D extent);
/// For a draw over equal depths, where the comparison and the bias alone decide.
void changeTieBreak(Dice& dice, State& state);
/// A part of `whole` that is not empty.
VkRect2D makeRect(Dice& dice, VkRect2D whole);

}  // namespace differential::graphics
