// Reads the text form of text.hpp, one line at a time. It checks only the syntax; validate.hpp checks the rest.
#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/words.hpp"
#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace pumice::ir {
namespace {

using Words = std::span<const std::string_view>;

std::optional<size_t> indexOf(std::string_view word, Words words) {
  const auto found = std::find(words.begin(), words.end(), word);
  return found != words.end() ? std::optional<size_t>(found - words.begin()) : std::nullopt;
}

template <typename Number, typename... Base>
Number read(std::string_view text, Base... base) {
  const std::optional<Number> value = fromChars<Number>(text, base...);
  if (!value) fail("cannot read '", printable(text), "'");
  return *value;
}

uint64_t number(std::string_view text) {
  return text.starts_with("0x") ? read<uint64_t>(text.substr(2), 16) : read<uint64_t>(text);
}

std::pair<Type, uint64_t> literal(std::string_view text) {
  if (text == "true" || text == "false") return {Type::Bool, text == "true" ? 1 : 0};
  const std::string_view withoutSuffix = text.substr(0, text.size() - 1);
  if (!text.starts_with("0x") && text.find_first_of(".e") != std::string_view::npos) {
    if (text.ends_with('f')) return {Type::I32, std::bit_cast<uint32_t>(read<float>(withoutSuffix))};
    return {Type::I64, std::bit_cast<uint64_t>(read<double>(text))};
  }
  const bool wide = text.ends_with('L');
  const bool negative = text.starts_with('-');
  const uint64_t magnitude = number((wide ? withoutSuffix : text).substr(negative ? 1 : 0));
  if (!wide && magnitude > UINT32_MAX) fail(text, " needs the suffix L");
  const uint64_t bits = negative ? 0 - magnitude : magnitude;
  return {wide ? Type::I64 : Type::I32, wide ? bits : static_cast<uint32_t>(bits)};
}

Inst opcodeAndType(std::string_view word) {
  const size_t dot = std::min(word.find('.'), word.size());
  const auto* row = std::find_if(std::begin(kOpInfo), std::end(kOpInfo),
                                 [&](const OpInfo& candidate) { return candidate.name == word.substr(0, dot); });
  if (row == std::end(kOpInfo)) fail("unknown opcode '", printable(word.substr(0, dot)), "'");
  const auto type = dot == word.size() ? 0 : indexOf(word.substr(dot + 1), kTypeWords);
  if (!type) fail("unknown type '", printable(word.substr(dot + 1)), "'");
  return {.op = static_cast<Op>(row - std::begin(kOpInfo)), .type = static_cast<Type>(*type)};
}

/// Gives false if the word is no part of a MemoryOrder.
bool addToOrder(std::string_view word, MemoryOrder& order) {
  const auto scope = indexOf(word, kScopeWords);
  const auto ordering = indexOf(word, kOrderingWords);
  const auto storage = indexOf(word, kStorageWords);
  order = {scope ? static_cast<Scope>(*scope) : order.scope(),
           ordering ? static_cast<Ordering>(*ordering) : order.ordering(),
           static_cast<uint8_t>(order.storage() | (storage ? 1 << *storage : 0))};
  return scope || ordering || storage;
}

uint64_t memoryOrder(Words words) {
  MemoryOrder order;
  for (const std::string_view word : words) {
    if (!addToOrder(word, order)) fail("unknown memory order '", printable(word), "'");
  }
  return order.encode();
}

uint64_t access(Words words) {
  if (words.empty() || number(words[0]) > 8) fail("an access starts with its bytes");
  Access result{.bytes = static_cast<uint8_t>(number(words[0]))};
  for (const std::string_view word : words.subspan(1)) {
    if (const auto bit = indexOf(word, kAccessFlagWords)) {
      result.flags |= 1 << *bit;
    } else if (const auto atomic = indexOf(word, kAtomicWords)) {
      result.atomic = static_cast<AtomicOp>(*atomic);
    } else if (!addToOrder(word, result.order)) {
      fail("unknown access '", printable(word), "'");
    }
  }
  return result.encode();
}

class Parser {
 public:
  void readLine(std::string_view line) {
    line = line.substr(0, line.find(';'));
    std::vector<std::string_view> bracketed;
    std::vector<std::string_view> words = split(line.substr(0, line.find('[')), kSpaces);
    if (const size_t open = line.find('['); open != std::string_view::npos) {
      const size_t close = line.find(']', open);
      if (close == std::string_view::npos) fail("'[' is not closed");
      bracketed = split(line.substr(open + 1, close - open - 1), kSpaces);
      for (const std::string_view word : split(line.substr(close + 1), kSpaces)) words.push_back(word);
    }
    if (words.empty()) return;
    const bool named = words.size() > 2 && words[0].starts_with('%') && words[1] == "=";
    const Value value = readInstruction(Words(words).subspan(named ? 2 : 0), bracketed);
    if (named && !names_.emplace(words[0], value).second) fail(printable(words[0]), " is defined twice");
  }

  Function finish() {
    if (!open_.empty()) fail("a ", info(function_[open_.back().opener].op).name, " has no End");
    return std::move(function_);
  }

 private:
  static constexpr std::string_view kSpaces = " \t\r";

  struct Construct {
    Value opener;
    Value lastMarker;
  };

  Value readInstruction(Words words, Words bracketed) {
    Inst inst = opcodeAndType(words[0]);
    std::vector<Value> args;
    for (const std::string_view word : words.subspan(1)) {
      if (const auto bit = indexOf(word, kInstFlagWords)) {
        inst.flags |= 1 << *bit;
      } else if (word.starts_with('#')) {
        inst.imm = number(word.substr(1));
      } else if (inst.op == Op::Break) {
        inst.imm = operand(word);
      } else {
        args.push_back(operand(word));
      }
    }
    if (accessesMemory(inst.op)) {
      inst.imm = access(bracketed);
    } else if (isFence(inst.op)) {
      inst.imm = memoryOrder(bracketed);
    } else if (hasPattern(inst.op)) {
      inst.imm = pattern(bracketed);
    } else if (!bracketed.empty()) {
      fail(info(inst.op).name, " takes nothing in brackets");
    }
    const Value value = append(inst, args);
    linkControlFlow(value);
    return value;
  }

  Value operand(std::string_view word) {
    if (word.starts_with('%')) {
      const auto found = names_.find(word);
      if (found == names_.end()) fail(printable(word), " is not defined");
      return found->second;
    }
    const auto constant = literal(word);
    const auto found = constants_.find(constant);
    if (found != constants_.end()) return found->second;
    return append({.op = Op::Const, .type = constant.first, .imm = constant.second}, {});
  }

  uint64_t pattern(Words words) {
    Pattern lanes{};
    if (words.size() != lanes.size()) fail("a pattern has ", lanes.size(), " lanes");
    std::transform(words.begin(), words.end(), lanes.begin(), number);
    auto& patterns = function_.patterns;
    const auto index = static_cast<size_t>(std::find(patterns.begin(), patterns.end(), lanes) - patterns.begin());
    if (index == patterns.size()) patterns.push_back(lanes);
    return index;
  }

  Value append(Inst inst, std::span<const Value> args) {
    if (args.size() > UINT8_MAX) fail("more than ", UINT8_MAX, " operands");
    inst.argCount = static_cast<uint8_t>(args.size());
    inst.firstArg = static_cast<uint32_t>(function_.operands.size());
    function_.operands.insert(function_.operands.end(), args.begin(), args.end());
    if (inst.op == Op::Const) constants_.emplace(std::pair(inst.type, inst.imm), function_.size());
    function_.insts.push_back(inst);
    return function_.size() - 1;
  }

  void linkControlFlow(Value value) {
    Inst& inst = function_.insts[value];
    if (opensConstruct(inst.op)) open_.push_back({value, value});
    if (inst.op != Op::Else && inst.op != Op::End) return;
    if (open_.empty()) fail(info(inst.op).name, " is outside any construct");
    function_.insts[std::exchange(open_.back().lastMarker, value)].imm = value;
    if (inst.op == Op::End) {
      inst.imm = open_.back().opener;
      open_.pop_back();
    }
  }

  Function function_;
  std::unordered_map<std::string_view, Value> names_;
  std::map<std::pair<Type, uint64_t>, Value> constants_;
  std::vector<Construct> open_;
};

}  // namespace

Function parse(std::string_view text) {
  Parser parser;
  for (uint32_t line = 1; !text.empty(); ++line) {
    const size_t length = std::min(text.find('\n'), text.size());
    try {
      parser.readLine(text.substr(0, length));
    } catch (const Error& error) {
      fail("line ", line, ": ", error.what());
    }
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parser.finish();
}

}  // namespace pumice::ir
