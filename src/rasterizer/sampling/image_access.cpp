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

}  // namespace

Texel buildOperation(const Operation& operation) {
  const ImageAction action = operation.op.action;
  if (action == ImageAction::QueryLod) return buildLodQuery(operation);
  if (!usesImageKey(operation.op)) return buildQuery(operation);
  if (!formatAllows(operation.format(), action)) return {};
  return usesSampler(operation.op) ? buildSample(operation) : buildTexelAccess(operation);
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
  operation.skipsTexels = true;
  if (const auto known = keysHold.constant()) return *known != 0 ? buildOperation(operation) : routines.call(operation);

  const TexelVariable result(b, {});
  rarely(
      !keysHold, [&] { result.set(routines.call(operation)); }, [&] { result.set(buildOperation(operation)); });
  return result.get();
}

}  // namespace pumice::rast
