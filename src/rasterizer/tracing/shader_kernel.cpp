#include "rasterizer/tracing/shader_kernel.hpp"

#include <algorithm>
#include <bitset>
#include <unordered_map>
#include <vector>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/fields.hpp"
#include "rasterizer/tracing/invocation.hpp"
#include "rasterizer/tracing/shader_table.hpp"

namespace pumice::rast {
namespace {

using ir::Op;
using ir::Pointer;
using ir::U32;
using ir::Value;
using spirv::Payload;
using spirv::PayloadWord;
using spirv::Stage;
namespace input = spirv::ray_input;

class KernelBuilder {
 public:
  KernelBuilder(ir::Builder& b, const spirv::Shader& shader, const ShaderResources& resources, RayShaderKey key,
                const ShaderCalls& calls)
      : b_(b),
        shader_(shader),
        stage_(shader.interface.stage),
        columns_(key.columns),
        calls_(calls),
        offsetInWave_(tracesRays(shader) ? fiberIndex(b) * sizeof(Invocation) : U32(0)),
        invocation_(Fields::work(b).at(offsetInWave_)),
        rays_(invocation_.pointer(offsetof(Invocation, rays))),
        expandResource_(b, resources, key.resources,
                        Fields::constants(b).pointer(offsetof(LaunchConstants, bindings))) {
    for (const ir::Inst& inst : shader.function.insts) {
      if (inst.op == Op::RayInput) isRead_.set(inst.imm);
    }
  }

  void build() {
    when(laneBit(b_, invocation_.get(offsetof(Invocation, lanes))), [&] {
      if (hasHit()) readHit();
      b_.inlineFunction(shader_.function,
                        [&](const ir::Inst& inst, std::span<const Value> args) { return expand(inst, args); });
    });
  }

 private:
  bool hasHit() const { return stage_ == Stage::ClosestHit || isAtCandidate(); }
  bool isAtCandidate() const { return stage_ == Stage::AnyHit || stage_ == Stage::Intersection; }
  /// Where in the Rays its HitReport lies.
  size_t report() const { return isAtCandidate() ? offsetof(Rays, candidate) : offsetof(Rays, committed); }

  Value expand(const ir::Inst& inst, std::span<const Value> args) {
    switch (inst.op) {
      case Op::RayInput: return rayInput(static_cast<uint32_t>(inst.imm)).in(b_);
      case Op::ReadPayload: return readPayload(PayloadWord::decode(inst.imm));
      case Op::WritePayload: return writePayload(PayloadWord::decode(inst.imm), args[0]);
      case Op::ShaderRecord: return (invocation_.pointer(offsetof(Invocation, record)) + sizeof(GroupHandle)).in(b_);
      case Op::TraceRay:
        call(calls_.callForRays, args);
        b_.emit(Op::Barrier, ir::Type::Void);
        return call(calls_.awaitRays, {});
      case Op::ExecuteCallable: return call(calls_.executeCallable, args);
      case Op::ReportIntersection: return call(calls_.reportIntersection, args);
      case Op::JudgeHit: store(b_, laneWord(b_, rays_, offsetof(Rays, judgement)), U32(inst.imm)); return U32().in(b_);
      // A vector is always in step.
      case Op::Barrier: return b_.emit(Op::Fence, ir::Type::Void, {}, inst.imm);
      default: return expandResource_(inst, args);
    }
  }

  Value call(const backend::Callable& callee, std::span<const Value> args) {
    std::vector<ir::Operand> operands{ballot(b_, isActive(b_))};
    for (const Value arg : args) operands.push_back(U32(b_, arg));
    std::array<U32, 1> result;
    ir::call(b_, reinterpret_cast<uintptr_t>(&callee), workPointer(b_) + widen(offsetInWave_), operands, result);
    return result[0].in(b_);
  }

  ir::Address addressOf(PayloadWord word) const {
    const size_t offset = word.index * sizeof(LaneWords);
    if (word.payload == Payload::Attributes)
      return laneWord(b_, rays_, report() + offsetof(HitReport, attributes) + offset);
    const bool isIncoming = word.payload == Payload::Incoming;
    return laneWord(
        b_, invocation_.pointer(isIncoming ? offsetof(Invocation, incoming) : offsetof(Invocation, outgoing)), offset);
  }

  Value readPayload(PayloadWord word) {
    ir::Address address = addressOf(word);
    address.flags = ir::kAnyLane;
    const Value value = ir::load<U32>(b_, address).in(b_);
    if (word.payload == Payload::Incoming) received_[value] = word.encode();
    return value;
  }

  /// What goes back as it came need not be written, and then often need not be read.
  Value writePayload(PayloadWord word, Value value) {
    const auto source = received_.find(value);
    if (source == received_.end() || source->second != word.encode()) store(b_, addressOf(word), U32(b_, value));
    return value;
  }

  /// A built-in that the stage lacks reads as zero.
  U32 rayInput(uint32_t word) const {
    if (word < input::kLaunchSize) {
      const U32 lane = laneId(b_);
      const std::array<U32, 3> place{lane % columns_, columns_ == b_.lanes() ? U32(0) : lane / columns_, 0};
      return invocation_.get(offsetof(Invocation, firstId) + sizeof(uint32_t) * word) + place[word];
    }
    if (const size_t axis = word - input::kLaunchSize; axis < 3)
      return Fields::constants(b_).get(offsetof(LaunchConstants, size) + sizeof(uint32_t) * axis);
    if (!hasHit() && stage_ != Stage::Miss) return 0;
    if (const uint32_t axis = word - input::kWorldOrigin; axis < 3) return operand(spirv::kTraceOrigin + axis);
    if (const uint32_t axis = word - input::kWorldDirection; axis < 3) return operand(spirv::kTraceDirection + axis);
    switch (word) {
      case input::kTMin: return operand(spirv::kTraceTMin);
      case input::kFlags: return operand(spirv::kTraceFlags);
      case input::kCullMask: return operand(spirv::kTraceCullMask) & 0xff;
      case input::kTMax:
        return loadLaneWord(b_, rays_,
                            stage_ == Stage::AnyHit ? offsetof(Rays, candidate.t) : offsetof(Rays, committed.t));
      case input::kHitKind: return loadLaneWord(b_, rays_, report() + offsetof(HitReport, kind));
      default: return ofHit_[word];
    }
  }

  U32 operand(uint32_t index) const {
    const auto operands = ir::load<Pointer>(b_, {rays_, offsetof(Rays, operands), ir::kReadOnly});
    return loadLaneWord(b_, operands, index * sizeof(LaneWords));
  }

  /// The words of a matrix or a triangle are far cheaper to fetch together, so that is done once, at the start.
  void readHit() {
    const spirv::RayQuery query = loadQuery(b_, rays_);
    const spirv::RayHit& hit = isAtCandidate() ? query.candidate : query.committed;
    const auto columns = [](const spirv::Transform& rows) {
      spirv::Transform words;
      for (size_t i = 0; i < words.size(); ++i) words[i] = rows[i % 3 * 4 + i / 3];
      return words;
    };
    ofHit_[input::kPrimitiveId] = hit.primitive;
    ofHit_[input::kGeometryIndex] = hit.geometry;
    provide(input::kInstanceId, [&] { return std::array{hit.instanceId(b_)}; });
    provide(input::kInstanceCustomIndex, [&] { return std::array{hit.customIndex(b_)}; });
    provide(input::kObjectOrigin, [&] { return query.objectOrigin(b_, hit); });
    provide(input::kObjectDirection, [&] { return query.objectDirection(b_, hit); });
    provide(input::kObjectToWorld, [&] { return columns(hit.objectToWorld(b_)); });
    provide(input::kWorldToObject, [&] { return columns(hit.worldToObject(b_)); });
    provide(input::kVertexPositions, [&] { return std::bit_cast<std::array<ir::F32, 9>>(hit.vertexPositions(b_)); });
  }

  /// Fetches a built-in if any of its words is read.
  template <typename Fetch>
  void provide(size_t first, const Fetch& fetch) {
    constexpr size_t kWords = std::tuple_size_v<decltype(fetch())>;
    if ((isRead_ >> first << (input::kCount - kWords)).none()) return;
    const auto words = fetch();
    for (size_t i = 0; i < kWords; ++i) ofHit_[first + i] = U32(words[i]);
  }

  ir::Builder& b_;
  const spirv::Shader& shader_;
  Stage stage_;
  uint32_t columns_;
  const ShaderCalls& calls_;
  U32 offsetInWave_;
  Fields invocation_;
  Pointer rays_;
  ResourceExpander expandResource_;
  std::bitset<input::kCount> isRead_;
  std::array<U32, input::kCount> ofHit_;
  std::unordered_map<Value, uint64_t> received_;  ///< The word of the incoming payload that a value was read from.
};

}  // namespace

bool tracesRays(const spirv::Shader& shader) {
  return std::ranges::count(shader.function.insts, Op::TraceRay, &ir::Inst::op) != 0;
}

ir::Function buildRayShaderKernel(uint32_t lanes, const spirv::Shader& shader, const ShaderResources& resources,
                                  RayShaderKey key, const ShaderCalls& calls) {
  ir::Builder b(lanes);
  b.reserve(shader.function.size() + 256);
  const auto build = [&] { KernelBuilder(b, shader, resources, key, calls).build(); };
  tracesRays(shader) ? when(fiberIndex(b) < Fields::work(b).get(offsetof(Invocation, waveSize)), build) : build();
  return b.finish();
}

}  // namespace pumice::rast
