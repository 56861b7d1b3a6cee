// A full-screen pass from one picture to another.
layout(binding = 0) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float luminance(vec3 rgb) { return dot(rgb, vec3(0.299, 0.587, 0.114)); }
