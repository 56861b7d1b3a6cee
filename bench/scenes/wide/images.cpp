// Shaders that run once for each texel of a target: sampling of each format, sampler and shape, post-processing,
// procedural shaders and storage images.
#include <array>

#include "scenes/textures.hpp"
#include "scenes/wide/canvas.hpp"
#include "scenes/wide/texels.hpp"

namespace bench::wide {
namespace {

// How pixels map to texels. The values are those of screen.glsl.
enum class Walk : uint32_t { Turned, Aligned, Floor, Random };

enum class Source {
  Noise,
  Paving,   // Smooth and mip-mapped, for where drivers may choose levels differently.
  Sixteen,  // An array of descriptors.
  Storage,
  TexelBuffer,
  StorageTexelBuffer,
};

constexpr ImageInfo square(VkFormat format, uint32_t size = 512, uint32_t levels = 1) {
  return {.format = format, .width = size, .height = size, .levels = levels};
}

constexpr ImageInfo layered(VkImageViewType type, VkFormat format, uint32_t size, uint32_t layers,
                            uint32_t levels = 1) {
  const bool line = type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
  return {.format = format, .width = size, .height = line ? 1 : size, .levels = levels, .layers = layers, .type = type};
}

constexpr ImageInfo volume(VkFormat format, uint32_t size) {
  return {.format = format, .width = size, .height = size, .depth = size, .type = VK_IMAGE_VIEW_TYPE_3D};
}

struct Row {
  std::string shader = "sample.plain.frag";
  ImageInfo image = square(kRgba8);
  Source source = Source::Noise;
  SamplerInfo sampler;
  VkSamplerReductionMode reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
  Walk walk = Walk::Turned;
  float texelsPerPixel = 0.9F;
  VkFormat target = kRgba8;
  VkExtent2D size = kScreen;
};

constexpr VkExtent2D kSmall{512, 256};
constexpr VkExtent2D kTiny{256, 128};

VkSampler makeRowSampler(Context& context, const Row& row) {
  require(row.sampler.anisotropy == 1 || context.features.features.samplerAnisotropy, "samplerAnisotropy");
  if (row.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) return makeSampler(context, row.sampler);
  require(context.features12.samplerFilterMinmax, "samplerFilterMinmax");
  const VkSamplerReductionModeCreateInfo reduction{VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
                                                   row.reduction};
  SamplerInfo info = row.sampler;
  info.edit = [&](VkSamplerCreateInfo& create) { create.pNext = &reduction; };
  return makeSampler(context, info);
}

Binding texelBuffer(Context& context, VkFormat format, VkDescriptorType type) {
  const Buffer buffer = makeBuffer(context, randomTexels(context, format, {65536, 1, 1}));
  const VkBufferViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                    .buffer = buffer.handle,
                                    .format = format,
                                    .range = VK_WHOLE_SIZE};
  return {.type = type, .texelBuffers = {context.create(vkCreateBufferView, vkDestroyBufferView, view)}};
}

Binding makeSource(Context& context, const Row& row) {
  ImageInfo info = row.image;
  require(info.flags != kSparse || context.features.features.sparseResidencyImage2D, "sparseResidencyImage2D");
  VkSampler sampler = makeRowSampler(context, row);
  std::vector<Image> images;
  switch (row.source) {
    case Source::Noise:
      images = {info.samples == VK_SAMPLE_COUNT_1_BIT ? makeNoise(context, info) : makeMultisampled(context, info)};
      break;
    case Source::Paving: images = {makeTexture(context, info.width, info.format, pavingAlbedo)}; break;
    case Source::Sixteen:
      while (images.size() < 16) images.push_back(makeNoise(context, info));
      break;
    case Source::Storage: info.usage = VK_IMAGE_USAGE_STORAGE_BIT; return storage(makeNoise(context, info));
    case Source::TexelBuffer: return texelBuffer(context, info.format, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER);
    case Source::StorageTexelBuffer: return texelBuffer(context, info.format, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER);
  }
  return sampled(images, sampler);
}

Image makeRowTarget(Context& context, const Row& row, VkImageUsageFlags usage) {
  return makeImage(context, {.format = row.target,
                             .width = row.size.width,
                             .height = row.size.height,
                             .usage = usage | VK_IMAGE_USAGE_SAMPLED_BIT});
}

Workload draw(Context& context, const Row& row) {
  VkShaderModule fragment = loadShader(context, row.shader);
  const Set set = makeSet(context, {makeSource(context, row)});
  const Image target = makeRowTarget(context, row, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
  const Pipeline pipeline = makePipeline(context, {.vertex = loadShader(context, "screen.vert"),
                                                   .fragment = fragment,
                                                   .sets = {set},
                                                   .constants = {uint32_t(row.walk)},
                                                   .colors = {row.target}});
  const std::array scale{row.texelsPerPixel * float(target.width) / float(row.image.width),
                         row.texelsPerPixel * float(target.height) / float(row.image.height)};
  const auto record = [=](Commands& commands) {
    commands.beginPass({.colors = {{&target, VK_ATTACHMENT_LOAD_OP_DONT_CARE}}});
    commands.bind(pipeline, {set});
    commands.push(scale);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  };
  return shown(context, repeat(context, record), {target});
}

Workload dispatch(Context& context, const Row& row) {
  const Image target = makeRowTarget(context, row, VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  const Kernel kernel(context, loadShader(context, row.shader), {makeSource(context, row), storage(target)});
  const auto record = [=](Commands& commands) {
    if (target.format == VK_FORMAT_R32_UINT) {  // For atomics.
      const VkClearColorValue zero{};
      const VkImageSubresourceRange range = target.range();
      vkCmdClearColorImage(commands, target.handle, VK_IMAGE_LAYOUT_GENERAL, &zero, 1, &range);
      commands.barrier();
    }
    kernel.dispatch(commands, {target.width / 8, target.height / 8, 1});
  };
  return shown(context, repeat(context, record), {target});
}

Row bilinear(VkFormat format) { return {.image = square(format)}; }
Row minified(VkFormat format) { return {.image = square(format, 1024), .texelsPerPixel = 5, .size = kTiny}; }
Row atRandom(VkFormat format) { return {.image = square(format, 1024), .walk = Walk::Random, .size = kTiny}; }
Row blocks(VkFormat format) { return {.image = square(format), .size = kSmall}; }

void addFormats(Scenes& scenes) {
  const SamplerInfo nearest{.filter = VK_FILTER_NEAREST};
  addRows(scenes, draw,
          {
              {"format-r8", bilinear(VK_FORMAT_R8_UNORM)},
              {"format-rg8-snorm", bilinear(VK_FORMAT_R8G8_SNORM)},
              {"format-rgba8", bilinear(kRgba8)},
              {"format-srgb8", bilinear(kSrgb8)},
              {"format-rgba16", bilinear(VK_FORMAT_R16G16B16A16_UNORM)},
              {"format-rgba8-uint",
               {.shader = "sample.unsigned.frag", .image = square(VK_FORMAT_R8G8B8A8_UINT), .sampler = nearest}},
              {"format-rg16-sint",
               {.shader = "sample.signed.frag", .image = square(VK_FORMAT_R16G16_SINT), .sampler = nearest}},
              {"format-r16f", bilinear(VK_FORMAT_R16_SFLOAT)},
              {"format-rgba16f", bilinear(kRgba16f)},
              {"format-r32f", bilinear(VK_FORMAT_R32_SFLOAT)},
              {"format-rgba32f", bilinear(kRgba32f)},
              {"format-rgb565", bilinear(VK_FORMAT_R5G6B5_UNORM_PACK16)},
              {"format-rgb10a2", bilinear(VK_FORMAT_A2B10G10R10_UNORM_PACK32)},
              {"format-rg11b10f", bilinear(VK_FORMAT_B10G11R11_UFLOAT_PACK32)},
              {"format-rgb9e5", bilinear(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32)},
              {"format-d16", bilinear(VK_FORMAT_D16_UNORM)},
              {"format-bc1", blocks(VK_FORMAT_BC1_RGBA_UNORM_BLOCK)},
              {"format-bc2", blocks(VK_FORMAT_BC2_UNORM_BLOCK)},
              {"format-bc3", blocks(VK_FORMAT_BC3_SRGB_BLOCK)},
              {"format-bc4", blocks(VK_FORMAT_BC4_UNORM_BLOCK)},
              {"format-bc5", blocks(VK_FORMAT_BC5_UNORM_BLOCK)},
              {"format-bc6h", blocks(VK_FORMAT_BC6H_UFLOAT_BLOCK)},
              {"format-bc7", blocks(VK_FORMAT_BC7_UNORM_BLOCK)},
              {"format-etc2", blocks(VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK)},
              {"format-eac", blocks(VK_FORMAT_EAC_R11G11_UNORM_BLOCK)},
              {"format-astc4", blocks(VK_FORMAT_ASTC_4x4_UNORM_BLOCK)},
              {"format-astc6", blocks(VK_FORMAT_ASTC_6x6_SRGB_BLOCK)},
              {"sparse-rgba8", {.image = {.width = 512, .height = 512, .flags = kSparse}}},
              {"sparse-bc1",
               {.image = {.format = VK_FORMAT_BC1_RGBA_UNORM_BLOCK, .width = 512, .height = 512, .flags = kSparse},
                .size = kSmall}},
              {"minified-rgba8", {.image = square(kRgba8, 1024), .texelsPerPixel = 5}},
              {"minified-bc7", minified(VK_FORMAT_BC7_UNORM_BLOCK)},
              {"minified-etc2", minified(VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK)},
              {"minified-astc4", minified(VK_FORMAT_ASTC_4x4_UNORM_BLOCK)},
              {"random-rgba8", {.image = square(kRgba8, 2048), .walk = Walk::Random, .size = kSmall}},
              {"random-bc1", atRandom(VK_FORMAT_BC1_RGBA_UNORM_BLOCK)},
              {"random-bc7", atRandom(VK_FORMAT_BC7_UNORM_BLOCK)},
              {"random-astc8", atRandom(VK_FORMAT_ASTC_8x8_UNORM_BLOCK)},
          });
}

void addSamplers(Scenes& scenes) {
  const SamplerInfo compare{.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, .compare = VK_COMPARE_OP_LESS};
  const SamplerInfo border{.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, .edit = [](VkSamplerCreateInfo& info) {
                             info.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
                           }};
  addRows(
      scenes, draw,
      {
          {"sampler-nearest",
           {.image = square(kRgba8, 128), .sampler = {.filter = VK_FILTER_NEAREST}, .texelsPerPixel = 0.3F}},
          {"sampler-one-to-one",
           {.image = {kRgba8, kScreen.width, kScreen.height},
            .sampler = {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE},
            .walk = Walk::Aligned,
            .texelsPerPixel = 1}},
          {"sampler-magnified", {.image = square(kRgba8, 64), .texelsPerPixel = 0.05F}},
          {"sampler-odd-size", {.image = {kRgba8, 333, 217}}},
          {"sampler-mirror", {.sampler = {.address = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT}}},
          {"sampler-border", {.sampler = border, .texelsPerPixel = 0.6F}},
          {"sampler-trilinear", {.source = Source::Paving, .walk = Walk::Floor}},
          {"sampler-trilinear-bc7",
           {.image = square(VK_FORMAT_BC7_UNORM_BLOCK, 1024, 6), .texelsPerPixel = 2.83F, .size = kSmall}},
          {"sampler-anisotropic",
           {.source = Source::Paving,
            .sampler = {.anisotropy = 16},
            .walk = Walk::Floor,
            .texelsPerPixel = 0.3F,
            .size = kSmall}},
          {"sampler-random-level", {.shader = "sample.lod.frag", .image = square(kRgba8, 512, 7)}},
          {"sampler-gradients", {.shader = "sample.gradients.frag", .source = Source::Paving, .walk = Walk::Floor}},
          {"sampler-offsets", {.shader = "sample.offsets.frag"}},
          {"sampler-dependent", {.shader = "sample.dependent.frag"}},
          {"sampler-gather", {.shader = "sample.gather.frag", .image = square(kRgba8, 128), .texelsPerPixel = 0.5F}},
          {"sampler-compare",
           {.shader = "sample.compare.frag", .image = square(kD32), .sampler = compare, .texelsPerPixel = 0.5F}},
          {"sampler-gather-compare",
           {.shader = "sample.gatherCompare.frag",
            .image = layered(VK_IMAGE_VIEW_TYPE_2D_ARRAY, VK_FORMAT_D16_UNORM, 256, 4),
            .sampler = compare,
            .texelsPerPixel = 0.25F}},
          {"sampler-cube-compare",
           {.shader = "sample.cubeCompare.frag",
            .image = layered(VK_IMAGE_VIEW_TYPE_CUBE, kD32, 128, 6),
            .sampler = compare}},
          {"sampler-min",
           {.image = square(VK_FORMAT_R32_SFLOAT, 1024),
            .reduction = VK_SAMPLER_REDUCTION_MODE_MIN,
            .walk = Walk::Aligned,
            .texelsPerPixel = 2}},
          {"sampler-bindless",
           {.shader = "sample.bindless.frag", .image = square(kRgba8, 128), .source = Source::Sixteen, .size = kSmall}},
      });
}

void addShapes(Scenes& scenes) {
  addRows(
      scenes, draw,
      {
          {"shape-1d", {"sample.line.frag", layered(VK_IMAGE_VIEW_TYPE_1D, kRgba8, 256, 1)}},
          {"shape-1d-array", {"sample.lines.frag", layered(VK_IMAGE_VIEW_TYPE_1D_ARRAY, kRgba8, 256, 16)}},
          {"shape-2d-array", {"sample.layers.frag", layered(VK_IMAGE_VIEW_TYPE_2D_ARRAY, kRgba8, 256, 16)}},
          {"shape-3d", {.shader = "sample.volume.frag", .image = volume(kRgba16f, 64), .texelsPerPixel = 0.2F}},
          {"shape-3d-random",
           {.shader = "sample.volume.frag",
            .image = volume(VK_FORMAT_R8_UNORM, 192),
            .walk = Walk::Random,
            .size = kSmall}},
          {"shape-3d-dependent",
           {.shader = "sample.dependentVolume.frag",
            .image = volume(kRgba8, 64),
            .texelsPerPixel = 0.2F,
            .size = kSmall}},
          {"shape-cube", {"sample.cube.frag", layered(VK_IMAGE_VIEW_TYPE_CUBE, kRgba8, 256, 6)}},
          {"shape-cube-random",
           {.shader = "sample.cube.frag",
            .image = layered(VK_IMAGE_VIEW_TYPE_CUBE, kRgba16f, 32, 6),
            .walk = Walk::Random,
            .size = kSmall}},
          {"shape-cube-array",
           {.shader = "sample.cubes.frag",
            .image = layered(VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, kRgba16f, 64, 48, 4),
            .texelsPerPixel = 0.1F,
            .size = kSmall}},
          {"shape-multisampled",
           {"sample.samples.frag",
            {.format = kRgba16f, .width = kScreen.width, .height = kScreen.height, .samples = VK_SAMPLE_COUNT_4_BIT}}},
          {"shape-texel-buffer", {"sample.texels.frag", {kRgba8}, Source::TexelBuffer}},
          {"shape-texel-buffer-random",
           {.shader = "sample.texels.frag", .image = {kRgba32f}, .source = Source::TexelBuffer, .walk = Walk::Random}},
      });
}

Row post(const char* shader, VkFormat from, VkFormat to, VkExtent2D size = kScreen) {
  return {.shader = shader,
          .image = {from, kScreen.width, kScreen.height},
          .sampler = {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE},
          .target = to,
          .size = size};
}

void addShaders(Scenes& scenes) {
  constexpr VkFormat kRg11b10f = VK_FORMAT_B10G11R11_UFLOAT_PACK32;
  addRows(scenes, draw,
          {
              {"post-blur-rgba16f", post("post.blur.frag", kRgba16f, kRgba16f)},
              {"post-blur-srgb8", post("post.blur.frag", kSrgb8, kSrgb8)},
              {"post-shrink-rgba16f", post("post.shrink.frag", kRgba16f, kRgba16f, kSmall)},
              {"post-shrink-rg11b10f", post("post.shrink.frag", kRg11b10f, kRg11b10f, kSmall)},
              {"post-tonemap-rgba16f", post("post.tonemap.frag", kRgba16f, kSrgb8)},
              {"post-temporal-rgba16f", post("post.temporal.frag", kRgba16f, kRgba16f)},
              {"post-occlusion", post("post.occlusion.frag", kD32, VK_FORMAT_R8_UNORM, kSmall)},
              {"shader-trivial-4k", {.shader = "procedural.gradient.frag", .size = {3840, 2160}}},
              {"shader-derivatives", {.shader = "procedural.derivatives.frag", .walk = Walk::Floor}},
              {"shader-fractal", {.shader = "procedural.fractal.frag", .size = kSmall}},
              {"shader-materials", {.shader = "procedural.materials.frag", .size = kSmall}},
              {"shader-huge", {.shader = "procedural.huge.frag", .size = kTiny}},
              {"half-lighting", {.shader = "procedural.halves.frag", .size = kSmall}},
          });
  addRows(scenes, dispatch,
          {
              {"storage-rgba8", {.shader = "storage.convert.comp", .source = Source::Storage}},
              {"storage-rgba16f",
               {.shader = "storage.sharpen.comp",
                .image = square(kRgba16f),
                .source = Source::Storage,
                .target = kRgba16f,
                .size = kSmall}},
              {"storage-3d",
               {.shader = "storage.volume.comp",
                .image = volume(kRgba32f, 64),
                .source = Source::Storage,
                .target = VK_FORMAT_R32_SFLOAT,
                .size = kSmall}},
              {"storage-scatter", {.shader = "storage.scatter.comp", .source = Source::Storage}},
              {"storage-texel-buffer", {.shader = "storage.texels.comp", .source = Source::StorageTexelBuffer}},
              {"storage-max-pyramid",
               {.shader = "storage.sampled.comp",
                .image = {kD32, 2048, 1024},
                .reduction = VK_SAMPLER_REDUCTION_MODE_MAX,
                .target = VK_FORMAT_R32_SFLOAT}},
              {"atomic-image-random", {.shader = "storage.splat.comp", .target = VK_FORMAT_R32_UINT, .size = kSmall}},
              {"atomic-image-near", {.shader = "storage.reproject.comp", .target = VK_FORMAT_R32_UINT, .size = kSmall}},
          });
}

}  // namespace

void addImages(Scenes& scenes) {
  addFormats(scenes);
  addSamplers(scenes);
  addShapes(scenes);
  addShaders(scenes);
}

}  // namespace bench::wide
