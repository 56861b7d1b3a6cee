// Decides whether to unroll a loop, by running it on the constants that are known at its entry.
#pragma once

#include <optional>
#include <vector>

#include "compiler/passes/construct_summary.hpp"
#include "util/function_ref.hpp"

namespace pumice::passes {

class TripCounter {
 public:
  /// Gives the bits of a value or variable at the loop's entry, if they are constant.
  using Lookup = FunctionRef<std::optional<uint64_t>(ir::Value)>;

  TripCounter(const ir::Function& function, const ConstructSummary& summary) : function_(function), summary_(summary) {}

  /// How many copies of the body replace the loop, or 0 if that is unknown or they would be too large.
  uint32_t copiesToUnroll(ir::Value loop, Lookup atEntry);

 private:
  struct Known {
    uint32_t run = 0;
    std::optional<uint64_t> bits;
  };
  /// Where a stretch of code went: off its end, or to the End of a Block.
  using Outcome = ir::Value;
  static constexpr Outcome kFellThrough = ir::kNoValue;
  static constexpr Outcome kGaveUp = ir::kNoValue - 1;

  Outcome runRange(ir::Value first, ir::Value limit);
  Outcome runLoop(ir::Value loop, uint32_t& trips);
  Outcome runConstruct(ir::Value opener);
  void step(ir::Value value);
  void skip(ir::Value opener);
  void charge(ir::Value value);
  void forget(ir::Value opener);
  bool overBudget() const;
  std::optional<uint64_t> known(ir::Value value) const;
  void learn(ir::Value value, std::optional<uint64_t> bits) { known_[value] = {run_, bits}; }

  const ir::Function& function_;
  const ConstructSummary& summary_;
  const Lookup* atEntry_ = nullptr;
  std::vector<Known> known_;
  uint32_t run_ = 0;
  uint32_t size_ = 0;
  uint32_t decidedExits_ = 0;
  bool indexesArrays_ = false;
};

}  // namespace pumice::passes
