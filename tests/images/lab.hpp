// Images in memory, and a way to run one image operation over many lanes on every back end.
#pragma once

#include <array>
#include <memory>
#include <random>
#include <vector>

#include "compiler/spirv/image_op.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/device/memory.hpp"
#include "rasterizer/images/descriptors.hpp"

namespace pumice::rast {

using Words = std::array<uint32_t, 4>;
using Color = std::array<double, 4>;

/// One for each back end that this CPU runs.
const std::vector<std::unique_ptr<Device>>& devices();

Words encodeOnHost(const Format& format, const Words& channels);
Words decodeOnHost(const Format& format, const Words& packed);
Color asColor(const Words& floats);

/// An image of random texels. Floats lie between zero and one.
class TestImage : public Image {
 public:
  explicit TestImage(const ImageShape& shape, uint32_t seed = 1);

  ImageDescriptor view(VkComponentMapping components = {}) const;
  Surface level(uint32_t index = 0) const { return surface(formatOf(shape().format).aspects, index); }
  /// Of a texel of the level with this index.
  Words packed(uint32_t index, uint32_t x, uint32_t y, uint32_t layer = 0, uint32_t sample = 0) const;
  Color color(uint32_t index, uint32_t x, uint32_t y, uint32_t layer = 0, uint32_t sample = 0) const;
  std::vector<std::byte> contents() const { return {memory(), memory() + bytes()}; }

 private:
  AlignedMemory storage_;
};

/// The operands of one lane.
struct Lane {
  std::array<uint32_t, spirv::kImageOperandCount> operands{};

  Lane& set(uint32_t first, std::initializer_list<int32_t> values);
  Lane& setReal(uint32_t first, std::initializer_list<float> values);
  double real(uint32_t operand) const { return std::bit_cast<float>(operands[operand]); }
  int32_t integer(uint32_t operand) const { return static_cast<int32_t>(operands[operand]); }
};

/// Runs the operation on every back end, narrow and wide, in place and through a shared routine, and expects the same
/// bits of all.
std::vector<Words> runEverywhere(spirv::ImageOp op, const ImageDescriptor& image, const SamplerDescriptor& sampler,
                                 const std::vector<Lane>& lanes);

enum class KeyUse { Known, Unknown, WronglyGuessed };
std::vector<Words> run(Device& device, KeyUse keys, spirv::ImageOp op, const ImageDescriptor& image,
                       const SamplerDescriptor& sampler, const std::vector<Lane>& lanes);

}  // namespace pumice::rast
