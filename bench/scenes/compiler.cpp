// How compile time grows: with the length of a shader, and with the size of the module that it is in. The module is
// made once. Each step makes a pipeline from it and waits for its first result.
#include <map>
#include <spirv/unified1/spirv.hpp>

#include "scenes/kernel.hpp"

namespace bench {
namespace {

constexpr uint32_t kInvocations = 64;

// Appends an instruction with its length filled in.
void emit(Spirv& words, spv::Op opcode, const Spirv& operands) {
  words.push_back(uint32_t(operands.size() + 1) << spv::WordCountShift | opcode);
  words.insert(words.end(), operands.begin(), operands.end());
}

template <class Visit>
void forEachInstruction(const Spirv& code, const Visit& visit) {
  constexpr ptrdiff_t kHeaderWords = 5;
  for (auto at = code.begin() + kHeaderWords; at != code.end(); at += *at >> spv::WordCountShift) {
    visit(spv::Op(*at & spv::OpCodeMask), Spirv(at + 1, at + (*at >> spv::WordCountShift)));
  }
}

// Gives each function that is named kernelNNN an entry point like main's, under that name.
Spirv withEveryKernelAnEntryPoint(const Spirv& code) {
  std::map<uint32_t, Spirv> kernels;
  forEachInstruction(code, [&](spv::Op opcode, const Spirv& operands) {
    if (opcode != spv::OpName) return;
    const std::string name = reinterpret_cast<const char*>(&operands.at(1));
    if (!name.starts_with("kernel")) return;
    kernels[operands[0]].resize(3);
    std::memcpy(kernels[operands[0]].data(), name.data(), name.find('('));
  });
  Spirv result(code.begin(), code.begin() + 5);
  forEachInstruction(code, [&](spv::Op opcode, const Spirv& operands) {
    emit(result, opcode, operands);
    if (opcode != spv::OpEntryPoint && opcode != spv::OpExecutionMode) return;
    for (const auto& [id, name] : kernels) {
      Spirv copy = operands;
      if (opcode == spv::OpExecutionMode) {
        copy[0] = id;
      } else {
        copy[1] = id;
        copy.insert(copy.erase(copy.begin() + 2, copy.begin() + 4), name.begin(), name.end());
      }
      emit(result, opcode, copy);
    }
  });
  return result;
}

// As ROUND in rounds.glsl.
void mixRound(uint32_t& x, uint32_t& y, std::span<const uint32_t> table) {
  x = x * 747796405U + table[y & 255];
  if (x > y) y ^= x >> 7;
  y += x;
}

Workload compile(Context& context, const Spirv& code, uint32_t rounds, const char* entry = "main") {
  const Buffer table = makeBuffer(context, context.randomWords(256));
  const Buffer results = makeBuffer(context, kInvocations * sizeof(uint32_t));
  const Set set = makeSet(context, {storage(table), storage(results)});
  VkShaderModule module = makeModule(context, code);
  const auto step = [=, &context](uint32_t frame) {
    const Pipeline pipeline = makePipeline(context, ComputeInfo{module, {set}, {frame + 1000}, entry});
    run(context, [&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, 1, 1, 1);
    });
  };
  const auto verify = [=] {
    for (uint32_t invocation = 0; invocation < kInvocations; ++invocation) {
      uint32_t x = invocation;
      uint32_t y = 1000;
      for (uint32_t round = 0; round < rounds; ++round) mixRound(x, y, table.as<uint32_t>());
      expectNear(results.as<uint32_t>()[invocation], x ^ y, 0, invocation);
    }
  };
  return {.step = step, .output = results, .verify = verify, .maxSteps = kMaxNewPipelines};
}

}  // namespace

std::vector<Scene> compilerScenes() {
  return {{"compiler/2000-instructions", [](Context& c) { return compile(c, Context::code("short.comp"), 80); }},
          {"compiler/20000-instructions", [](Context& c) { return compile(c, Context::code("long.comp"), 800); }},
          {"compiler/1-entry-point", [](Context& c) { return compile(c, Context::code("one_kernel.comp"), 10); }},
          {"compiler/500-entry-points", [](Context& c) {
             return compile(c, withEveryKernelAnEntryPoint(Context::code("many_kernels.comp")), 10, "kernel250");
           }}};
}

}  // namespace bench
