// For each FILE.spv named, writes FILE.entry and FILE.ir: the seeds of the other two fuzzers.
#include <filesystem>
#include <fstream>

#include "compile_all.hpp"
#include "compiler/cache/entry_format.hpp"
#include "compiler/ir/text/text.hpp"

int main(int argc, char** argv) {
  using namespace pumice;
  for (std::filesystem::path path : std::span(argv + 1, argv + argc)) {
    std::ifstream file(path, std::ios::binary);
    const std::string code(std::istreambuf_iterator<char>(file), {});
    const cache::Entry entry = fuzz::compileAll(spirv::Module(std::as_bytes(std::span(code)))).at(0);
    const cache::Bytes bytes = cache::encode(entry);
    std::ofstream(path.replace_extension("entry"), std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    std::ofstream(path.replace_extension("ir")) << ir::print(entry.shader.function);
  }
}
