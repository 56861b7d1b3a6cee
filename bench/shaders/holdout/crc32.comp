#version 450

// The CRC-32 of one packet for each invocation, a byte at a time through a shared table.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Packets { uint words[]; };
layout(binding = 1) writeonly buffer Output { uint checksums[]; };
layout(push_constant) uniform Packet { uint wordCount; };

shared uint table[256];

void main() {
  uint entry = gl_LocalInvocationID.x;
  for (int bit = 0; bit < 8; ++bit) entry = (entry & 1u) != 0 ? (entry >> 1) ^ 0xedb88320u : entry >> 1;
  table[gl_LocalInvocationID.x] = entry;
  barrier();
  uint crc = ~0u;
  for (uint i = 0; i < wordCount; ++i) {
    crc ^= words[gl_GlobalInvocationID.x * wordCount + i];
    for (int part = 0; part < 4; ++part) crc = table[crc & 255u] ^ (crc >> 8);
  }
  checksums[gl_GlobalInvocationID.x] = ~crc;
}
