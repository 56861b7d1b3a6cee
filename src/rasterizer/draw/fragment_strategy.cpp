#include "rasterizer/draw/fragment_strategy.hpp"

#include <algorithm>

#include "compiler/spirv/shader.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

namespace slot = spirv::slot;

bool interpolatesAtCentroid(const spirv::Shader& shader) {
  const auto& interpolation = shader.interface.interpolation;
  return std::ranges::any_of(interpolation, [](uint8_t flags) { return (flags & spirv::kCentroid) != 0; }) ||
         std::ranges::any_of(shader.function.insts, [](const ir::Inst& i) { return i.op == ir::Op::InputAtCentroid; });
}

bool numbersVertices(const ir::Inst& inst) {
  return ir::takesSlot(inst.op) && (slot::isBarycentric(inst.imm) || (inst.op == ir::Op::Input && inst.argCount != 0));
}

OrderedReads orderedReadsOf(const FragmentTraits& shader, const GraphicsState& state, const RenderTargets& targets) {
  if (!shader.readsAttachments) return {};
  AttachmentMask ordered = state.blend.orderedReads ? kColorAttachments : 0;
  if ((state.depthStencil.orderedReads & VK_IMAGE_ASPECT_DEPTH_BIT) != 0) ordered |= 1 << kDepthAttachment;
  if ((state.depthStencil.orderedReads & VK_IMAGE_ASPECT_STENCIL_BIT) != 0) ordered |= 1 << kStencilAttachment;
  OrderedReads reads{static_cast<uint16_t>(ordered & targets.mayBeRead)};
  if ((reads.attachments >> kDepthAttachment & 1) != 0)
    reads.depthFormat = formatIndex(targets.targets[kDepthAttachment].surface.format);
  return reads;
}

/// Nothing if every fragment is one pixel.
std::optional<ShadingRates> shadingRatesOf(const FragmentTraits& shader, const GraphicsState& state,
                                           const FragmentCircumstances& circumstances) {
  const bool needsPixels = shader.perSample || state.multisample.sampleShading ||
                           circumstances.samples > kMaxCoarseSamples ||
                           circumstances.drawState.lineShape != LineShape::Rectangle;
  if (!shader.exists || needsPixels) return std::nullopt;
  std::optional<uint32_t> ofPrimitive;
  if (circumstances.varyings.has(slot::kPrimitiveShadingRate))
    ofPrimitive = circumstances.varyings.offsetOf(slot::kPrimitiveShadingRate);
  const ShadingRates rates(state.shadingRate, ofPrimitive, circumstances.targets.shadingRates);
  return rates.mayBeCoarse() ? std::optional(rates) : std::nullopt;
}

/// Fills in all of the key but its tests.
void describeOutput(const FragmentTraits& shader, const GraphicsState& state,
                    const FragmentCircumstances& circumstances, FragmentStrategy& strategy) {
  const MultisampleState& multisample = state.multisample;
  const RenderTargets& targets = circumstances.targets;
  FragmentKey& key = strategy.shading;
  key.planes = targets.planes;
  key.planes.samples = static_cast<uint8_t>(circumstances.samples);
  const bool ratePerSample =
      multisample.sampleShading && multisample.minSampleShading * static_cast<float>(circumstances.samples) > 1;
  key.perSample = circumstances.samples > 1 && (shader.perSample || ratePerSample);
  key.allInputsAtSample = ratePerSample && key.perSample;
  key.alphaToCoverage = multisample.alphaToCoverage && shader.writesAlpha;
  key.alphaToOne = multisample.alphaToOne;
  key.smoothLines = circumstances.drawState.lineShape == LineShape::Smooth;
  key.parallelograms = shader.readsFullyCovered && !circumstances.fillsPolygons;
  if (shader.numbersVertices)
    key.vertexOrder = {static_cast<uint8_t>(circumstances.corners), state.assembly.provokingVertexLast};
  key.reads = orderedReadsOf(shader, state, targets);

  AttachmentMask overwritten = 0;
  for (const uint32_t i : SetBits(targets.present & state.used.colors)) {
    if ((shader.colors >> state.colorLocations[i] & 1) == 0) continue;
    key.colors[i] = ColorKey::of(state.blend, i, allFormats()[key.planes.colorFormats[i]]);
    key.colors[i].location = state.colorLocations[i];
    strategy.plan.written |= key.colors[i].writeMask != 0 ? 1 << i : 0;
    overwritten |= key.colors[i].overwrites() ? 1 << i : 0;
  }
  strategy.plan.hides = overwritten != 0 && overwritten == (targets.present & kColorAttachments);
}

/// The tests that are safe ahead of the real ones, while this draw's earlier fragments still wait for theirs. A
/// fragment that fails must have no effect, and must be sure to fail later too. Depth moves only one way under an
/// ordering comparison, and stencil values not at all unless the draw writes them.
DepthStencilKey earlyRejection(const DepthStencilKey& tests) {
  const auto actsOnFailure = [](const DepthStencilKey::Face& face) {
    return face.onFail != VK_STENCIL_OP_KEEP || face.onDepthFail != VK_STENCIL_OP_KEEP;
  };
  DepthStencilKey early;
  if (std::ranges::any_of(tests.faces, actsOnFailure)) return early;
  if (!tests.writesStencil()) early.faces = tests.faces;
  if (tests.depthCompare != VK_COMPARE_OP_NOT_EQUAL && tests.depthCompare != VK_COMPARE_OP_ALWAYS) {
    early.depthFormat = tests.depthFormat;
    early.depthCompare = tests.depthCompare;
    early.severalViewports = tests.severalViewports;
  }
  return early;
}

}  // namespace

FragmentTraits FragmentTraits::of(const spirv::Shader& shader) {
  const spirv::Interface& interface = shader.interface;
  FragmentTraits traits{.exists = true};
  for (uint32_t i = 0; i < 4 * kMaxColorAttachments; ++i) {
    traits.colors |= interface.outputs[slot::kGeneric + i] ? 1 << i / 4 : 0;
  }
  traits.writesAlpha = interface.outputs[slot::kGeneric + 3];
  traits.changesCoverage = interface.usesDiscard || interface.outputs[slot::kSampleMask];
  traits.exportsDepth = interface.outputs[slot::kFragDepth];
  traits.exportsStencil = interface.outputs[slot::kStencilRef];
  traits.writesMemory = interface.usesStores;
  traits.forcesEarlyTests = interface.earlyFragmentTests;
  traits.perSample = interface.perSample;
  traits.readsSampleMask = interface.inputs[slot::kSampleMask];
  traits.usesCentroid = interpolatesAtCentroid(shader);
  traits.interlocks = interface.interlocks;
  traits.readsAttachments =
      std::ranges::count(shader.descriptors, spirv::DescriptorKind::InputAttachment, &spirv::Descriptor::kind) != 0;
  traits.readsFullyCovered = interface.inputs[slot::kFullyCovered];
  traits.numbersVertices = std::ranges::any_of(shader.function.insts, rast::numbersVertices);
  traits.observes = interface.observes;
  return traits;
}

FragmentStrategy chooseStrategy(const FragmentTraits& shader, const GraphicsState& state,
                                const FragmentCircumstances& circumstances) {
  const RenderTargets& targets = circumstances.targets;
  FragmentStrategy strategy;
  FragmentPlan& plan = strategy.plan;
  describeOutput(shader, state, circumstances, strategy);
  constexpr uint64_t kSmallTargetPixels = uint64_t{128} * 128;
  const VkExtent2D extent = targets.grid.area.rect().extent;
  strategy.hasSmallTarget = uint64_t{extent.width} * extent.height * targets.grid.layers <= kSmallTargetPixels;
  plan.rates = shadingRatesOf(shader, state, circumstances);
  const AttachmentMask read = strategy.shading.reads.attachments;
  const bool readsTested = (read & ~kColorAttachments) != 0;

  DepthStencilKey tests = DepthStencilKey::of(
      state.depthStencil, state.used.depth ? targets.targets[kDepthAttachment].surface.format : VK_FORMAT_UNDEFINED,
      state.used.stencil && (targets.present >> kStencilAttachment & 1) != 0);
  tests.countsSamples = circumstances.counts;
  tests.severalViewports = tests.usesDepth() && circumstances.drawState.lastViewport != 0;

  const bool changesCoverage = shader.changesCoverage || strategy.shading.alphaToCoverage;
  const bool exports = (shader.exportsDepth && tests.usesDepth()) || (shader.exportsStencil && tests.usesStencil());
  // Such a shader can tell if a test, or a later fragment, has taken some of its samples away.
  const bool seesCoverage =
      (circumstances.samples > 1 || plan.rates) && ((shader.readsSampleMask && !strategy.shading.perSample) ||
                                                    (shader.usesCentroid && !strategy.shading.allInputsAtSample));
  // Tests may run before the shader if it cannot change their outcome, and a fragment that fails them has no effect.
  const bool testsLast = !shader.forcesEarlyTests &&
                         (exports || shader.writesMemory || readsTested || (changesCoverage && tests.hasEffects()));
  plan.testsInShader = tests != DepthStencilKey() &&
                       (testsLast || seesCoverage || readsTested || (shader.exists && !circumstances.fastPaths));
  if (plan.testsInShader) {
    strategy.shading.tests = tests;
    strategy.shading.testsFirst = !testsLast;
    // How many fragments are rejected depends on how the pass is cut into tiles, so no query may count them.
    const bool mayReject = circumstances.fastPaths && !circumstances.counts && !exports && !shader.writesMemory &&
                           !seesCoverage && !shader.observes.seesLiveFragments();
    if (mayReject) strategy.coverage.tests = earlyRejection(tests);
  } else {
    strategy.coverage.tests = tests;
  }

  const bool mustRun = shader.writesMemory || plan.testsInShader || (shader.exists && circumstances.counts);
  strategy.coverage.queuesStamps = mustRun || plan.written != 0;
  strategy.coverage.samples = static_cast<uint8_t>(circumstances.samples);
  strategy.coverage.sampleMask = static_cast<uint8_t>(state.multisample.sampleMask & lowBits(circumstances.samples));
  strategy.coverage.parallelograms = !circumstances.fillsPolygons;
  strategy.coverage.conservative = circumstances.drawState.conservativeReach != 0;
  strategy.coverage.wholePixels =
      circumstances.samples > 1 &&
      (circumstances.drawState.lineShape != LineShape::Rectangle || strategy.coverage.conservative);

  plan.samples = circumstances.samples;
  plan.perSample = strategy.shading.perSample;
  plan.readsTile = read != 0;
  // Such a shader depends on what earlier ones did at any sample of its pixels, covered or not.
  if (shader.interlocks || plan.readsTile) plan.overlap = plan.rates ? Overlap::Block : Overlap::Pixel;
  // A fragment need not be shaded if a later one is sure to replace all its colours, and it has no other effect.
  plan.hides &= circumstances.fastPaths && !changesCoverage && !plan.testsInShader && !plan.readsTile;
  plan.canBeHidden = !mustRun && !seesCoverage && !shader.observes.seesLiveFragments();
  plan.used = plan.written | read | (tests.usesDepth() ? 1 << kDepthAttachment : 0) |
              (tests.usesStencil() ? 1 << kStencilAttachment : 0);
  plan.written |=
      (tests.writesDepth ? 1 << kDepthAttachment : 0) | (tests.writesStencil() ? 1 << kStencilAttachment : 0);
  return strategy;
}

}  // namespace pumice::rast
