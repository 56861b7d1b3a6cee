#include "compiler/cache/constants.hpp"

#include <array>
#include <bit>
#include <optional>

#include "compiler/ir/evaluate.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace pumice::cache {
namespace {

using Kind = spirv::SpecConstantReport::Kind;

uint64_t convertHalf(ir::Op op, uint64_t bits) { return ir::evaluate(op, ir::Type::I32, bits, 0, 0, 0); }

std::optional<uint64_t> parseFloat(std::string_view text, uint32_t width) {
  if (width == 64) {
    const auto value = fromChars<double>(text);
    return value ? std::optional(std::bit_cast<uint64_t>(*value)) : std::nullopt;
  }
  const auto value = fromChars<float>(text);
  if (!value) return std::nullopt;
  const auto bits = std::bit_cast<uint32_t>(*value);
  return width == 16 ? convertHalf(ir::Op::FToHalf, bits) : bits;
}

/// Without the plus sign and the suffix that GLSL allows, as in +4u or 0.5f.
std::string_view bareNumber(std::string_view text, Kind kind) {
  // A suffix follows a digit or a point, unlike the f of "inf".
  const size_t length = text.find_last_of("0123456789.") + 1;
  if (length != 0 && isWord(text.substr(length), kind == Kind::Float ? "f" : "u")) text = text.substr(0, length);
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::optional<uint64_t> parseBits(const spirv::SpecConstantReport& constant, std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return fromChars<uint64_t>(text.substr(2), 16);
  if (constant.kind != Kind::Bool) text = bareNumber(text, constant.kind);
  switch (constant.kind) {
    case Kind::Bool: return parseSwitch(text);
    case Kind::Signed: {
      const auto value = fromChars<int64_t>(text);
      if (!value || *value != extendSign(*value, constant.bits)) return std::nullopt;
      return *value & lowBits(constant.bits);
    }
    case Kind::Unsigned: return fromChars<uint64_t>(text);
    default: return parseFloat(text, constant.bits);
  }
}

}  // namespace

std::string printConstant(const spirv::SpecConstantReport& constant, uint64_t bits) {
  switch (constant.kind) {
    case Kind::Bool: return bits != 0 ? "true" : "false";
    case Kind::Signed: return toChars(extendSign(bits, constant.bits));
    case Kind::Unsigned: return toChars(bits);
    default:
      if (constant.bits == 64) return toChars(std::bit_cast<double>(bits));
      return toChars(
          std::bit_cast<float>(static_cast<uint32_t>(constant.bits == 16 ? convertHalf(ir::Op::HalfToF, bits) : bits)));
  }
}

uint64_t parseConstant(const spirv::SpecConstantReport& constant, std::string_view text) {
  const std::optional<uint64_t> bits = parseBits(constant, trim(text));
  if (bits && *bits <= lowBits(constant.bits)) return *bits;
  constexpr std::array kKinds = {"", "signed integer", "unsigned integer", "float"};
  fail("specialization constant ", constant.id, " takes ",
       constant.kind == Kind::Bool ? "true or false"
                                   : concat("a ", constant.bits, "-bit ", kKinds[static_cast<size_t>(constant.kind)]),
       ", not '", text, "'");
}

}  // namespace pumice::cache
