#include "compiler/spirv/constant_tables.hpp"

#include <algorithm>
#include <map>

#include "compiler/ir/values.hpp"
#include "compiler/passes/filled_arrays.hpp"
#include "compiler/passes/passes.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;
using ir::Value;

/// Where an Array lies among the tables.
struct Table {
  uint32_t offset;  ///< In bytes.
  uint32_t bytes;
};

bool holdsConstantWords(const ir::Function& function, const passes::FilledArray& array) {
  const auto isWord = [&](Value value) { return function[value].type == ir::Type::I32; };
  return std::ranges::all_of(array.loads, isWord) && std::ranges::all_of(array.contents, [&](Value value) {
           return function[value].op == Op::Const && isWord(value);
         });
}

/// Equal tables, as from a function that was inlined twice, share their words.
std::map<Value, Table> layOut(const ir::Function& function, std::vector<uint32_t>& tables) {
  constexpr size_t kPadding = ir::kOverread / 4;
  std::map<Value, Table> found;
  std::map<std::vector<uint32_t>, uint32_t> offsets;
  for (const auto& [value, array] : passes::findFilledArrays(function)) {
    if (!holdsConstantWords(function, array)) continue;
    std::vector<uint32_t> words;
    words.reserve(array.contents.size());
    for (const Value constant : array.contents) words.push_back(function[constant].imm);
    if (tables.empty()) tables.resize(kPadding);
    const auto placed = offsets.try_emplace(words, 4 * (tables.size() - kPadding));
    if (placed.second) tables.insert(tables.end(), words.begin(), words.end());
    found[value] = {placed.first->second, static_cast<uint32_t>(4 * words.size())};
  }
  if (!found.empty()) tables.resize(tables.size() + kPadding);
  return found;
}

}  // namespace

void extractConstantTables(ir::Function& function, std::vector<uint32_t>& tables) {
  const std::map<Value, Table> found = layOut(function, tables);
  if (found.empty()) return;

  ir::Builder b;
  ir::Copier copier(function, b);
  for (Value value = 0; value < function.size(); ++value) {
    const auto table = function[value].op == Op::LoadArray ? found.find(function.arg(value, 0)) : found.end();
    if (table == found.end()) {
      copier.copy(value);
      continue;
    }
    b.locate(value);
    const ir::Pointer first = ir::Pointer(b, b.emit(Op::Tables, ir::Type::I64)) + table->second.offset;
    const ir::U32 slot(b, copier[function.arg(value, 1)]);
    const ir::Address address{first, slot * 4, ir::kReadOnly | ir::kInvariant, table->second.bytes};
    copier[value] = ir::load<ir::U32>(b, address).in(b);
  }
  function = passes::removeDeadCode(b.finish());
}

}  // namespace pumice::spirv
