#include "rasterizer/tiles/fragment_kernel.hpp"

#include <cassert>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/images/descriptors.hpp"
#include "rasterizer/tiles/fragment_coverage.hpp"
#include "rasterizer/tiles/interpolation.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::F32;
using ir::I32;
using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

/// What stays the same throughout a kernel.
struct KernelContext {
  ir::Builder& b;
  const spirv::Shader& shader;
  const SlotLayout& varyings;
  const FragmentKey& key;
  Fields state;
  Fields work;
  const ResourceExpander& expandResource;
  ir::Variable<U32> samplesPassed;
  /// These are interpolated once, before the shader. That is exact, as no input changes while the shader runs.
  std::set<uint32_t> inputsInLoops;
};

/// One run of the shader: for all the samples of each lane's fragment, or for one of them.
class Invocation {
 public:
  Invocation(const KernelContext& context, const StampVector& stamps, std::optional<U32> sample)
      : context_(context),
        b_(context.b),
        key_(context.key),
        interface_(context.shader.interface),
        sample_(sample),
        triangle_(TriangleFields::in(b_, context.work.pointer(offsetof(FragmentWork, heap)), stamps.stamp.get(0))),
        interpolator_(triangle_, context.varyings),
        coverage_(key_, context.state, context.work, stamps, triangle_, sample),
        centre_(coverage_.centre()),
        demoted_(b_, false) {}

  void build() {
    if (key_.testsFirst) runTests();
    const bool mayBeEmpty = key_.testsFirst || sample_.has_value();
    when(mayBeEmpty ? anyMay(anyCovered()) : Bool(true), [&] {
      runShader();
      applyShaderCoverage();
      when(interface_.usesDiscard ? anyMay(anyCovered()) : Bool(true), [&] {
        if (!key_.testsFirst) runTests();
        writeColors();
      });
    });
  }

 private:
  Bool anyCovered() const { return coverage_.anyAlive(); }
  Bool isHelper() const { return demoted_.get() | !anyCovered(); }
  bool writes(uint32_t index) const { return interface_.outputs[index]; }

  ScreenOffset offsetOfSample(U32 sample) const { return coverage_.offsetOfSample(sample); }
  F32 depthOfSample(const ScreenOffset& centre, U32 sample) const {
    const F32 depth = triangle_.depthAt(centre);
    return key_.planes.samples == 1 ? depth : depth + triangle_.depthChange(offsetOfSample(sample));
  }
  U32 outputAt(const PixelVector& pixels, uint32_t index) const { return coverage_.spread(outputs_[index], pixels); }

  void runTests() {
    const bool exports = !key_.testsFirst;
    for (PixelVector& part : coverage_.parts()) {
      for (TestedSample& sample : part.alive) {
        sample.depth = exports && writes(slot::kFragDepth) ? F32(outputAt(part, slot::kFragDepth))
                                                           : depthOfSample(part.centre, sample.index);
        if (exports && writes(slot::kStencilRef)) sample.stencilReference = outputAt(part, slot::kStencilRef);
        sample.covered =
            testDepthAndStencil(key_.tests, key_.planes.samples, context_.state, triangle_, part.pixels, sample);
        if (key_.tests.countsSamples) {
          context_.samplesPassed.set(context_.samplesPassed.get() + countLanes(b_, sample.covered));
        }
      }
    }
  }

  void runShader() {
    position_ = interpolator_.locate(sample_ ? centre_ + offsetOfSample(*sample_) : centre_);
    const bool hasOnePosition = (key_.planes.samples == 1 && !key_.coarse) || key_.allInputsAtSample;
    middle_ = hasOnePosition ? position_ : interpolator_.locate(centre_);
    centroid_ = hasOnePosition ? position_ : interpolator_.locate(centre_ + coverage_.centroidOffset());
    for (const uint32_t index : context_.inputsInLoops) earlyInputs_.emplace(index, input(index));
    const auto inlineShader = [&] {
      b_.inlineFunction(context_.shader.function,
                        [&](const ir::Inst& inst, std::span<const Value> args) { return expand(inst, args); });
    };
    // Helpers' atomics give no result, so a loop that waits on one is safer without helpers that serve nothing.
    if (!interface_.usesStores || interface_.observes.readsLanes()) {
      inlineShader();
      return;
    }
    std::vector<std::pair<uint32_t, ir::Variable<U32>>> results;
    for (uint32_t i = 0; i < slot::kCount; ++i) {
      if (writes(i)) results.emplace_back(i, ir::Variable<U32>(b_));
    }
    when(anyCovered(), [&] {
      inlineShader();
      for (const auto& result : results) result.second.set(outputs_[result.first]);
    });
    for (const auto& result : results) outputs_[result.first] = result.second.get();
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args) {
    const auto index = static_cast<uint32_t>(inst.imm);
    const auto at = [&](const ScreenOffset& offset) { return varying(index, interpolator_.locate(centre_ + offset)); };
    switch (inst.op) {
      case ir::Op::Input:
        if (!args.empty()) return inputAtVertex(index, U32(b_, args[0])).in(b_);
        return (earlyInputs_.contains(index) ? earlyInputs_.at(index) : input(index)).in(b_);
      case ir::Op::InputAtCentroid: return varying(index, centroid_).in(b_);
      case ir::Op::InputAtSample: return at(offsetOfSample(U32(b_, args[0]))).in(b_);
      case ir::Op::InputAtOffset: return at({F32(b_, args[0]) * kSubPixels, F32(b_, args[1]) * kSubPixels}).in(b_);
      case ir::Op::Output: outputs_[index] = U32(b_, args[0]); return args[0];
      case ir::Op::Demote: demoted_.set(true); return b_.undef(ir::Type::I32);
      case ir::Op::IsHelper: return isHelper().in(b_);
      case ir::Op::ImageRead: return readImage(inst, args);
      case ir::Op::Check: return isOfUnusedColor(inst) ? b_.undef(ir::Type::I32) : context_.expandResource(inst, args);
      case ir::Op::Store:
      case ir::Op::Atomic:
      case ir::Op::ImageWrite: return expandEffect(inst, args);
      default: return context_.expandResource(inst, args);
    }
  }

  /// Whether a Check is about a component of an output that no attachment takes.
  bool isOfUnusedColor(const ir::Inst& inst) const {
    const spirv::Site& site = context_.shader.checks.sites[spirv::CheckOp::decode(inst.imm).site];
    if ((site.flags & spirv::kIsOutput) == 0 || site.number >= slot::kPatch) return false;
    const uint32_t component = site.number % 4;
    for (uint32_t attachment = 0; attachment < kMaxColorAttachments; ++attachment) {
      const auto& color = key_.colors[attachment];
      if (color.location == site.number / 4 && (color.writeMask >> component & 1) != 0 &&
          allFormats()[key_.planes.colorFormats[attachment]].hasChannel(component))
        return false;
    }
    return true;
  }

  Value readImage(const ir::Inst& inst, std::span<const Value> args) const {
    const auto op = spirv::ImageOp::decode(inst.imm);
    if (op.dim != spirv::ImageDim::kAttachment || op.action != spirv::ImageAction::Read)
      return context_.expandResource(inst, args);
    std::vector<Value> operands(args.begin(), args.end());
    if (key_.coarse) {
      // The pixel at the fragment's centre may lie beyond the attachment, which its first does not.
      operands[spirv::kCoordinate] = coverage_.x().in(b_);
      operands[spirv::kCoordinate + 1] = coverage_.y().in(b_);
    }
    if (key_.reads.attachments == 0) return context_.expandResource(inst, operands);

    const ir::Address descriptor =
        context_.expandResource.imageDescriptor(op.image, U32(b_, args[spirv::kImageElement]));
    const AttachmentRead read{op, ir::load<ir::Pointer>(b_, descriptor + offsetof(ImageDescriptor, data)),
                              U32(b_, args[spirv::kSample])};
    const Texel texel = readInOrder(key_.reads, key_.planes, context_.state, coverage_.firstPixels(), read, [&] {
      const Value tuple = context_.expandResource(inst, operands);
      Texel words;
      for (size_t i = 0; i < words.size(); ++i) words[i] = U32(b_, b_.emit(ir::Op::Result, ir::Type::I32, {tuple}, i));
      return words;
    });
    return b_.emit(ir::Op::Tuple, ir::Type::Tuple,
                   {texel[0].in(b_), texel[1].in(b_), texel[2].in(b_), texel[3].in(b_)});
  }

  /// Keeps helpers from writing to memory.
  Value expandEffect(const ir::Inst& inst, std::span<const Value> args) {
    const bool isTuple = inst.type == ir::Type::Tuple;
    const ir::Type type = isTuple ? ir::Type::I32 : inst.type;
    std::vector<Value> results(isTuple ? 4 : type != ir::Type::Void ? 1 : 0);
    for (Value& variable : results) {
      variable = b_.declare(type);
      b_.set(variable, b_.constant(type, 0));
    }
    when(!isHelper(), [&] {
      Value result = context_.expandResource(inst, args);
      if (result == ir::kNoValue) result = b_.emit(inst.op, inst.type, args, inst.imm, inst.flags);
      for (size_t i = 0; i < results.size(); ++i) {
        b_.set(results[i], isTuple ? b_.emit(ir::Op::Result, type, {result}, i) : result);
      }
    });
    for (Value& variable : results) variable = b_.get(variable);
    if (isTuple) return b_.emit(ir::Op::Tuple, ir::Type::Tuple, results);
    return results.empty() ? b_.undef(ir::Type::I32) : results[0];
  }

  U32 inputAtVertex(uint32_t index, U32 vertex) const {
    return context_.varyings.has(index) ? valueAtVertex(interpolator_, key_.vertexOrder, index, vertex) : 0;
  }

  U32 varying(uint32_t index, const Barycentrics& at) const {
    if (slot::isBarycentric(index)) return U32(barycentricWeight(interpolator_, key_.vertexOrder, index, at));
    if (!context_.varyings.has(index)) return 0;
    const uint32_t flags = interface_.interpolation[index];
    const bool isInteger = index == slot::kLayer || index == slot::kViewportIndex || index == slot::kPrimitiveId;
    if (isInteger || (flags & spirv::kFlat) != 0) return interpolator_.flat(index);
    return U32(interpolator_.interpolate(index, at, (flags & spirv::kNoPerspective) == 0));
  }

  U32 input(uint32_t index) const {
    const ScreenOffset offset = sample_ ? offsetOfSample(*sample_) : ScreenOffset();
    const ScreenOffset fromFirstPixel = offset + coverage_.firstPixelToCentre();
    const auto inPixel = [](F32 fromCentre) { return fma(fromCentre, F32(1.0F / kSubPixels), F32(0.5F)); };
    switch (index) {
      case slot::kFragCoord: return U32(toFloat(coverage_.x()) + inPixel(fromFirstPixel.x));
      case slot::kFragCoord + 1: return U32(toFloat(coverage_.y()) + inPixel(fromFirstPixel.y));
      case slot::kFragCoord + 2: return U32(sample_ ? depthOfSample(centre_, *sample_) : triangle_.depthAt(centre_));
      case slot::kFragCoord + 3: return U32(position_.inverseW());
      case slot::kPointCoord:
      case slot::kPointCoord + 1: return U32(position_.weights[index - slot::kPointCoord]);
      case slot::kFrontFacing: return triangle_.flags() & kFrontFacing;
      case slot::kSampleId: return sample_.value_or(0);
      case slot::kSamplePosition: return U32(inPixel(offset.x));
      case slot::kSamplePosition + 1: return U32(inPixel(offset.y));
      case slot::kSampleMask: return coverage_.sampleMask(interface_.postDepthCoverage);
      case slot::kShadingRate: return coverage_.shadingRate();
      case slot::kFullyCovered: return select(coverage_.isFullyCovered(), U32(1), U32(0));
      case slot::kViewIndex: return context_.work.get(offsetof(FragmentWork, view));
      case slot::kAttachmentLayer: return context_.work.get(offsetof(FragmentWork, layer));
      default: break;
    }
    if (index == slot::kPrimitiveId && !context_.varyings.has(index))
      return triangle_.get(offsetof(Triangle, primitive));
    const uint32_t flags = interface_.interpolation[index];
    if ((flags & spirv::kPerSample) != 0) return varying(index, position_);
    return varying(index, (flags & spirv::kCentroid) != 0 ? centroid_ : middle_);
  }

  void applyShaderCoverage() {
    constexpr uint32_t kAlpha = slot::kGeneric + 3;
    if (key_.smoothLines) {
      const F32 reach = fma(context_.state.real(offsetof(DrawState, lineWidth)), F32(0.5F), F32(0.5F));
      const F32 distance = triangle_.planeAt(offsetof(SmoothLine, distance), centre_);
      outputs_[kAlpha] = U32(F32(outputs_[kAlpha]) * clamp(reach - abs(distance), F32(0.0F), F32(1.0F)));
    }
    for (PixelVector& part : coverage_.parts()) {
      for (TestedSample& sample : part.alive) {
        if (interface_.usesDiscard) sample.covered &= !coverage_.spread(demoted_.get(), part);
        if (writes(slot::kSampleMask))
          sample.covered &= (outputAt(part, slot::kSampleMask) >> coverage_.bitInMask(sample.index) & 1) != 0;
        if (key_.alphaToCoverage) {
          sample.covered &= F32(outputAt(part, kAlpha)) * key_.planes.samples >= toFloat(I32(sample.index)) + 0.5F;
        }
      }
    }
  }

  Texel outputColor(uint32_t firstSlot, const Format& format) const {
    Texel texel;
    for (uint32_t i = 0; i < 4; ++i) texel[i] = outputs_[firstSlot + i];
    if (!writes(firstSlot + 3) || (key_.alphaToOne && !format.isInteger())) texel[3] = oneOf(format);
    return texel;
  }

  void writeColors() {
    for (uint32_t attachment = 0; attachment < kMaxColorAttachments; ++attachment) {
      if (key_.colors[attachment].writeMask == 0) continue;
      const Format& format = allFormats()[key_.planes.colorFormats[attachment]];
      const uint32_t location = key_.colors[attachment].location;
      const FragmentColor color{outputColor(slot::kGeneric + 4 * location, format),
                                outputColor(slot::kSecondColor + 4 * (location % spirv::kMaxDualSources), format)};
      for (const PixelVector& part : coverage_.parts()) {
        const auto toPixels = [&](U32 value) { return coverage_.spread(value, part); };
        for (const TestedSample& sample : part.alive) {
          writeColor(key_.colors[attachment], format, context_.state, color, toPixels, part.pixels,
                     sample.index * wordsOf(format) + key_.planes.firstPlane(attachment), sample.covered);
        }
      }
    }
  }

  const KernelContext& context_;
  ir::Builder& b_;
  const FragmentKey& key_;
  const spirv::Interface& interface_;
  std::optional<U32> sample_;
  TriangleFields triangle_;
  Interpolator interpolator_;
  FragmentCoverage coverage_;
  ScreenOffset centre_;
  ir::Variable<Bool> demoted_;
  Barycentrics position_;  ///< Of its sample, or else of the fragment's centre.
  Barycentrics middle_;    ///< For inputs with neither Sample nor Centroid.
  Barycentrics centroid_;
  std::map<uint32_t, U32> earlyInputs_;
  std::array<U32, slot::kCount> outputs_;
};

/// Runs `body` at least once, in a loop that is never unrolled.
void countTo(ir::Builder& b, U32 first, U32 limit, uint32_t step, FunctionRef<void(U32)> body) {
  const auto round = [&](U32 current) {
    body(current);
    return current + step < limit;
  };
  repeat(b, first, step, round);
}

/// Where a block takes two vectors, fibers in lockstep have a half each. They then share all work on its triangle.
void forEachVector(const KernelContext& context, FunctionRef<void(const StampVector&)> body) {
  ir::Builder& b = context.b;
  const FragmentKey& key = context.key;
  const uint32_t pixelsOfStamp = key.packed ? 4 : kBlockPixels;
  const uint32_t stampBytes = StampLayout::of(key.planes.samples).bytes;
  const uint32_t vectorBytes = std::max(b.lanes() / pixelsOfStamp, 1U) * stampBytes;
  const bool splitsBlocks = pixelsOfStamp > b.lanes();
  const Interleaving interleaving = key.interleaving;
  const uint32_t turnBytes = vectorBytes * (splitsBlocks ? 1 : interleaving.twins());
  const U32 limit = context.work.get(offsetof(FragmentWork, stampBytes));
  const U32 start = interleaving.turn(b) * turnBytes;
  const auto round = [&](U32 offset) {
    const U32 own = offset + (splitsBlocks ? U32(0) : interleaving.twin(b) * vectorBytes);
    const Fields stamp =
        context.work.follow(offsetof(FragmentWork, stamps)).indexed(own + laneId(b) / pixelsOfStamp * stampBytes);
    const U32 first = stamp.get(StampLayout::kPixelOffset) & (kTilePixels - pixelsOfStamp);
    const auto shade = [&](U32 part) { body({stamp, first, part, laneId(b) % pixelsOfStamp}); };
    if (!splitsBlocks) return shade(0);
    interleaving.paired ? shade(interleaving.twin(b) * b.lanes()) : countTo(b, 0, kBlockPixels, b.lanes(), shade);
  };
  when(start.constant() ? Bool(true) : start < limit,
       [&] { countTo(b, start, limit, turnBytes * interleaving.turns, round); });
}

std::set<uint32_t> findInputsInLoops(const ir::Function& function) {
  std::set<uint32_t> slots;
  Value loopEnd = 0;
  for (Value value = 0; value < function.size(); ++value) {
    if (function[value].op == ir::Op::Loop) loopEnd = std::max(loopEnd, function.endOf(value));
    if (function[value].op == ir::Op::Input && function[value].argCount == 0 && value < loopEnd)
      slots.insert(static_cast<uint32_t>(function[value].imm));
  }
  return slots;
}

}  // namespace

ir::Function buildFragmentKernel(const spirv::Shader& shader, const ShaderResources& resources,
                                 const SlotLayout& varyings, const FragmentKey& key, uint32_t lanes) {
  const bool interleaves = key.interleaving != Interleaving();
  assert(!(interleaves && key.tests.countsSamples));
  ir::Builder b(lanes);
  b.reserve(shader.function.size() + 512);
  const Fields constants = Fields::constants(b);
  const Fields work = Fields::work(b);
  const ResourceExpander expandResource(b, resources, key.resources,
                                        constants.pointer(offsetof(DrawConstants, bindings)),
                                        !key.packed   ? Effort::OneTriangle
                                        : interleaves ? Effort::Hot
                                                      : Effort::Least,
                                        TraverseExpander(key.interleaving.turns > 1));
  const KernelContext context{b,
                              shader,
                              varyings,
                              key,
                              constants.follow(offsetof(DrawConstants, state)),
                              work,
                              expandResource,
                              {b, 0},
                              findInputsInLoops(shader.function)};

  forEachVector(context, [&](const StampVector& stamps) {
    if (key.perSample) {
      countTo(b, 0, key.planes.samples, 1, [&](U32 sample) { Invocation(context, stamps, sample).build(); });
    } else {
      Invocation(context, stamps, std::nullopt).build();
    }
  });
  if (key.tests.countsSamples) work.set(offsetof(FragmentWork, samplesPassed), context.samplesPassed.get());
  return b.finish();
}

}  // namespace pumice::rast
