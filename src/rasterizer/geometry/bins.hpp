// Bins: for each tile, what touches it, in the order of the API.
//
// The jobs' runs are sorted by tile with a counting sort. Many runs are sorted in parallel, in parts that each take
// consecutive jobs. The parts are never joined: a tile reads its bin in each, in turn.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "rasterizer/device/pace.hpp"
#include "rasterizer/geometry/binner.hpp"

namespace pumice::rast {

class Device;

class Bins {
 public:
  /// The runs of some consecutive jobs.
  class alignas(64) Part {
   public:
    std::span<const BinRun> runsOf(uint32_t tile) const;

   private:
    friend class Bins;
    struct Bin {
      uint32_t runLimit = 0;  ///< In `sorted_`.
      uint32_t runCount = 0;
      uint32_t entryCount = 0;
    };

    void sort(const TileGrid& grid, std::span<const JobRuns* const> jobs);

    ZeroedArray<Bin> bins_;
    std::vector<uint32_t> tiles_;  ///< Those with entries.
    std::vector<BinRun> sorted_;
  };

  /// Replaces all that it held. The jobs are in order.
  void gather(Device& device, const TileGrid& grid, std::span<const JobRuns* const> jobs);

  std::span<const Part> parts() const { return std::span(parts_).first(partCount_); }
  /// Gives the tiles that have entries, in rising order.
  void listTiles(std::vector<uint32_t>& tiles) const;
  uint32_t entryCount(uint32_t tile) const;

 private:
  std::vector<Part> parts_;  ///< Those past `partCount_` keep their memory for later.
  size_t partCount_ = 0;
  Pace pace_{Pace::Kind::Steady, 10};  ///< For one run.
};

}  // namespace pumice::rast
