// A draw as the tiles see it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/device/origin.hpp"
#include "rasterizer/state/draw_call.hpp"
#include "rasterizer/tiles/shading_rate.hpp"
#include "rasterizer/tiles/tile_memory.hpp"

namespace pumice::rast {

/// Counts the vectors that a kernel shades, and says when they pay for a faster one. That is compiled while the draw
/// goes on. Safe for any number of threads.
class ShadingLoad {
 public:
  /// One that draws little, or once, is spared the time to compile.
  static constexpr uint32_t kWorthAKernel = 1 << 12;
  static constexpr uint32_t kWorthLockstep = 1 << 15;

  /// It is called once with each of the two levels, in either order if two threads pass them at once.
  explicit ShadingLoad(std::function<void(uint32_t level)> reached) : reached_(std::move(reached)) {}

  void add(uint32_t vectors) {
    // Counting stops at the last level, as all threads share the count.
    if (vectors == 0 || count_.load(std::memory_order_relaxed) >= kWorthLockstep) return;
    const uint32_t before = count_.fetch_add(vectors, std::memory_order_relaxed);
    for (const uint32_t level : {kWorthAKernel, kWorthLockstep}) {
      if (before < level && before + vectors >= level) reached_(level);
    }
  }

 private:
  std::function<void(uint32_t)> reached_;
  std::atomic<uint32_t> count_ = 0;
};

/// What two fragments must have in common to be shaded one after the other, in the order of the API.
enum class Overlap : uint8_t { Sample, Pixel, Block };

/// How a draw's fragments are treated.
struct FragmentPlan {
  const backend::Kernel* coverage = nullptr;
  const backend::Kernel* shadeQuads = nullptr;  ///< Null if nothing is shaded.
  /// Faster where one triangle fills a vector. Null until the load shows that it is worth compiling.
  const backend::Kernel* shadeVectors = nullptr;
  /// Of packed quads, and of vectors that one triangle fills. Null if no faster kernel is wanted.
  ShadingLoad* quadLoad = nullptr;
  ShadingLoad* vectorLoad = nullptr;
  /// These serve fragments of several pixels, if it may have any.
  std::optional<ShadingRates> rates;
  const backend::Kernel* shadeCoarse = nullptr;
  ShadingLoad* coarseLoad = nullptr;

  uint32_t samples = 1;
  AttachmentMask used = 0;
  AttachmentMask written = 0;
  bool perSample = false;
  bool hides = false;        ///< Its fragments leave nothing of earlier ones' colours.
  bool canBeHidden = false;  ///< Its shading has no effect but colours.
  bool testsInShader = false;
  bool readsTile = false;  ///< As input attachments.
  Overlap overlap = Overlap::Sample;
};

struct TileDraw {
  const AttachmentClear* clear;  ///< If it is a clear and not a draw.
  const FragmentPlan* plan;
  const DrawState* state;
  void* quadTable;
  void* vectorTable;
  void* coarseTable;
  DrawCounters* counters;
  const Origin* origin;  ///< Null unless a tool looks at the threads.
};

/// One thread's share of what queries count. It reaches their counters once a tile, since all threads share those.
class FragmentCounts {
 public:
  void add(DrawCounters* counters, uint64_t samplesPassed, uint64_t invocations) {
    if (counters != counters_) flush();
    counters_ = counters;
    samplesPassed_ += samplesPassed;
    invocations_ += invocations;
  }

  void flush() {
    if (counters_ == nullptr) return;
    std::atomic_ref(counters_->samplesPassed).fetch_add(samplesPassed_, std::memory_order_relaxed);
    std::atomic_ref((*counters_)[Statistic::FragmentInvocations]).fetch_add(invocations_, std::memory_order_relaxed);
    *this = {};
  }

 private:
  DrawCounters* counters_ = nullptr;
  uint64_t samplesPassed_ = 0;
  uint64_t invocations_ = 0;
};

}  // namespace pumice::rast
