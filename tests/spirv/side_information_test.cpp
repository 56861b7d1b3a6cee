// What the IR keeps of a shader besides its arithmetic: source locations, and the scope and ordering of accesses.
#include <algorithm>

#include "compiler/ir/text/text.hpp"
#include "compiler/spirv/image_op.hpp"
#include "support.hpp"
#include "util/error.hpp"

namespace pumice::test {
namespace {

using ir::Op;
using spirv::Stage;
using Texts = std::vector<std::string>;

Texts locationsOf(const spirv::Shader& shader, Op op) {
  const ir::Function& function = shader.function;
  Texts found;
  for (ir::Value value = 0; value < function.size(); ++value) {
    if (function[value].op == op) found.push_back(function.sources.table->describe(function.sources.at(value)));
  }
  return found;
}

/// What stands in brackets after each fence and access that has an ordering.
Texts ordersOf(const spirv::Shader& shader) {
  Texts found;
  for (ir::Value value = 0; value < shader.function.size(); ++value) {
    const std::string text = ir::print(shader.function, value);
    if (text.find("device") != std::string::npos || text.find("workgroup") != std::string::npos)
      found.push_back(concat(info(shader.function[value].op).name, ' ', text.substr(text.find('['))));
  }
  return found;
}

TEST(SourceLocations, FollowOpLineAndOpNoLine) {
  const spirv::Shader shader = compile(assembleCompute(R"(%file = OpString "a.hlsl")", "", R"(
    OpLine %file 7 3
    OpStore %word %c0
    OpNoLine
    OpStore %word %c1
    OpLine %file 9 0
    OpStore %word %c2
    OpLine %c1 9 0
    OpReturn)"));
  EXPECT_EQ(locationsOf(shader, Op::Store), (Texts{"a.hlsl:7:3 in main", "in main", "a.hlsl:9 in main"}));
}

TEST(SourceLocations, NameTheFunctionsWhereThereAreNoLines) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, R"(
    layout(binding = 0) buffer B { uint words[]; };
    void inner(uint at) { words[at] = 1; }
    void outer() { for (uint i = 0; i < 2; ++i) inner(i); }
    void main() { outer(); words[7] = 2; })");
  const std::string inner = "in inner, from outer, from main";
  EXPECT_EQ(locationsOf(shader, Op::Store), (Texts{inner, inner, "in main"}));
}

TEST(SourceLocations, TakeNoRoomWithoutLinesOrCalls) {
  const spirv::Shader shader = compile(assembleCompute("", "", "OpStore %word %c1 OpReturn"));
  EXPECT_EQ(shader.function.sources.table, nullptr);
  EXPECT_TRUE(shader.function.sources.runs.empty());
}

TEST(MemoryOrders, StayOnAtomicsFencesAndBarriers) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, R"(
    #extension GL_KHR_memory_scope_semantics : require
    layout(binding = 0) buffer B { uint flag, count; };
    void main() {
      atomicStore(flag, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer | gl_StorageSemanticsImage, gl_SemanticsRelease);
      atomicAdd(count, atomicLoad(flag, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire));
      barrier();
      memoryBarrierImage();
    })");
  EXPECT_EQ(ordersOf(shader),
            (Texts{"Fence [device release buffer-memory image-memory]",
                   "Store [4 volatile device release buffer-memory image-memory]",
                   "Load [4 volatile workgroup acquire workgroup-memory]", "Fence [workgroup acquire workgroup-memory]",
                   "Atomic [4 add device relaxed]", "Barrier [workgroup acquire-release workgroup-memory]",
                   "Fence [device acquire-release image-memory]"}));
}

TEST(MemoryOrders, StayOnImageAtomics) {
  const spirv::Shader shader = compileGlsl(Stage::Compute, R"(
    #extension GL_KHR_memory_scope_semantics : require
    layout(binding = 0, r32ui) uniform uimage2D image;
    void main() { imageAtomicOr(image, ivec2(0), 1u, gl_ScopeSubgroup, gl_StorageSemanticsImage, gl_SemanticsRelease); })");
  const auto write = std::ranges::find(shader.function.insts, Op::ImageWrite, &ir::Inst::op);
  ASSERT_NE(write, shader.function.insts.end());
  EXPECT_EQ(spirv::ImageOp::decode(write->imm).order,
            ir::MemoryOrder(ir::Scope::Subgroup, ir::Ordering::Release, ir::kImageMemory));
}

}  // namespace
}  // namespace pumice::test
