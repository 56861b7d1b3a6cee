#include "scenes/wide/wide.hpp"

#include <algorithm>
#include <array>
#include <spirv/unified1/spirv.hpp>

#include "scenes/frames.hpp"

namespace bench::wide {
namespace {

// These run a second time, as NAME-opt, with shaders that went through `spirv-opt -O`. It leaves phis, merged returns
// and unrolled loops where glslang leaves variables and calls, so the choice favours control flow.
constexpr std::array kAlsoOptimised{
    "address-list",    "atomic-swap",       "flow-interpreter",     "flow-loop",          "flow-private-array",
    "float-matrices",  "half-polynomial",   "int64-divide-uniform", "int8-pixels",        "double-orbit",
    "group-barriers",  "memory-structures", "subgroup-waterfall",   "subgroup-scan",      "shader-fractal",
    "shader-huge",     "shader-materials",  "shape-3d-dependent",   "post-blur-rgba16f",  "post-temporal-rgba16f",
    "storage-rgba16f", "depth-cutout",      "geometry-blades",      "tessellation-quads", "vertex-palette",
    "new-many-formats"};

// Odd ratios to the sizes of images, so that the picture has pixels from every place in a vector and a tile.
constexpr VkExtent2D kPicture{340, 340};

void requireCapability(const Context& context, uint32_t capability) {
  const VkPhysicalDeviceFeatures& core = context.features.features;
  switch (capability) {
    case spv::CapabilityGeometry: return require(core.geometryShader, "geometryShader");
    case spv::CapabilityTessellation: return require(core.tessellationShader, "tessellationShader");
    case spv::CapabilityClipDistance: return require(core.shaderClipDistance, "shaderClipDistance");
    case spv::CapabilitySampledCubeArray: return require(core.imageCubeArray, "imageCubeArray");
    case spv::CapabilityFloat64: return require(core.shaderFloat64, "shaderFloat64");
    case spv::CapabilityInt64: return require(core.shaderInt64, "shaderInt64");
    case spv::CapabilityInt16: return require(core.shaderInt16, "shaderInt16");
    case spv::CapabilityInt8: return require(context.features12.shaderInt8, "shaderInt8");
    case spv::CapabilityFloat16: return require(context.features12.shaderFloat16, "shaderFloat16");
    case spv::CapabilityInt64Atomics: return require(context.features12.shaderBufferInt64Atomics, "64-bit atomics");
    case spv::CapabilityShaderLayer: return require(context.features12.shaderOutputLayer, "shaderOutputLayer");
    case spv::CapabilityStorageBuffer8BitAccess:
      return require(context.features12.storageBuffer8BitAccess, "8-bit storage");
    case spv::CapabilityStorageBuffer16BitAccess:
      return require(context.features11.storageBuffer16BitAccess, "16-bit storage");
    case spv::CapabilitySampledImageArrayNonUniformIndexing:
      return require(context.features12.shaderSampledImageArrayNonUniformIndexing, "non-uniform indexing");
    default: break;
  }
  // The subgroup capabilities are in the order of the feature bits.
  if (capability >= spv::CapabilityGroupNonUniform && capability <= spv::CapabilityGroupNonUniformQuad) {
    require(subgroupProperties(context).supportedOperations >> (capability - spv::CapabilityGroupNonUniform) & 1,
            "a subgroup operation");
  }
}

bool isInteger(VkFormat format) { return format == VK_FORMAT_R32_UINT || format == VK_FORMAT_R16G16B16A16_UINT; }

void drawPicture(Context& context, const std::vector<Image>& images, uint32_t window, const Buffer& output) {
  struct Band {
    Pipeline pipeline;
    Set set;
    std::array<float, 2> texelsPerPixel;
  };
  std::vector<Band> bands;
  VkSampler sampler = makeSampler(context, {.filter = VK_FILTER_NEAREST});
  for (const Image& image : images) {
    for (const auto aspect : {VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
      if (!(image.aspects & aspect)) continue;
      const Image layers = makeView(context, image, VK_IMAGE_VIEW_TYPE_2D_ARRAY, {aspect, 0, 1, 0, image.layers});
      const Set set = makeSet(context, {sampled(layers, sampler)});
      const bool integer = aspect == VK_IMAGE_ASPECT_STENCIL_BIT || isInteger(image.format);
      const GraphicsInfo info{.vertex = loadShader(context, "screen.vert"),
                              .fragment = loadShader(context, integer ? "show.integer.frag" : "show.real.frag"),
                              .sets = {set}};
      bands.push_back({makePipeline(context, info),
                       set,
                       {float(window ? window : image.width) / kPicture.width,
                        float(window ? window : image.height) / kPicture.height}});
    }
  }
  const Image picture = makeTarget(context, kRgba8, kPicture);
  run(context, [&](Commands& commands) {
    commands.beginPass({.colors = {{&picture}}});
    const auto height = uint32_t(kPicture.height / bands.size());
    for (uint32_t index = 0; index < bands.size(); ++index) {
      const VkRect2D scissor{{0, int32_t(index * height)}, {kPicture.width, height}};
      vkCmdSetScissor(commands, 0, 1, &scissor);
      commands.bind(bands[index].pipeline, {bands[index].set});
      commands.push(bands[index].texelsPerPixel);
      vkCmdDraw(commands, 3, 1, 0, 0);
    }
    commands.endPass();
    commands.barrier();
    commands.copy(picture, output);
  });
}

}  // namespace

VkShaderModule loadShader(Context& context, const std::string& name) {
  const Spirv code = Context::code("wide/" + name + (context.optimisedShaders ? ".opt" : ""));
  // Capabilities come first, after a header of five words.
  for (size_t word = 5; (code[word] & spv::OpCodeMask) == spv::OpCapability; word += 2) {
    requireCapability(context, code[word + 1]);
  }
  return makeModule(context, code);
}

VkPhysicalDeviceSubgroupProperties subgroupProperties(const Context& context) {
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  vkGetPhysicalDeviceProperties2(context.instance.physical, &properties);
  return subgroups;
}

void requireFormat(const Context& context, VkFormat format, VkFormatFeatureFlags features) {
  VkFormatProperties properties;
  vkGetPhysicalDeviceFormatProperties(context.instance.physical, format, &properties);
  require((properties.optimalTilingFeatures & features) == features, "this use of the format");
}

Workload shown(Context& context, Step step, const std::vector<Image>& images, uint32_t window) {
  const Buffer output = makeBuffer(context, VkDeviceSize{kPicture.width} * kPicture.height * 4);
  return {.step = std::move(step), .output = output, .picture = kPicture, .readBack = [=, &context] {
            drawPicture(context, images, window, output);
          }};
}

}  // namespace bench::wide

namespace bench {

std::vector<Scene> wideScenes() {
  using namespace wide;
  Scenes scenes;
  for (const auto add : {addArithmetic, addBinding, addBuffers, addFragments, addImages, addMeshlets, addObjects,
                         addPasses, addStages, addState, addTransfers}) {
    add(scenes);
  }
  for (const std::string name : kAlsoOptimised) {
    const auto plain = std::find_if(scenes.begin(), scenes.end(), [&](const Scene& one) { return one.name == name; });
    if (plain == scenes.end()) throw std::logic_error("there is no scene " + name + " to optimise");
    const auto setUp = [inner = plain->setUp](Context& context) {
      context.optimisedShaders = true;
      return inner(context);
    };
    scenes.push_back({name + "-opt", setUp, plain->needs});
  }
  for (Scene& scene : scenes) scene.name.insert(0, "wide/");
  return scenes;
}

}  // namespace bench
