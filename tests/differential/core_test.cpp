// The parts of the tester that could hide a fault or garble its report: dice, shrinker, sandbox and comparison.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "results.hpp"
#include "sandbox.hpp"
#include "shrink.hpp"

namespace differential {
namespace {

using testing::HasSubstr;

/// A toy language, with numbers and blocks: "3 { 40 { 7 } } ".
std::string makeProgram(Dice& dice, int depth = 0) {
  std::string text;
  dice.list("item", 0, 6, [&] {
    const bool nests = dice.chance(40) && depth < 3;
    text += nests ? "{ " + makeProgram(dice, depth + 1) + "} " : fmt::format("{} ", dice.below(1000));
  });
  return text;
}

std::string programOf(const Choices& choices) {
  Dice dice(choices);
  return makeProgram(dice);
}

Choices choicesOf(uint64_t seed) {
  Dice dice(seed);
  makeProgram(dice);
  return dice.taken();
}

using Predicate = std::function<bool(const std::string&)>;

Choices firstFailure(uint64_t seed, const Predicate& fails) {
  while (!fails(programOf(choicesOf(seed)))) ++seed;
  return choicesOf(seed);
}

std::string shrunk(const Choices& failing, const Predicate& fails, uint32_t attempts = 10000) {
  return programOf(shrink(
      failing, [](Dice& dice) { makeProgram(dice); }, [&](const Choices& choices) { return fails(programOf(choices)); },
      attempts));
}

TEST(Dice, TheTextOfTheChoicesGivesTheSameCase) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const std::string program = makeProgram(dice);
    EXPECT_EQ(programOf(Choices::parse(dice.taken().text())), program);
  }
}

TEST(Dice, AnyScriptGivesValuesInRange) {
  const Choices script = Choices::parse("500,2");
  Dice dice(script);
  EXPECT_EQ(dice.below(10), 9U);
  EXPECT_EQ(dice.between(5, 9), 7U);
  EXPECT_EQ(dice.between(5, 9), 5U);
}

TEST(Dice, BadTextIsRefused) {
  for (const char* text : {"(1", "1)", "x", "-1", "99999999999"}) {
    EXPECT_THROW(Choices::parse(text), std::invalid_argument) << text;
  }
}

TEST(Shrink, KeepsOnlyWhatTheFailureNeeds) {
  const Predicate nestsTwice = [](const std::string& text) { return text.find("{ {") != std::string::npos; };
  for (uint64_t seed = 0; seed < 200; seed += 10) {
    EXPECT_EQ(shrunk(firstFailure(seed, nestsTwice), nestsTwice), "{ { } } ");
  }
}

TEST(Shrink, LiftsItemsOutOfTheirBlocksAndLowersNumbers) {
  const Predicate hasTwoItems = [](const std::string& text) {
    return testing::Value(text, testing::ContainsRegex("[1-9].* .*([2-9]|[0-9][0-9])"));
  };
  const Choices nested = Choices::parse("((1((0,900)(1((0,0)(0,77))))))");
  ASSERT_EQ(programOf(nested), "{ 900 { 0 77 } } ");
  EXPECT_EQ(shrunk(nested, hasTwoItems), "1 2 ");
}

TEST(Shrink, StopsAfterItsAttempts) {
  const Choices large = firstFailure(0, [](const std::string& text) { return text.size() > 100; });
  uint32_t asked = 0;
  const Predicate never = [&](const std::string& /*text*/) { return ++asked == 0; };
  EXPECT_EQ(shrunk(large, never, 5), programOf(large));
  EXPECT_EQ(asked, 5U);
}

Sandbox::Answer ask(Sandbox& sandbox, const std::string& request) {
  sandbox.send(request);
  return sandbox.receive();
}

TEST(Sandbox, ACrashIsAnAnswerAndTheNextRequestIsServed) {
  Sandbox sandbox(
      [](const std::string& request) {
        fmt::print(stderr, "got {}", request);
        if (request == "poison") std::raise(SIGKILL);
        return request;
      },
      600);
  EXPECT_EQ(ask(sandbox, "").death, "");
  const Sandbox::Answer crashed = ask(sandbox, "poison");
  EXPECT_THAT(crashed.death, HasSubstr("crash"));
  EXPECT_EQ(crashed.log, "got poison");
  EXPECT_EQ(ask(sandbox, "again").reply, "again");
}

TEST(Sandbox, AHangIsAnAnswer) {
  Sandbox sandbox([](const std::string& /*request*/) { return std::to_string(pause()); }, 1);
  EXPECT_EQ(ask(sandbox, "").death, "hang");
}

TEST(Results, OnlyAPeerMayRoundDifferently) {
  const auto image = [](uint8_t all, uint8_t one) {
    Result result{.name = "image", .bytes = std::vector<uint8_t>(400), .width = 10, .slack = 1};
    for (size_t pixel = 0; pixel < 100; ++pixel) result.bytes[4 * pixel] = pixel == 23 ? one : all;
    return Results{result};
  };
  const Results expected = image(50, 50);
  EXPECT_EQ(compare(expected, expected, Tolerance::None), "");
  EXPECT_EQ(compare(image(50, 51), expected, Tolerance::None), "image[3, 2] is (51), not (50) (1 of 100 differ)");
  EXPECT_EQ(compare(image(51, 200), expected, Tolerance::Rounding), "");
  EXPECT_THAT(compare(image(90, 90), expected, Tolerance::Rounding), HasSubstr("100 of 100"));
}

}  // namespace
}  // namespace differential
