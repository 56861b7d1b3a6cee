#include "rasterizer/draw/draw_queue.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>

#include "util/log.hpp"
#include "util/prefetch.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kJobPrimitives = 2048;
constexpr uint32_t kSmallJobPrimitives = 100;
/// Even if each of a job's triangles covers every tile, it makes no more entries than this.
constexpr uint32_t kJobEntries = 1 << 20;
/// What a segment costs by itself, in primitives.
constexpr uint32_t kSegmentWeight = 24;
constexpr size_t kMaxSegments = 1 << 15;

void add(DrawCounters& total, const DrawCounters& part) {
  for (size_t i = 0; i < spirv::kMaxStreams; ++i) total.streams[i].generated += part.streams[i].generated;
  for (size_t i = 0; i < total.statistics.size(); ++i) total.statistics[i] += part.statistics[i];
}

void lowerTo(std::atomic<uint32_t>& value, uint32_t bound) {
  uint32_t old = value;
  while (bound < old && !value.compare_exchange_weak(old, bound)) {
  }
}

}  // namespace

DrawQueue::DrawQueue(Device& device)
    : device_(device), heap_(device.threads(), device.settings().debug(Debug::SmallHeap)), workers_(device.threads()) {}

DrawQueue::Worker& DrawQueue::worker(uint32_t index) {
  if (!workers_[index]) workers_[index] = std::make_unique<Worker>(heap_, device_.lanes());
  return *workers_[index];
}

void DrawQueue::begin(RenderTargets& targets) {
  targets_ = &targets;
  jobPrimitives_ = std::min(kJobEntries / std::max(targets.grid.tilesPerLayer(), 1U), kJobPrimitives);
  if (device_.settings().debug(Debug::SmallHeap)) {
    jobPrimitives_ = std::min(jobPrimitives_, kSmallJobPrimitives);
    heap_.shrink();
  }
  geometryDraws_.clear();
  tileDraws_.clear();
  segments_.clear();
  jobCount_ = 0;
  emptyHeap();
}

void DrawQueue::emptyHeap() {
  bins_.clear();
  heap_.reset();
  for (const auto& worker : workers_) {
    if (worker) worker->geometry.cursor().reset();
  }
}

void DrawQueue::addClear(const AttachmentClear& clear, uint32_t layer) {
  static constexpr GeometryDraw kNoGeometry{};
  geometryDraws_.push_back(&kNoGeometry);
  tileDraws_.push_back({.clear = &clear});
  addSegment({.segment = {.view = layer}, .draw = static_cast<uint32_t>(tileDraws_.size() - 1)}, 0);
}

void DrawQueue::addDraw(const GeometryDraw& geometry, const TileDraw& tiles) {
  const auto draw = static_cast<uint32_t>(tileDraws_.size());
  geometryDraws_.push_back(&geometry);
  tileDraws_.push_back(tiles);
  const uint32_t views = targets_->viewMask;
  if (views == 0) splitView(draw, std::nullopt, true, true);
  for (uint32_t left = views; left != 0; left &= left - 1) {
    splitView(draw, std::countr_zero(left), left == views, std::has_single_bit(left));
  }
}

void DrawQueue::splitView(uint32_t draw, std::optional<uint32_t> view, bool isFirstView, bool isLastView) {
  const DrawCall& call = geometryDraws_[draw]->call;
  const DrawState& state = *geometryDraws_[draw]->constants.state;
  const PrimitiveShape shape = PrimitiveShape::of(state.topology, state.patchControlPoints);
  // The stipple of a line strip runs on from its start, so such a strip is not split.
  const bool isStippledStrip = state.stippled && shape.corners == 2 && shape.step == 1;
  const uint32_t amplification = std::min(geometryDraws_[draw]->plan->linkage->amplification(), jobPrimitives_);
  const uint32_t length = std::min(call.count, isStippledStrip ? ~0U : jobPrimitives_ / amplification * shape.step);
  const uint32_t primitives =
      std::min<uint64_t>(divideRoundingUp(uint64_t{length}, shape.step) * amplification, jobPrimitives_);
  const uint32_t instancesEach = call.instanceCount == 1 ? 1 : std::max(jobPrimitives_ / primitives, 1U);

  for (uint32_t instance = 0; instance < call.instanceCount && !device_.cancelled();) {
    const uint32_t instances = std::min(instancesEach, call.instanceCount - instance);
    for (DrawRange range{0, length};; range = range.next(state, call, length)) {
      const bool closesInstance = range.limit == call.count;
      addSegment({{range, instance, instances, view},
                  draw,
                  isFirstView && instance == 0 && range.first == 0,
                  isLastView && instance + instances == call.instanceCount && closesInstance},
                 primitives * instances);
      if (closesInstance) break;
    }
    instance += instances;
  }
}

void DrawQueue::addSegment(const QueuedSegment& segment, uint32_t weight) {
  if (segments_.size() == kMaxSegments) runJobs(false);
  if (jobCount_ == 0 || lastJobWeight_ + weight > jobPrimitives_) {
    if (jobs_.size() == jobCount_) jobs_.emplace_back();
    jobs_[jobCount_].writesMemory = false;
    jobs_[jobCount_++].firstSegment = static_cast<uint32_t>(segments_.size());
    lastJobWeight_ = 0;
  }
  segments_.push_back(segment);
  jobs_[jobCount_ - 1].limit = static_cast<uint32_t>(segments_.size());
  const GeometryPlan* const plan = geometryDraws_[segment.draw]->plan;
  jobs_[jobCount_ - 1].writesMemory |= plan != nullptr && plan->linkage->writesMemory;
  lastJobWeight_ += weight + kSegmentWeight;
}

void DrawQueue::finish(bool endsPass) {
  runJobs(endsPass);
  geometryDraws_.clear();
  tileDraws_.clear();
}

void DrawQueue::runJobs(bool endsPass) {
  // A job that finds the heap full is run again, with those that began after it. Stores and atomics would be repeated,
  // so where there are any, the heap gets room for all the jobs that can be under way.
  if (anyWritesMemory(0, jobCount_)) heap_.growFully();
  uint32_t first = 0;
  do {
    const uint32_t limit = runGeometry(first);
    if (device_.cancelled()) break;
    if (limit < jobCount_ && device_.settings().debug(Debug::Stats)) log("the geometry heap is full");
    if (limit == first && limit < jobCount_) {
      heap_.grow();
    } else {
      collect(first, limit);
      runTiles(endsPass && limit == jobCount_);
    }
    emptyHeap();
    first = limit;
  } while (first < jobCount_);
  segments_.clear();
  jobCount_ = 0;
}

uint32_t DrawQueue::runGeometry(uint32_t first) {
  if (first == jobCount_) return first;
  const TraceSpan span("geometry", jobCount_ - first);
  // Jobs are taken in order, so those that have been run when the heap fills are always the first ones.
  std::atomic<uint32_t> next = first;
  std::atomic<uint32_t> limit = jobCount_;
  device_.parallelFor(std::min(jobCount_ - first, device_.threads()), [&](uint32_t /*index*/, uint32_t thread) {
    while (!heap_.overBudget() && !device_.cancelled()) {
      const uint32_t job = next++;
      if (job >= limit) return;
      try {
        runJob(jobs_[job], worker(thread).geometry);
      } catch (const GeometryHeap::Full&) {
        lowerTo(limit, job);
      }
    }
  });
  if (anyWritesMemory(limit, std::min(next.load(), jobCount_))) throw std::bad_alloc();
  return std::min(next.load(), limit.load());
}

bool DrawQueue::anyWritesMemory(uint32_t first, uint32_t limit) const {
  return first < limit && std::any_of(jobs_.begin() + first, jobs_.begin() + limit, std::mem_fn(&Job::writesMemory));
}

/// Another thread recorded the draws, and a small one takes about as long as fetching what it points to.
void DrawQueue::prefetchAfter(uint32_t draw) const {
  if (draw + 2 >= geometryDraws_.size()) return;
  const auto fetch = [](const void* data) { prefetchBytes(data, 128); };
  fetch(geometryDraws_[draw + 2]);
  fetch(geometryDraws_[draw + 1]->constants.bindings);
  fetch(geometryDraws_[draw + 1]->constants.attributes);
  fetch(tileDraws_[draw + 1].quadTable);
}

void DrawQueue::runJob(Job& job, GeometryWorker& worker) {
  Binner& binner = worker.binner();
  worker.beginJob(targets_->grid, job.results);
  for (const QueuedSegment& queued : std::span(segments_).subspan(job.firstSegment, job.limit - job.firstSegment)) {
    const GeometryDraw& geometry = *geometryDraws_[queued.draw];
    const TileDraw& tiles = tileDraws_[queued.draw];
    prefetchAfter(queued.draw);
    binner.setDraw(queued.draw);
    if (tiles.clear != nullptr) {
      binner.addClear(tiles.clear->box, queued.segment.view.value_or(0));
      continue;
    }

    const uint32_t entriesBefore = binner.added();
    worker.run(geometry, queued.segment);

    const bool unseen = queued.closesDraw && binner.added() == entriesBefore;
    if (!queued.opensDraw || unseen) continue;
    if (tiles.quadTable != nullptr) tiles.plan->shadeQuads->prepare(&geometry.constants, tiles.quadTable);
    if (tiles.vectorTable != nullptr) tiles.plan->shadeVectors->prepare(&geometry.constants, tiles.vectorTable);
  }
  binner.endJob();
}

void DrawQueue::collect(uint32_t first, uint32_t limit) {
  captured_.clear();
  for (Job& job : std::span(jobs_).subspan(first, limit - first)) {
    bins_.add(job.results.runs);
    for (const auto& counted : job.results.counted) add(*counted.first, counted.second);
    for (CapturedPrimitives& primitives : job.results.captured) {
      primitives.place();
      captured_.push_back(&primitives);
    }
  }
  bins_.sort();
  if (captured_.empty()) return;
  const TraceSpan span("feedback", captured_.size());
  device_.parallelFor(static_cast<uint32_t>(captured_.size()),
                      [&](uint32_t index, uint32_t /*thread*/) { captured_[index]->write(); });
}

void DrawQueue::runTiles(bool endsPass) {
  const TileGrid& grid = targets_->grid;
  const AttachmentMask cleared = targets_->toClear & (endsPass ? targets_->kept : targets_->present);
  if (cleared != 0 || (endsPass && targets_->resolved != 0)) {
    tileOrder_.clear();
    for (uint32_t layer = 0; layer < grid.layers; ++layer) {
      if (targets_->viewMask != 0 && (targets_->viewMask >> layer & 1) == 0) continue;
      for (uint32_t row = grid.area.minY / kTileHeight; row < grid.rows; ++row) {
        for (uint32_t column = grid.area.minX / kTileWidth; column < grid.columns; ++column) {
          tileOrder_.push_back((layer * grid.rows + row) * grid.columns + column);
        }
      }
    }
  } else {
    tileOrder_ = bins_.tiles();
    std::ranges::sort(tileOrder_);
  }

  // Tiles with far more than their share go first, so that none of them is left to one thread at the end.
  uint64_t entries = 0;
  for (const uint32_t tile : bins_.tiles()) entries += bins_.entryCount(tile);
  const uint64_t heavy = entries / (uint64_t{8} * device_.threads());
  std::stable_partition(tileOrder_.begin(), tileOrder_.end(),
                        [&](uint32_t tile) { return bins_.entryCount(tile) > heavy; });

  const TraceSpan span("tiles", tileOrder_.size());
  const TileJob job{*targets_, heap_, bins_, tileDraws_, endsPass};
  device_.parallelFor(static_cast<uint32_t>(tileOrder_.size()),
                      [&](uint32_t index, uint32_t thread) { worker(thread).tiles.run(job, tileOrder_[index]); });
  targets_->toClear = 0;
}

}  // namespace pumice::rast
