#include "rasterizer/kernels/workgroup.hpp"

#include "util/aligned_memory.hpp"

namespace pumice::rast {

using ir::U32;
namespace slot = spirv::slot;

U32 InvocationIds::input(uint32_t slot) const {
  if (const uint32_t axis = slot - slot::kGlobalInvocationId; axis < 3) return global[axis];
  if (const uint32_t axis = slot - slot::kLocalInvocationId; axis < 3) return local[axis];
  if (const uint32_t axis = slot - slot::kWorkgroupId; axis < 3) return workgroup[axis];
  return slot == slot::kLocalInvocationIndex ? localIndex : subgroup;
}

InvocationIds idsInWorkgroup(ir::Builder& b, const spirv::Interface& shader, const std::array<U32, 3>& workgroup,
                             U32 subgroup) {
  const auto& size = shader.workgroupSize;
  const uint32_t invocations = shader.workgroupInvocations();
  const uint32_t lanes = b.lanes();
  const U32 place = subgroup * lanes + laneId(b);
  // `place / stride % extent`
  const auto digit = [&](uint32_t stride, uint32_t extent) -> U32 {
    const bool outermost = stride * extent == invocations;
    const auto wrap = [&](U32 value) { return outermost ? value : value % extent; };
    if (extent == 1) return 0;
    if (stride % lanes == 0) return wrap(subgroup / (stride / lanes));
    if (lanes % stride == 0) {
      const uint32_t perVector = lanes / stride;
      if (outermost || extent % perVector == 0) return wrap(subgroup * perVector) + laneId(b) / stride;
      if (perVector % extent == 0) return laneId(b) / stride % extent;
    }
    return wrap(place / stride);
  };

  InvocationIds ids{.workgroup = workgroup, .localIndex = place, .subgroup = subgroup};
  ids.local = {digit(1, size[0]), digit(size[0], size[1]), digit(size[0] * size[1], size[2])};
  if (shader.quadsAreSquares && shader.observes.readsLanes()) {
    // The two lowest bits of a lane give its place in a square, and the squares lie row by row.
    ids.local[0] = digit(4, size[0] / 2) * 2 + (laneId(b) & 1);
    ids.local[1] = digit(2 * size[0], size[1] / 2) * 2 + (laneId(b) >> 1 & 1);
    ids.localIndex = (ids.local[2] * size[1] + ids.local[1]) * size[0] + ids.local[0];
  }
  for (uint32_t axis = 0; axis < 3; ++axis) ids.global[axis] = workgroup[axis] * size[axis] + ids.local[axis];
  if (invocations % lanes != 0) ids.exists = place < invocations;
  return ids;
}

std::byte* sharedMemoryOfThread() {
  thread_local const AlignedMemory kWindow(spirv::kMaxSharedBytes, 4096, ir::kSharedWindow + ir::kOverread);
  return kWindow.data();
}

}  // namespace pumice::rast
