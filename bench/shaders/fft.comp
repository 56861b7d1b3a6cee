#version 450

// A workgroup transforms a row of 512 complex numbers, by radix-2 Stockham steps.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Signal { vec2 signal[]; };
layout(binding = 1) writeonly buffer Spectrum { vec2 spectrum[]; };
shared vec2 rows[2][512];

void main() {
  uint origin = gl_WorkGroupID.x * 512, current = 0;
  for (uint i = gl_LocalInvocationID.x; i < 512; i += 64) rows[0][i] = signal[origin + i];
  barrier();
  for (uint span = 1; span < 512; span <<= 1, current ^= 1) {
    for (uint i = gl_LocalInvocationID.x; i < 256; i += 64) {
      uint k = i & (span - 1);
      float angle = -3.14159265359 * float(k) / float(span);
      vec2 twiddle = vec2(cos(angle), sin(angle));
      vec2 a = rows[current][i], b = rows[current][i + 256];
      b = vec2(b.x * twiddle.x - b.y * twiddle.y, b.x * twiddle.y + b.y * twiddle.x);
      rows[current ^ 1][2 * i - k] = a + b;
      rows[current ^ 1][2 * i - k + span] = a - b;
    }
    barrier();
  }
  for (uint i = gl_LocalInvocationID.x; i < 512; i += 64) spectrum[origin + i] = rows[current][i];
}
