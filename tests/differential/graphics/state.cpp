// To add a state, add a member to State, a row to kMembers, a line to describe() and a way to change it to kChanges.
#include "graphics/state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace differential::graphics {
namespace {

constexpr PerFace<VkStencilFaceFlags> kFaces = {VK_STENCIL_FACE_FRONT_BIT, VK_STENCIL_FACE_BACK_BIT};

void setFaces(VkCommandBuffer commands, PFN_vkCmdSetStencilReference set, const PerFace<uint32_t>& values) {
  for (size_t face = 0; face < 2; ++face) set(commands, kFaces[face], values[face]);
}

void setStencilOps(VkCommandBuffer commands, const State& state) {
  for (size_t face = 0; face < 2; ++face) {
    const StencilOps& ops = state.stencilOps[face];
    vkCmdSetStencilOp(commands, kFaces[face], ops.fail, ops.pass, ops.depthFail, ops.compare);
  }
}

#define ROW(member, floats, dynamic, call)                                                       \
  Member {                                                                                       \
#member, offsetof(State, member), sizeof(State::member), floats, VK_DYNAMIC_STATE_##dynamic, \
        []([[maybe_unused]] VkDevice device, VkCommandBuffer c, const State& s) { call; }        \
  }
#define WORDS(member, dynamic, call) ROW(member, false, dynamic, call)
#define FLOATS(member, dynamic, call) ROW(member, true, dynamic, call)
#define EXT(name) KIT_FUNCTION(device, vkCmdSet##name##EXT)
constexpr Member kMembers[] = {
    FLOATS(viewport, VIEWPORT, vkCmdSetViewport(c, 0, 1, &s.viewport)),
    WORDS(scissor, SCISSOR, vkCmdSetScissor(c, 0, 1, &s.scissor)),
    WORDS(topology, PRIMITIVE_TOPOLOGY, vkCmdSetPrimitiveTopology(c, s.topology)),
    WORDS(primitiveRestart, PRIMITIVE_RESTART_ENABLE, vkCmdSetPrimitiveRestartEnable(c, s.primitiveRestart)),
    WORDS(rasterizerDiscard, RASTERIZER_DISCARD_ENABLE, vkCmdSetRasterizerDiscardEnable(c, s.rasterizerDiscard)),
    WORDS(cullMode, CULL_MODE, vkCmdSetCullMode(c, s.cullMode)),
    WORDS(frontFace, FRONT_FACE, vkCmdSetFrontFace(c, s.frontFace)),
    WORDS(polygonMode, POLYGON_MODE_EXT, EXT(PolygonMode)(c, s.polygonMode)),
    FLOATS(lineWidth, LINE_WIDTH, vkCmdSetLineWidth(c, s.lineWidth)),
    WORDS(depthClamp, DEPTH_CLAMP_ENABLE_EXT, EXT(DepthClampEnable)(c, s.depthClamp)),
    WORDS(depthBiasEnable, DEPTH_BIAS_ENABLE, vkCmdSetDepthBiasEnable(c, s.depthBiasEnable)),
    FLOATS(depthBias, DEPTH_BIAS, vkCmdSetDepthBias(c, s.depthBias[0], s.depthBias[1], s.depthBias[2])),
    WORDS(conservativeMode, CONSERVATIVE_RASTERIZATION_MODE_EXT,
          EXT(ConservativeRasterizationMode)(c, s.conservativeMode)),
    WORDS(shadingRate, FRAGMENT_SHADING_RATE_KHR,
          KIT_FUNCTION(device, vkCmdSetFragmentShadingRateKHR)(c, &s.shadingRate.size, s.shadingRate.combiners.data())),
    WORDS(depthTest, DEPTH_TEST_ENABLE, vkCmdSetDepthTestEnable(c, s.depthTest)),
    WORDS(depthWrite, DEPTH_WRITE_ENABLE, vkCmdSetDepthWriteEnable(c, s.depthWrite)),
    WORDS(depthCompare, DEPTH_COMPARE_OP, vkCmdSetDepthCompareOp(c, s.depthCompare)),
    WORDS(depthBoundsTest, DEPTH_BOUNDS_TEST_ENABLE, vkCmdSetDepthBoundsTestEnable(c, s.depthBoundsTest)),
    FLOATS(depthBounds, DEPTH_BOUNDS, vkCmdSetDepthBounds(c, s.depthBounds[0], s.depthBounds[1])),
    WORDS(stencilTest, STENCIL_TEST_ENABLE, vkCmdSetStencilTestEnable(c, s.stencilTest)),
    WORDS(stencilOps, STENCIL_OP, setStencilOps(c, s)),
    WORDS(stencilCompareMask, STENCIL_COMPARE_MASK, setFaces(c, vkCmdSetStencilCompareMask, s.stencilCompareMask)),
    WORDS(stencilWriteMask, STENCIL_WRITE_MASK, setFaces(c, vkCmdSetStencilWriteMask, s.stencilWriteMask)),
    WORDS(stencilReference, STENCIL_REFERENCE, setFaces(c, vkCmdSetStencilReference, s.stencilReference)),
    WORDS(sampleMask, SAMPLE_MASK_EXT, EXT(SampleMask)(c, VK_SAMPLE_COUNT_8_BIT, &s.sampleMask)),
    WORDS(alphaToCoverage, ALPHA_TO_COVERAGE_ENABLE_EXT, EXT(AlphaToCoverageEnable)(c, s.alphaToCoverage)),
    WORDS(alphaToOne, ALPHA_TO_ONE_ENABLE_EXT, EXT(AlphaToOneEnable)(c, s.alphaToOne)),
    WORDS(blendEnable, COLOR_BLEND_ENABLE_EXT, EXT(ColorBlendEnable)(c, 0, kMaxColors, s.blendEnable.data())),
    WORDS(blendEquation, COLOR_BLEND_EQUATION_EXT, EXT(ColorBlendEquation)(c, 0, kMaxColors, s.blendEquation.data())),
    FLOATS(blendConstants, BLEND_CONSTANTS, vkCmdSetBlendConstants(c, s.blendConstants.data())),
    WORDS(colorWriteMask, COLOR_WRITE_MASK_EXT, EXT(ColorWriteMask)(c, 0, kMaxColors, s.colorWriteMask.data())),
    WORDS(logicOpEnable, LOGIC_OP_ENABLE_EXT, EXT(LogicOpEnable)(c, s.logicOpEnable)),
    WORDS(logicOp, LOGIC_OP_EXT, EXT(LogicOp)(c, s.logicOp)),
    {"sampleShading", offsetof(State, sampleShading), sizeof(VkBool32)},
};
#undef EXT
#undef FLOATS
#undef WORDS
#undef ROW
static_assert(std::size(kMembers) <= 64, "a MemberMask has a bit for each");

const std::byte* bytesOf(const State& state, const Member& member) {
  return reinterpret_cast<const std::byte*>(&state) + member.offset;
}

template <class T>
std::string textOf(const State& state, const Member& member) {
  std::vector<T> values(member.size / sizeof(T));
  std::memcpy(values.data(), bytesOf(state, member), member.size);
  return fmt::format("{}", fmt::join(values, " "));
}

template <class Enum>
Enum upTo(Dice& dice, Enum last) {
  return static_cast<Enum>(dice.between(0, last));
}

float fraction(Dice& dice) { return static_cast<float>(dice.between(0, 16)) / 16; }

void changeViewport(Dice& dice, State& s, VkExtent2D extent) {
  const VkRect2D rect = dice.chance(50) ? makeRect(dice, {{}, extent}) : VkRect2D{{}, extent};
  s.viewport = {static_cast<float>(rect.offset.x),
                static_cast<float>(rect.offset.y),
                static_cast<float>(rect.extent.width),
                static_cast<float>(rect.extent.height),
                0,
                1};
  if (dice.chance(40)) s.viewport.y += std::exchange(s.viewport.height, -s.viewport.height);
  if (dice.chance(40)) s.viewport.minDepth = fraction(dice);
  if (dice.chance(40)) s.viewport.maxDepth = fraction(dice);
}

void changeDepth(Dice& dice, State& s, VkExtent2D /*extent*/) {
  s.depthTest = !dice.chance(10);
  s.depthWrite = !dice.chance(25);
  s.depthCompare = dice.chance(50)
                       ? upTo(dice, VK_COMPARE_OP_ALWAYS)
                       : dice.pick({VK_COMPARE_OP_LESS, VK_COMPARE_OP_LESS_OR_EQUAL, VK_COMPARE_OP_GREATER});
}

void changeBias(Dice& dice, State& s, VkExtent2D /*extent*/) {
  s.depthBiasEnable = !dice.chance(20);
  s.depthBias = {dice.pick<float>({0, -1, 1, -4, 300}), dice.pick<float>({0, 0, 0.01, -0.01}),
                 dice.pick<float>({0, 0, -1, 2})};
}

void changeStencil(Dice& dice, State& s, VkExtent2D /*extent*/) {
  constexpr VkStencilOp kLast = VK_STENCIL_OP_DECREMENT_AND_WRAP;
  s.stencilTest = !dice.chance(15);
  const auto make = [&] {
    return StencilOps{upTo(dice, kLast), upTo(dice, kLast), upTo(dice, kLast),
                      dice.chance(60) ? upTo(dice, VK_COMPARE_OP_ALWAYS) : VK_COMPARE_OP_ALWAYS};
  };
  s.stencilOps[0] = make();
  s.stencilOps[1] = dice.chance(40) ? make() : s.stencilOps[0];
}

void changeStencilValues(Dice& dice, State& s, VkExtent2D /*extent*/) {
  PerFace<uint32_t>& values = *dice.pick({&s.stencilReference, &s.stencilCompareMask, &s.stencilWriteMask});
  for (uint32_t& value : values) value = dice.pick<uint32_t>({0, 1, 2, 3, 0xf0, 0xff, 0x101});
}

void changeBlend(Dice& dice, State& s, VkExtent2D /*extent*/) {
  constexpr VkBlendFactor kOne = VK_BLEND_FACTOR_ONE;
  constexpr VkBlendFactor kAlpha = VK_BLEND_FACTOR_SRC_ALPHA;
  constexpr VkBlendFactor kRest = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
  const auto factor = [&] { return upTo(dice, VK_BLEND_FACTOR_SRC_ALPHA_SATURATE); };
  const auto operation = [&] { return dice.chance(40) ? upTo(dice, VK_BLEND_OP_MAX) : VK_BLEND_OP_ADD; };
  for (uint32_t color = 0; color < kMaxColors; ++color) {
    s.blendEnable[color] = dice.chance(75);
    VkColorBlendEquationEXT& equation = s.blendEquation[color];
    if (dice.chance(8)) {
      const auto op = static_cast<VkBlendOp>(dice.between(VK_BLEND_OP_ZERO_EXT, VK_BLEND_OP_BLUE_EXT));
      equation = {.colorBlendOp = op, .alphaBlendOp = op};
    } else if (dice.chance(50)) {
      equation = {factor(), factor(), operation(), factor(), factor(), operation()};
    } else {
      // The usual equations, which a driver is likely to know by sight.
      const VkBlendFactor kept = dice.pick({kOne, kRest, kRest, VK_BLEND_FACTOR_ZERO});
      equation = {dice.pick({kOne, kAlpha}), kept, VK_BLEND_OP_ADD, kOne, kept, VK_BLEND_OP_ADD};
    }
  }
}

void changeShadingRate(Dice& dice, State& s, VkExtent2D /*extent*/) {
  s.shadingRate.size = {dice.pick({1U, 2U, 2U, 4U}), dice.pick({1U, 2U, 2U})};
  s.shadingRate.combiners[0] = upTo(dice, VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MUL_KHR);
}

/// One of a state that few drivers have. While it has its default, a pipeline does not mention it.
bool isRare(const Member& member) {
  return member.offset == offsetof(State, conservativeMode) || member.offset == offsetof(State, shadingRate);
}

struct Change {
  uint32_t weight;
  void (*apply)(Dice&, State&, VkExtent2D);
};

#define CHANGE(...) [](Dice& dice, State& s, [[maybe_unused]] VkExtent2D extent) { __VA_ARGS__; }
constexpr Change kChanges[] = {
    {10, changeDepth},
    {7, changeBlend},
    {6, changeStencil},
    {4, changeStencilValues},
    {3, changeBias},
    {3, changeViewport},
    {3, changeShadingRate},
    {2, CHANGE(s.conservativeMode = upTo(dice, VK_CONSERVATIVE_RASTERIZATION_MODE_UNDERESTIMATE_EXT))},
    {3, CHANGE(s.scissor = makeRect(dice, {{}, extent}))},
    {2, CHANGE(s.cullMode = dice.below(3))},
    {1, CHANGE(s.frontFace = upTo(dice, VK_FRONT_FACE_CLOCKWISE))},
    {1, CHANGE(s.polygonMode = upTo(dice, VK_POLYGON_MODE_POINT))},
    {1, CHANGE(s.lineWidth = dice.pick<float>({1, 2, 5}))},
    {1, CHANGE(s.rasterizerDiscard = dice.chance(30))},
    {2, CHANGE(s.depthClamp = dice.chance(70))},
    {1, CHANGE(s.depthBoundsTest = dice.chance(70); s.depthBounds = {fraction(dice) / 2, 1 - fraction(dice) / 2})},
    {2, CHANGE(s.sampleMask = 255 - dice.below(256))},
    {1, CHANGE(s.sampleShading = dice.chance(70))},
    {1, CHANGE(s.alphaToCoverage = dice.chance(70))},
    {1, CHANGE(s.alphaToOne = dice.chance(70))},
    {2, CHANGE(for (float& constant
                    : s.blendConstants) constant = fraction(dice))},
    {3, CHANGE(for (auto& mask
                    : s.colorWriteMask) mask = dice.chance(60) ? dice.pick({0, 1, 7, 8, 10, 13}) : 15)},
    {1, CHANGE(s.logicOpEnable = dice.chance(70); s.logicOp = upTo(dice, VK_LOGIC_OP_SET))},
};
#undef CHANGE

}  // namespace

std::span<const Member> members() { return kMembers; }

bool Member::differs(const State& a, const State& b) const {
  return std::memcmp(bytesOf(a, *this), bytesOf(b, *this), size) != 0;
}

State staticPart(const State& state, MemberMask dynamic) {
  // A dynamic topology must still be of the pipeline's class. A strip goes with primitive restart on or off.
  State standIn;
  standIn.topology = state.topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST   ? state.topology
                     : state.topology <= VK_PRIMITIVE_TOPOLOGY_LINE_STRIP ? VK_PRIMITIVE_TOPOLOGY_LINE_STRIP
                                                                          : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
  State result = state;
  for (size_t index = 0; index < members().size(); ++index) {
    const Member& member = members()[index];
    if ((dynamic >> index & 1) == 0) continue;
    std::memcpy(reinterpret_cast<std::byte*>(&result) + member.offset, bytesOf(standIn, member), member.size);
  }
  return result;
}

bool blendsAdvanced(const State& state) {
  return std::ranges::any_of(state.blendEquation, [](const auto& e) { return e.colorBlendOp > VK_BLEND_OP_MAX; });
}

bool usesRareStates(const State& state) {
  return std::ranges::any_of(members(),
                             [&](const Member& member) { return isRare(member) && member.differs(state, {}); });
}

MemberMask staticMembers(const State& state) {
  MemberMask mask = 0;
  for (size_t index = 0; index < members().size(); ++index) {
    const Member& member = members()[index];
    // The command for equations takes no advanced operation.
    const bool isAdvanced = member.offset == offsetof(State, blendEquation) && blendsAdvanced(state);
    if (isAdvanced || (isRare(member) && !usesRareStates(state))) mask |= MemberMask{1} << index;
  }
  return mask;
}

void describe(const State& state, MemberMask dynamic, kit::GraphicsState& pipeline, Extensions& extensions) {
  pipeline.dynamic.clear();
  for (size_t index = 0; index < members().size(); ++index) {
    if ((dynamic >> index & 1) != 0) pipeline.dynamic.push_back(members()[index].dynamic);
  }
  pipeline.viewport.pViewports = &state.viewport;
  pipeline.viewport.pScissors = &state.scissor;
  pipeline.assembly.topology = state.topology;
  pipeline.assembly.primitiveRestartEnable = state.primitiveRestart;
  pipeline.raster = {.sType = pipeline.raster.sType,
                     .depthClampEnable = state.depthClamp,
                     .rasterizerDiscardEnable = state.rasterizerDiscard,
                     .polygonMode = state.polygonMode,
                     .cullMode = state.cullMode,
                     .frontFace = state.frontFace,
                     .depthBiasEnable = state.depthBiasEnable,
                     .depthBiasConstantFactor = state.depthBias[0],
                     .depthBiasClamp = state.depthBias[1],
                     .depthBiasSlopeFactor = state.depthBias[2],
                     .lineWidth = state.lineWidth};
  if (usesRareStates(state)) {
    const ShadingRate& rate = state.shadingRate;
    extensions = {{VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, nullptr, 0,
                   state.conservativeMode},
                  {VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
                   pipeline.pipeline.pNext,
                   rate.size,
                   {rate.combiners[0], rate.combiners[1]}}};
    pipeline.raster.pNext = &extensions.conservative;
    pipeline.pipeline.pNext = &extensions.shadingRate;
  }
  pipeline.multisample.sampleShadingEnable = state.sampleShading;
  pipeline.multisample.minSampleShading = 1;
  pipeline.multisample.pSampleMask = &state.sampleMask;
  pipeline.multisample.alphaToCoverageEnable = state.alphaToCoverage;
  pipeline.multisample.alphaToOneEnable = state.alphaToOne;
  const auto stencil = [&](size_t face) {
    const StencilOps& ops = state.stencilOps[face];
    return VkStencilOpState{ops.fail,
                            ops.pass,
                            ops.depthFail,
                            ops.compare,
                            state.stencilCompareMask[face],
                            state.stencilWriteMask[face],
                            state.stencilReference[face]};
  };
  pipeline.depthStencil = {.sType = pipeline.depthStencil.sType,
                           .flags = pipeline.depthStencil.flags,
                           .depthTestEnable = state.depthTest,
                           .depthWriteEnable = state.depthWrite,
                           .depthCompareOp = state.depthCompare,
                           .depthBoundsTestEnable = state.depthBoundsTest,
                           .stencilTestEnable = state.stencilTest,
                           .front = stencil(0),
                           .back = stencil(1),
                           .minDepthBounds = state.depthBounds[0],
                           .maxDepthBounds = state.depthBounds[1]};
  for (size_t color = 0; color < pipeline.attachments.size(); ++color) {
    const VkColorBlendEquationEXT& e = state.blendEquation[color];
    pipeline.attachments[color] = {state.blendEnable[color], e.srcColorBlendFactor,      e.dstColorBlendFactor,
                                   e.colorBlendOp,           e.srcAlphaBlendFactor,      e.dstAlphaBlendFactor,
                                   e.alphaBlendOp,           state.colorWriteMask[color]};
  }
  std::ranges::copy(state.blendConstants, pipeline.blend.blendConstants);
  pipeline.blend.logicOpEnable = state.logicOpEnable;
  pipeline.blend.logicOp = state.logicOp;
}

std::string describeChanges(const State& before, const State& state) {
  std::string text;
  for (const Member& member : members()) {
    if (!member.differs(before, state)) continue;
    text += fmt::format("  {} = {}\n", member.name,
                        member.holdsFloats ? textOf<float>(state, member) : textOf<uint32_t>(state, member));
  }
  return text;
}

void changeState(Dice& dice, State& state, VkExtent2D extent) { dice.row(kChanges).apply(dice, state, extent); }

void changeTieBreak(Dice& dice, State& state) {
  if (dice.chance(40)) changeDepth(dice, state, {});
  if (dice.chance(50)) changeBias(dice, state, {});
}

VkRect2D makeRect(Dice& dice, VkRect2D whole) {
  const auto cut = [&](int32_t& offset, uint32_t& length) {
    // Edges on the borders of blocks and tiles take other paths than those within.
    const uint32_t unit = dice.pick<uint32_t>({1, 1, 4, 64});
    const uint32_t before = dice.below(length / 2 + 1) / unit * unit;
    const uint32_t kept = length - before - dice.below(length - before);
    offset += static_cast<int32_t>(before);
    length = std::min((kept + unit - 1) / unit * unit, length - before);
  };
  cut(whole.offset.x, whole.extent.width);
  cut(whole.offset.y, whole.extent.height);
  return whole;
}

}  // namespace differential::graphics
