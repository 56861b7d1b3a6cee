// What the shaders of the 3D scenes share. FrameUniforms in scenes/world.hpp is the other side.
struct Light {
  vec3 position;
  float radius;
  vec3 color;
};

layout(set = 0, binding = 0) uniform Frame {
  mat4 viewProjection;
  mat4 inverseViewProjection;
  mat4 shadowMatrix;
  vec3 eye;
  float time;
  vec3 sun;
  uint lightCount;
  Light lights[16];
} frame;

vec3 worldPosition(vec2 uv, float depth) {
  vec4 position = frame.inverseViewProjection * vec4(uv * 2.0 - 1.0, depth, 1.0);
  return position.xyz / position.w;
}
