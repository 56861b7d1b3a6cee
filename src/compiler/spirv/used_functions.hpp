// Only used functions are emitted. A work list starts at the entry point and follows the calls of reachable blocks,
// so the rest of the module costs a pipeline nothing. It also finds, before any work is done, how large the shader
// will be once it is inlined.
#pragma once

#include <vector>

#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

struct Usage {
  std::vector<Id> variables;  ///< Each global that a reachable block names, at least once.
  std::vector<Id> blocks;     ///< The labels of the reachable blocks.
  uint32_t functions = 0;
  uint64_t inlinedWords = 0;
};

/// Fails on recursion, and above kMaxInlinedWords.
Usage findUsedFunctions(Context& c, uint32_t entryFunction);

}  // namespace pumice::spirv
