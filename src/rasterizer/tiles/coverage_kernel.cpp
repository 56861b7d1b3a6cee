#include "rasterizer/tiles/coverage_kernel.hpp"

#include <array>
#include <optional>

#include "rasterizer/tiles/edge_functions.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;

class CoverageBuilder {
 public:
  CoverageBuilder(ir::Builder& b, const CoverageKey& key)
      : b_(b),
        key_(key),
        lanes_{b},
        state_(Fields::constants(b)),
        work_(Fields::work(b)),
        tileX_(work_.integer(offsetof(CoverageWork, tileX))),
        tileY_(work_.integer(offsetof(CoverageWork, tileY))),
        stampBytes_(b, work_.get(offsetof(CoverageWork, stampBytes))),
        samplesPassed_(b, 0),
        entry_(b, work_.get(offsetof(CoverageWork, entry))) {}

  void build() {
    loop(b_, [&](ir::Exit exit) {
      when(
          nextIsCompact(), [&] { coverListed(listCompact()); }, [&] { walkWide(takeEntry()); });
      exit.takeIf(!hasEntry());
      if (key_.queuesStamps) exit.takeIf(stampBytes_.get() > work_.get(offsetof(CoverageWork, stampLimit)));
    });
    work_.set(offsetof(CoverageWork, entry), entry_.get());
    work_.set(offsetof(CoverageWork, stampBytes), stampBytes_.get());
    work_.set(offsetof(CoverageWork, samplesPassed), samplesPassed_.get());
  }

 private:
  /// The part of a triangle's box that is in the tile, from the tile's corner.
  struct Box {
    I32 minX;
    I32 minY;
    I32 maxX;
    I32 maxY;
  };

  Fields nextEntry() const { return work_.follow(offsetof(CoverageWork, entries)).at(entry_.get()); }
  Bool hasEntry() const {
    return (entry_.get() != work_.get(offsetof(CoverageWork, entryLimit))) &
           (nextEntry().get(offsetof(BinEntry, draw)) == work_.get(offsetof(CoverageWork, draw)));
  }
  Bool nextIsCompact() const {
    return (triangleAt(nextEntry().get(offsetof(BinEntry, triangle))).flags() & kCompact) != 0;
  }
  TriangleFields takeEntry() {
    prefetchTriangle();
    const U32 offset = nextEntry().get(offsetof(BinEntry, triangle));
    entry_.set(entry_.get() + sizeof(BinEntry));
    return triangleAt(offset);
  }
  TriangleFields triangleAt(U32 offset) const {
    return TriangleFields::in(b_, work_.pointer(offsetof(CoverageWork, heap)), offset);
  }
  EdgeSource edgesOf(const TriangleFields& triangle) const {
    return {triangle, state_, key_.wholePixels ? 1U : key_.samples, key_.parallelograms};
  }
  /// It changes while the kernel runs.
  Fields scratch() const { return {b_, {work_.pointer(offsetof(CoverageWork, scratch)), 0, ir::kAnyLane}}; }

  Box boxOf(const TriangleFields& triangle) const {
    const auto bound = [&](size_t member) { return I32(ir::load<U32>(b_, triangle.address + member, 2)); };
    return {max(bound(offsetof(Triangle, boxMin)) - tileX_, I32(0)),
            max(bound(offsetof(Triangle, boxMin) + 2) - tileY_, I32(0)),
            min(bound(offsetof(Triangle, boxMax)) - tileX_, I32(kTileWidth - 1)),
            min(bound(offsetof(Triangle, boxMax) + 2) - tileY_, work_.integer(offsetof(CoverageWork, lastRow)))};
  }

  /// Gives `body` the corner of each region, and which of its blocks are in the box.
  void forRegions(const Box& box, FunctionRef<void(I32 x, I32 y, U32 inBox)> body) {
    const auto forSteps = [&](I32 first, I32 last, FunctionRef<void(I32)> step) {
      const ir::Variable<I32> position(b_, first & -kBlockSide);
      loop(b_, [&](ir::Exit exit) {
        step(position.get());
        position.set(position.get() + kRegionSide);
        exit.takeIf(position.get() > last);
      });
    };
    forSteps(box.minY, box.maxY, [&](I32 y) {
      forSteps(box.minX, box.maxX, [&](I32 x) {
        body(x, y, blocksUpTo(min(box.maxX - x, I32(kRegionSide - 1)), min(box.maxY - y, I32(kRegionSide - 1))));
      });
    });
  }

  /// The blocks of a region from its corner to a pixel.
  static U32 blocksUpTo(I32 x, I32 y) { return ((U32(2) << U32(x >> 2)) - 1) * (U32(0x1111) >> U32(~y & 12)); }
  static U32 blockAt(I32 x, I32 y) { return U32(y) * (kBlocksPerRow / kBlockSide) + U32(x >> 2); }

  /// Past the end of the entries it fetches something else, harmlessly.
  void prefetchTriangle() {
    const TriangleFields ahead =
        triangleAt(nextEntry().at(kEntriesAhead * sizeof(BinEntry)).get(offsetof(BinEntry, triangle)));
    prefetch(b_, ahead.address);
    prefetch(b_, ahead.address + (sizeof(Triangle) - 1));
  }

  /// Takes compact triangles for as long as they come, and gives the bytes of each of the lists.
  U32 listCompact() {
    const ir::Variable<U32> listed(b_, 0);
    loop(b_, [&](ir::Exit exit) {
      const TriangleFields triangle = takeEntry();
      const Box box = boxOf(triangle);
      const I32 left = box.minX & -kBlockSide;
      const I32 top = box.minY & -kBlockSide;
      const auto list = [&](I32 x, I32 y, U32 blocks) {
        listed.set(listBlocks(listed.get(), triangle, blockAt(x, y), blocks));
      };
      when(((box.maxX - left) | (box.maxY - top)) < 2 * kBlockSide,
           [&] { list(left, top, blocksUpTo(box.maxX - left, box.maxY - top)); },
           [&] {
             const CompactFunctions edges(edgesOf(triangle));
             forRegions(box,
                        [&](I32 x, I32 y, U32 inBox) { list(x, y, inBox & edges.mayTouch(tileX_ + x, tileY_ + y)); });
           });
      exit.takeIf(entry_.get() == work_.get(offsetof(CoverageWork, entryLimit)));
      exit.takeIf(nextEntry().get(offsetof(BinEntry, draw)) != work_.get(offsetof(CoverageWork, draw)));
      exit.takeIf(!nextIsCompact());
      exit.takeIf(listed.get() > kTileBlocks * 4);
    });
    return listed.get();
  }

  U32 listBlocks(U32 listed, const TriangleFields& triangle, U32 firstBlock, U32 blocks) const {
    const auto put = [&](size_t list, U32 at, U32 value) { scratch().at(at + laneId(b_) * 4).set(list, value); };
    for (uint32_t part = 0; part < lanes_.parts(); ++part) {
      put(offsetof(CoverageScratch, triangles), listed + part * b_.lanes() * 4, triangle.address.offset);
    }
    for (uint32_t half = 0; half < 2; ++half) {
      const U32 bits = half == 0 ? blocks & 0xff : blocks >> 8;
      const ir::Address list = scratch().address + bits * 8 + laneId(b_) + offsetof(CoverageScratch, blockLists);
      put(offsetof(CoverageScratch, blocks), listed,
          ir::load<U32>(b_, list, 1) + firstBlock + half * 2 * kBlocksPerRow);
      listed += popCount(bits) * 4;
    }
    return listed;
  }

  void coverListed(U32 bytes) {
    forRange(b_, 0, bytes, 4, [&](U32 place) {
      const TriangleFields triangle = triangleAt(scratch().at(place).get(offsetof(CoverageScratch, triangles)));
      const U32 block = scratch().at(place).get(offsetof(CoverageScratch, blocks));
      const I32 x = tileX_ + I32(block % kBlocksPerRow) * kBlockSide;
      const I32 y = tileY_ + I32(block / kBlocksPerRow) * kBlockSide;
      testBlock(triangle, block * kBlockPixels, CompactFunctions(edgesOf(triangle)).coverBlock(x, y));
    });
  }

  void walkWide(const TriangleFields& triangle) {
    const Box box = boxOf(triangle);
    const Bool splitsBlocks = ((box.minX | box.minY | (box.maxX + 1) | (box.maxY + 1)) & (kBlockSide - 1)) != 0;
    const Bool scissored = ((triangle.flags() & kScissored) != 0) & splitsBlocks;
    WideFunctions edges(edgesOf(triangle));
    forRegions(box, [&](I32 x, I32 y, U32 inBox) {
      edges.enterRegion(tileX_ + x, tileY_ + y);
      const U32 firstPixel = blockAt(x, y) * kBlockPixels;
      const auto blockPixel = [&](U32 index) {
        return firstPixel + (index & 3) * kBlockPixels + (index & 12) * kTileWidth;
      };
      const ir::Variable<U32> left(b_, inBox & edges.mayTouch());
      if (key_.tests == DepthStencilKey() && key_.samples == 1 && key_.sampleMask == 1 && key_.queuesStamps) {
        when(((inBox & edges.holds()) == 0xffff) & !scissored, [&] {
          queueRegion(triangle, blockPixel);
          left.set(0);
        });
      }
      loop(b_, [&](ir::Exit exit) {
        exit.takeIf(left.get() == 0);
        const U32 index = countTrailingZeros(left.get());
        left.set(left.get() & (left.get() - 1));
        const U32 allowed = insideBox(box, blockPixel(index), scissored);
        testBlock(triangle, blockPixel(index), edges.coverBlock(index), allowed);
      });
    });
  }

  /// The pixels of a block that the scissor leaves.
  U32 insideBox(const Box& box, U32 firstPixel, Bool scissored) {
    const ir::Variable<U32> inside(b_, 0xffff);
    rarely(scissored, [&] {
      inside.set(lanes_.bits([&](uint32_t part) {
        const I32 x = I32(pixelX(firstPixel)) + lanes_.pixelX(part);
        const I32 y = I32(pixelY(firstPixel)) + lanes_.pixelY(part);
        return ((x - box.minX) | (box.maxX - x) | (y - box.minY) | (box.maxY - y)) >= 0;
      }));
    });
    return inside.get();
  }

  void testBlock(const TriangleFields& triangle, U32 firstPixel, const BlockCoverage& coverage,
                 std::optional<U32> allowed = {}) {
    std::array<U32, kMaxSamples> masks;
    for (uint32_t sample = 0; sample < key_.samples; ++sample) {
      if ((key_.sampleMask >> sample & 1) == 0) continue;
      masks[sample] = lanes_.bits([&](uint32_t part) {
        const TilePixels pixels{b_, work_.pointer(offsetof(CoverageWork, planes)), firstPixel + lanes_.index(part),
                                false};
        F32 depth = triangle.depthAt(coverage.toCentres[part]);
        if (key_.samples != 1) depth += triangle.depthChange(sampleOffset(state_, sample));
        Bool covered = coverage.covered[key_.wholePixels ? 0 : sample][part];
        if (allowed) covered &= laneBit(b_, *allowed >> part * b_.lanes());
        return testDepthAndStencil(key_.tests, key_.samples, state_, triangle, pixels, {sample, covered, depth});
      });
      if (key_.tests.countsSamples) samplesPassed_.set(samplesPassed_.get() + popCount(masks[sample]));
    }
    if (key_.queuesStamps) queue(triangle, firstPixel, masks);
  }

  Fields nextStamp() const { return work_.follow(offsetof(CoverageWork, stamps)).at(stampBytes_.get()); }

  /// An empty stamp is written too, and then overwritten: a branch here could not be predicted.
  void queue(const TriangleFields& triangle, U32 firstPixel, const std::array<U32, kMaxSamples>& masks) {
    const StampLayout layout = StampLayout::of(key_.samples);
    const Fields stamp = nextStamp();
    stamp.set(0, triangle.address.offset);
    U32 any = masks[0];
    if (key_.samples == 1) {
      stamp.set(StampLayout::kPixelOffset, firstPixel | masks[0] << 16);
    } else {
      stamp.set(StampLayout::kPixelOffset, firstPixel);
      for (uint32_t i = 0; layout.maskOffset + 2 * i < layout.bytes; i += 2) {
        const U32 pair = masks[i] | masks[i + 1] << 16;
        stamp.set(layout.maskOffset + 2 * i, pair);
        any = i == 0 ? pair : any | pair;
      }
    }
    stampBytes_.set(stampBytes_.get() + min(any, U32(1)) * layout.bytes);
  }

  /// All the blocks of a region, whole, with one sample.
  void queueRegion(const TriangleFields& triangle, FunctionRef<U32(U32)> blockPixel) {
    constexpr uint32_t kBytes = StampLayout::of(1).bytes;
    for (uint32_t part = 0; part < lanes_.parts(); ++part) {
      const Fields stamp = nextStamp().at(lanes_.index(part) * kBytes);
      stamp.set(0, triangle.address.offset);
      stamp.set(StampLayout::kPixelOffset, blockPixel(lanes_.index(part)) + 0xffff0000);
    }
    stampBytes_.set(stampBytes_.get() + kBlockPixels * kBytes);
  }

  ir::Builder& b_;
  const CoverageKey& key_;
  SixteenLanes lanes_;
  Fields state_;
  Fields work_;
  I32 tileX_;
  I32 tileY_;
  ir::Variable<U32> stampBytes_;
  ir::Variable<U32> samplesPassed_;

  ir::Variable<U32> entry_;
};

}  // namespace

CoverageScratch::CoverageScratch() {
  for (uint32_t bits = 0; bits < blockLists.size(); ++bits) {
    size_t count = 0;
    for (uint32_t i = 0; i < 8; ++i) {
      if ((bits >> i & 1) != 0) blockLists[bits][count++] = static_cast<uint8_t>(i / 4 * kBlocksPerRow + i % 4);
    }
  }
}

ir::Function buildCoverageKernel(const CoverageKey& key, uint32_t lanes) {
  ir::Builder b(lanes);
  CoverageBuilder(b, key).build();
  return b.finish();
}

}  // namespace pumice::rast
