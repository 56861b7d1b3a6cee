// Functions of two random numbers, written in what GLSL and C++ with GLM have in common, so that the host checks the
// results with the same text. Floats lie between -1 and 1. `modulus` is a push constant.

// Integers of 8 and 16 bits: pixels that are mixed, and audio in fixed point.
uint bytes(uint a, uint b) {
  u8vec4 x = u8vec4(uvec4(a, a >> 8, a >> 16, a >> 24));
  u8vec4 y = u8vec4(uvec4(b, b >> 8, b >> 16, b >> 24));
  for (int i = 0; i < 8; ++i) {
    u8vec4 difference = max(x, y) - min(x, y);
    x = (x >> uint8_t(1)) + (y >> uint8_t(1)) + u8vec4(37);
    y = y * u8vec4(5) + difference;
  }
  return uint(y.x) | uint(y.y) << 8 | uint(y.z) << 16 | uint(y.w) << 24;
}

uint shorts(uint a, uint b) {
  i16vec2 level = i16vec2(ivec2(int(a) >> 20, int(b) >> 20));
  i16vec2 low = i16vec2(0);
  for (int i = 0; i < 16; ++i) {
    low += (level - low) >> int16_t(2);
    level = clamp(level * i16vec2(3) - low, i16vec2(-4000), i16vec2(4000)) ^ i16vec2(1365);
  }
  return uint(low.x * 8192 + low.y);
}

uint divide16(uint a, uint b) {
  u16vec2 x = u16vec2(uvec2(a, a >> 16));
  u16vec2 divisor = u16vec2(uvec2(b & 255u, b >> 24) + 1u);
  for (int i = 0; i < 4; ++i) x = x / divisor + x % divisor * u16vec2(251);
  return uint(x.x) | uint(x.y) << 16;
}

// Integers of 32 bits.
uint hashes(uint a, uint b) {
  for (int i = 0; i < 16; ++i) a = hash(a) + b;
  return a;
}

uint bits(uint a, uint b) {
  for (int i = 0; i < 8; ++i) {
    b += uint(bitCount(a) + findMSB(a) + findLSB(b));
    a = bitfieldInsert(bitfieldReverse(a), bitfieldExtract(b, int(a & 15u), 9), 7, 9) + b;
  }
  return a;
}

// A tensor's coordinates from a flat index, as in machine learning.
uint divideUniform(uint a, uint b) {
  for (uint i = 0u; i < 6u; ++i) {
    uint size = (modulus >> 26) + i;
    b = b * 31u + a % size;
    a /= size;
  }
  return a + b;
}

uint divideVarying(uint a, uint b) {
  int divisor = int(b >> 20) + 1;
  for (int i = 0; i < 6; ++i) a = a * 5u + uint(int(a) / divisor);
  return a;
}

// Philox, the random number generator of machine learning frameworks.
uint philox(uint a, uint b) {
  for (uint i = 0u; i < 10u; ++i) {
    uint high = 0u;
    uint low = 0u;
    umulExtended(a, 0xd256d193u, high, low);
    a = high ^ b ^ (modulus + i * 0x9e3779b9u);
    b = low;
  }
  return a;
}

// Lanes leave this loop at very different times.
uint collatz(uint a, uint b) {
  uint steps = 0u;
  for (uint n = (a >> 20) + 1u; n != 1u; ++steps) {
    if ((n & 1u) == 0u) {
      n /= 2u;
    } else {
      n = n * 3u + 1u;
    }
  }
  return steps + b;
}

// A virtual machine in which each lane runs its own program.
uint interpret(uint a, uint b) {
  for (uint program = b; program != 0u; program >>= 3) {
    switch (program & 7u) {
      case 0u: a += b; break;
      case 1u: a = hash(a); break;
      case 2u: a = a << 5 | a >> 27; break;
      case 3u: a *= b | 1u; break;
      case 4u: a = min(a, b) + 7u; break;
      case 5u: a ^= a >> 11; break;
      case 6u:
        if (a < 0x10000000u) return a;
        break;
      default: a = ~a; break;
    }
  }
  return a;
}

// A private array with indices that differ between lanes.
uint median(uint a, uint b) {
  uint sorted[9];
  for (int i = 0; i < 9; ++i) {
    a = a * 1664525u + b;
    int place = i;
    for (; place > 0 && sorted[place - 1] > a; --place) sorted[place] = sorted[place - 1];
    sorted[place] = a;
  }
  return sorted[4];
}

// Integers of 64 bits: SplitMix, modular powers, and division by a number that differs between lanes.
uint hashes64(uint a, uint b) {
  uint64_t x = uint64_t(a) << 32 | uint64_t(b);
  for (int i = 0; i < 4; ++i) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ul;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebul;
  }
  return uint(x >> 32) ^ uint(x);
}

uint divideUniform64(uint a, uint b) {
  uint64_t x = uint64_t(a);
  for (int i = 0; i < 6; ++i) x = (x * x + uint64_t(b)) % uint64_t(modulus);
  return uint(x);
}

uint divideVarying64(uint a, uint b) {
  int64_t x = int64_t(int(a)) * int64_t(modulus >> 2);
  int64_t divisor = int64_t(b) * int64_t(17) + int64_t(3);
  for (int i = 0; i < 4; ++i) x += x / divisor * int64_t(1000);
  return uint(x >> 20) ^ uint(x);
}

// Floats of 16 bits, which the host computes with 32.
float halves(float a, float b) {
  f16vec4 x = f16vec4(vec4(a, b, a * b, a - b) * 0.5f);
  f16vec4 sum = f16vec4(0.25f);
  for (int i = 0; i < 12; ++i) sum = sum * x + f16vec4(0.5f) * (x - f16vec4(0.125f));
  return float(dot(sum, f16vec4(0.5f)));
}

// The activations of a small network.
float halfFunctions(float a, float b) {
  f16vec2 x = f16vec2(vec2(a, b));
  for (int i = 0; i < 4; ++i) {
    x = x / (f16vec2(1.0f) + exp(-x)) + inversesqrt(x * x + f16vec2(4.0f));
  }
  return float(x.x - x.y);
}

// Floats of 32 bits.
float polynomial(float a, float b) {
  vec4 x = vec4(a, b, a * b, a - b) * 0.5f;
  vec4 sum = vec4(0.25f);
  for (int i = 0; i < 12; ++i) sum = sum * x + 0.5f * (x - 0.125f);
  return dot(sum, vec4(0.5f));
}

float trigonometry(float a, float b) {
  float sum = 0.0f;
  for (int i = 1; i <= 4; ++i) sum += sin(a * float(i) * 0.75f) * cos(b * float(i) * 0.75f);
  return sum + tan(a);
}

// Directions to the coordinates of a panorama.
float angles(float a, float b) { return atan(a, b + 1.5f) + acos(a * 0.9f) * asin(b * 0.9f); }

float exponentials(float a, float b) {
  return pow(abs(a) + 0.01f, 2.2f + b) + log(1.0f + exp(b * 3.0f)) + tanh(a * 2.0f) + exp2(-a * a) * log2(b + 2.0f);
}

float roots(float a, float b) {
  vec3 v = vec3(a, b, 0.5f);
  for (int i = 0; i < 4; ++i) v = normalize(v + vec3(b, 0.25f, 1.0f)) / (0.5f + length(v));
  return v.x + v.y;
}

float matrices(float a, float b) {
  mat4 m = mat4(vec4(3.0f, a, b, 0.5f), vec4(b, 4.0f, a * b, a), vec4(a, -b, 3.5f, b), vec4(a * a, b, a, 4.0f));
  vec4 v = inverse(m) * transpose(m) * vec4(a, b, 1.0f, 1.0f);
  return v.x + v.y + v.z + v.w + determinant(m) * 0.01f;
}

// The conversions of a compact G-buffer.
float packing(float a, float b) {
  vec2 v = unpackHalf2x16(packHalf2x16(vec2(a, b)));
  vec2 w = unpackSnorm2x16(packSnorm2x16(vec2(b, a * b)));
  vec4 c = unpackUnorm4x8(packUnorm4x8(abs(vec4(a, b, w.x, w.y))));
  return v.x + v.y + w.x + w.y + (c.x + c.y + c.z + c.w) * 0.25f;
}

// Values that decay through the subnormal range, as in the tail of an echo.
float subnormals(float a, float b) {
  float tail = a * 1e-36f;
  for (int i = 0; i < 16; ++i) tail = tail * (0.3f + b * 0.1f) + tail * 0.01f;
  return a + tail * 1e30f;
}

// Floats of 64 bits: the steps of an orbit.
float doubles(float a, float b) {
  dvec2 x = dvec2(a, b);
  dvec2 speed = dvec2(b, -a);
  for (int i = 0; i < 16; ++i) {
    speed -= x * (dot(x, x) * double(0.0625f));
    x += speed * double(0.125f);
  }
  return float(x.x + x.y);
}

float doubleRoots(float a, float b) {
  dvec2 x = dvec2(a + 3.0f, b);
  dvec2 speed = dvec2(b, a);
  for (int i = 0; i < 4; ++i) {
    double squared = dot(x, x);
    speed -= x / (squared * sqrt(squared));
    x += speed * double(0.125f);
  }
  return float(x.x + x.y);
}
