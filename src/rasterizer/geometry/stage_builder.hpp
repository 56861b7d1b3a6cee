// What the kernels of all the stages before the rasterizer have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "rasterizer/geometry/vertex_output.hpp"
#include "rasterizer/kernels/resources.hpp"

namespace pumice::rast {

/// The start of each such kernel's work. Lists and stores have room for `count` rounded up to a whole vector.
struct StageWork {
  uint32_t count;  ///< Of invocations; for tessellation control, of patches.
  uint32_t view;
  VertexStore store;
};

struct StageSource {
  const spirv::Shader& shader;
  const ShaderResources& resources;
  ResourceKey key;
  uint32_t lanes;
};

class StageBuilder {
 public:
  explicit StageBuilder(const StageSource& source);
  virtual ~StageBuilder() = default;

 protected:
  /// `vertex` is there for an input that the primitive has one of for each vertex.
  virtual ir::U32 input(uint32_t slot, std::optional<ir::U32> vertex) = 0;
  /// Expands inputs and resources, and gathers outputs in `outputs_`.
  virtual ir::Value expand(const ir::Inst& inst, std::span<const ir::Value> args);

  /// A loop over the work's invocations. Unless `padded`, the lanes past the last are inactive.
  void forEachInvocation(bool padded, FunctionRef<void(ir::U32)> body);
  void runShader();
  void storeOutputs(const OutputLayout& layout, ir::U32 index);
  /// Element `index` of the list that a member of the work points to.
  Fields element(size_t list, ir::U32 index, uint32_t bytes = 4) const {
    return work_.follow(list).indexed(index * bytes);
  }

  const spirv::Shader& shader_;
  ir::Builder b_;
  Fields constants_;
  Fields work_;
  StageOutputs outputs_;
  ResourceExpander expandResource_;
};

}  // namespace pumice::rast
