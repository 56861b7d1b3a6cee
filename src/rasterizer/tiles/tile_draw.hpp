// A draw as the tiles see it.
#pragma once

#include <atomic>
#include <cstdint>

#include "compiler/backend/kernel.hpp"
#include "rasterizer/state/draw_call.hpp"
#include "rasterizer/tiles/tile_memory.hpp"

namespace pumice::rast {

/// How many vectors a variant has shaded: of packed quads, and of one triangle each.
struct ShadingLoad {
  /// So many pay for any kernel. Counting stops there, as all threads share the counts.
  static constexpr uint32_t kEnough = 1 << 15;

  static void add(std::atomic<uint32_t>& count, uint32_t vectors) {
    if (vectors != 0 && count.load(std::memory_order_relaxed) < kEnough)
      count.fetch_add(vectors, std::memory_order_relaxed);
  }

  std::atomic<uint32_t> packed = 0;
  std::atomic<uint32_t> whole = 0;
};

/// How a draw's fragments are treated.
struct FragmentPlan {
  const backend::Kernel* coverage = nullptr;
  const backend::Kernel* shadeQuads = nullptr;  ///< Null if nothing is shaded.
  /// Faster where one triangle fills a vector. Null until the load shows that it is worth compiling.
  const backend::Kernel* shadeVectors = nullptr;
  ShadingLoad* load = nullptr;  ///< Null if nothing is shaded.

  uint32_t samples = 1;
  AttachmentMask used = 0;
  AttachmentMask written = 0;
  bool perSample = false;
  bool hides = false;        ///< Its fragments leave nothing of earlier ones' colours.
  bool canBeHidden = false;  ///< Its shading has no effect but colours.
  bool testsInShader = false;
};

struct TileDraw {
  const AttachmentClear* clear;  ///< If it is a clear and not a draw.
  const FragmentPlan* plan;
  const DrawState* state;
  void* quadTable;
  void* vectorTable;
  DrawCounters* counters;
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
