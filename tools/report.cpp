#include "report.hpp"

#include <fmt/core.h>

#include "compiler/cache/key.hpp"
#include "compiler/spirv/listing.hpp"
#include "rasterizer/standalone.hpp"

namespace pumice::tool {
namespace {

/// In the order of spirv::DescriptorKind.
constexpr std::array kDescriptorNames = {
    "acceleration structure", "uniform buffer",         "storage buffer", "sampler",
    "sampled image",          "combined image sampler", "storage image",  "uniform texel buffer",
    "storage texel buffer",   "input attachment"};
static_assert(kDescriptorNames.size() == static_cast<size_t>(spirv::DescriptorKind::InputAttachment) + 1);

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json variables(const spirv::Shader& shader, bool used) {
  Json rows = Json::array();
  for (const spirv::VariableReport& variable : shader.variables) {
    if (variable.used == used) rows.push_back({{"name", variable.name}, {"storage", variable.storage}});
  }
  return rows;
}

Json descriptors(const spirv::Shader& shader) {
  Json rows = Json::array();
  for (const spirv::Descriptor& descriptor : shader.descriptors) {
    rows.push_back({{"set", descriptor.set},
                    {"binding", descriptor.binding},
                    {"kind", kDescriptorNames.at(static_cast<size_t>(descriptor.kind))},
                    {"count", descriptor.count != 0 ? Json(descriptor.count) : Json()}});
  }
  return rows;
}

Json specialization(const cache::Entry& entry) {
  Json rows = Json::array();
  for (const cache::ConstantRecord& constant : entry.constants) {
    rows.push_back({{"id", constant.id}, {"name", constant.name}, {"value", constant.value}});
  }
  return rows;
}

Json passes(const cache::Entry& entry) {
  Json rows = Json::array();
  for (const cache::PassRecord& pass : entry.passes) {
    const int64_t before = rows.empty() ? 0 : rows.back()["instructions"].get<int64_t>();
    rows.push_back({{"name", pass.name},
                    {"instructions", pass.instructions},
                    {"change", pass.instructions - before},
                    {"time_ms", milliseconds(pass.nanoseconds)}});
  }
  return rows;
}

Json machineCode(const spirv::Shader& shader) {
  Settings settings = Settings::fromEnvironment();
  const uint32_t lanes = shader.interface.subgroupSize;
  settings.backend =
      backend::backendToShow(settings.backend, lanes != 0 ? lanes : backend::targetOf(settings.backend).lanes);
  const backend::KernelReport report = rast::describeStandalone(shader, settings);
  return {{"back_end", nameOf(settings.backend)},
          {"linear_instructions", report.linearInstructions},
          {"code_bytes", report.codeBytes},
          {"spills", report.spills},
          {"reloads", report.reloads},
          {"assembly", linesOf(report.assembly)}};
}

}  // namespace

Json summaryReport(const cache::Summary& summary, uint64_t bytes) {
  Json report = Json::object();
  report.get_ref<Json::object_t&>().reserve(11);
  report["key"] = cache::toHex(summary.key);
  report["stage"] = cache::stageName(summary.stage());
  report["entry_point"] = summary.entryPoint;
  report["source"] = textOrNull(summary.sourceName);
  report["size_bytes"] = bytes;
  report["instructions"] = summary.instructions;
  report["compile_time_ms"] = milliseconds(summary.compileNanoseconds);
  return report;
}

Json lastUseOf(const Item& item) { return item.file ? Json(timestamp(item.file->lastUse)) : Json(); }

void addProvenance(Json& report, const cache::Provenance& provenance) {
  report["program"] = textOrNull(provenance.program);
  report["pipeline"] = textOrNull(provenance.pipeline);
}

Json entryReport(const cache::Entry& entry, const ViewOptions& view) {
  const spirv::Shader& shader = entry.shader;
  Json report = summaryReport(entry.summary, cache::encode(entry).size());
  report["module"] = cache::toHex(entry.summary.module);
  report["robust_buffers"] = entry.robustBuffers;
  report["functions_emitted"] = shader.statistics.functionsEmitted;
  report["functions_total"] = shader.statistics.functionsTotal;
  report["blocks_emitted"] = shader.statistics.blocksEmitted;
  report["variable_memory_bytes"] = shader.statistics.variableBytes;
  if (has(shader.interface.stage, spirv::kHasWorkgroups)) {
    const auto& size = shader.interface.workgroupSize;
    report["workgroup"] = fmt::format("{}x{}x{}", size[0], size[1], size[2]);
    report["shared_memory_bytes"] = shader.interface.sharedBytes;
  }
  report["used_variables"] = variables(shader, true);
  report["unused_variables"] = variables(shader, false);
  report["descriptors"] = descriptors(shader);
  report["specialization"] = specialization(entry);
  report["passes"] = passes(entry);
  if (view.ir) report["ir"] = linesOf(spirv::listing(shader.function));
  if (view.assembly) report["machine_code"] = machineCode(shader);
  return report;
}

cache::Entry loadNamed(const Store& store, const Item& item) {
  try {
    return store.load(item);
  } catch (const Error& error) {
    fail("cannot use entry ", item.key, ": ", error.what());
  }
}

void printGraph(const std::string& graph, bool asJson) {
  asJson ? printJson({{"graphviz", graph}}) : fmt::print("{}", graph);
}

}  // namespace pumice::tool
