// Runs queued draws on the device's threads: geometry in parallel over jobs, then tiles in parallel. A job spans
// small draws and splits large ones. When the geometry heap fills, the tiles empty it and the jobs go on.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rasterizer/device/device.hpp"
#include "rasterizer/geometry/geometry_worker.hpp"
#include "rasterizer/tiles/tile_worker.hpp"

namespace pumice::rast {

class DrawQueue {
 public:
  explicit DrawQueue(Device& device);

  /// Drops whatever is queued.
  void begin(RenderTargets& targets);
  /// `geometry`, and what the draw points to, must stay until `finish`. A large one may be run in part at once.
  void addDraw(const GeometryDraw& geometry, const TileDraw& tiles);
  void addClear(const AttachmentClear& clear, uint32_t layer);
  /// Runs all that is queued, and forgets it.
  void finish(bool endsPass);

 private:
  struct QueuedSegment {
    Segment segment;
    uint32_t draw;
    bool opensDraw;
    bool closesDraw;
  };
  struct Job {
    uint32_t firstSegment = 0;
    uint32_t limit = 0;
    bool writesMemory = false;  ///< Its shaders do, so it must not run twice.
    GeometryResults results;
  };
  struct Worker {
    Worker(GeometryHeap& heap, uint32_t lanes) : geometry(heap), tiles(lanes) {}
    GeometryWorker geometry;
    TileWorker tiles;
  };

  void splitView(uint32_t draw, std::optional<uint32_t> view, bool isFirstView, bool isLastView);
  void addSegment(const QueuedSegment& segment, uint32_t weight);
  void runJobs(bool endsPass);
  /// Runs jobs from `first` on until the heap is full, and gives the first that has not been run.
  uint32_t runGeometry(uint32_t first);
  bool anyWritesMemory(uint32_t first, uint32_t limit) const;
  void prefetchAfter(uint32_t draw) const;
  void runJob(Job& job, GeometryWorker& worker);
  /// Puts the results of the jobs into effect, in order.
  void collect(uint32_t first, uint32_t limit);
  void runTiles(bool endsPass);
  void emptyHeap();
  Worker& worker(uint32_t index);

  Device& device_;
  RenderTargets* targets_ = nullptr;
  uint32_t jobPrimitives_ = 0;

  std::vector<const GeometryDraw*> geometryDraws_;
  std::vector<TileDraw> tileDraws_;
  std::vector<QueuedSegment> segments_;
  std::vector<Job> jobs_;  ///< Those past `jobCount_` keep their memory for later.
  uint32_t jobCount_ = 0;
  uint32_t lastJobWeight_ = 0;

  GeometryHeap heap_;
  Bins bins_;
  std::vector<const CapturedPrimitives*> captured_;
  std::vector<uint32_t> tileOrder_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace pumice::rast
