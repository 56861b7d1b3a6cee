// A scene as a case: its commands through Vulkan, and its plain form as its oracle.
#include <fmt/format.h>

#include <map>
#include <utility>

#include "case.hpp"
#include "graphics/passes.hpp"

namespace differential::graphics {
namespace {

/// Like an application, it binds and sets only what has changed, so the driver must remember the rest.
class Recorder {
 public:
  Recorder(Resources& resources, kit::Commands& commands)
      : resources_(resources), device_(resources.device), scene_(resources.scene), commands_(commands) {}

  void record(const Clear& clear) {
    clearImage(commands_, resources_.targets.whole[clear.target], scene_.targets[clear.target].aspect, clear.value);
  }

  void record(const Resolve& resolve) {
    const VkImageSubresourceLayers color{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkOffset3D offset{resolve.rect.offset.x, resolve.rect.offset.y, 0};
    const VkImageResolve region{
        color, offset, color, offset, {resolve.rect.extent.width, resolve.rect.extent.height, 1}};
    vkCmdResolveImage(commands_, resources_.targets.whole[resolve.target].handle, VK_IMAGE_LAYOUT_GENERAL,
                      resources_.resolved.whole[resolve.target].handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  }

  void record(const Snapshot& snapshot) {
    const kit::Image& image = resources_.targets.whole[snapshot.target];
    const VkImageSubresourceLayers aspect{scene_.targets[snapshot.target].aspect, 0, 0, 1};
    const VkImageCopy region{aspect, {}, aspect, {}, image.extent()};
    vkCmdCopyImage(commands_, image.handle, VK_IMAGE_LAYOUT_GENERAL,
                   resources_.snapshots().whole[snapshot.target].handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  }

  void record(const Pass& pass) {
    const OpenPass open(resources_, commands_, pass);
    for (const auto& command : pass.commands) {
      std::visit(Overloaded{[&](const Draw& each) { draw(each, open); }, [&](const Clear& each) { clear(each); }},
                 command);
    }
    setQuery(std::nullopt);
  }

 private:
  void setQuery(std::optional<uint32_t> query) {
    if (query == query_) return;
    if (query_) vkCmdEndQuery(commands_, resources_.queries, *query_);
    if (query) vkCmdBeginQuery(commands_, resources_.queries, *query, VK_QUERY_CONTROL_PRECISE_BIT);
    query_ = query;
  }

  void clear(const Clear& clear) {
    setQuery(std::nullopt);
    const VkClearAttachment attachment{scene_.targets[clear.target].aspect, clear.target, clear.value};
    const VkClearRect rect{clear.rect, 0, 1};
    vkCmdClearAttachments(commands_, 1, &attachment, 1, &rect);
  }

  kit::Set makeSet(const Draw& draw, const OpenPass& pass) {
    std::vector<kit::Binding> bindings = {kit::storage(resources_.effects),
                                          kit::sampled(resources_.texture, resources_.sampler)};
    if (const auto target = scene_.programs[draw.program].reads) {
      const ImageSet& images = draw.read == Read::Snapshot ? resources_.snapshots() : resources_.targets;
      kit::Binding& binding = bindings.emplace_back(kit::sampled(images.aspects[*target], resources_.nearest));
      binding.images[0].imageLayout = pass.layoutOf(*target);
      if (draw.read == Read::InputAttachment) binding.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    }
    return kit::makeSet(device_, bindings);
  }

  void bind(const Draw& draw, const OpenPass& pass) {
    const State fixed = staticPart(draw.state, draw.dynamic);
    const std::string key = fmt::format("{} {} {} {} {} ", pass.key(), draw.program, static_cast<int>(draw.read),
                                        static_cast<int>(draw.linking), draw.dynamic)
                                .append(reinterpret_cast<const char*>(&fixed), sizeof fixed);
    auto& [set, pipeline] = pipelines_[key];
    if (pipeline.handle == VK_NULL_HANDLE) {
      set = makeSet(draw, pass);
      pipeline = pass.makePipeline(draw, set);
    }
    if (std::exchange(bound_, pipeline.handle) != pipeline.handle) commands_.bind(pipeline, {set});
    // A pipeline in which a member is static leaves its dynamic value undefined.
    for (size_t index = 0; index < members().size(); ++index) {
      const Member& member = members()[index];
      const bool isCurrent = (stillSet_ >> index & 1) != 0 && !member.differs(state_, draw.state);
      if ((draw.dynamic >> index & 1) != 0 && !isCurrent) member.set(device_, commands_, draw.state);
    }
    stillSet_ = draw.dynamic;
    state_ = draw.state;
    commands_.push(draw.pushed);
  }

  void draw(const Draw& draw, const OpenPass& pass) {
    if (draw.followsBarrier) pass.barrier();
    setQuery(draw.query);
    bind(draw, pass);
    const Mesh& mesh = draw.mesh;
    const auto vertices = static_cast<uint32_t>(mesh.vertices.size());
    const auto indices = static_cast<uint32_t>(mesh.indices.size());
    commands_.bindVertices(kit::makeBuffer(device_, mesh.vertices));
    const auto arguments = [&](const std::vector<uint32_t>& words) { return kit::makeBuffer(device_, words).handle; };
    if (indices == 0) {
      if (!draw.isIndirect) return vkCmdDraw(commands_, vertices, draw.instances, 0, draw.firstInstance);
      return vkCmdDrawIndirect(commands_, arguments({vertices, draw.instances, 0, draw.firstInstance}), 0, 1, 0);
    }
    if (draw.hasShortIndices) {
      const std::vector<uint16_t> narrow(mesh.indices.begin(), mesh.indices.end());
      vkCmdBindIndexBuffer(commands_, kit::makeBuffer(device_, narrow).handle, 0, VK_INDEX_TYPE_UINT16);
    } else {
      vkCmdBindIndexBuffer(commands_, arguments(mesh.indices), 0, VK_INDEX_TYPE_UINT32);
    }
    if (!draw.isIndirect) return vkCmdDrawIndexed(commands_, indices, draw.instances, 0, 0, draw.firstInstance);
    vkCmdDrawIndexedIndirect(commands_, arguments({indices, draw.instances, 0, 0, draw.firstInstance}), 0, 1, 0);
  }

  Resources& resources_;
  kit::Device& device_;
  const Scene& scene_;
  kit::Commands& commands_;
  std::map<std::string, std::pair<kit::Set, kit::Pipeline>> pipelines_;
  VkPipeline bound_ = VK_NULL_HANDLE;
  State state_;
  MemberMask stillSet_ = 0;
  std::optional<uint32_t> query_;
};

Results render(kit::Device& device, const Scene& scene) {
  const kit::Device::Scope scope(device);
  Resources resources(device, scene);
  kit::run(device, [&](kit::Commands& commands) {
    resources.initialise(commands);
    Recorder recorder(resources, commands);
    for (const Step& step : scene.steps) {
      std::visit([&](const auto& each) { recorder.record(each); }, step);
      commands.barrier();
    }
    resources.readBack(commands);
  });
  return resources.results();
}

class GraphicsCase : public Case {
 public:
  explicit GraphicsCase(Scene scene) : scene_(std::move(scene)) {}

  std::string text() const override { return textOf(scene_); }
  bool isRobust() const override { return false; }
  bool isPortable() const override { return graphics::isPortable(scene_); }
  Results run(kit::Device& device) override { return render(device, scene_); }

  const Results& expected(kit::Device& general, uint32_t /*subgroupSize*/) override {
    if (expected_.empty()) expected_ = render(general, plainFormOf(scene_));
    return expected_;
  }

 private:
  Scene scene_;
  Results expected_;
};

}  // namespace
}  // namespace differential::graphics

std::unique_ptr<differential::Case> differential::generateGraphics(Dice& dice) {
  return std::make_unique<graphics::GraphicsCase>(graphics::generateScene(dice));
}
