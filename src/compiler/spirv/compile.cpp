#include "compiler/spirv/compile.hpp"

#include "compiler/spirv/control_flow.hpp"
#include "compiler/spirv/dead_variables.hpp"
#include "compiler/spirv/reflection.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "util/float_mode.hpp"

namespace pumice::spirv {
namespace {

const EntryPoint& entryPointOf(const ModuleIndex& module, const Options& options) {
  constexpr std::array kStageNames{"vertex", "tessellation control", "tessellation evaluation", "geometry", "fragment",
                                   "compute"};
  static_assert(static_cast<int>(Stage::Compute) == spv::ExecutionModelGLCompute);
  const auto model = static_cast<uint32_t>(options.stage);
  const EntryPoint* entry = module.findEntryPoint(options.entryPoint, model);
  if (entry == nullptr)
    fail("the module has no ", kStageNames[model], " entry point named \"", options.entryPoint, "\"");
  return *entry;
}

ir::Function translateEntryPoint(Context& c, const EntryPoint& entry) {
  const uint32_t function = c.module.functionIndex(entry.function);
  reflectDeclarations(c, entry);
  const Usage usage = findUsedFunctions(c, function);
  c.shader.statistics.functionsEmitted = usage.functions;
  c.shader.statistics.functionsTotal = static_cast<uint32_t>(c.module.functions().size());
  c.b.reserve(usage.inlinedWords / 2);

  c.current = {};
  declareLiveVariables(c, entry, usage);
  initialiseSharedMemory(c);
  c.isInBody = true;
  c.exit = c.b.beginBlock();
  inlineCall(c, function, {});
  c.b.end();
  c.current = {};
  if (c.options.stage != Stage::Geometry && c.b.reachable()) emitOutputs(c, 0);

  ir::Function translated = c.b.finish();
  if (c.options.stage == Stage::Geometry) removeUnwrittenOutputs(c, translated);
  c.shader.statistics.translatedInstructions = translated.size();
  return translated;
}

}  // namespace

Shader compile(const Module& module, const Options& options, const Settings& settings, passes::Observer* observer) {
  const FloatMode mode;
  Context c(module.index(), options, settings);
  try {
    const EntryPoint& entry = entryPointOf(c.module, options);
    ir::Function function = translateEntryPoint(c, entry);
    if (observer != nullptr) observer->afterPass("translate", function);
    c.shader.function = passes::optimise(std::move(function), settings, observer);
    if (!settings.debug(Debug::NoDeadVariables)) removeUnusedDescriptors(c.shader);
    reflectFunction(c, entry);
    c.shader.variables = reportVariables(c, entry);
  } catch (const Error& error) {
    c.module.failAt(c.current, error);
  }
  return std::move(c.shader);
}

}  // namespace pumice::spirv
