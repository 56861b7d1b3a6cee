// Recording and playing back decisions, and their text form.
#include "dice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <stdexcept>

namespace differential {
namespace {

constexpr uint32_t kPercentOfRowsLeftOut = 35;

bool skip(std::string_view& text, char character) {
  if (!text.starts_with(character)) return false;
  text.remove_prefix(1);
  return true;
}

Choices parseNode(std::string_view& text) {
  Choices node;
  do {
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc()) break;
    node.values.push_back(value);
    text.remove_prefix(end - text.data());
  } while (skip(text, ','));
  while (skip(text, '(')) {
    node.parts.push_back(parseNode(text));
    if (!skip(text, ')')) throw std::invalid_argument(fmt::format("expected ')' before '{:.20}'", text));
  }
  return node;
}

void trim(Choices& node) {
  while (!node.values.empty() && node.values.back() == 0) node.values.pop_back();
  const auto isEmpty = [](const Choices& part) { return part.values.empty() && part.parts.empty(); };
  while (!node.isList && !node.parts.empty() && isEmpty(node.parts.back())) node.parts.pop_back();
}

}  // namespace

std::string Choices::text() const {
  std::string result = fmt::format("{}", fmt::join(values, ","));
  for (const Choices& part : parts) result += fmt::format("({})", part.text());
  return result;
}

Choices Choices::parse(std::string_view text) {
  Choices root = parseNode(text);
  if (!text.empty()) throw std::invalid_argument(fmt::format("expected a number or '(' at '{:.20}'", text));
  return root;
}

Dice::Dice(uint64_t seed) : random_(seed), swarm_((*random_)()), frames_(1) {}

Dice::Dice(const Choices& script) : frames_{{.script = &script}} {}

uint32_t Dice::decide(uint64_t limit, uint32_t rolled) {
  Frame& frame = frames_.back();
  const size_t index = frame.taken.values.size();
  const bool isScripted = frame.script != nullptr && index < frame.script->values.size();
  return frame.taken.values.emplace_back(isScripted ? std::min<uint64_t>(frame.script->values[index], limit - 1)
                                                    : rolled);
}

uint32_t Dice::below(uint64_t limit) { return decide(limit, roll(limit)); }

bool Dice::chance(uint32_t percent) { return decide(2, random_ && roll(100) < percent) != 0; }

uint32_t Dice::weighted(std::vector<uint32_t>& weights) {
  // A table is known by its length, so that a seed leaves out the same rows of it each time.
  for (size_t row = 1; row < weights.size(); ++row) {
    if (noise(swarm_ + weights.size(), row) % 100 < kPercentOfRowsLeftOut) weights[row] = 0;
  }
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  return decide(weights.size(), std::ranges::upper_bound(weights, roll(weights.back())) - weights.begin());
}

void Dice::list(std::string_view kind, uint32_t least, uint32_t most, const std::function<void()>& make) {
  const Nested nested(*this, kind);
  Frame& frame = frames_.back();
  frame.taken.isList = true;
  const uint32_t count = frame.script != nullptr ? std::clamp<size_t>(frame.script->parts.size(), least, most)
                                                 : least + roll(most - least + 1);
  for (uint32_t i = 0; i < count; ++i) part(kind, make);
}

Choices Dice::taken() const {
  Choices root = frames_.front().taken;
  trim(root);
  return root;
}

Dice::Nested::Nested(Dice& dice, std::string_view kind) : dice_(dice) {
  const Frame& outer = dice.frames_.back();
  const size_t index = outer.taken.parts.size();
  const bool isScripted = outer.script != nullptr && index < outer.script->parts.size();
  dice.frames_.push_back({{.kind = kind}, isScripted ? &outer.script->parts[index] : nullptr});
}

Dice::Nested::~Nested() {
  Choices node = std::move(dice_.frames_.back().taken);
  dice_.frames_.pop_back();
  trim(node);
  dice_.frames_.back().taken.parts.push_back(std::move(node));
}

// Multiplying by an odd constant carries low bits upwards, and the shifts carry high bits down again.
uint64_t noise(uint64_t seed, uint64_t index) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  uint64_t bits = seed * kGoldenRatio + index + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29) * kGoldenRatio;
  return bits ^ bits >> 32;
}

}  // namespace differential
