// Source locations on their way from a shader, through inlining and every pass, to linear IR.
#include <gtest/gtest.h>

#include <set>

#include "compiler/backend/linear.hpp"
#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "compiler/ir/values.hpp"
#include "compiler/passes/passes.hpp"
#include "random_program.hpp"
#include "util/float_mode.hpp"

namespace pumice::test {
namespace {

using ir::Op;
using ir::Value;

/// Gives instruction n the line n + 1 of `file`.
ir::Function withLines(ir::Function function, const std::string& file) {
  ir::SourceTable table{{"main", file}};
  for (Value value = 0; value < function.size(); ++value) {
    table.locations.push_back({.function = 0, .file = 1, .line = value + 1});
    function.sources.mark(value, value);
  }
  function.sources.table = std::make_shared<const ir::SourceTable>(std::move(table));
  return function;
}

ir::Function linearised(ir::Function function, const backend::TargetInfo& target) {
  function = passes::optimise(std::move(function), {});
  backend::extractPreamble(function);
  backend::LinearFunction linear = backend::linearise(std::move(function), target, true);
  linear.function = passes::graftTrees(passes::hoistInvariants(linear.function));
  backend::interleaveFibers(linear, target.lanes, 2);
  return passes::removeDeadCode(linear.function);
}

/// The opcodes that an instruction of linear IR can be made from, or none if there are too many.
std::set<Op> originsOf(Op op) {
  switch (op) {
    case Op::LoadVector:
    case Op::LoadChunks: return {Op::Load, Op::LoadArray, Op::StoreArray, Op::Result, Op::Atomic};
    case Op::StoreScalar:
    case Op::StoreVector:
    case Op::Scatter: return {Op::Store, Op::StoreArray, Op::Call, Op::Atomic};
    case Op::FetchAdd:
    case Op::CompareSwap: return {Op::Atomic};
    case Op::Call:
    case Op::FSqrt:
    case Op::FFloor: return {op};
    default: return {};
  }
}

TEST(SourceMap, SurvivesEveryPassAndChangesNoCode) {
  const FloatMode mode;
  const backend::TargetInfo& target = backend::targetOf(Backend::Interpreter);
  size_t checked = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const ir::Function source = randomProgram(seed, target.lanes, statementsFor(seed)).function;
    const ir::Function linear = linearised(withLines(source, "random"), target);
    ir::validateLinear(linear);
    ASSERT_EQ(ir::print(linear, {.locations = false}), ir::print(linearised(source, target))) << "seed " << seed;
    for (Value value = 0; value < linear.size(); ++value) {
      const std::set<Op> origins = originsOf(linear[value].op);
      if (origins.empty()) continue;
      const Op origin = source.insts.at(linear.sources.at(value)).op;
      EXPECT_TRUE(origins.contains(origin)) << "seed " << seed << ": " << ir::print(linear, value);
      ++checked;
    }
  }
  EXPECT_GT(checked, 1000U);
}

TEST(SourceMap, KeepsTheLinesOfEachShaderThatAKernelInlines) {
  const ir::Function body = ir::parse("Clock.i64\nFence");
  ir::Builder b;
  const auto expandClock = [&](const ir::Inst& inst, std::span<const Value>) {
    return inst.op == Op::Clock ? b.emit(Op::Barrier, ir::Type::Void) : ir::kNoValue;
  };
  for (const char* file : {"a.vert", "b.frag"}) {
    b.inlineFunction(withLines(body, file), expandClock);
    b.emit(Op::Fence, ir::Type::Void);
  }
  EXPECT_EQ(ir::print(b.finish()),
            "Barrier  ; a.vert:1 in main\nFence  ; a.vert:2 in main\nFence  ; no source\n"
            "Barrier  ; b.frag:1 in main\nFence  ; b.frag:2 in main\nFence  ; no source\n");
}

}  // namespace
}  // namespace pumice::test
