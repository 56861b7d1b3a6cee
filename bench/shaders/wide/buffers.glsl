// The interface of the kernels of scenes/wide/buffers.cpp.
#ifndef GROUP_SIZE
#define GROUP_SIZE 64
#endif
layout(local_size_x = GROUP_SIZE) in;
layout(binding = 0) readonly buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(push_constant) uniform Pushed {
  uvec2 inputAddress;
  uvec2 resultAddress;
  uint inputMask;  // The number of words, less one.
  uint resultMask;
};
