// A scene as a person reads it: its images, the shaders that it uses, and its commands.
#include <fmt/format.h>

#include <set>

#include "graphics/scene.hpp"

namespace differential::graphics {
namespace {

constexpr size_t kMostVerticesShown = 6;

std::string textOf(const VkRect2D& rect) {
  return fmt::format("{} x {} at {}, {}", rect.extent.width, rect.extent.height, rect.offset.x, rect.offset.y);
}

std::string textOf(const Target& target, const VkClearValue& value) {
  if (target.aspect == VK_IMAGE_ASPECT_DEPTH_BIT) return fmt::format("{}", value.depthStencil.depth);
  if (target.aspect == VK_IMAGE_ASPECT_STENCIL_BIT) return fmt::format("{}", value.depthStencil.stencil);
  if (target.format->isInteger()) return fmt::format("{}", fmt::join(value.color.uint32, " "));
  return fmt::format("{:.3}", fmt::join(value.color.float32, " "));
}

class Printer {
 public:
  explicit Printer(const Scene& scene) : scene_(scene) {}

  std::string print() {
    for (const Step& step : scene_.steps) std::visit([&](const auto& each) { add(each); }, step);
    std::string head = fmt::format("{} x {}, samples: {}", scene_.extent.width, scene_.extent.height,
                                   static_cast<int>(scene_.samples));
    for (const Target& target : scene_.targets) head += fmt::format(", {}: {}", target.name(), target.format->name);
    if (scene_.isSparse) head += ", sparse";
    if (shaders_.find("picture") != std::string::npos) {
      const Texture& texture = scene_.texture;
      head += fmt::format("\npicture: {} x {} {}, levels: {}, filter: {}, address mode: {}, anisotropy: {}",
                          texture.extent.width, texture.extent.height, texture.format->name, texture.levels,
                          static_cast<int>(texture.sampler.filter), static_cast<int>(texture.sampler.address),
                          texture.sampler.anisotropy);
    }
    return head + "\n" + shaders_ + commands_;
  }

 private:
  template <class... Arguments>
  void write(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    commands_ += fmt::format(pattern, std::forward<Arguments>(arguments)...);
  }

  void add(const Resolve& resolve) {
    write("resolve {}, {}\n", scene_.targets[resolve.target].name(), textOf(resolve.rect));
  }
  void add(const Snapshot& snapshot) { write("copy {}\n", scene_.targets[snapshot.target].name()); }

  void add(const Clear& clear) {
    const Target& target = scene_.targets[clear.target];
    if (clear.rect.extent.width == 0)
      return write("clear the image {} to {}\n", target.name(), textOf(target, clear.value));
    write("  clear {} to {}, {}\n", target.name(), textOf(target, clear.value), textOf(clear.rect));
  }

  void add(const Pass& pass) {
    write("{}, {}{}\n", pass.isObject ? "render pass object" : "dynamic rendering", textOf(pass.area),
          pass.ordersReads ? ", reads in rasterization order" : "");
    for (size_t index = 0; index < pass.attachments.size(); ++index) {
      const Attachment& a = pass.attachments[index];
      if (!a.isPresent) continue;
      const std::string loads[] = {"load", "clear to " + textOf(scene_.targets[index], a.clear), "load: don't care"};
      const char* stores[] = {"store", "store: don't care"};
      write("  {}: {}, {}{}{}\n", scene_.targets[index].name(), loads[a.load],
            a.store == VK_ATTACHMENT_STORE_OP_NONE ? "store: none" : stores[a.store], a.resolves ? ", resolve" : "",
            a.isFeedbackLoop ? ", feedback loop layout" : "");
    }
    for (const auto& command : pass.commands) std::visit([&](const auto& each) { add(each); }, command);
  }

  void add(const Draw& draw) {
    const Program& program = scene_.programs[draw.program];
    const std::string name =
        fmt::format("program {}{}", draw.program, draw.read == Read::InputAttachment ? " with input" : "");
    if (shown_.insert(name).second) {
      shaders_ +=
          fmt::format("// {}{}\n{}{}", name, program.isOptimised ? ", through spirv-opt -O" : "", program.vertex,
                      draw.read == Read::InputAttachment ? program.fragmentWithInput : program.fragment);
    }
    if (draw.followsBarrier) write("  barrier\n");
    commands_ += describeChanges(state_, draw.state);
    state_ = draw.state;
    write("  draw {} with {}", draw.mesh.description, name);
    if (draw.instances != 1 || draw.firstInstance != 0)
      write(", {} instances from {}", draw.instances, draw.firstInstance);
    if (draw.isIndirect) write(", indirectly");
    if (draw.hasShortIndices) write(", 16-bit indices");
    if (draw.linking != Linking::Monolithic)
      write(", {}libraries", draw.linking == Linking::Libraries ? "" : "optimised ");
    if (draw.query) write(", query {}", *draw.query);
    if (program.fragment.find("pushed") != std::string::npos)
      write(", pushed {:.3}", fmt::join(draw.pushed.color, " "));
    if (program.vertex.find("pushedCount") != std::string::npos) write(", pushedCount {}", draw.pushed.count);
    if (draw.dynamic != 0) write(", dynamic:");
    for (size_t index = 0; index < members().size(); ++index) {
      if ((draw.dynamic >> index & 1) != 0) write(" {}", members()[index].name);
    }
    write("\n");
    if (draw.mesh.vertices.size() > kMostVerticesShown) return;
    for (const Vertex& vertex : draw.mesh.vertices) {
      write("    position {}, color {:#010x}\n", fmt::join(vertex.position, " "), vertex.color);
    }
  }

  const Scene& scene_;
  State state_;
  std::set<std::string> shown_;
  std::string shaders_;
  std::string commands_;
};

}  // namespace

std::string textOf(const Scene& scene) { return Printer(scene).print(); }

}  // namespace differential::graphics
