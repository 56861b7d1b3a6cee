// The ways in which a kernel can work on several vectors at once, to hide the latency of each. Which is fastest depends
// on the shader and the processor, so hot kernels try them all in a Contest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "compiler/backend/kernel.hpp"
#include "compiler/ir/values.hpp"

namespace pumice::rast {

struct Interleaving {
  bool paired = false;  ///< Two twins run in lockstep, instruction by instruction.
  uint8_t turns = 1;    ///< So many vectors, or pairs, take turns, piece by piece.

  /// Such a shader always gains by turns, which pool its rays: see rays/proceed.hpp.
  static bool hasRayQueries(const ir::Function& shader) {
    return std::ranges::count(shader.insts, ir::Op::Traverse, &ir::Inst::op) != 0;
  }

  /// Those that are worth a try, of those that are exact. Eight vectors at once are enough, and still fit the cache.
  /// Lockstep doubles the code, which a huge shader cannot afford: it gains by sharing each piece among more turns.
  static std::vector<Interleaving> candidates(const ir::Function& shader, bool mayPair, bool mayTakeTurns) {
    if (mayTakeTurns && hasRayQueries(shader)) return {{false, 8}};
    constexpr size_t kHuge = 3000;
    constexpr size_t kImageReadInstructions = 200;
    const size_t size =
        shader.size() + kImageReadInstructions * std::ranges::count(shader.insts, ir::Op::ImageRead, &ir::Inst::op);
    std::vector<Interleaving> all;
    mayPair = mayPair && (size < kHuge || !mayTakeTurns);
    if (mayPair) all.push_back({.paired = true});
    if (mayTakeTurns) all.push_back(mayPair ? Interleaving{true, 4} : Interleaving{false, 8});
    return all;
  }

  bool operator==(const Interleaving&) const = default;

  uint32_t twins() const { return paired ? 2 : 1; }
  ir::U32 twin(ir::Builder& b) const { return paired ? fiberIndex(b) & 1 : ir::U32(0); }
  ir::U32 turn(ir::Builder& b) const { return turns == 1 ? ir::U32(0) : fiberIndex(b) >> (paired ? 1 : 0); }
  backend::KernelOptions options(std::string name) const {
    return {.name = std::move(name), .fibers = twins() * turns, .lockstep = paired, .takesTurns = turns > 1};
  }
};

}  // namespace pumice::rast
