#include "compiler/spirv/check/source_text.hpp"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <charconv>
#include <utility>
#include <vector>

#include "compiler/spirv/source_tracker.hpp"
#include "util/function_ref.hpp"
#include "util/text.hpp"

namespace pumice::spirv {
namespace {

constexpr size_t kMaxLineBytes = 200;

void forEachDeclaration(const ModuleIndex& module, FunctionRef<void(Instruction)> visit) {
  const std::span<const uint32_t> words = module.words();
  for (Instruction inst(words.data() + kHeaderWords);
       inst.data() != words.data() + words.size() && inst.op() != spv::OpFunction; inst = inst.next())
    visit(inst);
}

/// Reads `#line NUMBER` or `#line NUMBER "FILE"`, which say what the next line is.
bool readDirective(std::string_view line, uint32_t& number, std::string& file) {
  if (!line.starts_with('#')) return false;
  line = trim(line.substr(1));
  if (!line.starts_with("line")) return false;
  line = trim(line.substr(4));
  if (std::from_chars(line.data(), line.data() + line.size(), number).ec != std::errc()) return false;
  const size_t open = line.find('"');
  const size_t close = line.rfind('"');
  if (open != close) file = line.substr(open + 1, close - open - 1);
  return true;
}

}  // namespace

SourceText::SourceText(const ModuleIndex& module) {
  std::vector<std::pair<std::string, std::string>> sources;
  const auto stringOf = [&](Id id) { return module.definition(id).string(2); };
  const auto begin = [&](Id file, std::string_view text) {
    sources.emplace_back(sourceNameOf(stringOf(file), file), text);
  };
  const auto append = [&](std::string_view text) {
    if (!sources.empty()) sources.back().second += text;
  };
  forEachDeclaration(module, [&](Instruction inst) {
    try {
      if (inst.op() == spv::OpSource && inst.size() > 4) begin(inst[3], inst.string(4));
      if (inst.op() == spv::OpMemberName) members_[{inst[1], inst[2]}] = inst.string(3);
      if (inst.op() == spv::OpSourceContinued) append(inst.string(1));
      if (inst.op() != spv::OpExtInst || module.info(inst[3]).kind != IdKind::DebugSet) return;
      if (inst[4] == NonSemanticShaderDebugInfo100DebugSource && inst.size() > 6) begin(inst[5], stringOf(inst[6]));
      if (inst[4] == NonSemanticShaderDebugInfo100DebugSourceContinued) append(stringOf(inst[5]));
    } catch (const Error&) {
      return;  // Debug information that is malformed is ignored.
    }
  });
  for (const auto& [file, text] : sources) addFile(file, text);
}

void SourceText::addFile(std::string file, std::string_view text) {
  uint32_t number = 1;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (readDirective(line, number, file)) continue;
    std::string& kept = files_[file][number++] = line.substr(0, kMaxLineBytes);
    std::replace(kept.begin(), kept.end(), '\t', ' ');
  }
}

std::string_view SourceText::line(const std::string& file, uint32_t number) const {
  const auto lines = files_.find(file);
  if (lines == files_.end()) return {};
  const auto found = lines->second.find(number);
  return found != lines->second.end() ? std::string_view(found->second) : std::string_view();
}

std::string SourceText::memberName(Id structure, uint32_t member) const {
  const auto found = members_.find({structure, member});
  return found != members_.end() ? std::string(found->second) : concat('_', member);
}

bool usesVulkanMemoryModel(const ModuleIndex& module) {
  bool uses = false;
  forEachDeclaration(
      module, [&](Instruction inst) { uses |= inst.op() == spv::OpMemoryModel && inst[2] == spv::MemoryModelVulkan; });
  return uses;
}

}  // namespace pumice::spirv
