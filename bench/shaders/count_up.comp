#version 460
// Adds one in each round of a loop whose length the driver cannot know.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Pushed { uint rounds; };

void main() {
  for (uint round = 0; round < rounds; ++round) ++values[gl_GlobalInvocationID.x];
}
