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

  /// The image or the sampler of a descriptor. Without an element, of whichever one the shader picks at run time.
  struct Subject {
    uint32_t descriptor = 0;
    bool isSampler = false;
    std::optional<uint32_t> element;

    bool operator==(const Subject&) const = default;
  };
  struct Known {
    uint32_t word;  ///< An ImageKey or a SamplerKey.
    bool guessed;
  };

  /// `locations` must outlive it.
  ResourceKeys(const ir::Function& function, std::span<const DescriptorLocation> locations);

  ResourceKey keyFor(const Bindings& bindings);
  std::optional<Known> lookUp(ResourceKey key, Subject subject) const;

 private:
  using Words = std::array<uint32_t, kMaxSources>;

  Subject canonical(Subject subject) const;
  void addSource(Subject subject);
  uint32_t read(const Bindings& bindings, const Subject& source) const;
  std::optional<ResourceKey> find(const Words& words, uint32_t digest) const;

  std::span<const DescriptorLocation> locations_;
  std::vector<Subject> sources_;

  std::mutex adding_;
  std::atomic<uint32_t> combinationCount_ = 0;
  std::array<uint32_t, kMaxCombinations> digests_{};  ///< Side by side, they are quick to search.
  std::array<std::unique_ptr<const Words>, kMaxCombinations> combinations_;
};

}  // namespace pumice::rast
