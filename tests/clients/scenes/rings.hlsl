// Textured rings above a floor, with a filtered shadow map. Direct3D compiles this itself, and glslang does for SDL.
#ifdef SDL
#define SET(set, number) [[vk::binding(number, set)]]
#else
#define SET(set, number)
#endif

SET(1, 0) cbuffer Draw : register(b0) {
  float4 placement;  // The centre, and the angle about the x axis.
  float4 tint;       // The colour, and the angle of the whole scene about the y axis.
};
SET(2, 0) Texture2D pattern : register(t0);
SET(2, 0) SamplerState trilinear : register(s0);
SET(2, 1) Texture2D<float> shadowMap : register(t1);
SET(2, 1) SamplerComparisonState closer : register(s1);

struct Vertex {
  float3 position : TEXCOORD0;
  float3 normal : TEXCOORD1;
  float2 uv : TEXCOORD2;
};

struct Fragment {
  float3 world : TEXCOORD0;
  float3 normal : TEXCOORD1;
  float2 uv : TEXCOORD2;
  float3 colour : TEXCOORD3;
  float4 position : SV_Position;
};

static const float3 kEye = float3(0, 9, -14);
static const float3 kToSun = float3(0.48, 0.8, -0.36);

float2 rotate(float2 v, float angle) {
  return float2(v.x * cos(angle) - v.y * sin(angle), v.x * sin(angle) + v.y * cos(angle));
}

float3 toWorld(float3 v, float3 offset) {
  v.yz = rotate(v.yz, placement.w);
  v += offset;
  v.xz = rotate(v.xz, tint.w);
  return v;
}

float3 alongAxes(float3 v, float3 forward) {
  float3 right = normalize(cross(float3(0, 1, 0), forward));
  return float3(dot(v, right), dot(v, cross(forward, right)), dot(v, forward));
}

float3 seenFromSun(float3 world) { return alongAxes(world, -kToSun) / float3(29, 29, 60) + float3(0, 0, 0.5); }

float4 castShadow(Vertex input) : SV_Position { return float4(seenFromSun(toWorld(input.position, placement.xyz)), 1); }

void onlyDepth() {}  // SDL wants a fragment shader in every pipeline.

Fragment project(Vertex input) {
  Fragment result;
  result.world = toWorld(input.position, placement.xyz);
  result.normal = toWorld(input.normal, float3(0, 0, 0));
  result.uv = input.uv;
  result.colour = tint.rgb;
  float3 view = alongAxes(result.world - kEye, normalize(-kEye));
  result.position = float4(view.x * 1.125, view.y * 2, view.z - 1, view.z);
  return result;
}

float4 shade(Fragment input) : SV_Target {
  float3 sun = seenFromSun(input.world);
  float lit = 0;
  for (int tap = 0; tap < 4; ++tap) {
    float2 offset = (float2(tap & 1, tap >> 1) - 0.5) / 1024;
    lit += shadowMap.SampleCmpLevelZero(closer, sun.xy * float2(0.5, -0.5) + 0.5 + offset, sun.z - 0.002) / 4;
  }
  float3 normal = normalize(input.normal);
  float highlight = pow(saturate(dot(normal, normalize(kToSun + normalize(kEye - input.world)))), 40);
  float3 albedo = pattern.Sample(trilinear, input.uv).rgb * input.colour;
  return float4(albedo * (0.25 + lit * saturate(dot(normal, kToSun))) + lit * highlight * 0.5, 1);
}
