#include "compiler/spirv/constant_tables.hpp"

#include <algorithm>
#include <map>

#include "compiler/ir/values.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;
using ir::Value;

/// What is known of an Array, as a walk through the function goes on.
struct Table {
  struct Slot {
    uint32_t word = 0;
    Value arm = ir::kNoValue;  ///< Where it was last given a constant.
    uint32_t era = 0;
  };

  std::vector<Slot> slots;
  uint32_t era = 0;  ///< Counts the stores that are not constant.
  bool isLoaded = false;
  bool isConstant = true;
  Value innermostArm = 0;
  uint32_t offset = 0;  ///< In bytes.
};

/// An Array is a table if, at its first load, each slot was last given a constant in an arm that is still open, no
/// later store changes one, and all later loads stand in those arms too.
class TableFinder {
 public:
  explicit TableFinder(const ir::Function& function) : function_(function), isOpen_(function.size() + 1) {}

  std::map<Value, Table> run() {
    enter(0);
    for (Value value = 0; value < function_.size(); ++value) {
      const ir::Inst& inst = function_[value];
      if (inst.op == Op::Else || inst.op == Op::End) leave();
      if (inst.op == Op::Else || opensConstruct(inst.op)) enter(value + 1);
      if (inst.op == Op::Array) tables_[value].slots.resize(inst.imm);
      if (inst.op == Op::StoreArray)
        store(tables_[function_.arg(value, 0)], function_[function_.arg(value, 1)], function_[function_.arg(value, 2)]);
      if (inst.op == Op::LoadArray) load(tables_[function_.arg(value, 0)], inst.type);
    }
    std::erase_if(tables_, [](const auto& entry) { return !entry.second.isConstant; });
    return std::move(tables_);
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

  void store(Table& table, const ir::Inst& index, const ir::Inst& value) {
    if (index.op != Op::Const || index.imm >= table.slots.size() || value.op != Op::Const ||
        value.type != ir::Type::I32) {
      ++table.era;
      table.isConstant &= !table.isLoaded;
    } else if (table.isLoaded) {
      table.isConstant &= table.slots[index.imm].word == value.imm;
    } else {
      table.slots[index.imm] = {static_cast<uint32_t>(value.imm), arms_.back(), table.era};
    }
  }

  void load(Table& table, ir::Type type) {
    if (!table.isLoaded) {
      for (const Table::Slot& slot : table.slots) {
        table.isConstant &= slot.arm != ir::kNoValue && slot.era == table.era && isOpen_[slot.arm];
        table.innermostArm = std::max(table.innermostArm, slot.arm);
      }
    }
    table.isLoaded = true;
    table.isConstant = table.isConstant && type == ir::Type::I32 && isOpen_[table.innermostArm];
  }

  const ir::Function& function_;
  std::map<Value, Table> tables_;
  std::vector<Value> arms_;  ///< Each is named by its first instruction.
  std::vector<bool> isOpen_;
};

/// Equal tables, as from a function that was inlined twice, share their words.
void layOut(std::map<Value, Table>& found, std::vector<uint32_t>& tables) {
  constexpr size_t kPadding = ir::kOverread / 4;
  std::map<std::vector<uint32_t>, uint32_t> offsets;
  tables.resize(kPadding);
  for (auto& entry : found) {
    Table& table = entry.second;
    std::vector<uint32_t> words(table.slots.size());
    std::transform(table.slots.begin(), table.slots.end(), words.begin(), [](Table::Slot slot) { return slot.word; });
    const auto placed = offsets.try_emplace(words, 4 * (tables.size() - kPadding));
    if (placed.second) tables.insert(tables.end(), words.begin(), words.end());
    table.offset = placed.first->second;
  }
  tables.resize(tables.size() + kPadding);
}

}  // namespace

void extractConstantTables(ir::Function& function, std::vector<uint32_t>& tables) {
  const auto isArray = [](const ir::Inst& inst) { return inst.op == Op::Array; };
  if (std::none_of(function.insts.begin(), function.insts.end(), isArray)) return;
  std::map<Value, Table> found = TableFinder(function).run();
  if (found.empty()) return;
  layOut(found, tables);

  ir::Builder b;
  ir::Copier copier(function, b);
  for (Value value = 0; value < function.size(); ++value) {
    const auto table = function[value].op == Op::LoadArray ? found.find(function.arg(value, 0)) : found.end();
    if (table == found.end()) {
      copier.copy(value);
      continue;
    }
    const ir::Pointer first = ir::Pointer(b, b.emit(Op::Tables, ir::Type::I64)) + table->second.offset;
    const ir::U32 slot(b, copier[function.arg(value, 1)]);
    const ir::Address address{first, slot * 4, ir::kReadOnly | ir::kInvariant, 4 * table->second.slots.size()};
    copier[value] = ir::load<ir::U32>(b, address).in(b);
  }
  function = passes::removeDeadCode(b.finish());
}

}  // namespace pumice::spirv
