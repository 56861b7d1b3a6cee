// `pumice-cache compile`: compiles a SPIR-V file as the driver would, and reports on it as `show` does.
#include <algorithm>

#include "compiler/backend/kernel.hpp"
#include "compiler/cache/constants.hpp"
#include "compiler/spirv/limits.hpp"
#include "compiler/spirv/listing.hpp"
#include "graph.hpp"
#include "report.hpp"
#include "util/text.hpp"

namespace pumice::tool {
namespace {

constexpr size_t kNamesShown = 20;

template <typename Element, typename Name>
std::string someNames(const std::vector<Element>& elements, const Name& name) {
  std::string text;
  for (const Element& element : std::span(elements).first(std::min(elements.size(), kNamesShown))) {
    text += (text.empty() ? "" : ", ") + name(element);
  }
  return elements.empty() ? "none" : elements.size() > kNamesShown ? text + ", ..." : text;
}

spirv::EntryPointReport chooseEntryPoint(const spirv::Module& module, const CompileOptions& options) {
  const std::vector<spirv::EntryPointReport> all = spirv::entryPoints(module);
  std::vector<spirv::EntryPointReport> fitting = all;
  const auto keepNamed = [&](const std::string& name) {
    std::erase_if(fitting, [&](const auto& entry) { return entry.name != name; });
  };
  std::erase_if(fitting, [&](const auto& entry) { return options.stage && *options.stage != nameOf(entry.stage); });
  if (options.entryPoint || fitting.size() > 1) keepNamed(options.entryPoint.value_or("main"));
  if (fitting.size() == 1) return fitting[0];
  const std::string names =
      someNames(all, [](const auto& entry) { return concat(entry.name, " (", nameOf(entry.stage), ')'); });
  if (fitting.empty() && options.entryPoint)
    fail("there is no entry point '", *options.entryPoint, "'; the module has ", names);
  fail("choose an entry point with --entry and --stage; the module has ", names);
}

std::vector<spirv::Specialization> specialize(const spirv::Module& module,
                                              const std::vector<std::string>& assignments) {
  const std::vector<spirv::SpecConstantReport> constants = spirv::specConstants(module);
  std::vector<spirv::Specialization> values;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    const std::string target(trim(assignment.substr(0, equals)));
    const auto constant = std::find_if(constants.begin(), constants.end(), [&](const auto& candidate) {
      return std::to_string(candidate.id) == target || (!target.empty() && candidate.name == target);
    });
    if (constant == constants.end()) {
      fail("there is no specialization constant '", target, "'; the module has ",
           someNames(constants, [](const auto& known) {
             return concat(known.id, known.name.empty() ? "" : " (" + known.name + ')');
           }));
    }
    std::erase_if(values, [&](const auto& earlier) { return earlier.id == constant->id; });
    values.push_back({constant->id, cache::parseConstant(*constant, assignment.substr(equals + 1))});
  }
  return values;
}

class PassPrinter : public passes::Observer {
 public:
  void afterPass(std::string_view name, const ir::Function& function) override {
    listings[concat(listings.size() + 1, ". ", name)] = linesOf(spirv::listing(function));
  }

  Json listings = Json::object();
};

void describe(const cache::Bytes& code, const CommonOptions& common, const CompileOptions& options,
              const ViewOptions& view) {
  const Settings settings = Settings::fromEnvironment();
  const spirv::Module module(code);
  const spirv::EntryPointReport entryPoint = chooseEntryPoint(module, options);
  const std::vector<spirv::Specialization> values = specialize(module, options.specialization);
  const spirv::Options chosen{entryPoint.name, entryPoint.stage, values, backend::targetOf(settings.backend).lanes,
                              options.robust};
  PassPrinter printer;
  const cache::Entry entry = cache::compileEntry(module, chosen, settings, options.passes ? &printer : nullptr);
  if (view.graph) {
    printGraph(graphOf(spirv::controlFlow(module, chosen, settings), entryPoint.name), common.json);
    return;
  }
  Json report = entryReport(entry, view);
  if (options.passes) report["ir_after_each_pass"] = printer.listings;
  print(report, common.json);
}

}  // namespace

int compile(const CommonOptions& common, const CompileOptions& options, const ViewOptions& view) {
  const cache::Bytes code = readFile(options.file, spirv::kMaxModuleBytes);
  try {
    describe(code, common, options, view);
  } catch (const Error& error) {
    fail(options.file, ": ", error.what());
  }
  return kAllWell;
}

}  // namespace pumice::tool
