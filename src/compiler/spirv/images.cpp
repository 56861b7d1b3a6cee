// Image instructions, brought to the one form that image_op.hpp describes.
#include "compiler/spirv/images.hpp"

#include <algorithm>

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/stage_io.hpp"
#include "compiler/spirv/translate.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {

struct TexelPointer {
  Item image;
  Item coordinate;
  Item sample;
};

namespace {

using Texel = std::array<U32, 4>;

ImageDim dimOf(uint32_t dim) {
  switch (dim) {
    case spv::Dim1D: return ImageDim::k1D;
    case spv::Dim2D: return ImageDim::k2D;
    case spv::Dim3D: return ImageDim::k3D;
    case spv::DimCube: return ImageDim::kCube;
    case spv::DimBuffer: return ImageDim::kBuffer;
    case spv::DimSubpassData: return ImageDim::kAttachment;
    default: fail("the image's dimensionality is not supported");
  }
}

/// A float as a 32-bit float, or an integer as a 32-bit integer.
U32 wordOf(const Object& object, uint32_t index, bool isSigned = true) {
  const Type& type = object.type();
  return U32(type.isFloat ? convertFloat(object[index], 32) : convertInteger(object[index], type.bits, 32, isSigned));
}

bool looksUniform(const ir::Function& function, ir::Value value, uint32_t& budget) {
  const ir::Inst& inst = function[value];
  if (inst.op == ir::Op::Const || inst.op == ir::Op::PushConstants) return true;
  const bool followsOperands =
      has(inst.op, ir::kAlu) || inst.op == ir::Op::Buffer || inst.op == ir::Op::Result || inst.op == ir::Op::Load;
  if (!followsOperands || budget == 0) return false;
  --budget;
  const auto args = function.args(value);
  return std::all_of(args.begin(), args.end(), [&](ir::Value arg) { return looksUniform(function, arg, budget); });
}

/// Whether a value is the same in all lanes, as far as a short look can prove.
bool isPlainlyUniform(const Context& c, const Operand& value) {
  uint32_t budget = 16;
  return value.builder == nullptr || looksUniform(c.b.function(), static_cast<ir::Value>(value.payload), budget);
}

/// One operation on an image, as it is put together.
class ImageAccess {
 public:
  ImageAccess(Context& c, const Object& image, ImageAction action) : c_(c) {
    const bool hasSampler = image.type().kind == Kind::SampledImage;
    const Type& type = hasSampler ? *image.type().element : image.type();
    if (type.kind != Kind::Image || (samples(action) && !hasSampler))
      fail("its operand is not the right kind of image");
    const Type& channel = c.type(type.definition[2]);
    op_.action = action;
    op_.dim = dimOf(type.definition[3]);
    op_.arrayed = type.definition[5] != 0;
    op_.multisampled = type.definition[6] != 0;
    op_.texel = channel.isFloat ? TexelKind::Float : channel.isSigned ? TexelKind::Signed : TexelKind::Unsigned;
    if (channel.bits == 64) {
      const bool isR64 = action > ImageAction::Fetch && type.definition[8] != spv::ImageFormatUnknown;
      op_.words = isR64 ? TexelWords::Red : TexelWords::Low;
    }
    op_.sampler = op_.image = descriptorOf(image[0], false);
    op_.isVolatile = std::ranges::any_of(c.variables, [&](const Variable* variable) {
      return variable->descriptor == op_.image && variable->isCoherent;
    });
    operands_[kImageElement] = U32(image[1]);
    if (samples(action)) {
      op_.sampler = descriptorOf(image[2], true);
      operands_[kSamplerElement] = U32(image[3]);
    }
  }

  ImageOp& op() { return op_; }
  void set(ImageOperand operand, Id id) { operands_[operand] = wordOf(c_.object(id), 0); }
  void set(ImageOperand operand, U32 value) { operands_[operand] = value; }

  uint32_t axes() const { return axesOf(op_.dim); }

  void setCoordinate(const Object& coordinate, bool projective = false) {
    const uint32_t count = directions();
    for (uint32_t i = 0; i < count; ++i) operands_[kCoordinate + i] = wordOf(coordinate, i);
    const bool hasLayer = op_.arrayed || (op_.dim == ImageDim::kCube && !samples(op_.action));
    if (hasLayer && op_.action != ImageAction::QueryLod) operands_[kLayer] = wordOf(coordinate, count);
    if (projective) project(F32(wordOf(coordinate, count)));
    if (op_.dim == ImageDim::kAttachment) addFragmentPosition();
  }

  /// Reads the optional operands, of which `words` starts with the mask.
  void setOptions(std::span<const uint32_t> words) {
    if (words.empty()) return;
    size_t next = 1;
    const auto take = [&] {
      if (next == words.size()) fail("an image operand is missing");
      return words[next++];
    };
    for (const uint32_t option : SetBits(words[0])) setOption(option, take);
  }

  void write(const Object& texel) {
    const auto runWith = [&](auto word) {
      for (uint32_t i = 0; i < std::min(texel.size(), 4u); ++i) operands_[kTexel + i] = word(i);
      run();
    };
    if (op_.words == TexelWords::Narrow)
      return runWith([&](uint32_t i) { return wordOf(texel, i, op_.texel == TexelKind::Signed); });
    if (texel.type().bits != 64) fail("its texel is not of the image's type");
    if (op_.words == TexelWords::Red) {
      setWords(kTexel, texel[0]);
      run();
      return;
    }
    runWith([&](uint32_t i) { return low32(as<U64>(texel[i])); });
    op_.words = TexelWords::High;
    runWith([&](uint32_t i) { return high32(as<U64>(texel[i])); });
  }

  void setWords(uint32_t first, const Operand& value) {
    const bool isWide = value.type == ir::Type::I64;
    operands_[first] = isWide ? low32(U64(value)) : as<U32>(value);
    if (isWide) operands_[first + 1] = high32(U64(value));
  }

  Texel run() {
    if (!gatherOffsets_) return runForEachDescriptor();
    Texel texel;
    for (uint32_t i = 0; i < texel.size(); ++i) {
      for (uint32_t axis = 0; axis < 2; ++axis) operands_[kOffset + axis] = as<U32>((*gatherOffsets_)[2 * i + axis]);
      texel[i] = runForEachDescriptor()[op_.texel == TexelKind::Residency ? 0 : 3];
    }
    return texel;
  }

  /// A sparse instruction gives a structure of the residency code and the texel.
  Item runForResult(const Type& type) {
    if (type.kind != Kind::Struct) return runForTexel(type);
    if (type.definition.size() != 4) fail("its result is not a residency code and a texel");
    const Object texel = c_.object(runForTexel(c_.type(type.definition[3])));
    op_.texel = TexelKind::Residency;
    const Texel codes = run();
    const U32 code = gatherOffsets_ ? codes[0] | codes[1] | codes[2] | codes[3] : codes[0];
    return generate(c_, type, [&](uint32_t i) -> Operand {
      if (i > texel.size()) fail("its result is not a residency code and a texel");
      return i == 0 ? convertInteger(code, 32, c_.type(type.definition[2]).bits, false) : texel[i - 1];
    });
  }

 private:
  Item runForTexel(const Type& type) {
    const Texel texel = run();
    if (type.scalars > texel.size() || type.bits == 0) fail("its result is not a texel");
    if (op_.words == TexelWords::Low && op_.action != ImageAction::QueryLod) {
      op_.words = TexelWords::High;
      const Texel high = run();
      op_.words = TexelWords::Low;
      return generate(c_, type, [&](uint32_t i) -> Operand { return pack64(texel[i], high[i]); });
    }
    return generate(c_, type, [&](uint32_t i) -> Operand {
      if (op_.words == TexelWords::Red && op_.action == ImageAction::Read)
        return i == 0 ? pack64(texel[0], texel[1]) : i == 3 ? widen(texel[3]) : U64(0);
      if (type.isFloat) return convertFloat(texel[i], type.bits);
      return convertInteger(texel[i], 32, type.bits, op_.texel == TexelKind::Signed);
    });
  }

  static bool samples(ImageAction action) {
    return action == ImageAction::Sample || action == ImageAction::Gather || action == ImageAction::QueryLod;
  }

  uint32_t directions() const { return op_.dim == ImageDim::kCube && samples(op_.action) ? 3 : axes(); }

  uint16_t descriptorOf(const Operand& handle, bool isSampler) const {
    const uint64_t index = handle.constant().value_or(kNone);
    if (index >= c_.shader.descriptors.size()) fail("which image or sampler variable it uses is not known");
    const DescriptorKind kind = c_.shader.descriptors[index].kind;
    const bool fits = isSampler ? kind == DescriptorKind::Sampler || kind == DescriptorKind::CombinedImageSampler
                                : kind > DescriptorKind::Sampler;
    if (!fits) fail("it takes one kind of descriptor for another");
    return static_cast<uint16_t>(index);
  }

  void project(F32 divisor) {
    for (uint32_t i = 0; i < directions(); ++i)
      operands_[kCoordinate + i] = U32(F32(operands_[kCoordinate + i]) / divisor);
    if (op_.compare) operands_[kReference] = U32(F32(operands_[kReference]) / divisor);
  }

  void addFragmentPosition() {
    c_.require(kShadesFragments);
    for (uint32_t i = 0; i < 2; ++i)
      operands_[kCoordinate + i] += U32(truncateToInt(F32(readSlot(c_, slot::kFragCoord + i))));
    operands_[kLayer] = readSlot(c_, slot::kAttachmentLayer);
    op_.arrayed = true;
  }

  void setVector(ImageOperand first, Id id, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) operands_[first + i] = wordOf(c_.object(id), i);
  }

  void setOption(int option, FunctionRef<Id()> take) {
    switch (option) {
      case spv::ImageOperandsBiasShift:
        if (op_.lod == LodMode::Implicit) op_.lod = LodMode::Bias;
        return set(kLod, take());
      case spv::ImageOperandsLodShift: return set(kLod, take());
      case spv::ImageOperandsGradShift:
        op_.lod = LodMode::Gradient;
        setVector(kGradientX, take(), directions());
        return setVector(kGradientY, take(), directions());
      case spv::ImageOperandsConstOffsetShift:
      case spv::ImageOperandsOffsetShift: return setVector(kOffset, take(), axes());
      case spv::ImageOperandsConstOffsetsShift:
      case spv::ImageOperandsOffsetsShift: gatherOffsets_ = c_.object(take()); return;
      case spv::ImageOperandsSampleShift: return set(kSample, take());
      case spv::ImageOperandsMinLodShift: op_.hasMinLod = true; return set(kMinLod, take());
      case spv::ImageOperandsMakeTexelAvailableShift:
      case spv::ImageOperandsMakeTexelVisibleShift: take(); [[fallthrough]];
      case spv::ImageOperandsVolatileTexelShift: op_.isVolatile = true; return;
      case spv::ImageOperandsSignExtendShift: op_.texel = TexelKind::Signed; return;
      case spv::ImageOperandsZeroExtendShift: op_.texel = TexelKind::Unsigned; return;
      case spv::ImageOperandsNonPrivateTexelShift:
      case spv::ImageOperandsNontemporalShift: return;
      default: fail("image operand ", option, " is not supported");
    }
  }

  Texel emit(U32 imageElement, U32 samplerElement) {
    std::array<ir::Value, kImageOperandCount> args{};
    args.fill(c_.b.constant(ir::Type::I32, 0));
    for (size_t i = kCoordinate; i < args.size(); ++i) {
      if (operands_[i].builder != nullptr || operands_[i].payload != 0) args[i] = operands_[i].in(c_.b);
    }
    args[kImageElement] = imageElement.in(c_.b);
    args[kSamplerElement] = samplerElement.in(c_.b);
    const bool onlyWrites = op_.action == ImageAction::Write;
    const ir::Op opcode = onlyWrites || op_.action == ImageAction::Atomic ? ir::Op::ImageWrite : ir::Op::ImageRead;
    ir::Value tuple = ir::kNoValue;
    const auto perform = [&] {
      tuple = c_.b.emit(opcode, onlyWrites ? ir::Type::Void : ir::Type::Tuple, args, op_.encode());
    };
    c_.sites ? checkImageOperation(c_, op_, args, perform) : perform();
    Texel texel;
    for (uint32_t i = 0; i < texel.size() && !onlyWrites; ++i) {
      texel[i] = {c_.b, c_.b.emit(ir::Op::Result, ir::Type::I32, {tuple}, i)};
    }
    return texel;
  }

  /// NonUniform is often left out where it is needed, so only what is plainly uniform is trusted to be.
  Texel runForEachDescriptor() {
    const U32 image = operands_[kImageElement];
    const U32 sampler = operands_[kSamplerElement];
    if (isPlainlyUniform(c_, image) && isPlainlyUniform(c_, sampler)) return emit(image, sampler);
    const auto forEach = [&](U32 element, FunctionRef<void(U32)> body) {
      isPlainlyUniform(c_, element) ? body(element) : forEachDistinct(c_.b, element, body);
    };
    const bool isCombined = image.in(c_.b) == sampler.in(c_.b);
    Texel texel;
    forEach(image, [&](U32 imageElement) {
      if (isCombined) {
        texel = emit(imageElement, imageElement);
      } else {
        forEach(sampler, [&](U32 samplerElement) { texel = emit(imageElement, samplerElement); });
      }
    });
    return texel;
  }

  Context& c_;
  ImageOp op_;
  std::array<U32, kImageOperandCount> operands_;
  std::optional<Object> gatherOffsets_;
};

enum SampleForm : uint8_t { kImplicit = 1, kCompare = 2, kProjective = 4 };

Item sample(Context& c, Instruction inst, uint32_t form) {
  ImageAccess access(c, c.object(inst[3]), ImageAction::Sample);
  if ((form & kImplicit) != 0 && c.hasDerivatives) access.op().lod = LodMode::Implicit;
  access.op().compare = (form & kCompare) != 0;
  if (access.op().compare) access.set(kReference, inst[5]);
  access.setCoordinate(c.object(inst[4]), (form & kProjective) != 0);
  access.setOptions(inst.from(access.op().compare ? 6 : 5));
  return access.runForResult(c.type(inst[1]));
}

Item gatherTexels(Context& c, Instruction inst) {
  ImageAccess access(c, c.object(inst[3]), ImageAction::Gather);
  access.op().compare = inst.op() == spv::OpImageDrefGather || inst.op() == spv::OpImageSparseDrefGather;
  if (access.op().compare) {
    access.set(kReference, inst[5]);
  } else {
    access.op().component = c.constantValue(inst[5]) & 3;
  }
  access.setCoordinate(c.object(inst[4]));
  access.setOptions(inst.from(6));
  return access.runForResult(c.type(inst[1]));
}

Item read(Context& c, Instruction inst, ImageAction action) {
  ImageAccess access(c, c.object(inst[3]), action);
  if (action == ImageAction::QueryLod) {
    c.requireDerivatives();
    access.op().lod = LodMode::Implicit;
  }
  access.setCoordinate(c.object(inst[4]));
  access.setOptions(inst.from(5));
  return access.runForResult(c.type(inst[1]));
}

Item write(Context& c, Instruction inst) {
  ImageAccess access(c, c.object(inst[1]), ImageAction::Write);
  access.setCoordinate(c.object(inst[2]));
  access.setOptions(inst.from(4));
  access.write(c.object(inst[3]));
  return {};
}

Item query(Context& c, Instruction inst, ImageAction action) {
  ImageAccess access(c, c.object(inst[3]), action);
  if (inst.op() == spv::OpImageQuerySizeLod) access.set(kLod, inst[4]);
  const Texel answer = access.run();
  const uint32_t bits = c.type(inst[1]).bits;
  return generate(c, inst,
                  [&](uint32_t i) { return convertInteger(answer[i < access.axes() ? i : 3], 32, bits, false); });
}

Item combine(Context& c, Instruction inst) {
  const Object image = c.object(inst[3]);
  const Object sampler = c.object(inst[4]);
  return generate(c, inst, [&](uint32_t i) { return i < 2 ? image[i] : sampler[i - 2]; });
}

}  // namespace

Item texelPointer(Context& c, Instruction inst) {
  const TexelPointer& texel =
      c.scratch.make<TexelPointer>({loadFrom(c, derefOf(c, inst[3])), c.item(inst[4]), c.item(inst[5])});
  const Type& type = c.type(inst[1]);
  return {&type, nullptr,
          &c.scratch.make<Deref>({.space = Space::Texel, .type = &pointeeOf(c, type), .texel = &texel})};
}

Operand accessTexel(Context& c, const Deref& deref, ImageAction action, ir::AtomicOp atomic, const Operand& value,
                    const Operand& comparator) {
  const TexelPointer& texel = *deref.texel;
  ImageAccess access(c, c.object(texel.image), action);
  access.op().atomic = atomic;
  access.op().order = deref.order;
  access.op().isVolatile = true;
  if (access.op().words == TexelWords::Low) access.op().words = TexelWords::Red;
  access.setCoordinate(c.object(texel.coordinate));
  if (access.op().multisampled) access.set(kSample, asIndex(c.object(texel.sample)));
  access.setWords(kTexel, value);
  if (atomic == ir::AtomicOp::CompareExchange) access.setWords(kTexel + 2, comparator);
  const Texel old = access.run();
  return access.op().words == TexelWords::Red ? Operand(pack64(old[0], old[1])) : Operand(old[0]);
}

Item translateImage(Context& c, Instruction inst) {
  switch (inst.op()) {
    case spv::OpSampledImage: return combine(c, inst);
    case spv::OpImage: return generate(c, inst, [&](uint32_t i) { return c.object(inst[3])[i]; });
    case spv::OpImageSparseSampleImplicitLod:
    case spv::OpImageSampleImplicitLod: return sample(c, inst, kImplicit);
    case spv::OpImageSparseSampleExplicitLod:
    case spv::OpImageSampleExplicitLod: return sample(c, inst, 0);
    case spv::OpImageSparseSampleDrefImplicitLod:
    case spv::OpImageSampleDrefImplicitLod: return sample(c, inst, kCompare | kImplicit);
    case spv::OpImageSparseSampleDrefExplicitLod:
    case spv::OpImageSampleDrefExplicitLod: return sample(c, inst, kCompare);
    case spv::OpImageSampleProjImplicitLod: return sample(c, inst, kProjective | kImplicit);
    case spv::OpImageSampleProjExplicitLod: return sample(c, inst, kProjective);
    case spv::OpImageSampleProjDrefImplicitLod: return sample(c, inst, kProjective | kCompare | kImplicit);
    case spv::OpImageSampleProjDrefExplicitLod: return sample(c, inst, kProjective | kCompare);
    case spv::OpImageSparseGather:
    case spv::OpImageGather:
    case spv::OpImageSparseDrefGather:
    case spv::OpImageDrefGather: return gatherTexels(c, inst);
    case spv::OpImageSparseFetch:
    case spv::OpImageFetch: return read(c, inst, ImageAction::Fetch);
    case spv::OpImageSparseRead:
    case spv::OpImageRead: return read(c, inst, ImageAction::Read);
    case spv::OpImageQueryLod: return read(c, inst, ImageAction::QueryLod);
    case spv::OpImageSparseTexelsResident:
      return generate(c, inst, [&](uint32_t /*i*/) { return wordOf(c.object(inst[3]), 0) == 0; });
    case spv::OpImageWrite: return write(c, inst);
    case spv::OpImageQuerySizeLod:
    case spv::OpImageQuerySize: return query(c, inst, ImageAction::QuerySize);
    case spv::OpImageQueryLevels: return query(c, inst, ImageAction::QueryLevels);
    case spv::OpImageQuerySamples: return query(c, inst, ImageAction::QuerySamples);
    default: unsupported();
  }
}

}  // namespace pumice::spirv
