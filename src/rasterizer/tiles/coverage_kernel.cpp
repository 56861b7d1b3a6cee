// Hierarchical rasterization with edge functions, in two levels. A tile is made of regions, a region of 4x4 blocks, and
// a block of 4x4 pixels. Sixteen lanes first stand for the blocks of a region, to find those that a triangle may touch,
// and then for the pixels of each such block.
//
// What limits small triangles is not arithmetic but mispredicted branches, as each has its own number of blocks. So
// there are two walks:
//
// - Compact triangles are small, and their 16-bit edge functions are ready in their record. A first loop lists the
//   blocks of many of them, and a second tests every block of the list, with no branch but the loop's own.
// - Wide triangles have their edge functions set up here, and are then walked block by block.
#include "rasterizer/tiles/coverage_kernel.hpp"

#include "rasterizer/tiles/block_tests.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::I32;
using ir::U32;

/// A set of a region's blocks has bit 4 * row + column for each.
constexpr uint32_t kAllBlocks = 0xffff;
constexpr uint32_t kListItemBytes = sizeof(uint32_t);

/// The blocks from a region's corner up to its pixel (x, y). One row's bits are multiplied into each row that is
/// wanted, so (5, 9) gives 0x3 * 0x111 = 0x333.
U32 blocksUpTo(I32 x, I32 y) {
  const U32 oneRow = (U32(2) << U32(x >> 2)) - 1;
  const U32 bitsOfRowsBelow = U32(~y & 12);  // Four for each of the 3 - y / 4 rows that are not wanted.
  return oneRow * (U32(0x1111) >> bitsOfRowsBelow);
}

/// The number in its tile of the block whose corner is the pixel (x, y).
U32 blockAt(I32 x, I32 y) { return U32(y) * (kBlocksPerRow / kBlockSide) + U32(x >> 2); }

/// From a region's first pixel to that of its block 4 * row + column, in a plane.
U32 toBlockInRegion(U32 block) {
  const U32 fourTimesRow = block & 12;
  return (block & 3) * kBlockPixels + fourTimesRow * (kBlocksPerRow * kBlockPixels / 4);
}

/// Pixels, from the tile's corner. Both ends are inside.
struct Box {
  I32 minX;
  I32 minY;
  I32 maxX;
  I32 maxY;
};

/// The kernel's place in the tile's bin entries.
class EntryCursor {
 public:
  explicit EntryCursor(ir::Builder& b)
      : b_(b), work_(Fields::work(b)), offset_(b, work_.get(offsetof(CoverageWork, entry))) {}

  Bool isAtEnd() const { return offset_.get() == work_.get(offsetof(CoverageWork, entryLimit)); }
  Bool nextIsOfAnotherDraw() const {
    return next().get(offsetof(BinEntry, draw)) != work_.get(offsetof(CoverageWork, draw));
  }
  Bool nextIsCompact() const { return (triangleOf(next()).flags() & kCompact) != 0; }

  TriangleFields take() {
    // Past the end of the entries this fetches something else, harmlessly.
    const TriangleFields ahead = triangleOf(next().at(kEntriesAhead * sizeof(BinEntry)));
    prefetch(b_, ahead.address);
    prefetch(b_, ahead.address + (sizeof(Triangle) - 1));
    const TriangleFields triangle = triangleOf(next());
    offset_.set(offset_.get() + sizeof(BinEntry));
    return triangle;
  }

  TriangleFields triangleAt(U32 offset) const {
    return TriangleFields::in(b_, work_.pointer(offsetof(CoverageWork, heap)), offset);
  }
  void finish() const { work_.set(offsetof(CoverageWork, entry), offset_.get()); }

 private:
  Fields next() const { return work_.follow(offsetof(CoverageWork, entries)).at(offset_.get()); }
  TriangleFields triangleOf(const Fields& entry) const { return triangleAt(entry.get(offsetof(BinEntry, triangle))); }

  ir::Builder& b_;
  Fields work_;
  ir::Variable<U32> offset_;
};

class CoverageBuilder {
 public:
  CoverageBuilder(ir::Builder& b, const CoverageKey& key)
      : b_(b),
        key_(key),
        lanes_{b},
        work_(Fields::work(b)),
        tileX_(work_.integer(offsetof(CoverageWork, tileX))),
        tileY_(work_.integer(offsetof(CoverageWork, tileY))),
        tests_(b, key),
        entries_(b) {}

  void build() {
    loop(b_, [&](ir::Exit exit) {
      when(
          entries_.nextIsCompact(), [&] { testListedBlocks(listCompactTriangles()); },
          [&] { walkWideTriangle(entries_.take()); });
      exit.takeIf(entries_.isAtEnd() | entries_.nextIsOfAnotherDraw());
      exit.takeIf(tests_.queueIsFull());
    });
    entries_.finish();
    tests_.finish();
  }

 private:
  EdgeSource edgesOf(const TriangleFields& triangle) const {
    return {triangle, Fields::constants(b_), key_.wholePixels ? 1U : key_.samples, key_.parallelograms,
            key_.conservative};
  }

  /// The kernel writes this memory, so its loads must not be hoisted or merged.
  Fields scratch() const { return {b_, {work_.pointer(offsetof(CoverageWork, scratch)), 0, ir::kAnyLane}}; }

  /// The part of a triangle's bounding box that is in the tile.
  Box boxOf(const TriangleFields& triangle) const {
    const auto bound = [&](size_t member) { return I32(ir::load<U32>(b_, triangle.address + member, 2)); };
    return {max(bound(offsetof(Triangle, boxMin)) - tileX_, I32(0)),
            max(bound(offsetof(Triangle, boxMin) + 2) - tileY_, I32(0)),
            min(bound(offsetof(Triangle, boxMax)) - tileX_, I32(kTileWidth - 1)),
            min(bound(offsetof(Triangle, boxMax) + 2) - tileY_, work_.integer(offsetof(CoverageWork, lastRow)))};
  }

  /// Covers a box with regions, from its first block on. `body` gets each one's corner, and its blocks in the box.
  void forRegions(const Box& box, FunctionRef<void(I32 x, I32 y, U32 blocksInBox)> body) {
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

  /// Takes compact triangles for as long as they come and the lists have room, and gives the length of each list in
  /// bytes.
  U32 listCompactTriangles() {
    const ir::Variable<U32> length(b_, 0);
    loop(b_, [&](ir::Exit exit) {
      const TriangleFields triangle = entries_.take();
      const auto list = [&](I32 x, I32 y, U32 blocks) {
        length.set(appendBlocks(length.get(), triangle, blockAt(x, y), blocks));
      };
      const Box box = boxOf(triangle);
      const I32 left = box.minX & -kBlockSide;
      const I32 top = box.minY & -kBlockSide;
      // Up to 2x2 blocks are quicker to test than to rule out.
      const Bool isTiny = ((box.maxX - left) | (box.maxY - top)) < 2 * kBlockSide;
      const auto listTouched = [&] {
        const CompactFunctions edges(edgesOf(triangle));
        forRegions(box, [&](I32 x, I32 y, U32 inBox) { list(x, y, inBox & edges.mayTouch(tileX_ + x, tileY_ + y)); });
      };
      when(
          isTiny, [&] { list(left, top, blocksUpTo(box.maxX - left, box.maxY - top)); }, listTouched);

      exit.takeIf(entries_.isAtEnd());
      exit.takeIf(entries_.nextIsOfAnotherDraw());
      exit.takeIf(!entries_.nextIsCompact());
      // The next triangle adds at most every block of the tile.
      exit.takeIf(length.get() > kTileBlocks * kListItemBytes);
    });
    return length.get();
  }

  /// Appends a set of a region's blocks to the lists without a loop. Whole vectors are stored, and the length advances
  /// by as many items as were wanted, so that the next store overwrites the rest. A table turns each byte of the set
  /// into the numbers of its blocks.
  U32 appendBlocks(U32 length, const TriangleFields& triangle, U32 firstBlock, U32 blocks) const {
    const auto storeVector = [&](size_t list, U32 at, U32 value) {
      scratch().at(at + laneId(b_) * kListItemBytes).set(list, value);
    };
    for (uint32_t part = 0; part < lanes_.parts(); ++part) {
      storeVector(offsetof(CoverageScratch, triangles), length + part * b_.lanes() * kListItemBytes,
                  triangle.address.offset);
    }
    for (const uint32_t row : {0, 2}) {
      const U32 byte = row == 0 ? blocks & 0xff : blocks >> 8;
      const ir::Address numbers = scratch().address + byte * 8 + laneId(b_) + offsetof(CoverageScratch, blocksOfByte);
      storeVector(offsetof(CoverageScratch, blocks), length,
                  ir::load<U32>(b_, numbers, 1) + firstBlock + row * kBlocksPerRow);
      length += popCount(byte) * kListItemBytes;
    }
    return length;
  }

  void testListedBlocks(U32 length) {
    forRange(b_, 0, length, kListItemBytes, [&](U32 item) {
      const TriangleFields triangle = entries_.triangleAt(scratch().at(item).get(offsetof(CoverageScratch, triangles)));
      const U32 block = scratch().at(item).get(offsetof(CoverageScratch, blocks));
      const I32 x = tileX_ + I32(block % kBlocksPerRow) * kBlockSide;
      const I32 y = tileY_ + I32(block / kBlocksPerRow) * kBlockSide;
      tests_.run(triangle, block * kBlockPixels, CompactFunctions(edgesOf(triangle)).coverBlock(x, y));
    });
  }

  void walkWideTriangle(const TriangleFields& triangle) {
    const Box box = boxOf(triangle);
    // The box holds the scissor. Where its sides lie between blocks, leaving blocks out is all that it takes.
    const Bool splitsBlocks = ((box.minX | box.minY | (box.maxX + 1) | (box.maxY + 1)) & (kBlockSide - 1)) != 0;
    const Bool needsScissor = ((triangle.flags() & kScissored) != 0) & splitsBlocks;
    WideFunctions edges(edgesOf(triangle), scratch().at(offsetof(CoverageScratch, region)));
    forRegions(box, [&](I32 x, I32 y, U32 inBox) {
      edges.enterRegion(tileX_ + x, tileY_ + y);
      const U32 regionPixel = blockAt(x, y) * kBlockPixels;
      const auto firstPixelOf = [&](U32 block) { return regionPixel + toBlockInRegion(block); };
      const ir::Variable<U32> remaining(b_, inBox & edges.mayTouch());
      if (tests_.passesEverything()) {
        when(((inBox & edges.holds()) == kAllBlocks) & !needsScissor, [&] {
          tests_.queueWholeRegion(triangle, firstPixelOf);
          remaining.set(0);
        });
      }
      loop(b_, [&](ir::Exit exit) {
        exit.takeIf(remaining.get() == 0);
        const U32 block = countTrailingZeros(remaining.get());
        remaining.set(remaining.get() & (remaining.get() - 1));  // Without its lowest bit.
        tests_.run(triangle, firstPixelOf(block),
                   edges.coverBlock(block, outsideBox(box, firstPixelOf(block), needsScissor)));
      });
    });
  }

  /// Negative for the pixels of a block that the scissor cuts off.
  Sixteen<I32> outsideBox(const Box& box, U32 firstPixel, Bool needsScissor) {
    const std::array<ir::Variable<I32>, 2> signs{{{b_, 0}, {b_, 0}}};
    rarely(needsScissor, [&] {
      for (uint32_t part = 0; part < lanes_.parts(); ++part) {
        const I32 x = I32(pixelX(firstPixel)) + lanes_.pixelX(part);
        const I32 y = I32(pixelY(firstPixel)) + lanes_.pixelY(part);
        // The distances to the four sides, ORed together, are negative if any one is.
        signs[part].set((x - box.minX) | (box.maxX - x) | (y - box.minY) | (box.maxY - y));
      }
    });
    return lanes_.each([&](uint32_t part) { return signs[part].get(); });
  }

  ir::Builder& b_;
  const CoverageKey& key_;
  SixteenLanes lanes_;
  Fields work_;
  I32 tileX_;
  I32 tileY_;
  BlockTests tests_;
  EntryCursor entries_;
};

}  // namespace

CoverageScratch::CoverageScratch() {
  for (uint32_t byte = 0; byte < blocksOfByte.size(); ++byte) {
    size_t count = 0;
    for (const uint32_t bit : SetBits(byte))
      blocksOfByte[byte][count++] = static_cast<uint8_t>(bit / 4 * kBlocksPerRow + bit % 4);
  }
}

ir::Function buildCoverageKernel(const CoverageKey& key, uint32_t lanes) {
  ir::Builder b(lanes);
  CoverageBuilder(b, key).build();
  return b.finish();
}

}  // namespace pumice::rast
