#include "rasterizer/tiles/stamp_queue.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <span>
#include <utility>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/tiles/coverage_kernel.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

constexpr size_t kLargestStamp = sizeof(Stamp<Mask128>);
/// The lists that go to the fragment kernels are run when they hold so many.
constexpr size_t kListStamps = 256;
constexpr size_t kListBytes = (kListStamps + 16) * kLargestStamp;

template <typename Mask>
using BlockMasks = std::array<Mask, kTileBlocks>;

/// The pixels of a block that have any sample in the mask. Its halves are ORed together until sixteen bits are left.
template <typename Mask>
uint32_t pixelsOf(Mask mask) {
  for (uint32_t bits = sizeof(Mask) * 4; bits >= kBlockPixels; bits /= 2) mask |= mask >> bits;
  return static_cast<uint16_t>(mask);
}

/// The stamp from a later pixel of its block on. The smallest kind is changed and stored as one word.
template <typename Mask>
Stamp<Mask> movedBy(Stamp<Mask> stamp, uint32_t pixels) {
  if constexpr (sizeof stamp == sizeof(uint64_t)) {
    return std::bit_cast<Stamp<Mask>>(std::bit_cast<uint64_t>(stamp) +
                                      (uint64_t{pixels} << 8 * StampLayout::kPixelOffset));
  } else {
    stamp.pixel += pixels;
    return stamp;
  }
}

/// Shades the stamps of one draw. It sorts them into blocks that have a pixel in every quad, and the quads of the rest.
template <typename Mask>
class Packer {
 public:
  Packer(const TileDraw& draw, const FragmentWork& work, std::byte* lists, uint32_t lanes)
      : draw_(draw),
        work_(work),
        blocks_(reinterpret_cast<Stamp<Mask>*>(lists)),
        quads_(reinterpret_cast<Stamp<Mask>*>(lists + kListBytes)),
        coarse_(reinterpret_cast<Stamp<Mask>*>(lists + 2 * kListBytes)),
        lanes_(lanes) {}

  void shadeInOrder(std::span<const Stamp<Mask>> stamps) {
    switch (draw_.plan->overlap) {
      case Overlap::Sample: return shadeInBatches(stamps, [](Mask mask) { return mask; });
      case Overlap::Pixel: return shadeInBatches(stamps, [](Mask mask) { return static_cast<Mask>(pixelsOf(mask)); });
      case Overlap::Block: return shadeInBatches(stamps, [](Mask /*mask*/) { return Mask{1}; });
    }
  }

  /// For stamps that do not overlap.
  void shade(std::span<const Stamp<Mask>> stamps) { draw_.plan->rates ? shadeAtRates(stamps) : shadePixels(stamps); }

  uint64_t invocationsOf(std::span<const Stamp<Mask>> stamps) const {
    uint64_t invocations = 0;
    if (draw_.plan->perSample) {
      for (const Stamp<Mask>& stamp : stamps) {
        invocations += std::popcount(static_cast<uint64_t>(stamp.mask)) +
                       std::popcount(static_cast<uint64_t>(Mask128{stamp.mask} >> 64));
      }
    } else if (draw_.plan->rates) {
      for (const Stamp<Mask>& stamp : stamps)
        invocations += std::popcount(fragmentsOf(pixelsOf(stamp.mask), rateOf(stamp)));
    } else {
      // The baseline of x86 counts bits by a call, which takes as long as shading a block. So it serves four at once.
      uint64_t four = 0;
      for (size_t i = 0; i < stamps.size(); ++i) {
        four = four << kBlockPixels | pixelsOf(stamps[i].mask);
        if (i % 4 == 3) invocations += std::popcount(std::exchange(four, 0));
      }
      invocations += std::popcount(four);
    }
    return invocations;
  }

  uint64_t samplesPassed() const { return samplesPassed_; }

  void noteLoad() const {
    const uint32_t quads = packedQuads_ - (draw_.plan->shadeVectors == nullptr ? 4 * wholeBlocks_ : 0);
    const int shift = std::countr_zero(lanes_);
    draw_.plan->quadLoad->add(4 * quads >> shift);
    draw_.plan->vectorLoad->add(kBlockPixels * wholeBlocks_ >> shift);
    if (coarseQuads_ != 0) draw_.plan->coarseLoad->add(4 * coarseQuads_ >> shift);
  }

 private:
  /// Stamps that may overlap are cut into batches that do not, within which their order is free.
  template <typename Claim>
  void shadeInBatches(std::span<const Stamp<Mask>> stamps, const Claim& claimOf) {
    BlockMasks<Mask> taken{};
    size_t first = 0;
    for (size_t i = 0; i < stamps.size(); ++i) {
      Mask& block = taken[stamps[i].pixel / kBlockPixels];
      const Mask claim = claimOf(stamps[i].mask);
      if ((block & claim) != 0) {
        shade(stamps.subspan(first, i - first));
        for (; first < i; ++first) taken[stamps[first].pixel / kBlockPixels] = 0;
      }
      block |= claim;
    }
    shade(stamps.subspan(first));
  }

  uint32_t rateOf(const Stamp<Mask>& stamp) const {
    if (!draw_.plan->rates) return 0;
    return draw_.plan->rates->rateAt(work_.heap, stamp.triangle, work_.tileX + pixelX<uint32_t>(stamp.pixel),
                                     work_.tileY + pixelY<uint32_t>(stamp.pixel), work_.layer);
  }

  /// A block holds one or two quads of coarse fragments. Stamps whose fragments are pixels go the usual way.
  void shadeAtRates(std::span<const Stamp<Mask>> stamps) {
    constexpr size_t kAtOnce = kListStamps / 2;
    constexpr std::array<uint32_t, 4> kPixelsOfFirstQuad{0x000f, 0x00ff, 0x0f0f, 0xffff};
    std::array<Stamp<Mask>, kAtOnce> fine;
    for (; !stamps.empty(); stamps = stamps.subspan(std::min(stamps.size(), kAtOnce))) {
      size_t fineCount = 0;
      Stamp<Mask>* quad = coarse_;
      for (const Stamp<Mask> stamp : stamps.first(std::min(stamps.size(), kAtOnce))) {
        const uint32_t rate = rateOf(stamp);
        if (rate == 0) {
          fine[fineCount++] = stamp;
          continue;
        }
        for (uint32_t part = 0; part < 4; ++part) {
          if ((part & rate) == 0 && (pixelsOf(stamp.mask) >> 4 * part & kPixelsOfFirstQuad[rate]) != 0)
            *quad++ = movedBy(stamp, 4 * part | rate << kStampRateShift);
        }
      }
      if (quad != coarse_) run(*draw_.plan->shadeCoarse, draw_.coarseTable, coarse_, quad);
      coarseQuads_ += quad - coarse_;
      shadePixels(std::span(fine).first(fineCount));
    }
  }

  void shadePixels(std::span<const Stamp<Mask>> stamps) {
    const bool hasBlockKernel = draw_.plan->shadeVectors != nullptr;
    Stamp<Mask>* block = blocks_;
    Stamp<Mask>* quad = quads_;
    const Stamp<Mask>* const blockLimit = blocks_ + kListStamps;
    uint32_t wholeBlocks = 0;

    for (const Stamp<Mask> stamp : stamps) {
      // Bit 3 of each nibble tells whether that quad has a pixel: adding 7 to its low bits carries there if any is
      // set. So the pixels 0x0190 give 0x0880.
      const uint32_t pixels = pixelsOf(stamp.mask);
      const uint32_t used = (((pixels & 0x7777) + 0x7777) | pixels) & 0x8888;
      wholeBlocks += used == 0x8888 ? 1 : 0;
      if (used == 0x8888 && hasBlockKernel) {
        *block++ = stamp;
        if (block == blockLimit) block = runBlocks(block);
        continue;
      }
      prefetchVaryings(stamp.triangle);
#pragma GCC unroll 4
      for (uint32_t pixel = 0; pixel < kBlockPixels; pixel += 4) {
        *quad = movedBy(stamp, pixel);
        quad += used >> (pixel + 3) & 1;
      }
      if (quad >= quads_ + kListStamps) quad = runQuads(quad);
    }
    wholeBlocks_ += wholeBlocks;
    runBlocks(block);
    runQuads(quad);
  }

  void prefetchVaryings(uint32_t triangle) const {
    for (const VertexWeight& vertex : reinterpret_cast<const Triangle*>(work_.heap + triangle)->vertices) {
      __builtin_prefetch(work_.heap + vertex.varyings);
    }
  }

  Stamp<Mask>* runBlocks(Stamp<Mask>* end) {
    if (end != blocks_) run(*draw_.plan->shadeVectors, draw_.vectorTable, blocks_, end);
    return blocks_;
  }

  Stamp<Mask>* runQuads(Stamp<Mask>* end) {
    if (end != quads_) run(*draw_.plan->shadeQuads, draw_.quadTable, quads_, end);
    packedQuads_ += end - quads_;
    return quads_;
  }

  void run(const backend::Kernel& kernel, const void* table, const Stamp<Mask>* begin, Stamp<Mask>* end) {
    std::fill_n(end, ir::kMaxLanes / 2, Stamp<Mask>{end[-1].triangle, end[-1].pixel, 0});
    work_.stamps = reinterpret_cast<const std::byte*>(begin);
    work_.stampBytes = static_cast<uint32_t>((end - begin) * sizeof(Stamp<Mask>));
    work_.samplesPassed = 0;
    kernel.run(table, &work_);
    samplesPassed_ += work_.samplesPassed;
  }

  const TileDraw& draw_;
  FragmentWork work_;
  Stamp<Mask>* blocks_;
  Stamp<Mask>* quads_;
  Stamp<Mask>* coarse_;
  uint32_t lanes_;
  uint32_t coarseQuads_ = 0;
  uint32_t wholeBlocks_ = 0;
  uint32_t packedQuads_ = 0;
  uint64_t samplesPassed_ = 0;
};

template <typename Mask>
std::span<Stamp<Mask>> stampsBetween(std::byte* stamps, uint32_t first, uint32_t limit) {
  return {reinterpret_cast<Stamp<Mask>*>(stamps + first), reinterpret_cast<Stamp<Mask>*>(stamps + limit)};
}

}  // namespace

StampQueue::StampQueue(uint32_t lanes)
    : lanes_(lanes),
      stamps_(allocateForKernels(kLimitBytes + kStampsPastLimit * kLargestStamp)),
      packed_(allocateForKernels(3 * kListBytes)) {}

void StampQueue::append(const TileDraw& draw, uint32_t limit) {
  assert(limit >= bytes() && limit <= stamps_.size());
  assert(lastDraw() == nullptr || lastDraw()->plan->samples == draw.plan->samples);
  if (limit == bytes()) return;
  if (lastDraw() == &draw) {
    spans_.back().limit = limit;
  } else {
    spans_.push_back({&draw, bytes(), limit});
  }
}

template <typename Mask>
bool StampQueue::removeHidden(const PixelBox& area) {
  const auto lastOpaque =
      std::find_if(spans_.rbegin(), spans_.rend(), [](const Span& s) { return s.draw->plan->hides; });
  if (lastOpaque == spans_.rend()) return false;

  BlockMasks<Mask> hidden{};
  for (auto span = lastOpaque; span != spans_.rend(); ++span) {
    const FragmentPlan& plan = *span->draw->plan;
    const std::span stamps = stampsBetween<Mask>(stamps_.data(), span->first, span->limit);
    const Mask hides = plan.hides ? ~Mask{} : Mask{};
    const Mask canBeHidden = plan.canBeHidden ? ~Mask{} : Mask{};
    // What is left moves to the end of the span.
    size_t first = stamps.size();
    for (size_t i = stamps.size(); i-- > 0;) {
      const Stamp<Mask> stamp = stamps[i];
      Mask& block = hidden[stamp.pixel / kBlockPixels];
      const Mask visible = stamp.mask & ~(block & canBeHidden);
      block |= stamp.mask & hides;
      stamps[first - 1] = stamp;
      stamps[first - 1].mask = visible;
      first -= visible != 0 ? 1 : 0;
    }
    span->first += static_cast<uint32_t>(first * sizeof(Stamp<Mask>));
  }

  const uint32_t samples = lastOpaque->draw->plan->samples;
  const auto everySample = static_cast<Mask>(~Mask128{} >> (128 - samples * kBlockPixels));
  Mask everywhere = everySample;
  for (int32_t row = area.minY / kBlockSide; row <= area.maxY / kBlockSide && everywhere == everySample; ++row) {
    for (int32_t column = area.minX / kBlockSide; column <= area.maxX / kBlockSide; ++column) {
      everywhere &= hidden[row * kBlocksPerRow + column];
    }
  }
  return everywhere == everySample;
}

template <typename Mask>
void StampQueue::drainAs(TileMemory& memory, const FragmentWork& work, FragmentCounts& counts) {
  AttachmentMask used = 0;
  for (const Span& span : spans_) used |= span.draw->plan->used;
  if (removeHidden<Mask>(memory.area())) memory.acquireUndefined(used & kColorAttachments);
  memory.acquire(used);

  for (const Span& span : spans_) {
    const TileDraw& draw = *span.draw;
    const std::span<const Stamp<Mask>> stamps = stampsBetween<Mask>(stamps_.data(), span.first, span.limit);
    if (stamps.empty()) continue;
    memory.markWritten(draw.plan->written);
    Packer<Mask> packer(draw, work, packed_.data(), lanes_);
    const SubjectScope scope(draw.origin, "shade fragments");
    if (draw.counters != nullptr) counts.add(draw.counters, 0, packer.invocationsOf(stamps));
    if (draw.origin != nullptr) countInvocations(spirv::Stage::Fragment, packer.invocationsOf(stamps));
    const bool disjoint = draw.plan->hides && draw.plan->canBeHidden;
    disjoint ? packer.shade(stamps) : packer.shadeInOrder(stamps);
    if (draw.counters != nullptr) counts.add(draw.counters, packer.samplesPassed(), 0);
    if (draw.plan->quadLoad != nullptr) packer.noteLoad();
  }
}

void StampQueue::drain(TileMemory& memory, const FragmentWork& work, FragmentCounts& counts) {
  if (spans_.empty()) return;
  switch (StampLayout::of(lastDraw()->plan->samples).bytes) {
    case sizeof(Stamp<uint16_t>): drainAs<uint16_t>(memory, work, counts); break;
    case sizeof(Stamp<uint64_t>): drainAs<uint64_t>(memory, work, counts); break;
    default: drainAs<Mask128>(memory, work, counts);
  }
  spans_.clear();
}

}  // namespace pumice::rast
