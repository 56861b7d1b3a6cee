// Compiles shaders from source text, and looks into the result.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "compiler/spirv/compile.hpp"

namespace pumice::test {

using Words = std::vector<uint32_t>;

Words glsl(spirv::Stage stage, const std::string& source);
Words assemble(const std::string& source);
/// A compute shader's assembly around `declarations` and the blocks of `body`. It has %void, %fn, %bool, %uint and the
/// constants %c0 to %c2, and %out, a buffer of one word that %word points to in the first block.
Words assembleCompute(const std::string& decorations, const std::string& declarations, const std::string& body);

/// The IR is validated after each pass.
spirv::Shader compile(const Words& words, const spirv::Options& options = {},
                      std::initializer_list<Debug> switches = {});
spirv::Shader compileGlsl(spirv::Stage stage, const std::string& source, std::initializer_list<Debug> switches = {});
/// The message of the Error that compiling a compute shader throws, or nothing.
std::string errorOf(const Words& words);

size_t count(const spirv::Shader& shader, ir::Op op);
std::vector<uint32_t> slotsIn(const spirv::SlotSet& slots);
std::vector<std::string> variables(const spirv::Shader& shader, bool used);
std::vector<uint32_t> bindings(const spirv::Shader& shader);

}  // namespace pumice::test
