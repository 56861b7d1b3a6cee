// An acceleration structure as it lies in the application's buffer: a header, the nodes of a tree eight children wide,
// and then the leaves. Nothing in it points into itself, so a copy of its bytes is a copy of it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "compiler/spirv/ray_query.hpp"

namespace pumice::rast::rays {

inline constexpr uint32_t kWidth = 8;
/// No tree has more levels of nodes, which bounds every stack.
inline constexpr uint32_t kMaxDepth = 16;
inline constexpr uint32_t kMaxPrimitives = (1U << 29) - 1;
/// Of the geometries of a structure, and of its instances.
inline constexpr uint32_t kMaxGeometries = (1U << 24) - 1;

/// The low two bits are zero for a node.
enum class Kind : uint8_t { TopNode = 0, Triangles = 1, Instance = 2, Box = 3, BottomNode = 4, Nothing = 7 };

/// A node, or the first primitive of a leaf.
struct Child {
  uint32_t bits = static_cast<uint32_t>(Kind::Nothing);

  static constexpr Child of(Kind kind, uint32_t index) { return {index << 3 | static_cast<uint32_t>(kind)}; }
  constexpr Kind kind() const { return static_cast<Kind>(bits & 7); }
  constexpr uint32_t index() const { return bits >> 3; }
  constexpr bool isNode() const { return (bits & 3) == 0; }
};

/// Where something hangs in the tree: `node * kWidth + slot`.
using Link = uint32_t;
inline constexpr Link kRootLink = UINT32_MAX;

/// The part of a node that an update leaves alone.
struct Branch {
  std::array<Child, kWidth> children;
  /// For each octant of directions, the eight slots from the farthest to the nearest, three bits each. Bit n of an
  /// octant is set if the direction falls along axis n.
  std::array<std::array<uint8_t, 3>, 8> order;
  Link link;
  uint32_t childCount;
};

struct Node {
  /// By axis, then lower and upper, then slot. An empty slot's lower bounds are above its upper ones.
  std::array<std::array<std::array<float, kWidth>, 2>, 3> bounds;
  Branch branch;
};
static_assert(sizeof(Node) == 256);

/// The first word of every triangle and box.
struct GeometryWord {
  uint32_t index : 24;
  uint32_t isOpaque : 1;
  uint32_t leafSize : 7;
};

/// A leaf of n triangles is rows of n words, so one load takes a coordinate of each, and nothing is padding.
/// Coordinate `axis` of vertex `v` is in row `kCoordinateRows + 3 * axis + v`.
enum TriangleRow : uint32_t { kGeometryRow, kCoordinateRows, kPrimitiveRow = 10, kLinkRow, kTriangleRows };

/// Its bounds are those of its slot.
struct BoxLeaf {
  GeometryWord geometry;
  uint32_t primitive;
  Link link;
};

using Instance = spirv::RayInstance;

constexpr size_t bytesOfPrimitive(Kind kind) {
  return kind == Kind::Triangles ? kTriangleRows * sizeof(float)
         : kind == Kind::Box     ? sizeof(BoxLeaf)
                                 : sizeof(Instance);
}
constexpr uint32_t maxLeafSize(Kind kind) { return kind == Kind::Triangles ? kWidth : 1; }

/// A load of a whole row may pass the last leaf by less than this.
inline constexpr size_t kLeafPadding = kWidth * sizeof(float);

struct Header {
  uint64_t bytes;  ///< All that is in use, which is also the compacted size.
  uint64_t leafOffset;
  uint32_t nodeCount;       ///< One at least: the root comes first.
  uint32_t primitiveCount;  ///< Of those that are active.
  /// A top level ends in what each instance, active or not, named its structure by: an address, or else a handle.
  uint32_t referenceCount;
  Kind leafKind;
  bool referencesAreHandles;
  std::array<uint8_t, 34> unused;
};
static_assert(sizeof(Header) == 64);

/// A view of a structure that has a header.
class Structure {
 public:
  explicit Structure(std::byte* memory) : memory_(memory) {}
  explicit Structure(uint64_t address) : memory_(std::bit_cast<std::byte*>(address)) {}

  std::byte* data() const { return memory_; }
  Header& header() const { return *reinterpret_cast<Header*>(memory_); }
  Node* nodes() const { return reinterpret_cast<Node*>(memory_ + sizeof(Header)); }
  std::byte* leaves() const { return memory_ + header().leafOffset; }
  template <typename T>
  T* leaves() const {
    return reinterpret_cast<T*>(leaves());
  }
  uint64_t* references() const {
    return reinterpret_cast<uint64_t*>(memory_ + header().bytes) - header().referenceCount;
  }

 private:
  std::byte* memory_;
};

}  // namespace pumice::rast::rays
