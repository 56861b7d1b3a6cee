#include "rasterizer/geometry/vertex_kernel.hpp"

#include "rasterizer/formats/texel.hpp"
#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::U32;

namespace slot = spirv::slot;

/// How many elements lie wholly in a stream.
template <typename Size>
Size countElements(Size size, Size stride, uint32_t bytes) {
  return select(size < bytes, Size(0), min((size - bytes) / stride, Size(UINT32_MAX - 1)) + 1);
}

U32 countElements(const Fields& stream, bool isHuge, const Format& format) {
  const auto size = stream.get<ir::U64>(offsetof(AttributeStream, size));
  const U32 stride = stream.get(offsetof(AttributeStream, stride));
  return isHuge ? low32(countElements(size, widen(stride), format.bytes))
                : countElements(low32(size), stride, format.bytes);
}

/// An element that does not lie wholly in its buffer reads as zeros. The form for huge buffers does not over-read.
Texel fetchElement(const Fields& stream, bool isHuge, const Format& format, U32 element, uint32_t firstByte) {
  const U32 stride = stream.get(offsetof(AttributeStream, stride));
  const Bool inBounds = element < countElements(stream, isHuge, format);
  const U32 safeElement = select(inBounds, element, U32(0));
  const ir::Pointer data = stream.pointer(offsetof(AttributeStream, data));
  const ir::Address address = isHuge
                                  ? ir::Address{data + widen(safeElement) * widen(stride), firstByte}
                                  : ir::Address{data, safeElement * stride + firstByte, ir::kReadOnly | ir::kAnyLane};
  PackedTexel packed;
  const bool isWide = format.channels[0].bits == 64;
  if (isWide) {
    for (uint32_t i = 0; i < 4 && firstByte + 4 * i < format.bytes; ++i) {
      packed.words[i] = loadTexel(stream.b, formatOf(VK_FORMAT_R32_UINT), address + 4 * i, isHuge).words[0];
    }
  } else {
    packed = loadTexel(stream.b, format, address, isHuge);
  }
  for (uint32_t i = 0; i < std::min(wordsOf(format), 4U); ++i)
    packed.words[i] = select(inBounds, packed.words[i], U32(0));
  return isWide ? packed.words : decodeTexel(format, packed);
}

class VertexBuilder : public StageBuilder {
 public:
  VertexBuilder(const StageSource& source, const VertexKey& key) : StageBuilder(source), key_(key) {}

  ir::Function build(const OutputLayout& outputs) {
    forEachInvocation(true, [&](U32 index) {
      vertexIndex_ = element(offsetof(VertexWork, vertexIndices), index).get(0);
      instance_ = element(offsetof(VertexWork, instances), index).get(0);
      fetchAttributes();
      runShader();
      storeOutputs(outputs, index);
    });
    return b_.finish();
  }

 private:
  void fetchAttributes() {
    const Fields streams = constants_.follow(offsetof(DrawConstants, attributes));
    uint32_t fetched = 0;
    attributes_.fill(decodeTexel(formatOf(VK_FORMAT_R32_SFLOAT), {}));
    for (uint32_t location = 0; location < kMaxVertexAttributes; ++location) {
      const VertexKey::Attribute& attribute = key_.attributes[location];
      if (attribute.format == 0) continue;
      const Format& format = allFormats()[attribute.format];
      const Fields stream = streams.at(fetched++ * sizeof(AttributeStream));
      for (uint32_t part = 0; part < locationsOf(format.id) && location + part < kMaxVertexAttributes; ++part) {
        attributes_[location + part] =
            fetchElement(stream, key_.hugeBuffers != 0, format, elementOf(attribute.rate, stream), 16 * part);
      }
    }
  }

  ir::Value expand(const ir::Inst& inst, std::span<const ir::Value> args) override {
    if (inst.op == ir::Op::Check) checkAttribute(inst, args);
    return StageBuilder::expand(inst, args);
  }

  /// A stream without bytes may be that of a null buffer, which is defined.
  void checkAttribute(const ir::Inst& inst, std::span<const ir::Value> args) {
    const spirv::Site& site = shader_.checks.sites[spirv::CheckOp::decode(inst.imm).site];
    const uint32_t location = site.number / 4;
    if (site.role != spirv::Role::Attribute || location >= kMaxVertexAttributes) return;
    const VertexKey::Attribute& attribute = key_.attributes[location];
    if (attribute.format == 0) return;
    const auto earlier = std::count_if(key_.attributes.begin(), key_.attributes.begin() + location,
                                       [](const VertexKey::Attribute& other) { return other.format != 0; });
    const Fields stream = constants_.follow(offsetof(DrawConstants, attributes)).at(earlier * sizeof(AttributeStream));
    const U32 element = elementOf(attribute.rate, stream);
    const U32 count = countElements(stream, key_.hugeBuffers != 0, allFormats()[attribute.format]);
    expandResource_.reportIf((element >= count) & (stream.get<ir::U64>(offsetof(AttributeStream, size)) != 0), inst,
                             args, {element, count});
  }

  U32 elementOf(AttributeRate rate, const Fields& stream) const {
    if (rate == AttributeRate::Vertex) return vertexIndex_;
    const U32 base = constants_.get(offsetof(DrawConstants, baseInstance));
    if (rate == AttributeRate::Instance) return base + instance_;
    const U32 divisor = stream.get(offsetof(AttributeStream, divisor));
    return base + select(divisor == 0, U32(0), instance_ / divisor);
  }

  U32 input(uint32_t index, std::optional<U32> /*vertex*/) override {
    switch (index) {
      case slot::kVertexIndex: return vertexIndex_;
      case slot::kInstanceIndex: return constants_.get(offsetof(DrawConstants, baseInstance)) + instance_;
      case slot::kBaseVertex: return constants_.get(offsetof(DrawConstants, baseVertex));
      case slot::kBaseInstance: return constants_.get(offsetof(DrawConstants, baseInstance));
      case slot::kDrawIndex: return constants_.get(offsetof(DrawConstants, drawIndex));

      default: return index < slot::kPatch ? attributes_[index / 4][index % 4] : U32(0);
    }
  }

  const VertexKey& key_;
  U32 vertexIndex_;
  U32 instance_;
  std::array<Texel, kMaxVertexAttributes> attributes_;
};

}  // namespace

uint32_t locationsOf(VkFormat format) { return formatOf(format).bytes > 16 ? 2 : 1; }

ir::Function buildVertexKernel(const StageSource& source, const VertexKey& key, const OutputLayout& outputs) {
  return VertexBuilder(source, key).build(outputs);
}

}  // namespace pumice::rast
