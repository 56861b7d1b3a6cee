// What the front end makes of an entry point: optimised IR and all that a pipeline must know about it. It is plain
// data that points into no module, so it can be cached.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "compiler/ir/function.hpp"
#include "compiler/spirv/check/site.hpp"
#include "compiler/spirv/neighbours.hpp"
#include "compiler/spirv/slots.hpp"
#include "compiler/spirv/stage.hpp"
#include "util/hash.hpp"

namespace pumice::spirv {

inline constexpr uint32_t kPushConstantBytes = 256;
inline constexpr uint32_t kMaxSharedBytes = 64 * 1024;
inline constexpr uint32_t kMaxWorkgroupInvocations = 1024;
inline constexpr uint32_t kMaxGeometryInvocations = 32;
inline constexpr uint32_t kMaxTaskPayloadBytes = 16 * 1024;
inline constexpr uint32_t kMaxFeedbackBuffers = 4;
inline constexpr uint32_t kMaxStreams = 4;
/// Within a buffer up to this size, a signed 32-bit offset leads from any device address to any other.
inline constexpr uint32_t kMaxNearBytes = ir::kLargeRange - (1u << 31);

/// As the shader sees it. An image or a sampler may be half of a combined descriptor, and a uniform buffer may be
/// dynamic or an inline block.
enum class DescriptorKind : uint8_t {
  AccelerationStructure,  ///< Described as a buffer, whose size is zero if it is null.
  UniformBuffer,
  StorageBuffer,
  Sampler,
  SampledImage,
  CombinedImageSampler,
  StorageImage,
  UniformTexelBuffer,
  StorageTexelBuffer,
  InputAttachment,
};

/// One variable that the shader uses. Several may share a binding.
struct Descriptor {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t count = 1;  ///< Of elements; zero for an array without a size.
  DescriptorKind kind = DescriptorKind::UniformBuffer;
  bool isArray = false;
  uint8_t format = 0;      ///< The spv::ImageFormat that a storage image declares; zero is unknown.
  uint8_t attachment = 0;  ///< The InputAttachmentIndex.
};

enum InterpolationFlag : uint8_t {
  kFlat = 1,
  kNoPerspective = 2,
  kCentroid = 4,
  kPerSample = 8,
  kPerPrimitive = 16,  ///< Always with kFlat.
};

enum class Primitive : uint8_t {
  Unspecified,
  Points,
  Lines,  ///< As a geometry shader's output, line strips. As a tessellation domain, isolines.
  LinesAdjacency,
  Triangles,  ///< As a geometry shader's output, triangle strips.
  TrianglesAdjacency,
  Quads,
};
enum class Spacing : uint8_t { Unspecified, Equal, FractionalEven, FractionalOdd };
enum class Winding : uint8_t { Unspecified, Clockwise, CounterClockwise };
enum class DepthPromise : uint8_t { None, Greater, Less, Unchanged };

/// The part of the reflection that has a fixed size.
struct Interface {
  SlotSet inputs;                                     ///< Those that the IR reads.
  SlotSet outputs;                                    ///< Those that the IR writes.
  std::array<uint8_t, slot::kCount> interpolation{};  ///< InterpolationFlag, of fragment inputs and mesh outputs.
  std::array<uint8_t, slot::kCount> stream{};         ///< Of a geometry shader's outputs.

  Stage stage = Stage::Vertex;
  uint8_t subgroupSize = 0;  ///< As in Options, or zero if the module does not depend on it.
  bool usesPushConstants = false;
  bool usesDiscard = false;   ///< It has a Demote.
  bool usesStores = false;    ///< It writes a buffer or an image.
  bool usesBarriers = false;  ///< It has a Barrier.
  Neighbours observes;

  // Stages with workgroups.
  bool quadsAreSquares = false;  ///< A quad is 2x2 local ids, and not four consecutive local indices.
  std::array<uint32_t, 3> workgroupSize{1, 1, 1};
  uint32_t sharedBytes = 0;

  // Fragment.
  bool earlyFragmentTests = false;
  bool postDepthCoverage = false;
  bool perSample = false;   ///< It names SampleId, SamplePosition or a Sample input, and so runs once a sample.
  bool interlocks = false;  ///< It has a critical section, which fragments of one pixel must take in turn.
  DepthPromise depthPromise = DepthPromise::None;

  // Geometry, meshes and tessellation. Either tessellation stage may give each mode.
  Primitive inputPrimitive = Primitive::Unspecified;  ///< Or the tessellation domain.
  Primitive outputPrimitive = Primitive::Unspecified;
  Spacing spacing = Spacing::Unspecified;
  Winding winding = Winding::Unspecified;
  bool pointMode = false;
  std::array<uint8_t, 2> unused{};  ///< In place of padding. Resize it when a field is added.
  uint32_t outputVertices = 0;
  uint32_t outputPrimitives = 0;
  uint32_t taskPayloadBytes = 0;
  uint32_t invocations = 1;

  std::array<uint32_t, kMaxFeedbackBuffers> feedbackStrides{};

  uint32_t workgroupInvocations() const { return workgroupSize[0] * workgroupSize[1] * workgroupSize[2]; }
};
static_assert(std::has_unique_object_representations_v<Interface>, "padding would make equal shader binaries differ");

/// One word that transform feedback captures. If the shader never writes it, its slot is not an output.
struct FeedbackWord {
  uint16_t slot = 0;
  uint8_t buffer = 0;
  uint8_t stream = 0;
  uint32_t offset = 0;
};

/// A variable of the entry point's interface, for people to read.
struct VariableReport {
  std::string name;     ///< From OpName, or else that of the built-in, or else "%id". Any bytes.
  std::string storage;  ///< The storage class, as SPIR-V spells it.
  bool used = false;
};

struct Statistics {
  uint32_t functionsEmitted = 0;
  uint32_t functionsTotal = 0;
  uint32_t blocksEmitted = 0;
  uint32_t translatedInstructions = 0;  ///< Of IR, before it is optimised.
  uint32_t variableBytes = 0;           ///< Of IR that declares and initialises global variables.
};

struct Shader {
  ir::Function function;  ///< One invocation, in SSA form, with intrinsics.
  Interface interface;
  std::vector<Descriptor> descriptors;  ///< Only those that the IR uses.
  std::vector<FeedbackWord> feedback;
  std::vector<VariableReport> variables;
  Statistics statistics;
  std::vector<uint32_t> tables;  ///< Constant arrays, with ir::kOverread bytes of padding on either side.
  Hash128 key;                   ///< What the shader cache files it under, and so what tools call it.
  CheckTable checks;             ///< Empty unless it was compiled under PUMICE_CHECK.
};

}  // namespace pumice::spirv
