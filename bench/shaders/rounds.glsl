// Shaders of any length, for timing the compiler. A round has arithmetic, a load and a branch; mixRound() in
// scenes/compiler.cpp is the same in C++.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint kSeed = 0;
layout(binding = 0) readonly buffer Table { uint table[256]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };

#define ROUND                       \
  x = x * 747796405u + table[y & 255]; \
  if (x > y) y ^= x >> 7;           \
  y += x;
#define TIMES10(code) code code code code code code code code code code
#define KERNEL(name, rounds)                          \
  void name() {                                       \
    uint x = gl_GlobalInvocationID.x, y = kSeed;      \
    rounds results[gl_GlobalInvocationID.x] = x ^ y;  \
  }
#define ROUNDS80 TIMES10(ROUND ROUND ROUND ROUND ROUND ROUND ROUND ROUND)
