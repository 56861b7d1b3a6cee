// Collects a shader's Sites while it is translated, and emits their Check instructions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/spirv/check/site.hpp"
#include "compiler/spirv/check/source_text.hpp"
#include "compiler/spirv/context.hpp"

namespace pumice::spirv {

class Sites {
 public:
  explicit Sites(Context& c);

  bool checks(Check kind) const { return c_.settings.checks(kind); }
  /// Races are looked for in all memory of a dispatch, and in the shared memory of task and mesh shaders.
  bool findsRaces(uint8_t storage) const;

  Text keep(std::string_view text);
  /// That of the instruction that is being translated.
  Place here();

  /// Emits a Check, at `here` unless the site has a place. Gives its result, if its role has one.
  ir::Value emit(Site site, std::span<const Operand> operands = {}, uint32_t descriptor = 0, Bool counts = true);
  ir::Value emit(const Site& site, std::initializer_list<Operand> operands, uint32_t descriptor = 0,
                 Bool counts = true) {
    return emit(site, std::span(operands.begin(), operands.size()), descriptor, counts);
  }
  /// The same, in the lanes that have a fault.
  void reportIf(Bool isFault, const Site& site, std::initializer_list<Operand> operands);

  const SourceText source;
  const bool hasVulkanMemoryModel;
  /// The variable that each site of an Access or a TexelAccess reaches, or kNone if it could be any.
  std::map<uint32_t, Id> variableOfSite;
  std::map<uint32_t, Place> lastStoreOfSlot;

 private:
  std::array<U32, 3> invocation() const;

  Context& c_;
  std::map<std::string, Text, std::less<>> texts_;
};

const Variable& variableOf(const Context& c, uint32_t descriptor);
/// The name that the source has for a variable. Empty for a block whose members stand on their own.
std::string nameOfVariable(const Context& c, Id variable);
/// The same for a descriptor, where a block without a name of its own has that of its type.
std::string nameOfDescriptor(const Context& c, uint32_t descriptor);

}  // namespace pumice::spirv
