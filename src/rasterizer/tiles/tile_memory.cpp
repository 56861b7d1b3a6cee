#include "rasterizer/tiles/tile_memory.hpp"

#include <algorithm>
#include <bit>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/tiles/plane_copy.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

/// A tile's worth of texels in our own memory.
Surface surfaceAt(std::byte* data, const Surface& like, uint32_t samples, uint32_t samplePitch) {
  return {data,       like.format, kTileWidth, kTileHeight, 1, samples, like.blockBytes, kTileWidth * like.blockBytes,
          samplePitch};
}

VkResolveModeFlagBits resolveModeInPlace(const Attachment& attachment) {
  if (attachment.resolveMode != VK_RESOLVE_MODE_NONE) return attachment.resolveMode;
  const Format& format = formatOf(attachment.surface.format);
  return format.isColor() && !format.isInteger() ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
}

}  // namespace

RenderTargets::RenderTargets(Device& device, const PassDescription& description, SampleStore& store)
    : shadingRates(description.shadingRates),
      grid(TileGrid::of(PixelBox::of(description.area),
                        description.viewMask != 0 ? std::bit_width(description.viewMask) : description.layers)),
      viewMask(description.viewMask) {
  for (uint32_t i = 0; i < kAttachmentCount; ++i) {
    const Attachment& given = i < kDepthAttachment    ? description.colors[i]
                              : i == kDepthAttachment ? description.depth
                                                      : description.stencil;
    if (given.surface.data == nullptr) continue;
    if (given.surface.samples >= description.samples) {
      addAttachment(device, i, given);
      continue;
    }
    Attachment multisampled = given;
    multisampled.surface = store.surfaceFor(i, given.surface, grid, description.samples);
    multisampled.resolveSurface = given.surface;
    multisampled.store = description.suspends;
    const bool isSeen = given.mayBeRead || (given.store && !description.suspends);
    multisampled.resolveMode = isSeen ? resolveModeInPlace(given) : VK_RESOLVE_MODE_NONE;
    addAttachment(device, i, multisampled);
    inSampleStore |= 1 << i;
    toSpread |= given.clear || description.resumes ? 0 : 1 << i;
  }
  for (const uint32_t i : SetBits(present)) targets[i].firstPlane = planes.firstPlane(i);
}

void RenderTargets::addAttachment(Device& device, uint32_t index, const Attachment& given) {
  const Surface& surface = given.surface;
  Target& target = targets[index];
  target.surface = surface;
  target.resolveSurface = given.resolveSurface;
  images[index] = surface.data;
  present |= 1 << index;
  kept |= given.store ? 1 << index : 0;
  mayBeRead |= given.mayBeRead ? 1 << index : 0;
  planes.samples = static_cast<uint8_t>(surface.samples);
  if (index < kDepthAttachment) planes.colorFormats[index] = formatIndex(surface.format);
  if (given.clear) {
    toClear |= 1 << index;
    target.clearValue = packClearValue(formatOf(surface.format), given.clearValue);
  }
  if (given.resolveSurface.data != nullptr && given.resolveMode != VK_RESOLVE_MODE_NONE) {
    resolved |= 1 << index;
    target.resolver.emplace(device, surface.format, surface.samples, given.resolveMode);
  }
}

void TileMemory::begin(const RenderTargets& targets, uint32_t tile) {
  assert(targets.grid.layerOf(tile) < targets.grid.layers);
  targets_ = &targets;
  tileBox_ = targets.grid.boxOf(tile);
  area_ = (tileBox_ & targets.grid.area).moved(-tileBox_.minX, -tileBox_.minY);
  layer_ = targets.grid.layerOf(tile);
  held_ = 0;
  written_ = 0;

  const size_t planeBytes = size_t{targets.planes.planeCount()} * kPlaneBytes;
  const size_t spareBytes = targets.resolved != 0 ? size_t{targets.planes.samples} * 4 * kPlaneBytes : 0;
  if (memory_.size() < planeBytes + spareBytes) memory_ = allocateForKernels(planeBytes + spareBytes);
  spare_ = planes() + planeBytes;
}

void TileMemory::narrowTo(const PixelBox& box) {
  assert(held_ == 0 && targets_->toClear == 0);
  constexpr int32_t kInBlock = kBlockSide - 1;
  const PixelBox blocks{box.minX & ~kInBlock, box.minY & ~kInBlock, box.maxX | kInBlock, box.maxY | kInBlock};
  area_ = area_ & blocks.moved(-tileBox_.minX, -tileBox_.minY);
}

void TileMemory::widenBy(uint32_t tiles) {
  assert(held_ == 0);
  area_.maxX = std::min(static_cast<int32_t>(tiles + 1) * kTileWidth - 1, targets_->grid.area.maxX - tileBox_.minX);
}

std::byte* TileMemory::plane(uint32_t attachment, uint32_t sample) const {
  const RenderTargets::Target& target = targets_->targets[attachment];
  return planes() + size_t{target.firstPlane + sample * divideRoundingUp(target.surface.blockBytes, 4)} * kPlaneBytes;
}

void TileMemory::fill(uint32_t attachment, const PixelBox& box, const TexelBytes& value) {
  const Surface& surface = targets_->targets[attachment].surface;
  for (uint32_t sample = 0; sample < surface.samples; ++sample) {
    for (size_t word = 0; 4 * word < surface.blockBytes; ++word) {
      fillPlane(plane(attachment, sample) + word * kPlaneBytes, box, value[word]);
    }
  }
}

void TileMemory::acquire(AttachmentMask attachments) {
  for (const uint32_t attachment : SetBits(attachments & ~held_)) {
    const RenderTargets::Target& target = targets_->targets[attachment];
    if ((targets_->toClear >> attachment & 1) != 0) {
      fill(attachment, wholeTile(), target.clearValue);
      written_ |= 1 << attachment;
      continue;
    }
    const bool spreads = (targets_->toSpread >> attachment & 1) != 0;
    written_ |= spreads ? 1 << attachment : 0;
    const Surface& surface = spreads ? target.resolveSurface : target.surface;
    for (uint32_t sample = 0; sample < target.surface.samples; ++sample) {
      loadPlanes({surface.at(tileBox_.minX, tileBox_.minY, layer_, spreads ? 0 : sample), surface.rowPitch,
                  surface.blockBytes, plane(attachment, sample), area_});
    }
  }
  held_ |= attachments;
}

void TileMemory::clear(const AttachmentClear& clear) {
  const AttachmentMask attachment = 1 << clear.attachment;
  const PixelBox box = clear.box.moved(-tileBox_.minX, -tileBox_.minY) & area_;
  if (box == area_) acquireUndefined(attachment);
  acquire(attachment);
  fill(clear.attachment, box == area_ ? wholeTile() : box, clear.value);
  markWritten(attachment);
}

void TileMemory::resolve(uint32_t attachment) {
  const RenderTargets::Target& target = targets_->targets[attachment];
  if (!target.resolver || ((targets_->toSpread & ~held_) >> attachment & 1) != 0) return;
  const Surface& surface = target.surface;
  const Surface& resolved = target.resolveSurface;
  const VkRect2D rect = area_.moved(tileBox_.minX, tileBox_.minY).rect();
  if (!holds(1 << attachment) && (targets_->toClear >> attachment & 1) != 0) {
    clearRect(resolved, layer_, rect, target.clearValue);
  } else if (!holds(1 << attachment)) {
    target.resolver->run(surface, layer_, rect, resolved, layer_, rect.offset);
  } else if (surface.blockBytes == 4) {
    // A resolve treats all pixels alike, so their order does not matter to it.
    target.resolver->run(surfaceAt(plane(attachment, 0), surface, surface.samples, kPlaneBytes), 0, wholeTile().rect(),
                         surfaceAt(spare_, surface, 1, 0), 0, {});
    storePlanes({resolved.at(tileBox_.minX, tileBox_.minY, layer_), resolved.rowPitch, 4, spare_, area_});
  } else {
    const Surface rows = surfaceAt(spare_, surface, surface.samples, kTilePixels * surface.blockBytes);
    for (uint32_t sample = 0; sample < surface.samples; ++sample) {
      storePlanes({rows.at(0, 0, 0, sample), rows.rowPitch, rows.blockBytes, plane(attachment, sample), area_});
    }
    target.resolver->run(rows, 0, area_.rect(), resolved, layer_, rect.offset);
  }
}

void TileMemory::finish(bool endsPass) {
  for (const uint32_t attachment : SetBits(targets_->resolvedAt(endsPass))) resolve(attachment);
  const AttachmentMask kept = targets_->keptAt(endsPass);
  acquire(kept & targets_->toSpread);
  for (const uint32_t attachment : SetBits(kept & targets_->toClear & ~written_)) {
    const RenderTargets::Target& target = targets_->targets[attachment];
    clearRect(target.surface, layer_, area_.moved(tileBox_.minX, tileBox_.minY).rect(), target.clearValue);
  }
  for (const uint32_t attachment : SetBits(kept & written_)) {
    const Surface& surface = targets_->targets[attachment].surface;
    for (uint32_t sample = 0; sample < surface.samples; ++sample) {
      storePlanes({surface.at(tileBox_.minX, tileBox_.minY, layer_, sample), surface.rowPitch, surface.blockBytes,
                   plane(attachment, sample), area_});
    }
  }
}

}  // namespace pumice::rast
