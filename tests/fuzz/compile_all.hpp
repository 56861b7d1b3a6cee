#pragma once

#include <vector>

#include "compiler/cache/entry.hpp"
#include "compiler/spirv/describe.hpp"

namespace pumice::fuzz {

inline constexpr uint32_t kAllChecks = (2U << static_cast<uint32_t>(Check::Printf)) - 1;

/// Two entries for each of the module's entry points, the second as under PUMICE_CHECK=all. Throws what the compiler
/// throws.
inline std::vector<cache::Entry> compileAll(const spirv::Module& module) {
  std::vector<cache::Entry> entries;
  for (const spirv::EntryPointReport& entry : spirv::entryPoints(module)) {
    const spirv::Options options{.entryPoint = entry.name, .stage = entry.stage};
    entries.push_back(cache::compileEntry(module, options, {}));
    entries.push_back(cache::compileEntry(module, options, {.checkBits = kAllChecks}));
    spirv::controlFlow(module, options, {});
  }
  return entries;
}

}  // namespace pumice::fuzz
