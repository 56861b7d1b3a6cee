// How a compute shader's invocations map to vectors and threads.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rasterizer/device/interleaving.hpp"
#include "util/settings.hpp"

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

/// In workgroups.
struct Dispatch {
  std::array<uint32_t, 3> base{};
  std::array<uint32_t, 3> count{};
};

/// What one step of a dispatch is. A shader whose invocations do not cooperate cannot tell where its workgroups end,
/// so it may run in strips instead: these fill every lane, and can lie along whichever axis suits its addresses.
enum class Tiling : uint32_t { StripsAlongX, StripsAlongY, Workgroups };

/// The axis of the dispatch along which steps follow one another.
constexpr uint32_t mainAxis(Tiling tiling) { return tiling == Tiling::StripsAlongY ? 1 : 0; }

class WorkgroupPlan {
 public:
  WorkgroupPlan(const spirv::Shader& shader, const Settings& settings);

  const std::array<uint32_t, 3>& size() const { return size_; }
  uint32_t lanes() const { return lanes_; }
  /// Subgroups meet at barriers, so each is a fiber, and the kernel runs one workgroup at a time.
  bool usesFibers() const { return usesFibers_; }

  /// The cheapest of those that are exact.
  Tiling tilingFor(const Dispatch& dispatch) const;
  /// In invocations, along the main axis and across it.
  std::array<uint32_t, 2> stripSize(Tiling tiling) const;
  uint32_t vectorsPerStep(Tiling tiling) const;
  /// Those that are exact, and may be faster than one vector after another.
  std::vector<Interleaving> interleavings(const spirv::Shader& shader, Tiling tiling) const;
  bool hasLoops() const { return hasLoops_; }
  /// In nanoseconds.
  double guessStepTime(Tiling tiling) const;

 private:
  std::array<uint32_t, 3> size_;
  uint32_t invocations_;
  uint32_t lanes_;
  bool usesFibers_;
  bool hasLoops_ = false;
  bool mayUseStrips_ = false;
  bool mayInterleave_ = false;
  bool mayTakeTurns_ = false;
  std::array<double, 3> costOfVector_{};  ///< By Tiling.
};

}  // namespace pumice::rast
