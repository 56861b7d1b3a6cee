// A generator takes every decision from Dice, which record them as a tree of numbers. Playing a changed tree back gives
// another case that is just as valid, so one shrinker serves all generators and needs to know none of them. This is the
// "internal reduction" of MacIver and Donaldson (ECOOP 2020), with a tree in place of a sequence.
//
// Two rules for generators: zero must be the simplest choice, and no two arguments of one call may both roll the dice,
// as C++ leaves their order open and a seed would then depend on the compiler.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace differential {

/// The decisions behind one piece of a case. What is missing reads as zero.
struct Choices {
  std::vector<uint32_t> values;
  std::vector<Choices> parts;
  std::string_view kind;  ///< Parts of one kind can stand in for each other.
  bool isList = false;    ///< The number of its parts is itself a decision.

  /// Values, then each part in brackets: "3,1(2)((5)())". Kinds are left out, and come back when it is played.
  std::string text() const;
  /// Throws std::invalid_argument.
  static Choices parse(std::string_view text);
};

class Dice {
 public:
  explicit Dice(uint64_t seed);
  /// Plays `script` back, which must outlive the dice.
  explicit Dice(const Choices& script);
  Dice(const Dice&) = delete;
  Dice& operator=(const Dice&) = delete;

  uint32_t below(uint64_t limit);
  uint32_t between(uint32_t least, uint32_t most) { return least + below(uint64_t{most} - least + 1); }
  uint32_t word() { return below(uint64_t{1} << 32); }
  bool chance(uint32_t percent);

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <class Range>
  auto& pick(Range& options) {
    return options[below(std::size(options))];
  }

  /// A row of a table, by the rows' `weight`. Each seed also leaves out some rows but the first altogether ("swarm
  /// testing", Groce et al., ISSTA 2012), because most shortcuts are taken only when some feature is absent.
  template <class Table>
  const auto& row(const Table& table) {
    std::vector<uint32_t> weights;
    weights.reserve(std::size(table));
    for (const auto& entry : table) weights.push_back(entry.weight);
    return table[weighted(weights)];
  }

  /// Gives the decisions of `make` a node of their own, so that changing them does not shift the later ones.
  template <class Make>
  auto part(std::string_view kind, Make&& make) {
    const Nested nested(*this, kind);
    return make();
  }

  /// Calls `make` between `least` and `most` times, each as a part of that kind.
  void list(std::string_view kind, uint32_t least, uint32_t most, const std::function<void()>& make);

  /// What has been decided, without the zeros that need not be written.
  Choices taken() const;

 private:
  struct Frame {
    Choices taken;
    const Choices* script = nullptr;
  };

  class Nested {
   public:
    Nested(Dice& dice, std::string_view kind);
    ~Nested();
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Dice& dice_;
  };

  uint32_t decide(uint64_t limit, uint32_t rolled);
  uint32_t weighted(std::vector<uint32_t>& weights);
  uint64_t roll(uint64_t limit) { return random_ ? (*random_)() % limit : 0; }

  std::optional<std::mt19937_64> random_;
  uint64_t swarm_ = 0;
  std::vector<Frame> frames_;
};

/// Well-mixed bits from two numbers, for data that is too long to be decided word by word.
uint64_t noise(uint64_t seed, uint64_t index);

}  // namespace differential
