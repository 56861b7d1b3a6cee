// What the ways of drawing the meshlets of scenes/wide/meshlets.cpp share.
struct Vertex {
  vec4 position;
  vec4 tint;
};

layout(push_constant) uniform View { float zoom; };

vec4 project(vec3 position) { return vec4(position.xy * zoom, position.z, 1); }

#ifndef VERTEX_STAGE
struct Meshlet {
  vec2 centre;
  float radius;
  uint firstVertex;
  uint vertexCount;
  uint firstTriangle;
  uint triangleCount;
};

struct Visible {
  uint meshlets[32];
};

layout(binding = 0) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 1) readonly buffer Meshlets { Meshlet meshlets[]; };
layout(binding = 2) readonly buffer VertexIndices { uint vertexIndices[]; };
layout(binding = 3) readonly buffer Triangles { uint triangles[]; };  // A byte for each corner.
#endif
