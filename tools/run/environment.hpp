// The environment variables that put a program on Pumice.
#pragma once

#include "options.hpp"

namespace pumice::run {

/// Changes this process's environment, which the program inherits. Throws an Error if there is no driver, or if the
/// driver would refuse a setting.
void prepareEnvironment(const Options& options);

}  // namespace pumice::run
