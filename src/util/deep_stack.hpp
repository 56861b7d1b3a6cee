// The compiler recurses as deep as a shader nests, and an application's thread may have a small stack.
#pragma once

#include "util/function_ref.hpp"

namespace pumice {

/// Runs `work`. If that goes more than a little way down the caller's stack, it is cut short by an exception and runs
/// again, from its start, on a thread with a large stack.
void withDeepStack(FunctionRef<void()> work);

/// Each level of a recursion that input can make deep calls this. Outside `withDeepStack` it does nothing.
void checkStack();

}  // namespace pumice
