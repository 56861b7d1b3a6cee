#include "rasterizer/geometry/geometry_worker.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

#include "rasterizer/device/origin.hpp"
#include "rasterizer/geometry/vertex_kernel.hpp"
#include "rasterizer/kernels/workgroup.hpp"

namespace pumice::rast {
namespace {

using spirv::Stage;

/// A stage that multiplies vertices hands them on in batches of about this many.
constexpr uint32_t kBatchVertices = 2048;
constexpr uint32_t kPaddingCorners = 3 * ir::kMaxLanes;

}  // namespace

void GeometryWorker::beginJob(const TileGrid& grid, GeometryResults& results) {
  binner_.beginJob(grid, results.runs);
  results.captured.clear();
  results.counted.clear();
  results_ = &results;
  layers_ = grid.layers;
}

void GeometryWorker::runKernel(Stage stage, void* work, uint64_t invocations) {
  countInvocations(stage, invocations);
  const backend::Kernel& kernel = *draw_->plan->stages[stage];
  void*& table = tables_[stage];
  if (table == nullptr) {
    table = segmentScratch_.allocate(kernel.tableBytes());
    kernel.prepare(&draw_->constants, table);
  }
  kernel.run(table, work);
}

StageWork GeometryWorker::allocateVertices(const OutputLayout& layout, uint32_t count, uint32_t vertices,
                                           Arena& scratch) {
  const size_t padded = alignUp(vertices, ir::kMaxLanes);
  StageWork work{count, view_.value_or(0)};
  if (!layout.isLast) {
    work.store.records = static_cast<std::byte*>(scratch.allocate(padded * layout.record.stride(), 64));
    return work;
  }
  work.store = {cursor_.reserve(padded * layout.record.stride()),
                static_cast<ScreenVertex*>(scratch.allocate(padded * sizeof(ScreenVertex), 64)),
                static_cast<uint32_t*>(scratch.allocate(padded * 4 * (kDistanceColumn + layout.clipDistances), 64)),
                static_cast<uint32_t>(padded)};
  return work;
}

void GeometryWorker::keepVertices(const OutputLayout& layout, uint32_t count) {
  if (layout.isLast) cursor_.commit(size_t{count} * layout.record.stride());
}

const uint32_t* GeometryWorker::numberPrimitives(uint32_t perInstance) {
  const std::span ids = segmentScratch_.array<uint32_t>(assembler_.primitiveCount());
  for (uint32_t i = 0; i < ids.size(); ++i)
    ids[i] = i < perInstance ? assembler_.firstPrimitiveId() + i : ids[i - perInstance];
  return ids.data();
}

void GeometryWorker::run(const GeometryDraw& draw, const Segment& segment) {
  draw_ = &draw;
  linkage_ = draw.plan->linkage;
  view_ = segment.view;
  tables_ = {};
  segmentScratch_.reset();
  auto& counted = results_->counted;
  if (draw.counters != nullptr && (counted.empty() || counted.back().first != draw.counters)) {
    counted.emplace_back(draw.counters, DrawCounters());
  }
  counters_ = draw.counters != nullptr ? &counted.back().second : &unwanted_;

  const Primitives primitives = has(Stage::Mesh) ? shadeMeshes(segment) : shadeVertices(segment);
  if (primitives.count == 0) return;
  if (has(Stage::TessControl)) {
    tessellatePatches(primitives);
  } else {
    shadePrimitives(primitives);
  }
}

Primitives GeometryWorker::shadeVertices(const Segment& segment) {
  assert(linkage_->source == Stage::Vertex);
  const DrawState& state = *draw_->constants.state;
  const OutputLayout& outputs = linkage_->outputsOf(Stage::Vertex);
  const bool isOnlyStage = outputs.isLast;
  assembler_.assemble(state, draw_->call, segment.range, !isOnlyStage);
  const uint32_t perInstance = assembler_.primitiveCount();
  assembler_.instantiate(segment.firstInstance, segment.instances);
  const uint32_t vertices = assembler_.vertexCount();
  (*counters_)[Statistic::AssembledVertices] +=
      uint64_t{segment.range.limit - segment.range.first - assembler_.restarts()} * segment.instances;
  (*counters_)[Statistic::AssembledPrimitives] += assembler_.primitiveCount();
  (*counters_)[Statistic::VertexInvocations] += vertices;
  if (perInstance == 0) return {};

  VertexWork work{allocateVertices(outputs, vertices, vertices, segmentScratch_), assembler_.vertexIndices(),
                  assembler_.instances()};
  runKernel(Stage::Vertex, &work, vertices);
  keepVertices(outputs, vertices);

  return {work.stage.store,
          assembler_.corners(),
          isOnlyStage && !linkage_->needsPrimitiveIds ? nullptr : numberPrimitives(perInstance),
          assembler_.primitiveCount(),
          assembler_.cornersEach(),
          PrimitiveShape::of(state.topology, state.patchControlPoints).step == 1};
}

Primitives GeometryWorker::shadeMeshes(const Segment& segment) {
  const OutputLayout& outputs = linkage_->last();
  const uint32_t workgroups = segment.range.limit - segment.range.first;
  const uint32_t each = linkage_->corners;
  const size_t mostCorners = size_t{workgroups} * linkage_->meshShader->outputPrimitives * each;
  MeshWork work{
      {allocateVertices(outputs, workgroups, workgroups * linkage_->meshVertices + ir::kMaxLanes, segmentScratch_),
       sharedMemoryOfThread()},
      meshOutputsOfThread(),
      segmentScratch_.array<uint32_t>(mostCorners + kPaddingCorners).data()};

  const MeshGrid* grid = segment.grids;
  for (uint32_t index = segment.range.first, left = workgroups; left != 0; ++index, --left) {
    if (index == grid->size()) {
      ++grid;
      index = 0;
    }
    work.workgroup.grid = *grid;
    work.workgroup.id = grid->workgroupAt(index);
    runKernel(Stage::Mesh, &work, linkage_->meshShader->workgroupInvocations());
    // A kernel that is cancelled leaves the counts as they are.
    work.firstVertex += std::exchange(work.vertices, 0);
    work.firstPrimitive += std::exchange(work.primitives, 0);
  }

  keepVertices(outputs, work.firstVertex);
  std::fill_n(work.corners + size_t{work.firstPrimitive} * each, kPaddingCorners, 0);
  (*counters_)[Statistic::MeshInvocations] += uint64_t{workgroups} * linkage_->meshShader->workgroupInvocations();
  return {work.workgroup.stage.store, work.corners, nullptr, work.firstPrimitive, each, false};
}

void GeometryWorker::tessellatePatches(const Primitives& patches) {
  const size_t stride = linkage_->patches().stride();
  auto* const records = static_cast<std::byte*>(segmentScratch_.allocate(patches.count * stride, 64));
  std::memset(records, 0, patches.count * stride);
  ControlWork work{{patches.count, view_.value_or(0), {records}},
                   {patches.vertices.records, patches.corners, patches.ids, patches.cornersEach}};
  runKernel(Stage::TessControl, &work, uint64_t{patches.count} * linkage_->patches().vertices);
  (*counters_)[Statistic::ControlPatches] += patches.count;

  for (uint32_t patch = 0; patch < patches.count;) {
    tessellated_.points.clear();
    tessellated_.corners.clear();
    tessellatedIds_.clear();
    for (; patch < patches.count && tessellated_.points.size() < kBatchVertices; ++patch) {
      TessellationLevels levels{};
      std::memcpy(&levels, records + patch * stride, sizeof levels);
      tessellate(linkage_->tessellation, draw_->constants.state->lowerLeftDomain, levels, patch, tessellated_);
      tessellatedIds_.resize(tessellated_.corners.size() / linkage_->tessellation.cornersEach(), patches.ids[patch]);
    }
    if (!tessellatedIds_.empty()) evaluate(records, patches.ids);
  }
}

void GeometryWorker::evaluate(const std::byte* patches, const uint32_t* patchIds) {
  evaluationScratch_.reset();
  const auto count = static_cast<uint32_t>(tessellated_.points.size());
  const auto primitives = static_cast<uint32_t>(tessellatedIds_.size());
  const auto padded = [&](auto& list, size_t padding) {
    list.resize(list.size() + padding, list.front());
    return evaluationScratch_.copy(list.data(), list.size()).data();
  };
  EvaluationWork work{allocateVertices(linkage_->outputsOf(Stage::TessEvaluation), count, count, evaluationScratch_),
                      padded(tessellated_.points, ir::kMaxLanes), patches, patchIds};
  runKernel(Stage::TessEvaluation, &work, count);
  keepVertices(linkage_->outputsOf(Stage::TessEvaluation), count);
  (*counters_)[Statistic::EvaluationInvocations] += count;
  shadePrimitives({work.stage.store, padded(tessellated_.corners, kPaddingCorners), padded(tessellatedIds_, 0),
                   primitives, linkage_->tessellation.cornersEach(), false});
}

void GeometryWorker::shadePrimitives(const Primitives& primitives) {
  if (!has(Stage::Geometry)) {
    finish(primitives, 0);
    return;
  }
  const spirv::Interface& shader = *linkage_->geometryShader;
  const uint32_t batch =
      divideRoundingUp(std::max(kBatchVertices / (shader.outputVertices + 1), ir::kMaxLanes), shader.invocations);
  for (uint32_t first = 0; first < primitives.count; first += batch) {
    emissionScratch_.reset();
    const uint32_t invocations = std::min(batch, primitives.count - first) * shader.invocations;
    GeometryShaderWork work{allocateVertices(linkage_->outputsOf(Stage::Geometry), invocations,
                                             invocations * shader.outputVertices, emissionScratch_),
                            {primitives.vertices.records, primitives.corners + size_t{first} * primitives.cornersEach,
                             primitives.ids + first, primitives.cornersEach},
                            emissionScratch_.array<uint32_t>(size_t{invocations} * (shader.outputVertices + 1)).data()};
    // A kernel that is cancelled leaves the counts as they are.
    for (size_t i = 0; i < invocations; ++i) work.emitted[i * (shader.outputVertices + 1)] = 0;
    runKernel(Stage::Geometry, &work, invocations);
    keepVertices(linkage_->outputsOf(Stage::Geometry), work.stored);
    (*counters_)[Statistic::GeometryInvocations] += invocations;
    const bool allStreams = draw_->feedback != nullptr || draw_->counters != nullptr;
    for (uint32_t stream = 0; stream < spirv::kMaxStreams; ++stream) {
      if (allStreams || stream == draw_->constants.state->stream) assembleEmitted(work, stream);
    }
  }
}

void GeometryWorker::assembleEmitted(const GeometryShaderWork& work, uint32_t stream) {
  const uint32_t each = linkage_->corners;
  const bool provokingLast = draw_->constants.state->provokingLast != 0;
  const std::span corners = emissionScratch_.array<uint32_t>(size_t{work.stored} * each + kPaddingCorners);
  auto end = corners.begin();
  for (size_t invocation = 0; invocation < work.stage.count; ++invocation) {
    const uint32_t* const list = work.emitted + invocation * (linkage_->geometryShader->outputVertices + 1);
    std::array<uint32_t, 3> recent{};
    uint32_t length = 0;
    for (const uint32_t vertex : std::span(list + 1, list[0])) {
      if ((vertex >> kEmittedStreamShift) % spirv::kMaxStreams != stream) continue;
      length = (vertex & kEmittedStartsStrip) != 0 ? 1 : length + 1;
      recent = {recent[1], recent[2], vertex & kEmittedPlace};
      if (length < each) continue;
      end = std::copy(recent.end() - each, recent.end(), end);
      if (each == 3 && length % 2 == 0) std::swap(end[-2], end[provokingLast ? -3 : -1]);
    }
  }
  const auto count = static_cast<uint32_t>(end - corners.begin()) / each;
  std::fill_n(end, kPaddingCorners, 0);
  (*counters_)[Statistic::GeometryPrimitives] += count;
  if (count != 0) finish({work.stage.store, corners.data(), nullptr, count, each, true}, stream);
}

void GeometryWorker::finish(const Primitives& primitives, uint32_t stream) {
  const DrawState& state = *draw_->constants.state;
  counters_->streams[stream].generated += primitives.count;
  if (draw_->feedback != nullptr) {
    const size_t cornerCount = size_t{primitives.count} * primitives.cornersEach;
    auto* const corners = cursor_.allocate<uint32_t>(cornerCount);
    std::copy_n(primitives.corners, cornerCount, corners);
    results_->captured.push_back({linkage_, draw_->feedback, draw_->counters, primitives.vertices.records, corners,
                                  primitives.count, primitives.cornersEach, stream});
  }
  if (stream != state.stream) return;
  (*counters_)[Statistic::ClipperInputs] += primitives.count;
  (*counters_)[Statistic::ClipperOutputs] += primitives.count;
  if (state.rasterizes) {
    PrimitiveSetup(state, linkage_->last(), primitives, {cursor_, binner_, view_, layers_}).run(*draw_->plan->setup);
  }
}

}  // namespace pumice::rast
