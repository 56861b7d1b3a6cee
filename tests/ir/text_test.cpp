#include <random>

#include "compiler/spirv/listing.hpp"
#include "compiler/spirv/slots.hpp"
#include "outline.hpp"
#include "support.hpp"

namespace pumice::test {
namespace {

constexpr std::string_view kSample = R"(%0 = Work.i64
%1 = Const.i32 #4
%2 = Const.i32 #0x3f000000
%3 = Load.i32 %0 4 [2 read-only robust]
%4 = FMul.i32 %3 0.5f contract
%5 = Var.i32
%6 = Block
  Loop rolled
    %8 = ULt.bool %3 4
    If %8 cold
      Break %6
    Else
      Set %5 %4
    End
  End
End
%16 = Const.i64 #0xffffffffffffffff
%17 = Atomic.i64 -1L -1L %0 4 [8 umax]
%18 = Array #3
StoreArray %18 %3 %17
Fence [device release buffer-memory image-memory]
Store %3 %0 4 [4 volatile subgroup relaxed]
Barrier [workgroup acquire-release workgroup-memory]
)";

TEST(IrText, RoundTrips) {
  const ir::Function function = ir::parse(kSample);
  ir::validate(function);
  EXPECT_EQ(ir::print(function), kSample);
}

TEST(IrText, PrintsThePatternsOfLinearIr) {
  const std::string text = "%0 = Pattern.vec [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 0xffffffff]\n";
  EXPECT_EQ(ir::print(ir::parse(text)), text);
  EXPECT_TRUE(ir::isLinear(ir::parse(text)));
}

TEST(IrText, NamesSlots) {
  const std::string text =
      concat("%0 = Input.i32 #9  ; location 2.y\nOutput %0 #", spirv::slot::kPosition + 3U, "  ; Position.w\n");
  EXPECT_EQ(spirv::listing(ir::parse(text)), text);
}

TEST(IrText, MakesConstantsOfLiterals) {
  const ir::Function function = ir::parse("%sum = Add.i32 -2 1.0f ; a comment");
  EXPECT_EQ(expression(function, 2), "Add(4294967294 1065353216)");
}

TEST(IrText, NamesTheLineOfAnError) {
  for (const auto& row : std::initializer_list<std::pair<const char*, const char*>>{
           {"Fence\nFrob", "line 2: unknown opcode 'Frob'"},
           {"%a = Not.i32 %b", "line 1: %b is not defined"},
           {"%a = Work.i64\n%a = Work.i64", "line 2: %a is defined twice"},
           {"Fence [device soon]", "unknown memory order 'soon'"},
           {"%a = Not.i33 1", "unknown type"},
           {"%a = Not.i32 0x100000000", "needs the suffix L"},
           {"%a = Load.i32 0L 0 [4", "not closed"},
           {"End", "outside any construct"},
           {"Loop", "has no End"}}) {
    EXPECT_TRUE(failsWith(row.second, [&] { ir::parse(row.first); }));
  }
}

TEST(Validate, RejectsEachKindOfFault) {
  for (const auto& row : std::initializer_list<std::pair<const char*, const char*>>{
           {"%a = Add.i32 1", "number of operands"},
           {"%a = Add.i32 1 1L", "wrong types"},
           {"%a = PopCount.i64 1L", "wrong types"},
           {"%a = Load.i64 0L 0 [4]", "wrong types"},
           {"%t = Tuple.tuple 1\n%a = Result.i32 %t #1", "bad immediate"},
           {"%v = Var.i32\n%a = Not.i32 %v", "confuses a variable"},
           {"Block in-memory\nEnd", "no variable"},
           {"%a = Fence\n%b = Not.vec %a", "has no value"},
           {"%b = Block\nEnd\nBreak %b", "enclosing Block"},
           {"Block\nElse\nEnd", "does not follow an If"},
           {"Loop\nEnd\nFence", "unreachable"},
           {"If true\n%a = Not.i32 1\nElse\n%b = Not.i32 %a\nEnd", "does not dominate"},
           {"%x = Block\nIf true\nBreak %x\nEnd\n%a = Not.i32 1\nEnd\n%b = Not.i32 %a", "does not dominate"}}) {
    EXPECT_TRUE(failsWith(row.second, [&] { ir::validate(ir::parse(row.first)); })) << row.first;
  }
}

TEST(Validate, SsaFormIsStricterThanDominance) {
  for (const auto& row : std::initializer_list<std::pair<const char*, const char*>>{
           {"%x = Block\nLoop\n%a = Not.i32 1\nIf true\nBreak %x\nEnd\nEnd\nEnd\n%b = Not.i32 %a",
            "outside its construct"},
           {"%v = Var.i32\nSet %v 1\n%a = Get.i32 %v", "away from its merge"},
           {"%v = Var.i32\nBlock\nSet %v 1\nEnd\n%a = Get.i32 %v\n%b = Get.i32 %v", "a second time"}}) {
    const ir::Function function = ir::parse(row.first);
    ir::validate(function);
    EXPECT_TRUE(failsWith(row.second, [&] { ir::validateSsa(function); })) << row.first;
  }
}

TEST(Validate, LimitsNesting) {
  std::string text;
  for (const char* line : {"Block\n", "End\n"}) {
    for (uint32_t depth = 0; depth <= ir::kMaxNesting; ++depth) text += line;
  }
  EXPECT_TRUE(failsWith("nested too deeply", [&] { ir::validate(ir::parse(text)); }));
}

TEST(Validate, SurvivesAnyBytes) {
  const ir::Function intact = ir::parse(kSample);
  std::mt19937 random(1);
  uint32_t rejected = 0;
  for (int round = 0; round < 20000; ++round) {
    ir::Function function = intact;
    const auto bytes = round % 4 == 0 ? std::as_writable_bytes(std::span(function.operands))
                                      : std::as_writable_bytes(std::span(function.insts));
    bytes[random() % bytes.size()] = static_cast<std::byte>(random() % (round % 2 == 0 ? 256 : 24));
    rejected += failsWith("invalid IR", [&] { ir::validate(function); }) ? 1 : 0;
  }
  EXPECT_GT(rejected, 8000U);
}

}  // namespace
}  // namespace pumice::test
