// Running the program so that, to whoever started pumice-run, the two behave as one process.
#pragma once

#include "util/function_ref.hpp"

namespace pumice::run {

/// Replaces this process with the program. If that fails, it says why and exits as a shell would.
[[noreturn]] void become(char** command);

/// Runs the program as a child, passes signals on to it, and returns its status as waitpid() gives it. Calls `poll` a
/// few times a second, and once when the program has ended.
int supervise(char** command, FunctionRef<void()> poll);

/// The exit code for a status from supervise(). If a signal ended the program, the same one ends this process.
int endLike(int status);

}  // namespace pumice::run
