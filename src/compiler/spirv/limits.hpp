// The front end's limits. Each lies far above what compilers write, and bounds the time, memory or stack that a
// module can demand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "util/deep_stack.hpp"
#include "util/error.hpp"

namespace pumice::spirv {

inline constexpr size_t kMaxModuleBytes = 256 << 20;
/// SPIR-V's own limit.
inline constexpr uint32_t kMaxIdBound = 4'194'303;
/// Of constructs and calls within each other, and of the types and constants that they name.
inline constexpr uint32_t kMaxDepth = 1024;
/// SPIR-V words of the reachable blocks, with every call inlined.
inline constexpr uint64_t kMaxInlinedWords = 16 << 20;
/// Scalars in one value, or in one private or function variable.
inline constexpr uint32_t kMaxScalars = 1 << 20;
/// Of the arrays that optimisation leaves one invocation.
inline constexpr uint64_t kMaxPrivateBytes = 4 << 20;
/// Of the translator's own records of values.
inline constexpr size_t kMaxScratchBytes = 512 << 20;

struct Shader;

/// Throws an Error if the shader declares or needs more than a stage may have.
void checkLimits(const Shader& shader);

/// Counts one level of recursion while it lives.
class Nested {
 public:
  explicit Nested(uint32_t& depth) : depth_(depth) {
    if (depth == kMaxDepth) fail("constructs, calls or definitions nest deeper than ", kMaxDepth);
    checkStack();
    ++depth;
  }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { --depth_; }

 private:
  uint32_t& depth_;
};

}  // namespace pumice::spirv
