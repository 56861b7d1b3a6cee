// Cuts the draws of a pass into segments, and runs them: geometry in parallel over jobs, then tiles in parallel. When
// the geometry heap fills, the tiles empty it and the jobs go on.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rasterizer/draw/geometry_jobs.hpp"
#include "rasterizer/draw/mesh_launcher.hpp"
#include "rasterizer/draw/pass_history.hpp"
#include "rasterizer/draw/tile_runner.hpp"

namespace pumice::rast {

class DrawQueue {
 public:
  explicit DrawQueue(Device& device);

  /// Nothing may be queued.
  void begin(RenderTargets& targets);
  /// `geometry`, and what the draw points to, must stay until `finish`. Its geometry may run at any time before that.
  void addDraw(const GeometryDraw& geometry, const TileDraw& tiles);
  void addClear(const AttachmentClear& clear, uint32_t layer);
  /// Runs all that is queued, and forgets it.
  void finish(bool endsPass);

 private:
  /// Chooses the cuts for all that is queued up to the next `finish`.
  void chooseCuts(const void* firstProgram);
  void restartJobs() { jobs_.restart(targets_->grid, jobPrimitives_, history_->geometry); }
  void splitView(QueuedSegment queued, bool isFirstView, bool isLastView);
  /// These two clear `opensDraw` once they have queued something.
  void splitMeshes(QueuedSegment& queued);
  void splitGrids(QueuedSegment& queued, std::span<const MeshGrid> grids);
  void addSegment(const QueuedSegment& segment, uint32_t primitives);
  void runQueued(bool endsPass, bool isAll);

  Device& device_;
  RenderTargets* targets_ = nullptr;
  uint32_t flushes_ = 0;
  PassHistories histories_;
  PassHistory* history_ = nullptr;  ///< Null until the cuts are chosen.
  bool ranInPart_ = false;
  uint32_t standardPrimitives_ = 0;  ///< The size of a job on one thread.
  uint32_t jobPrimitives_ = 0;

  std::vector<TileDraw> tileDraws_;
  Bins bins_;
  TileRunner tiles_;
  MeshLauncher meshes_;
  GeometryJobs jobs_;
};

}  // namespace pumice::rast
