#version 450

// One SHA-256 compression of each 64-byte block, with round constants from a buffer.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Blocks { uint blocks[]; };
layout(binding = 1) readonly buffer Constants {
  uint initial[8];
  uint rounds[64];
};
layout(binding = 2) writeonly buffer Digests { uint digests[]; };

uint rotate(uint x, uint n) { return x >> n | x << (32 - n); }

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint w[64];
  for (uint i = 0; i < 16; ++i) w[i] = blocks[id * 16 + i];
  for (uint i = 16; i < 64; ++i) {
    w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  uint s[8] = initial;
  for (uint i = 0; i < 64; ++i) {
    uint first = s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) + (s[4] & s[5] ^ ~s[4] & s[6]) + rounds[i] + w[i];
    uint second = (rotate(s[0], 2) ^ rotate(s[0], 13) ^ rotate(s[0], 22)) + (s[0] & s[1] ^ s[0] & s[2] ^ s[1] & s[2]);
    s = uint[](first + second, s[0], s[1], s[2], s[3] + first, s[4], s[5], s[6]);
  }
  for (uint i = 0; i < 8; ++i) digests[id * 8 + i] = initial[i] + s[i];
}
