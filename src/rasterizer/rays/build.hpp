// Builds and updates acceleration structures. The bytes that come out depend on the input alone, and not on the back
// end or the number of threads.
#pragma once

#include <cstdint>

#include "rasterizer/device/device.hpp"
#include "rasterizer/rays/geometry.hpp"

namespace pumice::rast::rays {

inline constexpr uint32_t kScratchAlignment = 8;

/// Enough for any so many primitives.
uint64_t structureBytes(Kind leafKind, uint64_t primitives);
uint64_t scratchBytes(uint64_t primitives);

void build(Device& device, const BuildInput& input, Structure target, std::byte* scratch);

/// Reads every primitive of a built structure again, and fits the boxes of its tree to them.
void update(Device& device, const BuildInput& input, Structure structure);

// The parts of an update, which a build ends in too.

/// Fits so many levels from a node down. What lies below them is fitted already.
void fit(const BuildInput& input, Structure structure, uint32_t node, uint32_t levels);
void noteReferences(const BuildInput& input, Structure structure);

}  // namespace pumice::rast::rays
