#include "graph.hpp"

#include <fmt/core.h>

#include "compiler/spirv/listing.hpp"
#include "util/text.hpp"

namespace pumice::tool {
namespace {

using ir::Op;
using ir::Value;

/// Graphviz refuses very long strings.
constexpr size_t kMaxLinesInBlock = 100;
constexpr size_t kMaxNameBytes = 400;
constexpr std::string_view kGrey = R"(, style=filled, fillcolor="grey90", color="grey", fontcolor="grey50")";

/// For a quoted label, in which Graphviz would otherwise act on backslashes and HTML entities.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text.substr(0, kMaxNameBytes))) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
    if (c == '&') result += "amp;";
  }
  return result;
}

std::string wrap(std::string_view title, std::string_view body) {
  return fmt::format(
      "digraph shader {{\n  label=\"{}\";\n  labelloc=t;\n  node [shape=box, fontname=monospace];\n{}}}\n",
      escaped(title), body);
}

/// A basic block is named after its first instruction: the function's first, or one that follows control flow.
std::string edgesFrom(const ir::Function& function, Value block, Value last) {
  const auto edge = [&](Value marker, std::string_view attributes = "") {
    return fmt::format("  b{} -> b{}{};\n", block, marker + 1, attributes);
  };
  const auto target = static_cast<Value>(function[last].imm);
  switch (function[last].op) {
    case Op::If: return edge(last, " [label=true]") + edge(target, " [label=false]");
    case Op::Else: return edge(target);
    case Op::Break: return edge(function.endOf(target));
    case Op::End: return function[target].op == Op::Loop ? edge(target, " [style=dashed]") : edge(last);
    default: return edge(last);
  }
}

}  // namespace

std::string graphOf(const ir::Function& function, std::string_view title) {
  std::string body;
  for (Value block = 0, last = 0; block <= function.size(); block = ++last) {
    std::string label;
    size_t lines = 0;
    for (; last < function.size(); ++last) {
      const Op op = function[last].op;
      if (op != Op::Const && op != Op::Else && op != Op::End && ++lines <= kMaxLinesInBlock) {
        label += escaped(ir::print(function, last, {.comment = spirv::describeSlot})) + "\\l";
      }
      if (has(op, ir::kControl)) break;
    }
    const ir::Inst before = block == 0 ? ir::Inst() : function[block - 1];
    if (before.op == Op::Break || (before.op == Op::End && function[before.imm].op == Op::Loop)) continue;
    if (lines > kMaxLinesInBlock) label += fmt::format("and {} more\\l", lines - kMaxLinesInBlock);
    body += fmt::format("  b{} [label=\"{}\"{}];\n", block, label, label.empty() ? ", shape=point" : "");
    if (last < function.size()) body += edgesFrom(function, block, last);
  }
  return wrap(title, body);
}

std::string graphOf(std::span<const spirv::FunctionReport> functions, std::string_view title) {
  std::string body;
  for (const spirv::FunctionReport& function : functions) {
    body += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\";\n", &function - functions.data(),
                        escaped(function.name));
    for (const spirv::BlockReport& block : function.blocks) {
      body += fmt::format("    b{0} [label=\"%{0}\"{1}];\n", block.id, block.reachable ? "" : kGrey);
      for (const uint32_t next : block.successors) {
        body += fmt::format("    b{} -> b{}{};\n", block.id, next, block.reachable ? "" : " [color=grey]");
      }
    }
    body += "  }\n";
  }
  return wrap(title, body);
}

}  // namespace pumice::tool
