// Sets asmjit up for the encoder: its buffer, its listing and its errors.
#include "compiler/backend/x86/encoder.hpp"
#include "util/error.hpp"

namespace pumice::backend {
namespace {

class Thrower final : public asmjit::ErrorHandler {
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) override {
    if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
    fail("cannot encode: ", message);
  }
};

class X86Generator final : public CodeGenerator {
 public:
  X86Generator(const TargetInfo& target, Listing listing) : encoder_(openCode(listing), target) {}

  EntryPoint add(const MachineFunction& function, uint32_t privateBytes, uint32_t fibers,
                 const volatile uint32_t* cancel) override {
    const size_t offset = encoder_.offset();
    return {offset, encoder_.addFunction(function, privateBytes, fibers, cancel)};
  }

  Code finish() override {
    Code code{.instructionBytes = encoder_.offset(), .listing = logger_.data()};
    code_.resetLogger();
    encoder_.finish();
    const asmjit::CodeBuffer& buffer = code_.textSection()->buffer();
    code.bytes = {buffer.data(), buffer.size()};
    return code;
  }

 private:
  asmjit::CodeHolder& openCode(Listing listing) {
    if (code_.init(asmjit::Environment::host()) != asmjit::kErrorOk) throw std::bad_alloc();
    code_.setErrorHandler(&thrower_);
    if (listing == Listing::AssemblyWithBytes) logger_.addFlags(asmjit::FormatFlags::kMachineCode);
    if (listing != Listing::None) code_.setLogger(&logger_);
    return code_;
  }

  Thrower thrower_;
  asmjit::StringLogger logger_;
  asmjit::CodeHolder code_;
  Encoder encoder_;
};

}  // namespace

std::unique_ptr<CodeGenerator> makeX86Generator(const TargetInfo& target, Listing listing) {
  return std::make_unique<X86Generator>(target, listing);
}

}  // namespace pumice::backend
