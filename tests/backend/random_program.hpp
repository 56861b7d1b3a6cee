#pragma once

#include <cstdint>

#include "testbed.hpp"

namespace pumice::test {

/// A structured, race-free program for a Testbed, with some `statements` statements, that no builder has simplified.
Program randomProgram(uint64_t seed, uint32_t lanes, uint32_t statements);

/// A size for each seed: mostly small, now and then large enough to spill.
constexpr uint32_t statementsFor(uint64_t seed) { return (seed % 16 == 15 ? 150 : 4) + seed % 16 * 4; }

}  // namespace pumice::test
