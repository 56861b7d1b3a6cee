// The way from a function to a kernel.
#include <algorithm>
#include <optional>

#include "compiler/backend/program.hpp"

#include "compiler/backend/watched_kernel.hpp"
#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "compiler/passes/passes.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"
#include "util/log.hpp"

namespace pumice::backend {
namespace {

LinearProgram lower(ir::Function function, const Settings& settings, const KernelOptions& options) {
  const auto show = [&](std::string_view stage, const ir::Function& shown, void (*validate)(const ir::Function&)) {
    if (settings.debug(Debug::Ir)) log(concat(options.name, ", ", stage, ":\n", ir::print(shown)));
    if (settings.debug(Debug::Validate)) validate(shown);
  };
  const TargetInfo& target = targetOf(settings.backend);
  // From here on only listings and tools show source locations, so no other kernel pays to carry them.
  if (!settings.debug(Debug::Ir) && !settings.watchesKernels()) function.sources = {};
  LinearProgram program;
  function = passes::optimise(std::move(function), settings);
  show("optimised", function, ir::validate);
  if (options.preamble) {
    Preamble preamble = extractPreamble(function);
    program.tableBytes = preamble.tableBytes;
    program.preamble = linearise(std::move(preamble.function), target, false);
  }
  program.main = linearise(std::move(function), target, options.fibers > 1);
  ir::Function& main = program.main.function;
  main = passes::hoistInvariants(main);
  if (!settings.debug(Debug::NoGrafting)) main = passes::graftTrees(main);
  program.fibers = options.fibers;
  if (options.lockstep && interleaveFibers(program.main, target.lanes, options.fibers)) {
    main = passes::removeDeadCode(main);
    program.fibers /= 2;
  }
  // A function that has Barriers says itself where its fibers switch.
  if (options.takesTurns && program.fibers > 1 && std::ranges::count(main.insts, ir::Op::Barrier, &ir::Inst::op) == 0)
    main = cutChains(main);
  show("linear", main, ir::validateLinear);
  return program;
}

}  // namespace

std::unique_ptr<Kernel> compile(ir::Function function, const Settings& settings, const KernelOptions& options,
                                KernelReport* report) {
  const FloatMode mode;
  const uint64_t start = monotonicNanoseconds();
  const uint32_t generated = function.size();
  KernelReport own;
  if (report == nullptr && settings.debug(Debug::Asm)) report = &own;

  LinearProgram program = lower(std::move(function), settings, options);
  std::optional<KernelWatcher> watcher;
  if (settings.watchesKernels() && !options.isRoutine) watcher.emplace(program.main.function, settings, options);
  std::unique_ptr<Kernel> kernel;
  const TargetInfo& target = targetOf(settings.backend);
  if (target.jit != nullptr) kernel = makeJitKernel(program, settings, options, report);
  if (!kernel) kernel = makeInterpretedKernel(program, target.lanes, options);

  if (report != nullptr) report->linearInstructions = program.main.function.size();
  if (settings.debug(Debug::Asm)) log(concat(options.name, ":\n", report->assembly));
  if (settings.debug(Debug::Stats)) {
    log(concat(options.name, options.lockstep ? " in lockstep" : "", options.takesTurns ? " in turns: " : ": ",
               generated, " instructions in, ", program.main.function.size(), " linear, ",
               program.preamble.function.size(), " in the preamble, ", (monotonicNanoseconds() - start) / 1000, " us"));
  }
  return watcher ? watcher->wrap(std::move(kernel)) : std::move(kernel);
}

}  // namespace pumice::backend
