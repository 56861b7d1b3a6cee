// What the shaders of the marbles share.
struct Path {
  vec3 radiance;
  uint bounces;
  vec2 jitter;  // A point of the unit disc, which differs for each sample of a pixel.
};

const uint kMaxBounces = 5;
const float kFar = 1000.0;
const vec3 kSun = vec3(-0.7107, 0.4264, -0.5596);

layout(binding = 0) uniform accelerationStructureEXT world;

vec3 sky(vec3 direction) {
  float towardsSun = max(dot(direction, kSun), 0.0);
  return mix(vec3(1.0, 0.82, 0.66), vec3(0.16, 0.33, 0.72), sqrt(max(direction.y, 0.0))) +
         vec3(1.0, 0.7, 0.4) * (0.5 * pow(towardsSun, 8.0) + 60.0 * smoothstep(0.996, 0.998, towardsSun));
}
