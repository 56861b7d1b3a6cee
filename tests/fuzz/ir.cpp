// Any text must give an Error or a function. A valid one must read back as it prints, and stay valid when optimised.
#include <optional>

#include "compiler/ir/text/text.hpp"
#include "compiler/ir/text/validate.hpp"
#include "compiler/passes/passes.hpp"
#include "util/error.hpp"

namespace pumice::ir {
namespace {

std::optional<Function> tryToParse(std::string_view text) {
  try {
    Function function = parse(text);
    validate(function);
    return function;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void check(std::string_view text) {
  const std::optional<Function> function = tryToParse(text);
  if (!function) return;
  const std::string printed = print(*function);
  if (print(parse(printed)) != printed) fail("it does not read back:\n", printed);
  if (!isLinear(*function)) validateSsa(passes::optimise(*function, {}));
}

}  // namespace
}  // namespace pumice::ir

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  pumice::ir::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
