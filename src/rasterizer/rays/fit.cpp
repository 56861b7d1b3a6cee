#include <vector>

#include "rasterizer/device/job.hpp"
#include "rasterizer/rays/build.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast::rays {
namespace {

/// The triangle test sees each vertex moved by rounding, by a few units in the last place of its distance from the
/// ray's origin. The box test allows for the distance to the hit, and this for the rest of the way, so that the box of
/// a triangle that would be hit is never missed.
Box padded(const Box& box) {
  const Point margin =
      largest(box.extent()) * 0x1p-20F + greater(magnitude(box.low), magnitude(box.high)) * 0x1p-22F + 0x1p-100F;
  return {box.low - margin, box.high + margin};
}

class Fitter {
 public:
  Fitter(const BuildInput& input, Structure structure) : input_(input), structure_(structure) {}

  /// Fits so many levels of nodes. Those below are fitted already.
  Box fitNode(uint32_t index, uint32_t levels) const {
    Node& node = structure_.nodes()[index];
    Box all;
    for (uint32_t slot = 0; slot < kWidth; ++slot) {
      Box box;
      if (levels != 0 && slot < node.branch.childCount) box = fitChild(node.branch.children[slot], levels - 1);
#pragma GCC unroll 3
      for (uint32_t axis = 0; axis < 3; ++axis) {
        if (levels == 0) {
          box.low[axis] = node.bounds[axis][0][slot];
          box.high[axis] = node.bounds[axis][1][slot];
        } else {
          node.bounds[axis][0][slot] = box.low[axis];
          node.bounds[axis][1][slot] = box.high[axis];
        }
      }
      all.add(box);
    }
    return all;
  }

 private:
  Box fitChild(Child child, uint32_t levels) const {
    if (child.isNode()) return fitNode(child.index(), levels);
    const Box box = child.kind() == Kind::Triangles ? readTriangles(child.index())
                    : child.kind() == Kind::Box     ? readBox(structure_.leaves<BoxLeaf>()[child.index()])
                                                    : readInstance(structure_.leaves<Instance>()[child.index()]);
    return box.isEmpty() ? Box() : padded(box);
  }

  Box readTriangles(uint32_t first) const {
    uint32_t* leaf = structure_.leaves<uint32_t>() + size_t{first} * kTriangleRows;
    const size_t size = std::bit_cast<GeometryWord>(*leaf).leafSize;
    Box box;
    for (uint32_t* column = leaf; column < leaf + size; ++column) {
      const Geometry& geometry = input_.geometries[std::bit_cast<GeometryWord>(*column).index];
      const std::array<Point, 3> vertices = geometry.triangle(column[kPrimitiveRow * size]);
#pragma GCC unroll 9
      for (size_t row = 0; row < 9; ++row)
        column[(kCoordinateRows + row) * size] = std::bit_cast<uint32_t>(float{vertices[row % 3][row / 3]});
      box.add(vertices[0]);
      box.add(vertices[1]);
      box.add(vertices[2]);
    }
    return finite(box);
  }

  Box readBox(const BoxLeaf& leaf) const { return finite(input_.geometries[leaf.geometry.index].box(leaf.primitive)); }

  Box readInstance(Instance& instance) const {
    const VkAccelerationStructureInstanceKHR given = input_.geometries[0].instance(instance.index);
    if (given.accelerationStructureReference == 0) return {};
    instance.structure = input_.addressOf(given.accelerationStructureReference);
    instance.customIndexAndMask = given.instanceCustomIndex | uint32_t{given.mask} << 24;
    instance.recordOffsetAndFlags = given.instanceShaderBindingTableRecordOffset | uint32_t{given.flags} << 24;
    for (size_t i = 0; i < 12; ++i) instance.objectToWorld[i] = given.transform.matrix[i % 3][i / 3];
    instance.worldToObject = inverseOf(given.transform).value_or(std::array<float, 12>{});
    return finite(boundsOf(given, Structure(instance.structure), levelsOfInstances()));
  }

  /// Each level costs several times the last, so all instances together get no more than about 10 ms of one core.
  uint32_t levelsOfInstances() const {
    const uint32_t count = input_.geometries[0].count;
    return input_.prefersFastBuild || count > 16384 ? 1 : count > 4096 ? 2 : 3;
  }

  /// Bounds stay far enough from infinity that padding them makes no NaN.
  static Box finite(const Box& box) {
    constexpr float kFar = 0x1p126F;
    return {greater(splat(-kFar), box.low), lesser(splat(kFar), box.high)};
  }

  const BuildInput& input_;
  Structure structure_;
};

}  // namespace

void fit(const BuildInput& input, Structure structure, uint32_t node, uint32_t levels) {
  Fitter(input, structure).fitNode(node, levels);
}

void noteReferences(const BuildInput& input, Structure structure) {
  Header& header = structure.header();
  header.referencesAreHandles = header.referenceCount != 0 && input.resolve != nullptr;
  for (uint32_t i = 0; i < header.referenceCount; ++i)
    structure.references()[i] = input.geometries[0].instance(i).accelerationStructureReference;
}

void update(Device& device, const BuildInput& input, Structure structure) {
  constexpr uint32_t kNodesPerTask = 64;
  constexpr uint32_t kMaxTasks = 256;
  static Pace pace(Pace::Kind::Fixed, 200.0 * kNodesPerTask);
  const FloatMode mode;
  const Header& header = structure.header();

  // The subtrees below the first level that has enough of them are fitted in parallel.
  std::vector<uint32_t> roots{0};
  uint32_t levels = 0;
  for (; !roots.empty() && roots.size() < std::min(header.nodeCount / kNodesPerTask, kMaxTasks); ++levels) {
    std::vector<uint32_t> below;
    for (const uint32_t node : roots) {
      for (const Child child : structure.nodes()[node].branch.children) {
        if (child.isNode()) below.push_back(child.index());
      }
    }
    roots = std::move(below);
  }
  parallelFor(device, pace, roots.size(),
              [&](uint32_t task, uint32_t /*slot*/) { fit(input, structure, roots[task], kMaxDepth); });
  fit(input, structure, 0, levels);
  noteReferences(input, structure);
}

}  // namespace pumice::rast::rays
