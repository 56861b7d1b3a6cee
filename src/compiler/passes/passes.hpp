// The passes that work on any function. Each takes a function and gives a new one.
#pragma once

#include <string_view>

#include "compiler/ir/function.hpp"
#include "util/settings.hpp"

namespace pumice::passes {

enum class Rewrites : uint8_t { All, KeepControlFlow };

/// Turns Vars into SSA values and phis, and follows constant branches. Unless told to keep the control flow, it
/// also unrolls short loops with a known count and turns short pure branches into selects.
ir::Function promoteToSsa(const ir::Function& function, Rewrites rewrites = Rewrites::All);

/// Turns each Array that is only indexed by constants into Vars. Returns whether there was one.
bool splitArrays(ir::Function& function);

/// Makes the reads of each Array that is a copy of a buffer, or of another Array, go to the original. Returns whether
/// there was one. The function is in SSA form.
bool forwardArrayCopies(ir::Function& function);

/// Removes instructions, variables and constructs that no effect depends on.
ir::Function removeDeadCode(const ir::Function& function);

/// Moves pure instructions of a function in SSA form out of the loops that do not change them.
ir::Function hoistInvariants(const ir::Function& function);

/// Moves values that are used once to their use, in a function in SSA form.
ir::Function graftTrees(const ir::Function& function);

/// Sees the function after each pass.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void afterPass(std::string_view name, const ir::Function& function) = 0;
};

/// The fixed list of passes that leaves a function small and in SSA form.
ir::Function optimise(ir::Function function, const Settings& settings, Observer* observer = nullptr);

}  // namespace pumice::passes
