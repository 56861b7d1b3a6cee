#include "rasterizer/draw/draw_queue.hpp"

#include <algorithm>
#include <bit>
#include <cassert>

#include "rasterizer/device/workers.hpp"

namespace pumice::rast {
namespace {

constexpr uint32_t kSmallJobPrimitives = 100;
/// Even if each of a job's triangles covers every tile, it makes no more entries than this.
constexpr uint32_t kJobEntries = 1 << 20;
constexpr size_t kMaxSegments = 1 << 15;

}  // namespace

DrawQueue::DrawQueue(Device& device) : device_(device), tiles_(device), meshes_(device), jobs_(device) {}

void DrawQueue::begin(RenderTargets& targets) {
  assert(history_ == nullptr && tileDraws_.empty());
  targets_ = &targets;
  flushes_ = 0;
  standardPrimitives_ =
      std::min(kJobEntries / std::max(targets.grid.tilesPerLayer(), 1U), PassHistory::kMaxJobPrimitives);
  if (device_.settings().debug(Debug::SmallHeap))
    standardPrimitives_ = std::min(standardPrimitives_, kSmallJobPrimitives);
}

void DrawQueue::chooseCuts(const void* firstProgram) {
  TileGrid& grid = targets_->grid;
  history_ = &histories_.find({grid.area, grid.layers, flushes_, firstProgram});
  const double work = history_->expectedTime(grid);
  const uint32_t threads = work < Pace::kBrief ? 1 : device_.workers().threadsFor(work);
  jobPrimitives_ = std::min(standardPrimitives_, history_->jobPrimitives(threads));
  // For tests, the height changes with each flush, from the least.
  const bool isSmall = device_.settings().debug(Debug::SmallHeap);
  grid = TileGrid::of(grid.area, grid.layers,
                      isSmall ? PassHistory::kLeastTileHeight << flushes_ % 3 : history_->tileHeight(grid, threads));
  ranInPart_ = false;
  restartJobs();
}

void DrawQueue::addClear(const AttachmentClear& clear, uint32_t layer) {
  if (history_ == nullptr) chooseCuts(nullptr);
  tileDraws_.push_back({.clear = &clear});
  addSegment(
      {.segment = {.view = layer}, .tiles = tileDraws_.back(), .draw = static_cast<uint32_t>(tileDraws_.size() - 1)},
      0);
}

void DrawQueue::addDraw(const GeometryDraw& geometry, const TileDraw& tiles) {
  if (history_ == nullptr) chooseCuts(geometry.plan->linkage);
  QueuedSegment segment{
      .geometry = &geometry, .tiles = tiles, .draw = static_cast<uint32_t>(tileDraws_.size()), .opensDraw = true};
  tileDraws_.push_back(tiles);
  const uint32_t views = targets_->viewMask;
  const auto split = [&](bool isFirstView, bool isLastView) {
    return geometry.plan->linkage->meshShader != nullptr ? splitMeshes(segment)
                                                         : splitView(segment, isFirstView, isLastView);
  };
  if (views == 0) split(true, true);
  for (uint32_t left = views; left != 0; left &= left - 1) {
    segment.segment.view = std::countr_zero(left);
    split(left == views, std::has_single_bit(left));
  }
}

void DrawQueue::splitView(QueuedSegment queued, bool isFirstView, bool isLastView) {
  const GeometryDraw& geometry = *queued.geometry;
  const DrawCall& call = geometry.call;
  const DrawState& state = *geometry.constants.state;
  const Linkage& linkage = *geometry.plan->linkage;
  // A vertex that two segments share is shaded in both. Where a query or the shaders could tell, the cuts must not
  // depend on the number of threads.
  const bool seesCuts = geometry.counters != nullptr || linkage.writesMemory || linkage.usesSubgroups;
  const uint32_t most = seesCuts ? standardPrimitives_ : jobPrimitives_;

  const PrimitiveShape shape = PrimitiveShape::of(state.topology, state.patchControlPoints);
  // The stipple of a line strip runs on from its start, so such a strip is not split.
  const bool isStippledStrip = state.stippled && shape.corners == 2 && shape.step == 1;
  const uint32_t amplification = std::min(linkage.amplification(), most);
  const uint32_t length = std::min(call.count, isStippledStrip ? ~0U : most / amplification * shape.step);
  const uint32_t primitives = std::min<uint64_t>(divideRoundingUp(uint64_t{length}, shape.step) * amplification, most);
  const uint32_t instancesEach = call.instanceCount == 1 ? 1 : std::max(most / primitives, 1U);

  Segment& segment = queued.segment;
  for (uint32_t instance = 0; instance < call.instanceCount && !device_.cancelled(); instance += segment.instances) {
    segment.firstInstance = instance;
    segment.instances = std::min(instancesEach, call.instanceCount - instance);
    for (segment.range = {0, length};; segment.range = segment.range.next(state, call, length)) {
      const bool closesInstance = segment.range.limit == call.count;
      queued.opensDraw = isFirstView && instance == 0 && segment.range.first == 0;
      queued.closesDraw = isLastView && instance + segment.instances == call.instanceCount && closesInstance;
      addSegment(queued, primitives * segment.instances);
      if (closesInstance) break;
    }
  }
}

void DrawQueue::splitMeshes(QueuedSegment& queued) {
  const uint32_t batches = MeshLauncher::batchesOf(*queued.geometry);
  for (uint32_t batch = 0; batch < batches && !device_.cancelled(); ++batch) {
    if (meshes_.isFull()) {
      runQueued(false, false);
      restartJobs();
      meshes_.reset();
    }
    std::span<const MeshGrid> grids;
    {
      const SubjectScope scope(queued.tiles.origin);
      grids = meshes_.launch(*queued.geometry, batch);
    }
    splitGrids(queued, grids);
  }
}

/// Workgroups share no vertices, so nothing can tell where they were cut.
void DrawQueue::splitGrids(QueuedSegment& queued, std::span<const MeshGrid> grids) {
  const uint32_t primitivesEach = queued.geometry->plan->linkage->amplification();
  const uint32_t most = std::max(jobPrimitives_ / primitivesEach, 1U);
  for (uint32_t next = 0; !grids.empty() && !device_.cancelled(); queued.opensDraw = false) {
    queued.segment.grids = grids.data();
    const uint32_t first = next;
    uint32_t taken = 0;
    while (taken < most && !grids.empty()) {
      const uint32_t count = std::min(most - taken, grids.front().size() - next);
      taken += count;
      next = (next + count) % grids.front().size();
      if (next == 0) grids = grids.subspan(1);
    }
    queued.segment.range = {first, first + taken};
    addSegment(queued, taken * primitivesEach);
  }
}

void DrawQueue::addSegment(const QueuedSegment& segment, uint32_t primitives) {
  const bool writesMemory = segment.geometry != nullptr && segment.geometry->plan->linkage->writesMemory;
  if (jobs_.segmentCount() == kMaxSegments || (writesMemory && !jobs_.isPreparedForSideEffects() && jobs_.hasBegun())) {
    runQueued(false, false);
    restartJobs();
  }
  if (writesMemory && !jobs_.isPreparedForSideEffects()) jobs_.prepareForSideEffects();
  jobs_.add(segment, primitives);
}

void DrawQueue::finish(bool endsPass) {
  if (history_ == nullptr) chooseCuts(nullptr);
  runQueued(endsPass, !ranInPart_);
  history_ = nullptr;
  tileDraws_.clear();
  meshes_.reset();
  ++flushes_;
}

void DrawQueue::runQueued(bool endsPass, bool isAll) {
  history_->noteGeometry(jobs_.weight());
  for (bool isLast = false; !isLast;) {
    isLast = jobs_.run(bins_);
    isAll &= isLast;
    tiles_.run({*targets_, jobs_.heap(), bins_, tileDraws_, endsPass && isLast, device_.fastPaths()}, *history_, isAll);
    targets_->toClear = targets_->toSpread = 0;
  }
  ranInPart_ = true;
}

}  // namespace pumice::rast
