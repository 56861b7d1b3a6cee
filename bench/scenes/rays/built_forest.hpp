// The forest in acceleration structures.
#pragma once

#include "kit/acceleration.hpp"
#include "scene.hpp"
#include "scenes/rays/forest.hpp"

namespace bench {

struct BuiltForest : Forest {
  BuiltForest(Context& context, VkBuildAccelerationStructureFlagsKHR flags) {
    for (const Mesh& mesh : meshes) {
      const VkGeometryFlagsKHR opacity = mesh.isOpaque ? VK_GEOMETRY_OPAQUE_BIT_KHR : 0;
      bottoms.push_back(makeStructure(context, {triangles(context, mesh.vertices, mesh.indices, opacity)}, flags));
    }
    std::vector<VkAccelerationStructureInstanceKHR> list;
    for (const Placement& placement : placements) {
      list.push_back(bottoms[placement.mesh].instance());
      const glm::mat4 rows = transpose(placement.transform);
      std::memcpy(&list.back().transform, &rows, sizeof(VkTransformMatrixKHR));
    }
    top = makeStructure(context, {instances(context, list)});
  }

  std::vector<Structure> bottoms;
  Structure top;
};

}  // namespace bench
