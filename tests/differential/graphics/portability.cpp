// Vulkan makes each driver repeat its own results, but lets drivers differ from each other by more than rounding in a
// few things. A scene that uses one of them is not compared with a peer.
#include <algorithm>

#include "graphics/scene.hpp"

namespace differential::graphics {
namespace {

bool isPortable(const Scene& scene, const Draw& draw) {
  const State& state = draw.state;
  const auto uses = [&](const char* words) {
    return scene.programs[draw.program].fragment.find(words) != std::string::npos;
  };
  const bool hasPerspective =
      std::ranges::any_of(draw.mesh.vertices, [](const Vertex& v) { return v.position[3] != 1; });
  const bool shadesSamples = state.sampleShading || uses("gl_SampleID") || uses("sample in");
  const bool interpolates = uses("picture") || (!uses("flat in vec4") && !uses("sample in vec4"));
  const bool differences[] = {
      // Which pixels a line or a point covers, and which samples an alpha does.
      state.topology < VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST || state.polygonMode != VK_POLYGON_MODE_FILL,
      state.alphaToCoverage != VK_FALSE,
      // A logic operation turns a rounding error into any bits.
      state.logicOpEnable != VK_FALSE,
      // The level of detail may be approximate, and anisotropic filtering is up to the driver.
      scene.texture.levels > 1 && (uses("texture(") || uses("textureOffset(")),
      scene.isSparse,
      scene.texture.sampler.anisotropy > 1 && uses("picture"),
      // Where in a pixel an input is interpolated, unless it is flat or decorated with Sample.
      scene.isMultisampled() && (uses("centroid") || (shadesSamples && interpolates)),
      // Into how many fragments a pixel is split.
      scene.isMultisampled() && (uses("gl_SampleMaskIn") || uses("atomicAdd") || uses("Interlock")),
      // Whether samples are counted before or after the shader discards them.
      draw.query && uses("early_fragment_tests"),
      // Some advanced operations jump, and so magnify a rounding error.
      blendsAdvanced(state),
      // What peers lack.
      usesRareStates(state) || uses("gl_Bary") || uses("ShadingRate") ||
          scene.programs[draw.program].vertex.find("ShadingRate") != std::string::npos,
      // Vulkan defines the rest, but lavapipe does otherwise. It gives zeros where it clips such an input,
      hasPerspective && uses("noperspective"),
      // ignores alpha to one or shades flat with it,
      state.alphaToOne != VK_FALSE,
      // and changes the stencil of samples that have failed the depth bounds test.
      state.depthBoundsTest && state.stencilTest,
  };
  return std::ranges::count(differences, true) == 0;
}

}  // namespace

bool isPortable(const Scene& scene) {
  // Few drivers have these.
  if (scene.samples == VK_SAMPLE_COUNT_2_BIT || scene.targets.back().format->format == VK_FORMAT_D16_UNORM_S8_UINT)
    return false;
  for (const Step& step : scene.steps) {
    const Pass* pass = std::get_if<Pass>(&step);
    if (pass == nullptr) continue;
    for (const auto& command : pass->commands) {
      const Draw* draw = std::get_if<Draw>(&command);
      if (draw != nullptr && !isPortable(scene, *draw)) return false;
    }
  }
  return true;
}

}  // namespace differential::graphics
