// Finds the grids of mesh workgroups that a draw launches.
//
// Task shaders run when their draw is queued, in parallel, a batch at a time. So the amount of mesh work is known
// before it is cut into jobs, and one task that launches much is shared among threads like any large draw.
#pragma once

#include <cstdint>
#include <span>

#include "rasterizer/device/pace.hpp"
#include "rasterizer/geometry/geometry_worker.hpp"

namespace pumice::rast {

class Device;

class MeshLauncher {
 public:
  explicit MeshLauncher(Device& device) : device_(device) {}

  /// Throws an Error if the draw has too many workgroups.
  static uint32_t batchesOf(const GeometryDraw& draw);
  /// Gives the grids that are not empty, in order. They last until `reset`.
  std::span<const MeshGrid> launch(const GeometryDraw& draw, uint32_t batch);

  /// Whether it is time to run what has been launched, and to reset.
  bool isFull() const;
  void reset() { memory_.reset(); }

 private:
  /// Fills in the extents and payloads, from that workgroup of the draw on.
  void runTasks(const GeometryDraw& draw, uint32_t firstTask, std::span<MeshGrid> grids);

  Device& device_;
  KernelArena memory_;
  Pace pace_{Pace::Kind::Variable, 200};  ///< For one workgroup of a task shader.
};

}  // namespace pumice::rast
