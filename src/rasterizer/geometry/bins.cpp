#include "rasterizer/geometry/bins.hpp"

#include <algorithm>
#include <iterator>

#include "rasterizer/device/job.hpp"

namespace pumice::rast {
namespace {

/// Each part costs every tile a look, so there are few, and none that is quicker to sort than to hand over.
constexpr size_t kMaxParts = 16;
constexpr size_t kLeastRunsInPart = 1024;

}  // namespace

void Bins::Part::sort(const TileGrid& grid, std::span<const JobRuns* const> jobs) {
  const auto forEachRun = [jobs](const auto& visit) {
    for (const JobRuns* job : jobs) {
      for (const std::span<BinRun> runs : *job) std::ranges::for_each(runs, visit);
    }
  };
  for (const uint32_t tile : tiles_) bins_[tile] = {};
  tiles_.clear();
  bins_.reserve(grid.tileCount());
  forEachRun([this](const BinRun& run) {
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
  const Bin bin = bins_[tile];
  return std::span(sorted_).subspan(bin.runLimit - bin.runCount, bin.runCount);
}

void Bins::gather(Device& device, const TileGrid& grid, std::span<const JobRuns* const> jobs) {
  size_t runCount = 0;
  for (const JobRuns* job : jobs) {
    for (const std::span<BinRun> runs : *job) runCount += runs.size();
  }
  partCount_ =
      std::max<size_t>(std::min({runCount / kLeastRunsInPart, jobs.size(), size_t{device.threads()}, kMaxParts}), 1);
  if (parts_.size() < partCount_) parts_.resize(partCount_);
  if (partCount_ == 1) return parts_[0].sort(grid, jobs);

  const auto sortPart = [&](uint64_t part, uint64_t limit, uint32_t /*slot*/) {
    const size_t first = jobs.size() * part / partCount_;
    parts_[part].sort(grid, jobs.subspan(first, jobs.size() * limit / partCount_ - first));
  };
  const double runsInPart = static_cast<double>(runCount) / static_cast<double>(partCount_);
  Job(device, {.pace = pace_, .unitsPerItem = runsInPart, .name = "gather bins"}, sortPart).finish(partCount_);
}

void Bins::listTiles(std::vector<uint32_t>& tiles) const {
  tiles.clear();
  for (size_t index = 0; index < partCount_; ++index) {
    const auto isInNoEarlierPart = [&](uint32_t tile) {
      return std::ranges::all_of(parts().first(index),
                                 [&](const Part& part) { return part.bins_[tile].runCount == 0; });
    };
    std::ranges::copy_if(parts_[index].tiles_, std::back_inserter(tiles), isInNoEarlierPart);
  }
  std::ranges::sort(tiles);
}

uint32_t Bins::entryCount(uint32_t tile) const {
  uint32_t count = 0;
  for (const Part& part : parts()) count += part.bins_[tile].entryCount;
  return count;
}

}  // namespace pumice::rast
