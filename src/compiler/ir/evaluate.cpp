#include "compiler/ir/evaluate.hpp"

#include "compiler/ir/alu.hpp"
#include "util/error.hpp"

namespace pumice::ir {
namespace {

template <Op op>
uint64_t evaluateOp(Type type, uint64_t a, uint64_t b, uint64_t c, uint64_t imm) {
  if constexpr (has(op, k64 | kOnly64)) {
    if (type == Type::I64) return alu::Semantics<op>::template apply<uint64_t>(a, b, c, imm);
  }
  return alu::Semantics<op>::template apply<uint32_t>(a, b, c, imm);
}

}  // namespace

uint64_t evaluate(Op op, Type type, uint64_t a, uint64_t b, uint64_t c, uint64_t imm) {
  const uint64_t kept = allOnes(resultType(op, type));
  switch (op) {
#define OP(...)
#define ALU(name, ...) \
  case Op::name:       \
    return evaluateOp<Op::name>(type, a, b, c, imm) & kept;
#include "compiler/ir/opcodes.def"
#undef ALU
#undef OP
    default: fail(info(op).name, " is not an ALU opcode");
  }
}

}  // namespace pumice::ir
