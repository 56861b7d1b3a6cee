// A selection becomes Block { If }. A loop becomes Block { Loop { Block { body } continue construct } }, and a switch a
// Block that holds an If for each run of cases that fall into each other. A branch to the merge or the continue target
// of a construct is then a Break, or nothing where control arrives there anyway. A phi is a set of Cells. The builder
// drops each Block that no Break needs.
#include "compiler/spirv/control_flow.hpp"

#include <utility>

#include "compiler/spirv/cell.hpp"
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/ray_stages.hpp"
#include "compiler/spirv/reachability.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "compiler/spirv/translate.hpp"

namespace pumice::spirv {
namespace {

using ir::kNoValue;

[[noreturn]] void notStructured() { fail("control flow is not structured"); }

struct Case;

struct BlockState {
  std::span<std::span<Cell>> phis;  ///< Empty while the block has one way in.
  ir::Value label = kNoValue;       ///< The IR Block that ends here.
  bool isPending = false;           ///< A construct that is being translated leads here.
  bool isTranslated = false;
  Case* asCase = nullptr;
  const Case* seenFrom = nullptr;
};

/// A value of a switch's selector, in the list of those that share a target.
struct CaseLiteral {
  uint64_t value;
  const CaseLiteral* next;
};

/// One target of a switch.
struct Case {
  uint32_t block = kNone;
  uint32_t header = kNone;
  uint32_t edges = 0;  ///< From the header.
  const CaseLiteral* literals = nullptr;
  bool isDefault = false;
  Case* fallsInto = nullptr;
  bool isFallenInto = false;
};

class Inliner {
 public:
  Inliner(Context& c, uint32_t function)
      : c_(c),
        b_(c.b),
        function_(function),
        blocks_(c.module.blocks(function)),
        states_(c.scratch.array<BlockState>(blocks_.size())) {}

  Item run() {
    const FunctionInfo& info = c_.module.functions()[function_];
    const Type& type = c_.type(info.definition[1]);
    if (!info.returnsEarly) {
      sequence(0, kNone);
      return result_;
    }
    resultCells_ = declareCells(c_, type);
    returnLabel_ = b_.beginBlock();
    sequence(0, kNone);
    b_.end();
    return b_.reachable() ? getCells(c_, resultCells_, type) : Item();
  }

 private:
  uint32_t indexOf(Id label) const { return c_.module.blockIndex(label, function_); }
  bool isLoopHeader(uint32_t block) const {
    return blocks_[block].merge && blocks_[block].merge.op() == spv::OpLoopMerge;
  }

  /// Visits each phi with its number, and gives the instruction after the last.
  Instruction forEachPhi(uint32_t block, FunctionRef<void(Instruction, size_t)> visit) const {
    Instruction after = blocks_[block].first;
    if (!blocks_[block].hasPhis) return after;
    size_t number = 0;
    for (Instruction inst = after;; inst = inst.next()) {
      if (inst.op() == spv::OpPhi) {
        c_.current = inst;
        visit(inst, number++);
        after = inst.next();
      } else if (inst.op() != spv::OpLine && inst.op() != spv::OpNoLine && !inst.isExtended()) {
        return after;
      }
    }
  }

  void declarePhis(uint32_t block) {
    BlockState& state = states_[block];
    if (!blocks_[block].hasPhis || !state.phis.empty()) return;
    size_t count = 0;
    forEachPhi(block, [&](Instruction, size_t) { ++count; });
    state.phis = c_.scratch.array<std::span<Cell>>(count);
    forEachPhi(block, [&](Instruction phi, size_t n) { state.phis[n] = declareCells(c_, c_.type(phi[1])); });
  }

  void setPhis(uint32_t from, uint32_t to) {
    if (isLoopHeader(to)) declarePhis(to);
    const auto phis = states_[to].phis;
    forEachPhi(to, [&](Instruction phi, size_t n) {
      uint32_t word = 3;
      while (phi[word + 1] != blocks_[from].label) word += 2;
      phis.empty() ? c_.bind(phi[2], c_.item(phi[word])) : setCells(c_, phis[n], c_.unrounded(phi[word]));
    });
  }

  /// Makes a block the target of the construct that begins here, unless an outer one has it already.
  bool expect(uint32_t block) {
    if (states_[block].isPending) return false;
    declarePhis(block);
    states_[block].isPending = true;
    states_[block].label = b_.beginBlock();
    return true;
  }

  /// Ends what `expect` began. Gives the block if control reaches it.
  uint32_t arrive(uint32_t block) {
    states_[block].isPending = false;
    states_[block].label = kNoValue;
    b_.end();
    return b_.reachable() ? block : kNone;
  }

  /// Takes an edge. `next` is where control goes if this sequence just ends. Gives the block to go on with, if any.
  uint32_t jump(uint32_t from, uint32_t to, uint32_t next) {
    if (!b_.reachable()) return kNone;
    setPhis(from, to);
    if (!states_[to].isPending) return to;
    if (to != next) {
      c_.current = blocks_[from].terminator;
      if (states_[to].label == kNoValue) notStructured();
      b_.breakTo(states_[to].label);
    }
    return kNone;
  }

  void follow(uint32_t from, uint32_t to, uint32_t next) { sequence(jump(from, to, next), next); }

  void sequence(uint32_t block, uint32_t next) {
    const Nested nested(c_.depth);
    while (block != kNone) block = isLoopHeader(block) ? translateLoop(block) : translateBlock(block, next);
  }

  uint32_t translateBlock(uint32_t block, uint32_t next) {
    BlockState& state = states_[block];
    if (std::exchange(state.isTranslated, true)) notStructured();
    ++c_.shader.statistics.blocksEmitted;
    Instruction inst = forEachPhi(block, [&](Instruction phi, size_t n) {
      if (!state.phis.empty()) c_.bind(phi[2], getCells(c_, state.phis[n], c_.type(phi[1])));
    });
    c_.sources.see(blocks_[block].first, inst);
    for (; inst != blocks_[block].terminator; inst = inst.next()) {
      c_.current = inst;
      const Item result = inst.op() == spv::OpFunctionCall
                              ? inlineCall(c_, c_.module.functionIndex(inst[3]), inst.from(4))
                              : translate(c_, inst);
      if (!b_.reachable()) return kNone;
      if (result.type != nullptr) c_.bind(inst[2], result);
    }
    c_.current = inst;
    return translateTerminator(block, next);
  }

  uint32_t translateTerminator(uint32_t block, uint32_t next) {
    const Instruction inst = blocks_[block].terminator;
    const bool isSelection = blocks_[block].merge && !isLoopHeader(block);
    if (c_.sites && (inst.op() == spv::OpBranchConditional || inst.op() == spv::OpSwitch))
      requireWritten(c_, c_.object(inst[1]).scalars(), "a branch");
    switch (inst.op()) {
      case spv::OpBranch: return jump(block, indexOf(inst[1]), next);
      case spv::OpBranchConditional: return isSelection ? translateSelection(block) : translateFork(block, next);
      case spv::OpSwitch:
        if (!isSelection) notStructured();
        return translateSwitch(block);
      case spv::OpReturn:
      case spv::OpReturnValue: translateReturn(inst, next); break;
      case spv::OpIgnoreIntersectionKHR:
      case spv::OpTerminateRayKHR: translateVerdict(c_, inst); break;
      case spv::OpEmitMeshTasksEXT:
        emitMeshCounts(c_, inst);
        b_.breakTo(c_.exit);
        break;
      case spv::OpKill:
      case spv::OpTerminateInvocation:
        c_.require(kShadesFragments);
        b_.emit(ir::Op::Demote, ir::Type::Void);
        [[fallthrough]];
      default: b_.breakTo(c_.exit);
    }
    return kNone;
  }

  void translateReturn(Instruction inst, uint32_t next) {
    if (returnLabel_ == kNoValue) {
      if (next != kNone) notStructured();
      if (inst.op() == spv::OpReturnValue) result_ = c_.item(inst[1]);
      return;
    }
    if (inst.op() == spv::OpReturnValue) setCells(c_, resultCells_, c_.unrounded(inst[1]));
    b_.breakTo(returnLabel_);
  }

  uint32_t translateSelection(uint32_t header) {
    const uint32_t merge = indexOf(blocks_[header].merge[1]);
    const bool ownsMerge = expect(merge);
    c_.current = blocks_[header].terminator;
    const uint32_t next = ownsMerge ? merge : kNone;
    if (const Id only = onlySuccessor(c_, blocks_[header].terminator); only != 0) {
      follow(header, indexOf(only), next);
    } else {
      translateArms(header, next);
    }
    return ownsMerge ? arrive(merge) : kNone;
  }

  void translateArms(uint32_t from, uint32_t next) {
    const Instruction inst = blocks_[from].terminator;
    const uint32_t otherwise = indexOf(inst[3]);
    b_.beginIf(as<Bool>(c_.object(inst[1])[0]).in(b_));
    follow(from, indexOf(inst[2]), next);
    if (otherwise != next || blocks_[otherwise].hasPhis) {
      b_.beginElse();
      follow(from, otherwise, next);
    }
    b_.end();
  }

  /// A conditional branch that opens no construct, so at least one way leaves the current one.
  uint32_t translateFork(uint32_t from, uint32_t next) {
    const Instruction inst = blocks_[from].terminator;
    if (const Id only = onlySuccessor(c_, inst); only != 0) return jump(from, indexOf(only), next);
    const Bool condition = as<Bool>(c_.object(inst[1])[0]);
    for (const uint32_t side : {0, 1}) {
      const uint32_t leaving = indexOf(inst[2 + side]);
      const uint32_t staying = indexOf(inst[3 - side]);
      if (states_[leaving].label == kNoValue || (leaving == next && states_[staying].isPending)) continue;
      b_.beginIf((side == 0 ? condition : !condition).in(b_));
      jump(from, leaving, kNone);
      b_.end();
      return jump(from, staying, next);
    }
    translateArms(from, next);
    return kNone;
  }

  /// Nothing needs a quad of helpers alone, and it must not stay in a loop that waits for its own stores.
  void endDemotedQuads() {
    const U32 helpers = ballot(b_, isActive(b_) & isHelper(c_));
    b_.breakIf((quadBits(c_, helpers) == 15).in(b_), c_.exit);
  }

  uint32_t translateLoop(uint32_t header) {
    const Instruction inst = c_.current = blocks_[header].merge;
    const uint32_t merge = indexOf(inst[1]);
    const uint32_t continueTarget = indexOf(inst[2]);
    c_.sources.see(blocks_[header].first, blocks_[header].terminator);
    c_.sources.seeLoop(blocks_[header].label);
    const bool ownsMerge = expect(merge);
    b_.beginLoop((inst[3] & spv::LoopControlDontUnrollMask) != 0 ? ir::kRolled : 0);
    const ir::Value outerStart = std::exchange(c_.loopStart, b_.function().size());
    if (!expect(continueTarget)) notStructured();
    sequence(translateBlock(header, continueTarget), continueTarget);
    if (arrive(continueTarget) != kNone && continueTarget != header) {
      states_[header].isPending = true;
      sequence(continueTarget, header);
      states_[header].isPending = false;
    }
    if (c_.lastDemote >= c_.loopStart && b_.reachable()) endDemotedQuads();
    c_.loopStart = outerStart;
    b_.end();
    return ownsMerge ? arrive(merge) : kNone;
  }

  std::span<Case> collectCases(uint32_t header) {
    const Instruction inst = blocks_[header].terminator;
    const std::span cases = c_.scratch.array<Case>(inst.size() / 2);
    size_t count = 0;
    const auto add = [&](Id label) -> Case& {
      const uint32_t block = indexOf(label);
      Case*& known = states_[block].asCase;
      if (known == nullptr || known->header != header) known = &(cases[count++] = {block, header});
      ++known->edges;
      return *known;
    };
    forEachCase(c_, inst, [&](uint64_t literal, Id label) {
      Case& entry = add(label);
      entry.literals = &c_.scratch.make(CaseLiteral{literal, entry.literals});
    });
    add(inst[2]).isDefault = true;
    return cases.first(count);
  }

  /// Compares where the answer is needed, so that the other cases' answers take no registers meanwhile.
  Bool matches(const Case& entry) {
    const Instruction inst = blocks_[entry.header].terminator;
    const Object selector = c_.object(inst[1]);
    const auto equals = [&](uint64_t literal) {
      return selector.type().bits == 64 ? as<U64>(selector[0]) == literal : as<U32>(selector[0]) == literal;
    };
    Bool result = entry.isDefault;
    if (entry.isDefault) forEachCase(c_, inst, [&](uint64_t literal, Id) { result &= !equals(literal); });
    for (const CaseLiteral* literal = entry.literals; literal != nullptr; literal = literal->next)
      result |= equals(literal->value);
    return result;
  }

  void findFallThrough(Case& from) {
    std::vector<uint32_t> work{from.block};
    while (!work.empty()) {
      const Block& block = blocks_[work.back()];
      work.pop_back();
      c_.module.forEachSuccessor(block, [&](Id label) {
        const uint32_t successor = indexOf(label);
        BlockState& state = states_[successor];
        if (state.isPending || successor == from.block || std::exchange(state.seenFrom, &from) == &from) return;
        if (state.asCase == nullptr || state.asCase->header != from.header) return work.push_back(successor);
        if (from.fallsInto != nullptr || std::exchange(state.asCase->isFallenInto, true)) notStructured();
        from.fallsInto = state.asCase;
      });
    }
  }

  /// A case, and those that it falls into. Whoever has entered the run and not left it takes each further case.
  void translateRun(const Case& first, uint32_t merge) {
    uint32_t block = jump(first.header, first.block, merge);
    Bool hasEntered = false;
    for (const Case* entry = &first; entry->fallsInto != nullptr; entry = entry->fallsInto) {
      const uint32_t next = entry->fallsInto->block;
      declarePhis(next);
      setPhis(first.header, next);
      hasEntered |= matches(*entry);
      when(hasEntered, [&] {
        expect(next);
        sequence(block, next);
        arrive(next);
      });
      if (!b_.reachable()) return;
      block = next;
    }
    sequence(block, merge);
    b_.breakTo(states_[merge].label);
  }

  uint32_t translateSwitch(uint32_t header) {
    const uint32_t merge = indexOf(blocks_[header].merge[1]);
    const std::span cases = collectCases(header);
    const bool ownsMerge = expect(merge);
    if (states_[merge].label == kNoValue) notStructured();
    const auto hasOtherWaysIn = [&](const Case& entry) {
      return !states_[entry.block].isPending && blocks_[entry.block].predecessors > entry.edges;
    };
    if (std::any_of(cases.begin(), cases.end(), hasOtherWaysIn)) {
      for (Case& entry : cases) {
        if (!states_[entry.block].isPending) findFallThrough(entry);
      }
    }
    auto runs = std::count_if(cases.begin(), cases.end(), [](const Case& entry) { return !entry.isFallenInto; });
    for (const Case& first : cases) {
      if (first.isFallenInto || !b_.reachable()) continue;
      Bool entersRun = --runs == 0;
      for (const Case* entry = &first; entry != nullptr; entry = entry->fallsInto) entersRun |= matches(*entry);
      when(entersRun, [&] { translateRun(first, merge); });
    }
    return ownsMerge ? arrive(merge) : kNone;
  }

  Context& c_;
  ir::Builder& b_;
  uint32_t function_;
  std::span<const Block> blocks_;
  std::span<BlockState> states_;
  ir::Value returnLabel_ = kNoValue;
  std::span<Cell> resultCells_;
  Item result_;
};

}  // namespace

Item inlineCall(Context& c, uint32_t function, std::span<const Id> arguments) {
  const Frame callee = c.newFrame(function);
  size_t count = 0;
  for (Instruction inst = c.module.functions()[function].definition.next(); inst.op() != spv::OpLabel;
       inst = inst.next()) {
    if (inst.op() != spv::OpFunctionParameter) continue;
    if (count == arguments.size()) fail("an argument is missing");
    callee.locals[c.module.info(inst[2]).index] = c.item(arguments[count++]);
  }
  const Frame caller = std::exchange(c.frame, callee);
  const ir::LocationId call = c.sources.enter(c.module.functions()[function].definition[2]);
  const Item result = Inliner(c, function).run();
  c.sources.leave(call);
  c.frame = caller;
  return result;
}

}  // namespace pumice::spirv
