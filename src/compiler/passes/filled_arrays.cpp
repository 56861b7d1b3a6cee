// An Array is filled if, at its first load, each slot was last written at a constant index in an arm that is still
// open; if no later store changes a slot; and if all later loads stand in those arms too.
#include "compiler/passes/filled_arrays.hpp"

#include <algorithm>

namespace pumice::passes {

using namespace ir;

namespace {

/// What is known of an Array, as the walk through the function goes on.
struct Candidate {
  struct LastStore {
    Value value = kNoValue;
    Value arm = kNoValue;  ///< Where it was last written.
    uint32_t era = 0;
  };
  std::vector<LastStore> slots;
  std::vector<Value> loads;
  uint32_t era = 0;  ///< Counts the stores whose slot is not known.
  bool holds = true;
  Value innermostArm = 0;
};

class Finder {
 public:
  explicit Finder(const Function& function) : function_(function), isOpen_(function.size() + 1) {}

  std::map<Value, Candidate> run() {
    enter(0);
    for (Value value = 0; value < function_.size(); ++value) {
      const Inst& inst = function_[value];
      if (inst.op == Op::Else || inst.op == Op::End) leave();
      if (inst.op == Op::Else || opensConstruct(inst.op)) enter(value + 1);
      if (inst.op == Op::Array && (inst.flags & kInMemory) == 0) arrays_[value].slots.resize(inst.imm);
      if (inst.op != Op::StoreArray && inst.op != Op::LoadArray) continue;
      if (const auto found = arrays_.find(function_.arg(value, 0)); found != arrays_.end())
        inst.op == Op::StoreArray ? store(found->second, value) : load(found->second, value);
    }
    return std::move(arrays_);
  }

 private:
  void enter(Value arm) {
    arms_.push_back(arm);
    isOpen_[arm] = true;
  }

  void leave() {
    isOpen_[arms_.back()] = false;
    arms_.pop_back();
  }

  void store(Candidate& array, Value store) {
    const Inst& index = function_[function_.arg(store, 1)];
    const Value stored = function_.arg(store, 2);
    if (index.op != Op::Const || index.imm >= array.slots.size()) {
      ++array.era;
      array.holds &= array.loads.empty();
    } else if (array.loads.empty()) {
      array.slots[index.imm] = {stored, arms_.back(), array.era};
    } else {
      array.holds &= array.slots[index.imm].value == stored;
    }
  }

  void load(Candidate& array, Value load) {
    if (array.loads.empty()) {
      for (const Candidate::LastStore& slot : array.slots) {
        array.holds &= slot.arm != kNoValue && slot.era == array.era && isOpen_[slot.arm];
        array.innermostArm = std::max(array.innermostArm, slot.arm);
      }
    }
    array.loads.push_back(load);
    array.holds = array.holds && isOpen_[array.innermostArm];
  }

  const Function& function_;
  std::map<Value, Candidate> arrays_;
  std::vector<Value> arms_;  ///< Each is named by its first instruction.
  std::vector<bool> isOpen_;
};

}  // namespace

std::map<Value, FilledArray> findFilledArrays(const Function& function) {
  std::map<Value, FilledArray> filled;
  if (std::ranges::find(function.insts, Op::Array, &Inst::op) == function.insts.end()) return filled;
  for (auto& [value, array] : Finder(function).run()) {
    if (!array.holds || array.loads.empty()) continue;
    FilledArray& result = filled[value];
    result.loads = std::move(array.loads);
    for (const Candidate::LastStore& slot : array.slots) result.contents.push_back(slot.value);
  }
  return filled;
}

}  // namespace pumice::passes
