// Registers that hold no allocated value at the moment. The encoder takes its temporaries from them, and leaves in them
// what it may want again: a constant, four words of the table, an address. All is forgotten where paths meet.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdint>
#include <optional>

#include "util/bits.hpp"

namespace pumice::backend {

/// `Contents` says what a register holds.
template <typename Contents>
class SpareRegisters {
 public:
  /// Starts an instruction, which may use the registers of `spare`. What the others held is lost.
  void offer(uint32_t spare) {
    spare_ = spare;
    known_ &= spare;
    locked_ = 0;
  }
  void forget(uint32_t registers = UINT32_MAX) { known_ &= ~registers; }

  /// A register that stays the caller's until `release` or the next `offer`: an empty one, or the least recently used.
  uint32_t take() {
    const uint32_t candidates = spare_ & ~locked_ & ~pinned_;
    assert(candidates != 0 && "one instruction needs too many spare registers");
    const uint32_t empty = candidates & ~known_;
    uint32_t chosen = std::countr_zero(empty != 0 ? empty : candidates);
    for (const uint32_t reg : SetBits(empty != 0 ? 0 : candidates)) {
      if (lastUse_[reg] < lastUse_[chosen]) chosen = reg;
    }
    forget(1u << chosen);
    return hold(chosen);
  }
  uint32_t takeFor(const Contents& contents) {
    const uint32_t reg = take();
    contents_[reg] = contents;
    known_ |= 1u << reg;
    return reg;
  }
  /// Gives `count` neighbouring registers the contents `contentsAt(i)`, whether or not they are taken, and returns the
  /// first. They are those whose contents were used longest ago.
  template <typename ContentsAt>
  uint32_t fillRun(uint32_t count, ContentsAt contentsAt) {
    uint32_t best = 0;
    uint32_t bestUse = UINT32_MAX;
    for (uint32_t first = 0; first + count <= contents_.size(); ++first) {
      const auto run = static_cast<uint32_t>(lowBits(count) << first);
      uint32_t newestUse = 0;
      for (const uint32_t reg : SetBits(known_ & run)) newestUse = std::max(newestUse, lastUse_[reg]);
      if ((spare_ & run) != run || newestUse >= bestUse) continue;
      best = first;
      bestUse = newestUse;
    }
    assert(bestUse != UINT32_MAX);
    for (uint32_t i = 0; i < count; ++i) contents_[hold(best + i)] = contentsAt(i);
    known_ |= lowBits(count) << best;
    return best;
  }
  void release(uint32_t reg) { locked_ &= ~(1u << reg); }
  /// Keeps these from being taken, across offers, until the next call.
  void pin(uint32_t registers) { pinned_ = registers; }

  /// Takes a register whose contents satisfy `isWanted`.
  template <typename Predicate>
  std::optional<uint32_t> find(Predicate isWanted) {
    for (const uint32_t reg : SetBits(known_)) {
      if (isWanted(contents_[reg])) return hold(reg);
    }
    return std::nullopt;
  }
  const Contents& contentsOf(uint32_t reg) const { return contents_[reg]; }

 private:
  uint32_t hold(uint32_t reg) {
    locked_ |= 1u << reg;
    lastUse_[reg] = ++clock_;
    return reg;
  }

  uint32_t spare_ = 0;
  uint32_t known_ = 0;
  uint32_t locked_ = 0;
  uint32_t pinned_ = 0;
  uint32_t clock_ = 0;
  std::array<Contents, 32> contents_{};
  std::array<uint32_t, 32> lastUse_{};
};

}  // namespace pumice::backend
