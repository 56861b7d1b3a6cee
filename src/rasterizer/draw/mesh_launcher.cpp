#include "rasterizer/draw/mesh_launcher.hpp"

#include <algorithm>
#include <cstring>

#include "rasterizer/device/job.hpp"
#include "rasterizer/device/origin.hpp"
#include "rasterizer/kernels/workgroup.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"

namespace pumice::rast {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{8} << 20;
constexpr uint32_t kBatchBytes = 128 * 1024;

uint32_t checkedSize(const MeshGrid& grid) {
  const auto [x, y, z] = grid.extent;
  if (static_cast<double>(x) * y * z > kMaxMeshWorkgroups)
    fail("a grid of ", x, " x ", y, " x ", z, " task or mesh workgroups has more than ", kMaxMeshWorkgroups);
  return grid.size();
}

/// Each shader checks its accesses against the size that it declares itself.
uint32_t payloadStride(const Linkage& linkage) {
  const uint32_t written = linkage.taskShader != nullptr ? linkage.taskShader->taskPayloadBytes : 0;
  return alignUp(std::max(written, linkage.meshShader->taskPayloadBytes), 16U);
}

uint32_t tasksInBatch(const Linkage& linkage) { return kBatchBytes / (payloadStride(linkage) + sizeof(MeshGrid)); }

}  // namespace

uint32_t MeshLauncher::batchesOf(const GeometryDraw& draw) {
  const Linkage& linkage = *draw.plan->linkage;
  const uint32_t workgroups = checkedSize({draw.call.workgroups});
  return linkage.taskShader != nullptr ? divideRoundingUp(workgroups, tasksInBatch(linkage)) : 1;
}

std::span<const MeshGrid> MeshLauncher::launch(const GeometryDraw& draw, uint32_t batch) {
  const Linkage& linkage = *draw.plan->linkage;
  const MeshGrid whole{draw.call.workgroups};
  const uint32_t firstTask = batch * tasksInBatch(linkage);
  const std::span grids = memory_.array<MeshGrid>(
      linkage.taskShader != nullptr ? std::min(whole.size() - firstTask, tasksInBatch(linkage)) : 1);
  const size_t stride = payloadStride(linkage);
  auto* const payloads = static_cast<std::byte*>(memory_.allocate(grids.size() * stride));
  std::memset(payloads, 0, grids.size() * stride);
  for (size_t i = 0; i < grids.size(); ++i) grids[i] = {whole.extent, payloads + i * stride};

  if (linkage.taskShader != nullptr) runTasks(draw, firstTask, grids);
  if (device_.cancelled()) return {};
  const auto isEmpty = [](const MeshGrid& grid) { return checkedSize(grid) == 0; };
  return {grids.begin(), std::remove_if(grids.begin(), grids.end(), isEmpty)};
}

bool MeshLauncher::isFull() const { return memory_.usedBytes() > kMaxQueuedBytes; }

void MeshLauncher::runTasks(const GeometryDraw& draw, uint32_t firstTask, std::span<MeshGrid> grids) {
  const FloatMode mode;
  const TraceSpan span("tasks", grids.size());
  const backend::Kernel& kernel = *draw.plan->stages[spirv::Stage::Task];
  void* const table = memory_.allocate(kernel.tableBytes());
  kernel.prepare(&draw.constants, table);
  parallelRanges(device_, pace_, grids.size(), [&](uint64_t first, uint64_t limit, uint32_t /*slot*/) {
    for (auto i = static_cast<uint32_t>(first); i < limit; ++i) {
      TaskWork work{{{}, sharedMemoryOfThread(), grids[i], grids[i].workgroupAt(firstTask + i)}};
      kernel.run(table, &work);
      grids[i].extent = work.launched;
    }
  });
  const uint64_t invocations = grids.size() * draw.plan->linkage->taskShader->workgroupInvocations();
  if (draw.counters != nullptr) (*draw.counters)[Statistic::TaskInvocations] += invocations;
  countInvocations(spirv::Stage::Task, invocations);
}

}  // namespace pumice::rast
