// Atomics in buffers and in shared memory. No result depends on the order of the invocations, once lists are sorted.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_atomic_float : enable
#extension GL_EXT_shader_atomic_int64 : enable
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable

#define GROUP_SIZE 256
#include "buffers.glsl"

#define I gl_GlobalInvocationID.x
#define LOCAL gl_LocalInvocationID.x

#ifdef CASE_add
void main() { atomicAdd(results[inputs[I] & resultMask], inputs[I] >> 24); }
#endif

#ifdef CASE_bounds
void main() {
  uint x = inputs[I], box = I / 1024 * 4;
  atomicMax(results[box], x);
  atomicMax(results[box + 1], ~x);
  atomicOr(results[box + 2], 1 << (x >> 27) & I);
  atomicXor(results[box + 3], x);
}
#endif

#ifdef CASE_append
// The list of what survives culling, after its length.
void main() {
  if (inputs[I] % 4 == 0) results[1 + atomicAdd(results[0], 1)] = I;
}
#endif

#ifdef CASE_swap
// Adds floats where there is no instruction for it. They are whole numbers, so the sums are exact.
void main() {
  uint slot = inputs[I] & resultMask, seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCompSwap(results[slot], expected, floatBitsToUint(uintBitsToFloat(expected) + float(inputs[I] >> 28)));
  } while (seen != expected);
}
#endif

#ifdef CASE_insert
// A hash set with linear probing.
void main() {
  uint key = inputs[I] | 1;
  for (uint slot = key >> 8;; ++slot) {
    uint seen = atomicCompSwap(results[slot & resultMask], 0, key);
    if (seen == 0 || seen == key) break;
  }
}
#endif

#ifdef CASE_floats
layout(binding = 1) buffer Sums { float sums[]; };
void main() { atomicAdd(sums[inputs[I] & resultMask], float(inputs[I] >> 28)); }
#endif

#ifdef CASE_max64
// A visibility buffer, with depth in the upper half and the primitive in the lower.
layout(binding = 1) buffer Pixels { uint64_t pixels[]; };
void main() { atomicMax(pixels[inputs[I] & resultMask >> 1], uint64_t(inputs[I]) << 32 | I); }
#endif

#ifdef CASE_histogram
shared uint bins[256];
void main() {
  bins[LOCAL] = 0;
  barrier();
  for (int shift = 0; shift < 32; shift += 8) atomicAdd(bins[inputs[I] >> shift & 255], 1);
  barrier();
  results[I] = bins[LOCAL];
}
#endif

#ifdef CASE_tile
// A tile's depth range, as in tiled lighting.
shared uint nearest, farthest;
void main() {
  if (LOCAL == 0) {
    nearest = ~0u;
    farthest = 0;
  }
  barrier();
  atomicMin(nearest, inputs[I]);
  atomicMax(farthest, inputs[I]);
  barrier();
  if (LOCAL == 0) results[gl_WorkGroupID.x] = farthest - nearest;
}
#endif
