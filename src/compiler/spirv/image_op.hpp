// The operands and the immediate of ImageRead and ImageWrite.
//
// The front end has already divided by the projection, split a gather of four offsets into four gathers, widened or
// narrowed the texel to 32 bits, turned an input attachment's coordinates into those of an arrayed fetch, and looped
// over descriptor elements that differ by lane.
#pragma once

#include <bit>
#include <cstdint>

#include "compiler/ir/function.hpp"

namespace pumice::spirv {

/// Every operand is an I32 and is always there; one that the operation lacks is the constant 0. Coordinates, the layer
/// and the level are floats for Sample, Gather and QueryLod, and integers otherwise.
enum ImageOperand : uint8_t {
  kImageElement,    ///< In the descriptor array. Uniform, but it may be out of range.
  kSamplerElement,  ///< Likewise.
  kCoordinate,  ///< x, y, z. A sampled cube has a direction; any other has x and y, with 6 * layer + face as kLayer.
  kLayer = kCoordinate + 3,
  kLod,  ///< The bias, for LodMode::Bias. The level, for Fetch and QuerySize.
  kMinLod,
  kReference,  ///< Of a depth comparison.
  kSample,
  kOffset,                      ///< x, y, z: signed texels, often constant.
  kGradientX = kOffset + 3,     ///< Of x, y, z.
  kGradientY = kGradientX + 3,  ///< Of x, y, z.
  kTexel = kGradientY + 3,      ///< r, g, b, a to write. An atomic's value comes first and its comparator third.
  kImageOperandCount = kTexel + 4
};

enum class ImageAction : uint8_t {
  Sample,  ///< With a comparison, only the first result counts.
  Gather,
  Fetch,         ///< From a sampled image or a uniform texel buffer.
  Read,          ///< From a storage image, a storage texel buffer or an input attachment.
  Write,         ///< ImageWrite
  Atomic,        ///< ImageWrite
  QuerySize,     ///< Width, height, depth, and the layers (whole cubes, for a cube) always in fourth place.
  QueryLevels,   ///< In the first result.
  QuerySamples,  ///< In the first result.
  QueryLod,      ///< The level accessed, and the level of detail before clamping.
};

enum class ImageDim : uint8_t { k1D, k2D, k3D, kCube, kBuffer, kAttachment };

/// Of a size. A sampled cube's coordinate has one more.
constexpr uint32_t axesOf(ImageDim dim) {
  return dim == ImageDim::k3D ? 3 : dim == ImageDim::k1D || dim == ImageDim::kBuffer ? 1 : 2;
}

/// Implicit and Bias occur only in shaders with derivatives, where the coordinates are valid in the whole quad. A
/// gather is Explicit, at level 0.
enum class LodMode : uint8_t { Implicit, Bias, Explicit, Gradient };

/// What the shader takes a texel for, with SignExtend and ZeroExtend applied. A sparse instruction is two operations:
/// the second asks for Residency, and its first result is zero if all texels that count were resident.
enum class TexelKind : uint8_t { Float, Signed, Unsigned, Residency };

/// Which words of 64-bit channels the four places of a texel hold. Four such channels take two operations.
enum class TexelWords : uint8_t {
  Narrow,  ///< The shader's channels have 32 bits or fewer.
  Low,
  High,
  Red,  ///< Both words of the one channel, low first. For a storage image that is declared as R64, so for atomics too.
};

struct ImageOp {
  uint16_t image = 0;    ///< An index in Shader::descriptors.
  uint16_t sampler = 0;  ///< Likewise. The same as `image` if they are combined, or if the action takes no sampler.
  ImageAction action : 4 = ImageAction::Sample;
  ir::AtomicOp atomic : 4 = ir::AtomicOp::Add;
  ImageDim dim : 3 = ImageDim::k2D;
  LodMode lod : 2 = LodMode::Explicit;
  TexelKind texel : 2 = TexelKind::Float;
  bool isVolatile : 1 = false;  ///< Another thread may write it.
  uint8_t component : 2 = 0;    ///< Of a gather.
  bool arrayed : 1 = false;
  bool multisampled : 1 = false;
  bool compare : 1 = false;
  bool hasMinLod : 1 = false;
  TexelWords words : 2 = TexelWords::Narrow;  ///< In kTexel and in the results.
  ir::MemoryOrder order;                      ///< Of an atomic instruction, which may also be a Read or a Write.

  uint64_t encode() const { return std::bit_cast<uint64_t>(*this); }
  static ImageOp decode(uint64_t imm) { return std::bit_cast<ImageOp>(imm); }
};

}  // namespace pumice::spirv
