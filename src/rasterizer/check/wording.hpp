// Puts findings into words, for people and as JSON. All of the application's text is made safe to print.
#pragma once

#include <string>

#include "rasterizer/check/findings.hpp"

namespace pumice::rast {

/// As "blur.comp:12", or without a line as "main, OpStore (word 412)".
std::string describePlace(const spirv::Shader& shader, const spirv::Place& place);
/// As "writes tile", or with an index "writes tile[3]".
std::string describeAccess(const spirv::Shader& shader, const spirv::Site& site,
                           const std::vector<int64_t>& index = {});
/// As "3" or "(3, 4)".
std::string describeNumbers(const std::vector<int64_t>& numbers, const char* open = "(", const char* separator = ", ",
                            const char* close = ")");

/// What `log` is given.
std::string textOf(const Finding& finding);
/// One line of the counts at the end.
std::string summaryOf(const Finding& finding);
/// One object, on one line.
std::string jsonOf(const Finding& finding);

}  // namespace pumice::rast
