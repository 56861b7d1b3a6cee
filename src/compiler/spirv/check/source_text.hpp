// What the checker needs of a module's preamble: the lines of its sources, the names of members, and its
// memory model. Only a checked shader pays for finding them.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "compiler/spirv/module_index.hpp"

namespace pumice::spirv {

/// The text that OpSource and DebugSource embed, numbered as its #line directives say.
class SourceText {
 public:
  explicit SourceText(const ModuleIndex& module);

  /// Without its indentation. Empty if the module does not hold it.
  std::string_view line(const std::string& file, uint32_t number) const;
  /// As OpMemberName gives it, or else "_3".
  std::string memberName(Id structure, uint32_t member) const;

 private:
  void addFile(std::string file, std::string_view text);

  std::map<std::string, std::map<uint32_t, std::string>> files_;
  std::map<std::pair<Id, uint32_t>, std::string_view> members_;
};

bool usesVulkanMemoryModel(const ModuleIndex& module);

}  // namespace pumice::spirv
