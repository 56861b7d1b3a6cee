// One trace command from start to end. Threads take vectors of neighbouring launch ids and run the ray generation
// shader on each. A trace or a callable shader is a plain call from there: the lanes are grouped by the shader record
// that they need, and each group runs that shader's kernel under a mask.
#pragma once

#include "rasterizer/tracing/ray_program.hpp"

namespace pumice::rast {

/// Runs the command and waits for it. May be called from several threads at once.
void traceRays(Device& device, const RayProgram& program, const Bindings& bindings, const TraceCommand& command);

const ShaderCalls& shaderCalls();

}  // namespace pumice::rast
