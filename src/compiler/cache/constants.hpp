// The values of specialization constants as text, by their types.
#pragma once

#include <string>
#include <string_view>

#include "compiler/spirv/describe.hpp"

namespace pumice::cache {

std::string printConstant(const spirv::SpecConstantReport& constant, uint64_t bits);

/// Reads what `printConstant` writes, and after 0x the bits of any type. Throws an Error that names the constant.
uint64_t parseConstant(const spirv::SpecConstantReport& constant, std::string_view text);

}  // namespace pumice::cache
