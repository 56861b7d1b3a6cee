#include "rasterizer/sampling/routines.hpp"

#include <atomic>
#include <cstring>
#include <exception>

#include "rasterizer/device/device.hpp"
#include "rasterizer/device/shared_kernels.hpp"
#include "rasterizer/sampling/image_access.hpp"
#include "util/unaligned.hpp"

namespace pumice::rast {
namespace {

using ir::U32;

/// The arguments of a routine, whose context is the image descriptor. The four results take the first slots.
enum RoutineArgument : uint32_t { kSamplerLow, kSamplerHigh, kIsActive, kFirstOperand };

using Signature = ImageRoutines::Signature;

/// The image's key, and above it the sampler's. As one word they stay in a register.
using Keys = uint64_t;

struct Routine {
  Keys keys;
  std::unique_ptr<backend::Kernel> kernel;
};

ir::Function buildRoutine(uint32_t lanes, const Signature& signature, ImageKey imageKey, SamplerKey samplerKey) {
  ir::Builder b(lanes);
  const auto slot = [&](uint32_t index, U32 lane) {
    return ir::Address{workPointer(b), lane * sizeof(uint32_t) + index * ir::kCallSlotBytes};
  };
  const ir::Pointer sampler = pack64(ir::load<U32>(b, slot(kSamplerLow, 0)), ir::load<U32>(b, slot(kSamplerHigh, 0)));
  Operation operation{b,
                      spirv::ImageOp::decode(signature.op),
                      {constantsPointer(b), 0, ir::kReadOnly},
                      {sampler, 0, ir::kReadOnly},
                      imageKey,
                      samplerKey};
  uint32_t next = kFirstOperand;
  for (uint32_t i = 0; i < spirv::kImageOperandCount; ++i) {
    if ((signature.operands >> i & 1) != 0) operation.operands[i] = ir::load<U32>(b, slot(next++, laneId(b)));
  }
  when(ir::load<U32>(b, slot(kIsActive, laneId(b))) != 0, [&] {
    const Texel texel = buildOperation(operation);
    for (uint32_t c = 0; c < texel.size(); ++c) store(b, slot(c, laneId(b)), texel[c]);
  });
  return b.finish();
}

class Dispatcher final : public backend::Callable {
 public:
  Dispatcher(Device& device, const Signature& signature)
      : device_(device),
        signature_(signature),
        usesImageKey_(usesImageKey(spirv::ImageOp::decode(signature.op))),
        usesSampler_(usesSampler(spirv::ImageOp::decode(signature.op))) {}

  void run(const void* context, void* work) const noexcept override {
    try {
      if (!device_.cancelled()) return find(keysOf(context, work)).kernel->run(context, work);
    } catch (const std::exception& error) {
      device_.fail(error);
    }
    std::memset(work, 0, std::tuple_size_v<Texel> * ir::kCallSlotBytes);
  }

 private:
  static constexpr uint32_t kRecentBits = 6;

  Keys keysOf(const void* image, const void* work) const {
    const auto* slots = static_cast<const std::array<uint32_t, ir::kMaxLanes>*>(work);
    const uint64_t sampler = uint64_t{slots[kSamplerHigh][0]} << 32 | slots[kSamplerLow][0];
    const Keys imageKey = usesImageKey_ ? read<uint32_t>(static_cast<const std::byte*>(image)) : 0;
    const Keys samplerKey = usesSampler_ ? read<uint32_t>(std::bit_cast<const std::byte*>(sampler)) : 0;
    return samplerKey << 32 | imageKey;
  }

  /// Takes no lock for keys that it has met lately.
  const Routine& find(Keys keys) const {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    std::atomic<const Routine*>& recent = recent_[keys * kGoldenRatio >> (64 - kRecentBits)];
    const Routine* routine = recent.load(std::memory_order_acquire);
    if (routine != nullptr && routine->keys == keys) return *routine;
    routine = &routines_.get(keys, [&] {
      auto imageKey = std::bit_cast<ImageKey>(static_cast<uint32_t>(keys));
      if (!device_.fastPaths()) imageKey.wideOffsets = 1;
      ir::Function function = buildRoutine(device_.lanes(), signature_, imageKey,
                                           std::bit_cast<SamplerKey>(static_cast<uint32_t>(keys >> 32)));
      return std::make_unique<Routine>(
          Routine{keys, device_.compile(std::move(function), {.name = "image", .preamble = false, .isRoutine = true})});
    });
    recent.store(routine, std::memory_order_release);
    return *routine;
  }

  Device& device_;
  Signature signature_;
  bool usesImageKey_;
  bool usesSampler_;
  KernelCache<Keys, Routine> routines_;
  mutable std::array<std::atomic<const Routine*>, 1 << kRecentBits> recent_{};
};

/// A dispatcher gathers routines for as long as it lives, so none outlives its last shader.
struct Dispatchers : SharedKernels<Signature, Dispatcher> {
  explicit Dispatchers(Device& /*device*/) : SharedKernels(0) {}
};

ir::Pointer pointerTo(const ir::Address& address) { return address.pointer + widen(address.offset); }

}  // namespace

Texel ImageRoutines::call(const Operation& operation) const {
  spirv::ImageOp op = operation.op;
  op.image = op.sampler = 0;
  const ir::Pointer sampler = usesSampler(op) ? pointerTo(operation.sampler) : 0;
  std::array<ir::Operand, size_t{kFirstOperand} + spirv::kImageOperandCount> arguments{
      low32(sampler), high32(sampler), select(isActive(operation.b), U32(1), U32(0))};
  size_t count = kFirstOperand;
  Signature signature{op.encode(), 0};
  for (uint32_t i = spirv::kCoordinate; i < spirv::kImageOperandCount; ++i) {
    if (operation.operands[i].constant() == 0) continue;
    signature.operands |= uint64_t{1} << i;
    arguments[count++] = operation.operands[i];
  }

  const backend::Callable* dispatcher = &dispatchers_.get(signature, [&] {
    return device_.part<Dispatchers>().get(signature, [&] { return std::make_unique<Dispatcher>(device_, signature); });
  });
  Texel results;
  ir::call(operation.b, reinterpret_cast<uintptr_t>(dispatcher), pointerTo(operation.image),
           std::span(arguments).first(count), results);
  return results;
}

}  // namespace pumice::rast
