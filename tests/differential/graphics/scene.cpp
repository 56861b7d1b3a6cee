// Generates a random scene whose result Vulkan defines. What an operation leaves undefined is cleared before anything
// can see it, and a draw that reads an attachment covers each sample once, after a barrier if one is needed.
#include "graphics/scene.hpp"

#include <algorithm>
#include <bit>

namespace differential::graphics {
namespace {

#define FORMAT(weight, name, bytes, precision, prefix) \
  Format { weight, VK_FORMAT_##name, #name, bytes, precision, prefix }
constexpr Format kColorFormats[] = {
    FORMAT(8, R8G8B8A8_UNORM, 4, 8, ""),
    FORMAT(3, B8G8R8A8_UNORM, 4, 8, ""),
    FORMAT(3, R8G8B8A8_SRGB, 4, 7, ""),
    FORMAT(1, R8_UNORM, 1, 8, ""),
    FORMAT(1, R8G8_UNORM, 2, 8, ""),
    FORMAT(1, R8G8B8A8_SNORM, 4, 7, ""),
    FORMAT(1, R5G6B5_UNORM_PACK16, 2, 5, ""),
    FORMAT(1, A1R5G5B5_UNORM_PACK16, 2, 1, ""),
    FORMAT(1, A2B10G10R10_UNORM_PACK32, 4, 2, ""),
    FORMAT(1, R16G16B16A16_UNORM, 8, 16, ""),
    FORMAT(1, R16_SFLOAT, 2, 10, ""),
    FORMAT(3, R16G16B16A16_SFLOAT, 8, 10, ""),
    FORMAT(1, B10G11R11_UFLOAT_PACK32, 4, 5, ""),
    FORMAT(1, R32_SFLOAT, 4, 23, ""),
    FORMAT(1, R32G32_SFLOAT, 8, 23, ""),
    FORMAT(2, R32G32B32A32_SFLOAT, 16, 23, ""),
    FORMAT(1, R8G8B8A8_UINT, 4, 0, "u"),
    FORMAT(1, R16G16_SINT, 4, 0, "i"),
    FORMAT(1, R32_UINT, 4, 0, "u"),
    FORMAT(1, R32G32B32A32_SINT, 16, 0, "i"),
};
constexpr Format kDepthFormats[] = {
    FORMAT(3, D32_SFLOAT, 4, 23, ""),
    FORMAT(3, D16_UNORM, 2, 16, ""),
    FORMAT(1, X8_D24_UNORM_PACK32, 4, 24, ""),
    FORMAT(4, D24_UNORM_S8_UINT, 4, 24, ""),
    FORMAT(3, D32_SFLOAT_S8_UINT, 5, 23, ""),
    FORMAT(1, D16_UNORM_S8_UINT, 3, 16, ""),
    FORMAT(1, S8_UINT, 1, 0, "u"),
};
/// Their bytes are those of a block.
constexpr Format kCompressedFormats[] = {FORMAT(1, BC1_RGBA_UNORM_BLOCK, 8, 5, ""),
                                         FORMAT(1, BC3_UNORM_BLOCK, 16, 5, ""), FORMAT(1, BC7_UNORM_BLOCK, 16, 7, "")};
#undef FORMAT

VkRect2D intersect(VkRect2D a, const VkRect2D& b) {
  const auto cut = [](int32_t& offset, uint32_t& length, int32_t otherOffset, uint32_t otherLength) {
    const int64_t end = std::min(int64_t{offset} + length, int64_t{otherOffset} + otherLength);
    offset = std::max(offset, otherOffset);
    length = std::max<int64_t>(end - offset, 0);
  };
  cut(a.offset.x, a.extent.width, b.offset.x, b.extent.width);
  cut(a.offset.y, a.extent.height, b.offset.y, b.extent.height);
  return a;
}

class Generator {
 public:
  explicit Generator(Dice& dice) : dice_(dice) {}

  Scene generate() {
    dice_.part("targets", [&] { addTargets(); });
    dice_.part("texture", [&] { addTexture(); });
    if (scene_.isSparse) growPastOnePage();
    dice_.list("program", 1, 3, [&] { scene_.programs.push_back(makeProgram(dice_, scene_)); });
    next_.state.viewport.width = scene_.extent.width;
    next_.state.viewport.height = scene_.extent.height;
    next_.state.scissor = scene_.whole();
    dice_.part("pipeline", [&] { changePipeline(); });
    changeState(6);
    dice_.list("step", 1, 3, [&] {
      if (dice_.chance(15)) {
        scene_.steps.emplace_back(makeClear(dice_.below(scene_.targets.size())));
      } else {
        addPass();
      }
    });
    return std::move(scene_);
  }

 private:
  void addTargets() {
    const auto side = [&] {
      return dice_.chance(15) ? 64 * dice_.between(1, 2) : dice_.between(1, dice_.chance(25) ? 200 : 70);
    };
    scene_.extent = {side(), side()};
    scene_.samples = static_cast<VkSampleCountFlagBits>(dice_.pick({1, 1, 1, 1, 1, 4, 4, 2, 8}));
    const bool hasDepth = dice_.chance(70);
    const Format& depth = dice_.row(kDepthFormats);
    std::vector<Target>& targets = scene_.targets;
    dice_.list("color", hasDepth && dice_.chance(15) ? 0 : 1, dice_.chance(35) ? kMaxColors : 1, [&] {
      targets.push_back({static_cast<uint32_t>(targets.size()), VK_IMAGE_ASPECT_COLOR_BIT, &dice_.row(kColorFormats)});
    });
    for (const VkImageAspectFlags aspect : {VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
      if (hasDepth && (kit::aspectsOf(depth.format) & aspect) != 0)
        targets.push_back({scene_.colors(), aspect, &depth});
    }
  }

  void addTexture() {
    Texture& texture = scene_.texture;
    const Format& format = dice_.chance(15) ? dice_.row(kCompressedFormats) : dice_.row(kColorFormats);
    texture.format = format.isInteger() ? &kColorFormats[0] : &format;
    const auto side = [&] { return dice_.chance(50) ? dice_.between(1, 40) : 1U << dice_.below(7); };
    texture.extent = {side(), side()};
    texture.levels = dice_.chance(40) ? std::bit_width(std::max(texture.extent.width, texture.extent.height)) : 1;
    texture.sampler = {dice_.chance(65) ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
                       static_cast<VkSamplerAddressMode>(dice_.between(0, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER)),
                       dice_.chance(20) && texture.levels > 1 ? 8.0F : 1.0F};
    scene_.isSparse = dice_.chance(6);
  }

  /// A level that is smaller than a page is laid out as in any image.
  void growPastOnePage() {
    scene_.extent = {scene_.extent.width + 128, scene_.extent.height + 128};
    scene_.texture.extent = {scene_.texture.extent.width + 256, scene_.texture.extent.height + 256};
  }

  Clear makeClear(uint32_t index) {
    return dice_.part("clear", [&] {
      const Target& target = scene_.targets[index];
      Clear clear{index, {}};
      // Often all parts are alike, or 0 or 1, which a driver may fill in faster ways.
      const uint32_t first = dice_.pick<uint32_t>({0, 7, 0, 7, 1, 2, 3, 4, 5, 6});
      const uint32_t step = dice_.below(3);
      for (uint32_t channel = 0; channel < 4 && target.isColor(); ++channel) {
        const uint32_t level = (first + step * channel) % 8;
        clear.value.color.uint32[channel] =
            target.format->isInteger() ? 17 * level : std::bit_cast<uint32_t>(static_cast<float>(level) / 7);
      }
      if (!target.isColor()) clear.value.depthStencil = {dice_.pick({1.0F, 1.0F, 0.0F, 0.3F, 0.6F}), first};
      return clear;
    });
  }

  void changeState(uint32_t most) {
    dice_.list("change", 0, most, [&] { graphics::changeState(dice_, next_.state, scene_.extent); });
  }

  void changePipeline() {
    next_.linking =
        dice_.pick({Linking::Monolithic, Linking::Monolithic, Linking::Libraries, Linking::OptimisedLibraries});
    const uint32_t percent = dice_.pick({0, 20, 60, 100});
    next_.dynamic = 0;
    for (size_t index = 0; index < members().size() && percent != 0; ++index) {
      if (dice_.chance(percent) && members()[index].set != nullptr) next_.dynamic |= MemberMask{1} << index;
    }
  }

  Attachment makeAttachment(uint32_t index, const Pass& pass) {
    Attachment attachment{
        .isPresent = !dice_.chance(12),
        .load = dice_.pick({VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_LOAD_OP_CLEAR,
                            VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_LOAD_OP_DONT_CARE}),
        .store = dice_.chance(20) ? dice_.pick({VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_NONE})
                                  : VK_ATTACHMENT_STORE_OP_STORE,
        .clear = makeClear(index).value,
        .resolves = dice_.chance(60) && scene_.isMultisampled()};
    // The two aspects of one image come and are resolved together.
    if (scene_.targets[index].image != index) {
      attachment.isPresent = pass.attachments.back().isPresent;
      attachment.resolves = pass.attachments.back().resolves;
    }
    return attachment.isPresent ? attachment : Attachment{.isPresent = false};
  }

  void addPass() {
    Pass pass{dice_.chance(30) ? makeRect(dice_, scene_.whole()) : scene_.whole(), dice_.chance(45)};
    // Depth cannot be read in order by a shader that is tested first.
    const auto testsEarly = [](const Program& p) {
      return p.fragment.find("early_fragment_tests") != std::string::npos;
    };
    pass.ordersReads = dice_.chance(45) && pass.isObject && std::ranges::none_of(scene_.programs, testsEarly);
    const auto targets = static_cast<uint32_t>(scene_.targets.size());
    written_ = writtenSinceBarrier_ = 0;
    for (uint32_t index = 0; index < targets; ++index) {
      const Attachment& attachment =
          pass.attachments.emplace_back(dice_.part("attachment", [&] { return makeAttachment(index, pass); }));
      if (attachment.load == VK_ATTACHMENT_LOAD_OP_DONT_CARE) addClear(pass, {index, attachment.clear, pass.area});
      if (attachment.load != VK_ATTACHMENT_LOAD_OP_LOAD) written_ |= imageBit(index);
    }
    dice_.list("command", 0, 6, [&] {
      if (!dice_.chance(15)) return addDraw(pass);
      Clear clear = makeClear(dice_.below(targets));
      clear.rect = dice_.chance(65) ? makeRect(dice_, pass.area) : pass.area;
      if (pass.attachments[clear.target].isPresent) addClear(pass, clear);
    });
    scene_.steps.emplace_back(pass);

    for (uint32_t index = 0; index < targets; ++index) {
      const Attachment& attachment = pass.attachments[index];
      const bool isKept = attachment.store == VK_ATTACHMENT_STORE_OP_STORE ||
                          (attachment.store == VK_ATTACHMENT_STORE_OP_NONE && (written_ & imageBit(index)) == 0);
      if (!isKept) scene_.steps.emplace_back(Clear{index, attachment.clear});
    }
  }

  uint32_t imageBit(uint32_t target) const { return 1U << scene_.targets[target].image; }

  void noteWrite(uint32_t target) {
    written_ |= imageBit(target);
    writtenSinceBarrier_ |= imageBit(target);
  }

  void addClear(Pass& pass, const Clear& clear) {
    pass.commands.emplace_back(clear);
    noteWrite(clear.target);
  }

  /// Prepares a draw whose program reads `target` while it is attached. Gives false if that cannot be done.
  bool allowRead(Pass& pass, Draw& draw, uint32_t target) {
    // Dynamic rendering has no barriers within a pass.
    draw.followsBarrier = (writtenSinceBarrier_ & imageBit(target)) != 0;
    if (draw.followsBarrier && !pass.isObject) return false;
    if (dice_.chance(60) && pass.isObject) draw.read = Read::InputAttachment;
    if (draw.read == Read::InputAttachment && pass.ordersReads) draw.followsBarrier = false;
    for (uint32_t index = 0; index < scene_.targets.size() && draw.read == Read::Sampled; ++index) {
      pass.attachments[index].isFeedbackLoop |= imageBit(index) == imageBit(target);
    }
    draw.instances = 1;
    draw.state.polygonMode = VK_POLYGON_MODE_FILL;
    draw.state.conservativeMode = VK_CONSERVATIVE_RASTERIZATION_MODE_DISABLED_EXT;
    draw.state.shadingRate = {};
    // Early tests may write before the shader reads.
    if (!scene_.targets[target].isColor()) draw.state.depthWrite = draw.state.stencilTest = VK_FALSE;
    return true;
  }

  void fitState(State& state, const Mesh& mesh, const Pass& pass) const {
    state.scissor = intersect(state.scissor, pass.area);
    state.topology = mesh.topology;
    state.primitiveRestart = std::ranges::count(mesh.indices, Mesh::kRestart) != 0;
    for (uint32_t color = 0; color < kMaxColors; ++color) {
      if (color >= scene_.colors() || scene_.targets[color].format->isInteger()) state.blendEnable[color] = VK_FALSE;
    }
    if (scene_.colors() == 0 || scene_.targets[0].format->isInteger()) state.alphaToCoverage = VK_FALSE;
  }

  std::optional<uint32_t> chooseQuery(const Pass& pass) {
    const Draw* last = pass.commands.empty() ? nullptr : std::get_if<Draw>(&pass.commands.back());
    if (last != nullptr && last->query && dice_.chance(50)) return last->query;
    if (!dice_.chance(15)) return std::nullopt;
    return scene_.sumOfQuery.emplace_back(scene_.sumOfQuery.size());
  }

  void addDraw(Pass& pass) {
    if (dice_.chance(40)) next_.program = dice_.below(scene_.programs.size());
    changeState(dice_.chance(60) ? 3 : 0);
    if (dice_.chance(20)) dice_.part("pipeline", [&] { changePipeline(); });
    Draw draw = next_;
    draw.firstInstance = dice_.chance(10);
    draw.instances = dice_.chance(15) ? dice_.between(2, 4) : 1;
    draw.isIndirect = dice_.chance(15);
    draw.hasShortIndices = dice_.chance(50);
    const uint32_t pushed = dice_.below(256);
    for (size_t i = 0; i < 4; ++i) draw.pushed.color[i] = static_cast<float>(pushed >> 2 * i & 3) / 3;

    const std::optional<uint32_t> reads = scene_.programs[draw.program].reads;
    const bool readsAttached = reads && pass.attachments[*reads].isPresent;
    if (readsAttached && !allowRead(pass, draw, *reads)) return;
    // The same mesh again makes every depth tie.
    const bool repeats = dice_.chance(20) && !readsAttached && !next_.mesh.vertices.empty();
    if (!repeats)
      draw.mesh = next_.mesh = dice_.part("mesh", [&] { return makeMesh(dice_, scene_.extent, readsAttached); });
    if (repeats) dice_.part("tie", [&] { changeTieBreak(dice_, draw.state); });
    fitState(draw.state, draw.mesh, pass);
    draw.dynamic &= ~staticMembers(draw.state);
    draw.pushed.count = draw.mesh.indices.empty() && draw.mesh.topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    draw.query = chooseQuery(pass);

    if (draw.followsBarrier) writtenSinceBarrier_ = 0;
    for (uint32_t index = 0; index < scene_.targets.size(); ++index) {
      if (scene_.targets[index].isColor() || draw.state.depthWrite || draw.state.stencilTest) noteWrite(index);
    }
    pass.commands.emplace_back(std::move(draw));
  }

  Dice& dice_;
  Scene scene_;
  Draw next_;  ///< What carries over from draw to draw.
  // A bit for each image, within the present pass.
  uint32_t written_ = 0;
  uint32_t writtenSinceBarrier_ = 0;
};

}  // namespace

std::string Target::name() const {
  if (isColor()) return "color" + std::to_string(image);
  return aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? "depth" : "stencil";
}

uint32_t Scene::colors() const { return std::ranges::count_if(targets, &Target::isColor); }

Scene generateScene(Dice& dice) { return Generator(dice).generate(); }

}  // namespace differential::graphics
