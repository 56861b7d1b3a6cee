// Writes the text form of text.hpp. The validator quotes bad instructions through it, so it trusts no immediate.
#include <algorithm>
#include <cmath>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/words.hpp"
#include "util/error.hpp"
#include "util/numbers.hpp"

namespace pumice::ir {
namespace {

constexpr uint64_t kLargestDecimal = 4096;
/// Deeper constructs are not indented further, which keeps the text linear in size.
constexpr size_t kMaxIndent = 40;

std::string number(uint64_t value) { return value <= kLargestDecimal ? toChars(value) : "0x" + toChars(value, 16); }

/// Empty for a value that has to be shown as bits.
template <typename Float>
std::string floatLiteral(Float value) {
  if (!std::isnormal(value)) return {};
  const std::string text = toChars(value);
  return concat(text, text.find_first_of(".e") == std::string::npos ? ".0" : "", sizeof(Float) == 4 ? "f" : "");
}

std::string literal(const Inst& constant, bool asFloat) {
  if (constant.type == Type::Bool) return constant.imm != 0 ? "true" : "false";
  const bool wide = constant.type == Type::I64;
  const auto low = static_cast<uint32_t>(constant.imm);
  if (asFloat) {
    std::string text =
        wide ? floatLiteral(std::bit_cast<double>(constant.imm)) : floatLiteral(std::bit_cast<float>(low));
    if (!text.empty()) return text;
  }
  const uint64_t negated = wide ? 0 - constant.imm : 0 - low;
  return (negated != 0 && negated <= kLargestDecimal ? "-" + number(negated) : number(constant.imm)) +
         (wide ? "L" : "");
}

std::string operand(const Function& function, Value value, Op user) {
  if (value < function.size() && function[value].op == Op::Const && function[value].type <= Type::I64) {
    return literal(function[value], takesFloats(user));
  }
  return concat('%', value);
}

std::string flagWords(uint8_t flags, std::span<const std::string_view> words) {
  std::string text;
  for (size_t bit = 0; bit < words.size(); ++bit) {
    if ((flags >> bit & 1) != 0) text += concat(' ', words[bit]);
  }
  return text;
}

std::string orderWords(MemoryOrder order) {
  return concat(kScopeWords[static_cast<size_t>(order.scope())], ' ',
                kOrderingWords[static_cast<size_t>(order.ordering())], flagWords(order.storage(), kStorageWords));
}

std::string immediate(const Function& function, const Inst& inst) {
  if (inst.op == Op::Break) return concat(" %", inst.imm);
  if (has(inst.op, kControl)) return {};
  if (accessesMemory(inst.op)) {
    const Access access = Access::decode(inst.imm);
    const auto atomic = static_cast<size_t>(access.atomic);
    return concat(" [", access.bytes, flagWords(access.flags, kAccessFlagWords),
                  inst.op == Op::Atomic && atomic < kAtomicWords.size() ? concat(' ', kAtomicWords[atomic]) : "",
                  access.order != MemoryOrder() ? ' ' + orderWords(access.order) : "", ']');
  }
  if (isFence(inst.op)) return inst.imm != 0 ? concat(" [", orderWords(MemoryOrder::decode(inst.imm)), ']') : "";
  if (hasPattern(inst.op) && inst.imm < function.patterns.size()) {
    std::string text;
    for (const uint32_t lane : function.patterns[inst.imm]) text += (text.empty() ? " [" : " ") + number(lane);
    return text + ']';
  }
  return inst.imm != 0 || inst.op == Op::Const || inst.op == Op::Result ? " #" + number(inst.imm) : "";
}

}  // namespace

std::string print(const Function& function, Value value, PrintOptions options) {
  const Inst& inst = function[value];
  std::string text;
  if (inst.type != Type::Void || inst.op == Op::Block || inst.op == Op::Array) text = concat('%', value, " = ");
  text += info(inst.op).name;
  if (inst.type != Type::Void) text += concat('.', kTypeWords[static_cast<size_t>(inst.type)]);
  for (const Value arg : function.args(value)) text += ' ' + operand(function, arg, inst.op);
  text += immediate(function, inst) + flagWords(inst.flags, kInstFlagWords);
  const std::string comment = options.comment != nullptr ? options.comment(inst) : "";
  return comment.empty() ? text : text + "  ; " + comment;
}

std::string print(const Function& function, PrintOptions options) {
  std::string text;
  size_t depth = 0;
  LocationId shown = kNoLocation;
  for (Value value = 0; value < function.size(); ++value) {
    const Op op = function[value].op;
    if ((op == Op::Else || op == Op::End) && depth != 0) --depth;
    text.append(2 * std::min(depth, kMaxIndent), ' ');
    text += print(function, value, options);
    const bool doesWork = !has(op, kUnscoped) && op != Op::Var && op != Op::Block && op != Op::Else && op != Op::End;
    if (const LocationId location = function.sources.at(value); options.locations && doesWork && location != shown) {
      text += "  ; " + (location != kNoLocation ? function.sources.table->describe(location) : "no source");
      shown = location;
    }
    text += '\n';
    if (opensConstruct(op) || op == Op::Else) ++depth;
  }
  return text;
}

}  // namespace pumice::ir
