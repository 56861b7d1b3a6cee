// How a shader of any stage reaches descriptors, push constants and images.
//
//   creating a program:  ShaderResources resources(device, shader, layout);
//   at each execution:   key.resources = resources.keyFor(bindings);
//   for a new key:       ResourceExpander expandResource(b, resources, key.resources, bindingsPointer);
//                        b.inlineFunction(shader.function, [&](const ir::Inst& inst, std::span<const ir::Value> args) {
//                          switch (inst.op) { /* the stage's own intrinsics */ default: return expandResource(inst,
//                          args); }
//                        });
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "compiler/ir/values.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/kernels/descriptors.hpp"

namespace pumice::spirv {
struct Shader;
}

namespace pumice::rast {

/// Names one combination of formats, filters and the like among a shader's images and samplers. It means something
/// only to the ShaderResources that gave it.
enum class ResourceKey : uint32_t {};

/// Where the resources that one shader uses lie in a pipeline layout. It must outlive the kernels built with it.
class ShaderResources {
 public:
  /// Throws an Error that names a resource that the layout lacks. `device` and `shader` must outlive it.
  ShaderResources(Device& device, const spirv::Shader& shader, const PipelineLayout& layout);
  ~ShaderResources();

  /// Reads the bound descriptors, so call it at execution. It takes no lock while the key stays the same.
  ResourceKey keyFor(const Bindings& bindings) const;

  struct State;

 private:
  friend class ResourceExpander;
  std::unique_ptr<State> state_;
};

class ResourceExpander {
 public:
  /// `bindings` points to a Bindings, and should follow from `constantsPointer` by kInvariant loads alone.
  ResourceExpander(ir::Builder& b, const ShaderResources& resources, ResourceKey key, ir::Pointer bindings);
  ~ResourceExpander();

  /// An ir::Builder::Expander: gives kNoValue for an instruction that is none of its business.
  ir::Value operator()(const ir::Inst& inst, std::span<const ir::Value> args) const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace pumice::rast
