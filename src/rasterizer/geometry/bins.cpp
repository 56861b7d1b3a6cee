#include "rasterizer/geometry/bins.hpp"

#include <algorithm>

#include "rasterizer/device/job.hpp"

namespace pumice::rast {
namespace {

/// Each part costs every tile a look, so there are few, and none that is quicker to sort than to hand over.
constexpr size_t kMaxParts = 16;
constexpr size_t kLeastRunsInPart = 1024;

}  // namespace

void Bins::Part::sort(std::span<const JobRuns* const> jobs) {
  const auto forEachRun = [jobs](const auto& visit) {
    for (const JobRuns* job : jobs) {
      for (const std::span<BinRun> runs : *job) std::ranges::for_each(runs, visit);
    }
  };
  for (const uint32_t tile : tiles_) bins_[tile] = {};
  tiles_.clear();
  forEachRun([this](const BinRun& run) {
    if (run.tile >= bins_.size()) bins_.resize(2 * size_t{run.tile} + 1);
    Bin& bin = bins_[run.tile];
    if (bin.runCount++ == 0) tiles_.push_back(run.tile);
    bin.entryCount += run.count;
  });
  // Each bin's limit starts as its first place, and moves on as its runs are put there.
  uint32_t total = 0;
  for (const uint32_t tile : tiles_) {
    bins_[tile].runLimit = total;
    total += bins_[tile].runCount;
  }
  if (sorted_.size() < total) sorted_.resize(total);
  forEachRun([this](const BinRun& run) { sorted_[bins_[run.tile].runLimit++] = run; });
}

std::span<const BinRun> Bins::Part::runsOf(uint32_t tile) const {
  const Bin bin = binOf(tile);
  return std::span(sorted_).subspan(bin.runLimit - bin.runCount, bin.runCount);
}

void Bins::gather(Device& device, std::span<const JobRuns* const> jobs) {
  size_t runCount = 0;
  for (const JobRuns* job : jobs) {
    for (const std::span<BinRun> runs : *job) runCount += runs.size();
  }
  partCount_ =
      std::max<size_t>(std::min({runCount / kLeastRunsInPart, jobs.size(), size_t{device.threads()}, kMaxParts}), 1);
  if (parts_.size() < partCount_) parts_.resize(partCount_);
  if (partCount_ == 1) return parts_[0].sort(jobs);

  const auto sortPart = [&](uint64_t part, uint64_t limit, uint32_t /*slot*/) {
    const size_t first = jobs.size() * part / partCount_;
    parts_[part].sort(jobs.subspan(first, jobs.size() * limit / partCount_ - first));
  };
  const double runsInPart = static_cast<double>(runCount) / static_cast<double>(partCount_);
  Job(device, {.pace = pace_, .unitsPerItem = runsInPart, .name = "gather bins"}, sortPart).finish(partCount_);
}

void Bins::listTiles(std::vector<uint32_t>& tiles) const {
  if (partCount_ == 1) {
    tiles = parts_[0].tiles_;
    std::ranges::sort(tiles);
    return;
  }
  tiles.clear();
  size_t limit = 0;
  for (const Part& part : parts()) limit = std::max(limit, part.bins_.size());
  for (uint32_t tile = 0; tile < limit; ++tile) {
    if (std::ranges::any_of(parts(), [&](const Part& part) { return part.binOf(tile).runCount != 0; }))
      tiles.push_back(tile);
  }
}

uint32_t Bins::entryCount(uint32_t tile) const {
  uint32_t count = 0;
  for (const Part& part : parts()) count += part.binOf(tile).entryCount;
  return count;
}

}  // namespace pumice::rast
