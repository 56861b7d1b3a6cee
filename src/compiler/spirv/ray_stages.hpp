// The variables, built-ins and instructions of the stages of ray pipelines.
//
// A payload is a private variable, so it lives in registers like any other. It is copied out before a call and back
// after it. The callee copies it in when it starts, and out when it ends.
#pragma once

#include "compiler/spirv/variables.hpp"

namespace pumice::spirv {

/// Whether the storage class is that of a ray's payload, a callable shader's data or the attributes of a hit.
bool isPayload(uint32_t storage);
/// Gives a new variable of such a class what the caller passed, if anything.
void receivePayload(Context& c, const Deref& deref);
/// At the shader's end.
void returnPayload(Context& c);

U32 readRayBuiltIn(Context& c, uint32_t builtIn, uint32_t word);

/// OpTraceRayKHR, OpExecuteCallableKHR and OpReportIntersectionKHR.
Item translateShaderCall(Context& c, Instruction inst);
/// OpIgnoreIntersectionKHR and OpTerminateRayKHR.
void translateVerdict(Context& c, Instruction inst);

}  // namespace pumice::spirv
