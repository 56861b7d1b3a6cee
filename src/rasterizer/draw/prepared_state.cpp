#include "rasterizer/draw/prepared_state.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "rasterizer/device/job.hpp"
#include "rasterizer/draw/draw_state.hpp"
#include "util/bits.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {

void PreparedState::set(const ProgramVariants& program, const GraphicsState& state) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): padding that differs costs only a second preparation
  if (program_ == &program && std::memcmp(&state_, &state, sizeof state) == 0) return;
  program_ = &program;
  std::memcpy(&state_, &state, sizeof state);
  forget();
}

void PreparedState::prepare(Device& device, const RenderTargets& targets, bool counts, bool hugeVertexBuffers,
                            Arena& arena) {
  if (drawState_ != nullptr) return;
  const FloatMode mode;
  const Linkage& linkage = program_->linkage();
  const DrawContext context{
      .area = targets.grid.area,
      .depthFormat = targets.targets[kDepthAttachment].surface.format,
      .samples =
          targets.present != 0 ? targets.planes.samples : std::clamp(state_.multisample.samples, 1U, kMaxSamples),
      .corners = linkage.corners != 0 ? linkage.corners : PrimitiveShape::of(state_.assembly.topology, 1).corners,
      .choosesViewport = linkage.last().hasViewport,
      .allowsCompactTriangles = device.fastPaths() && !program_->fragmentTraits().readsFullyCovered,
      .attachmentImages = targets.images.data()};
  drawState_ = makeDrawState(state_, context, arena);
  strategy_ = chooseStrategy(program_->fragmentTraits(), state_,
                             {targets, *drawState_, linkage.last().record, context.samples, context.corners,
                              context.rasterizedCorners(state_.raster) == 3, counts, device.fastPaths()});
  describeAttributes();
  vertexKey_.hugeBuffers = hugeVertexBuffers ? 1 : 0;
  plans_ = nullptr;
}

const DrawPlans* PreparedState::plansFor(Device& device, const Bindings& bindings, Arena& arena) {
  assert(drawState_ != nullptr);
  const StageKeys keys = program_->keysFor(bindings, strategy_.coverage.queuesStamps && drawState_->rasterizes);
  if (plans_ != nullptr && keys == keys_) return plans_;

  constexpr double kCompileTime = 200'000;
  const FloatMode mode;
  auto* plans = arena.make<DrawPlans>();
  const auto plan = [&](uint32_t part, uint32_t /*slot*/) {
    if (part == 1) {
      plans->geometry = program_->planGeometry(vertexKey_, keys);
    } else if (drawState_->rasterizes) {
      plans->fragments = program_->planFragments(strategy_, keys);
    }
  };
  if (program_->isNew()) {
    Pace pace(Pace::Kind::Variable, kCompileTime);
    parallelFor(device, pace, 2, plan);
  } else {
    plan(0, 0);
    plan(1, 0);
  }
  keys_ = keys;
  plans_ = plans;
  return plans;
}

void PreparedState::describeAttributes() {
  vertexKey_ = {};
  fetched_ = 0;
  const uint32_t read = program_->attributesRead();
  for (const uint32_t location : SetBits(read | read >> 1)) {
    const VertexAttribute& attribute = state_.vertexInput.attributes[location];
    const uint8_t format = formatIndex(attribute.format);
    if (format == 0 || (read >> location & lowBits(locationsOf(attribute.format))) == 0) continue;
    const VertexBinding& binding = state_.vertexInput.bindings[attribute.binding];
    const AttributeRate instanced = binding.divisor == 1 ? AttributeRate::Instance : AttributeRate::DividedInstance;
    vertexKey_.attributes[location] = {format,
                                       binding.rate == VK_VERTEX_INPUT_RATE_VERTEX ? AttributeRate::Vertex : instanced};
    fetched_ |= 1U << location;
  }
}

const AttributeStream* PreparedState::streamsOf(std::span<const BufferRange, kMaxVertexBindings> buffers,
                                                Arena& arena) const {
  const std::span streams = arena.array<AttributeStream>(std::popcount(fetched_));
  uint32_t left = fetched_;
  for (AttributeStream& stream : streams) {
    const VertexAttribute& attribute = state_.vertexInput.attributes[std::countr_zero(left)];
    left &= left - 1;
    const VertexBinding& binding = state_.vertexInput.bindings[attribute.binding];
    const BufferRange& buffer = buffers[attribute.binding];
    // Lanes out of bounds read the first element and drop it, so even an empty stream points to padded memory.
    stream = {reinterpret_cast<const std::byte*>(&stream), 0, state_.vertexStrides[attribute.binding], binding.divisor};
    if (buffer.data == nullptr || buffer.size <= attribute.offset) continue;
    stream.data = static_cast<const std::byte*>(buffer.data) + attribute.offset;
    stream.size = buffer.size - attribute.offset;
  }
  return streams.data();
}

}  // namespace pumice::rast
