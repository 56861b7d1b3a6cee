// What tools show of a module. All names are the module's own bytes. Each function throws an Error on a malformed one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/spirv/compile.hpp"

namespace pumice::spirv {

struct EntryPointReport {
  std::string name;
  Stage stage;
};

/// Those of the stages that we have, sorted by name.
std::vector<EntryPointReport> entryPoints(const Module& module);

/// The file that the first OpSource names, if any.
std::string sourceName(const Module& module);

struct SpecConstantReport {
  enum class Kind : uint8_t { Bool, Signed, Unsigned, Float };

  uint32_t id;
  std::string name;
  Kind kind;
  uint32_t bits;  ///< 32 for a boolean.
};

/// Sorted by id.
std::vector<SpecConstantReport> specConstants(const Module& module);

struct BlockReport {
  uint32_t id;
  std::vector<uint32_t> successors;
  bool reachable;
};

struct FunctionReport {
  std::string name;
  std::vector<BlockReport> blocks;  ///< The entry block comes first.
};

/// Every function of the module, with the blocks that the entry point reaches under its specialization.
std::vector<FunctionReport> controlFlow(const Module& module, const Options& options, const Settings& settings);

}  // namespace pumice::spirv
