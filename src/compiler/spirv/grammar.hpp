// What SPIR-V's grammar says of each opcode and enumerant. generate_grammar.py writes the definitions.
#pragma once

#include <cstdint>

namespace pumice::spirv {

/// The chapter of the specification that an instruction stands in.
enum class Family : uint8_t {
  Other,
  Annotation,
  Arithmetic,
  Atomic,
  Bit,
  Composite,
  Constant,
  Conversion,
  Derivative,
  Image,
  Memory,
  RayQuery,
  Relational,
  Subgroup,
  Type,
};

struct OpGrammar {
  const char* name;
  Family family = Family::Other;
  bool hasType = false;
  bool hasResult = false;
  uint16_t leadingIds = 0;  ///< At most this many operands after the result are certain to be ids.

  uint32_t firstOperand() const { return 1 + (hasType ? 1 : 0) + (hasResult ? 1 : 0); }
};

const OpGrammar& grammarOf(uint32_t opcode);
/// Of an enumerant that the headers do not have.
inline constexpr const char* kUnknownName = "Unknown";

const char* nameOfBuiltIn(uint32_t value);
const char* nameOfCapability(uint32_t value);
const char* nameOfStorageClass(uint32_t value);
const char* nameOfExecutionMode(uint32_t value);

}  // namespace pumice::spirv
