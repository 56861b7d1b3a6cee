// Transforms a mesh's vertex for the fragment shaders that include mesh_inputs.glsl.
#include "frame.glsl"

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in vec3 inTangent;
layout(location = 3) in vec2 inUv;

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec3 tangent;
layout(location = 3) out vec2 uv;
layout(location = 4) out vec3 tint;
layout(location = 5) flat out uint material;

struct Placement {
  mat4 model;
  vec3 tint;
  uint material;
};

void place(Placement object) {
  vec4 world = object.model * vec4(inPosition, 1.0);
  position = world.xyz;
  normal = mat3(object.model) * inNormal;
  tangent = mat3(object.model) * inTangent;
  uv = inUv;
  tint = object.tint;
  material = object.material;
  gl_Position = frame.viewProjection * world;
}
