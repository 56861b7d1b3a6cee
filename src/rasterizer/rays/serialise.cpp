#include "rasterizer/rays/serialise.hpp"

#include <cstring>

#include "util/unaligned.hpp"

namespace pumice::rast::rays {
namespace {

struct Preface {
  Version version;
  uint64_t serialisedBytes;
  uint64_t structureBytes;
  uint64_t referenceCount;
};

}  // namespace

uint64_t serialisedBytes(Structure structure) { return sizeof(Preface) + structure.header().bytes; }

// The references, with which a structure ends, come first here.
void serialise(Structure structure, const Version& version, std::byte* target) {
  const Header& header = structure.header();
  const size_t referenceBytes = header.referenceCount * sizeof(uint64_t);
  write(target, Preface{version, serialisedBytes(structure), header.bytes, header.referenceCount});
  std::memcpy(target + sizeof(Preface), structure.references(), referenceBytes);
  std::memcpy(target + sizeof(Preface) + referenceBytes, structure.data(), header.bytes - referenceBytes);
}

void deserialise(const std::byte* source, HandleResolver resolve, Structure target) {
  const auto preface = read<Preface>(source);
  const size_t referenceBytes = preface.referenceCount * sizeof(uint64_t);
  std::memcpy(target.data(), source + sizeof(Preface) + referenceBytes, preface.structureBytes - referenceBytes);
  std::memcpy(target.references(), source + sizeof(Preface), referenceBytes);
  Header& header = target.header();
  header.referencesAreHandles &= resolve != nullptr;
  if (header.leafKind != Kind::Instance) return;
  for (Instance& instance : std::span(target.leaves<Instance>(), header.primitiveCount)) {
    const uint64_t reference = target.references()[instance.index];
    instance.structure = header.referencesAreHandles && reference != 0 ? resolve(reference) : reference;
  }
}

}  // namespace pumice::rast::rays
