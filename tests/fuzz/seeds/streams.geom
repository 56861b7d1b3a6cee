#version 460
// A seed for the fuzzer: streams and transform feedback.

layout(triangles, invocations = 2) in;
layout(points, max_vertices = 6) out;
layout(location = 0, stream = 1, xfb_buffer = 1, xfb_offset = 0) out Captured { vec2 a; double b[2]; } captured[2];

void main() {
  for (int i = 0; i < 3; ++i) {
    gl_Position = gl_in[i].gl_Position;
    gl_ClipDistance[1] = captured[i].a.x = gl_InvocationID;
    EmitStreamVertex(0);
    EmitStreamVertex(1);
  }
  EndStreamPrimitive(1);
}
