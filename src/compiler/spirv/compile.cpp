#include "compiler/spirv/compile.hpp"

#include "compiler/ir/text/validate.hpp"
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/constant_tables.hpp"
#include "compiler/spirv/control_flow.hpp"
#include "compiler/spirv/dead_variables.hpp"
#include "compiler/spirv/ray_stages.hpp"
#include "compiler/spirv/reflection.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "util/float_mode.hpp"

namespace pumice::spirv {
namespace {

ir::Function translateEntryPoint(Context& c) {
  const uint32_t function = c.module.functionIndex(c.entry.function);
  reflectDeclarations(c);
  checkLimits(c.shader);
  const Usage usage = findUsedFunctions(c, function);
  c.shader.statistics.functionsEmitted = usage.functions;
  c.shader.statistics.functionsTotal = static_cast<uint32_t>(c.module.functions().size());
  c.b.reserve(usage.inlinedWords / 2);

  c.current = {};
  declareLiveVariables(c, usage);
  if (c.sites) watchWorkgroupBegin(c);
  initialiseSharedMemory(c);
  c.isInBody = true;
  c.sources.start(usage.functions > 1, c.settings.timeout != 0);
  c.exit = c.b.beginBlock();
  inlineCall(c, function, {});
  c.b.end();
  c.current = {};
  if (!c.stageHas(kEmitsVertices) && c.b.reachable()) emitOutputs(c, 0);
  if (c.stageHas(kInRayPipeline) && c.b.reachable()) returnPayload(c);
  if (c.sites) watchWorkgroupEnd(c);

  ir::Function translated = c.b.finish();
  c.sources.finish(translated);
  if (c.stageHas(kEmitsVertices)) removeUnwrittenOutputs(c, translated);
  if (c.sites) pruneWorkgroupEvents(c, translated);
  // Types are checked on the way, but not that each definition dominates its uses.
  if (c.shader.statistics.blocksEmitted > 1) ir::validate(translated);
  c.shader.statistics.translatedInstructions = translated.size();
  return translated;
}

}  // namespace

Shader compile(const Module& module, const Options& options, const Settings& settings, passes::Observer* observer) {
  const FloatMode mode;
  Context c(module.index(), options, settings);
  try {
    ir::Function function = translateEntryPoint(c);
    if (observer != nullptr) observer->afterPass("translate", function);
    if (settings.checks(Check::Uninitialized)) function = followUnwrittenValues(function, c.shader.checks);
    c.shader.function = passes::optimise(std::move(function), settings, observer);
    if (!settings.debug(Debug::NoPromotion)) extractConstantTables(c.shader.function, c.shader.tables);
    if (!settings.debug(Debug::NoDeadVariables)) removeUnusedDescriptors(c.shader);
    reflectFunction(c);
    checkLimits(c.shader);
    c.shader.variables = reportVariables(c);
  } catch (const Error& error) {
    c.module.failAt(c.current, error);
  }
  return std::move(c.shader);
}

}  // namespace pumice::spirv
