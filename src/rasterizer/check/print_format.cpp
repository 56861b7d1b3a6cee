#include "rasterizer/check/print_format.hpp"

#include <array>
#include <bit>
#include <cstdio>
#include <optional>

#include "compiler/spirv/check/site.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

using spirv::PrintType;

struct Conversion {
  std::string options;  ///< Flags, width and precision.
  char letter;
  size_t length;  ///< In the format.
};

/// `text` starts with the percent sign. Widths and precisions have at most three digits.
std::optional<Conversion> readConversion(std::string_view text) {
  size_t at = 1;
  const auto skip = [&](std::string_view characters, size_t most) {
    const size_t first = at;
    while (at < text.size() && at - first < most && characters.find(text[at]) != std::string_view::npos) ++at;
    return at != first;
  };
  skip("-+ #0", 5);
  skip("0123456789", 3);
  if (skip(".", 1)) skip("0123456789", 3);
  const std::string options(text.substr(1, at - 1));
  // The argument itself says how wide it is, and how many components it has.
  if (skip("v", 1)) skip("234", 1);
  skip("l", 2);
  if (!skip("diouxXaAeEfFgGp", 1)) return std::nullopt;
  const char letter = text[at - 1];
  if (letter == 'u' && skip("l", 1)) return Conversion{options, letter, at};
  return letter == 'p' ? Conversion{"#" + options, 'x', at} : Conversion{options, letter, at};
}

double valueOf(PrintType type, uint64_t bits) {
  switch (type) {
    case PrintType::Float: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case PrintType::Double: return std::bit_cast<double>(bits);
    case PrintType::Signed: return static_cast<int32_t>(bits);
    case PrintType::Signed64: return static_cast<double>(static_cast<int64_t>(bits));
    default: return static_cast<double>(bits);
  }
}

/// A conversion for integers shows the bits of a float.
std::string formatScalar(const Conversion& conversion, PrintType type, uint64_t bits) {
  std::array<char, 1400> text{};
  const auto print = [&](const char* width, auto value) {
    std::snprintf(text.data(), text.size(), ("%" + conversion.options + width + conversion.letter).c_str(), value);
  };
  if (conversion.letter == 'd' || conversion.letter == 'i') {
    print("ll", wordsOf(type) == 2 ? static_cast<long long>(bits) : static_cast<int32_t>(bits));
  } else if (std::string_view("ouxX").find(conversion.letter) != std::string_view::npos) {
    print("ll", static_cast<unsigned long long>(bits));
  } else {
    print("", valueOf(type, bits));
  }
  return text.data();
}

}  // namespace

std::string formatPrint(std::string_view format, std::string_view types, std::span<const uint32_t> words) {
  std::string text;
  while (!format.empty()) {
    const size_t plain = std::min(format.find_first_of("%\n\t"), format.size());
    text += printable(format.substr(0, plain));
    format.remove_prefix(plain);
    if (format.empty()) break;
    const auto conversion = format[0] == '%' && types.size() >= 2 ? readConversion(format) : std::nullopt;
    if (!conversion) {
      text += format[0];
      format.remove_prefix(format.starts_with("%%") ? 2 : 1);
      continue;
    }
    const auto type = static_cast<PrintType>(types[0]);
    for (int component = 0; component < (types[1] & 7); ++component) {
      const uint64_t bits = wordsOf(type) == 2 ? uint64_t{words[1]} << 32 | words[0] : words[0];
      text += (component == 0 ? "" : ", ") + formatScalar(*conversion, type, bits);
      words = words.subspan(wordsOf(type));
    }
    types.remove_prefix(2);
    format.remove_prefix(conversion->length);
  }
  return text;
}

}  // namespace pumice::rast
