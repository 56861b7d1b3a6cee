#include "rasterizer/tiles/block_tests.hpp"

#include <cassert>

namespace pumice::rast {

using ir::Bool;
using ir::F32;
using ir::U32;

BlockTests::BlockTests(ir::Builder& b, const CoverageKey& key)
    : b_(b),
      key_(key),
      lanes_{b},
      state_(Fields::constants(b)),
      work_(Fields::work(b)),
      stampBytes_(b, work_.get(offsetof(CoverageWork, stampBytes))),
      samplesPassed_(b, 0) {}

void BlockTests::run(const TriangleFields& triangle, U32 firstPixel, const BlockCoverage& coverage) {
  SampleMasks masks;
  for (uint32_t sample = 0; sample < key_.samples; ++sample) {
    if ((key_.sampleMask >> sample & 1) == 0) continue;
    masks[sample] = lanes_.bits([&](uint32_t part) {
      const TilePixels pixels{b_, work_.pointer(offsetof(CoverageWork, planes)), firstPixel + lanes_.index(part),
                              false};
      F32 depth = triangle.depthAt(coverage.toCentres[part]);
      if (key_.samples != 1) depth += triangle.depthChange(sampleOffset(state_, sample));
      const Bool covered = coverage.covered[key_.wholePixels ? 0 : sample][part];
      return testDepthAndStencil(key_.tests, key_.samples, state_, triangle, pixels, {sample, covered, depth});
    });
    if (key_.tests.countsSamples) samplesPassed_.set(samplesPassed_.get() + popCount(masks[sample]));
  }
  if (key_.queuesStamps) queue(triangle, firstPixel, masks);
}

// An empty stamp is written too, and the next one overwrites it: a branch on that could not be predicted.
void BlockTests::queue(const TriangleFields& triangle, U32 firstPixel, const SampleMasks& masks) {
  const StampLayout layout = StampLayout::of(key_.samples);
  const Fields stamp = nextStamp();
  stamp.set(0, triangle.address.offset);
  U32 anySample = masks[0];
  if (key_.samples == 1) {
    // The pixel and the mask are the two halves of one word.
    stamp.set(StampLayout::kPixelOffset, firstPixel | masks[0] << 16);
  } else {
    stamp.set(StampLayout::kPixelOffset, firstPixel);
    for (uint32_t sample = 0; layout.maskOffset + 2 * sample < layout.bytes; sample += 2) {
      const U32 pair = masks[sample] | masks[sample + 1] << 16;
      stamp.set(layout.maskOffset + 2 * sample, pair);
      anySample = sample == 0 ? pair : anySample | pair;
    }
  }
  stampBytes_.set(stampBytes_.get() + min(anySample, U32(1)) * layout.bytes);
}

bool BlockTests::passesEverything() const {
  return key_.tests == DepthStencilKey() && key_.samples == 1 && key_.sampleMask == 1 && key_.queuesStamps;
}

// Each lane writes the stamp of one block.
void BlockTests::queueWholeRegion(const TriangleFields& triangle, FunctionRef<U32(U32)> firstPixelOf) {
  assert(passesEverything());
  constexpr uint32_t kStampBytes = StampLayout::of(1).bytes;
  constexpr uint32_t kEveryPixel = 0xffffU << 16;
  for (uint32_t part = 0; part < lanes_.parts(); ++part) {
    const Fields stamp = nextStamp().at(lanes_.index(part) * kStampBytes);
    stamp.set(0, triangle.address.offset);
    stamp.set(StampLayout::kPixelOffset, firstPixelOf(lanes_.index(part)) + kEveryPixel);
  }
  stampBytes_.set(stampBytes_.get() + kRegionBlocks * kStampBytes);
}

Bool BlockTests::queueIsFull() const {
  return key_.queuesStamps ? stampBytes_.get() > work_.get(offsetof(CoverageWork, stampLimit)) : Bool(false);
}

void BlockTests::finish() const {
  work_.set(offsetof(CoverageWork, stampBytes), stampBytes_.get());
  work_.set(offsetof(CoverageWork, samplesPassed), samplesPassed_.get());
}

}  // namespace pumice::rast
