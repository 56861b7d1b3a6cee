// A view of one instruction whose word count is known to lie within its module. Every operand is read with a check.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string_view>

#include "compiler/spirv/grammar.hpp"
#include "util/error.hpp"

namespace pumice::spirv {

using Id = uint32_t;

class Instruction {
 public:
  Instruction() = default;
  explicit Instruction(const uint32_t* words) : words_(words) {}

  explicit operator bool() const { return words_ != nullptr; }
  bool operator==(const Instruction&) const = default;
  const uint32_t* data() const { return words_; }
  spv::Op op() const { return static_cast<spv::Op>(words_[0] & spv::OpCodeMask); }
  uint32_t size() const { return words_[0] >> spv::WordCountShift; }
  bool isExtended() const { return op() == spv::OpExtInst || op() == spv::OpExtInstWithForwardRefsKHR; }
  const OpGrammar& grammar() const { return grammarOf(op()); }
  Instruction next() const { return Instruction(words_ + size()); }

  /// Word 0 is the opcode's own.
  uint32_t operator[](uint32_t word) const {
    if (word >= size()) fail("an operand is missing");
    return words_[word];
  }
  std::span<const uint32_t> from(uint32_t word) const { return {words_ + std::min(word, size()), words_ + size()}; }
  std::span<const Id> leadingIds() const {
    const OpGrammar& row = grammar();
    const auto operands = from(row.firstOperand());
    return operands.first(std::min<size_t>(operands.size(), row.leadingIds));
  }
  std::string_view string(uint32_t word) const {
    const auto words = from(word);
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
    const size_t length = bytes.find('\0');
    if (length == std::string_view::npos) fail("a string has no end");
    return bytes.substr(0, length);
  }

 private:
  const uint32_t* words_ = nullptr;
};

[[noreturn]] inline void unsupported() { fail("it is not supported"); }

}  // namespace pumice::spirv
