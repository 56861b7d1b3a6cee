#include "compiler/spirv/used_functions.hpp"

#include "compiler/spirv/reachability.hpp"

namespace pumice::spirv {
namespace {

class UsageFinder {
 public:
  explicit UsageFinder(Context& c) : c_(c), inlinedWords_(c.module.functions().size(), kUnseen) {}

  /// Gives the function's size with its calls inlined.
  uint32_t visit(uint32_t function) {
    if (inlinedWords_[function] == kInProgress) fail("functions call each other recursively");
    if (inlinedWords_[function] != kUnseen) return inlinedWords_[function];
    const Nested nested(c_.depth);
    inlinedWords_[function] = kInProgress;
    ++usage.functions;
    // Each call also takes a record for every block and local, reachable or not.
    const FunctionInfo& info = c_.module.functions()[function];
    uint64_t words = info.blockCount;
    forEachReachableBlock(c_, function, [&](const Block& block) {
      usage.blocks.push_back(block.label);
      words += block.terminator.next().data() - block.first.data();
      for (const Id id : c_.module.references(block)) {
        c_.current = info.definition;
        if (c_.module.info(id).kind == IdKind::Variable) {
          usage.variables.push_back(id);
        } else {
          words += visit(c_.module.functionIndex(id));
        }
      }
    });
    c_.current = info.definition;
    if (words > kMaxInlinedWords) fail("with its calls inlined it is longer than ", kMaxInlinedWords, " words");
    return inlinedWords_[function] = static_cast<uint32_t>(words);
  }

  Usage usage;

 private:
  static constexpr uint32_t kUnseen = 0;
  static constexpr uint32_t kInProgress = kNone;

  Context& c_;
  std::vector<uint32_t> inlinedWords_;
};

}  // namespace

Usage findUsedFunctions(Context& c, uint32_t entryFunction) {
  UsageFinder finder(c);
  finder.usage.inlinedWords = finder.visit(entryFunction);
  if (c.settings.debug(Debug::NoUsedFunctions)) {
    const auto functions = c.module.functions();
    for (uint32_t function = 0; function < functions.size(); ++function) {
      if (functions[function].blockCount != 0) finder.visit(function);
    }
  }
  return std::move(finder.usage);
}

}  // namespace pumice::spirv
