#pragma once

#include <string>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "util/error.hpp"

namespace pumice::test {

/// The opcodes in order, without leaves and arrays, whose place means nothing. It validates the function too.
inline std::string outline(const ir::Function& function) {
  ir::validate(function);
  std::string text;
  for (const ir::Inst& inst : function.insts) {
    if (has(inst.op, ir::kUnscoped) || inst.op == ir::Op::Array) continue;
    text += concat(text.empty() ? "" : " ", info(inst.op).name);
  }
  return text;
}

/// The tree of opcodes and constants beneath a value, in which a load from offset 0 of Work is x, from 4 is y, and
/// from 8 is z.
inline std::string expression(const ir::Function& function, ir::Value value) {
  const ir::Inst& inst = function[value];
  if (inst.op == ir::Op::Const) return std::to_string(inst.imm);
  if (inst.op == ir::Op::Load) return {static_cast<char>('x' + function[function.arg(value, 1)].imm / 4)};
  std::string operands;
  for (const ir::Value arg : function.args(value))
    operands += (operands.empty() ? "" : " ") + expression(function, arg);
  return concat(info(inst.op).name, operands.empty() ? "" : '(' + operands + ')');
}

/// The expressions that are stored, in order.
inline std::string stored(const ir::Function& function) {
  std::string text;
  for (ir::Value value = 0; value < function.size(); ++value) {
    if (function[value].op != ir::Op::Store) continue;
    text += (text.empty() ? "" : ", ") + expression(function, function.arg(value, 0));
  }
  return text;
}

}  // namespace pumice::test
