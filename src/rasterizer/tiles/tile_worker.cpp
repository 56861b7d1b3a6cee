#include "rasterizer/tiles/tile_worker.hpp"

#include <algorithm>
#include <utility>

#include "util/prefetch.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

/// Fragments that are tested after shading wait only briefly, so that their depth can reject those that follow.
constexpr uint32_t kLateTestLimitBytes = 1024;
constexpr size_t kRunsAhead = 16;
/// A row of empty tiles is cut after so many, and more entries than this are not worth a look for their bounding box.
constexpr uint32_t kMaxJoinedTiles = 32;
constexpr uint32_t kMaxEntriesOfSparseTile = 48;

}  // namespace

bool TileJob::joinsTileBefore(uint32_t tile) const {
  const uint32_t column = tile % targets.grid.columns;
  const bool needsPlanes = (targets.toSpread & targets.keptAt(endsPass)) != 0;
  return fastPaths && !needsPlanes && column % kMaxJoinedTiles != 0 &&
         column > static_cast<uint32_t>(targets.grid.area.minX / kTileWidth) && bins.entryCount(tile) == 0 &&
         bins.entryCount(tile - 1) == 0;
}

/// Loading and storing a whole tile takes far longer than a few small triangles do.
void TileWorker::fitArea(const TileJob& job, uint32_t tile) {
  const uint32_t entries = job.bins.entryCount(tile);
  if (entries == 0) {
    uint32_t joined = 0;
    while (job.joinsTileBefore(tile + joined + 1)) ++joined;
    return memory_.widenBy(joined);
  }
  const bool needsWholeTile = (job.targets.toClear | job.targets.toSpread | job.targets.resolvedAt(job.endsPass)) != 0;
  if (!job.fastPaths || needsWholeTile || entries > kMaxEntriesOfSparseTile) return;
  PixelBox bounds{INT32_MAX, INT32_MAX, 0, 0};
  for (const Bins::Part& part : job.bins.parts()) {
    for (const BinRun& run : part.runsOf(tile)) {
      for (const BinEntry entry : std::span(job.heap.at<BinEntry>(run.entries), run.count)) {
        const AttachmentClear* const clear = job.draws[entry.draw].clear;
        const PixelBox box = clear != nullptr ? clear->box : job.heap.at<Triangle>(entry.triangle)->box();
        bounds = {std::min(bounds.minX, box.minX), std::min(bounds.minY, box.minY), std::max(bounds.maxX, box.maxX),
                  std::max(bounds.maxY, box.maxY)};
      }
    }
  }
  memory_.narrowTo(bounds);
}

void TileWorker::run(const TileJob& job, uint32_t tile) {
  memory_.begin(job.targets, tile);
  fitArea(job, tile);
  queue_.discard();
  const PixelBox& box = memory_.tileBox();
  coverage_ = {job.heap.base(), batch_.data(), memory_.planes(),   &scratch_, queue_.stamps(), 0,
               box.minX,        box.minY,      box.maxY - box.minY};
  shading_ = {.heap = job.heap.base(),
              .planes = memory_.planes(),
              .tileX = box.minX,
              .tileY = box.minY,
              .layer = memory_.layer(),
              .view = job.targets.viewMask != 0 ? memory_.layer() : 0};

  uint32_t count = 0;
  for (const Bins::Part& part : job.bins.parts()) {
    const std::span<const BinRun> runs = part.runsOf(tile);
    for (size_t i = 0; i < runs.size(); ++i) {
      if (i + kRunsAhead < runs.size()) __builtin_prefetch(job.heap.at<BinEntry>(runs[i + kRunsAhead].entries));
      for (const BinEntry entry : std::span(job.heap.at<BinEntry>(runs[i].entries), runs[i].count)) {
        batch_[count++] = entry;
        if (count == kBatchEntries) runBatch(job, std::exchange(count, 0));
      }
    }
  }
  runBatch(job, count);
  drain();
  counts_.flush();
  memory_.finish(job.endsPass);
}

void TileWorker::runBatch(const TileJob& job, uint32_t count) {
  for (uint32_t i = 0; i < std::min(count, kEntriesAhead); ++i) {
    prefetchBytes(job.heap.at<Triangle>(batch_[i].triangle), sizeof(Triangle));
  }
  coverage_.entry = 0;
  coverage_.entryLimit = count * sizeof(BinEntry);
  while (coverage_.entry != coverage_.entryLimit) {
    const BinEntry* const next = &batch_[coverage_.entry / sizeof(BinEntry)];
    __builtin_prefetch(job.draws.data() + std::min<size_t>(next[kEntriesAhead].draw, job.draws.size()));
    coverage_.draw = next->draw;
    const TileDraw& draw = job.draws[coverage_.draw];
    if (draw.clear != nullptr) {
      drain();
      memory_.clear(*draw.clear);
      coverage_.entry += sizeof(BinEntry);
    } else {
      cover(draw);
    }
  }
}

void TileWorker::cover(const TileDraw& draw) {
  const FragmentPlan& plan = *draw.plan;
  coverage_.stampLimit = plan.testsInShader ? kLateTestLimitBytes : StampQueue::kLimitBytes;
  if (const TileDraw* last = queue_.lastDraw(); last != nullptr) {
    // Tests that wait in the queue must see the tile as it is before this draw's, and leave it as those expect it.
    // So must shaders that read it.
    const bool waitsOnTests = last != &draw && (last->plan->testsInShader || last->plan->readsTile);
    if (waitsOnTests || last->plan->samples != plan.samples || queue_.bytes() > coverage_.stampLimit) drain();
  }
  const AttachmentMask tested = plan.used & ~kColorAttachments;
  if (!memory_.holds(tested)) memory_.acquire(tested);
  memory_.markWritten(plan.written & tested);

  const SubjectScope scope(draw.origin);
  coverage_.stampBytes = queue_.bytes();
  plan.coverage->run(draw.state, &coverage_);
  queue_.append(draw, coverage_.stampBytes);
  if (draw.counters != nullptr) counts_.add(draw.counters, coverage_.samplesPassed, 0);
}

}  // namespace pumice::rast
