#include "compiler/spirv/source_tracker.hpp"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

namespace pumice::spirv {
namespace {

/// A listing repeats a name on many lines. Of a longer one, the end is kept.
constexpr size_t kMaxNameBytes = 400;

uint32_t constantWord(const ModuleIndex& module, Id id) {
  const Instruction constant = module.definition(id);
  return constant.op() == spv::OpConstant ? constant[3] : 0;
}

}  // namespace

std::string sourceNameOf(std::string_view name, Id id) {
  name.remove_prefix(name.size() - std::min(name.size(), kMaxNameBytes));
  return name.empty() ? concat('%', id) : std::string(name);
}

ir::LocationId SourceTracker::enter(Id function) {
  const ir::LocationId call = current_;
  if (isOn_) add({.function = nameOf(function), .caller = call});
  return call;
}

void SourceTracker::see(Instruction inst) {
  if (!module_.hasLines() || current_ == ir::kNoLocation) return;
  try {
    if (inst.op() == spv::OpLine) setLine(inst[1], inst[2], inst[3]);
    if (inst.op() == spv::OpNoLine) setLine(0, 0, 0);
    if (inst.op() == spv::OpExtInst && module_.info(inst[3]).kind == IdKind::DebugSet) seeDebugInstruction(inst);
  } catch (const Error&) {
    setLine(0, 0, 0);
  }
}

void SourceTracker::see(Instruction first, Instruction limit) {
  for (Instruction inst = first; module_.hasLines() && inst != limit; inst = inst.next()) see(inst);
}

void SourceTracker::seeLoop(Id header) {
  if (namesLoops_ && current_ != ir::kNoLocation && table_.locations[current_].line == 0) setLine(0, 0, header);
}

void SourceTracker::seeDebugInstruction(Instruction inst) {
  if (inst[4] == NonSemanticShaderDebugInfo100DebugNoLine) setLine(0, 0, 0);
  if (inst[4] != NonSemanticShaderDebugInfo100DebugLine) return;
  // Its operands are a DebugSource, whose first is the file's name; the first and last line; and the first column.
  setLine(module_.definition(inst[5])[5], constantWord(module_, inst[6]), constantWord(module_, inst[8]));
}

void SourceTracker::setLine(Id file, uint32_t line, uint32_t column) {
  ir::SourceLocation location = table_.locations[current_];
  location.file = line != 0 ? nameOf(file) : 0;
  location.line = line;
  location.column = column;
  if (location != table_.locations[current_]) add(location);
}

uint32_t SourceTracker::nameOf(Id id) {
  if (const auto found = names_.find(id); found != names_.end()) return found->second;
  const Instruction definition = module_.definition(id);
  std::string_view name;
  if (definition.op() == spv::OpString) {
    name = definition.string(2);
  } else {
    // glslang appends the types of the parameters, as in "blur(vf2;".
    name = module_.nameOf(id);
    name = name.empty() && id == entry_.function ? entry_.name : name.substr(0, name.find('('));
  }
  table_.names.push_back(sourceNameOf(name, id));
  return names_[id] = static_cast<uint32_t>(table_.names.size() - 1);
}

void SourceTracker::add(const ir::SourceLocation& location) {
  table_.locations.push_back(location);
  moveTo(static_cast<ir::LocationId>(table_.locations.size() - 1));
}

void SourceTracker::moveTo(ir::LocationId location) {
  current_ = location;
  b_.setLocation(location);
}

void SourceTracker::finish(ir::Function& function) {
  if (isOn_) function.sources.table = std::make_shared<const ir::SourceTable>(std::move(table_));
}

}  // namespace pumice::spirv
