// Each numeric type, and control flow: kernels that apply a function of arithmetic.glsl to random numbers.
#include <glm/glm.hpp>
#include <glm/gtc/type_precision.hpp>

#include "scenes/wide/wide.hpp"

namespace bench::wide {
namespace {

// The shaders' text, compiled for the host.
namespace glsl {
using namespace glm;
using std::abs, std::exp, std::exp2, std::log, std::log2, std::pow, std::sqrt;
using f16vec2 = vec2;
using f16vec4 = vec4;
constexpr uint modulus = 4'294'967'291;
#include "shaders/wide/hash.glsl"
// This needs the hash.
#include "shaders/wide/arithmetic.glsl"
}  // namespace glsl

template <class T>
struct Function {
  const char* name;
  T (*onHost)(T, T);
  uint32_t thousands;  // Of invocations, in units of 1024.
  double tolerance = 0;
};

template <class T>
Workload apply(Context& context, const Function<T>& function) {
  VkShaderModule shader = loadShader(context, std::string("arithmetic.") + function.name + ".comp");
  const uint32_t count = function.thousands * 1024;
  const Buffer inputs = std::is_integral_v<T> ? makeBuffer(context, context.randomWords(count + 1))
                                              : makeBuffer(context, context.randomFloats(count + 1));
  const Buffer results = makeBuffer(context, count * sizeof(T));
  const Kernel kernel(context, shader, {storage(inputs), storage(results)});
  const auto verify = [=] {
    for (uint32_t i = 0; i < count; i += 13) {
      expectNear(results.as<T>()[i], function.onHost(inputs.as<T>()[i], inputs.as<T>()[i + 1]), function.tolerance, i);
    }
  };
  return {repeat(context,
                 [=](Commands& commands) {
                   kernel.dispatch(commands, {count / 64, 1, 1}, glsl::modulus);
                 }),
          results, verify};
}

}  // namespace

#define FUNCTION(name) #name, glsl::name

void addArithmetic(Scenes& scenes) {
  addRows(scenes, apply<uint32_t>,
          {
              {"int8-pixels", {FUNCTION(bytes), 128}},
              {"int16-audio", {FUNCTION(shorts), 128}},
              {"int16-divide", {FUNCTION(divide16), 128}},
              {"int32-hash", {FUNCTION(hashes), 256}},
              {"int32-bits", {FUNCTION(bits), 128}},
              {"int32-divide-uniform", {FUNCTION(divideUniform), 512}},
              {"int32-divide-varying", {FUNCTION(divideVarying), 256}},
              {"int32-multiply-high", {FUNCTION(philox), 256}},
              {"int64-hash", {FUNCTION(hashes64), 256}},
              {"int64-divide-uniform", {FUNCTION(divideUniform64), 128}},
              {"int64-divide-varying", {FUNCTION(divideVarying64), 128}},
              {"flow-loop", {FUNCTION(collatz), 32}},
              {"flow-interpreter", {FUNCTION(interpret), 128}},
              {"flow-private-array", {FUNCTION(median), 64}},
          });
  addRows(scenes, apply<float>,
          {
              {"half-polynomial", {FUNCTION(halves), 256, 0.03}},
              {"half-functions", {FUNCTION(halfFunctions), 128, 0.02}},
              {"float-polynomial", {FUNCTION(polynomial), 512, 1e-4}},
              {"float-trigonometry", {FUNCTION(trigonometry), 256, 5e-3}},
              {"float-angles", {FUNCTION(angles), 512, 5e-3}},
              {"float-exponentials", {FUNCTION(exponentials), 256, 1e-3}},
              {"float-roots", {FUNCTION(roots), 256, 1e-3}},
              {"float-matrices", {FUNCTION(matrices), 256, 1e-3}},
              {"float-packing", {FUNCTION(packing), 512, 5e-3}},
              {"float-subnormals", {FUNCTION(subnormals), 512, 1e-4}},
              {"double-orbit", {FUNCTION(doubles), 128, 1e-6}},
              {"double-roots", {FUNCTION(doubleRoots), 128, 1e-6}},
          });
}

}  // namespace bench::wide
