#include "rasterizer/tracing/launch.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

#include "rasterizer/device/job.hpp"
#include "rasterizer/device/memory.hpp"
#include "rasterizer/device/origin.hpp"
#include "rasterizer/tracing/traversal_kernels.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"
#include "util/function_ref.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

using spirv::Stage;
using spirv::Verdict;

/// Of the 8 MiB that the driver's threads have. A kernel keeps at most 16 KiB there, and most keep far less.
constexpr uintptr_t kMaxStackBytes = 4 << 20;
/// Rays from a block of pixels stay together for longer than those from a row.
constexpr uint32_t kBlockColumns = 4;

using Wave = std::array<Invocation, rays::kMaxVectors>;

uintptr_t stackPosition() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

/// What the shaders at one depth of calls pass on. For each vector of a wave it is a Rays, and then a payload.
std::byte* memoryOfDepth(uint32_t depth, size_t bytes) {
  thread_local std::vector<AlignedMemory> levels;
  if (depth == levels.size()) levels.emplace_back();
  AlignedMemory& level = levels[depth];
  if (level.size() < bytes) {
    level = allocateForKernels(bytes);
    std::fill_n(level.data(), bytes, std::byte{0});
  }
  return level.data();
}

constexpr size_t kPayloadOffset = alignUp(sizeof(Rays), sizeof(LaneWords));

Rays& raysTracedBy(const Invocation& caller) {
  return *reinterpret_cast<Rays*>(reinterpret_cast<std::byte*>(caller.outgoing) - kPayloadOffset);
}

ShaderId idIn(const std::byte* record, Stage stage) {
  const auto handle = read<GroupHandle>(record);
  switch (stage) {
    case Stage::ClosestHit: return handle.closestHit;
    case Stage::AnyHit: return handle.anyHit;
    case Stage::Intersection: return handle.intersection;
    default: return handle.general;
  }
}

}  // namespace

class Launch {
 public:
  Launch(Device& owner, const RayProgram& program, const Bindings& bindings, const TraceCommand& command)
      : device(owner),
        program_(program),
        command_(command),
        constants_{&bindings, command.size},
        traversal_(owner.part<TraversalKernels>()),
        columns_(command.size[1] * kBlockColumns >= owner.lanes() ? kBlockColumns : owner.lanes()),
        waveSize_(owner.fastPaths() && !program.mayWaitForOthers() ? rays::kRaysAtOnce / owner.lanes() : 1),
        vectorBytes_(kPayloadOffset + program.payloadWords() * sizeof(LaneWords)),
        prepared_(program.size()) {}

  void run() const {
    if (command_.generationRecord == nullptr) return;
    const std::optional<uint32_t> shader =
        find(idIn(command_.generationRecord, Stage::RayGeneration), Stage::RayGeneration);
    if (!shader) return;
    const uint32_t rows = device.lanes() / columns_;
    const uint64_t across = divideRoundingUp(uint64_t{command_.size[0]}, uint64_t{columns_});
    const uint64_t down = divideRoundingUp(uint64_t{command_.size[1]}, uint64_t{rows});
    const uint64_t vectors = across * down * command_.size[2];
    const TraceSpan span("trace rays", vectors);
    prepare(*shader);
    const auto runWaves = [&](uint64_t first, uint64_t limit, uint32_t /*slot*/) {
      Wave wave;
      for (uint32_t place = 0; place < waveSize_; ++place) {
        Invocation& invocation = wave[place] = {.launch = this,
                                                .stackTop = stackPosition(),
                                                .place = place,
                                                .waveSize = waveSize_,
                                                .record = command_.generationRecord};
        invocation.incoming = invocation.outgoing = payloadOf(0, place);
        invocation.rays = &raysTracedBy(invocation);
      }
      for (uint64_t vector = first * waveSize_; vector < limit * waveSize_ && !device.cancelled();) {
        for (Invocation& invocation : std::span(wave).first(waveSize_)) {
          const uint64_t line = vector / across;
          invocation.firstId = {static_cast<uint32_t>(vector % across * columns_),
                                static_cast<uint32_t>(line % down * rows), static_cast<uint32_t>(line / down)};
          invocation.lanes = vector++ < vectors ? lanesWithin(invocation.firstId, rows) : 0;
        }
        runShader(*shader, std::span(wave).first(waveSize_));
      }
    };
    parallelRanges(device, program_[*shader].pace(), divideRoundingUp(vectors, waveSize_), runWaves);
  }

  void callForRays(const Invocation& caller, LaneSet lanes, LaneWords* arguments) const {
    Rays& rays = raysTracedBy(caller);
    rays.operands = arguments + 1;
    rays.lanes = lanes;
    rays.pipelineFlags = program_.rayFlags();
    traversal_.begin(rays);
    caller.awaitsRays = true;
  }

  /// The first of a wave to come back traces the rays of all.
  void awaitRays(const Invocation& caller, LaneSet /*lanes*/, LaneWords* /*arguments*/) const {
    if (!caller.awaitsRays) return;
    Wave wave;
    uint32_t count = 0;
    for (const Invocation& other : std::span(&caller - caller.place, caller.waveSize)) {
      if (!std::exchange(other.awaitsRays, false)) continue;
      wave[count] = calleeOf(other, count);
      ++count;
    }
    const std::span callees = std::span(wave).first(count);
    for (Invocation& callee : callees) callee.waveSize = count;
    search(callees);
    callByRecord(callees, Stage::ClosestHit, command_.hit, [](const Rays& rays) {
      return Callers{&rays.record, rays.runsClosestHit};
    });
    callByRecord(callees, Stage::Miss, command_.miss, [](const Rays& rays) {
      return Callers{&rays.record, rays.runsMiss};
    });
  }

  void executeCallable(const Invocation& caller, LaneSet lanes, LaneWords* arguments) const {
    callByRecord(calleeOf(caller, 0), Stage::Callable, command_.callable, arguments[1], lanes);
  }

  void reportIntersection(const Invocation& caller, LaneSet lanes, LaneWords* arguments) const {
    Rays& rays = *caller.rays;
    const auto real = [](uint32_t word) { return std::bit_cast<float>(word); };
    LaneWords& result = arguments[0];
    result.fill(static_cast<uint32_t>(Verdict::Ignored));
    LaneSet inRange = 0;
    for (const uint32_t lane : SetBits(lanes)) {
      const float t = real(rays.candidate.t[lane] = arguments[1][lane]);
      rays.candidate.kind[lane] = arguments[2][lane];
      if (t >= real(rays.operands[spirv::kTraceTMin][lane]) && t <= real(rays.committed.t[lane])) inRange |= 1U << lane;
    }
    if (inRange == 0) return;
    judge(caller, inRange, inRange & ~rays.atOpaque);
    const uint32_t attributeWords = caller.shader->attributeWords();
    for (const uint32_t lane : SetBits(inRange)) {
      if (rays.judgement[lane] == static_cast<uint32_t>(Verdict::Ignored)) continue;
      const bool isLast = (rays.endsAtFirstHit >> lane & 1) != 0;
      result[lane] = isLast ? static_cast<uint32_t>(Verdict::EndsSearch) : rays.judgement[lane];
      rays.committed.t[lane] = rays.candidate.t[lane];
      rays.committed.kind[lane] = rays.candidate.kind[lane];
      for (uint32_t word = 0; word < attributeWords; ++word)
        rays.committed.attributes[word][lane] = rays.candidate.attributes[word][lane];
    }
  }

  Device& device;

 private:
  /// Some lanes of a vector, and the index of each one's shader record.
  struct Callers {
    const LaneWords* indices;
    LaneSet lanes;
  };

  /// A shader's kernel for this launch's bindings, and its table.
  struct Prepared {
    std::atomic<const backend::Kernel*> kernel = nullptr;
    void* table = nullptr;
  };

  LaneSet lanesWithin(const std::array<uint32_t, 3>& first, uint32_t rows) const {
    const auto row = static_cast<LaneSet>(lowBits(std::min(columns_, command_.size[0] - first[0])));
    LaneSet lanes = 0;
    for (uint32_t y = 0; y < std::min(rows, command_.size[1] - first[1]); ++y) lanes |= row << y * columns_;
    return lanes;
  }

  LaneWords* payloadOf(uint32_t depth, uint32_t place) const {
    return reinterpret_cast<LaneWords*>(memoryOfDepth(depth, waveSize_ * vectorBytes_) + place * vectorBytes_ +
                                        kPayloadOffset);
  }

  Invocation calleeOf(const Invocation& caller, uint32_t place) const {
    if (caller.stackTop - stackPosition() > kMaxStackBytes) {
      fail("the shaders of a ray pipeline have called each other ", caller.depth, " deep, and need over ",
           kMaxStackBytes >> 20, " MiB of stack");
    }
    Invocation callee = caller;
    callee.rays = &raysTracedBy(caller);
    callee.incoming = caller.outgoing;
    callee.outgoing = payloadOf(++callee.depth, place);
    callee.place = place;
    return callee;
  }

  /// Takes rays from one candidate to the next, until all have finished.
  void search(std::span<Invocation> callees) const {
    for (auto left = static_cast<uint32_t>(lowBits(callees.size())); left != 0 && !device.cancelled();) {
      std::array<rays::QueryVector, rays::kMaxVectors> vectors{};
      size_t count = 0;
      for (const uint32_t place : SetBits(left))
        vectors[count++] = {&callees[place].rays->query, callees[place].rays->searching, place};
      rays::traverse(std::span(vectors).first(count), device.fastPaths());
      for (const uint32_t place : SetBits(left)) {
        Rays& rays = *callees[place].rays;
        traversal_.report(rays);
        if ((rays.atTriangle | rays.atBox) == 0) {
          left &= ~(1U << place);
          continue;
        }
        judge(callees[place], rays.atTriangle, rays.atTriangle);
        callByRecord(callees[place], Stage::Intersection, command_.hit, rays.record, rays.atBox);
        traversal_.resume(rays);
      }
    }
  }

  /// Gives the candidates of `lanes` their judgements. Those that no any-hit shader objects to are accepted.
  void judge(const Invocation& callee, LaneSet lanes, LaneSet notOpaque) const {
    Rays& rays = *callee.rays;
    rays.judgement.fill(static_cast<uint32_t>(Verdict::Accepted));
    callByRecord(callee, Stage::AnyHit, command_.hit, rays.record, notOpaque);
    for (const uint32_t lane : SetBits(lanes)) rays.verdict[lane] = std::max(rays.verdict[lane], rays.judgement[lane]);
  }

  std::optional<uint32_t> find(ShaderId id, Stage stage) const {
    const std::optional<uint32_t> index = program_.indexOf(id);
    return index && program_[*index].stage() == stage ? index : std::nullopt;
  }

  void callByRecord(const Invocation& caller, Stage stage, const ShaderTable& table, const LaneWords& indices,
                    LaneSet lanes) const {
    if (lanes == 0) return;
    Invocation callee = caller;
    callee.place = 0;
    callee.waveSize = 1;
    callByRecord({&callee, 1}, stage, table, [&](const Rays& /*rays*/) { return Callers{&indices, lanes}; });
  }

  /// Each shader runs for all vectors that need it, once for each record if it reads that.
  void callByRecord(std::span<Invocation> callees, Stage stage, const ShaderTable& table,
                    FunctionRef<Callers(const Rays&)> callersOf) const {
    if (table.records == nullptr) return;
    std::array<Callers, rays::kMaxVectors> left;
    for (size_t place = 0; place < callees.size(); ++place) left[place] = callersOf(*callees[place].rays);
    for (const Callers& first : std::span(left).first(callees.size())) {
      while (first.lanes != 0 && !device.cancelled()) {
        const ShaderId id = idIn(table[(*first.indices)[std::countr_zero(first.lanes)]], stage);
        const std::optional<uint32_t> shader = find(id, stage);
        const bool needsRecord = shader && program_[*shader].needsRecord();
        for (size_t place = 0; place < callees.size(); ++place) {
          Invocation& callee = callees[place];
          callee.lanes = 0;
          for (const uint32_t lane : SetBits(left[place].lanes)) {
            const std::byte* record = table[(*left[place].indices)[lane]];
            if (idIn(record, stage) != id || (needsRecord && callee.lanes != 0 && record != callee.record)) continue;
            callee.record = record;
            callee.lanes |= 1U << lane;
          }
          left[place].lanes &= ~callee.lanes;
        }
        if (shader) runShader(*shader, callees);
      }
    }
  }

  void runShader(uint32_t index, std::span<Invocation> wave) const {
    const Prepared& prepared = prepared_[index];
    if (prepared.kernel.load(std::memory_order_acquire) == nullptr) prepare(index);
    const backend::Kernel& kernel = *prepared.kernel.load(std::memory_order_relaxed);
    for (Invocation& invocation : wave) invocation.shader = &program_[index];
    if (Activity::isWatched()) [[unlikely]] {
      for (const Invocation& invocation : wave)
        countInvocations(program_[index].stage(), std::popcount(invocation.lanes), program_[index].key());
    }
    if (program_[index].takesWaves()) return kernel.run(prepared.table, wave.data());
    for (Invocation& invocation : wave) {
      if (invocation.lanes != 0) kernel.run(prepared.table, &invocation);
    }
  }

  /// Only the shaders that a launch reaches are compiled, and have their descriptors read.
  [[gnu::noinline]] void prepare(uint32_t index) const {
    const backend::Kernel& kernel = program_[index].kernelFor(*constants_.bindings, columns_);
    const std::lock_guard lock(preparing_);
    Prepared& prepared = prepared_[index];
    if (prepared.kernel.load(std::memory_order_relaxed) != nullptr) return;
    prepared.table = tables_.allocate(std::max<size_t>(kernel.tableBytes(), 1), sizeof(LaneWords));
    kernel.prepare(&constants_, prepared.table);
    prepared.kernel.store(&kernel, std::memory_order_release);
  }

  const RayProgram& program_;
  const TraceCommand& command_;
  LaunchConstants constants_;
  const TraversalKernels& traversal_;
  uint32_t columns_;
  uint32_t waveSize_;
  size_t vectorBytes_;
  mutable std::vector<Prepared> prepared_;  ///< Parallel to the program's shaders.
  mutable std::mutex preparing_;
  mutable KernelArena tables_;
};

namespace {

/// No exception can pass through a kernel, so one loses the device instead.
template <void (Launch::*kMember)(const Invocation&, LaneSet, LaneWords*) const>
class ShaderCall final : public backend::Callable {
 public:
  void run(const void* context, void* work) const noexcept override {
    const auto& caller = *static_cast<const Invocation*>(context);
    auto* arguments = static_cast<LaneWords*>(work);
    try {
      if (const LaneSet lanes = arguments[0][0]; lanes != 0) (caller.launch->*kMember)(caller, lanes, arguments);
    } catch (const std::exception& error) {
      caller.launch->device.fail(error);
    }
  }
};

}  // namespace

void traceRays(Device& device, const RayProgram& program, const Bindings& bindings, const TraceCommand& command) {
  if (std::ranges::count(command.size, 0) != 0) return;
  const FloatMode mode;
  Launch(device, program, bindings, command).run();
}

const ShaderCalls& shaderCalls() {
  static const ShaderCall<&Launch::callForRays> kCallForRays;
  static const ShaderCall<&Launch::awaitRays> kAwaitRays;
  static const ShaderCall<&Launch::executeCallable> kExecuteCallable;
  static const ShaderCall<&Launch::reportIntersection> kReportIntersection;
  static const ShaderCalls kCalls{kCallForRays, kAwaitRays, kExecuteCallable, kReportIntersection};
  return kCalls;
}

}  // namespace pumice::rast
