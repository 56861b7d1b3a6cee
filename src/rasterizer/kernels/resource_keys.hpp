// Which formats, filters and the like a shader's kernels are specialised on, and the combinations met so far.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "rasterizer/kernels/resources.hpp"

namespace pumice::rast {

class ResourceKeys {
 public:
  /// Further images and samplers of one shader are reached through calls.
  static constexpr uint32_t kMaxSources = 64;
  /// Further combinations share one kernel, which bounds the time and memory that a shader can spend on compiling.
  static constexpr uint32_t kMaxCombinations = 256;

  struct Known {
    uint32_t word;  ///< An ImageKey or a SamplerKey.
    bool guessed;
  };

  /// `function` and `locations` must outlive it.
  ResourceKeys(const ir::Function& function, std::span<const DescriptorLocation> locations);

  ResourceKey keyFor(const Bindings& bindings);
  /// Of the image or the sampler of `operation`, which is one of the function's own instructions.
  std::optional<Known> lookUp(ResourceKey key, const ir::Inst& operation, bool isSampler) const;

 private:
  using Words = std::array<uint32_t, kMaxSources>;

  /// The image or the sampler of a descriptor.
  struct Source {
    uint32_t descriptor = 0;
    bool isSampler = false;
    /// What computes the element, if push constants and constants decide it. Otherwise any element may be meant.
    ir::Value element = ir::kNoValue;

    bool operator==(const Source&) const = default;
  };

  Source sourceOf(ir::Value operation, bool isSampler) const;
  void add(const Source& source);
  uint32_t read(const Bindings& bindings, const Source& source) const;
  std::optional<ResourceKey> find(const Words& words, uint32_t digest) const;

  const ir::Function& function_;
  std::span<const DescriptorLocation> locations_;
  std::vector<Source> sources_;

  std::mutex adding_;
  std::atomic<uint32_t> combinationCount_ = 0;
  std::array<uint32_t, kMaxCombinations> digests_{};  ///< Side by side, they are quick to search.
  std::array<std::unique_ptr<const Words>, kMaxCombinations> combinations_;
};

}  // namespace pumice::rast
