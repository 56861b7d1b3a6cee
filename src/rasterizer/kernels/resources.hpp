// How a shader of any stage reaches descriptors, push constants, images and the clock.
//
//   creating a program:  ShaderResources resources(device, shader, layout);
//   at each execution:   key.resources = resources.keyFor(bindings);
//   for a new key:       ResourceExpander expandResource(b, resources, key.resources, bindingsPointer);
//                        b.inlineFunction(shader.function, [&](const ir::Inst& inst, std::span<const ir::Value> args) {
//                          return isOfThisStage(inst) ? expandStage(inst, args) : expandResource(inst, args);
//                        });
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compiler/ir/values.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/kernels/descriptors.hpp"
#include "rasterizer/rays/proceed.hpp"
#include "rasterizer/sampling/routines.hpp"

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

struct AddressedBuffers;
class LentBuffers;
class ResourceKeys;
class ShaderChecks;

/// Names one combination of formats, filters and the like among a shader's images and samplers. It means something
/// only to the ShaderResources that gave it.
enum class ResourceKey : uint32_t {
  Generic = 0xffff,          ///< Suits any images and samplers, and is slower.
  HugeBuffers = 0x10000,     ///< Added to any other where a buffer may be larger than ir::kLargeRange.
  FarAddresses = 0x20000,    ///< Added where a device address may lie in a buffer larger than spirv::kMaxNearBytes.
  StaleBuffers = 0x40000,    ///< Added where a descriptor buffer may name a uniform buffer that is not there.
  LentBuffers = 0x80000,     ///< Added where a descriptor's buffer may have no padding.
  LentAddresses = 0x100000,  ///< Added where a device address may lie in such a buffer.
  Aliases = 0x200000,        ///< Added where two descriptors of a shader that is checked for races may share memory.
};

/// Where each of a shader's descriptors lies. Throws an Error if the shader does not fit the layout.
std::vector<DescriptorLocation> locateDescriptors(const spirv::Shader& shader, const PipelineLayout& layout);

/// Where the resources that one shader uses lie in a pipeline layout. It must outlive the kernels built with it.
class ShaderResources {
 public:
  /// Throws an Error that names a resource that the layout lacks. `device` and `shader` must outlive it.
  ShaderResources(Device& device, const spirv::Shader& shader, const PipelineLayout& layout);
  ~ShaderResources();

  /// Reads the bound descriptors, so call it at execution. It takes no lock for a key that it has seen.
  ResourceKey keyFor(const Bindings& bindings) const;
  /// The generic key, if its kernel should serve until `key` has proved worth its own. That is so for all but a
  /// shader's first few combinations, as one that meets many meets most of them briefly. And for work that `isSmall`,
  /// it is so if image operations would be most of what there is to compile.
  std::optional<ResourceKey> standInFor(ResourceKey key, bool isSmall) const;
  /// The range of one of the shader's descriptors, which is a storage buffer and no array. Empty if it is not there.
  std::span<std::byte> storageBuffer(uint32_t index, const Bindings& bindings) const;

  /// False only if none of the shader's images has a byte in common with `memory`.
  bool mayReachImageIn(const Bindings& bindings, std::span<const std::byte> memory) const;

  /// Null unless the shader was compiled under PUMICE_CHECK.
  const ShaderChecks* checks() const { return checks_.get(); }

 private:
  friend class ResourceExpander;

  bool mayReachHugeBuffer(const Bindings& bindings) const;
  uint32_t lentBits(const Bindings& bindings) const;
  bool mayReachStaleBuffer(const Bindings& bindings) const;
  bool mayHaveAliases(const Bindings& bindings) const;
  bool isLive(const BufferDescriptor& buffer) const;

  Device& device_;
  const spirv::Shader& shader_;
  std::vector<DescriptorLocation> locations_;  ///< Parallel to Shader::descriptors.
  std::unique_ptr<ResourceKeys> keys_;
  std::unique_ptr<ShaderChecks> checks_;
  ImageRoutines routines_;
  bool indexesAddresses_;
  const LentBuffers& lent_;
  mutable std::atomic<int8_t> readsAddresses_ = -1;  ///< Worked out when it first matters.
  const AddressedBuffers* addressed_ = nullptr;      ///< Null unless it uses a descriptor buffer.
};

class ResourceExpander {
 public:
  /// `bindings` points to a Bindings, and should follow from `constantsPointer` by kInvariant loads alone.
  ResourceExpander(ir::Builder& b, const ShaderResources& resources, ResourceKey key, ir::Pointer bindings,
                   Effort effort = Effort::Hot, TraverseExpander traverse = TraverseExpander());

  /// An ir::Builder::Expander: gives kNoValue for an instruction that is none of its business.
  ir::Value operator()(const ir::Inst& inst, std::span<const ir::Value> args) const;
  /// The ImageDescriptor of an element of one of the shader's descriptors.
  ir::Address imageDescriptor(uint32_t index, ir::U32 element) const {
    return descriptor(resources_.locations_[index], element);
  }
  /// Calls the checker for a Check, in the lanes that have a fault, with `more` after its operands.
  void reportIf(ir::Bool isFault, const ir::Inst& inst, std::span<const ir::Value> args,
                std::initializer_list<ir::Operand> more) const;

 private:
  ir::Address boundSetField(const DescriptorLocation& location, uint32_t offset) const;
  ir::Pointer setPointer(const DescriptorLocation& location) const;
  ir::U32 count(const DescriptorLocation& location) const;
  ir::U32 clampElement(const DescriptorLocation& location, ir::U32 element) const;
  ir::Address descriptor(const DescriptorLocation& location, ir::U32 element) const;
  ir::Value buffer(uint32_t index, ir::U32 element) const;
  ir::Value image(const ir::Inst& inst, std::span<const ir::Value> args) const;
  ir::Value memoryAccess(const ir::Inst& inst, std::span<const ir::Value> args) const;
  ir::Value clock() const;

  // In check_calls.cpp.
  ir::Value check(const ir::Inst& inst, std::span<const ir::Value> args) const;
  ir::U32 callChecker(const ir::Inst& inst, std::span<const ir::Value> args, ir::Bool counts,
                      std::initializer_list<ir::Operand> more) const;
  ir::U32 ticket(uint32_t index, ir::U32 element, bool isSampler) const;
  ir::Bool hasEnded(ir::U32 ticket) const;
  /// Only the checker can tell. It then keeps the shader from the memory, which may be gone.
  ir::Bool isDestroyed(uint32_t index, ir::U32 element) const;
  ir::Bool isLiveAddress(const ir::Inst& inst, std::span<const ir::Value> args) const;

  ir::Builder& b_;
  const ShaderResources& resources_;
  ResourceKey key_;
  ir::Pointer bindings_;
  Effort effort_;
  TraverseExpander expandTraverse_;
  bool buffersMayBeHuge_;
  bool addressesMayBeFar_;
  bool buffersMayBeStale_;
  bool buffersMayBeLent_;
  bool addressesMayBeLent_;
  bool descriptorsMayAlias_;
};

}  // namespace pumice::rast
