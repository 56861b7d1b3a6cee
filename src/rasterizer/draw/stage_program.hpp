// One graphics shader in one pipeline layout, with the kernels that it has become.
//
// A kernel depends on its shader, on its link to the other stages and on some state, but on no pipeline. Applications
// pair one vertex shader with many fragment shaders, and one shader with many states, so all pipelines that have the
// shader share this object, and each kernel is compiled once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "rasterizer/device/background.hpp"
#include "rasterizer/device/contest.hpp"
#include "rasterizer/device/kernel_cache.hpp"
#include "rasterizer/draw/fragment_strategy.hpp"
#include "rasterizer/geometry/linkage.hpp"
#include "rasterizer/geometry/vertex_kernel.hpp"

namespace pumice::rast {

/// A link, with the hash that stands for it in keys.
struct NamedLink {
  using Name = std::array<uint32_t, 4>;

  NamedLink() = default;
  explicit NamedLink(const StageLink& named);

  const StageLink* link = nullptr;
  Name name{};
};

/// Safe for any number of threads. Its kernels live as long as it does.
class StageProgram {
 public:
  /// Gives the one that exists, if any. Throws an Error if the shader does not fit the layout.
  static std::shared_ptr<const StageProgram> of(Device& device, const std::shared_ptr<const spirv::Shader>& shader,
                                                const PipelineLayout& layout);
  StageProgram(Device& device, std::shared_ptr<const spirv::Shader> shader, const PipelineLayout& layout);

  const ShaderResources& resources() const { return resources_; }
  bool hasKernels() const { return hasKernels_.load(std::memory_order_relaxed); }

  /// For a stage before the rasterizer. Only a vertex shader has more in its key than its resources.
  const backend::Kernel& geometryKernel(const NamedLink& link, const VertexKey& key) const;
  /// For a fragment shader. It fills in the plan with the best kernels that are ready.
  void chooseFragmentKernels(const NamedLink& link, FragmentStrategy& strategy) const;

 private:
  template <typename Key>
  struct Linked {
    NamedLink::Name link;
    Key key;
  };

  /// Compiled in the background, once the load shows that it will pay.
  template <typename Kernel>
  struct Hot {
    void publish(std::unique_ptr<Kernel> kernel) {
      owned = std::move(kernel);
      ready = owned.get();
    }

    std::unique_ptr<Kernel> owned;
    std::atomic<const Kernel*> ready = nullptr;
  };

  struct Kernels {
    /// Null if there is none yet.
    const backend::Kernel* best() const {
      const Contest* const held = contest.ready;
      return held != nullptr ? &held->best() : plain.ready.load();
    }

    Hot<backend::Kernel> plain;
    Hot<Contest> contest;
  };

  /// The general kernel shades packed quads. Another may follow for vectors of one triangle, and then each of the two
  /// may be challenged by its like that interleaves vectors.
  struct FragmentVariant {
    FragmentVariant(const StageProgram& owner, const SlotLayout& layout, const FragmentKey& general);
    /// Compiles it unless it is there.
    const backend::Kernel& plain(bool packed) const;
    /// Compiles what that level of load pays for. It runs in the background, one call at a time.
    void promote(bool packed, uint32_t level);

    const StageProgram& program;
    SlotLayout varyings;
    FragmentKey key;
    mutable std::mutex compiling;  ///< Held to compile a plain kernel.
    mutable Kernels quads;
    mutable Kernels vectors;
    mutable ShadingLoad quadLoad;
    mutable ShadingLoad vectorLoad;
  };

  const FragmentVariant& fragmentVariant(const NamedLink& link, const FragmentKey& key) const;
  std::unique_ptr<backend::Kernel> compileGeometry(const StageLink& link, const VertexKey& key) const;
  std::unique_ptr<backend::Kernel> compileFragments(const SlotLayout& varyings, const FragmentKey& key) const;

  Device& device_;
  std::shared_ptr<const spirv::Shader> shader_;
  ShaderResources resources_;
  mutable std::atomic<bool> hasKernels_ = false;
  KernelCache<Linked<VertexKey>> geometryKernels_;
  KernelCache<Linked<FragmentKey>, FragmentVariant> fragmentVariants_;
  Errands errands_;
};

}  // namespace pumice::rast
