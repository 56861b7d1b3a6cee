// The sun and the frame's point lights on a physically based surface.
#include "frame.glsl"
#include "lighting.glsl"

vec3 illuminate(Surface surface, vec3 position, float occlusion) {
  vec3 view = normalize(frame.eye - position);
  vec3 color = ambient(surface.normal) * surface.albedo * occlusion;
  color += cookTorrance(surface, view, frame.sun) * kSunColor * 1.5;
  for (uint i = 0; i < frame.lightCount; ++i) {
    vec3 toLight = frame.lights[i].position - position;
    float range = length(toLight);
    if (range > frame.lights[i].radius) continue;
    float window = 1.0 - range / frame.lights[i].radius;
    color += cookTorrance(surface, view, toLight / range) * frame.lights[i].color * window * window;
  }
  return color;
}
