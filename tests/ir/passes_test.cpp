// What each pass does, and what it must leave alone. tests/backend checks that they keep a program's meaning.
#include "compiler/passes/passes.hpp"

#include "outline.hpp"
#include "support.hpp"

namespace pumice::test {
namespace {

/// Gives the body %w, which is Work, and the words %x and %y.
ir::Function function(const std::string& body) {
  return ir::parse("%w = Work.i64\n%x = Load.i32 %w 0 [4]\n%y = Load.i32 %w 4 [4]\n" + body);
}

ir::Function optimised(const std::string& body, const Settings& settings = {}) {
  ir::Function result = passes::optimise(function(body), settings);
  ir::validateSsa(result);
  return result;
}

/// `for (i = 0; i < limit; ++i) body`
std::string countedLoop(const std::string& limit, const std::string& body, const std::string& flags = "") {
  return "%counter = Var.i32\nSet %counter 0\n%exit = Block\nLoop " + flags +
         "\n%i = Get.i32 %counter\n%done = ULe.bool " + limit + " %i\nIf %done\nBreak %exit\nEnd\n" + body +
         "\n%next = Add.i32 %i 1\nSet %counter %next\nEnd\nEnd\n";
}

TEST(Promotion, ForwardsValuesThroughVariables) {
  const ir::Function result = optimised(R"(
    %v = Var.i32
    Set %v 2
    %a = Get.i32 %v
    %b = Add.i32 %a %x
    Set %v %b
    %c = Get.i32 %v
    Store %c %w 0 [4])");
  EXPECT_EQ(outline(result), "Load Add Store");
  EXPECT_EQ(stored(result), "Add(x 2)");
}

TEST(Promotion, FollowsConstantBranches) {
  EXPECT_EQ(stored(optimised(R"(
    %v = Var.bool
    Set %v false
    %c = Get.bool %v
    If %c
      Store %x %w 0 [4]
    Else
      Store %y %w 0 [4]
    End)")),
            "y");
}

std::string conditionalSet(const std::string& flags, const std::string& extra) {
  return "%v = Var.i32\nSet %v %x\n%c = ULt.bool %x %y\nIf %c " + flags + "\nSet %v %y\n" + extra +
         "\nEnd\n%r = Get.i32 %v\nStore %r %w 0 [4]";
}

TEST(Promotion, TurnsAShortPureBranchIntoASelect) {
  EXPECT_EQ(stored(optimised(conditionalSet("", ""))), "Select(ULt(x y) y x)");
}

TEST(Promotion, KeepsABranchThatIsColdOrHasAnEffect) {
  EXPECT_EQ(outline(optimised(conditionalSet("cold", ""))), "Load Load ULt Var If Set Else Set End Get Store");
  EXPECT_TRUE(contains(outline(optimised(conditionalSet("", "Store 1 %w 8 [4]"))), "If Store Set Else Set End Get"));
}

TEST(Promotion, LeavesAGlobalVariableInMemory) {
  EXPECT_EQ(stored(optimised("%v = Var.i32 in-memory\nSet %v %x\n%r = Get.i32 %v\nStore %r %w 0 [4]")),
            "LoadArray(Array 0)");
}

TEST(Promotion, TakesAValueOutOfALoopThroughAPhi) {
  EXPECT_TRUE(contains(outline(optimised(countedLoop("%x", "Fence") + "Store %i %w 0 [4]")), "End End Get Store"));
}

TEST(Unrolling, ReplacesAShortCountedLoop) {
  const ir::Function result = optimised(countedLoop("3", "Store %i %w 0 [4]"));
  EXPECT_EQ(outline(result), "Store Store Store");
  EXPECT_EQ(stored(result), "0, 1, 2");
}

TEST(Unrolling, LeavesLongUnknownAndRolledLoops) {
  const std::string body = "Store %i %w 0 [4]";
  for (const std::string& loop :
       {countedLoop("1000", body), countedLoop("%x", body), countedLoop("3", body, "rolled")}) {
    EXPECT_TRUE(contains(outline(optimised(loop)), "Loop Get"));
  }
}

std::string arraySum(const std::string& slot) {
  return "%a = Array #3\n" + countedLoop("3", "%v = Add.i32 %x %i\nStoreArray %a %i %v") + "%r = LoadArray.i32 %a " +
         slot + "\nStore %r %w 0 [4]";
}

TEST(ArraySplitting, MakesRegistersOfAnArrayOnceItsLoopIsUnrolled) {
  EXPECT_EQ(stored(optimised(arraySum("2"))), "Add(x 2)");
}

TEST(ArraySplitting, LeavesAnArrayWithAnUnknownIndex) {
  EXPECT_EQ(stored(optimised(arraySum("%y"))), "LoadArray(Array y)");
}

TEST(ArraySplitting, CanBeSwitchedOff) {
  Settings settings;
  settings.set(Debug::NoPromotion);
  EXPECT_EQ(stored(optimised(arraySum("2"), settings)), "LoadArray(Array 2)");
}

TEST(DeadCode, RemovesUnreadVariablesArraysAndConstructs) {
  EXPECT_EQ(outline(passes::removeDeadCode(function("%a = Array #2\n" + countedLoop("%x", "StoreArray %a %i %y")))),
            "");
}

TEST(DeadCode, KeepsEffectsAndTheControlFlowAroundThem) {
  EXPECT_EQ(outline(passes::removeDeadCode(function(R"(
    %exit = Block
      %c = Eq.bool %x 0
      If %c
        Break %exit
      End
      %unused = Atomic.i32 1 0 %w 0 [4 add]
      %dead = Not.i32 %unused
    End
    Barrier)"))),
            "Load Block Eq If Break End Atomic End Barrier");
}

std::string hoisted(const std::string& loopBody) {
  const ir::Function result = passes::hoistInvariants(optimised(countedLoop("%x", loopBody)));
  ir::validateSsa(result);
  const std::string text = outline(result);
  return text.substr(0, text.find("Loop"));
}

TEST(Hoisting, MovesInvariantArithmeticAndLoads) {
  EXPECT_TRUE(contains(hoisted("%a = Mul.i32 %x %y\n%b = Clz.i32 %a\nStore %b %w %i [4]"), "Mul Clz"));
  EXPECT_TRUE(contains(hoisted("%a = Load.i32 %w 8 [4 invariant]\n%b = Clz.i32 %a\nStore %b %w %i [4]"), "Load Clz"));
}

TEST(Hoisting, LeavesWhatChangesReadsMemoryOrIsCold) {
  for (const char* body :
       {"%b = Clz.i32 %i\nStore %b %w 0 [4]", "%a = Load.i32 %w 8 [4]\n%b = Clz.i32 %a\nStore %b %w %i [4]",
        "%m = Active.bool\n%a = Ballot.i32 %m\n%b = Clz.i32 %a\nStore %b %w %i [4]",
        "%c = Eq.bool %i 9\nIf %c cold\n%b = Clz.i32 %y\nStore %b %w 0 [4]\nEnd"}) {
    EXPECT_FALSE(contains(hoisted(body), "Clz")) << body;
  }
}

std::string grafted(const std::string& body) {
  return outline(passes::graftTrees(ir::parse("%w = Work.i64\n%l = LaneId.i32\n" + body)));
}

TEST(Grafting, MovesATreeToItsOnlyUse) {
  EXPECT_EQ(grafted(R"(
    %a = Clz.i32 %l
    %b = Ctz.i32 %l
    %c = Not.i32 %a
    Store %b %w 0 [4]
    Store %c %w 4 [4])"),
            "Ctz Store Clz Not Store");
}

TEST(Grafting, LeavesAValueWithTwoUses) {
  EXPECT_EQ(grafted("%a = Clz.i32 %l\nStore 1 %w 0 [4]\nStore %a %w 4 [4]\nStore %a %w 8 [4]"),
            "Clz Store Store Store");
}

TEST(Grafting, NeverMovesALoadAcrossAWrite) {
  EXPECT_EQ(grafted("%a = Load.i32 %w 0 [4]\nStore 1 %w 0 [4]\nStore %a %w 4 [4]"), "Load Store Store");
}

TEST(Grafting, NeverCrossesABarrierOrAChangeOfMask) {
  EXPECT_EQ(grafted("%a = Clz.i32 %l\nBarrier\nStore %a %w 0 [4]"), "Clz Barrier Store");
  EXPECT_EQ(grafted("%m = Active.bool\n%a = Ballot.i32 %m\n%c = Eq.bool %l 0\nIf %c\nStore %a %w 0 [4]\nEnd"),
            "Active Ballot Eq If Store End");
}

}  // namespace
}  // namespace pumice::test
