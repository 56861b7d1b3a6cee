// Runs IR as it is written, one instruction and one lane at a time. It shares only `ir::evaluate` with the compiler,
// so it judges the builder, the passes and the lowering as well as the back ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "compiler/ir/function.hpp"

namespace pumice::test {

/// The program has no single right result: it races, does not end, strays from its memory or stores an undefined value.
class IllDefined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Launch {
  uint32_t lanes = 16;
  uint32_t fibers = 1;
  std::span<const std::byte> constants;
  std::span<std::byte> work;
};

void runReference(const ir::Function& function, const Launch& launch);

}  // namespace pumice::test
