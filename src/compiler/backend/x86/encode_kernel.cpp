// Selects, allocates and encodes a kernel's two functions into one piece of executable memory.
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "compiler/backend/jit/executable_memory.hpp"
#include "compiler/backend/program.hpp"
#include "compiler/backend/x86/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {
namespace {

struct Entry {
  size_t offset = 0;
  size_t frameBytes = 0;
};

class JitKernel final : public Kernel {
 public:
  JitKernel(std::span<const uint8_t> code, Entry preamble, Entry main, uint32_t tableBytes)
      : code_(code), preamble_(preamble), main_(main), tableBytes_(tableBytes) {}

  const ExecutableMemory& code() const { return code_; }
  uint32_t tableBytes() const override { return tableBytes_; }
  void prepare(const void* constants, void* table) const override { call(preamble_, constants, table); }
  void run(const void* context, void* work) const override { call(main_, context, work); }

 private:
  void call(const Entry& entry, const void* context, void* work) const {
    const auto function = reinterpret_cast<void (*)(const void*, void*, void*)>(code_.address() + entry.offset);
    withFrame(entry.frameBytes, [&](std::byte* frame) { function(context, work, frame); });
  }

  ExecutableMemory code_;
  Entry preamble_;
  Entry main_;
  uint32_t tableBytes_;
};

class Thrower final : public asmjit::ErrorHandler {
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) override {
    if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
    fail("cannot encode: ", message);
  }
};

/// Appends to the file from which `perf` takes the names of generated code.
void nameForPerf(const void* address, size_t bytes, const std::string& name) {
  if (FILE* const map = std::fopen(concat("/tmp/perf-", getpid(), ".map").c_str(), "ae")) {
    std::fprintf(map, "%zx %zx %s\n", reinterpret_cast<size_t>(address), bytes, name.c_str());
    std::fclose(map);
  }
}

void countSpills(const MachineFunction& function, KernelReport& report) {
  for (const Move& move : function.moves) {
    report.spills += move.to.reg == Place::kHome ? 1 : 0;
    report.reloads += move.from.reg == Place::kHome && !function.isFloating(move.from.value) ? 1 : 0;
  }
}

}  // namespace

std::unique_ptr<Kernel> makeJitKernel(const LinearProgram& program, const Settings& settings,
                                      const KernelOptions& options, KernelReport* report) {
  const Target target = x86Target(settings.backend);
  Thrower thrower;
  asmjit::StringLogger logger;
  asmjit::CodeHolder code;
  if (code.init(asmjit::Environment::host()) != asmjit::kErrorOk) throw std::bad_alloc();
  code.setErrorHandler(&thrower);
  if (report != nullptr) {
    logger.addFlags(settings.debug(Debug::Perf) ? asmjit::FormatFlags::kMachineCode : asmjit::FormatFlags::kNone);
    code.setLogger(&logger);
  }
  Encoder encoder(code, target);
  const auto add = [&](const LinearFunction& linear, uint32_t fibers) {
    MachineFunction function = selectInstructions(linear.function, target);
    allocateRegisters(function, target);
    if (settings.debug(Debug::Validate)) checkAllocation(function, target);
    if (report != nullptr) countSpills(function, *report);
    const size_t offset = encoder.offset();
    return Entry{offset, encoder.addFunction(function, linear.privateBytes, fibers, options.cancel)};
  };
  const Entry main = add(program.main, program.fibers);
  const Entry preamble = add(program.preamble, 1);
  if (report != nullptr) {
    report->codeBytes = static_cast<uint32_t>(encoder.offset());
    report->assembly = logger.data();
    code.resetLogger();
  }
  encoder.finish();

  const asmjit::CodeBuffer& buffer = code.textSection()->buffer();
  auto kernel =
      std::make_unique<JitKernel>(std::span(buffer.data(), buffer.size()), preamble, main, program.tableBytes);
  if (!kernel->code().isExecutable()) return nullptr;
  if (settings.debug(Debug::Perf)) nameForPerf(kernel->code().address(), buffer.size(), options.name);
  return kernel;
}

}  // namespace pumice::backend
