#include "rasterizer/draw/geometry_jobs.hpp"

#include <algorithm>
#include <cassert>

#include "util/log.hpp"
#include "util/prefetch.hpp"

namespace pumice::rast {
namespace {

/// What a segment costs by itself, in primitives.
constexpr uint32_t kSegmentWeight = 24;

void addTo(DrawCounters& total, const DrawCounters& part) {
  for (size_t i = 0; i < spirv::kMaxStreams; ++i) total.streams[i].generated += part.streams[i].generated;
  for (size_t i = 0; i < total.statistics.size(); ++i) total.statistics[i] += part.statistics[i];
}

void lowerTo(std::atomic<uint32_t>& value, uint32_t bound) {
  uint32_t old = value;
  while (bound < old && !value.compare_exchange_weak(old, bound)) {
  }
}

/// Another thread recorded the draws, and a small one takes about as long as fetching what it points to.
void prefetchDraws(std::span<const QueuedSegment> following) {
  const auto fetch = [](const void* data) { prefetchBytes(data, 128); };
  if (following.size() < 2 || following[0].geometry == nullptr) return;
  fetch(following.data() + 2);
  fetch(following[1].geometry);
  fetch(following[0].geometry->constants.bindings);
  fetch(following[0].geometry->constants.attributes);
  fetch(following[0].tiles.quadTable);
}

}  // namespace

GeometryJobs::GeometryJobs(Device& device)
    : device_(device),
      heap_(device.threads(), device.settings().debug(Debug::SmallHeap)),
      workers_(device.slots()),
      task_([this](uint64_t index, uint64_t /*limit*/, uint32_t slot) { runJob(first_ + index, slot); }) {}

void GeometryJobs::restart(const TileGrid& grid, uint32_t jobPrimitives, Pace& pace) {
  running_.reset();
  grid_ = grid;
  jobPrimitives_ = jobPrimitives;
  pace_ = &pace;
  hasSideEffects_ = false;
  first_ = count_ = 0;
  segmentCount_ = weight_ = 0;
  if (device_.settings().debug(Debug::SmallHeap)) heap_.shrink();
}

// A job that finds the heap full is run again, with those that began after it. Stores and atomics would be repeated,
// so where there are any, the heap gets room for all the jobs that can be under way.
void GeometryJobs::prepareForSideEffects() {
  assert(!running_);
  heap_.growFully();
  hasSideEffects_ = true;
}

void GeometryJobs::add(const QueuedSegment& segment, uint32_t primitives) {
  if (count_ == 0 || last_->weight + primitives > jobPrimitives_) {
    // Shaders that write memory wait for the flush, so that they do not race with the reading of indirect draws.
    if (count_ > 1 && !hasSideEffects_) {
      if (!running_) start();
      running_->offer(count_);
    }
    last_ = count_ == jobs_.size() ? &*jobs_.emplace_back() : &jobs_[count_];
    last_->segments.clear();
    last_->weight = 0;
    ++count_;
  }
  last_->segments.push_back(segment);
  last_->weight += primitives + kSegmentWeight;
  weight_ += primitives + kSegmentWeight;
  ++segmentCount_;
}

void GeometryJobs::start() {
  heap_.reset();
  for (const auto& worker : workers_) {
    if (worker) worker->cursor().reset();
  }
  firstThatDidNotFit_ = UINT32_MAX;
  running_.emplace(
      device_, JobInfo{.pace = *pace_, .unitsPerItem = static_cast<double>(jobPrimitives_), .name = "geometry"}, task_);
}

bool GeometryJobs::run(Bins& bins) {
  uint32_t limit = first_;
  while (limit == first_ && first_ < count_ && !device_.cancelled()) {
    if (!running_) start();
    const auto begun = static_cast<uint32_t>(first_ + running_->finish(count_ - first_));
    running_.reset();
    limit = std::min<uint32_t>(begun, firstThatDidNotFit_);
    if (limit < begun && hasSideEffects_) throw std::bad_alloc();
    if (limit < count_ && device_.settings().debug(Debug::Stats)) log("the geometry heap is full");
    if (limit == first_) heap_.grow();
  }
  // Kernels that were cancelled have left results that nothing may read.
  if (device_.cancelled()) first_ = limit = count_;
  collect(limit, bins);
  first_ = limit;
  return first_ == count_;
}

void GeometryJobs::runJob(uint64_t index, uint32_t slot) {
  if (!workers_[slot]) workers_[slot] = std::make_unique<GeometryWorker>(heap_);
  try {
    runSegments(jobs_[index], *workers_[slot]);
  } catch (const GeometryHeap::Full&) {
    lowerTo(firstThatDidNotFit_, static_cast<uint32_t>(index));
  }
  if (heap_.overBudget()) running_->stop();
}

void GeometryJobs::runSegments(GeometryJob& job, GeometryWorker& worker) const {
  Binner& binner = worker.binner();
  worker.beginJob(grid_, job.results);
  for (std::span<const QueuedSegment> left = job.segments; !left.empty();) {
    const auto& [segment, geometry, tiles, draw, opensDraw, closesDraw] = left.front();
    left = left.subspan(1);
    prefetchDraws(left);
    binner.setDraw(draw);
    if (geometry == nullptr) {
      binner.addClear(tiles.clear->box, segment.view.value_or(0));
      continue;
    }

    const SubjectScope scope(tiles.origin, "shade primitives");
    const uint32_t entriesBefore = binner.added();
    worker.run(*geometry, segment);
    // The fragment kernels' tables are filled here, in parallel, unless all of the draw has proved invisible.
    const bool isInvisible = closesDraw && binner.added() == entriesBefore;
    if (!opensDraw || isInvisible) continue;
    if (tiles.quadTable != nullptr) tiles.plan->shadeQuads->prepare(&geometry->constants, tiles.quadTable);
    if (tiles.vectorTable != nullptr) tiles.plan->shadeVectors->prepare(&geometry->constants, tiles.vectorTable);
    if (tiles.coarseTable != nullptr) tiles.plan->shadeCoarse->prepare(&geometry->constants, tiles.coarseTable);
  }
  binner.endJob();
}

void GeometryJobs::collect(uint32_t limit, Bins& bins) {
  runs_.clear();
  captured_.clear();
  for (uint32_t index = first_; index < limit; ++index) {
    GeometryResults& results = jobs_[index].results;
    runs_.push_back(&results.runs);
    for (const auto& [total, counted] : results.counted) addTo(*total, counted);
    for (CapturedPrimitives& primitives : results.captured) {
      primitives.place();
      captured_.push_back(&primitives);
    }
  }
  bins.gather(device_, grid_, runs_);
  if (captured_.empty()) return;
  const TraceSpan span("feedback", captured_.size());
  parallelFor(device_, feedbackPace_, static_cast<uint32_t>(captured_.size()),
              [&](uint32_t index, uint32_t /*slot*/) { captured_[index]->write(); });
}

}  // namespace pumice::rast
