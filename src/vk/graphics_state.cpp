// A create-info gives its state in groups, each behind a pointer that Vulkan may tell us to ignore, and which may then
// be garbage. So reading has two steps: find the groups that count, then run the row of each static state in them.
#include "vk/graphics_state.hpp"

#include <algorithm>
#include <cstring>

#include "util/unaligned.hpp"
#include "vk/render_pass.hpp"
#include "vk/state_fields.hpp"

namespace pumice::vk {
namespace {

struct FieldBytes {
  size_t begin;
  size_t end;
};

/// By State.
constexpr std::array<FieldBytes, kStateCount> kFields{{
#define FIELD(name, field, group, statement) \
  {FieldOf<State::name>::kOffset, FieldOf<State::name>::kOffset + sizeof(FieldOf<State::name>::Type)},
#include "vk/graphics_state.def"
}};

/// Neighbouring rows are copied as one run, which is right only if nothing but padding lies between their fields.
constexpr bool areNeighbours(const FieldBytes& a, const FieldBytes& b) {
  return a.end <= b.begin && b.begin - a.end < alignof(rast::GraphicsState);
}
static_assert(std::ranges::adjacent_find(kFields, std::not_fn(areNeighbours)) == kFields.end(),
              "graphics_state.def needs a row for each field of rast::GraphicsState, in their order");
static_assert(sizeof(rast::GraphicsState) <= UINT16_MAX, "a Run counts in 16 bits");

constexpr size_t bitOf(State state) { return static_cast<size_t>(state); }

void copyBytes(rast::GraphicsState& target, const rast::GraphicsState& source, size_t offset, size_t bytes) {
  std::memcpy(reinterpret_cast<std::byte*>(&target) + offset, reinterpret_cast<const std::byte*>(&source) + offset,
              bytes);
}

struct ImmediateStore {
  template <typename T>
  void operator()(size_t offset, const T& value) const {
    write(reinterpret_cast<std::byte*>(&state) + offset, value);
  }

  rast::GraphicsState& state;
};

StateMask listedAsDynamic(const VkPipelineDynamicStateCreateInfo* info) {
  StateMask mask;
  if (info == nullptr) return mask;
  for (const VkDynamicState listed : spanOf(info->pDynamicStates, info->dynamicStateCount)) {
#define DYNAMIC(state, name) \
  if (listed == VK_DYNAMIC_STATE_##state) mask.set(bitOf(State::name));
#include "vk/graphics_state.def"
  }
  return mask;
}

template <typename Info>
struct Group {
  bool present = false;
  const Info* info = nullptr;  ///< Null if it is ignored, or left out.
};

template <typename Info>
Group<Info> present(const Info* info, bool counts = true) {
  return {true, counts ? info : nullptr};
}

struct Groups {
  Group<VkPipelineVertexInputStateCreateInfo> vertexInput;
  Group<VkPipelineInputAssemblyStateCreateInfo> inputAssembly;
  Group<VkPipelineTessellationStateCreateInfo> tessellation;
  Group<VkPipelineViewportStateCreateInfo> viewport;
  Group<VkPipelineRasterizationStateCreateInfo> rasterization;
  Group<VkPipelineFragmentShadingRateStateCreateInfoKHR> shadingRate;
  Group<VkPipelineMultisampleStateCreateInfo> multisample;
  Group<VkPipelineDepthStencilStateCreateInfo> depthStencil;
  Group<VkPipelineColorBlendStateCreateInfo> colorBlend;
  Group<VkPipelineRenderingCreateInfo> formats;
};

bool tessellates(const VkGraphicsPipelineCreateInfo& create) {
  return std::ranges::any_of(spanOf(create.pStages, create.stageCount),
                             [](const auto& stage) { return stage.stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT; });
}

const Subpass& subpassOf(const VkGraphicsPipelineCreateInfo& create) {
  return from(create.renderPass)->subpasses.at(create.subpass);
}

/// Without a render pass, the formats belong to the output part. A library that lacks it must expect any attachment.
bool mayHaveDepthOrStencil(const VkGraphicsPipelineCreateInfo& create, VkFlags parts) {
  if (create.renderPass != VK_NULL_HANDLE) return subpassOf(create).usesDepthOrStencil();
  if ((parts & kOutputPart) == 0) return true;
  const auto formats = findOrZero<VkPipelineRenderingCreateInfo>(create);
  return formats.depthAttachmentFormat != VK_FORMAT_UNDEFINED || formats.stencilAttachmentFormat != VK_FORMAT_UNDEFINED;
}

bool hasColor(const VkGraphicsPipelineCreateInfo& create) {
  if (create.renderPass != VK_NULL_HANDLE) return subpassOf(create).usesColor();
  return findOrZero<VkPipelineRenderingCreateInfo>(create).colorAttachmentCount != 0;
}

/// Multisample state always belongs to the output part, and under this condition to the fragment part as well.
bool fragmentPartHasMultisample(const VkGraphicsPipelineCreateInfo& create) {
  return create.renderPass != VK_NULL_HANDLE ||
         (create.pMultisampleState != nullptr && create.pMultisampleState->sampleShadingEnable != VK_FALSE);
}

/// `discards` tells that rasterization is off, and not dynamically. Such a pipeline has no fragment or output part.
Groups findGroups(const VkGraphicsPipelineCreateInfo& create, VkFlags parts, bool discards, bool mayLeaveUnused) {
  Groups groups;
  if ((parts & kVertexInputPart) != 0) {
    groups.vertexInput = present(create.pVertexInputState);
    groups.inputAssembly = present(create.pInputAssemblyState);
  }
  if ((parts & kPreRasterizationPart) != 0) {
    groups.tessellation = present(create.pTessellationState, tessellates(create));
    groups.viewport = present(create.pViewportState, !discards);
    groups.rasterization = present(create.pRasterizationState);
  }
  if ((parts & (kPreRasterizationPart | kFragmentPart)) != 0)
    groups.shadingRate = present(find<VkPipelineFragmentShadingRateStateCreateInfoKHR>(create));
  if ((parts & kFragmentPart) != 0 && !discards) {
    groups.depthStencil = present(create.pDepthStencilState, mayHaveDepthOrStencil(create, parts));
    if (fragmentPartHasMultisample(create)) groups.multisample = present(create.pMultisampleState);
  }
  if ((parts & kOutputPart) != 0 && !discards) {
    groups.multisample = present(create.pMultisampleState);
    groups.colorBlend = present(create.pColorBlendState, hasColor(create));
    static constexpr VkPipelineRenderingCreateInfo kNoFormats{};
    const auto* formats = find<VkPipelineRenderingCreateInfo>(create);
    groups.formats =
        present(formats != nullptr ? formats : &kNoFormats, mayLeaveUnused && create.renderPass == VK_NULL_HANDLE);
  }
  return groups;
}

}  // namespace

const PipelineState& PipelineState::ofShaderObjects() {
  static const PipelineState kState = [] {
    PipelineState all;
    all.present_.set();
#define DYNAMIC(state, name) all.dynamic_.set(bitOf(State::name));
#include "vk/graphics_state.def"
    all.findRuns();
    return all;
  }();
  return kState;
}

/// A state that two libraries hold is dynamic if either says so. Where both give a value, Vulkan wants the two equal.
void PipelineState::merge(const PipelineState& library) {
  for (size_t bit = 0; bit < kStateCount; ++bit) {
    const auto [begin, end] = kFields[bit];
    if (library.given_[bit]) copyBytes(values_, library.values_, begin, end - begin);
  }
  present_ |= library.present_;
  dynamic_ |= library.dynamic_;
  given_ |= library.given_;
}

void PipelineState::read(const VkGraphicsPipelineCreateInfo& create, VkFlags parts, bool mayLeaveUnused) {
  if (parts == 0) return findRuns();
  const StateMask listed = listedAsDynamic(create.pDynamicState);
  const auto isDynamic = [&](State state) { return listed[bitOf(state)]; };
  const bool discards = (parts & kPreRasterizationPart) != 0
                            ? !isDynamic(State::RASTERIZER_DISCARD_ENABLE) && create.pRasterizationState != nullptr &&
                                  create.pRasterizationState->rasterizerDiscardEnable != VK_FALSE
                            : isStatic(State::RASTERIZER_DISCARD_ENABLE) && values_.raster.discard;
  const Groups groups = findGroups(create, parts, discards, mayLeaveUnused);

  // Notes what the state is to this pipeline, and tells whether there is a value to read. Listing a state as dynamic
  // does nothing unless this create-info holds its group.
  const auto classify = [&](State state, const auto& group) {
    if (!group.present) return false;
    present_.set(bitOf(state));
    if (isDynamic(state)) dynamic_.set(bitOf(state));
    if (isDynamic(state) || group.info == nullptr) return false;
    given_.set(bitOf(state));
    return true;
  };
#define FIELD(name, field, group, statement)                       \
  if (classify(State::name, groups.group)) {                       \
    const auto& info = *groups.group.info;                         \
    const FieldSetter<State::name, ImmediateStore> set{{values_}}; \
    statement;                                                     \
  }
#include "vk/graphics_state.def"
  findRuns();
}

void PipelineState::applyTo(rast::GraphicsState& state) const {
  for (const Run& run : std::span(runs_.data(), runCount_)) copyBytes(state, values_, run.offset, run.bytes);
}

bool PipelineState::isStatic(State state) const { return present_[bitOf(state)] && !dynamic_[bitOf(state)]; }

void PipelineState::findRuns() {
  const StateMask statics = present_ & ~dynamic_;
  runCount_ = 0;
  for (size_t bit = 0; bit < kStateCount; ++bit) {
    if (!statics[bit]) continue;
    if (bit == 0 || !statics[bit - 1]) runs_[runCount_++].offset = kFields[bit].begin;
    Run& run = runs_[runCount_ - 1];
    run.bytes = kFields[bit].end - run.offset;
  }
}

}  // namespace pumice::vk
