// Expands the image intrinsics: sampling, fetches, storage access and queries.
#pragma once

#include <optional>
#include <span>

#include "compiler/ir/values.hpp"
#include "compiler/spirv/image_op.hpp"
#include "rasterizer/formats/texel.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/sampling/operation.hpp"

namespace pumice::rast {

class ImageRoutines;

/// A descriptor as a kernel sees it.
template <typename Key>
struct DescriptorRef {
  /// Uniform, and always to a whole descriptor, if only a null one. Its fields are read with `address.flags`:
  /// kInvariant if the address follows from the constants alone, and otherwise kReadOnly.
  ir::Address address;
  /// With a key the access is generated in place. Without one it calls a routine for the key that it finds.
  std::optional<Key> key;
  /// The key is likely, not certain, as for an array: the kernel checks it, and calls a routine if it is another.
  bool guessed = false;
};

struct ImageAccess {
  spirv::ImageOp op;
  DescriptorRef<ImageKey> image;
  DescriptorRef<SamplerKey> sampler;  ///< For Sample, Gather and QueryLod.
  /// The shader has no effect on memory, so loads from images may be merged and moved.
  bool readOnly = false;
  Effort effort = Effort::Hot;
};

/// Whether the generated code depends on the key. Where it does not, leave it out of the kernel's own.
constexpr bool usesImageKey(spirv::ImageOp op) { return op.action <= spirv::ImageAction::Atomic; }
constexpr bool usesSampler(spirv::ImageOp op) {
  return op.action <= spirv::ImageAction::Gather || op.action == spirv::ImageAction::QueryLod;
}

/// Builds one ImageRead or ImageWrite from its operands, and gives its four results. Every access is checked against
/// the image's bounds. The caller keeps helper lanes from writes and atomics.
Texel buildImageAccess(ir::Builder& b, const ImageRoutines& routines, const ImageAccess& access,
                       std::span<const ir::Value> operands);

}  // namespace pumice::rast
