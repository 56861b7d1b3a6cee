// Draws the rings in a window with SDL 3's GPU API. Each entry point of rings.hlsl is in a file NAME.spv.
#include <SDL3/SDL.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "rings.hpp"

namespace {

constexpr SDL_GPUTextureFormat kColourFormat = SDL_GPU_TEXTUREFORMAT_R8G8B8A8_UNORM;
constexpr SDL_GPUTextureFormat kDepthFormat = SDL_GPU_TEXTUREFORMAT_D32_FLOAT;

template <typename Result>
Result check(Result result) {
  if (result) return result;
  std::puts(SDL_GetError());
  std::exit(1);
}

struct Device {
  SDL_GPUDevice* device = check(SDL_CreateGPUDevice(SDL_GPU_SHADERFORMAT_SPIRV, false, "vulkan"));

  SDL_GPUTexture* texture(Uint32 width, Uint32 height, Uint32 levels, SDL_GPUTextureFormat format, Uint32 uses) const {
    const SDL_GPUTextureCreateInfo info{SDL_GPU_TEXTURETYPE_2D, format, uses, width, height, 1, levels};
    return check(SDL_CreateGPUTexture(device, &info));
  }

  SDL_GPUSampler* sampler(SDL_GPUSamplerAddressMode mode, bool compares) const {
    const SDL_GPUSamplerCreateInfo info{.min_filter = SDL_GPU_FILTER_LINEAR,
                                        .mag_filter = SDL_GPU_FILTER_LINEAR,
                                        .mipmap_mode = SDL_GPU_SAMPLERMIPMAPMODE_LINEAR,
                                        .address_mode_u = mode,
                                        .address_mode_v = mode,
                                        .compare_op = SDL_GPU_COMPAREOP_LESS,
                                        .max_lod = 100,
                                        .enable_compare = compares};
    return check(SDL_CreateGPUSampler(device, &info));
  }

  /// Runs `record(pass, transferBuffer)` to its end. The buffer starts as `bytes`, or ends in them for a download.
  void transfer(SDL_GPUTransferBufferUsage direction, void* bytes, Uint32 size, auto record) const {
    const SDL_GPUTransferBufferCreateInfo info{direction, size};
    SDL_GPUTransferBuffer* staging = check(SDL_CreateGPUTransferBuffer(device, &info));
    const bool up = direction == SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD;
    const auto copyOnHost = [&] {
      void* mapped = check(SDL_MapGPUTransferBuffer(device, staging, false));
      std::memcpy(up ? mapped : bytes, up ? bytes : mapped, size);
      SDL_UnmapGPUTransferBuffer(device, staging);
    };
    if (up) copyOnHost();
    SDL_GPUCommandBuffer* commands = check(SDL_AcquireGPUCommandBuffer(device));
    SDL_GPUCopyPass* pass = SDL_BeginGPUCopyPass(commands);
    record(pass, staging);
    SDL_EndGPUCopyPass(pass);
    check(SDL_SubmitGPUCommandBuffer(commands) && SDL_WaitForGPUIdle(device));
    if (!up) copyOnHost();
    SDL_ReleaseGPUTransferBuffer(device, staging);
  }

  SDL_GPUBufferBinding buffer(SDL_GPUBufferUsageFlags use, void* contents, Uint32 size) const {
    const SDL_GPUBufferCreateInfo info{use, size};
    const SDL_GPUBufferRegion to{check(SDL_CreateGPUBuffer(device, &info)), 0, size};
    transfer(SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD, contents, size, [&](auto* pass, auto* staging) {
      const SDL_GPUTransferBufferLocation from{staging};
      SDL_UploadToGPUBuffer(pass, &from, &to, false);
    });
    return {to.buffer};
  }

  SDL_GPUTexture* pattern() const {
    SDL_GPUTexture* image =
        texture(kPatternSize, kPatternSize, kPatternLevels, kColourFormat, SDL_GPU_TEXTUREUSAGE_SAMPLER);
    for (Uint32 level = 0; level < kPatternLevels; ++level) {
      const Uint32 size = kPatternSize >> level;
      const SDL_GPUTextureRegion to{.texture = image, .mip_level = level, .w = size, .h = size, .d = 1};
      transfer(SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD, patternLevel(level).data(), 4 * size * size,
               [&](auto* pass, auto* staging) {
                 const SDL_GPUTextureTransferInfo from{staging};
                 SDL_UploadToGPUTexture(pass, &from, &to, false);
               });
    }
    return image;
  }

  void save(SDL_GPUTexture* image) const {
    std::vector<uint32_t> pixels(kWidth * kHeight);
    transfer(SDL_GPU_TRANSFERBUFFERUSAGE_DOWNLOAD, pixels.data(), 4 * pixels.size(), [&](auto* pass, auto* staging) {
      const SDL_GPUTextureRegion from{.texture = image, .w = kWidth, .h = kHeight, .d = 1};
      const SDL_GPUTextureTransferInfo to{staging};
      SDL_DownloadFromGPUTexture(pass, &from, &to);
    });
    savePicture(pixels.data());
  }

  SDL_GPUShader* shader(const std::string& name, SDL_GPUShaderStage stage, Uint32 samplers) const {
    SDL_GPUShaderCreateInfo info{.entrypoint = name.c_str(),
                                 .format = SDL_GPU_SHADERFORMAT_SPIRV,
                                 .stage = stage,
                                 .num_samplers = samplers,
                                 .num_uniform_buffers = stage == SDL_GPU_SHADERSTAGE_VERTEX};
    info.code = static_cast<const Uint8*>(check(SDL_LoadFile((name + ".spv").c_str(), &info.code_size)));
    return check(SDL_CreateGPUShader(device, &info));
  }

  SDL_GPUGraphicsPipeline* pipeline(const char* vertex, const char* fragment, bool lit) const {
    const SDL_GPUVertexBufferDescription vertices{0, sizeof(Vertex)};
    const SDL_GPUVertexAttribute attributes[] = {{0, 0, SDL_GPU_VERTEXELEMENTFORMAT_FLOAT3, 0},
                                                 {1, 0, SDL_GPU_VERTEXELEMENTFORMAT_FLOAT3, 12},
                                                 {2, 0, SDL_GPU_VERTEXELEMENTFORMAT_FLOAT2, 24}};
    const SDL_GPUColorTargetDescription colour{kColourFormat};
    const SDL_GPUGraphicsPipelineCreateInfo info{
        .vertex_shader = shader(vertex, SDL_GPU_SHADERSTAGE_VERTEX, 0),
        .fragment_shader = shader(fragment, SDL_GPU_SHADERSTAGE_FRAGMENT, lit ? 2 : 0),
        .vertex_input_state = {&vertices, 1, attributes, 3},
        .rasterizer_state = {.cull_mode = SDL_GPU_CULLMODE_BACK,
                             .front_face = SDL_GPU_FRONTFACE_CLOCKWISE,
                             .enable_depth_clip = true},
        .depth_stencil_state = {.compare_op = SDL_GPU_COMPAREOP_LESS,
                                .enable_depth_test = true,
                                .enable_depth_write = true},
        .target_info = {&colour, lit, kDepthFormat, true}};
    return check(SDL_CreateGPUGraphicsPipeline(device, &info));
  }
};

}  // namespace

int main() {
  check(SDL_Init(SDL_INIT_VIDEO));
  SDL_SetLogPriority(SDL_LOG_CATEGORY_GPU, SDL_LOG_PRIORITY_VERBOSE);  // It then names the device.
  const Device gpu;
  SDL_Window* window = check(SDL_CreateWindow("Rings", kWidth, kHeight, 0));
  check(SDL_ClaimWindowForGPUDevice(gpu.device, window));
  check(SDL_SetGPUSwapchainParameters(gpu.device, window, SDL_GPU_SWAPCHAINCOMPOSITION_SDR,
                                      SDL_GPU_PRESENTMODE_IMMEDIATE));

  // A swapchain's texture cannot be read, so the frame is drawn into another, and blitted.
  SDL_GPUTexture* colour =
      gpu.texture(kWidth, kHeight, 1, kColourFormat, SDL_GPU_TEXTUREUSAGE_COLOR_TARGET | SDL_GPU_TEXTUREUSAGE_SAMPLER);
  SDL_GPUTexture* depth = gpu.texture(kWidth, kHeight, 1, kDepthFormat, SDL_GPU_TEXTUREUSAGE_DEPTH_STENCIL_TARGET);
  SDL_GPUTexture* shadowMap = gpu.texture(kShadowSize, kShadowSize, 1, kDepthFormat,
                                          SDL_GPU_TEXTUREUSAGE_DEPTH_STENCIL_TARGET | SDL_GPU_TEXTUREUSAGE_SAMPLER);
  const SDL_GPUTextureSamplerBinding textures[] = {
      {gpu.pattern(), gpu.sampler(SDL_GPU_SAMPLERADDRESSMODE_REPEAT, false)},
      {shadowMap, gpu.sampler(SDL_GPU_SAMPLERADDRESSMODE_CLAMP_TO_EDGE, true)}};
  Mesh mesh;
  const SDL_GPUBufferBinding vertices =
      gpu.buffer(SDL_GPU_BUFFERUSAGE_VERTEX, mesh.vertices.data(), mesh.vertexBytes());
  const SDL_GPUBufferBinding indices = gpu.buffer(SDL_GPU_BUFFERUSAGE_INDEX, mesh.indices.data(), mesh.indexBytes());
  SDL_GPUGraphicsPipeline* shadowPipeline = gpu.pipeline("castShadow", "onlyDepth", false);
  SDL_GPUGraphicsPipeline* litPipeline = gpu.pipeline("project", "shade", true);

  const auto drawFrame = [&](int frame) {
    SDL_GPUCommandBuffer* commands = check(SDL_AcquireGPUCommandBuffer(gpu.device));
    for (const bool lit : {false, true}) {
      const SDL_GPUColorTargetInfo target{
          .texture = colour, .clear_color = {kSky[0], kSky[1], kSky[2], 1}, .load_op = SDL_GPU_LOADOP_CLEAR};
      const SDL_GPUDepthStencilTargetInfo depthTarget{lit ? depth : shadowMap, 1, SDL_GPU_LOADOP_CLEAR};
      SDL_GPURenderPass* pass = SDL_BeginGPURenderPass(commands, &target, lit, &depthTarget);
      SDL_BindGPUGraphicsPipeline(pass, lit ? litPipeline : shadowPipeline);
      SDL_BindGPUVertexBuffers(pass, 0, &vertices, 1);
      SDL_BindGPUIndexBuffer(pass, &indices, SDL_GPU_INDEXELEMENTSIZE_32BIT);
      if (lit) SDL_BindGPUFragmentSamplers(pass, 0, textures, 2);
      forEachDraw(mesh, frame, [&](const Constants& constants, Uint32 count, Uint32 first) {
        SDL_PushGPUVertexUniformData(commands, 0, &constants, sizeof constants);
        SDL_DrawGPUIndexedPrimitives(pass, count, 1, first, 0, 0);
      });
      SDL_EndGPURenderPass(pass);
    }
    SDL_GPUBlitInfo blit{.source = {.texture = colour, .w = kWidth, .h = kHeight}, .load_op = SDL_GPU_LOADOP_DONT_CARE};
    SDL_GPUBlitRegion& screen = blit.destination;
    check(SDL_WaitAndAcquireGPUSwapchainTexture(commands, window, &screen.texture, &screen.w, &screen.h));
    if (screen.texture) SDL_BlitGPUTexture(commands, &blit);
    check(SDL_SubmitGPUCommandBuffer(commands));
  };
  drawFrame(0);
  gpu.save(colour);
  reportRate(SDL_GetGPUDeviceDriver(gpu.device), drawFrame);
  SDL_DestroyGPUDevice(gpu.device);
}
