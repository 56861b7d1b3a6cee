#include "rasterizer/geometry/mesh_kernels.hpp"

#include <algorithm>

#include "rasterizer/geometry/draw_constants.hpp"
#include "rasterizer/kernels/workgroup.hpp"
#include "util/aligned_memory.hpp"

namespace pumice::rast {
namespace {

using ir::Bool;
using ir::U32;
using ir::Value;
namespace slot = spirv::slot;

bool isPerPrimitive(const spirv::Interface& mesh, uint32_t index) {
  return index >= slot::kLayer || (mesh.interpolation[index] & spirv::kPerPrimitive) != 0;
}

/// How many of its vertices each primitive needs for itself. A viewport moves all of them.
uint32_t copiedCorners(const spirv::Interface& mesh, const OutputLayout& outputs) {
  if (outputs.hasViewport) return outputCorners(mesh);
  for (uint32_t i = 0; i < slot::kCount; ++i) {
    if (outputs.record.has(i) && mesh.outputs[i] && isPerPrimitive(mesh, i)) return 1;
  }
  return outputs.hasLayer ? 1 : 0;
}

class WorkgroupBuilder : public StageBuilder {
 public:
  explicit WorkgroupBuilder(const StageSource& source)
      : StageBuilder(source), usesFibers_(workgroupFibers(shader_.interface, source.lanes) > 1) {}

 protected:
  void runWorkgroup() {
    if (usesFibers_) return runSubgroup(fiberIndex(b_));
    const uint32_t subgroups = divideRoundingUp(shader_.interface.workgroupInvocations(), b_.lanes());
    if (subgroups == 1) return runSubgroup(0);
    repeat(b_, 0, 1, [&](U32 subgroup) {
      runSubgroup(subgroup);
      return subgroup + 1 < subgroups;
    });
  }

  /// Runs `body` on one whole vector, while no invocation is under way.
  void alone(ir::Body body) {
    waitForAll(0);
    when(usesFibers_ ? fiberIndex(b_) == 0 : Bool(true), body);
    waitForAll(0);
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args) override {
    switch (inst.op) {
      case ir::Op::SharedMemory: return work_.pointer(offsetof(WorkgroupWork, sharedMemory)).in(b_);
      case ir::Op::TaskPayload: return grid().pointer(offsetof(MeshGrid, payload)).in(b_);
      case ir::Op::Barrier: return waitForAll(inst.imm);
      default: return StageBuilder::expand(inst, args);
    }
  }

 private:
  Fields grid() const { return work_.at(offsetof(WorkgroupWork, grid)); }

  /// Without fibers, a shader that has barriers fits one vector, which is always in step.
  Value waitForAll(uint64_t order) {
    return b_.emit(usesFibers_ ? ir::Op::Barrier : ir::Op::Fence, ir::Type::Void, {}, order);
  }

  void runSubgroup(U32 subgroup) {
    const Fields id = work_.at(offsetof(WorkgroupWork, id));
    ids_ = idsInWorkgroup(b_, shader_.interface, {id.get(0), id.get(4), id.get(8)}, subgroup);
    when(ids_.exists, [&] { runShader(); });
  }

  U32 input(uint32_t index, std::optional<U32> /*vertex*/) override {
    if (index == slot::kDrawIndex) return constants_.get(offsetof(DrawConstants, drawIndex));
    const size_t axis = index - slot::kNumWorkgroups;
    return axis < 3 ? grid().get(offsetof(MeshGrid, extent) + 4 * axis) : ids_.input(index);
  }

  bool usesFibers_;
  InvocationIds ids_;
};

class TaskBuilder : public WorkgroupBuilder {
 public:
  using WorkgroupBuilder::WorkgroupBuilder;

  ir::Function build() {
    runWorkgroup();
    return b_.finish();
  }

 private:
  Value expand(const ir::Inst& inst, std::span<const Value> args) override {
    if (inst.op != ir::Op::Output) return WorkgroupBuilder::expand(inst, args);
    if (const size_t axis = inst.imm - slot::kNumWorkgroups; axis < 3)
      work_.set(offsetof(TaskWork, launched) + 4 * axis, U32(b_, args[0]));
    return args[0];
  }
};

class MeshBuilder : public WorkgroupBuilder {
 public:
  MeshBuilder(const StageSource& source, const OutputLayout& layout)
      : WorkgroupBuilder(source),
        mesh_(shader_.interface),
        layout_(layout),
        corners_(outputCorners(mesh_)),
        copies_(copiedCorners(mesh_, layout)) {
    placeColumns();
  }

  ir::Function build() {
    alone([&] { zeroColumns(); });
    runWorkgroup();
    alone([&] { append(); });
    return b_.finish();
  }

 private:
  /// An output that nothing reads gets no column, and the code behind it goes.
  void placeColumns() {
    spirv::SlotSet kept;
    for (const ir::Inst& inst : shader_.function.insts) {
      if (inst.op == ir::Op::ReadOutput) kept.set(inst.imm);
    }
    for (uint32_t i = 0; i < slot::kCount; ++i) {
      const bool isCount = i == slot::kMeshVertexCount || i == slot::kMeshPrimitiveCount;
      const bool isWanted = mesh_.outputs[i] && (i >= slot::kPosition || layout_.record.has(i));
      if (!kept[i] && !isWanted && !isCount && i - slot::kPrimitiveIndices >= corners_) continue;
      columns_[i] = columnBytes_;
      columnBytes_ += 4 * (isCount ? 1 : isPerPrimitive(mesh_, i) ? mesh_.outputPrimitives : mesh_.outputVertices);
    }
  }

  /// Columns are reached as workgroup memory is, so any element is harmless. One pointer serves only 64 KiB of that.
  ir::Address elementOf(uint32_t column, U32 element) const {
    constexpr uint32_t kPiece = 32 * 1024;
    return {work_.pointer(offsetof(MeshWork, outputs)) + (column - column % kPiece), element * 4 + column % kPiece,
            ir::kShared};
  }

  U32 read(uint32_t index, U32 element) {
    const std::optional<uint32_t> column = columns_[index];
    return column ? ir::load<U32>(b_, elementOf(*column, element)) : U32(0);
  }

  Value expand(const ir::Inst& inst, std::span<const Value> args) override {
    const auto elementAt = [&](size_t arg) { return args.size() > arg ? U32(b_, args[arg]) : U32(0); };
    if (inst.op == ir::Op::ReadOutput) return read(static_cast<uint32_t>(inst.imm), elementAt(0)).in(b_);
    if (inst.op != ir::Op::Output) return WorkgroupBuilder::expand(inst, args);
    if (const std::optional<uint32_t> column = columns_[inst.imm])
      ir::store(b_, elementOf(*column, elementAt(1)), U32(b_, args[0]));
    return args[0];
  }

  void zeroColumns() {
    constexpr uint32_t kVectorsAtOnce = 4;
    repeat(b_, 0, kVectorsAtOnce * 4 * b_.lanes(), [&](U32 offset) {
      const ir::Address first{work_.pointer(offsetof(MeshWork, outputs)), offset + laneId(b_) * 4};
      for (uint32_t i = 0; i < kVectorsAtOnce; ++i) ir::store(b_, first + i * 4 * b_.lanes(), U32(0));
      return offset + kVectorsAtOnce * 4 * b_.lanes() < columnBytes_;
    });
  }

  void forEachBelow(U32 count, FunctionRef<void(U32)> body) {
    forRange(b_, 0, count, b_.lanes(), [&](U32 first) { body(first + laneId(b_)); });
  }

  void append() {
    const U32 vertices = min(read(slot::kMeshVertexCount, 0), U32(mesh_.outputVertices));
    primitives_ = select(vertices == 0, U32(0), min(read(slot::kMeshPrimitiveCount, 0), U32(mesh_.outputPrimitives)));
    lastVertex_ = vertices - 1;
    firstVertex_ = work_.get(offsetof(MeshWork, firstVertex));
    const U32 provokingLast = constants_.follow(offsetof(DrawConstants, state)).get(offsetof(DrawState, provokingLast));
    provoking_ = provokingLast * (corners_ - 1);

    const U32 shared = copies_ == corners_ ? U32(0) : select(primitives_ == 0, U32(0), vertices);
    firstCopy_ = firstVertex_ + shared;
    if (copies_ != corners_) forEachBelow(shared, [&](U32 vertex) { appendVertex(firstVertex_ + vertex, vertex, {}); });
    if (copies_ != 0) appendCopies();
    work_.set(offsetof(MeshWork, vertices), shared + primitives_ * copies_);
    work_.set(offsetof(MeshWork, primitives), appendCorners());
  }

  void appendVertex(U32 place, U32 vertex, std::optional<U32> primitive) {
    outputs_ = {};
    for (uint32_t i = 0; i < slot::kMeshVertexCount; ++i) {
      if (!isPerPrimitive(mesh_, i)) {
        outputs_[i] = read(i, vertex);
      } else if (primitive) {
        outputs_[i] = read(i, *primitive);
      }
    }
    storeOutputs(layout_, place);
  }

  /// The columns of the corners follow one another.
  U32 vertexAt(U32 primitive, U32 corner) {
    return min(read(slot::kPrimitiveIndices, corner * mesh_.outputPrimitives + primitive), lastVertex_);
  }

  /// The copies of one corner lie together, in the order of their primitives.
  void appendCopies() {
    repeat(b_, 0, 1, [&](U32 copy) {
      forEachBelow(primitives_, [&](U32 primitive) {
        appendVertex(firstCopy_ + copy * primitives_ + primitive,
                     vertexAt(primitive, copies_ == corners_ ? copy : provoking_), primitive);
      });
      return copy + 1 < copies_;
    });
  }

  U32 placeOf(U32 primitive, uint32_t corner) {
    if (copies_ == corners_) return firstCopy_ + primitives_ * corner + primitive;
    const U32 shared = firstVertex_ + vertexAt(primitive, corner);
    return copies_ == 0 ? shared : select(provoking_ == corner, firstCopy_ + primitive, shared);
  }

  /// Gives how many primitives are not culled.
  U32 appendCorners() {
    const auto put = [&](U32 primitive, U32 place) {
      std::array<U32, 3> vertices;
      for (uint32_t corner = 0; corner < corners_; ++corner) vertices[corner] = placeOf(primitive, corner);
      const U32 offset = (work_.get(offsetof(MeshWork, firstPrimitive)) + place) * (4 * corners_);
      const Fields listed = work_.follow(offsetof(MeshWork, corners)).at(offset);
      for (size_t corner = 0; corner < corners_; ++corner) listed.set(4 * corner, vertices[corner]);
    };
    if (!mesh_.outputs[slot::kCullPrimitive]) {
      forEachBelow(primitives_, [&](U32 primitive) { put(primitive, primitive); });
      return primitives_;
    }
    const ir::Variable<U32> written(b_, 0);
    forEachBelow(primitives_, [&](U32 primitive) {
      const Bool kept = (primitive < primitives_) & (read(slot::kCullPrimitive, primitive) == 0);
      const U32 keptBits = ballot(b_, kept);
      const U32 place = written.get() + popCount(keptBits & ((U32(1) << laneId(b_)) - 1));
      when(kept, [&] { put(primitive, place); });
      written.set(written.get() + popCount(keptBits));
    });
    return written.get();
  }

  const spirv::Interface& mesh_;
  const OutputLayout& layout_;
  uint32_t corners_;
  uint32_t copies_;
  std::array<std::optional<uint32_t>, slot::kCount> columns_;  ///< Where each starts, in bytes.
  uint32_t columnBytes_ = 0;

  // Of the workgroup, once it has ended.
  U32 primitives_;
  U32 lastVertex_;
  U32 provoking_;
  U32 firstVertex_;
  U32 firstCopy_;
};

}  // namespace

std::byte* meshOutputsOfThread() {
  constexpr size_t kBytes = size_t{slot::kCount} * spirv::kMaxMeshOutputs * 4;
  thread_local const AlignedMemory kWindow(kBytes, 4096, ir::kSharedWindow + ir::kOverread);
  return kWindow.data();
}

uint32_t outputCorners(const spirv::Interface& shader) {
  if (shader.outputPrimitive == spirv::Primitive::Points) return 1;
  return shader.outputPrimitive == spirv::Primitive::Lines ? 2 : 3;
}

uint32_t storedVertices(const spirv::Interface& mesh, const OutputLayout& outputs) {
  return mesh.outputVertices + mesh.outputPrimitives * copiedCorners(mesh, outputs);
}

uint32_t workgroupFibers(const spirv::Interface& shader, uint32_t lanes) {
  return shader.usesBarriers ? divideRoundingUp(shader.workgroupInvocations(), lanes) : 1;
}

ir::Function buildTaskKernel(const StageSource& source) { return TaskBuilder(source).build(); }

ir::Function buildMeshKernel(const StageSource& source, const OutputLayout& outputs) {
  return MeshBuilder(source, outputs).build();
}

}  // namespace pumice::rast
