// Runs linear IR without generating code. Each instruction becomes a step that calls a handler for a whole vector;
// each value has a register in the frame, which is reused once the value is dead.
#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

#include "compiler/backend/interpreter_steps.hpp"
#include "compiler/backend/program.hpp"
#include "compiler/ir/reorder.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

/// An unscoped value may be used where its instruction has not run, so they all run at the start.
Function unscopedFirst(const Function& function) {
  std::vector<Value> order(function.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](Value value) { return has(function[value].op, kUnscoped); });
  return reorder(function, order);
}

class Routine {
 public:
  Routine(const LinearFunction& linear, uint32_t lanes, uint32_t fibers, const volatile uint32_t* cancel)
      : patterns_(linear.function.patterns), privateBytes_(linear.privateBytes), fibers_(fibers), cancel_(cancel) {
    translate(unscopedFirst(linear.function), lanes);
  }

  void run(const void* table, void* work) const {
    // Each fiber has its private memory, then its state, then its registers.
    const size_t stride = size_t{privateBytes_} + FiberState::offsetOf(registerCount_);
    withFrame(stride * fibers_, [&](std::byte* memory) {
      const auto stateOf = [&](uint32_t fiber) {
        return reinterpret_cast<FiberState*>(memory + fiber * stride + privateBytes_);
      };
      for (uint32_t fiber = 0; fiber < fibers_; ++fiber) {
        *stateOf(fiber) = {steps_.data(), table, work, patterns_.data(), cancel_, fiber};
      }
      for (uint32_t running = fibers_; running != 0;) {
        running = 0;
        for (uint32_t fiber = 0; fiber < fibers_; ++fiber) {
          FiberState& state = *stateOf(fiber);
          // A Barrier sets where to resume; the end of the function does not.
          for (const Step* step = std::exchange(state.resume, nullptr); step != nullptr;) step = step->run(step, state);
          running += state.resume != nullptr ? 1 : 0;
        }
      }
    });
  }

 private:
  /// Where each value is last needed: a value from outside a loop lasts to the loop's End.
  static std::vector<Value> findEnds(const Function& function) {
    std::vector<Value> ends(function.size());
    std::vector<Value> loops;
    for (Value value = 0; value < function.size(); ++value) {
      ends[value] = value;
      for (const Value arg : function.args(value)) {
        const auto outermost = std::upper_bound(loops.begin(), loops.end(), arg);
        ends[arg] = std::max({ends[arg], value, outermost == loops.end() ? 0 : function.endOf(*outermost)});
      }
      if (function[value].op == Op::Loop) loops.push_back(value);
      if (!loops.empty() && value == function.endOf(loops.back())) loops.pop_back();
    }
    return ends;
  }

  std::vector<uint32_t> assignRegisters(const Function& function) {
    const std::vector<Value> ends = findEnds(function);
    std::vector<uint32_t> registers(function.size());
    std::vector<Value> firstEnding(function.size(), kNoValue);
    std::vector<Value> nextEnding(function.size());
    std::vector<uint32_t> free;
    for (Value value = 0; value < function.size(); ++value) {
      if (function[value].type != Type::Void) {
        if (free.empty()) free.push_back(FiberState::offsetOf(registerCount_++));
        registers[value] = free.back();
        free.pop_back();
        nextEnding[value] = std::exchange(firstEnding[ends[value]], value);
      }
      for (Value dead = firstEnding[value]; dead != kNoValue; dead = nextEnding[dead]) free.push_back(registers[dead]);
    }
    return registers;
  }

  void translate(const Function& function, uint32_t lanes) {
    const std::vector<uint32_t> registers = assignRegisters(function);
    std::vector<uint32_t> stepAfter(function.size());
    std::vector<std::pair<size_t, Value>> jumps;
    for (Value value = 0; value < function.size(); ++value) {
      const Inst& inst = function[value];
      const bool closesLoop = inst.op == Op::End && function[inst.imm].op == Op::Loop;
      const bool isJump = closesLoop || inst.op == Op::If || inst.op == Op::Else || inst.op == Op::Break;
      if (isJump ||
          !(has(inst.op, kControl) || inst.op == Op::Var || inst.op == Op::Undef || inst.op == Op::Prefetch)) {
        Step step{.run = handlerFor(function, value, lanes),
                  .imm = inst.imm,
                  .result = registers[value],
                  .count = inst.argCount};
        assert(inst.argCount <= step.args.size());
        for (uint32_t i = 0; i < inst.argCount; ++i) step.args[i] = registers[function.arg(value, i)];
        if (isJump) jumps.emplace_back(steps_.size(), inst.op == Op::Break ? function.endOf(inst.imm) : inst.imm);
        steps_.push_back(step);
        // Where handlers do not jump to each other but call, as in a debug build, this bounds the stack.
        if (steps_.size() % 256 == 0) steps_.push_back({.run = [](const Step* here, FiberState&) { return here + 1; }});
      }
      stepAfter[value] = static_cast<uint32_t>(steps_.size());
    }
    for (const auto& [step, marker] : jumps) steps_[step].imm = uint64_t{stepAfter[marker]} - step;
    steps_.push_back({.run = [](const Step*, FiberState&) -> const Step* { return nullptr; }});
  }

  std::vector<Step> steps_;
  std::vector<Pattern> patterns_;
  uint32_t registerCount_ = 0;
  uint32_t privateBytes_;
  uint32_t fibers_;
  const volatile uint32_t* cancel_;
};

class InterpretedKernel final : public Kernel {
 public:
  InterpretedKernel(const LinearProgram& program, uint32_t lanes, const KernelOptions& options)
      : preamble_(program.preamble, lanes, 1, nullptr),
        main_(program.main, lanes, program.fibers, options.cancel),
        tableBytes_(program.tableBytes) {}

  uint32_t tableBytes() const override { return tableBytes_; }
  void prepare(const void* constants, void* table) const override { preamble_.run(constants, table); }
  void run(const void* context, void* work) const override { main_.run(context, work); }

 private:
  Routine preamble_;
  Routine main_;
  uint32_t tableBytes_;
};

}  // namespace

std::unique_ptr<Kernel> makeInterpretedKernel(const LinearProgram& program, uint32_t lanes,
                                              const KernelOptions& options) {
  return std::make_unique<InterpretedKernel>(program, lanes, options);
}

}  // namespace pumice::backend
