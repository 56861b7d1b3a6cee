// Vertex shaders for the geometry of scenes/wide/canvas.cpp, whose positions are already in clip space.
#version 460
#extension GL_ARB_shader_viewport_layer_array : enable
#extension GL_EXT_multiview : enable

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec2 inUv;
layout(location = 2) in vec4 inTint;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;
layout(constant_id = 0) const float kParameter = 1;

#ifdef CASE_plain
void change() {}
#endif

#ifdef CASE_points
void change() { gl_PointSize = kParameter; }
#endif

#ifdef CASE_pushed
layout(push_constant) uniform Pushed { vec4 pushedTint; };
void change() { tint *= pushedTint; }
#endif

#ifdef CASE_block
layout(set = 1, binding = 0) uniform Object { vec4 objectTint; };
void change() { tint *= objectTint; }
#endif

#ifdef CASE_instanced
// 128 in a row.
void change() { gl_Position.xy += vec2(gl_InstanceIndex % 128, gl_InstanceIndex / 128) / 64.0; }
#endif

#ifdef CASE_attributes
layout(location = 3) in vec4 more[6];
void change() { tint = (more[0] + more[1] + more[2] + more[3] + more[4] + more[5]) * 0.15 + tint * 0.3; }
#endif

#ifdef CASE_pulled
// Takes its colour from four bones of a palette.
layout(binding = 1) readonly buffer Bones { mat4 bones[256]; };
void change() {
  uvec4 joints = uvec4(gl_VertexIndex) * uvec4(1, 3, 7, 11) / 8 & 255;
  tint = abs((bones[joints.x] + bones[joints.y] + bones[joints.z] + bones[joints.w]) * tint) * 0.3;
}
#endif

#ifdef CASE_displaced
layout(binding = 0) uniform sampler2D heights;
void change() { gl_Position.y += textureLod(heights, inPosition.xy * 0.1, 0.0).r * 0.05; }
#endif

#ifdef CASE_perspective
// Many triangles cross the near plane or lie behind the eye.
void change() {
  float w = inUv.x * 1.5 + inUv.y * 0.5 - inPosition.z;
  gl_Position = vec4(inPosition.xy * max(w, 0.3), w * 0.9 - 0.2, w);
}
#endif

#ifdef CASE_distances
out float gl_ClipDistance[2];
void change() {
  gl_ClipDistance[0] = 0.8 - inUv.x;
  gl_ClipDistance[1] = inPosition.x + inPosition.y + 1.0;
}
#endif

#ifdef CASE_zoomed
// Nearly all of the mesh is outside the view.
void change() { gl_Position.xy *= 8.0; }
#endif

#ifdef CASE_varyings
layout(location = 2) out vec4 varyings[12];
void change() {
  for (int i = 0; i < 12; ++i) varyings[i] = inTint * inUv.x + inPosition.xyzx * (i * 0.02);
}
#endif

#ifdef CASE_layered
void change() { gl_Layer = gl_VertexIndex / 3 % 6; }
#endif

#ifdef CASE_views
void change() { gl_Position.x += gl_ViewIndex / 16.0; }
#endif

void main() {
  gl_Position = vec4(inPosition, 1);
  uv = inUv;
  tint = inTint;
  change();
}
