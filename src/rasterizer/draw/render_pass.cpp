#include "rasterizer/draw/render_pass.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "rasterizer/draw/draw_queue.hpp"
#include "rasterizer/draw/draw_state.hpp"
#include "rasterizer/draw/program_variants.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

/// The queue is run when its draws hold so much.
constexpr size_t kMaxQueuedBytes = size_t{16} << 20;
constexpr size_t kBytesOfAnyDraw = sizeof(GeometryDraw) + sizeof(TileDraw);

AttachmentMask attachmentsOf(const VkClearAttachment& clear) {
  const auto has = [&](VkImageAspectFlags aspect) { return (clear.aspectMask & aspect) != 0; };
  if (has(VK_IMAGE_ASPECT_COLOR_BIT))
    return clear.colorAttachment < kMaxColorAttachments ? 1 << clear.colorAttachment : 0;
  return (has(VK_IMAGE_ASPECT_DEPTH_BIT) ? 1 << kDepthAttachment : 0) |
         (has(VK_IMAGE_ASPECT_STENCIL_BIT) ? 1 << kStencilAttachment : 0);
}

}  // namespace

/// Keeps what has been set, and turns it into the snapshots that queued draws share.
class RenderPass::Recorder {
 public:
  explicit Recorder(Device& device) : device_(device), queue_(device) {}

  void begin(const PassDescription& description) {
    const FloatMode mode;
    targets_ = std::make_unique<RenderTargets>(device_, description);
    queue_.begin(*targets_);
    counters_ = nullptr;
    feedback_ = nullptr;
    forgetSnapshots();
  }

  void setState(const GraphicsProgram& program, const GraphicsState& state) {
    program_ = &program.variants();
    state_ = state;
    constants_.state = nullptr;
  }

  void setBindings(const Bindings& bindings) {
    bindings_ = bindings;
    constants_.bindings = nullptr;
  }

  void setVertexBuffers(std::span<const BufferRange, kMaxVertexBindings> buffers) {
    std::ranges::copy(buffers, vertexBuffers_.begin());
    constants_.attributes = nullptr;
  }

  void setCounters(DrawCounters* counters) {
    if ((counters != nullptr) != (counters_ != nullptr)) constants_.state = nullptr;
    counters_ = counters;
  }

  void setFeedback(TransformFeedback* feedback) { feedback_ = feedback; }

  void draw(const DrawCall& call) {
    if (call.count == 0 || call.instanceCount == 0) return;
    // Input attachments are read from their images, which must by then hold what the pass began by clearing.
    const bool readsClears = program_->fragmentTraits().readsAttachments && targets_->toClear != 0;
    if (readsClears || arena_.usedBytes() + queuedDraws_ * kBytesOfAnyDraw > kMaxQueuedBytes) finish(false);

    if (constants_.state == nullptr || constants_.bindings == nullptr) takeSnapshots();
    const bool isObserved = counters_ != nullptr || feedback_ != nullptr || program_->linkage().writesMemory;
    if (!constants_.state->rasterizes && !isObserved) return;
    if (constants_.attributes == nullptr) constants_.attributes = snapshotAttributes();
    constants_.baseVertex = call.indexBytes != 0 ? call.vertexOffset : static_cast<int32_t>(call.first);
    constants_.baseInstance = call.firstInstance;
    constants_.drawIndex = call.drawIndex;

    const auto table = [&](const backend::Kernel* kernel) {
      return kernel != nullptr ? arena_.allocate(kernel->tableBytes(), 8) : nullptr;
    };
    ++queuedDraws_;
    queue_.addDraw({constants_, call, &plans_->geometry, feedback_, counters_},
                   {nullptr, &plans_->fragments, constants_.state, table(plans_->fragments.shadeQuads),
                    table(plans_->fragments.shadeVectors), counters_});
  }

  void clear(const VkClearAttachment& given, const VkClearRect& rect) {
    const FloatMode mode;
    const PixelBox box = PixelBox::of(rect.rect) & targets_->grid.area;
    if (box.empty()) return;
    for (AttachmentMask left = attachmentsOf(given) & targets_->present; left != 0; left &= left - 1) {
      const auto attachment = static_cast<uint32_t>(std::countr_zero(left));
      const Format& format = formatOf(targets_->targets[attachment].surface.format);
      const auto* clear = arena_.make<AttachmentClear>(attachment, packClearValue(format, given.clearValue), box);
      for (uint32_t layer = 0; layer < targets_->grid.layers; ++layer) {
        const bool named = targets_->viewMask != 0 ? (targets_->viewMask >> layer & 1) != 0
                                                   : layer - rect.baseArrayLayer < rect.layerCount;
        if (named) queue_.addClear(*clear, layer);
      }
    }
  }

  void finish(bool endsPass) {
    queue_.finish(endsPass);
    forgetSnapshots();
  }

 private:
  struct Plans {
    GeometryPlan geometry;
    FragmentPlan fragments;
  };

  void forgetSnapshots() {
    arena_.reset();
    constants_ = {};
    queuedDraws_ = 0;
  }

  void takeSnapshots() {
    const FloatMode mode;
    const bool stateChanged = constants_.state == nullptr;
    if (stateChanged) digestState();
    if (constants_.bindings == nullptr) constants_.bindings = arena_.make<Bindings>(bindings_);
    auto* plans = arena_.make<Plans>();
    const auto plan = [&](uint32_t part, uint32_t /*worker*/) {
      if (part == 1) {
        plans->geometry = program_->planGeometry(vertexKey_, bindings_);
      } else if (constants_.state->rasterizes) {
        plans->fragments = program_->planFragments(strategy_, bindings_);
      }
    };
    if (program_->isFirstUse()) {
      device_.parallelFor(2, plan);
    } else {
      plan(0, 0);
      plan(1, 0);
    }
    plans_ = plans;
  }

  void digestState() {
    const uint32_t samples =
        targets_->present != 0 ? targets_->planes.samples : std::clamp(state_.multisample.samples, 1U, kMaxSamples);
    const Linkage& linkage = program_->linkage();
    const DrawContext context{
        targets_->grid.area,
        targets_->targets[kDepthAttachment].surface.format,
        samples,
        linkage.corners != 0 ? linkage.corners : PrimitiveShape::of(state_.assembly.topology, 1).corners,
        linkage.last().hasViewport,
        !device_.settings().debug(Debug::NoFastPaths)};
    const DrawState* drawState = makeDrawState(state_, context, arena_);
    strategy_ = chooseStrategy(program_->fragmentTraits(), state_,
                               {*targets_, *drawState, samples, context.rasterizedCorners(state_.raster) == 3,
                                counters_ != nullptr, context.fastPaths});
    describeAttributes();
    constants_.state = drawState;
    constants_.attributes = nullptr;
  }

  void describeAttributes() {
    vertexKey_ = {};
    fetched_ = 0;
    const uint32_t read = program_->attributesRead();
    for (uint32_t left = read | read >> 1; left != 0; left &= left - 1) {
      const auto location = static_cast<uint32_t>(std::countr_zero(left));
      const VertexAttribute& attribute = state_.vertexInput.attributes[location];
      const uint8_t format = formatIndex(attribute.format);
      if (format == 0 || (read >> location & lowBits(locationsOf(attribute.format))) == 0) continue;
      const VertexBinding& binding = state_.vertexInput.bindings[attribute.binding];
      const AttributeRate instanced = binding.divisor == 1 ? AttributeRate::Instance : AttributeRate::DividedInstance;
      vertexKey_.attributes[location] = {
          format, binding.rate == VK_VERTEX_INPUT_RATE_VERTEX ? AttributeRate::Vertex : instanced};
      fetched_ |= 1U << location;
    }
  }

  const AttributeStream* snapshotAttributes() {
    const std::span streams = arena_.array<AttributeStream>(std::popcount(fetched_));
    uint32_t left = fetched_;
    for (AttributeStream& stream : streams) {
      const VertexAttribute& attribute = state_.vertexInput.attributes[std::countr_zero(left)];
      left &= left - 1;
      const VertexBinding& binding = state_.vertexInput.bindings[attribute.binding];
      const BufferRange& buffer = vertexBuffers_[attribute.binding];
      // Lanes out of bounds read the first element and drop it, so even an empty stream points to padded memory.
      stream = {reinterpret_cast<const std::byte*>(&stream), 0, binding.stride, binding.divisor};
      if (buffer.data == nullptr || buffer.size <= attribute.offset) continue;
      stream.data = static_cast<const std::byte*>(buffer.data) + attribute.offset;
      stream.size = static_cast<uint32_t>(std::min<uint64_t>(buffer.size - attribute.offset, UINT32_MAX));
    }
    return streams.data();
  }

  Device& device_;
  DrawQueue queue_;
  std::unique_ptr<RenderTargets> targets_;

  const ProgramVariants* program_ = nullptr;
  GraphicsState state_;
  Bindings bindings_;
  std::array<BufferRange, kMaxVertexBindings> vertexBuffers_;
  DrawCounters* counters_ = nullptr;
  TransformFeedback* feedback_ = nullptr;

  KernelArena arena_;
  size_t queuedDraws_ = 0;
  DrawConstants constants_{};  ///< A null pointer stands for a snapshot that is out of date.
  const Plans* plans_ = nullptr;
  VertexKey vertexKey_;
  uint32_t fetched_ = 0;  ///< The locations whose attributes have a stream.
  FragmentStrategy strategy_;
};

RenderPass::RenderPass(Device& device) : recorder_(std::make_unique<Recorder>(device)) {}

RenderPass::~RenderPass() = default;

void RenderPass::begin(const PassDescription& description) { recorder_->begin(description); }

void RenderPass::setState(const GraphicsProgram& program, const GraphicsState& state) {
  recorder_->setState(program, state);
}

void RenderPass::setBindings(const Bindings& bindings) { recorder_->setBindings(bindings); }

void RenderPass::setVertexBuffers(std::span<const BufferRange, kMaxVertexBindings> buffers) {
  recorder_->setVertexBuffers(buffers);
}

void RenderPass::setCounters(DrawCounters* counters) { recorder_->setCounters(counters); }

void RenderPass::setFeedback(TransformFeedback* feedback) { recorder_->setFeedback(feedback); }

void RenderPass::draw(const DrawCall& call) { recorder_->draw(call); }

void RenderPass::clear(std::span<const VkClearAttachment> attachments, std::span<const VkClearRect> rects) {
  for (const VkClearAttachment& attachment : attachments) {
    for (const VkClearRect& rect : rects) recorder_->clear(attachment, rect);
  }
}

void RenderPass::flush() { recorder_->finish(false); }

void RenderPass::end() { recorder_->finish(true); }

}  // namespace pumice::rast
