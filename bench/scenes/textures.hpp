// Textures that are computed instead of loaded, so that the project holds no assets.
#pragma once

#include <glm/glm.hpp>

#include "scene.hpp"

namespace bench {

using glm::mat4;
using glm::vec2;
using glm::vec3;
using glm::vec4;

// Cloud-like, from 0 to 1, with a period of 1.
float noise(vec2 position);

// Gives the stored values, from 0 to 1, at a coordinate.
using Painter = std::function<vec4(vec2 uv)>;

// Square and mip-mapped, in an RGBA8, BC1, BC3 or BC5 format.
Image makeTexture(Context& context, uint32_t size, VkFormat format, const Painter& paint);

// Paving with a glowing metal inlay.
vec4 pavingAlbedo(vec2 uv);
Set makePavingMaterial(Context& context, bool compressed = false);  // For material.glsl.

// Only the albedo, in sRGB.
Binding pavingTexture(Context& context, const SamplerInfo& sampler = {});

}  // namespace bench
