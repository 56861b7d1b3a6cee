// Selects, allocates and encodes a kernel's two functions into one piece of executable memory.
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cstdio>

#include "compiler/backend/jit/code_generator.hpp"
#include "compiler/backend/jit/executable_memory.hpp"
#include "compiler/backend/program.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"

namespace pumice::backend {
namespace {

using Entry = CodeGenerator::EntryPoint;

class JitKernel final : public Kernel {
 public:
  JitKernel(std::span<const uint8_t> code, Entry preamble, Entry main, uint32_t tableBytes)
      : code_(code), preamble_(preamble), main_(main), tableBytes_(tableBytes) {}

  const ExecutableMemory& code() const { return code_; }
  /// Code may load 16 bytes of the table at a time.
  uint32_t tableBytes() const override { return alignUp(tableBytes_, 16); }
  void prepare(const void* constants, void* table) const override {
    assert(reinterpret_cast<uintptr_t>(table) % 8 == 0);
    call(preamble_, constants, table);
  }
  void run(const void* context, void* work) const override { call(main_, context, work); }

 private:
  void call(const Entry& entry, const void* context, void* work) const {
    const auto function = reinterpret_cast<void (*)(const void*, void*, void*)>(code_.address() + entry.offset);
    code_.prepareToRun();
    withFrame(entry.frameBytes, [&](std::byte* frame) { function(context, work, frame); });
  }

  ExecutableMemory code_;
  Entry preamble_;
  Entry main_;
  uint32_t tableBytes_;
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
    report.spills += move.to.reg == Allocation::kHome ? 1 : 0;
    report.reloads += move.from.reg == Allocation::kHome && !function.isUnscoped(move.from.value) ? 1 : 0;
  }
}

}  // namespace

std::unique_ptr<Kernel> makeJitKernel(const LinearProgram& program, const Settings& settings,
                                      const KernelOptions& options, KernelReport* report) {
  const TargetInfo& target = targetOf(settings.backend);
  assert(target.jit != nullptr);
  const JitTarget& jit = *target.jit;
  const Listing listing = settings.debug(Debug::Perf) ? Listing::AssemblyWithBytes : Listing::Assembly;
  const std::unique_ptr<CodeGenerator> generator =
      jit.makeGenerator(target, report != nullptr ? listing : Listing::None);
  const auto add = [&](const LinearFunction& linear, uint32_t fibers) {
    MachineFunction function = jit.select(linear.function, target);
    allocateRegisters(function, jit.registers);
    if (settings.debug(Debug::Validate)) checkAllocation(function, jit.registers);
    if (report != nullptr) countSpills(function, *report);
    return generator->add(function, linear.privateBytes, fibers, options.cancel);
  };
  const Entry main = add(program.main, program.fibers);
  const Entry preamble = add(program.preamble, 1);
  CodeGenerator::Code code = generator->finish();
  if (report != nullptr) {
    report->codeBytes = static_cast<uint32_t>(code.instructionBytes);
    report->assembly = std::move(code.listing);
  }

  auto kernel = std::make_unique<JitKernel>(code.bytes, preamble, main, program.tableBytes);
  if (!kernel->code().isExecutable()) return nullptr;
  if (settings.debug(Debug::Perf)) nameForPerf(kernel->code().address(), code.bytes.size(), options.name);
  return kernel;
}

}  // namespace pumice::backend
