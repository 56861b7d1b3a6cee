#include "rasterizer/sampling/image_access.hpp"

#include "rasterizer/sampling/operation.hpp"
#include "rasterizer/sampling/routines.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::U32;
using spirv::ImageAction;

/// False for a null descriptor, and for what no valid descriptor gives.
bool formatAllows(const Format& format, ImageAction action) {
  if (format.isYcbcr()) return action == ImageAction::Sample;
  if (!format.isKnown() || format.encoding == Encoding::Planar) return false;
  return !format.isCompressed() || action <= ImageAction::Fetch;
}

template <typename Key>
Bool hasItsKey(ir::Builder& b, const DescriptorRef<Key>& descriptor) {
  if (!descriptor.key) return false;
  if (!descriptor.guessed) return true;
  return ir::load<U32>(b, descriptor.address) == std::bit_cast<uint32_t>(*descriptor.key);
}

/// Whether nothing on the way here has touched the image's texels: otherwise the builder would know their address.
bool isFirstUse(const Operation& operation) {
  const ir::Value next = operation.b.function().size();
  return operation.fields().data().in(operation.b) >= next;
}

Texel buildOnTexels(const Operation& operation) {
  return usesSampler(operation.op) ? buildSample(operation) : buildTexelAccess(operation);
}

/// A channel that is not the texel's own is zero or one, so its high word is zero.
Texel highWords(const Operation& operation) {
  Texel stored;
  for (uint32_t c = 0; c < 4; ++c) stored[c] = operation.format().hasChannel(c) ? UINT32_MAX : 0;
  const Texel isOwn = swizzle(stored, operation.imageKey.swizzle, operation.format());
  Texel words = buildOnTexels(operation);
  for (uint32_t c = 0; c < 4; ++c) {
    if (isOwn[operation.op.action == ImageAction::Gather ? operation.op.component : c].constant() != UINT32_MAX)
      words[c] = 0;
  }
  return words;
}

/// The same operation on the absence of texels, with nothing to change those on their way: see Pages::loadsAbsence.
U32 residencyCode(Operation operation) {
  if (operation.imageKey.sparse == 0) return 0;
  operation.op.compare = false;
  operation.op.words = spirv::TexelWords::Narrow;
  operation.op.component = 0;
  operation.imageKey.swizzle = operation.imageKey.ycbcr = 0;
  operation.samplerKey.reduction = VK_SAMPLER_REDUCTION_MODE_MAX;
  const Texel absent = buildOnTexels(operation);
  // Only a gather has something in fourth place.
  return absent[0] | absent[1] | absent[2] | (operation.op.action == ImageAction::Gather ? absent[3] : U32(0));
}

}  // namespace

Texel buildOperation(const Operation& operation) {
  const ImageAction action = operation.op.action;
  if (action == ImageAction::QueryLod) return buildLodQuery(operation);
  if (!usesImageKey(operation.op)) return buildQuery(operation);
  if (!formatAllows(operation.format(), action)) return {};
  if (operation.asksForResidency()) return {residencyCode(operation)};
  return operation.movesHighWords() ? highWords(operation) : buildOnTexels(operation);
}

Texel buildImageAccess(ir::Builder& b, const ImageRoutines& routines, const ImageAccess& access,
                       std::span<const ir::Value> operands) {
  Operation operation{b, access.op, access.image.address, access.sampler.address};
  operation.prefetches = access.op.dim == spirv::ImageDim::k2D && !access.op.compare && isFirstUse(operation);
  operation.readOnly = access.readOnly;
  for (size_t i = 0; i < operands.size(); ++i) operation.operands[i] = U32(b, operands[i]);

  Bool keysHold = true;
  if (usesImageKey(access.op)) {
    operation.imageKey = access.image.key.value_or(ImageKey{});
    keysHold &= hasItsKey(b, access.image);
  }
  if (usesSampler(access.op)) {
    operation.samplerKey = access.sampler.key.value_or(SamplerKey{});
    keysHold &= hasItsKey(b, access.sampler);
  }
  operation.effort = access.effort;
  if (const auto known = keysHold.constant()) return *known != 0 ? buildOperation(operation) : routines.call(operation);

  const TexelVariable result(b, {});
  rarely(
      !keysHold, [&] { result.set(routines.call(operation)); }, [&] { result.set(buildOperation(operation)); });
  return result.get();
}

}  // namespace pumice::rast
