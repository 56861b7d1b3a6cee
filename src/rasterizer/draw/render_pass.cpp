#include "rasterizer/draw/render_pass.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstring>
#include <utility>

#include "rasterizer/draw/draw_queue.hpp"
#include "rasterizer/draw/prepared_state.hpp"
#include "rasterizer/kernels/lent_buffers.hpp"
#include "util/bits.hpp"
#include "util/float_mode.hpp"
#include "util/prefetch.hpp"

namespace pumice::rast {
namespace {

/// The queue is run when its draws hold so much.
constexpr size_t kMaxQueuedBytes = size_t{16} << 20;
constexpr size_t kRecentStates = 16;
constexpr size_t kBytesOfAnyDraw = sizeof(TileDraw);
constexpr size_t kBytesOfTypicalDraw = 768;
constexpr size_t kPrefetchDistance = 4096;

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
    targets_ = std::make_unique<RenderTargets>(device_, description, sampleStore_);
    queue_.begin(*targets_);
    counters_ = nullptr;
    feedback_ = nullptr;
    forgetSnapshots();
    if (!device_.fastPaths()) finish(false);
  }

  void setState(const GraphicsProgram& program, const GraphicsState& state) {
    const auto found = std::ranges::find(states_, &program.variants(), &PreparedState::program);
    state_ = found != states_.end() ? &*found : &states_[statesTaken_++ % states_.size()];
    state_->set(program.variants(), state);
    constants_.state = nullptr;
    imagesChanged_ = true;
  }

  void setBindings(const Bindings& bindings) {
    imagesChanged_ |= bindings.sets != bindings_.sets;
    bindings_ = bindings;
    constants_.bindings = nullptr;
  }

  void setVertexBuffers(std::span<const BufferRange, kMaxVertexBindings> buffers) {
    std::ranges::copy(buffers, vertexBuffers_.begin());
    constants_.attributes = nullptr;
    const auto isHuge = [](const BufferRange& buffer) { return buffer.size > ir::kLargeRange; };
    const LentBuffers& lent = device_.part<LentBuffers>();
    const auto isLent = [&](const BufferRange& buffer) { return lent.holds(buffer.data); };
    const bool huge = !device_.fastPaths() || (device_.hasHugeBuffers() && std::ranges::any_of(buffers, isHuge)) ||
                      (lent.any() && std::ranges::any_of(buffers, isLent));
    if (std::exchange(hugeVertexBuffers_, huge) != huge) forgetStates();
  }

  void setCounters(DrawCounters* counters) {
    if ((counters != nullptr) != (counters_ != nullptr)) forgetStates();
    counters_ = counters;
  }

  void setFeedback(TransformFeedback* feedback) { feedback_ = feedback; }

  void draw(const DrawCall& call) {
    assert(targets_ && state_ != nullptr);
    if (call.count == 0 || call.instanceCount == 0) return;
    if (mayReadPendingClear() || arena_.usedBytes() + queuedDraws_ * kBytesOfAnyDraw > kMaxQueuedBytes) finish(false);
    if (constants_.state == nullptr || constants_.bindings == nullptr) takeSnapshots();
    const Linkage& linkage = state_->program()->linkage();
    const bool isObserved = counters_ != nullptr || feedback_ != nullptr || linkage.writesMemory ||
                            (linkage.taskShader != nullptr && linkage.taskShader->usesStores);
    if (!constants_.state->rasterizes && !isObserved) return;
    if (constants_.attributes == nullptr) constants_.attributes = state_->streamsOf(vertexBuffers_, arena_);
    constants_.baseVertex = call.indexBytes != 0 ? call.vertexOffset : static_cast<int32_t>(call.first);
    constants_.baseInstance = call.firstInstance;
    constants_.drawIndex = call.drawIndex;

    const auto table = [&](const backend::Kernel* kernel) {
      return kernel != nullptr ? arena_.allocate(kernel->tableBytes(), 8) : nullptr;
    };
    ++queuedDraws_;
    const auto* geometry = arena_.make<GeometryDraw>(constants_, call, &plans_->geometry, feedback_, counters_);
    // The last frame's tiles have long since pushed the arena out of the cache.
    prefetchBytes<true>(reinterpret_cast<const std::byte*>(geometry) + kPrefetchDistance, kBytesOfTypicalDraw);
    queue_.addDraw(*geometry, {nullptr, &plans_->fragments, constants_.state, table(plans_->fragments.shadeQuads),
                               table(plans_->fragments.shadeVectors), table(plans_->fragments.shadeCoarse), counters_,
                               ifWatched(bindings_.origin)});
  }

  void clear(const VkClearAttachment& given, const VkClearRect& rect) {
    const FloatMode mode;
    const PixelBox box = PixelBox::of(rect.rect) & targets_->grid.area;
    if (box.empty()) return;
    for (const uint32_t attachment : SetBits(attachmentsOf(given) & targets_->present)) {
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
  /// A pass's first clears wait in its tiles, which is exact only while no shader reads those images from memory: as an
  /// input attachment, or in a feedback loop.
  bool mayReadPendingClear() {
    if (!std::exchange(imagesChanged_, false)) return false;
    for (const uint32_t attachment : SetBits(targets_->toClear & targets_->mayBeRead)) {
      const RenderTargets::Target& target = targets_->targets[attachment];
      const Surface& image = (targets_->inSampleStore >> attachment & 1) != 0 ? target.resolveSurface : target.surface;
      if (state_->program()->mayReachImageIn(bindings_, image.memory())) return true;
    }
    return false;
  }

  void forgetStates() {
    for (PreparedState& state : states_) state.forget();
    constants_.state = nullptr;
  }

  void forgetSnapshots() {
    arena_.reset();
    forgetStates();
    constants_ = {};
    queuedDraws_ = 0;
  }

  void takeSnapshots() {
    if (constants_.state == nullptr) {
      state_->prepare(device_, *targets_, counters_ != nullptr, hugeVertexBuffers_, arena_);
      constants_.state = state_->drawState();
      constants_.attributes = nullptr;
    }
    size_t bytes =
        state_->program()->usesPushConstants() ? offsetof(Bindings, origin) : offsetof(Bindings, pushConstants);
    if (device_.settings().keepsNames()) bytes = sizeof(Bindings);
    if (constants_.bindings == nullptr || bindingsBytes_ < bytes) {
      constants_.bindings = static_cast<const Bindings*>(std::memcpy(arena_.allocate(bytes, 64), &bindings_, bytes));
      bindingsBytes_ = bytes;
    }
    plans_ = state_->plansFor(device_, bindings_, arena_);
  }

  Device& device_;
  SampleStore sampleStore_;
  std::unique_ptr<RenderTargets> targets_;

  std::array<PreparedState, kRecentStates> states_;
  size_t statesTaken_ = 0;
  PreparedState* state_ = nullptr;
  Bindings bindings_;
  std::array<BufferRange, kMaxVertexBindings> vertexBuffers_;
  bool imagesChanged_ = false;  ///< The program or its sets, since the last draw.
  bool hugeVertexBuffers_ = false;
  DrawCounters* counters_ = nullptr;
  TransformFeedback* feedback_ = nullptr;

  KernelArena arena_;
  size_t queuedDraws_ = 0;
  DrawConstants constants_{};  ///< A null pointer stands for a snapshot that is out of date.
  size_t bindingsBytes_ = 0;   ///< How much of them the snapshot holds.
  const DrawPlans* plans_ = nullptr;

  DrawQueue queue_;  ///< Last, since its threads read the rest until it is destroyed.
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
