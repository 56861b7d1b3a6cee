// From the Location, Component, BuiltIn and transform feedback decorations of a variable to the slots of its scalars.
#include "compiler/spirv/stage_io.hpp"
#include "util/bits.hpp"

namespace pumice::spirv {
namespace {

struct SlotRange {
  uint32_t first = kNone;
  uint32_t count = 0;
};

/// Empty for the built-ins that are derived.
SlotRange slotsOf(uint32_t builtIn) {
  switch (builtIn) {
    case spv::BuiltInPosition: return {slot::kPosition, 4};
    case spv::BuiltInPointSize: return {slot::kPointSize, 1};
    case spv::BuiltInClipDistance: return {slot::kClipDistance, kMaxDistances};
    case spv::BuiltInCullDistance: return {slot::kCullDistance, kMaxDistances};
    case spv::BuiltInLayer: return {slot::kLayer, 1};
    case spv::BuiltInViewportIndex: return {slot::kViewportIndex, 1};
    case spv::BuiltInPrimitiveId: return {slot::kPrimitiveId, 1};
    case spv::BuiltInViewIndex: return {slot::kViewIndex, 1};
    case spv::BuiltInPrimitiveShadingRateKHR: return {slot::kPrimitiveShadingRate, 1};
    case spv::BuiltInVertexIndex: return {slot::kVertexIndex, 1};
    case spv::BuiltInInstanceIndex: return {slot::kInstanceIndex, 1};
    case spv::BuiltInBaseVertex: return {slot::kBaseVertex, 1};
    case spv::BuiltInBaseInstance: return {slot::kBaseInstance, 1};
    case spv::BuiltInDrawIndex: return {slot::kDrawIndex, 1};
    case spv::BuiltInInvocationId: return {slot::kInvocationId, 1};
    case spv::BuiltInPatchVertices: return {slot::kPatchVertices, 1};
    case spv::BuiltInTessLevelOuter: return {slot::kTessLevelOuter, 4};
    case spv::BuiltInTessLevelInner: return {slot::kTessLevelInner, 2};
    case spv::BuiltInTessCoord: return {slot::kTessCoord, 3};
    case spv::BuiltInFragCoord: return {slot::kFragCoord, 4};
    case spv::BuiltInPointCoord: return {slot::kPointCoord, 2};
    case spv::BuiltInFrontFacing: return {slot::kFrontFacing, 1};
    case spv::BuiltInSampleId: return {slot::kSampleId, 1};
    case spv::BuiltInSamplePosition: return {slot::kSamplePosition, 2};
    case spv::BuiltInSampleMask: return {slot::kSampleMask, 1};
    case spv::BuiltInBaryCoordKHR: return {slot::kBarycentric, 3};
    case spv::BuiltInBaryCoordNoPerspKHR: return {slot::kLinearBarycentric, 3};
    case spv::BuiltInShadingRateKHR: return {slot::kShadingRate, 1};
    case spv::BuiltInFullyCoveredEXT: return {slot::kFullyCovered, 1};
    case spv::BuiltInFragDepth: return {slot::kFragDepth, 1};
    case spv::BuiltInFragStencilRefEXT: return {slot::kStencilRef, 1};
    case spv::BuiltInLocalInvocationId: return {slot::kLocalInvocationId, 3};
    case spv::BuiltInLocalInvocationIndex: return {slot::kLocalInvocationIndex, 1};
    case spv::BuiltInGlobalInvocationId: return {slot::kGlobalInvocationId, 3};
    case spv::BuiltInWorkgroupId: return {slot::kWorkgroupId, 3};
    case spv::BuiltInNumWorkgroups: return {slot::kNumWorkgroups, 3};
    case spv::BuiltInSubgroupId: return {slot::kSubgroupId, 1};
    case spv::BuiltInCullPrimitiveEXT: return {slot::kCullPrimitive, 1};
    case spv::BuiltInPrimitivePointIndicesEXT:
    case spv::BuiltInPrimitiveLineIndicesEXT:
    case spv::BuiltInPrimitiveTriangleIndicesEXT: return {slot::kPrimitiveIndices, 3};
    default: return {};
  }
}

/// What a variable's decorations say, and a member's may override.
struct Decorations {
  uint32_t builtIn = kNone;
  uint32_t component = 0;
  uint8_t interpolation = 0;
  uint8_t feedbackBuffer = 0;
  uint8_t stream = 0;
  bool isPatch = false;
  bool isSecondColor = false;
  bool isCaptured = false;
};

class SlotAssigner {
 public:
  SlotAssigner(Context& c, Variable& variable) : c_(c), variable_(variable) {}

  void run() {
    Decorations decorations;
    apply(variable_.id, kNone, decorations);
    variable_.isPerVertex = isPerVertex(decorations);
    if (variable_.isPerVertex && variable_.type->kind != Kind::Array) fail("a per-vertex variable must be an array");
    const Type& type = variable_.isPerVertex ? *variable_.type->element : *variable_.type;
    if (type.scalars > slot::kCount) fail("the variable does not fit in ", kMaxLocations, " locations");
    variable_.io = c_.scratch.array<IoScalar>(type.scalars);
    assign(type, decorations, true);
  }

 private:
  void apply(Id id, uint32_t member, Decorations& to) {
    std::optional<uint32_t> stride;
    c_.module.forEachAnnotation(id, [&](const Annotation& annotation) {
      if (annotation.member != member) return;
      switch (annotation.decoration) {
        case spv::DecorationLocation: location_ = annotation.operand(); break;
        case spv::DecorationComponent: to.component = annotation.operand() % 4; break;
        case spv::DecorationBuiltIn:
          to.builtIn = annotation.operand();
          builtInWord_ = 0;
          break;
        case spv::DecorationIndex: to.isSecondColor = annotation.operand() == 1; break;
        case spv::DecorationPatch: to.isPatch = true; break;
        case spv::DecorationFlat: to.interpolation |= kFlat; break;
        case spv::DecorationNoPerspective: to.interpolation |= kNoPerspective; break;
        case spv::DecorationCentroid: to.interpolation |= kCentroid; break;
        case spv::DecorationSample: to.interpolation |= kPerSample; break;
        case spv::DecorationPerPrimitiveEXT: to.interpolation |= kPerPrimitive | kFlat; break;
        case spv::DecorationStream: to.stream = annotation.operand() % kMaxStreams; break;
        case spv::DecorationXfbBuffer: to.feedbackBuffer = annotation.operand() % kMaxFeedbackBuffers; break;
        case spv::DecorationXfbStride: stride = annotation.operand(); break;
        case spv::DecorationOffset:
          // The members of a structure that is captured as a whole follow each other.
          if (!to.isCaptured || isBlock(id)) feedbackOffset_ = annotation.operand();
          to.isCaptured |= member == kNone || isBlock(id);
          break;
        default: break;
      }
    });
    if (stride) feedbackStride_ = *stride;
  }

  bool isBlock(Id id) const { return c_.module.isDecorated(id, spv::DecorationBlock); }

  bool isPerVertex(const Decorations& decorations) const {
    if (c_.stageHas(kShadesFragments) && variable_.storage == spv::StorageClassInput)
      return c_.module.isDecorated(variable_.id, spv::DecorationPerVertexKHR) ||
             hasMemberWith(spv::DecorationPerVertexKHR);
    if (c_.stageHas(kMakesMeshes)) return variable_.storage == spv::StorageClassOutput;
    const bool hasVertices =
        c_.stageHas(variable_.storage == spv::StorageClassInput ? kArrayedInputs : kArrayedOutputs);
    if (!hasVertices || decorations.isPatch) return false;
    if (decorations.builtIn != kNone) return slotsOf(decorations.builtIn).first < slot::kLayer;
    return !hasMemberWith(spv::DecorationPatch);
  }

  bool hasMemberWith(spv::Decoration decoration) const {
    bool found = false;
    c_.module.forEachAnnotation(variable_.type->innermost().id(),
                                [&](const Annotation& annotation) { found |= annotation.decoration == decoration; });
    return found;
  }

  void assign(const Type& type, const Decorations& decorations, bool isOutermost) {
    if (type.isScalar() || type.kind == Kind::Vector) return assignVector(type, decorations);
    if (!type.isComposite()) fail("an input or output cannot have this type");
    if (type.kind == Kind::Struct) feedbackOffset_ = alignUp(feedbackOffset_, type.alignment);
    const bool isArrayOfBlocks = isOutermost && type.kind == Kind::Array && isBlock(type.element->id());
    for (uint32_t i = 0; i < type.length; ++i) {
      if (type.child(i).scalars == 0) continue;
      Decorations inner = decorations;
      if (type.kind == Kind::Struct) apply(type.id(), i, inner);
      if (isArrayOfBlocks) blockElement_ = i;
      assign(type.child(i), inner, false);
    }
    if (type.kind == Kind::Struct) feedbackOffset_ = alignUp(feedbackOffset_, type.alignment);
  }

  uint32_t genericSlot(const Decorations& decorations, uint32_t word, uint32_t words) const {
    const uint64_t index = uint64_t{location_} * 4 + word;
    if (index + words > (decorations.isSecondColor ? kMaxDualSources : kMaxLocations) * 4ULL) {
      fail(location_ == kNone ? "the variable has no location" : "the variable lies beyond the last location");
    }
    const uint32_t first = decorations.isSecondColor ? slot::kSecondColor
                           : decorations.isPatch     ? slot::kPatch
                                                     : slot::kGeneric;
    return first + static_cast<uint32_t>(index);
  }

  void assignVector(const Type& type, const Decorations& decorations) {
    uint32_t word = decorations.component;
    for (uint32_t i = 0; i < type.scalars; ++i) {
      IoScalar& io = variable_.io[next_++];
      io = {.type = type.isScalar() ? &type : type.element,
            .builtIn = decorations.builtIn,
            .word = builtInWord_,
            .stream = decorations.stream};
      if (io.builtIn == kNone) {
        io.slot = genericSlot(decorations, word, io.words());
      } else if (const SlotRange range = slotsOf(io.builtIn); io.word + io.words() <= range.count) {
        io.slot = range.first + io.word;
      }
      word += io.words();
      builtInWord_ += io.words();
      describe(io, decorations);
    }
    if (decorations.builtIn == kNone) location_ += divideRoundingUp(word, 4u);
  }

  void describe(IoScalar& io, const Decorations& decorations) {
    Interface& interface = c_.shader.interface;
    const bool isInput = variable_.storage == spv::StorageClassInput;
    for (uint32_t word = 0; io.slot != kNone && word < io.words(); ++word) {
      if (isInput || c_.stageHas(kMakesMeshes)) interface.interpolation[io.slot + word] = decorations.interpolation;
      if (!isInput) interface.stream[io.slot + word] = io.stream;
    }
    if (isInput || !decorations.isCaptured) return;
    io.feedbackBuffer = (decorations.feedbackBuffer + blockElement_) % kMaxFeedbackBuffers;
    io.feedbackOffset = alignUp(feedbackOffset_, 4 * io.words());
    feedbackOffset_ = io.feedbackOffset + 4 * io.words();
    if (feedbackStride_ != 0) interface.feedbackStrides[io.feedbackBuffer] = feedbackStride_;
  }

  Context& c_;
  Variable& variable_;
  uint32_t next_ = 0;
  uint32_t location_ = kNone;
  uint32_t builtInWord_ = 0;
  uint32_t feedbackOffset_ = 0;
  uint32_t feedbackStride_ = 0;
  uint32_t blockElement_ = 0;  ///< Each block of an array goes to the next buffer.
};

}  // namespace

void assignSlots(Context& c, Variable& variable) { SlotAssigner(c, variable).run(); }

}  // namespace pumice::spirv
