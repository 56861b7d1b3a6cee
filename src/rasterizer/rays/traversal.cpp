// Rays diverge, so the vector is spent on one ray and the eight children of a node, or the triangles of a leaf. Such a
// step is a long chain of dependent instructions. So it has no branch, and the rays take steps in turn, which lets the
// processor overlap them.
//
// A ray visits children in an order that depends only on the octant of its direction, and pushes them with one
// permutation, as in Fuetterling et al.'s "Accelerated Single Ray Tracing for Wide Vector Units". No ray affects
// another, so results are the same for any number of lanes. And the stack follows from the current leaf alone: a query
// that stopped at a candidate rebuilds it from that leaf's ancestors.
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

/// A node leaves seven children at most, on each level of two trees. A push stores a whole vector.
constexpr uint32_t kStackSize = 2 * kMaxDepth * (kWidth - 1) + 2 * kWidth;
constexpr size_t kUsualLeafBytes = 320;
/// A box is left later by this factor, which covers the rounding of the box test and of the triangle test.
constexpr float kSlack = 1 + 0x1p-19F;

/// The second word of a query's position holds a mask of the leaf's remaining triangles, and these.
enum Remaining : uint32_t { kAllTriangles = 0xff, kMoreInInstance = 0x100, kMoreInWorld = 0x200 };

/// A ray in the world, or in an instance.
struct alignas(128) Space {
  Point origin;
  Point inverse;  ///< Of the direction.
  Int4 falls;     ///< By axis, the offset in a node from the lower bounds to those that the ray meets first.
  Int4 rises;     ///< And to those that it meets last.
  const Node* nodes;
  uint32_t octant;

  void set(Point from, Point direction, Structure structure) {
    // A zero would make NaNs of distances.
    const Int4 sign = reinterpret_cast<Int4>(direction) & INT32_MIN;
    inverse =
        1.0F / reinterpret_cast<Point>(reinterpret_cast<Int4>(greater(magnitude(direction), splat(0x1p-100F))) | sign);
    origin = from;
    falls = (sign >> 31) & static_cast<int32_t>(sizeof(Float8));
    rises = falls ^ static_cast<int32_t>(sizeof(Float8));
    octant = (falls[0] + 2 * falls[1] + 4 * falls[2]) / sizeof(Float8);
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
  uint32_t height;     ///< Of the stack.
  uint32_t triangles;  ///< A mask of those in the current leaf that are still to be tested.
  const Instance* instances;
  const Instance* instance;
  const std::byte* leaves;
  std::array<Child, kStackSize> stack;
  std::array<float, kStackSize> distances;  ///< At which the ray enters each box on the stack.
};

void setAddress(std::array<LaneWords, 2>& words, uint32_t lane, const void* address) {
  words[0][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(address));
  words[1][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(address) >> 32);
}

uint64_t addressIn(const std::array<LaneWords, 2>& words, uint32_t lane) {
  return uint64_t{words[1][lane]} << 32 | words[0][lane];
}

Point pointIn(const std::array<LaneWords, 3>& words, uint32_t lane) {
  return std::bit_cast<Point>(std::array<uint32_t, 4>{words[0][lane], words[1][lane], words[2][lane], 0});
}

template <typename Vectors>
class Traversal {
 public:
  Traversal(Queries& queries, Ray* rays) : q_(queries), rays_(rays) {}

  void run(uint32_t lanes) {
    for (const uint32_t lane : SetBits(lanes)) start(lane);
    while (waiting_ != 0) {
      for (const uint32_t lane : take(Kind::Instance)) visitInstance(lane);
      // Nodes are the most common step. Two for each of the others keeps the most rays busy.
      for (uint32_t round = 0; round < 2; ++round) {
        for (const uint32_t lane : take(Kind::TopNode)) visitNode(lane);
      }
      // Leaves are tested with branches, which would keep their cache misses from overlapping.
      const SetBits atTriangles = take(Kind::Triangles);
      for (const uint32_t lane : atTriangles)
        prefetchBytes(trianglesAt(rays_[lane], rays_[lane].current), kUsualLeafBytes);
      for (const uint32_t lane : atTriangles) visitTriangles(lane);
      for (const uint32_t lane : take(Kind::Box)) visitBox(lane);
    }
  }

 private:
  // `waiting_` has a mask of lanes for each step.
  static uint32_t shiftOf(Kind kind) { return static_cast<uint32_t>(kind) % 4 * ir::kMaxLanes; }
  SetBits take(Kind kind) {
    const uint64_t lanes = waiting_ >> shiftOf(kind) & lowBits(ir::kMaxLanes);
    waiting_ ^= lanes << shiftOf(kind);
    return SetBits(lanes);
  }

  void goTo(uint32_t lane, Child child) {
    rays_[lane].current = child;
    static constexpr std::array<uint64_t, 8> kFirstLane{1, 1ULL << 16, 1ULL << 32, 1ULL << 48, 1};
    waiting_ |= kFirstLane[child.bits & 7] << lane;
  }

  void pop(uint32_t lane) {
    Ray& ray = rays_[lane];
    goTo(lane, ray.stack[--ray.height]);
  }

  bool hasFlag(uint32_t lane, spv::RayFlagsMask flag) const { return (q_.flags[lane] & flag) != 0; }
  static bool hasFlag(const Instance& instance, VkGeometryInstanceFlagBitsKHR flag) {
    return (instance.recordOffsetAndFlags >> 24 & flag) != 0;
  }

  void start(uint32_t lane) {
    const bool resumes = q_.phase[lane] == spirv::kAtCandidate;
    q_.phase[lane] = spirv::kFinished;
    const uint64_t address = addressIn(q_.structure, lane);
    if (address == 0 || (resumes && q_.position[1][lane] == 0)) return;
    Ray& ray = rays_[lane];
    // Distances are compared as integers, for which they must not be negative.
    ray.tMin = greater(std::bit_cast<float>(q_.tMin[lane]), 0.0F);
    ray.tMax = std::bit_cast<float>(q_.committed.t[lane]) + 0.0F;
    ray.direction = pointIn(q_.direction, lane);
    const Point origin = pointIn(q_.origin, lane);
    // A ray with a NaN or an infinity could enter every box.
    const Point zero = origin * 0 + ray.direction * 0;
    if (!(ray.tMin <= ray.tMax + zero[0] + zero[1] + zero[2])) return;
    const Structure top(address);
    ray.spaces[0].set(origin, ray.direction, top);
    ray.instances = top.leaves<Instance>();
    ray.triangles = kAllTriangles;
    ray.stack[0] = Child();
    ray.distances[0] = 0;
    ray.height = 1;
    resumes ? resume(lane) : goTo(lane, Child::of(Kind::TopNode, 0));
  }

  void resume(uint32_t lane) {
    Ray& ray = rays_[lane];
    const Child leaf{q_.position[0][lane]};
    const uint32_t remaining = q_.position[1][lane];
    const auto& instance = *std::bit_cast<const Instance*>(addressIn(q_.candidate.instance, lane));
    if ((remaining & kMoreInWorld) != 0) pushLaterSiblings(ray, ray.spaces[0], instance.link);
    if ((remaining & ~kMoreInWorld) != 0) enter(ray, instance);
    if ((remaining & kMoreInInstance) != 0) {
      const Link link = leaf.kind() == Kind::Box ? boxAt(ray, leaf).link
                                                 : trianglesAt(ray, leaf)[kLinkRow * sizeOf(trianglesAt(ray, leaf))];
      pushLaterSiblings(ray, ray.spaces[1], link);
    }
    if ((remaining & kAllTriangles) == 0) return pop(lane);
    ray.triangles = remaining;
    goTo(lane, leaf);
  }

  /// Pushes what a ray has yet to visit once it has come down to `link`.
  static void pushLaterSiblings(Ray& ray, const Space& space, Link link) {
    std::array<Link, kMaxDepth> path;
    uint32_t depth = 0;
    for (; link != kRootLink; link = space.nodes[link / kWidth].branch.link) path[depth++] = link;
    while (depth-- > 0) {
      const Node& node = space.nodes[path[depth] / kWidth];
      const uint32_t place = Vectors::signs((orderOf(node, space) & 7) == static_cast<int32_t>(path[depth] % kWidth));
      pushChildren(ray, space, node, place - 1);
    }
  }

  static Int8 orderOf(const Node& node, const Space& space) {
    return unpackIndices(loadVector<uint32_t>(node.branch.order[space.octant].data()));
  }

  /// Pushes the children that the ray meets, the nearest last. `wanted` is a mask of places in that order.
  static void pushChildren(Ray& ray, const Space& space, const Node& node, uint32_t wanted) {
    // Floats that are not negative compare as their bits do, and the others are below them all.
    Int8 entry = Vectors::splat(std::bit_cast<uint32_t>(ray.tMin));
    Int8 exit = Vectors::splat(std::bit_cast<uint32_t>(ray.tMax));
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const auto* bounds = reinterpret_cast<const std::byte*>(node.bounds[axis].data());
      const auto distance = [&](uint32_t side) {
        return bitsOf((loadVector<Float8>(bounds + side) - space.origin[axis]) * space.inverse[axis]);
      };
      entry = greater(entry, distance(space.falls[axis]));
      exit = lesser(exit, distance(space.rises[axis]));
    }
    const Int8 order = orderOf(node, space);
    const Int8 isMissed = entry > bitsOf(reinterpret_cast<Float8>(exit) * kSlack);
    const uint32_t met = ~Vectors::signs(Vectors::permute(isMissed, order)) & wanted;
    const Int8 slots = Vectors::permute(order, compressing(met));
    const uint32_t height = ray.height;
    assert(height + kWidth <= kStackSize);
    storeVector(&ray.stack[height], Vectors::permute(loadVector<Int8>(node.branch.children.data()), slots));
    storeVector(&ray.distances[height], Vectors::permute(entry, slots));
    ray.height = height + std::popcount(met);
  }

  /// Drops what lies beyond a new hit from the stack, by the very test that would not have pushed it.
  static void shorten(Ray& ray, float t) {
    ray.tMax = t;
    uint32_t kept = 0;
    for (uint32_t first = 0; first < ray.height; first += kWidth) {
      const auto distances = loadVector<Int8>(&ray.distances[first]);
      const uint32_t near = ~Vectors::signs(distances > std::bit_cast<int32_t>(t * kSlack)) &
                            ((1U << std::min(ray.height - first, kWidth)) - 1);
      const Int8 slots = compressing(near);
      storeVector(&ray.stack[kept], Vectors::permute(loadVector<Int8>(&ray.stack[first]), slots));
      storeVector(&ray.distances[kept], Vectors::permute(distances, slots));
      kept += std::popcount(near);
    }
    ray.height = kept;
  }

  void visitNode(uint32_t lane) {
    Ray& ray = rays_[lane];
    const Space& space = ray.spaces[ray.current.bits >> 2 & 1];
    pushChildren(ray, space, space.nodes[ray.current.index()], lowBits(kWidth));
    pop(lane);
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
    ray.sheared.set(space.origin, direction, space.inverse);
    ray.instance = &instance;
    ray.leaves = structure.leaves();
  }

  void visitInstance(uint32_t lane) {
    Ray& ray = rays_[lane];
    const Instance& instance = ray.instances[ray.current.index()];
    if ((instance.customIndexAndMask >> 24 & q_.cullMask[lane]) == 0 || instance.structure == 0) return pop(lane);
    const bool holdsBoxes = Structure(instance.structure).header().leafKind == Kind::Box;
    if (hasFlag(lane, holdsBoxes ? spv::RayFlagsSkipAABBsKHRMask : spv::RayFlagsSkipTrianglesKHRMask)) return pop(lane);
    enter(ray, instance);
    goTo(lane, Child::of(Kind::BottomNode, 0));
  }

  bool isOpaque(uint32_t lane, GeometryWord geometry) const {
    if (hasFlag(lane, spv::RayFlagsOpaqueKHRMask)) return true;
    if (hasFlag(lane, spv::RayFlagsNoOpaqueKHRMask)) return false;
    const Instance& instance = *rays_[lane].instance;
    if (hasFlag(instance, VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR)) return true;
    return geometry.isOpaque != 0 && !hasFlag(instance, VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR);
  }

  bool cullsOpacity(uint32_t lane, bool opaque) const {
    return hasFlag(lane, opaque ? spv::RayFlagsCullOpaqueKHRMask : spv::RayFlagsCullNoOpaqueKHRMask);
  }

  bool cullsFace(uint32_t lane, bool front) const {
    return hasFlag(lane, front ? spv::RayFlagsCullFrontFacingTrianglesKHRMask
                               : spv::RayFlagsCullBackFacingTrianglesKHRMask) &&
           !hasFlag(*rays_[lane].instance, VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR);
  }

  void record(Hit& to, uint32_t lane, spirv::HitKind kind, GeometryWord geometry, uint32_t primitive, bool opaque) {
    to.kind[lane] = kind;
    to.geometry[lane] = geometry.index;
    to.primitive[lane] = primitive;
    to.isOpaque[lane] = opaque ? 1 : 0;
    setAddress(to.instance, lane, rays_[lane].instance);
  }

  /// Leaves the ray at its candidate, and notes which parts of its stack are worth rebuilding.
  void stop(uint32_t lane, uint32_t triangles) {
    const Ray& ray = rays_[lane];
    const auto isInWorld = [](Child child) { return child.kind() == Kind::TopNode || child.kind() == Kind::Instance; };
    uint32_t remaining = triangles;
    if (ray.height > 1)
      remaining |=
          (isInWorld(ray.stack[1]) ? kMoreInWorld : 0U) | (isInWorld(ray.stack[ray.height - 1]) ? 0U : kMoreInInstance);
    q_.phase[lane] = spirv::kAtCandidate;
    q_.position[0][lane] = ray.current.bits;
    q_.position[1][lane] = remaining;
  }

  static const BoxLeaf& boxAt(const Ray& ray, Child leaf) {
    return reinterpret_cast<const BoxLeaf*>(ray.leaves)[leaf.index()];
  }
  static const uint32_t* trianglesAt(const Ray& ray, Child leaf) {
    return reinterpret_cast<const uint32_t*>(ray.leaves) + size_t{leaf.index()} * kTriangleRows;
  }
  static size_t sizeOf(const uint32_t* leaf) { return std::bit_cast<GeometryWord>(*leaf).leafSize; }

  void visitBox(uint32_t lane) {
    const BoxLeaf& box = boxAt(rays_[lane], rays_[lane].current);
    const bool opaque = isOpaque(lane, box.geometry);
    if (cullsOpacity(lane, opaque)) return pop(lane);
    record(q_.candidate, lane, spirv::kBoxHit, box.geometry, box.primitive, opaque);
    setAddress(q_.candidate.vertices, lane, nullptr);
    stop(lane, 0);
  }

  void visitTriangles(uint32_t lane) {
    Ray& ray = rays_[lane];
    const uint32_t* leaf = trianglesAt(ray, ray.current);
    const size_t size = sizeOf(leaf);
    const LeafTest<Vectors> test(ray.sheared, leaf, size, ray.tMin, ray.tMax);
    for (uint32_t left = test.possible() & std::exchange(ray.triangles, kAllTriangles); left != 0;) {
      const uint32_t index = std::countr_zero(left);
      left &= left - 1;
      const std::optional<TriangleHit> hit = test.hit(index);
      if (!hit || !(hit->t > ray.tMin && hit->t < ray.tMax)) continue;
      const auto geometry = std::bit_cast<GeometryWord>(leaf[index]);
      const bool opaque = isOpaque(lane, geometry);
      const bool front = hit->isFrontFace != hasFlag(*ray.instance, VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR);
      if (cullsOpacity(lane, opaque) || cullsFace(lane, front)) continue;

      Hit& to = opaque ? q_.committed : q_.candidate;
      record(to, lane, spirv::kTriangleHit, geometry, leaf[kPrimitiveRow * size + index], opaque);
      to.t[lane] = std::bit_cast<uint32_t>(hit->t);
      to.barycentrics[0][lane] = std::bit_cast<uint32_t>(hit->u);
      to.barycentrics[1][lane] = std::bit_cast<uint32_t>(hit->v);
      to.isFrontFace[lane] = front ? 1 : 0;
      setAddress(to.vertices, lane, leaf + kCoordinateRows * size + index);
      to.vertexStride[lane] = size * sizeof(float);
      if (!opaque) return stop(lane, left);
      if (hasFlag(lane, spv::RayFlagsTerminateOnFirstHitKHRMask)) return;
      shorten(ray, hit->t);
    }
    pop(lane);
  }

  Queries& q_;
  Ray* rays_;
  uint64_t waiting_ = 0;
};

#if defined(PUMICE_HOST_VECTORS)
[[gnu::flatten, PUMICE_HOST_VECTORS]] void traverseWithHostVectors(Queries& queries, Ray* rays, uint32_t lanes) {
  Traversal<HostVectors>(queries, rays).run(lanes);
}
#endif

}  // namespace

void traverse(Queries& queries, uint32_t lanes) noexcept {
  // Too large for the stack of an application's thread. Nothing in it lasts from one call to the next.
  thread_local const std::unique_ptr<std::array<Ray, ir::kMaxLanes>> kRays(new (std::nothrow)
                                                                               std::array<Ray, ir::kMaxLanes>());
  if (kRays == nullptr) {
    for (const uint32_t lane : SetBits(lanes)) queries.phase[lane] = spirv::kFinished;
    return;
  }
#if defined(PUMICE_HOST_VECTORS)
  static const bool kHasHostVectors = backend::hasHostVectors();
  if (kHasHostVectors) return traverseWithHostVectors(queries, kRays->data(), lanes);
#endif
  Traversal<PlainVectors>(queries, kRays->data()).run(lanes);
}

}  // namespace pumice::rast::rays
