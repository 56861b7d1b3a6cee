#pragma once

#include <vector>

#include "compiler/cache/entry.hpp"
#include "compiler/spirv/describe.hpp"

namespace pumice::fuzz {

/// An entry for each of the module's entry points. Throws what the compiler throws.
inline std::vector<cache::Entry> compileAll(const spirv::Module& module) {
  std::vector<cache::Entry> entries;
  for (const spirv::EntryPointReport& entry : spirv::entryPoints(module)) {
    const spirv::Options options{.entryPoint = entry.name, .stage = entry.stage};
    entries.push_back(cache::compileEntry(module, options, {}));
    spirv::controlFlow(module, options, {});
  }
  return entries;
}

}  // namespace pumice::fuzz
