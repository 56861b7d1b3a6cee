// Corners of single instructions, with operands that fold, so that the right value stands in the IR.
#include "support.hpp"

namespace pumice::test {
namespace {

/// The constant that the shader's last instruction with this opcode has as an operand.
uint64_t constantOperand(const spirv::Shader& shader, ir::Op op, uint32_t operand) {
  const ir::Function& function = shader.function;
  ir::Value value = function.size() - 1;
  while (function.insts.at(value).op != op) --value;
  const ir::Inst& source = function[function.arg(value, operand)];
  EXPECT_EQ(source.op, ir::Op::Const);
  return source.imm;
}

TEST(Translation, DegreesOfAHalfUseAHalfFactor) {
  const spirv::Shader shader = compileGlsl(spirv::Stage::Compute, R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) buffer Result { float16_t result; };
    void main() { uint16_t bits = 0x3f0us; result = degrees(uint16BitsToFloat16(bits)); })");
  EXPECT_EQ(constantOperand(shader, ir::Op::Store, 0), 0x1b0c);
}

TEST(Translation, AWorkgroupPointerStepsByItsArrayWhateverItsTypeClaims) {
  const spirv::Shader shader = compile(assembleCompute("OpDecorate %Element ArrayStride 8", R"(
    %Pair = OpTypeArray %uint %c2
    %PairPointer = OpTypePointer Workgroup %Pair
    %Element = OpTypePointer Workgroup %uint
    %pair = OpVariable %PairPointer Workgroup)",
                                                       R"(
    %first = OpAccessChain %Element %pair %c0
    %second = OpPtrAccessChain %Element %first %c1
    OpStore %second %c2
    OpReturn)"));
  EXPECT_EQ(constantOperand(shader, ir::Op::Store, 2), 4);
}

TEST(Translation, ConstantOperationsFollowTheSignOfTheirOpcode) {
  const auto fold = [](const std::string& operation) {
    const std::string constants = "%minus7 = OpConstant %uint 0xfffffff9 %x = OpSpecConstantOp %uint " + operation;
    return static_cast<int32_t>(
        constantOperand(compile(assembleCompute("", constants, "OpStore %word %x OpReturn")), ir::Op::Store, 0));
  };
  EXPECT_EQ(fold("SDiv %minus7 %c2"), -3);
  EXPECT_EQ(fold("SRem %minus7 %c2"), -1);
  EXPECT_EQ(fold("SMod %minus7 %c2"), 1);
  EXPECT_EQ(fold("SMod %c2 %minus7"), -5);
}

}  // namespace
}  // namespace pumice::test
