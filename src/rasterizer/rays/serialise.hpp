// A serialised structure: the header that Vulkan lays down, the references of its instances, and then its own bytes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "rasterizer/rays/geometry.hpp"

namespace pumice::rast::rays {

/// Serves as the layout's UUID, so it changes whenever layout.hpp does.
inline constexpr std::string_view kLayoutName = "Pumice 8-wide v1";
static_assert(kLayoutName.size() == VK_UUID_SIZE);

/// The UUIDs of the driver and of the layout.
using Version = std::array<uint8_t, size_t{2} * VK_UUID_SIZE>;

uint64_t serialisedBytes(Structure structure);
void serialise(Structure structure, const Version& version, std::byte* target);
/// Instances get the structures that the data now lists, which need not exist yet. Without `resolve`, as on the
/// device, it lists addresses even if the host built the original from handles.
void deserialise(const std::byte* source, HandleResolver resolve, Structure target);

}  // namespace pumice::rast::rays
