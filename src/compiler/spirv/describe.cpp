#include "compiler/spirv/describe.hpp"

#include <algorithm>

#include "compiler/spirv/used_functions.hpp"
#include "util/float_mode.hpp"

namespace pumice::spirv {
namespace {

SpecConstantReport describeConstant(const ModuleIndex& index, Id constant, uint32_t specId) {
  using Kind = SpecConstantReport::Kind;
  SpecConstantReport report{specId, std::string(index.nameOf(constant)), Kind::Bool, 32};
  const Instruction type = index.definition(index.definition(constant)[1]);
  if (type.op() == spv::OpTypeBool) return report;
  report.bits = type[2];
  report.kind = type.op() == spv::OpTypeFloat ? Kind::Float : type[3] != 0 ? Kind::Signed : Kind::Unsigned;
  return report;
}

}  // namespace

std::vector<EntryPointReport> entryPoints(const Module& module) {
  std::vector<EntryPointReport> reports;
  for (const EntryPoint& entry : module.index().entryPoints()) {
    if (const auto stage = findStage(&StageInfo::executionModel, entry.model))
      reports.push_back({std::string(entry.name), *stage});
  }
  return reports;
}

std::string sourceName(const Module& module) {
  const ModuleIndex& index = module.index();
  const Instruction source = index.source();
  return source && source.size() > 3 ? std::string(index.definition(source[3]).string(2)) : std::string();
}

std::vector<SpecConstantReport> specConstants(const Module& module) {
  std::vector<SpecConstantReport> reports;
  for (const Instruction decoration : module.index().specIds()) {
    reports.push_back(describeConstant(module.index(), decoration[1], decoration[3]));
  }
  std::stable_sort(reports.begin(), reports.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
  return reports;
}

std::vector<FunctionReport> controlFlow(const Module& module, const Options& options, const Settings& settings) {
  const FloatMode mode;
  const ModuleIndex& index = module.index();
  Context c(index, options, settings);
  std::vector<Id> reached = findUsedFunctions(c, index.functionIndex(c.entry.function)).blocks;
  std::sort(reached.begin(), reached.end());
  std::vector<FunctionReport> reports;
  for (const FunctionInfo& function : index.functions()) {
    const Id id = function.definition[2];
    FunctionReport& report = reports.emplace_back();
    report.name = index.nameOf(id).empty() ? concat("%", id) : std::string(index.nameOf(id));
    for (const Block& block : index.blocks(index.info(id).index)) {
      report.blocks.push_back({block.label, {}, std::binary_search(reached.begin(), reached.end(), block.label)});
      index.forEachSuccessor(block, [&](Id label) { report.blocks.back().successors.push_back(label); });
    }
  }
  return reports;
}

}  // namespace pumice::spirv
