#include "compiler/spirv/check/sites.hpp"

#include "compiler/spirv/ray_stages.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {

Sites::Sites(Context& c) : source(c.module), hasVulkanMemoryModel(usesVulkanMemoryModel(c.module)), c_(c) {
  c.shader.checks.kinds = c.settings.checkBits;
  keep("");
}

bool Sites::findsRaces(uint8_t storage) const {
  return checks(Check::Race) && (storage == ir::kWorkgroupMemory || c_.options.stage == Stage::Compute);
}

Text Sites::keep(std::string_view text) {
  if (const auto found = texts_.find(text); found != texts_.end()) return found->second;
  std::vector<std::string>& texts = c_.shader.checks.texts;
  texts.emplace_back(text);
  return texts_[texts.back()] = static_cast<Text>(texts.size() - 1);
}

Place Sites::here() {
  Place place{.function = keep(c_.entry.name)};
  if (c_.sources.current() != ir::kNoLocation) {
    const ir::SourceTable& table = c_.sources.table();
    const ir::SourceLocation& location = table.locations[c_.sources.current()];
    place.function = keep(table.names[location.function]);
    if (location.caller != ir::kNoLocation) place.callers = keep(table.describe(location.caller));
    if (location.line != 0) {
      place.file = keep(table.names[location.file]);
      place.line = location.line;
      place.source = keep(source.line(table.names[location.file], location.line));
      return place;
    }
  }
  if (const Instruction inst = c_.current) {
    const std::string result =
        inst.grammar().hasResult ? concat('%', inst[inst.grammar().firstOperand() - 1], " = ") : "";
    place.instruction =
        keep(concat(result, inst.grammar().name, " (word ", inst.data() - c_.module.words().data(), ')'));
  }
  return place;
}

/// rasterizer/check/wording.cpp puts these into words.
std::array<U32, 3> Sites::invocation() const {
  const auto slots = [&](uint32_t first, uint32_t second) -> std::array<U32, 3> {
    return {readSlot(c_, first), readSlot(c_, second), 0};
  };
  std::array<U32, 3> ids;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    if (c_.stageHas(kHasWorkgroups)) ids[axis] = readSlot(c_, slot::kGlobalInvocationId + axis);
    if (c_.stageHas(kInRayPipeline)) ids[axis] = readRayBuiltIn(c_, spv::BuiltInLaunchIdKHR, axis);
  }
  switch (c_.options.stage) {
    case Stage::Vertex: return slots(slot::kVertexIndex, slot::kInstanceIndex);
    case Stage::TessControl:
    case Stage::Geometry: return slots(slot::kPrimitiveId, slot::kInvocationId);
    case Stage::TessEvaluation: return {readSlot(c_, slot::kPrimitiveId), 0, 0};
    case Stage::Fragment:
      for (uint32_t axis = 0; axis < 2; ++axis)
        ids[axis] = U32(truncateToInt(F32(readSlot(c_, slot::kFragCoord + axis))));
      return ids;
    default: return ids;
  }
}

ir::Value Sites::emit(Site site, std::span<const Operand> operands, uint32_t descriptor, Bool counts) {
  ir::Builder& b = c_.b;
  std::vector<ir::Value> args{(c_.stageHas(kShadesFragments) ? counts & !isHelper(c_) : counts).in(b)};
  if (isWorkgroupEvent(site.role)) {
    args.push_back(readSlot(c_, slot::kSubgroupId).in(b));
  } else {
    for (const U32& id : invocation()) args.push_back(id.in(b));
  }
  for (const Operand& operand : operands) args.push_back(operand.in(b));
  if (site.place.function == 0) site.place = here();
  std::vector<Site>& sites = c_.shader.checks.sites;
  const CheckOp op{static_cast<uint32_t>(sites.size()), descriptor};
  sites.push_back(site);
  return b.emit(ir::Op::Check, site.role == Role::Address ? ir::Type::Bool : ir::Type::Void, args, op.encode());
}

void Sites::reportIf(Bool isFault, const Site& site, std::initializer_list<Operand> operands) {
  rarely(isFault, [&] { emit(site, operands); });
}

std::string nameOfVariable(const Context& c, Id variable) {
  if (const std::string_view name = c.module.nameOf(variable); !name.empty()) return std::string(name);
  if (const auto builtIn = c.module.decoration(variable, spv::DecorationBuiltIn)) return nameOfBuiltIn(*builtIn);
  const Instruction pointer = c.module.definition(c.module.definition(variable)[1]);
  const bool isNamedBlock = pointer.op() == spv::OpTypePointer && !c.module.nameOf(pointer[3]).empty();
  return isNamedBlock ? "" : concat('%', variable);
}

const Variable& variableOf(const Context& c, uint32_t descriptor) {
  return **std::ranges::find(c.variables, descriptor, &Variable::descriptor);
}

std::string nameOfDescriptor(const Context& c, uint32_t descriptor) {
  const Variable& variable = variableOf(c, descriptor);
  const std::string name = nameOfVariable(c, variable.id);
  return name.empty() ? std::string(c.module.nameOf(variable.type->id())) : name;
}

}  // namespace pumice::spirv
