// The geometry of the queued draws, as jobs. A job spans small draws and splits large ones. Other threads start on the
// jobs that are complete while the queue's thread still adds more.
#pragma once

#include <tbb/concurrent_vector.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "rasterizer/device/job.hpp"
#include "rasterizer/geometry/bins.hpp"
#include "rasterizer/geometry/geometry_worker.hpp"
#include "rasterizer/tiles/tile_draw.hpp"

namespace pumice::rast {

/// A segment of a draw, or a clear.
struct QueuedSegment {
  Segment segment;
  const GeometryDraw* geometry;  ///< Null for a clear.
  TileDraw tiles;
  uint32_t draw;  ///< As bin entries number it.
  bool opensDraw;
  bool closesDraw;
};

class GeometryJobs {
 public:
  explicit GeometryJobs(Device& device);

  /// Forgets all jobs. Those that follow have about `jobPrimitives` each, and `pace` is for one of those.
  void restart(const TileGrid& grid, uint32_t jobPrimitives, Pace& pace);
  /// `primitives` is at most how many the segment has.
  void add(const QueuedSegment& segment, uint32_t primitives);
  /// Whether other threads may be at work on them.
  bool hasBegun() const { return running_.has_value(); }
  size_t segmentCount() const { return segmentCount_; }
  /// In primitives, with an allowance for each segment.
  uint64_t weight() const { return weight_; }

  /// Must precede the first segment whose shaders write memory, and no job may have begun.
  void prepareForSideEffects();
  bool isPreparedForSideEffects() const { return hasSideEffects_; }

  /// Runs jobs until the heap is full, and puts their results into effect: in `bins`, in counters and in feedback
  /// buffers. Gives whether those were the last. If not, call it again once the tiles have used the bins.
  bool run(Bins& bins);
  const GeometryHeap& heap() const { return heap_; }

 private:
  struct alignas(64) GeometryJob {
    std::vector<QueuedSegment> segments;
    uint32_t weight = 0;
    GeometryResults results;
  };

  /// Begins with the job `first_`, in an empty heap.
  void start();
  void runJob(uint64_t index, uint32_t slot);
  void runSegments(GeometryJob& job, GeometryWorker& worker) const;
  void collect(uint32_t limit, Bins& bins);

  Device& device_;
  TileGrid grid_;
  uint32_t jobPrimitives_ = 0;
  Pace* pace_ = nullptr;
  bool hasSideEffects_ = false;
  GeometryHeap heap_;
  std::vector<std::unique_ptr<GeometryWorker>> workers_;  ///< By slot.
  /// Workers read it while it grows. Those past `count_` keep their memory for later. In oneTBB's own heap, the
  /// leak checker of an application would not see what they point to.
  tbb::concurrent_vector<GeometryJob, std::allocator<GeometryJob>> jobs_;
  uint32_t first_ = 0;  ///< The first job that has not been put into effect.
  std::atomic<uint32_t> firstThatDidNotFit_ = 0;

  alignas(64) uint32_t count_ = 0;
  GeometryJob* last_ = nullptr;
  size_t segmentCount_ = 0;
  uint64_t weight_ = 0;
  std::vector<const JobRuns*> runs_;
  std::vector<const CapturedPrimitives*> captured_;
  Pace feedbackPace_{Pace::Kind::Variable, 10'000};  ///< For one batch of captured primitives.

  std::function<void(uint64_t, uint64_t, uint32_t)> task_;
  std::optional<Job> running_;  ///< Last, so that its threads have left before anything else is destroyed.
};

}  // namespace pumice::rast
