// One tile's share of the attachments. Each is loaded or cleared when it is first needed, and written back only if
// it changed and will be used, so a depth buffer that is cleared and not stored never touches its image.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <optional>

#include "rasterizer/geometry/binner.hpp"
#include "rasterizer/state/pass_description.hpp"
#include "rasterizer/tiles/sample_store.hpp"
#include "rasterizer/tiles/tile_layout.hpp"
#include "rasterizer/transfer/surface_ops.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::rast {

struct RenderTargets {
  struct Target {
    Surface surface;
    TexelBytes clearValue{};
    uint32_t firstPlane = 0;
    Surface resolveSurface;
    std::optional<Resolver> resolver;
  };

  RenderTargets(Device& device, const PassDescription& description, SampleStore& store);

  /// What the end of the pass, or a flush before that, must leave in memory and must resolve.
  AttachmentMask keptAt(bool endsPass) const { return endsPass ? kept : present; }
  AttachmentMask resolvedAt(bool endsPass) const { return endsPass ? resolved : resolved & inSampleStore & mayBeRead; }

  std::array<Target, kAttachmentCount> targets;
  std::array<const std::byte*, kAttachmentCount> images{};  ///< The `data` of each one's surface, for kernels.
  RateAttachment shadingRates;
  PlaneLayout planes;
  TileGrid grid;
  uint32_t viewMask;
  AttachmentMask present = 0;
  AttachmentMask kept = 0;  ///< Beyond the end of the pass.
  AttachmentMask resolved = 0;
  AttachmentMask mayBeRead = 0;
  AttachmentMask toClear = 0;        ///< Their images do not hold their clear value yet.
  AttachmentMask inSampleStore = 0;  ///< Their `resolveSurface` is the attachment itself.
  AttachmentMask toSpread = 0;       ///< Of those, the ones whose samples are all still that image's texels.

 private:
  void addAttachment(Device& device, uint32_t index, const Attachment& given);
};

/// A clear within a pass.
struct AttachmentClear {
  uint32_t attachment;
  TexelBytes value;
  PixelBox box;
};

class TileMemory {
 public:
  void begin(const RenderTargets& targets, uint32_t tile);
  /// Leaves all but `box` alone. It is exact if nothing is drawn outside it, and no clear or resolve is due.
  void narrowTo(const PixelBox& box);
  /// Takes in the tiles to its right. That is exact if nothing is drawn in any of them, as they then need no planes.
  void widenBy(uint32_t tiles);

  std::byte* planes() const { return memory_.data(); }
  const PixelBox& tileBox() const { return tileBox_; }
  /// The part of the tile that is in the render area, from the tile's corner.
  const PixelBox& area() const { return area_; }
  uint32_t layer() const { return layer_; }

  bool holds(AttachmentMask attachments) const { return (attachments & ~held_) == 0; }
  void acquire(AttachmentMask attachments);
  /// As `acquire`, for attachments whose every sample is about to be overwritten.
  void acquireUndefined(AttachmentMask attachments) { held_ |= attachments; }
  void markWritten(AttachmentMask attachments) {
    assert(holds(attachments));
    written_ |= attachments;
  }
  void clear(const AttachmentClear& clear);

  void finish(bool endsPass);

 private:
  PixelBox wholeTile() const { return tileBox_.moved(-tileBox_.minX, -tileBox_.minY); }
  std::byte* plane(uint32_t attachment, uint32_t sample) const;
  void fill(uint32_t attachment, const PixelBox& box, const TexelBytes& value);
  void resolve(uint32_t attachment);

  const RenderTargets* targets_ = nullptr;
  AlignedMemory memory_;
  std::byte* spare_ = nullptr;
  PixelBox tileBox_;
  PixelBox area_;
  uint32_t layer_ = 0;
  AttachmentMask held_ = 0;
  AttachmentMask written_ = 0;
};

}  // namespace pumice::rast
