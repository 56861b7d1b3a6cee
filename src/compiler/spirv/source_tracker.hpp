// Follows a module's debug information while it is translated, and tells the builder where each instruction is from.
//
// OpLine and the DebugLine of NonSemantic.Shader.DebugInfo.100 give a line. It holds until the next one in the same
// function, even across blocks, since glslang does not repeat it for the arm of a one-line `if`. Code without a line
// has its function's name. A shader without lines or calls gets no locations: they would only name its entry point.
#pragma once

#include <unordered_map>

#include "compiler/ir/builder.hpp"
#include "compiler/spirv/module_index.hpp"

namespace pumice::spirv {

/// What locations call the file or the function with this id and name, which may be empty.
std::string sourceNameOf(std::string_view name, Id id);

class SourceTracker {
 public:
  SourceTracker(const ModuleIndex& module, const EntryPoint& entry, ir::Builder& builder)
      : module_(module), entry_(entry), b_(builder) {}

  /// Called before the first function is entered.
  void start(bool hasCalls, bool namesLoops) {
    isOn_ = hasCalls || namesLoops || module_.hasLines();
    namesLoops_ = namesLoops;
  }
  /// Gives the location of the call, for `leave`.
  ir::LocationId enter(Id function);
  void leave(ir::LocationId call) { moveTo(call); }

  /// Takes note of an instruction if it gives or ends a line. Debug information that is malformed is ignored.
  void see(Instruction inst);
  /// The same for each from `first` up to `limit`.
  void see(Instruction first, Instruction limit);

  /// A timeout must name a loop even if it has no line. The id of its header then stands in the column.
  void seeLoop(Id header);

  ir::LocationId current() const { return current_; }
  const ir::SourceTable& table() const { return table_; }

  /// Hands the table to the function that the builder made.
  void finish(ir::Function& function);

 private:
  void seeDebugInstruction(Instruction inst);
  void setLine(Id file, uint32_t line, uint32_t column);
  uint32_t nameOf(Id id);
  void add(const ir::SourceLocation& location);
  void moveTo(ir::LocationId location);

  const ModuleIndex& module_;
  const EntryPoint& entry_;
  ir::Builder& b_;
  bool isOn_ = false;
  bool namesLoops_ = false;
  ir::SourceTable table_;
  std::unordered_map<Id, uint32_t> names_;  ///< By OpString or OpFunction.
  ir::LocationId current_ = ir::kNoLocation;
};

}  // namespace pumice::spirv
