// Elementary functions of 32-bit floats, as IR builders: branch-free, and good to a few ulp.
#pragma once

#include "compiler/ir/values.hpp"

namespace pumice::spirv::math {

using ir::F32;

F32 exp2(F32 x);
F32 exp(F32 x);
F32 log2(F32 x);
F32 log(F32 x);
/// For x >= 0.
F32 pow(F32 x, F32 y);

F32 sin(F32 x);
F32 cos(F32 x);
F32 tan(F32 x);
F32 asin(F32 x);
F32 acos(F32 x);
F32 atan(F32 x);
F32 atan2(F32 y, F32 x);

F32 sinh(F32 x);
F32 cosh(F32 x);
F32 tanh(F32 x);
F32 asinh(F32 x);
F32 acosh(F32 x);
F32 atanh(F32 x);

}  // namespace pumice::spirv::math
