#version 450

layout(local_size_x = 128) in;
layout(binding = 0) buffer Prefixes { uint prefixes[]; };
layout(binding = 1) readonly buffer BlockPrefixes { uint blockPrefixes[]; };

void main() { prefixes[gl_GlobalInvocationID.x] += blockPrefixes[gl_GlobalInvocationID.x / 512]; }
