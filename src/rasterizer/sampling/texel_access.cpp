// Image operations without a sampler. Coordinates are tested, never clamped, so that the back end still sees their
// lane patterns and moves whole rows. A read out of bounds decodes zeros, and a write there does nothing.
#include "rasterizer/sampling/operation.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::U32;
using spirv::ImageAction;
using spirv::ImageDim;

struct Location {
  Level level;
  TexelPosition position;
  Bool inside;
};

Location locate(const Operation& operation) {
  const spirv::ImageOp op = operation.op;
  const ImageFields fields = operation.fields();
  const auto coordinate = [&](uint32_t axis) {
    return operation.operands[spirv::kCoordinate + axis] + operation.operands[spirv::kOffset + axis];
  };
  const U32 lod = operation.operands[spirv::kLod];
  Location location{fields.level(operation.imageKey.mipmapped != 0 ? lod : 0), {coordinate(0), 0, 0}, true};
  const auto checked = [&](U32 index, U32 limit) {
    location.inside &= index < limit;
    return index;
  };

  if (lod.constant() != 0) checked(lod, fields.levels());
  if (operation.imageKey.hasMinLod != 0 && op.action == ImageAction::Fetch)
    location.inside &= lod >= U32(truncateToInt(fields.minLod()));
  checked(location.position.x, location.level.width);
  if (op.dim != ImageDim::k1D && op.dim != ImageDim::kBuffer)
    location.position.y = checked(coordinate(1), location.level.height);
  if (op.dim == ImageDim::k3D) {
    location.position.slice = checked(coordinate(2), location.level.depth);
  } else if (const U32 layer = operation.operands[spirv::kLayer]; layer.constant() != 0) {
    location.position.slice = checked(layer, fields.layers());
  }
  if (op.multisampled) {
    const U32 sample = checked(operation.operands[spirv::kSample], fields.samples());
    location.position.slice = location.position.slice * fields.samples() + sample;
  }
  if (op.dim == ImageDim::kBuffer && operation.imageKey.wideOffsets != 0) {
    // Offsets within a row have 32 bits even in the wide form, so a long buffer is folded into rows.
    constexpr uint32_t kRowBits = 24;
    location.position = {location.position.x & lowBits(kRowBits), location.position.x >> kRowBits, 0};
    location.level.rowPitch = operation.format().bytes << kRowBits;
  }
  return location;
}

uint8_t accessFlags(const Operation& operation) {
  const spirv::ImageOp op = operation.op;
  const uint8_t coherence = op.isVolatile ? ir::kVolatile : 0;
  if (op.action > ImageAction::Read) return coherence;
  const bool unchanging = op.action == ImageAction::Fetch || (operation.readOnly && op.dim != ImageDim::kAttachment);
  return ir::kAnyLane | (unchanging && !op.isVolatile ? uint8_t{ir::kReadOnly} : coherence);
}

/// Whether a write has anywhere to go.
Bool isWritable(const TexelSource& source, const Location& location) {
  if (!source.isSparse()) return location.inside;
  TexelPosition position = location.position;
  position.inside = location.inside;
  return location.inside & source.isResident(source.address(location.level, position));
}

/// An atomic load or store of a 64-bit texel, whose words must not go one by one.
bool isIndivisible(const Operation& operation, const TexelSource& source) {
  return operation.movesRed() && operation.op.isVolatile && source.format().bytes == 8;
}

PackedTexel loadWhole(ir::Builder& b, const ir::Address& address) {
  const auto texel = ir::load<ir::U64>(b, address);
  return {{low32(texel), high32(texel)}};
}

PackedTexel load(const Operation& operation, const TexelSource& source, const Level& level,
                 const TexelPosition& position) {
  if (isIndivisible(operation, source)) return loadWhole(operation.b, source.address(level, position));
  // The wide form of a texel buffer also serves one that has no padding.
  if (operation.op.dim == ImageDim::kBuffer && operation.imageKey.wideOffsets != 0 && !operation.asksForResidency() &&
      !operation.format().isCompressed())
    return loadTexel(operation.b, source.format(), source.address(level, position), true);
  return source.load(level, position);
}

Texel read(const Operation& operation, const TexelSource& source, const Location& location) {
  TexelPosition position = location.position;
  position.inside = location.inside;
  if (operation.prefetches && operation.imageKey.mipmapped == 0) source.prefetchBelow(location.level, position, 1);
  const PackedTexel packed = select(location.inside, load(operation, source, location.level, position), {});
  // The alpha of a 64-bit texel is one, but zero for a null descriptor.
  if (operation.movesRed() && operation.op.action == ImageAction::Read) return {packed.words[0], packed.words[1], 0, 1};
  return swizzle(decodeTexel(source.format(), packed), operation.imageKey.swizzle, source.format());
}

void write(const Operation& operation, const TexelSource& source, const Location& location) {
  const U32* texel = &operation.operands[spirv::kTexel];
  const PackedTexel packed = encodeTexel(source.format(), {texel[0], texel[1], texel[2], texel[3]});
  when(isWritable(source, location), [&] {
    const ir::Address address = source.address(location.level, location.position);
    if (isIndivisible(operation, source)) return ir::store(operation.b, address, pack64(texel[0], texel[1]));
    storeTexel(operation.b, source.format(), address, packed);
  });
}

Texel modify(const Operation& operation, const TexelSource& source, const Location& location) {
  const spirv::ImageOp op = operation.op;
  if (source.format().bytes != (operation.movesRed() ? 8 : 4)) return {};
  const auto operand = [&](uint32_t first) -> ir::Operand {
    if (operation.movesRed()) return pack64(operation.operands[first], operation.operands[first + 1]);
    return operation.operands[first];
  };
  std::optional<ir::Operand> comparator;
  if (op.atomic == ir::AtomicOp::CompareExchange) comparator = operand(spirv::kTexel + 2);

  const TexelVariable result(operation.b, {}, operation.movesRed() ? 2 : 1);
  when(isWritable(source, location), [&] {
    const ir::Operand old = ir::atomic(operation.b, op.atomic, source.address(location.level, location.position),
                                       operand(spirv::kTexel), comparator);
    result.set(operation.movesRed() ? Texel{low32(ir::U64(old)), high32(ir::U64(old))} : Texel{U32(old)});
  });
  return result.get();
}

}  // namespace

Texel buildTexelAccess(const Operation& operation) {
  const TexelSource source = operation.source(operation.format(), accessFlags(operation));
  const Location location = locate(operation);
  switch (operation.op.action) {
    case ImageAction::Write: write(operation, source, location); return {};
    case ImageAction::Atomic: return modify(operation, source, location);
    default: return read(operation, source, location);
  }
}

Texel buildQuery(const Operation& operation) {
  const ImageFields fields = operation.fields();
  if (operation.op.action == ImageAction::QueryLevels) return {fields.levels()};
  if (operation.op.action == ImageAction::QuerySamples) return {fields.samples()};

  const U32 lod = operation.operands[spirv::kLod];
  const Level level = fields.level(lod);
  const auto sizeOrZero = [&](U32 size) { return lod.constant() == 0 ? size : select(lod < fields.levels(), size, 0); };
  return {sizeOrZero(level.width), sizeOrZero(level.height), sizeOrZero(level.depth),
          fields.layers() / (operation.op.dim == ImageDim::kCube ? kCubeFaces : 1)};
}

}  // namespace pumice::rast
