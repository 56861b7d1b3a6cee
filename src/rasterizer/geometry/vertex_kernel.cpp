#include "rasterizer/geometry/vertex_kernel.hpp"

#include "compiler/spirv/shader.hpp"
#include "rasterizer/formats/texel.hpp"
#include "rasterizer/geometry/draw_constants.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

/// An element that does not lie wholly in its buffer reads as zeros.
Texel fetchElement(const Fields& stream, const Format& format, U32 element, uint32_t firstByte) {
  const U32 size = stream.get(offsetof(AttributeStream, size));
  const U32 stride = stream.get(offsetof(AttributeStream, stride));
  const U32 count = select(size < format.bytes, U32(0), min((size - format.bytes) / stride, U32(~1U)) + 1);
  const Bool inBounds = element < count;
  const ir::Address address{stream.pointer(offsetof(AttributeStream, data)),
                            select(inBounds, element * stride, U32(0)) + firstByte, ir::kReadOnly | ir::kAnyLane};

  PackedTexel packed;
  const bool isWide = format.channels[0].bits == 64;
  if (isWide) {
    for (uint32_t i = 0; i < 4 && firstByte + 4 * i < format.bytes; ++i) {
      packed.words[i] = ir::load<U32>(stream.b, address + 4 * i);
    }
  } else {
    packed = loadTexel(stream.b, format, address);
  }
  for (uint32_t i = 0; i < std::min(wordsOf(format), 4U); ++i)
    packed.words[i] = select(inBounds, packed.words[i], U32(0));
  return isWide ? packed.words : decodeTexel(format, packed);
}

class VertexBuilder {
 public:
  VertexBuilder(ir::Builder& b, const spirv::Shader& shader, const ShaderResources& resources, const VertexKey& key)
      : b_(b),
        shader_(shader),
        key_(key),
        constants_(Fields::constants(b)),
        work_(Fields::work(b)),
        expandResource_(b, resources, key.resources, constants_.pointer(offsetof(DrawConstants, bindings))) {}

  void build(const OutputLayout& layout) {
    const U32 count = work_.get(offsetof(VertexWork, count));
    const bool padsFreely = !shader_.interface.usesStores && !shader_.interface.usesSubgroups;
    forRange(b_, 0, count, b_.lanes(), [&](U32 first) {
      const U32 index = first + laneId(b_);
      when(padsFreely ? Bool(true) : index < count, [&] {
        vertexIndex_ = work_.follow(offsetof(VertexWork, vertexIndices)).indexed(index * 4).get(0);
        instance_ = work_.follow(offsetof(VertexWork, instances)).indexed(index * 4).get(0);
        fetchAttributes();
        b_.inlineFunction(shader_.function,
                          [&](const ir::Inst& inst, std::span<const Value> args) { return expand(inst, args); });
        storeVertex(layout, outputs_, work_.at(offsetof(VertexWork, store)), index);
      });
    });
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
        attributes_[location + part] = fetchElement(stream, format, elementOf(attribute.rate, stream), 16 * part);
      }
    }
  }

  U32 elementOf(AttributeRate rate, const Fields& stream) const {
    if (rate == AttributeRate::Vertex) return vertexIndex_;
    const U32 base = constants_.get(offsetof(DrawConstants, baseInstance));
    if (rate == AttributeRate::Instance) return base + instance_;
    const U32 divisor = stream.get(offsetof(AttributeStream, divisor));
    return base + select(divisor == 0, U32(0), instance_ / divisor);
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args) {
    switch (inst.op) {
      case ir::Op::Input: return input(static_cast<uint32_t>(inst.imm)).in(b_);
      case ir::Op::Output: outputs_[inst.imm] = U32(b_, args[0]); return args[0];
      default: return expandResource_(inst, args);
    }
  }

  U32 input(uint32_t index) const {
    switch (index) {
      case slot::kVertexIndex: return vertexIndex_;
      case slot::kInstanceIndex: return constants_.get(offsetof(DrawConstants, baseInstance)) + instance_;
      case slot::kBaseVertex: return constants_.get(offsetof(DrawConstants, baseVertex));
      case slot::kBaseInstance: return constants_.get(offsetof(DrawConstants, baseInstance));
      case slot::kDrawIndex: return constants_.get(offsetof(DrawConstants, drawIndex));
      case slot::kViewIndex: return work_.get(offsetof(VertexWork, view));
      default: return index < slot::kPatch ? attributes_[index / 4][index % 4] : U32(0);
    }
  }

  ir::Builder& b_;
  const spirv::Shader& shader_;
  const VertexKey& key_;
  Fields constants_;
  Fields work_;
  ResourceExpander expandResource_;
  U32 vertexIndex_;
  U32 instance_;
  std::array<Texel, kMaxVertexAttributes> attributes_;
  StageOutputs outputs_;
};

}  // namespace

uint32_t locationsOf(VkFormat format) { return formatOf(format).bytes > 16 ? 2 : 1; }

ir::Function buildVertexKernel(const spirv::Shader& shader, const ShaderResources& resources,
                               const OutputLayout& layout, const VertexKey& key, uint32_t lanes) {
  ir::Builder b(lanes);
  b.reserve(shader.function.size() + 256);
  VertexBuilder(b, shader, resources, key).build(layout);
  return b.finish();
}

}  // namespace pumice::rast
