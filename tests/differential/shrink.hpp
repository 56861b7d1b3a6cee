// Makes a failing case small by editing the decisions that it was generated from (see dice.hpp).
#pragma once

#include <cstdint>
#include <functional>

#include "dice.hpp"

namespace differential {

/// `generate` makes a case from the dice. `fails` says whether the case of these choices still shows the failure, and
/// is asked at most `attempts` times.
Choices shrink(const Choices& failing, const std::function<void(Dice&)>& generate,
               const std::function<bool(const Choices&)>& fails, uint32_t attempts);

}  // namespace differential
