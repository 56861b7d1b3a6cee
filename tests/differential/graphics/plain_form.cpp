// The oracle for graphics. A fault can be shared by the fast and the general path, so the expected result comes from
// other commands with the same meaning, which leave the driver nothing to defer, merge or remember:
//
// - Each draw has a pass of its own over the whole target, which loads and stores everything.
// - Each kind of clear becomes another kind, and a resolve becomes a command of its own.
// - Pipelines are monolithic and all their state is static.
// - Draws are direct, of one instance, and have no indices.
// - What a draw would read from an attachment, it samples from a copy.
#include "graphics/scene.hpp"

namespace differential::graphics {
namespace {

/// The vertices between primitive restarts.
std::vector<std::vector<Vertex>> runsOf(const Mesh& mesh) {
  if (mesh.indices.empty()) return {mesh.vertices};
  std::vector<std::vector<Vertex>> runs(1);
  for (const uint32_t index : mesh.indices) {
    if (index == Mesh::kRestart) {
      runs.emplace_back();
    } else {
      runs.back().push_back(mesh.vertices[index]);
    }
  }
  return runs;
}

class Rewriter {
 public:
  explicit Rewriter(const Scene& scene) : scene_(scene), plain_(scene) {
    plain_.steps.clear();
    plain_.sumOfQuery.clear();
  }

  Scene rewrite() {
    for (const Step& step : scene_.steps) {
      if (const auto* pass = std::get_if<Pass>(&step)) {
        add(*pass);
      } else if (const auto* clear = std::get_if<Clear>(&step)) {
        addLoadClear({clear->target, clear->value, scene_.whole()});
      } else {
        plain_.steps.push_back(step);
      }
    }
    return std::move(plain_);
  }

 private:
  /// A pass that only has the image of this target.
  Pass& addPassFor(uint32_t target, VkRect2D area) {
    Pass pass{area};
    for (const Target& other : scene_.targets)
      pass.attachments.push_back({other.image == scene_.targets[target].image});
    return std::get<Pass>(plain_.steps.emplace_back(pass));
  }

  void addLoadClear(const Clear& clear) {
    addPassFor(clear.target, clear.rect).attachments[clear.target] = {.load = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                                      .clear = clear.value};
  }

  void add(const Pass& pass) {
    const bool isWhole =
        pass.area.extent.width == scene_.extent.width && pass.area.extent.height == scene_.extent.height;
    for (uint32_t target = 0; target < pass.attachments.size(); ++target) {
      if (pass.attachments[target].load != VK_ATTACHMENT_LOAD_OP_CLEAR) continue;
      const Clear clear{target, pass.attachments[target].clear, pass.area};
      if (isWhole) {
        plain_.steps.emplace_back(clear);
      } else {
        addPassFor(target, scene_.whole()).commands.emplace_back(clear);
      }
    }
    for (const auto& command : pass.commands) {
      std::visit(
          Overloaded{[&](const Clear& clear) { addLoadClear(clear); }, [&](const Draw& draw) { add(draw, pass); }},
          command);
    }
    for (uint32_t target = 0; target < pass.attachments.size(); ++target) {
      if (!pass.attachments[target].resolves) continue;
      if (scene_.targets[target].isColor()) {
        plain_.steps.emplace_back(Resolve{target, pass.area});
      } else {
        // Only a pass can resolve depth and stencil.
        for (Attachment& attachment : addPassFor(target, pass.area).attachments)
          attachment.resolves = attachment.isPresent;
      }
    }
  }

  void add(const Draw& draw, const Pass& original) {
    if (const auto reads = scene_.programs[draw.program].reads) plain_.steps.emplace_back(Snapshot{*reads});
    Pass pass{scene_.whole()};
    for (const Attachment& attachment : original.attachments) pass.attachments.push_back({attachment.isPresent});
    Draw plain{.program = draw.program, .state = draw.state, .pushed = draw.pushed, .read = Read::Snapshot};
    plain.state.primitiveRestart = VK_FALSE;
    if (draw.query) {
      plain.query = plain_.sumOfQuery.size();
      plain_.sumOfQuery.push_back(scene_.sumOfQuery[*draw.query]);
    }
    const std::vector<std::vector<Vertex>> runs = runsOf(draw.mesh);
    for (uint32_t instance = 0; instance < draw.instances; ++instance) {
      plain.firstInstance = draw.firstInstance + instance;
      for (const std::vector<Vertex>& run : runs) {
        plain.mesh.vertices = run;
        pass.commands.emplace_back(plain);
      }
    }
    plain_.steps.emplace_back(std::move(pass));
  }

  const Scene& scene_;
  Scene plain_;
};

}  // namespace

Scene plainFormOf(const Scene& scene) { return Rewriter(scene).rewrite(); }

}  // namespace differential::graphics
