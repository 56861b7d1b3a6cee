// A compiled shader with the record of how it was made: what every cache holds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/spirv/compile.hpp"

namespace pumice::cache {

/// What a listing needs. It can be read without the rest.
struct Summary {
  Hash128 key;
  Hash128 build;
  Hash128 module;
  uint8_t stageBit = 0;  ///< The position of its VkShaderStageFlagBits, on which all builds agree.
  uint32_t instructions = 0;
  uint64_t compileNanoseconds = 0;
  std::string entryPoint;  ///< Any bytes, like `sourceName`.
  std::string sourceName;  ///< Empty if the module does not say.

  /// Nothing for a stage that only a later build has.
  std::optional<spirv::Stage> stage() const;
};

constexpr const char* stageName(std::optional<spirv::Stage> stage) { return stage ? nameOf(*stage) : "unknown"; }

struct PassRecord {
  std::string name;
  uint32_t instructions = 0;  ///< After it.
  uint64_t nanoseconds = 0;
};

/// A specialization constant that the application set.
struct ConstantRecord {
  uint64_t id = 0;
  std::string name;
  std::string value;
};

struct Entry {
  Summary summary;
  bool robustBuffers = false;
  std::vector<ConstantRecord> constants;
  std::vector<PassRecord> passes;
  spirv::Shader shader;
};

/// As spirv::compile.
Entry compileEntry(const spirv::Module& module, const spirv::Options& options, const Settings& settings,
                   passes::Observer* observer = nullptr);

}  // namespace pumice::cache
