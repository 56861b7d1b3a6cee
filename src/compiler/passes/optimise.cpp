// The order of the passes. Each runs a bounded number of times, which keeps compile time linear in a shader's size.
#include "compiler/ir/text/validate.hpp"
#include "compiler/passes/passes.hpp"
#include "util/float_mode.hpp"

namespace pumice::passes {

ir::Function optimise(ir::Function function, const Settings& settings, Observer* observer) {
  // Splitting one array can make another's indices constant, but rarely twice over.
  constexpr int kMaxSplits = 3;
  // An array is copied once for each call that hands it on.
  constexpr int kMaxForwardings = 8;
  const FloatMode mode;
  const auto after = [&](std::string_view pass) {
    if (settings.debug(Debug::Validate)) ir::validate(function);
    if (observer != nullptr) observer->afterPass(pass, function);
  };
  const auto promote = [&] {
    function = promoteToSsa(function);
    after("promote-to-ssa");
    function = removeDeadCode(function);
    after("remove-dead-code");
  };

  promote();
  for (int round = 0; round < kMaxSplits && !settings.debug(Debug::NoPromotion) && splitArrays(function); ++round) {
    after("split-arrays");
    promote();
  }
  for (int round = 0; round < kMaxForwardings && !settings.debug(Debug::NoFastPaths) && forwardArrayCopies(function);
       ++round) {
    function = removeDeadCode(function);
    after("forward-array-copies");
  }
  return function;
}

}  // namespace pumice::passes
