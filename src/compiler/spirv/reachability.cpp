#include "compiler/spirv/reachability.hpp"

#include <utility>

#include "compiler/spirv/translate.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

/// Evaluates the instructions of a function that depend on constants alone, such as a negated specialization constant.
class ConstantFinder {
 public:
  explicit ConstantFinder(Context& c) : c_(c) {}

  /// If it is a constant, it has its value from now on.
  bool isConstant(Id id) {
    constexpr uint32_t kMaxSteps = 64;
    steps_ = kMaxSteps;
    return evaluate(id);
  }

 private:
  bool evaluate(Id id) {
    const IdInfo& info = c_.module.info(id);
    if (info.kind != IdKind::Local || info.function != c_.frame.function) return info.kind == IdKind::Constant;
    if (c_.isBound(id)) return true;
    const Instruction inst = c_.module.definition(id);
    if (!isFoldable(inst) || steps_ == 0) return false;
    --steps_;
    const auto operands = inst.leadingIds();
    if (!std::all_of(operands.begin(), operands.end(), [&](Id operand) { return evaluate(operand); })) return false;
    c_.current = inst;
    c_.bind(id, translate(c_, inst));
    return true;
  }

  Context& c_;
  uint32_t steps_ = 0;
};

}  // namespace

void forEachReachableBlock(Context& c, uint32_t function, FunctionRef<void(const Block&)> visit) {
  const auto blocks = c.module.blocks(function);
  if (blocks.size() == 1) return visit(blocks[0]);
  const Frame outer = std::exchange(c.frame, c.newFrame(function));
  const std::span isReached = c.scratch.array<bool>(blocks.size());
  const std::span work = c.scratch.array<uint32_t>(blocks.size());
  size_t count = 0;
  const auto reach = [&](Id label) {
    const uint32_t index = c.module.blockIndex(label, function);
    if (!std::exchange(isReached[index], true)) work[count++] = index;
  };
  reach(blocks[0].label);
  for (size_t next = 0; next < count; ++next) {
    const Block& block = blocks[work[next]];
    visit(block);
    const Instruction last = c.current = block.terminator;
    const bool forks = last.op() == spv::OpBranchConditional || last.op() == spv::OpSwitch;
    const Id only = forks && ConstantFinder(c).isConstant(last[1]) ? onlySuccessor(c, last) : 0;
    only != 0 ? reach(only) : c.module.forEachSuccessor(block, reach);
  }
  c.frame = outer;
}

Id onlySuccessor(Context& c, Instruction terminator) {
  const bool isSwitch = terminator.op() == spv::OpSwitch;
  if (!isSwitch && terminator[2] == terminator[3]) return terminator[2];
  const auto known = c.object(terminator[1])[0].constant();
  if (!known || c.settings.debug(Debug::NoReachability)) return 0;
  if (!isSwitch) return terminator[*known != 0 ? 2 : 3];
  Id target = terminator[2];
  forEachCase(c, terminator, [&](uint64_t literal, Id label) { target = literal == *known ? label : target; });
  return target;
}

void forEachCase(Context& c, Instruction inst, FunctionRef<void(uint64_t, Id)> visit) {
  const uint32_t words = c.module.literalWords(inst);
  const uint64_t mask = lowBits(c.item(inst[1]).type->bits);
  for (uint32_t at = 3; at < inst.size(); at += words + 1) {
    const uint64_t high = words == 2 ? inst[at + 1] : 0;
    visit((high << 32 | inst[at]) & mask, inst[at + words]);
  }
}

}  // namespace pumice::spirv
