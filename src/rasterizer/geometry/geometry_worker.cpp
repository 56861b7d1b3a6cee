#include "rasterizer/geometry/geometry_worker.hpp"

#include "rasterizer/geometry/vertex_kernel.hpp"

namespace pumice::rast {

const void* GeometryWorker::prepare(const backend::Kernel& kernel, const GeometryDraw& draw) {
  void* table = scratch_.allocate(kernel.tableBytes());
  kernel.prepare(&draw.constants, table);
  return table;
}

VertexStore GeometryWorker::allocateVertices(const OutputLayout& layout, uint32_t count) {
  const size_t padded = alignUp(count, ir::kMaxLanes);
  VertexStore store;
  store.records = cursor_.reserve(padded * layout.record.stride());
  cursor_.commit(size_t{count} * layout.record.stride());
  store.screen = static_cast<ScreenVertex*>(scratch_.allocate(padded * sizeof(ScreenVertex), 64));
  store.columns = static_cast<uint32_t*>(scratch_.allocate(padded * 4 * (kDistanceColumn + layout.clipDistances), 64));
  store.columnLength = static_cast<uint32_t>(padded);
  return store;
}

void GeometryWorker::run(const GeometryDraw& draw, const Segment& segment, uint32_t layers, DrawCounters& counters) {
  const DrawState& state = *draw.constants.state;
  const GeometryPlan& plan = *draw.plan;
  scratch_.reset();
  assembler_.assemble(state, draw.call, segment.range, false);
  const uint32_t perInstance = assembler_.primitiveCount();
  assembler_.instantiate(segment.firstInstance, segment.instances);
  const uint32_t count = assembler_.primitiveCount();

  counters[Statistic::AssembledVertices] +=
      uint64_t{segment.range.limit - segment.range.first - assembler_.restarts()} * segment.instances;
  counters[Statistic::AssembledPrimitives] += count;
  counters[Statistic::VertexInvocations] += assembler_.vertexCount();
  counters.primitivesGenerated += count;
  if (count == 0) return;

  VertexWork work{assembler_.vertexIndices(), assembler_.instances(), assembler_.vertexCount(),
                  segment.view.value_or(0), allocateVertices(*plan.outputs, assembler_.vertexCount())};
  plan.vertex->run(prepare(*plan.vertex, draw), &work);

  counters[Statistic::ClipperInputs] += count;
  counters[Statistic::ClipperOutputs] += count;
  if (!state.rasterizes) return;
  const bool inStrips = PrimitiveShape::of(state.topology, state.patchControlPoints).step == 1;
  const Primitives primitives{
      work.store, assembler_.corners(), count, assembler_.cornersEach(), assembler_.firstPrimitiveId(), perInstance,
      inStrips};
  PrimitiveSetup(state, *plan.outputs, primitives, {cursor_, binner_, segment.view, layers})
      .run(*plan.setup, plan.needsPrimitiveIds);
}

}  // namespace pumice::rast
