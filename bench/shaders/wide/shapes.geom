// What geometry shaders are used for.
#version 460

#if defined(CASE_billboards) || defined(CASE_blades)
layout(points) in;
#elif defined(CASE_layers)
layout(triangles, invocations = 6) in;
#else
layout(triangles) in;
#endif
layout(location = 0) in vec2 inUv[];
layout(location = 1) in vec4 inTint[];
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void emit(int vertex, vec2 offset, vec2 at) {
  gl_Position = gl_in[vertex].gl_Position + vec4(offset, 0, 0);
  uv = at;
  tint = inTint[vertex] * (0.7 + 0.3 * at.x);
  EmitVertex();
}

#ifdef CASE_corners
// Gives each corner its barycentric coordinates, as for a wire frame.
layout(triangle_strip, max_vertices = 3) out;
void main() {
  for (int i = 0; i < 3; ++i) emit(i, vec2(0), vec2(i & 1, i >> 1));
}
#endif

#ifdef CASE_billboards
layout(triangle_strip, max_vertices = 4) out;
void main() {
  for (int i = 0; i < 4; ++i) emit(0, vec2(i & 1, i >> 1) / vec2(64, 32), vec2(i & 1, i >> 1));
}
#endif

#ifdef CASE_blades
// Grass, with a number of segments that differs from blade to blade.
layout(triangle_strip, max_vertices = 16) out;
void main() {
  int vertices = 2 * (gl_PrimitiveIDIn * 5 % 9);
  for (int i = 0; i < vertices; ++i) {
    emit(0, vec2((i & 1) * 4 + (i >> 1) * (i >> 1) / 4, i >> 1) / vec2(512, 64), vec2(i / 16.0));
  }
}
#endif

#ifdef CASE_layers
// The faces of a cube map in one pass.
layout(triangle_strip, max_vertices = 3) out;
void main() {
  for (int i = 0; i < 3; ++i) {
    gl_Layer = gl_InvocationID;
    emit(i, vec2(gl_InvocationID / 16.0, 0), inUv[i]);
  }
}
#endif
