// debugPrintfEXT, which is the one instruction of the set NonSemantic.DebugPrintf.
#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"
#include "compiler/spirv/numbers.hpp"

namespace pumice::spirv {
namespace {

/// Further arguments are left out, as a call has no room for them.
constexpr size_t kMaxWords = 200;

PrintType printTypeOf(const Type& scalar) {
  if (scalar.isFloat) return scalar.bits == 64 ? PrintType::Double : PrintType::Float;
  if (scalar.bits == 64) return scalar.isSigned ? PrintType::Signed64 : PrintType::Unsigned64;
  return scalar.isSigned ? PrintType::Signed : PrintType::Unsigned;
}

}  // namespace

void translatePrint(Context& c, Instruction inst) {
  if (c.module.definition(inst[3]).string(2) != "NonSemantic.DebugPrintf" || inst[4] != 1) return;
  const Instruction format = c.module.definition(inst[5]);
  if (format.op() != spv::OpString) fail("its format is not a string");
  std::string types;
  std::vector<Operand> words;
  for (const Id id : inst.from(6)) {
    const Object argument = c.object(id);
    const Type& scalar = argument.type().kind == Kind::Vector ? *argument.type().element : argument.type();
    if ((!scalar.isScalar() && !scalar.isPhysicalPointer()) || argument.size() > 4 || words.size() > kMaxWords) break;
    types += {static_cast<char>(printTypeOf(scalar)), static_cast<char>('0' + argument.size())};
    for (uint32_t i = 0; i < argument.size(); ++i) {
      if (scalar.bits == 64) {
        words.insert(words.end(), {low32(U64(argument[i])), high32(U64(argument[i]))});
      } else if (scalar.kind == Kind::Int) {
        words.push_back(convertInteger(argument[i], scalar.bits, 32, scalar.isSigned));
      } else {
        words.push_back(scalar.isFloat ? argument[i] : toBits(scalar, argument[i]));
      }
    }
  }
  c.sites->emit({.role = Role::Print, .variable = c.sites->keep(format.string(2)), .detail = c.sites->keep(types)},
                words);
}

}  // namespace pumice::spirv
