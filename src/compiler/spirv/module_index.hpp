// Where everything in a module is: ids, decorations, entry points, functions and blocks. Building it checks the
// module's structure in one pass; what an instruction means is checked only if it is translated.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/spirv/instruction.hpp"

namespace pumice::spirv {

inline constexpr uint32_t kNone = ~uint32_t{0};
/// Before a module's first instruction.
inline constexpr uint32_t kHeaderWords = 5;

enum class IdKind : uint8_t { Other, Type, Constant, Variable, Function, Label, Local, GlslSet, DebugSet, IgnoredSet };

/// Whether it is a set of extended instructions that compute nothing.
constexpr bool isNonSemantic(IdKind kind) { return kind == IdKind::DebugSet || kind == IdKind::IgnoredSet; }

enum IdFlag : uint8_t { kNoContraction = 1, kHasFastMathMode = 2 };

struct IdInfo {
  uint32_t definition = 0;  ///< The word at which its instruction starts.
  /// Its place among the types, the constants and variables, the functions, or its function's blocks or locals.
  uint32_t index = 0;
  uint32_t function = kNone;  ///< Of a label or a local.
  uint32_t firstAnnotation = kNone;
  IdKind kind = IdKind::Other;
  uint8_t flags = 0;
};

/// A decoration of an id or of one of its members, its name, or an execution mode.
struct Annotation {
  static constexpr uint32_t kName = kNone;
  static constexpr uint32_t kExecutionMode = kNone - 1;

  uint32_t decoration;
  uint32_t member;  ///< kNone for the id itself.
  Instruction instruction;
  uint32_t firstOperand;
  uint32_t next;

  uint32_t operand(uint32_t n = 0) const { return instruction[firstOperand + n]; }
};

struct Block {
  Id label = 0;
  Instruction first;  ///< After the label.
  Instruction merge;  ///< Null without one.
  Instruction terminator;
  uint32_t firstReference = 0;
  uint32_t endReference = 0;
  uint32_t predecessors = 0;
  bool hasPhis = false;
};

struct FunctionInfo {
  Instruction definition;
  uint32_t firstBlock = 0;
  uint32_t blockCount = 0;
  uint32_t localCount = 0;
  /// It has several returns, or one inside a construct.
  bool returnsEarly = false;
};

struct EntryPoint {
  std::string_view name;
  uint32_t model;
  Id function;
  std::span<const Id> interface;
};

class ModuleIndex {
 public:
  explicit ModuleIndex(std::vector<uint32_t> words);

  const IdInfo& info(Id id) const {
    if (id >= ids_.size() || ids_[id].definition == 0) fail("%", id, " is not defined");
    return ids_[id];
  }
  Instruction definition(Id id) const { return Instruction(&words_[info(id).definition]); }

  template <typename Visit>
  void forEachAnnotation(Id id, const Visit& visit) const {
    for (uint32_t at = info(id).firstAnnotation; at != kNone; at = annotations_[at].next) visit(annotations_[at]);
  }
  const Annotation* findAnnotation(Id id, uint32_t decoration) const;
  bool isDecorated(Id id, spv::Decoration decoration) const { return findAnnotation(id, decoration) != nullptr; }
  std::optional<uint32_t> decoration(Id id, spv::Decoration decoration) const;
  /// Empty without an OpName.
  std::string_view nameOf(Id id) const;

  const EntryPoint* findEntryPoint(std::string_view name, uint32_t model) const;
  std::span<const EntryPoint> entryPoints() const { return entryPoints_; }

  std::span<const FunctionInfo> functions() const { return functions_; }
  uint32_t functionIndex(Id id) const;
  std::span<const Block> blocks(uint32_t function) const {
    return std::span(blocks_).subspan(functions_[function].firstBlock, functions_[function].blockCount);
  }
  uint32_t blockIndex(Id label, uint32_t function) const;
  /// The global variables that a block names, and the functions that it calls.
  std::span<const Id> references(const Block& block) const {
    return std::span(references_).subspan(block.firstReference, block.endReference - block.firstReference);
  }

  /// The words of each literal of an OpSwitch.
  uint32_t literalWords(Instruction terminator) const;
  /// Visits the label of each successor.
  template <typename Visit>
  void forEachSuccessor(const Block& block, const Visit& visit) const {
    const Instruction last = block.terminator;
    if (last.op() == spv::OpBranch) {
      visit(last[1]);
    } else if (last.op() == spv::OpBranchConditional) {
      visit(last[2]);
      visit(last[3]);
    } else if (last.op() == spv::OpSwitch) {
      const uint32_t step = literalWords(last) + 1;
      for (uint32_t word = 2; word < last.size(); word += step) visit(last[word]);
    }
  }

  std::span<const Id> variables() const { return variables_; }
  uint32_t typeCount() const { return typeCount_; }
  uint32_t globalCount() const { return globalCount_; }
  /// The constant that is decorated as the WorkgroupSize, or zero.
  Id workgroupSize() const { return workgroupSize_; }
  /// The first OpSource, if any, and each OpDecorate that gives a SpecId.
  Instruction source() const { return source_; }
  std::span<const Instruction> specIds() const { return specIds_; }
  bool seesSubgroups() const { return seesSubgroups_; }
  /// Whether any instruction may give a line of the source.
  bool hasLines() const { return hasLines_; }
  std::span<const uint32_t> words() const { return words_; }

  /// Puts the capabilities that we lack, and the name and place of an instruction, before an error's message.
  [[noreturn]] void failAt(Instruction instruction, const Error& error) const;

 private:
  friend class Indexer;

  std::vector<uint32_t> words_;
  std::vector<IdInfo> ids_;
  std::vector<Annotation> annotations_;
  std::vector<EntryPoint> entryPoints_;  ///< Sorted by name and model.
  std::vector<FunctionInfo> functions_;
  std::vector<Block> blocks_;
  std::vector<Id> references_;
  std::vector<Id> variables_;
  uint32_t typeCount_ = 0;
  uint32_t globalCount_ = 0;
  Id workgroupSize_ = 0;
  Instruction source_;
  std::vector<Instruction> specIds_;
  std::vector<Instruction> declarations_;  ///< Each OpCapability and OpExtension.
  bool seesSubgroups_ = false;
  bool hasLines_ = false;
};

}  // namespace pumice::spirv
