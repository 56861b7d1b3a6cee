#include "rasterizer/tiles/depth_stencil.hpp"

#include "rasterizer/formats/compare.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

constexpr uint32_t kStencilMax = 0xff;

U32 applyStencilOp(uint32_t op, U32 old, U32 reference) {
  switch (op) {
    case VK_STENCIL_OP_ZERO: return 0;
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return min(old + 1, U32(kStencilMax));
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return max(old, U32(1)) - 1;
    case VK_STENCIL_OP_INVERT: return ~old;
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return old + 1;
    case VK_STENCIL_OP_DECREMENT_AND_WRAP: return old - 1;
    default: return old;
  }
}

DepthStencilKey::Face faceOf(const VkStencilOpState& state, bool depthCanFail) {
  const auto op = [&](VkStencilOp given, bool possible) {
    return static_cast<uint8_t>(possible && (state.writeMask & kStencilMax) != 0 ? given : VK_STENCIL_OP_KEEP);
  };
  const bool canPass = state.compareOp != VK_COMPARE_OP_NEVER;
  return {static_cast<uint8_t>(state.compareOp), op(state.failOp, state.compareOp != VK_COMPARE_OP_ALWAYS),
          op(state.depthFailOp, canPass && depthCanFail), op(state.passOp, canPass)};
}

struct DepthResult {
  Bool inBounds = true;
  Bool passes = true;
  U32 encoded;
};

DepthResult testDepth(const DepthStencilKey& key, const Fields& state, const TriangleFields& triangle, U32 stored,
                      F32 depth) {
  const Format& format = allFormats()[key.depthFormat];
  const uint32_t bits = format.channels[0].bits;
  const U32 viewportIndex = key.severalViewports ? triangle.flags() & kViewportBits : U32(0);
  const Fields viewport = state.follow(offsetof(DrawState, viewports)).indexed(viewportIndex * sizeof(Viewport));
  depth = clamp(depth, viewport.real(offsetof(Viewport, minDepth)), viewport.real(offsetof(Viewport, maxDepth)));

  DepthResult result;
  const auto inBounds = [&](auto value, const auto& encode) {
    return (value >= encode(state.real(offsetof(DrawState, minDepthBounds)))) &
           (value <= encode(state.real(offsetof(DrawState, maxDepthBounds))));
  };
  if (format.isFloat()) {
    result.encoded = U32(depth);
    result.passes = compare(key.depthCompare, depth, F32(stored));
    if (key.testsBounds) result.inBounds = inBounds(F32(stored), [](F32 bound) { return bound; });
  } else {
    const I32 code(bits == 24 ? stored & 0xffffff : stored);
    result.encoded = encodeUnorm(depth, bits);
    result.passes = compare(key.depthCompare, I32(result.encoded), code);
    if (key.testsBounds) result.inBounds = inBounds(code, [&](F32 bound) { return I32(encodeUnorm(bound, bits)); });
  }
  return result;
}

/// Gives whether the stencil test passes, and updates the samples that are `covered`.
Bool testStencil(const DepthStencilKey& key, const Fields& state, Bool front, const TilePixels& pixels, U32 plane,
                 const TestedSample& sample, Bool depthPasses) {
  const auto value = [&](size_t member) {
    const size_t offset = offsetof(DrawState, stencil) + member;
    return select(front, state.get(offset), state.get(offset + sizeof(StencilValues)));
  };
  const auto byFace = [&](const auto& build) {
    return key.faces[0] == key.faces[1] ? build(key.faces[0]) : select(front, build(key.faces[0]), build(key.faces[1]));
  };
  const U32 old = pixels.load(plane);
  const U32 reference = sample.stencilReference.value_or(value(offsetof(StencilValues, reference)));
  const U32 compareMask = value(offsetof(StencilValues, compareMask));
  const Bool passes = byFace([&](const DepthStencilKey::Face& face) {
    return compare(face.compare, I32(reference & compareMask), I32(old & compareMask));
  });
  if (key.writesStencil()) {
    const U32 fresh = byFace([&](const DepthStencilKey::Face& face) {
      const auto apply = [&](uint32_t op) { return applyStencilOp(op, old, reference); };
      return select(passes, select(depthPasses, apply(face.onPass), apply(face.onDepthFail)), apply(face.onFail));
    });
    pixels.store(plane, old ^ ((old ^ fresh) & value(offsetof(StencilValues, writeMask))), sample.covered);
  }
  return passes;
}

}  // namespace

DepthStencilKey DepthStencilKey::of(const DepthStencilState& state, VkFormat depthFormat, bool hasStencil) {
  DepthStencilKey key;
  if (depthFormat != VK_FORMAT_UNDEFINED) {
    key.testsBounds = state.depthBoundsTest;
    if (state.depthTest) {
      key.depthCompare = static_cast<uint8_t>(state.depthCompare);
      key.writesDepth = state.depthWrite && state.depthCompare != VK_COMPARE_OP_NEVER;
    }
    if (key != DepthStencilKey()) key.depthFormat = formatIndex(depthFormat);
  }
  if (hasStencil && state.stencilTest) {
    const bool depthCanFail = key.depthCompare != VK_COMPARE_OP_ALWAYS;
    key.faces = {faceOf(state.stencil(kFront), depthCanFail), faceOf(state.stencil(kBack), depthCanFail)};
  }
  return key;
}

Bool testDepthAndStencil(const DepthStencilKey& key, uint32_t samples, const Fields& state,
                         const TriangleFields& triangle, const TilePixels& pixels, const TestedSample& sample) {
  const PlaneLayout layout{.samples = static_cast<uint8_t>(samples)};
  const U32 depthPlane = sample.index + layout.firstPlane(kDepthAttachment);
  const DepthResult depth =
      key.usesDepth() ? testDepth(key, state, triangle, pixels.load(depthPlane), sample.depth) : DepthResult();

  TestedSample inBounds = sample;
  inBounds.covered &= depth.inBounds;
  Bool passes = inBounds.covered & depth.passes;
  if (key.usesStencil()) {
    passes &= testStencil(key, state, triangle.frontFacing(), pixels,
                          sample.index + layout.firstPlane(kStencilAttachment), inBounds, depth.passes);
  }
  if (key.writesDepth) pixels.store(depthPlane, depth.encoded, passes);
  return passes;
}

}  // namespace pumice::rast
