// Messages to the user, on standard error.
#pragma once

#include <string_view>

namespace pumice {

/// Writes "pumice: <message>" to standard error. Only for what is wrong, or what PUMICE_DEBUG asks for.
void log(std::string_view message);

}  // namespace pumice
