// Rays diverge, so the vector is spent on one ray and the eight children of a node, or the triangles of a leaf. Such a
// step is a long chain of dependent instructions. So it has no branch, and all rays that need the same kind of step
// take it in a row, which lets the processor overlap them.
//
// A ray visits children in an order that depends only on the octant of its direction, as in Fuetterling et al.'s
// "Accelerated Single Ray Tracing for Wide Vector Units". No ray affects another, so results are the same however many
// are traced together. And the stack follows from the current leaf alone: a query that stopped at a candidate rebuilds
// it from that leaf's ancestors, unless it finds its ray just as it left it.
#include "rasterizer/rays/traversal.hpp"

#include <vulkan/vulkan_core.h>
#include <spirv/unified1/spirv.hpp>

#include <bit>
#include <cassert>
#include <memory>
#include <utility>

#include "rasterizer/rays/triangle_test.hpp"
#include "util/bits.hpp"
#include "util/prefetch.hpp"

namespace pumice::rast::rays {
namespace {

using Hit = spirv::HitWords<LaneWords>;

/// The levels of two trees, an entry that ends the traversal, and one that a push may write and not keep.
constexpr uint32_t kStackSize = 2 * kMaxDepth + 2;
constexpr size_t kLargestLeafBytes = kWidth * bytesOfPrimitive(Kind::Triangles);
/// A box is left later by this factor, which covers the rounding of the box test and of the triangle test.
constexpr float kSlack = 1 + 0x1p-19F;

/// The second word of a query's position holds a mask of the leaf's remaining triangles, and these.
enum Remaining : uint32_t { kAllTriangles = 0xff, kMoreInInstance = 0x100, kMoreInWorld = 0x200 };

/// The children of a node that a ray has yet to visit.
struct Siblings {
  Int8 distances;  ///< At which it enters their boxes, by slot.
  const Child* children;
  uint32_t order;   ///< Their slots, from the farthest to the nearest.
  uint32_t places;  ///< A mask of places in that order. It is never empty.

  void set(const Child* all, uint32_t slots, uint32_t left) {
    children = all;
    order = slots;
    places = left;
  }
};

/// A ray in the world, or in an instance.
struct alignas(64) Space {
  Point origin;
  Point backwards;  ///< Minus the inverse of the direction, with which a bound can be a memory operand.
  std::array<uint8_t, 4>
      falls;  ///< By axis, the offset in a node from the lower bounds to those that the ray meets first.
  std::array<uint8_t, 4> rises;  ///< And to those that it meets last.
  const Node* nodes;
  uint32_t octant;

  void set(Point from, Point direction, Structure structure) {
    // A zero would make NaNs of distances.
    const Int4 sign = reinterpret_cast<Int4>(direction) & INT32_MIN;
    const Int4 size = greater(reinterpret_cast<Int4>(magnitude(direction)), reinterpret_cast<Int4>(splat(0x1p-100F)));
    backwards = -1.0F / reinterpret_cast<Point>(size | sign);
    origin = from;
    octant = (sign[0] >> 31 & 1) | (sign[1] >> 31 & 2) | (sign[2] >> 31 & 4);
    // Bit n of the octant goes to byte n.
    const uint32_t offsets = (octant * 0x4081 & 0x010101) * sizeof(Float8);
    falls = std::bit_cast<std::array<uint8_t, 4>>(offsets);
    rises = std::bit_cast<std::array<uint8_t, 4>>(offsets ^ uint32_t{0x010101 * sizeof(Float8)});
    nodes = structure.nodes();
  }
};

struct Ray {
  std::array<Space, 2> spaces;
  Point direction;  ///< In the world.
  ShearedRay sheared;
  float tMin;
  float tMax;
  Child current;
  uint32_t triangles;  ///< A mask of those in the current leaf that are still to be tested.
  Siblings* top;
  const Instance* instances;
  const Instance* instance;
  const std::byte* leaves;
  Queries* queries;
  uint32_t lane;
  uint32_t flags;
  uint32_t cullMask;
  uint32_t ticket = 0;  ///< While it stands at a candidate, the third word of its query's position. Otherwise zero.
  LeafTest leaf;
  std::array<Siblings, kStackSize> stack;
};

struct Workspace {
  std::array<std::array<Ray, ir::kMaxLanes>, kMaxVectors> rays;
  uint32_t lastTicket = 1;  ///< It stays odd.
};

void setAddress(std::array<LaneWords, 2>& words, uint32_t lane, const void* address) {
  words[0][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(address));
  words[1][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(address) >> 32);
}

uint64_t addressIn(const std::array<LaneWords, 2>& words, uint32_t lane) {
  return uint64_t{words[1][lane]} << 32 | words[0][lane];
}

Point pointIn(const std::array<LaneWords, 3>& words, uint32_t lane) {
  const auto real = [&](uint32_t axis) { return std::bit_cast<float>(words[axis][lane]); };
  return Point{real(0), real(1), real(2), 0};
}

template <typename Vectors>
class Traversal {
 public:
  Traversal(Workspace& workspace, bool reusesStacks) : workspace_(workspace), reusesStacks_(reusesStacks) {}

  void run(std::span<const QueryVector> vectors) {
    for (const QueryVector& vector : vectors) {
      for (const uint32_t lane : SetBits(vector.lanes)) {
        if (count_ == kRaysAtOnce) finish();
        Ray& ray = *(rays_[count_] = &workspace_.rays[vector.place][lane]);
        ray.queries = vector.queries;
        ray.lane = lane;
        start(count_++);
      }
    }
    finish();
  }

 private:
  void finish() {
    while ((waiting_[0] | waiting_[1] | waiting_[2] | waiting_[3] | waiting_[4]) != 0) {
      for (const uint32_t index : SetBits(take(Kind::Instance))) visitInstance(index);
      // Leaves miss the cache most often, so they are asked for early.
      const uint64_t atTriangles = take(Kind::Triangles);
      for (const uint32_t index : SetBits(atTriangles))
        prefetchBytes(trianglesAt(*rays_[index], rays_[index]->current), kLargestLeafBytes);
      // Nodes are the most common step. Two for each of the others keeps the most rays busy.
      const uint64_t before = take(Kind::TopNode) | take(Kind::BottomNode);
      const uint64_t after = visitNodes(visitNodes(before));
      waiting_[static_cast<size_t>(Kind::TopNode)] = after;
      for (const uint32_t index : SetBits(before & ~after)) goTo(index, rays_[index]->current);
      uint64_t crossing = 0;
      for (const uint32_t index : SetBits(atTriangles)) crossing |= uint64_t{crossesTriangles(index)} << index;
      for (const uint32_t index : SetBits(crossing)) visitTriangles(index);
      for (const uint32_t index : SetBits(atTriangles & ~crossing)) pop(index);
      for (const uint32_t index : SetBits(take(Kind::Box))) visitBox(index);
    }
    count_ = 0;
  }

  uint64_t take(Kind kind) { return std::exchange(waiting_[static_cast<size_t>(kind)], 0); }

  void goTo(uint32_t index, Child child) {
    rays_[index]->current = child;
    waiting_[static_cast<size_t>(child.kind())] |= uint64_t{1} << index;
  }

  void pop(uint32_t index) { goTo(index, takeNearest(*rays_[index])); }

  static Child takeNearest(Ray& ray) {
    Siblings& top = *ray.top;
    const uint32_t place = 31 - __builtin_clz(top.places);
    const uint32_t rest = top.places ^ 1U << place;
    top.places = rest;
    ray.top -= rest == 0 ? 1 : 0;
    return top.children[top.order >> 3 * place & 7];
  }

  static bool hasFlag(const Ray& ray, spv::RayFlagsMask flag) { return (ray.flags & flag) != 0; }
  static bool hasFlag(const Instance& instance, VkGeometryInstanceFlagBitsKHR flag) {
    return (instance.recordOffsetAndFlags >> 24 & flag) != 0;
  }

  void start(uint32_t index) {
    Ray& ray = *rays_[index];
    Queries& q = *ray.queries;
    const uint32_t lane = ray.lane;
    const bool resumes = q.phase[lane] == spirv::kAtCandidate;
    const bool isUntouched = std::exchange(ray.ticket, 0) == q.position[2][lane];
    q.phase[lane] = spirv::kFinished;
    const uint64_t address = addressIn(q.structure, lane);
    if (address == 0 || (resumes && q.position[1][lane] == 0)) return;
    const float tMax = std::bit_cast<float>(q.committed.t[lane]) + 0.0F;
    if (resumes && isUntouched && reusesStacks_ && ray.tMin <= tMax && tMax <= ray.tMax) {
      if (tMax != ray.tMax) shorten(ray, tMax);
      return goOn(index, ray.current, q.position[1][lane]);
    }
    ray.flags = q.flags[lane];
    ray.cullMask = q.cullMask[lane];
    // Distances are compared as integers, for which they must not be negative.
    ray.tMin = greater(std::bit_cast<float>(q.tMin[lane]), 0.0F);
    ray.tMax = tMax;
    ray.direction = pointIn(q.direction, lane);
    const Point origin = pointIn(q.origin, lane);
    // A ray with a NaN or an infinity could enter every box.
    const Point zero = origin * 0 + ray.direction * 0;
    if (!(ray.tMin <= ray.tMax + zero[0] + zero[1] + zero[2])) return;
    const Structure top(address);
    ray.spaces[0].set(origin, ray.direction, top);
    ray.instances = top.leaves<Instance>();
    ray.triangles = kAllTriangles;
    static constexpr Child kEnd;
    ray.top = ray.stack.data();
    ray.top->set(&kEnd, 0, 1);
    resumes ? resume(index) : goTo(index, Child::of(Kind::TopNode, 0));
  }

  void resume(uint32_t index) {
    Ray& ray = *rays_[index];
    const Queries& q = *ray.queries;
    const uint32_t lane = ray.lane;
    const Child leaf{q.position[0][lane]};
    const uint32_t remaining = q.position[1][lane];
    const auto& instance = *std::bit_cast<const Instance*>(addressIn(q.candidate.instance, lane));
    if ((remaining & kMoreInWorld) != 0) pushLaterSiblings(ray, ray.spaces[0], instance.link);
    if ((remaining & ~kMoreInWorld) != 0) enter(ray, instance);
    if ((remaining & kMoreInInstance) != 0) {
      const Link link = leaf.kind() == Kind::Box ? boxAt(ray, leaf).link
                                                 : trianglesAt(ray, leaf)[kLinkRow * sizeOf(trianglesAt(ray, leaf))];
      pushLaterSiblings(ray, ray.spaces[1], link);
    }
    goOn(index, leaf, remaining);
  }

  void goOn(uint32_t index, Child leaf, uint32_t remaining) {
    if ((remaining & kAllTriangles) == 0) return pop(index);
    rays_[index]->triangles = remaining;
    goTo(index, leaf);
  }

  /// Pushes what a ray has yet to visit once it has come down to `link`.
  static void pushLaterSiblings(Ray& ray, const Space& space, Link link) {
    std::array<Link, kMaxDepth> path;
    uint32_t depth = 0;
    for (; link != kRootLink; link = space.nodes[link / kWidth].branch.link) path[depth++] = link;
    while (depth-- > 0) {
      const Node& node = space.nodes[path[depth] / kWidth];
      const uint32_t place =
          Vectors::signs(equal(unpackIndices(orderOf(node, space)) & 7, static_cast<int32_t>(path[depth] % kWidth)));
      pushChildren(ray, space, node, place - 1);
    }
  }

  static uint32_t orderOf(const Node& node, const Space& space) {
    return loadVector<uint32_t>(node.branch.order[space.octant].data());
  }

  /// Pushes the children that the ray meets. `wanted` is a mask of places in their order.
  static void pushChildren(Ray& ray, const Space& space, const Node& node, uint32_t wanted) {
    // Floats that are not negative compare as their bits do, and the others are below them all.
    Int8 entry = Vectors::splat(std::bit_cast<uint32_t>(ray.tMin));
    Int8 exit = Vectors::splat(std::bit_cast<uint32_t>(ray.tMax));
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const auto* bounds = reinterpret_cast<const std::byte*>(node.bounds[axis].data());
      const auto distance = [&](uint32_t side) {
        return bitsOf((space.origin[axis] - loadVector<Float8>(bounds + side)) * space.backwards[axis]);
      };
      entry = greater(entry, distance(space.falls[axis]));
      exit = lesser(exit, distance(space.rises[axis]));
    }
    const uint32_t order = orderOf(node, space);
    const uint32_t met = ~placesOf(entry > bitsOf(floatsOf(exit) * kSlack), order) & wanted;
    Siblings* top = ray.top;
    assert(top != &ray.stack.back());
    top[1].distances = entry;
    top[1].set(node.branch.children.data(), order, met);
    ray.top = top + (met != 0 ? 1 : 0);
  }

  static uint32_t placesOf(const Int8& slots, uint32_t order) {
    return Vectors::signs(Vectors::permute(slots, unpackIndices(order)));
  }

  /// Drops what lies beyond a new hit from the stack, by the very test that would not have pushed it.
  static void shorten(Ray& ray, float t) {
    ray.tMax = t;
    const Int8 limit = Vectors::splat(std::bit_cast<uint32_t>(t * kSlack));
    Siblings* top = ray.stack.data();
    for (const Siblings& siblings : std::span(top + 1, ray.top + 1)) {
      const uint32_t near = siblings.places & ~placesOf(siblings.distances > limit, siblings.order);
      top[1].distances = siblings.distances;
      top[1].set(siblings.children, siblings.order, near);
      top += near != 0 ? 1 : 0;
    }
    ray.top = top;
  }

  /// Gives those of the rays that come to another node. Two short loops overlap better than one long one.
  uint64_t visitNodes(uint64_t rays) {
    for (const uint32_t index : SetBits(rays)) {
      Ray& ray = *rays_[index];
      const Space& space = ray.spaces[ray.current.bits >> 2 & 1];
      pushChildren(ray, space, space.nodes[ray.current.index()], lowBits(kWidth));
    }
    uint64_t atNodes = 0;
    for (const uint32_t index : SetBits(rays)) {
      Ray& ray = *rays_[index];
      ray.current = takeNearest(ray);
      atNodes |= uint64_t{ray.current.isNode()} << index;
    }
    return atNodes;
  }

  static void enter(Ray& ray, const Instance& instance) {
    const auto column = [&](size_t index) {
      return loadVector<Point>(reinterpret_cast<const float*>(&instance) + 3 * index);
    };
    const auto rotate = [&](const Point& p) { return column(0) * p[0] + column(1) * p[1] + column(2) * p[2]; };
    const Structure structure(instance.structure);
    const Point direction = rotate(ray.direction);
    Space& space = ray.spaces[1];
    space.set(rotate(ray.spaces[0].origin) + column(3), direction, structure);
    ray.sheared.set<Vectors>(space.origin, direction, -space.backwards);
    ray.instance = &instance;
    ray.leaves = structure.leaves();
  }

  void visitInstance(uint32_t index) {
    Ray& ray = *rays_[index];
    const Instance& instance = ray.instances[ray.current.index()];
    if ((instance.customIndexAndMask >> 24 & ray.cullMask) == 0 || instance.structure == 0) return pop(index);
    const bool holdsBoxes = Structure(instance.structure).header().leafKind == Kind::Box;
    if (hasFlag(ray, holdsBoxes ? spv::RayFlagsSkipAABBsKHRMask : spv::RayFlagsSkipTrianglesKHRMask)) return pop(index);
    enter(ray, instance);
    goTo(index, Child::of(Kind::BottomNode, 0));
  }

  static bool isOpaque(const Ray& ray, GeometryWord geometry) {
    if (hasFlag(ray, spv::RayFlagsOpaqueKHRMask)) return true;
    if (hasFlag(ray, spv::RayFlagsNoOpaqueKHRMask)) return false;
    const Instance& instance = *ray.instance;
    if (hasFlag(instance, VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR)) return true;
    return geometry.isOpaque != 0 && !hasFlag(instance, VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR);
  }

  static bool cullsOpacity(const Ray& ray, bool opaque) {
    return hasFlag(ray, opaque ? spv::RayFlagsCullOpaqueKHRMask : spv::RayFlagsCullNoOpaqueKHRMask);
  }

  static bool cullsFace(const Ray& ray, bool front) {
    return hasFlag(ray, front ? spv::RayFlagsCullFrontFacingTrianglesKHRMask
                              : spv::RayFlagsCullBackFacingTrianglesKHRMask) &&
           !hasFlag(*ray.instance, VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR);
  }

  static void record(Hit& to, const Ray& ray, spirv::HitKind kind, GeometryWord geometry, uint32_t primitive,
                     bool opaque) {
    const uint32_t lane = ray.lane;
    to.kind[lane] = kind;
    to.geometry[lane] = geometry.index;
    to.primitive[lane] = primitive;
    to.isOpaque[lane] = opaque ? 1 : 0;
    setAddress(to.instance, lane, ray.instance);
  }

  /// Leaves the ray at its candidate, and notes which parts of its stack are worth rebuilding.
  void stop(uint32_t index, uint32_t triangles) {
    Ray& ray = *rays_[index];
    Queries& q = *ray.queries;
    const uint32_t lane = ray.lane;
    const auto isInWorld = [](const Siblings& siblings) {
      return siblings.children->kind() == Kind::TopNode || siblings.children->kind() == Kind::Instance;
    };
    uint32_t remaining = triangles;
    if (ray.top != ray.stack.data())
      remaining |= (isInWorld(ray.stack[1]) ? kMoreInWorld : 0U) | (isInWorld(*ray.top) ? 0U : kMoreInInstance);
    q.phase[lane] = spirv::kAtCandidate;
    q.position[0][lane] = ray.current.bits;
    q.position[1][lane] = remaining;
    q.position[2][lane] = ray.ticket = workspace_.lastTicket += 2;
  }

  static const BoxLeaf& boxAt(const Ray& ray, Child leaf) {
    return reinterpret_cast<const BoxLeaf*>(ray.leaves)[leaf.index()];
  }
  static const uint32_t* trianglesAt(const Ray& ray, Child leaf) {
    return reinterpret_cast<const uint32_t*>(ray.leaves) + size_t{leaf.index()} * kTriangleRows;
  }
  static size_t sizeOf(const uint32_t* leaf) { return std::bit_cast<GeometryWord>(*leaf).leafSize; }

  void visitBox(uint32_t index) {
    const Ray& ray = *rays_[index];
    Queries& q = *ray.queries;
    const BoxLeaf& box = boxAt(ray, ray.current);
    const bool opaque = isOpaque(ray, box.geometry);
    if (cullsOpacity(ray, opaque)) return pop(index);
    record(q.candidate, ray, spirv::kBoxHit, box.geometry, box.primitive, opaque);
    setAddress(q.candidate.vertices, ray.lane, nullptr);
    stop(index, 0);
  }

  bool crossesTriangles(uint32_t index) {
    Ray& ray = *rays_[index];
    const uint32_t* leaf = trianglesAt(ray, ray.current);
    return ray.leaf.cross<Vectors>(ray.sheared, leaf, sizeOf(leaf), std::exchange(ray.triangles, kAllTriangles));
  }

  void visitTriangles(uint32_t index) {
    Ray& ray = *rays_[index];
    const uint32_t* leaf = trianglesAt(ray, ray.current);
    const size_t size = sizeOf(leaf);
    for (uint32_t left = ray.leaf.crossed(); left != 0;) {
      const uint32_t column = std::countr_zero(left);
      left &= left - 1;
      const std::optional<TriangleHit> hit = ray.leaf.hit(ray.sheared, leaf, size, column);
      if (!hit || !(hit->t > ray.tMin && hit->t < ray.tMax)) continue;
      const auto geometry = std::bit_cast<GeometryWord>(leaf[column]);
      const bool opaque = isOpaque(ray, geometry);
      const bool front = hit->isFrontFace != hasFlag(*ray.instance, VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR);
      if (cullsOpacity(ray, opaque) || cullsFace(ray, front)) continue;

      Queries& q = *ray.queries;
      const uint32_t lane = ray.lane;
      Hit& to = opaque ? q.committed : q.candidate;
      record(to, ray, spirv::kTriangleHit, geometry, leaf[kPrimitiveRow * size + column], opaque);
      to.t[lane] = std::bit_cast<uint32_t>(hit->t);
      to.barycentrics[0][lane] = std::bit_cast<uint32_t>(hit->u);
      to.barycentrics[1][lane] = std::bit_cast<uint32_t>(hit->v);
      to.isFrontFace[lane] = front ? 1 : 0;
      setAddress(to.vertices, lane, leaf + kCoordinateRows * size + column);
      to.vertexStride[lane] = size * sizeof(float);
      if (!opaque) return stop(index, left);
      if (hasFlag(ray, spv::RayFlagsTerminateOnFirstHitKHRMask)) return;
      shorten(ray, hit->t);
    }
    pop(index);
  }

  Workspace& workspace_;
  bool reusesStacks_;
  std::array<Ray*, kRaysAtOnce> rays_;
  uint32_t count_ = 0;
  std::array<uint64_t, 8> waiting_{};  ///< By Kind, a mask of the rays that are at such a child.
};

#if defined(PUMICE_HOST_VECTORS)
[[gnu::flatten, PUMICE_HOST_VECTORS]] void traverseWithHostVectors(std::span<const QueryVector> vectors,
                                                                   Workspace& workspace, bool reusesStacks) {
  Traversal<HostVectors>(workspace, reusesStacks).run(vectors);
}
#endif

}  // namespace

void traverse(std::span<const QueryVector> vectors, bool reusesStacks) noexcept {
  // Too large for the stack of an application's thread.
  thread_local const std::unique_ptr<Workspace> kWorkspace(new (std::nothrow) Workspace());
  if (kWorkspace == nullptr) {
    for (const QueryVector& vector : vectors) vector.queries->phase.fill(spirv::kFinished);
    return;
  }
#if defined(PUMICE_HOST_VECTORS)
  static const bool kHasHostVectors = backend::hasHostVectors();
  if (kHasHostVectors) return traverseWithHostVectors(vectors, *kWorkspace, reusesStacks);
#endif
  Traversal<PlainVectors>(*kWorkspace, reusesStacks).run(vectors);
}

}  // namespace pumice::rast::rays
