// A SPIR-V module, checked and indexed once, so that compiling an entry point costs only what that entry point uses.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "util/hash.hpp"

namespace pumice::spirv {

class ModuleIndex;

/// Immutable: any number of threads may compile from one.
class Module {
 public:
  /// Copies the code, which may be of either byte order. Throws an Error if it is malformed.
  explicit Module(std::span<const std::byte> code);
  Module(Module&& other) noexcept;
  Module& operator=(Module&& other) noexcept;
  ~Module();

  /// Of the words, in the host's byte order.
  Hash128 hash() const { return hash_; }
  /// If not, Options::subgroupSize makes no difference to its shaders.
  bool dependsOnSubgroupSize() const;
  const ModuleIndex& index() const { return *index_; }

 private:
  std::unique_ptr<const ModuleIndex> index_;
  Hash128 hash_;
};

}  // namespace pumice::spirv
