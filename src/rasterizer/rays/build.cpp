// A build lists the active primitives, divides them from the top down, and writes the shape of the tree. Its boxes and
// vertices are left to `fit`.
//
// The tree is made in pieces: a single node for a large range, and a whole subtree for a small one. The pieces of one
// generation are made in parallel, and all are numbered afterwards, so threads never race for a place.
#include "rasterizer/rays/build.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>
#include <vector>

#include "rasterizer/device/job.hpp"
#include "rasterizer/rays/splitter.hpp"
#include "util/bits.hpp"
#include "util/float_mode.hpp"
#include "util/prefetch.hpp"

namespace pumice::rast::rays {
namespace {

/// A range up to this size is one piece.
constexpr uint32_t kSubtreeSize = 4096;

/// Nothing if it is inactive.
[[gnu::always_inline]] inline std::optional<Box> boundsIfActive(const BuildInput& input, const Geometry& geometry,
                                                                uint32_t index) {
  if (input.leafKind == Kind::Triangles) {
    const auto [a, b, c] = geometry.triangle(index);
    if (std::isnan(a[0]) || std::isnan(b[0]) || std::isnan(c[0])) return std::nullopt;
    return Box{lesser(lesser(a, b), c), greater(greater(a, b), c)};
  }
  if (input.leafKind == Kind::Box) {
    const Box box = geometry.box(index);
    return std::isnan(box.low[0]) ? std::nullopt : std::optional(box);
  }
  const VkAccelerationStructureInstanceKHR instance = geometry.instance(index);
  if (instance.accelerationStructureReference == 0) return std::nullopt;
  const Box box = boundsOf(instance, Structure(input.addressOf(instance.accelerationStructureReference)), 1);
  return box.isEmpty() ? Box{Point{}, Point{}} : box;
}

Box confined(const Box& bounds) {
  // An area times a count stays finite below this.
  constexpr float kFar = 0x1p46F;
  const auto confine = [](Point p) { return lesser(greater(p, splat(-kFar)), splat(kFar)); };
  return {confine(bounds.low), confine(bounds.high)};
}

/// Lists the active primitives in the order of the input, and gives the range of them all.
Range listPrimitives(Device& device, const BuildInput& input, Primitive* list) {
  constexpr uint32_t kAhead = 64;
  static Pace pace(Pace::Kind::Fixed, 5.0 * kChunk);
  std::vector<uint32_t> starts{0};
  for (const Geometry& geometry : input.geometries) starts.push_back(starts.back() + geometry.count);
  std::vector<Range> chunks(divideRoundingUp(starts.back(), kChunk));
  parallelFor(device, pace, chunks.size(), [&](uint32_t index, uint32_t /*slot*/) {
    Range chunk{index * kChunk, index * kChunk};
    auto geometry = static_cast<uint32_t>(std::ranges::upper_bound(starts, chunk.first) - starts.begin() - 1);
    for (uint32_t i = chunk.first; i < std::min(chunk.first + kChunk, starts.back()); ++i) {
      while (i >= starts[geometry + 1]) ++geometry;
      prefetchBytes<true>(list + chunk.limit + kAhead, 1);
      input.geometries[geometry].prefetchIndices(i - starts[geometry] + 2 * kAhead);
      if (const auto bounds = boundsIfActive(input, input.geometries[geometry], i - starts[geometry])) {
        const Box box = confined(*bounds);
        chunk.centres.add(box.low + box.high);
        Primitive& primitive = list[chunk.limit++] = std::bit_cast<Primitive>(box);
        primitive.geometry = geometry;
        primitive.index = i - starts[geometry];
      }
    }
    chunks[index] = chunk;
  });
  Range all;
  for (const Range& chunk : chunks) {
    if (chunk.first != all.limit) std::copy(list + chunk.first, list + chunk.limit, list + all.limit);
    all.limit += chunk.size();
    all.centres.add(chunk.centres);
  }
  return all;
}

/// For each octant, the rank of each slot from the far end. A split puts its two halves next to each other, so the
/// order is that of a walk through the binary tree that the node stands for.
class SlotOrder {
 public:
  /// `slot` keeps the lower half, and `added` is the upper one.
  void split(uint32_t slot, uint32_t added, uint32_t axis) {
    // A byte for each octant: 1 where the direction falls along the axis, so that the lower half is the farther.
    constexpr std::array<uint64_t, 3> kFalls{0x0100010001000100, 0x0101000001010000, 0x0101010100000000};
    const uint64_t rank = ranks_[slot];
    // Adding 127 - rank carries into the top bit of each byte that is above that rank.
    for (uint32_t other = 0; other < added; ++other) ranks_[other] += (ranks_[other] + 127 * kOnes - rank) >> 7 & kOnes;
    ranks_[slot] = rank + kOnes - kFalls[axis];
    ranks_[added] = rank + kFalls[axis];
  }

  void writeTo(Branch& branch) const {
    for (uint32_t octant = 0; octant < 8; ++octant) {
      uint32_t slots = 0;
      for (uint32_t slot = 0; slot < kWidth; ++slot) slots |= slot << 3 * (ranks_[slot] >> 8 * octant & 7);
      std::memcpy(branch.order[octant].data(), &slots, 3);
    }
  }

 private:
  static constexpr uint64_t kOnes = 0x0101010101010101;

  std::array<uint64_t, kWidth> ranks_{0, kOnes, 2 * kOnes, 3 * kOnes, 4 * kOnes, 5 * kOnes, 6 * kOnes, 7 * kOnes};
};

struct Piece {
  Range range;
  uint32_t depth = 0;
  uint32_t parent = 0;  ///< The piece that this one hangs from, and the slot of its only node.
  uint32_t slot = 0;
  uint32_t firstNode = 0;

  /// Until the piece is written, indices and links count from its first node, and a leaf's size is in `leafSizes`.
  std::vector<Branch> branches;
  std::vector<uint8_t> leafSizes;
  std::vector<Piece> offspring;
};

class TreeBuilder {
 public:
  TreeBuilder(Device& device, const BuildInput& input, Splitter& splitter)
      : device_(device),
        input_(input),
        splitter_(splitter),
        nodeKind_(input.leafKind == Kind::Instance ? Kind::TopNode : Kind::BottomNode),
        leafSize_(maxLeafSize(input.leafKind)) {}

  /// Gives the number of nodes.
  uint32_t divide(const Range& all) {
    static Pace pace(Pace::Kind::Fixed, 10.0 * kSubtreeSize);
    pieces_.push_back({all});
    uint32_t nodes = 0;
    for (uint32_t first = 0; first < pieces_.size();) {
      const auto limit = static_cast<uint32_t>(pieces_.size());
      parallelFor(device_, pace, limit - first, [&](uint32_t index, uint32_t /*slot*/) {
        Piece& piece = pieces_[first + index];
        addNode(piece, piece.range, piece.depth, kRootLink);
      });
      for (; first < limit; ++first) {
        pieces_[first].firstNode = nodes;
        nodes += pieces_[first].branches.size();
        for (Piece& next : std::exchange(pieces_[first].offspring, {})) {
          next.parent = first;
          pieces_.push_back(std::move(next));
        }
      }
    }
    return nodes;
  }

  void write(Structure target) const {
    static Pace pace(Pace::Kind::Fixed, 15.0 * kSubtreeSize);
    // A subtree is fitted at once, while it is in the cache.
    parallelFor(device_, pace, pieces_.size(), [&](uint32_t index, uint32_t /*slot*/) {
      const Piece& piece = pieces_[index];
      if (piece.range.size() <= kSubtreeSize) splitter_.prefetch(piece.range);
      write(target, piece);
      if (piece.range.size() <= kSubtreeSize) fit(input_, target, piece.firstNode, kMaxDepth);
    });
    if (device_.cancelled()) return;
    for (const Piece& piece : std::span(pieces_).subspan(1)) {
      const uint32_t parent = pieces_[piece.parent].firstNode;
      target.nodes()[parent].branch.children[piece.slot] = Child::of(nodeKind_, piece.firstNode);
      target.nodes()[piece.firstNode].branch.link = parent * kWidth + piece.slot;
    }
    for (size_t index = pieces_.size(); index-- > 0;) {
      if (pieces_[index].range.size() > kSubtreeSize) fit(input_, target, pieces_[index].firstNode, 1);
    }
  }

 private:
  /// The child to split next, or `count` if all fit in leaves. So a node that is not full has only leaves, which
  /// `structureBytes` counts on.
  uint32_t nextToSplit(const std::array<Range, kWidth>& children, uint32_t count, bool evenly) const {
    uint32_t best = count;
    uint64_t bestKey = 0;
    for (uint32_t slot = 0; slot < count; ++slot) {
      const uint32_t size = children[slot].size();
      const uint64_t key = uint64_t{evenly ? size : std::bit_cast<uint32_t>(children[slot].weight)} + 1;
      const bool isBetter = size > leafSize_ && key > bestKey;
      best = isBetter ? slot : best;
      bestKey = isBetter ? key : bestKey;
    }
    return best;
  }

  uint32_t addNode(Piece& piece, const Range& range, uint32_t depth, Link link) {
    assert(depth < kMaxDepth);
    // Even splits divide by eight at each level. They take over once nothing else is sure to end in time.
    const bool evenly = range.size() > uint64_t{leafSize_} << 3 * (kMaxDepth - depth - 1);
    std::array<Range, kWidth> children{range};
    uint32_t count = range.size() != 0 ? 1 : 0;
    SlotOrder order;
    for (; count < kWidth; ++count) {
      const uint32_t slot = nextToSplit(children, count, evenly);
      if (slot == count) break;
      const Split split = evenly ? Splitter::halve(children[slot]) : splitter_.split(children[slot]);
      children[slot] = split.halves[0];
      children[count] = split.halves[1];
      order.split(slot, count, split.axis);
    }

    const auto node = static_cast<uint32_t>(piece.branches.size());
    piece.branches.emplace_back();
    Branch branch{.link = link, .childCount = count};
    order.writeTo(branch);
    for (uint32_t slot = 0; slot < count; ++slot) {
      if (children[slot].size() > leafSize_) continue;
      branch.children[slot] = Child::of(input_.leafKind, children[slot].first);
      piece.leafSizes.push_back(children[slot].size());
    }
    for (uint32_t slot = 0; slot < count; ++slot) {
      if (children[slot].size() <= leafSize_) continue;
      if (range.size() > kSubtreeSize) {
        piece.offspring.push_back({.range = children[slot], .depth = depth + 1, .slot = slot});
      } else {
        branch.children[slot] = Child::of(nodeKind_, addNode(piece, children[slot], depth + 1, node * kWidth + slot));
      }
    }
    piece.branches[node] = branch;
    return node;
  }

  void write(Structure target, const Piece& piece) const {
    uint32_t node = piece.firstNode;
    const uint8_t* leafSize = piece.leafSizes.data();
    for (Branch branch : piece.branches) {
      if (branch.link != kRootLink) branch.link += piece.firstNode * kWidth;
      for (uint32_t slot = 0; slot < branch.childCount; ++slot) {
        Child& child = branch.children[slot];
        if (child.isNode()) child = Child::of(nodeKind_, child.index() + piece.firstNode);
        if (child.kind() == input_.leafKind) writeLeaf(target, child.index(), *leafSize++, node * kWidth + slot);
      }
      target.nodes()[node++].branch = branch;
    }
  }

  /// Writes which primitives a leaf holds.
  void writeLeaf(Structure target, uint32_t first, uint32_t size, Link link) const {
    const size_t bytes = bytesOfPrimitive(input_.leafKind);
    prefetchBytes<true>(target.leaves() + first * bytes, size * bytes);
    for (uint32_t i = 0; i < size; ++i) {
      const Primitive& primitive = splitter_.at(first + i);
      const GeometryWord geometry{primitive.geometry, input_.geometries[primitive.geometry].isOpaque, size};
      if (input_.leafKind == Kind::Triangles) {
        uint32_t* column = target.leaves<uint32_t>() + size_t{first} * kTriangleRows + i;
        column[size_t{kGeometryRow} * size] = std::bit_cast<uint32_t>(geometry);
        column[size_t{kPrimitiveRow} * size] = primitive.index;
        column[size_t{kLinkRow} * size] = link;
        input_.geometries[primitive.geometry].prefetchIndices(primitive.index);
      } else if (input_.leafKind == Kind::Box) {
        target.leaves<BoxLeaf>()[first] = {geometry, primitive.index, link};
      } else {
        target.leaves<Instance>()[first] = {.index = primitive.index, .link = link};
      }
    }
  }

  Device& device_;
  const BuildInput& input_;
  Splitter& splitter_;
  Kind nodeKind_;
  uint32_t leafSize_;
  std::vector<Piece> pieces_;
};

uint64_t bytesOfLeaves(Kind kind, uint64_t primitives) {
  return alignUp(primitives * bytesOfPrimitive(kind) + kLeafPadding, sizeof(uint64_t));
}

void buildWith(Device& device, const BuildInput& input, Structure target, Splitter&& splitter, const Range& all) {
  TreeBuilder tree(device, input, splitter);
  // Once the device is cancelled, jobs leave their work undone.
  if (device.cancelled()) return;
  Header header{.nodeCount = tree.divide(all), .primitiveCount = all.size(), .leafKind = input.leafKind};
  if (device.cancelled()) return;
  if (input.leafKind == Kind::Instance && !input.geometries.empty()) header.referenceCount = input.geometries[0].count;
  header.leafOffset = sizeof(Header) + header.nodeCount * sizeof(Node);
  header.bytes =
      header.leafOffset + bytesOfLeaves(input.leafKind, all.size()) + header.referenceCount * sizeof(uint64_t);
  target.header() = header;
  std::fill(target.leaves() + all.size() * bytesOfPrimitive(input.leafKind), target.data() + header.bytes,
            std::byte{0});
  tree.write(target);
  noteReferences(input, target);
}

}  // namespace

/// F full nodes have 7F + 1 slots that hold no other full node. In each is a leaf, or one of B nodes that are not full,
/// and those have more primitives than a leaf can. For triangles that makes n >= 7F + 8B. With one primitive a leaf,
/// the worst is B = n / 2 and F = n / 14.
uint64_t structureBytes(Kind leafKind, uint64_t primitives) {
  const uint64_t nodes = 1 + (leafKind == Kind::Triangles ? primitives : 4 * primitives) / 7;
  return sizeof(Header) + nodes * sizeof(Node) + bytesOfLeaves(leafKind, primitives) +
         (leafKind == Kind::Instance ? primitives * sizeof(uint64_t) : 0);
}

uint64_t scratchBytes(uint64_t primitives) {
  return sizeof(Primitive) + primitives * (sizeof(Primitive) + MortonSplitter::kScratchPerPrimitive);
}

void build(Device& device, const BuildInput& input, Structure target, std::byte* scratch) {
  const FloatMode mode;
  auto* list = std::bit_cast<Primitive*>(alignUp(std::bit_cast<uintptr_t>(scratch), sizeof(Primitive)));
  const Range all = listPrimitives(device, input, list);
  const std::span primitives(list, all.size());
  if (input.prefersFastBuild) {
    auto* rest = reinterpret_cast<std::byte*>(list + all.size());
    buildWith(device, input, target, MortonSplitter(device, primitives, all.centres, rest), all);
  } else {
    buildWith(device, input, target, SurfaceSplitter(primitives, maxLeafSize(input.leafKind)), all);
  }
}

}  // namespace pumice::rast::rays
