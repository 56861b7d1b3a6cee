// The instructions that the NEON back end emits, read from its listing on any host. No result can show that a barrier
// is missing under an emulator on x86, whose memory is ordered more strongly than Arm's.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <sstream>

#include "compiler/backend/arm/forms.hpp"
#include "compiler/backend/arm/targets.hpp"
#include "compiler/backend/linear.hpp"
#include "compiler/ir/text/text.hpp"
#include "compiler/passes/passes.hpp"
#include "util/float_mode.hpp"

namespace pumice::test {
namespace {

using fmt::format;

std::string listingOf(const std::string& body) {
  const FloatMode mode;
  backend::TargetInfo target = backend::kNeon;
  target.jit = &backend::kNeonJit;
  const ir::Function function = ir::parse("%w = Work.i64\n%lane = LaneId.i32\n%own = Mul.i32 %lane 4\n" + body);
  const backend::LinearFunction linear = backend::linearise(passes::optimise(function, {}), target, false);
  backend::MachineFunction machine = target.jit->select(linear.function, target);
  allocateRegisters(machine, target.jit->registers);
  checkAllocation(machine, target.jit->registers);
  const auto generator = target.jit->makeGenerator(target, backend::Listing::Assembly);
  generator->add(machine, linear.privateBytes, 1, nullptr);
  return generator->finish().listing;
}

/// The barriers, the atomics and the accesses through the Work pointer, in order.
std::string orderOf(const std::string& body) {
  std::istringstream listing(listingOf(body));
  std::string order;
  for (std::string line; std::getline(listing, line);) {
    const std::string name = line.substr(0, line.find(' '));
    const bool isAtomic = name == "ldadd" || name == "cas" || name == "ldxr" || name == "stxr";
    // asmjit prints a barrier's option as its number.
    if (name == "dmb") order += line == "dmb 11" ? "full " : line == "dmb 9" ? "loads " : "weak ";
    if (isAtomic || (name != "stp" && line.find("[x1") != std::string::npos) || name == "ldr" || name == "str") {
      if (line.find("[x2") == std::string::npos && line.find("[x3") == std::string::npos) order += name + " ";
    }
  }
  return order;
}

/// How many instructions start with `name`, and have `part` in them.
size_t count(const std::string& listing, const std::string& name, const std::string& part = "") {
  std::istringstream lines(listing);
  size_t found = 0;
  for (std::string line; std::getline(lines, line);)
    found += line.starts_with(name + " ") && line.find(part) != std::string::npos ? 1 : 0;
  return found;
}

TEST(Neon, GivesEachScopeAndOrderingItsBarrier) {
  const std::pair<const char*, const char*> orderings[] = {
      {"relaxed", ""}, {"acquire", "loads "}, {"release", "full "}, {"acquire-release", "full "}};
  for (const char* op : {"Fence", "Barrier"}) {
    for (const std::string scope : {"device", "workgroup", "subgroup", "invocation"}) {
      for (const auto& [ordering, barrier] : orderings) {
        const std::string body =
            format("%x = Load.i32 %w 0 [4 volatile]\n{} [{} {} buffer-memory]\nStore %x %w 8 [4 volatile]", op, scope,
                   ordering);
        EXPECT_EQ(orderOf(body), format("ldr {}str ", scope == "device" ? barrier : "")) << body;
      }
    }
  }
}

TEST(Neon, KeepsAnAtomicBetweenItsBarriers) {
  for (const auto& [op, instruction] : {std::pair{"add", "ldadd "}, {"compare-exchange", "cas "}}) {
    const std::string order = orderOf(format(R"(
      Store 1 %w 0 [4]
      Fence [device release buffer-memory]
      %old = Atomic.i64 1L 0L %w 16 [8 {} device acquire-release buffer-memory]
      Fence [device acquire buffer-memory]
      %data = Load.i32 %w 4 [4]
      Store %data %w 8 [4])",
                                             op));
    EXPECT_EQ(order, format("str full {}loads ldr str ", backend::armFeatures().atomics ? instruction : "ldxr stxr "));
  }
}

TEST(Neon, LoadsAllWordsOfStructuresAtOnce) {
  const std::string listing = listingOf(R"(
    %at = Mul.i32 %lane 12
    %second = Add.i32 %at 4
    %third = Add.i32 %at 8
    %x = Load.i32 %w %at [4]
    %y = Load.i32 %w %second [4]
    %z = Load.i32 %w %third [4]
    %r = Fma.i32 %x %y %z
    Store %r %w %own [4])");
  EXPECT_EQ(count(listing, "ld3"), 2U) << listing;
  EXPECT_EQ(count(listing, "uzp1"), 0U) << listing;
}

TEST(Neon, MultipliesByLanesOfOneLoadAndConvertsAClampedNumberAtOnce) {
  const std::string listing = listingOf(R"(
    %x = Load.i32 %w %own [4]
    %scaled = FMul.i32 %x 0x40400000
    %low = FMax.i32 %scaled 0
    %clamped = FMin.i32 %low 0x3f800000
    %code = FMul.i32 %clamped 0x437f0000
    %r = FRoundToS.i32 %code
    Store %r %w %own [4])");
  EXPECT_EQ(count(listing, "fmul", ".s["), 4U) << listing;
  EXPECT_EQ(count(listing, "ldr"), 2U) << listing;
  for (const char* name : {"fmaxnm", "fminnm", "fcvtns"}) EXPECT_EQ(count(listing, name), 2U) << listing;
  EXPECT_EQ(count(listing, "bsl"), 0U) << listing;
}

}  // namespace
}  // namespace pumice::test
