// Keeps the particles that are alive, for transform feedback to store.
#version 460

layout(points) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in vec4 inPosition[];
layout(location = 1) in vec4 inSpeed[];
layout(xfb_buffer = 0, xfb_offset = 0, location = 0) out vec4 position;
layout(xfb_buffer = 0, xfb_offset = 16, location = 1) out vec4 speed;

void main() {
  if (inSpeed[0].w < 0.0) return;
  position = inPosition[0];
  speed = inSpeed[0];
  gl_PointSize = 1.0;
  EmitVertex();
}
