#version 460
// A seed for the fuzzer: per-vertex and per-patch variables.

layout(vertices = 3) out;
layout(location = 0) in Vertex { dvec3 wide; mat2 m; } source[];
layout(location = 0) out vec2 pair[][2];
layout(location = 2) patch out vec3 centre;

void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  pair[gl_InvocationID][gl_PrimitiveID] = source[gl_InvocationID].m[gl_PatchVerticesIn];
  barrier();
  centre = vec3(source[1].wide);
  gl_TessLevelOuter[gl_InvocationID] = pair[2][0].y;
}
