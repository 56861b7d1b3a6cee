// Seeded memory for a kernel to run on, and the comparison of a back end with the reference.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/backend/kernel.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::test {

struct Program {
  ir::Function function;
  uint32_t fibers = 1;
  bool lockstep = false;
  bool takesTurns = false;
};

/// Words and double words on which arithmetic tends to go wrong, as integers or as floats.
std::span<const uint32_t> awkwardWords();
std::span<const uint64_t> awkwardDoubleWords();

/// Those that this CPU can run.
std::vector<Backend> supportedBackends();
/// With every check on.
Settings checkedSettings(Backend backend);

/// `Work` points to kRegions regions of kRegionBytes. `Constants` points to a Callable that turns its two arguments
/// a and b into the results 3a + b and a ^ b, and then to words. All start as a seeded mix of small, awkward and
/// random words.
class Testbed {
 public:
  static constexpr uint32_t kRegionBytes = 4096;
  static constexpr uint32_t kRegions = 10;
  static constexpr uint32_t kRegionWords = kRegionBytes / 4;
  static constexpr uint32_t kConstantBytes = 256;

  explicit Testbed(uint64_t seed = 0);

  /// What each run starts from.
  std::span<uint32_t> initial() { return initial_; }

  std::vector<uint32_t> runReference(const Program& program, uint32_t lanes);
  std::vector<uint32_t> run(const Program& program, const Settings& settings, backend::KernelOptions options = {});

  /// Empty if the back end leaves the same memory as the reference; otherwise the first words that differ, or why it
  /// did not compile. Throws IllDefined.
  std::string mismatch(const Program& program, const Settings& settings);

 private:
  std::span<std::byte> restoreWork();
  std::vector<uint32_t> readWork() const;

  AlignedMemory constants_;
  AlignedMemory work_;
  std::vector<uint32_t> initial_;
};

}  // namespace pumice::test
