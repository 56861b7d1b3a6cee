// The kernels of task and mesh shaders. Each runs one workgroup.
//
// A mesh shader writes its outputs to memory of its thread's, one column a slot. The kernel then turns those into the
// same vertices and corners as any other stage leaves. A primitive that has outputs of its own gets a copy of its
// provoking vertex to hold them, so that to setup and to the tiles they are flat varyings.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rasterizer/geometry/stage_builder.hpp"

namespace pumice::rast {

/// In one grid, of either stage.
inline constexpr uint32_t kMaxMeshWorkgroups = 1 << 26;

/// The workgroups that a draw, or one workgroup of a task shader, launches.
struct MeshGrid {
  std::array<uint32_t, 3> extent;
  std::byte* payload;

  uint32_t size() const { return extent[0] * extent[1] * extent[2]; }
  std::array<uint32_t, 3> workgroupAt(uint32_t index) const {
    return {index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]};
  }
};

struct WorkgroupWork {
  StageWork stage;
  std::byte* sharedMemory;
  MeshGrid grid;
  std::array<uint32_t, 3> id;
};

/// The grid's payload is the one that the workgroup fills.
struct TaskWork {
  WorkgroupWork workgroup;
  std::array<uint32_t, 3> launched;  ///< The result.
};

/// The kernel appends to the stage's store and to the corners, and may write a vector's worth of waste after each.
struct MeshWork {
  WorkgroupWork workgroup;
  std::byte* outputs;
  uint32_t* corners;
  uint32_t firstVertex;
  uint32_t firstPrimitive;
  // The results.
  uint32_t vertices;
  uint32_t primitives;
};

/// For MeshWork::outputs.
std::byte* meshOutputsOfThread();
/// Of the primitives that a geometry or mesh shader makes.
uint32_t outputCorners(const spirv::Interface& shader);
/// The most vertices that a workgroup appends, with the copies.
uint32_t storedVertices(const spirv::Interface& mesh, const OutputLayout& outputs);
/// How many fibers either kernel needs.
uint32_t workgroupFibers(const spirv::Interface& shader, uint32_t lanes);

ir::Function buildTaskKernel(const StageSource& source);
ir::Function buildMeshKernel(const StageSource& source, const OutputLayout& outputs);

}  // namespace pumice::rast
