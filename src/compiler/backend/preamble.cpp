// Splits off the work that is the same for a whole draw or dispatch. The kernel then finds each result in a table,
// from where it costs no register and no instruction: it is a broadcast memory operand.
//
// Moving an instruction there is exact if it is pure, or is a kInvariant load: that memory does not change after
// Kernel::prepare, and is safe to read even where the kernel would not have got to it.
#include "compiler/backend/linear.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/reorder.hpp"
#include "compiler/ir/values.hpp"
#include "util/bits.hpp"

namespace pumice::backend {

using namespace ir;

namespace {

std::vector<bool> findInvariant(const Function& function) {
  std::vector<bool> invariant(function.size());
  for (Value value = 0; value < function.size(); ++value) {
    const Op op = function[value].op;
    bool holds = isPure(function[value]) && op != Op::Work && op != Op::Fiber && op != Op::LaneId && op != Op::LaneBit;
    for (const Value arg : function.args(value)) holds = holds && invariant[arg];
    invariant[value] = holds;
  }
  return invariant;
}

}  // namespace

Preamble extractPreamble(Function& function) {
  const std::vector<bool> invariant = findInvariant(function);
  std::vector<bool> needed(function.size());
  for (Value value = 0; value < function.size(); ++value) {
    if (invariant[value]) continue;
    for (const Value arg : function.args(value)) needed[arg] = true;
  }

  Builder preamble;
  Copier copier(function, preamble);
  uint32_t tableBytes = 0;
  std::vector<Value> kept;
  kept.reserve(function.size());
  for (Value value = 0; value < function.size(); ++value) {
    if (!invariant[value] || needed[value]) kept.push_back(value);
    if (!invariant[value]) continue;
    Operand result{&preamble, copier.copy(value), function[value].type};
    if (!needed[value] || function[value].op == Op::Const || function[value].op == Op::Undef) continue;

    if (result.type == Type::Bool) result = select(Bool(result), U32(UINT32_MAX), U32(0));
    const uint32_t bytes = result.type == Type::I64 ? 8 : 4;
    const uint32_t offset = alignUp(tableBytes, bytes);
    tableBytes = offset + bytes;
    store(preamble, {workPointer(preamble), offset}, result);
    function.insts[value] = {.op = Op::Table, .type = function[value].type, .imm = offset};
  }
  function = reorder(function, kept);
  return {preamble.finish(), alignUp(tableBytes, 8)};
}

}  // namespace pumice::backend
