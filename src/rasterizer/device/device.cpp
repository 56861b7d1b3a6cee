#include "rasterizer/device/device.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <exception>

#include "compiler/spirv/shader.hpp"
#include "rasterizer/device/origin.hpp"
#include "rasterizer/device/workers.hpp"
#include "util/error.hpp"
#include "util/float_mode.hpp"
#include "util/log.hpp"
#include "util/machine.hpp"
#include "util/trace.hpp"

namespace pumice::rast {
namespace {

std::unique_ptr<TraceSession> startTrace(const Settings& settings) {
  if (!settings.debug(Debug::Trace)) return nullptr;
  const std::string_view path = environmentVariable("PUMICE_TRACE_FILE");
  return std::make_unique<TraceSession>(path.empty() ? concat("pumice-trace-", getpid(), ".json") : std::string(path));
}

}  // namespace

Device::Device(const Settings& settings)
    : settings_(settings),
      target_(backend::targetOf(settings.backend)),
      threads_(settings.threads != 0 ? settings.threads : usableCpuCount()),
      trace_(startTrace(settings)),
      workers_(std::make_unique<Workers>(threads_, settings.debug(Debug::SerialTasks))) {}

Device::~Device() = default;

uint32_t Device::slots() const { return workers_->slots(); }

uint32_t Device::newPartIndex() {
  static std::atomic<uint32_t> next = 0;
  return next++;
}

void Device::fail(const std::exception& cause) noexcept {
  const bool ranOut = dynamic_cast<const std::bad_alloc*>(&cause) != nullptr;
  if (!cancelled()) log(ranOut ? "memory ran out while commands ran, so the device is lost" : cause.what());
  cancel();
}

void Device::countBuffer(uint64_t bytes, bool hasAddress, int change) {
  assert(change == 1 || change == -1);
  if (bytes > ir::kLargeRange) hugeBuffers_ += change;
  if (hasAddress && bytes > spirv::kMaxNearBytes) farBuffers_ += change;
}

std::unique_ptr<backend::Kernel> Device::compile(ir::Function function, backend::KernelOptions options,
                                                 backend::KernelReport* report) const {
  const FloatMode mode;
  const ShaderName* shader = settings_.keepsNames() ? ShaderName::find(options.shader) : nullptr;
  const TraceSpan span("compile kernel", function.size(), 0, shader != nullptr ? shader->firstUse : nullptr);
  if (shader != nullptr && settings_.debug(Debug::Perf)) {
    const std::string use = shader->firstUse->describe();
    options.name += concat(": ", shader->describe(), use.empty() ? "" : ", ", use);
  }
  options.cancel = &cancel_;
  return backend::compile(std::move(function), settings_, options, report);
}

}  // namespace pumice::rast
