// Moves particles, for transform feedback to store.
#version 460

layout(location = 0) in vec4 inPosition;
layout(location = 1) in vec4 inSpeed;

#ifdef CASE_captured
layout(xfb_buffer = 0, xfb_offset = 0, location = 0) out vec4 position;
layout(xfb_buffer = 0, xfb_offset = 16, location = 1) out vec4 speed;
#endif

#ifdef CASE_passed
layout(location = 0) out vec4 position;
layout(location = 1) out vec4 speed;
#endif

void main() {
  position = inPosition + inSpeed * 0.25;
  speed = inSpeed * 0.5;
  gl_PointSize = 1.0;
}
